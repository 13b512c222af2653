"""Tables, and questions that mark themselves with neither a kernel nor JavaScript."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from .._core.inputs import check_option
from .output import element_id, show


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, caption: str) -> None:
    """Show a table whose first column names the rows. Format the numbers before passing them."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    if any(len(line) != len(header) for line in lines):
        raise ValueError(f"Every row needs {len(header)} cells, as the header has.")
    head = "".join(f'<th scope="col">{escape(c)}</th>' if c else "<td></td>" for c in lines[0])
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th>'
        f"{''.join(f'<td>{_with_minus_signs(escape(cell))}</td>' for cell in cells)}</tr>"
        for name, *cells in lines[1:]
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


def _with_minus_signs(cell: str) -> str:
    return re.sub(r"(?<![^ (])-(?=\d)", "−", cell)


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
