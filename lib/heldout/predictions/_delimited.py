"""Reading CSV and TSV as people save them: the encoding, the delimiter, the header, the numbers."""

import codecs
import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import IO, TypeAlias

import numpy as np

from .._core.inputs import Floats
from ._columns import class_names, label_column, refuse_strays, score_columns
from ._contents import LABEL_NAMES, Contents, folded, refuse_size

#: A row's line number, and its cells.
Row: TypeAlias = tuple[int, list[str]]

_DELIMITERS = ",;\t|"
_ROWS_SAMPLED = 200
_CELLS_AT_ONCE = 200_000


def read_delimited(
    file: IO[bytes], scores: Sequence[str] | None, label: str | None, ignore: Sequence[str]
) -> Contents:
    for encoding in _encodings(file.read(400)):
        file.seek(0)
        text = io.TextIOWrapper(file, encoding, newline="")
        try:
            return _read(text, scores, label, ignore)
        except UnicodeError:
            continue
        except csv.Error as error:
            raise ValueError(
                f"It is not valid CSV ({error}). Look for an unclosed quote."
            ) from None
        finally:
            text.detach()
    raise ValueError("It is neither an .npz nor text in UTF-8, UTF-16 or Windows-1252.")


def _encodings(start: bytes) -> list[str]:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return ["utf-32"]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ["utf-16"]
    if b"\0" not in start:
        return ["utf-8-sig", "cp1252"]
    if bool(start[0::2].count(0)) == bool(start[1::2].count(0)):
        return []  # in UTF-16 without a mark, the zero bytes are all odd or all even
    return ["utf-16-le" if start[1::2].count(0) else "utf-16-be"]


def _rows(text: IO[str], delimiter: str) -> Iterator[Row]:
    """The rows that are not blank."""
    text.seek(0)
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))


def _without_swallowed_rows(rows: Iterator[Row], delimiter: str) -> Iterator[Row]:
    """A stray quote makes one cell of the lines that follow it."""
    previous = 0
    for line, cells in rows:
        if line > previous + 1:
            inner = (text.split(delimiter) for cell in cells for text in cell.splitlines()[1:])
            if any(len(parts) >= len(cells) and any(map(_is_fractional, parts)) for parts in inner):
                raise csv.Error(f"a cell that starts after line {previous} holds whole rows")
        previous = line
        yield line, cells


def _find_header(text: IO[str], label: str | None) -> tuple[str, int]:
    """The delimiter, and how many rows of titles come first: the widest row that names a label."""
    wanted = {folded(label)} if label else set(LABEL_NAMES)
    candidates = []
    for delimiter in _DELIMITERS:
        rows: list[list[str]] = []
        with contextlib.suppress(csv.Error):  # under the wrong delimiter, a line is one huge cell
            rows.extend(cells for _, cells in itertools.islice(_rows(text, delimiter), 30))
        for position, cells in enumerate(rows):
            names = [folded(cell) for cell in cells if cell.strip()]
            # In a row of data, a class may be called "true" or "y", beside fractional scores.
            is_data = any(_is_fractional(cell) for cell in cells)
            if wanted.intersection(names) and len(names) > 1 and not is_data:
                candidates.append((-len(names), position, delimiter, rows[:position]))
    if not candidates:
        text.seek(0)
        wish = repr(label) if label else "'label'"
        raise ValueError(
            f"No header names a label column such as {wish} beside score columns. The file starts "
            f"with {text.readline(80).strip()!r}. Add a header, or pass label= the column's name."
        )
    minus_width, position, delimiter, above = min(candidates)
    if any(sum(map(_is_number, cells)) >= max(2, -minus_width - 1) for cells in above):
        raise ValueError("There are rows of numbers above the header. Move the header to the top.")
    return delimiter, position


def _plain(text: str) -> str:
    return text.replace(",", ".").replace("−", "-")


def _to_number(cell: str) -> float:
    """NaN if the cell is not a number."""
    cell = _plain(cell).strip()
    try:
        return float(cell[:-1]) / 100 if cell.endswith("%") else float(cell)
    except ValueError:
        return np.nan


