"""Tables, and questions that mark themselves with neither a kernel nor JavaScript."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from .._core.inputs import check_option
from .output import building_site, element_id, show
from .signs import with_minus_signs


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, caption: str) -> None:
    """Show a table whose first column names the rows. Format the numbers before passing them.

    A row that does not match the header fails the site's build. In a notebook, where a changed
    setting may cause it, the gaps are left blank and the caption says so.
    """
    given: list[list[object]] = [list(header), *map(list, rows)]
    width = max(1, *map(len, given))
    if any(len(line) != width for line in given):
        mismatch = f"Every row needs {len(given[0])} cells, as the header has."
        if building_site():
            raise ValueError(mismatch)
        caption = f"{caption} ({mismatch} Missing cells are left blank.)"
    values = [line + [""] * (width - len(line)) for line in given]
    lines = [[str(cell) for cell in line] for line in values]
    head = "".join(f'<th scope="col">{escape(c)}</th>' if c else "<td></td>" for c in lines[0])
    body = "".join(
        f'<tr><th scope="row">{escape(str(name))}</th>{"".join(map(_cell, cells))}</tr>'
        for name, *cells in values[1:]
    )
    uid = element_id(caption, lines)
    html = (
        f'<div class="ho-table mathjax_ignore"><p id="{uid}">{escape(caption)}</p>'
        f'<div tabindex="0" role="group" aria-labelledby="{uid}"><table aria-labelledby="{uid}">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div></div>"
    )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    text = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    show(html, "\n".join([caption, *text]))


def _cell(value: object) -> str:
    """On a phone, a cell may wrap before its interval, and nowhere else."""
    parts = re.split(r" (?=\()", with_minus_signs(str(value), value))
    return f"<td>{' '.join(f'<span>{escape(part)}</span>' for part in parts)}</td>"


def quiz(question: str, replies: Mapping[str, str], *, answer: int) -> None:
    """Show a multiple-choice question.

    `replies` maps each option to what choosing it reveals. `answer` is the position of the right
    one, from 0.
    """
    check_option(answer, "answer", range(len(replies)))
    name = element_id(question)
    options = ""
    for index, (option, reply) in enumerate(replies.items()):
        kind, verdict = ("right", "Right.") if index == answer else ("wrong", "Not quite.")
        options += (
            f'<div><input type="radio" name="{name}" id="{name}-{index}" autocomplete="off" '
            f'aria-describedby="{name}-{index}-reply">'
            f'<label for="{name}-{index}">{escape(option)}</label>'
            f'<p class="ho-{kind}" id="{name}-{index}-reply"><b>{verdict}</b> {escape(reply)}</p>'
            "</div>"
        )
    html = (
        f'<div class="ho-quiz mathjax_ignore" role="radiogroup" aria-labelledby="{name}">'
        f'<p id="{name}">{escape(question)}</p>{options}</div>'
    )
    show(html, "\n".join([question, *(f"( ) {option}" for option in replies)]))
