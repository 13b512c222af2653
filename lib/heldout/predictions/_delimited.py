"""Reading CSV and TSV as people save them: the encoding, the delimiter, the header, the numbers."""

import contextlib
import csv
import io
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import IO, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.inputs import Floats
from .._core.notices import ask
from .._core.spelling import folded
from ._columns import Layout, is_fractional, to_number
from ._contents import TRUTH, Contents, refuse_size

#: A row's line number, and its cells.
Row: TypeAlias = tuple[int, list[str]]
#: The scores, and each column of text that was asked for.
Parsed: TypeAlias = tuple[Floats, list[NDArray[Any]]]

_ENCODINGS = ["ascii", "utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def read_delimited(
    file: IO[bytes],
    scores: Sequence[str] | None,
    label: str | Literal[False] | None,
    ignore: Sequence[str],
    encoding: str | None,
) -> Contents:
    lines = _lines(file, encoding)
    delimiter, (start, header) = _find_header(lines, label)
    header = [cell.strip() for cell in header]
    while not header[-1]:
        header.pop()
    refuse_size((len(lines) - start) * (len(scores or header[1:]) - len(ignore)))
    head = list(itertools.islice(_rows(lines, delimiter, start), 20 + 10_000 // len(header)))
    if not head:
        raise ValueError("It has a header and no rows.")
    one_longer = all(len(cells) == len(header) + 1 and cells[-1].strip() for _, cells in head)
    if one_longer and len({cells[0] for _, cells in head}) == len(head):
        header.insert(0, "")  # R writes no heading above its row names
    layout = Layout(header, [_fitted(row, header) for row in head], scores, label, ignore)
    parsed = _parse_plain(lines[start:], delimiter, layout, len(head[0][1]))
    values, texts = parsed or _parse_untidy(_rows(lines, delimiter, start), layout)
    layout.check(values, texts)
    return Contents(
        values,
        None if label is False else texts[0],
        tuple(layout.names),
        all("logit" in name.casefold() for name in layout.names),
        lambda row: f"line {next(itertools.islice(_rows(lines, delimiter, start), row, None))[0]}",
    )


def _lines(file: IO[bytes], encoding: str | None) -> list[str]:
    from charset_normalizer import from_bytes

    # A table of numbers is not prose, so no reading is refused for looking like a mess.
    found = (
        None if encoding else from_bytes(file.read(), cp_isolation=_ENCODINGS, threshold=9).best()
    )
    encoding, found = found.encoding if found else encoding, None
    file.seek(0)
    with contextlib.suppress(UnicodeError, LookupError):
        text = io.TextIOWrapper(file, encoding or "utf-8")
        try:
            return [text.readline().lstrip("\ufeff"), *text]
        finally:
            text.detach()
    cause = f"It is neither an .npz nor text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}."
    raise ask(cause, *(("encoding", name, f"It is in {name}") for name in _ENCODINGS[1:]))


def _rows(lines: list[str], delimiter: str, start: int = 0) -> Iterator[Row]:
    """The rows after line `start` that are not blank."""
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    previous = start
    try:
        for cells in reader:
            line = start + reader.line_num
            inner = (text.split(delimiter) for cell in cells for text in cell.splitlines()[1:])
            if line > previous + 1 and any(
                len(parts) >= len(cells) and any(map(is_fractional, parts)) for parts in inner
            ):
                raise csv.Error(f"a cell that starts after line {previous} holds whole rows")
            previous = line
            if any(map(str.strip, cells)):
                yield line, cells
    except csv.Error as error:
        raise ValueError(f"It is not valid CSV ({error}). Look for an unclosed quote.") from None


def _find_header(lines: list[str], label: str | Literal[False] | None) -> tuple[str, Row]:
    """The delimiter and the header: the widest row that names a label, or else tops numbers."""
    wanted = re.compile(re.escape(folded(label))) if label else TRUTH
    candidates = []
    for delimiter in ",;\t|":
        rows: list[Row] = []
        with contextlib.suppress(ValueError):  # under the wrong delimiter, a line is one huge cell
            rows.extend(itertools.islice(_rows(lines, delimiter), 30))
        for at, (_, cells) in enumerate(rows):
            below = rows[at + 1][1] if at + 1 < len(rows) else []
            width = len(list(filter(str.strip, cells)))
            words = (cell for cell in cells if label or not cell[-1:].isdigit())
            named = [word for word in words if wanted.fullmatch(folded(word[:200]))]
            # In a row of data, a class may be called "true". In a header, one may be called 1.5.
            under = dict(zip(cells, below, strict=False))
            heads = any(under.get(word, word) in set(cells) - {word} for word in named)
            if any(map(is_fractional, cells)) and not heads:
                continue
            if named and width > 1:
                candidates.append(((0, -width, at, 0), delimiter, rows[: at + 1]))
            elif 0 <= len(list(filter(str.strip, below))) - width <= 1 and _numbers_in(below):
                candidates.append(((1, -len(below), at, -width), delimiter, rows[: at + 1]))
    if not candidates:
        raise ValueError(
            f"No header names the columns. The file starts with {lines[0][:80].strip()!r}. Add a "
            "first line such as label,cat,dog, or, if this looks garbled, pass encoding=."
        )
    _, delimiter, (*above, header) = min(candidates)
    if any(
        _numbers_in(cells) >= max(2, len(list(filter(str.strip, header[1]))) - 1)
        for _, cells in above
    ):
        raise ValueError("There are rows of numbers above the header. Move the header to the top.")
    return delimiter, header


def _numbers_in(cells: list[str]) -> int:
    return sum(not np.isnan(to_number(cell)) for cell in cells)


def _fitted(row: Row, header: list[str]) -> list[str]:
    line, cells = row
    if len(cells) < len(header) or any(map(str.strip, cells[len(header) :])):
        raise ValueError(
            f"Line {line} has {len(cells)} cells, and the header has {len(header)}. Complete or "
            "delete that line. Decimal commas need quotes, or semicolons between the cells."
        )
    return cells[: len(header)]


def _parse_plain(lines: list[str], delimiter: str, layout: Layout, width: int) -> Parsed | None:
    """Parse the whole table in one call to NumPy. None if it is untidy, or has a bad cell."""
    lines = [line for line in lines if line.lstrip(f"{delimiter} \n")]
    commas = delimiter != "," and any("," in "".join(layout.sample[at]) for at in layout.scores)
    marked = (line.replace(".", "\1").replace(",", ".") for line in lines) if commas else lines
    codes = {at: defaultdict[str, int](itertools.count().__next__) for at in layout.texts}
    converters: dict[int, Any] = dict.fromkeys(set(range(width)) - set(layout.scores), len)
    converters |= dict.fromkeys(range(len(layout.header), width), {"": 0}.__getitem__)
    converters |= {at: seen.__getitem__ for at, seen in codes.items()}
    try:
        options: dict[str, Any] = {"quotechar": '"', "comments": None, "encoding": None, "ndmin": 2}
        table = np.loadtxt(marked, delimiter=delimiter, converters=converters, **options)
    except ValueError:
        return None
    values = table.take(layout.scores, axis=1)
    quoted = any('"' in text for seen in codes.values() for text in seen)
    if table.shape != (len(lines), width) or not values.max() < np.inf or quoted:
        return None
    texts = []
    for at in layout.texts:
        seen = [t.replace(".", ",").replace("\1", ".") if commas else t for t in codes[at]]
        texts.append(np.array([t.strip() for t in seen], object)[table[:, at].astype(np.intp)])
    return values, texts


def _parse_untidy(rows: Iterator[Row], layout: Layout) -> Parsed:
    """Let `csv` cut the cells, for quoted decimal commas, per cent signs and the like."""
    blocks, texts, marks = [], [], set[str]()
    while chunk := list(itertools.islice(rows, 1 + 100_000 // len(layout.header))):
        table = np.array([_fitted(row, layout.header) for row in chunk], object)
        texts.append(table[:, layout.texts])
        cells = table[:, layout.scores].ravel().tolist()
        joined = "\0".join(cells)
        try:
            plain = joined.replace(",", ".").replace("−", "-").replace("%", "e-2").split("\0")
            values = np.array(plain, np.float64).reshape(len(cells))
        except ValueError:
            values = np.array([to_number(cell) for cell in cells])
        bad = ~(values < np.inf)
        cause = "is not a usable score. Repair or delete the line, or pass ignore= the column"
        marks.update(mark for mark in ".," if mark in joined)
        if len(marks) > 1 and not bad.any():  # 1,234 might then be a thousand and more
            bad = np.array(
                [bool(re.fullmatch(r"\s*[-+−]?[1-9]\d{0,2}[.,]\d{3}\s*", c)) for c in cells]
            )
            cause = "is ambiguous, as the file mixes decimal points and commas. Use only one"
        if bad.any():
            row, column = divmod(int(bad.argmax()), len(layout.scores))
            cell, name = cells[bad.argmax()], layout.names[column]
            raise ValueError(f"On line {chunk[row][0]}, {cell!r:.40} under {name!r} {cause}.")
        blocks.append(values.reshape(len(chunk), -1))
    stripped = np.frompyfunc(str.strip, 1, 1)(np.concatenate(texts))
    return np.concatenate(blocks), list(stripped.T)