def _is_number(cell: str) -> bool:
    return not np.isnan(_to_number(cell))


def _is_fractional(cell: str) -> bool:
    number = _to_number(cell)
    return bool(np.isfinite(number)) and not number.is_integer()


def _read(
    text: IO[str], scores: Sequence[str] | None, label: str | None, ignore: Sequence[str]
) -> Contents:
    delimiter, titles = _find_header(text, label)
    text.seek(0)
    line_count = sum(
        max(part.count("\n"), part.count("\r")) for part in iter(lambda: text.read(2**22), "")
    )
    rows = itertools.islice(
        _without_swallowed_rows(_rows(text, delimiter), delimiter), titles, None
    )
    header = [cell.strip() for cell in next(rows)[1]]
    refuse_size(line_count * (len(scores or header[1:]) - len(ignore)))
    sample = list(itertools.islice(rows, _ROWS_SAMPLED))
    if not sample:
        raise ValueError("It has a header and no rows.")
    while not header[-1]:
        header.pop()
    one_longer = all(len(cells) == len(header) + 1 and cells[-1].strip() for _, cells in sample)
    if one_longer and len({cells[0] for _, cells in sample}) == len(sample):
        header.insert(0, "")  # R writes no heading above its row names

    columns = list(zip(*(_fitted(row, header) for row in sample), strict=True))
    at_label = label_column(header, label)
    numeric = [any(map(_is_number, column)) for column in columns]
    at_scores = score_columns(header, columns, numeric, at_label, scores, ignore)

    names = [header[at] for at in at_scores]
    blocks, labels, lines, marks = [], [], [], set[str]()
    every_row = itertools.chain(sample, rows)
    while chunk := list(itertools.islice(every_row, 1 + _CELLS_AT_ONCE // len(header))):
        table = [_fitted(row, header) for row in chunk]
        lines += [line for line, _ in chunk]
        labels += [cells[at_label].strip() for cells in table]
        cells = [row[at] for row in table for at in at_scores]
        blocks.append(_numbers(cells, names, lines[-len(chunk) :], marks))
    values = np.concatenate(blocks)
    if scores is None:
        refuse_strays(names, values, labels)
    says_logits = all("logit" in name.casefold() for name in names)
    return Contents(values, np.array(labels, dtype=object), class_names(names), says_logits, lines)


def _fitted(row: Row, header: list[str]) -> list[str]:
    line, cells = row
    if len(cells) < len(header) or any(map(str.strip, cells[len(header) :])):
        raise ValueError(
            f"Line {line} has {len(cells)} cells, and the header has {len(header)}. Complete or "
            "delete that line. Decimal commas need quotes, or semicolons between the cells."
        )
    return cells[: len(header)]


def _numbers(cells: list[str], names: list[str], lines: list[int], marks: set[str]) -> Floats:
    """The cells as a table. `marks` gathers the decimal marks that the file has used so far."""
    joined = "\0".join(cells)
    try:
        values = np.array(_plain(joined).split("\0"), dtype=np.float64).reshape(len(cells))
    except ValueError:
        values = np.array([_to_number(cell) for cell in cells])
    bad = np.isnan(values) | (values == np.inf)
    cause, remedy = (
        "is not a usable score",
        "Repair or delete the line, or pass ignore= the column.",
    )
    marks.update(mark for mark in ".," if mark in joined)
    if len(marks) > 1 and not bad.any():
        # With both marks in use, 1,234 might be a thousand and more.
        bad = np.array([bool(re.fullmatch(r"\s*[-+−]?[1-9]\d{0,2}[.,]\d{3}\s*", c)) for c in cells])
        cause, remedy = "is ambiguous, as the file mixes decimal points and commas", "Use only one."
    if bad.any():
        row, column = divmod(int(bad.argmax()), len(names))
        cell = cells[bad.argmax()]
        raise ValueError(
            f"On line {lines[row]}, {cell!r:.40} under {names[column]!r} {cause}. {remedy}"
        )
    return values.reshape(len(lines), len(names))
