"""Reading CSV and TSV as people save them: the encoding, the delimiter, the header, the numbers."""

import contextlib
import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.inputs import Floats
from .._core.names import Source
from .._core.names.spelling import folded
from .._core.notices import ask
from ._columns import Layout, count_numbers, has_fractions, to_number
from ._contents import TRUTH, Label, refuse_size

#: A row's line number, and its cells.
Row: TypeAlias = tuple[int, list[str]]
#: The scores, and each column of text that was asked for.
Parsed: TypeAlias = tuple[Floats, list[NDArray[Any]]]

_ENCODINGS = ["ascii", "utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_THOUSANDS = re.compile(r"\s*[-+−]?[1-9]\d{0,2}[.,]\d{3}\s*")
#: Below this many bytes, a file takes less time to parse than pandas does to import.
LARGE = 2**20


def as_utf8(content: bytes, encoding: str | None) -> bytes:
    from charset_normalizer import from_bytes

    with contextlib.suppress(UnicodeError, LookupError):
        if not encoding:
            # A table is not prose: no reading is too much of a mess, and UTF-8 beats Windows-1252.
            found = [m.encoding for m in from_bytes(content, cp_isolation=_ENCODINGS, threshold=9)]
            encoding = "utf_8" if found[0] == "cp1252" and "utf_8" in found else found[0]
        if encoding == "ascii" and content.isascii():
            return content
        return content.decode(encoding).lstrip("\ufeff").encode()
    cause = f"It is neither an .npz nor text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}."
    raise ask(cause, *(("encoding", name, f"It is in {name}") for name in _ENCODINGS[1:]))


def read_delimited(
    content: bytes, scores: Sequence[str], label: Label, ignore: Sequence[str]
) -> Source:
    delimiter, (start, header) = _find_header(content, label)
    header = [cell.strip() for cell in header]
    while not header[-1]:
        header.pop()
    lines = content.count(b"\n") or content.count(b"\r")
    refuse_size(lines * (len(scores or header[1:]) - len(ignore)))
    rows = partial(_rows, content, delimiter, start)
    if not (head := list(islice(rows(), min(200, 10 + 5_000 // len(header))))):
        raise ValueError("It has a header and no rows.")
    one_longer = all(len(cells) == len(header) + 1 and cells[-1].strip() for _, cells in head)
    if one_longer and len({cells[0] for _, cells in head}) == len(head):
        header.insert(0, "")  # R writes no heading above its row names
    layout = Layout([header, *(_fitted(row, header) for row in head)], scores, label, ignore)
    parsed = _parse_tidy(content, delimiter, start, layout) if len(content) > LARGE else None
    values, texts = parsed or _parse_any(rows(), layout)
    layout.check(values, texts)
    labels = None if label is False else texts[0]
    says_logits = all("logit" in name.casefold() for name in layout.names)

    def place(row: int) -> str:
        return f"line {next(islice(rows(), row, None))[0]}"

    return Source(values, labels, (*layout.names,), says_logits, place, True, bool(scores))


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _rows(content: bytes, delimiter: str, start: int = 0) -> Iterator[Row]:
    """The rows after line `start` that are not blank."""
    lines, line = islice(_lines(content), start, None), start
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            previous, line = line, start + reader.line_num
            if line > previous + 1:  # a stray quote makes one cell of the lines that follow it
                inner = (text.split(delimiter) for cell in cells for text in cell.splitlines()[1:])
                if any(len(row) >= len(cells) and has_fractions(row) for row in inner):
                    raise csv.Error(f"a cell that starts after line {previous} holds whole rows")
            if any(map(str.strip, cells)):
                yield line, cells
    except csv.Error as error:
        raise ValueError(f"It is not valid CSV ({error}). Look for an unclosed quote.") from None


def _filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _find_header(content: bytes, label: Label) -> tuple[str, Row]:
    """The delimiter and the header: the widest row that names a label, or else tops numbers."""
    wanted = re.compile(re.escape(folded(label))) if label else TRUTH
    labelled, unlabelled = [], []
    for delimiter in ",;\t|":
        rows: list[Row] = []
        with contextlib.suppress(ValueError):  # under the wrong delimiter, a line is one huge cell
            rows.extend(islice(_rows(content, delimiter), 30))
        for at, ((_, cells), (_, below)) in enumerate(pairwise([*rows, (0, [])])):
            words = [c for c in cells if (label or not c[-1:].isdigit()) and len(c) < 200]
            named = [cells.index(word) for word in words if wanted.fullmatch(folded(word))]
            # In a row of data, a class may be called "true". In a header, one may be called 1.5.
            heads = any(below[j] in cells and below[j] != cells[j] for j in named if j < len(below))
            if has_fractions(cells) and not heads:
                continue
            width, unheaded = _filled(cells), _filled(below) - _filled(cells)
            if named and width > 1:
                labelled.append((-width, at, delimiter, rows[: at + 1]))
            elif (unheaded == 0 or (unheaded == 1 and len(cells) > 1)) and count_numbers(below):
                unlabelled.append((at, -len(below), delimiter, rows[: at + 1]))
    if not labelled and not unlabelled:
        raise ValueError(
            f"No header names the columns. The file starts with {next(_lines(content), '')!r:.80}. "
            "Add a first line such as label,cat,dog, or, if this looks garbled, pass encoding=."
        )
    *_, delimiter, (*above, header) = min(labelled or unlabelled)
    if any(count_numbers(cells) >= max(2, _filled(header[1]) - 1) for _, cells in above):
        raise ValueError("There are rows of numbers above the header. Move the header to the top.")
    return delimiter, header


def _fitted(row: Row, header: list[str]) -> list[str]:
    line, cells = row
    if len(cells) != len(header) and (len(cells) < len(header) or _filled(cells[len(header) :])):
        raise ValueError(
            f"Line {line} has {len(cells)} cells, and the header has {len(header)}. Complete or "
            "delete that line. Decimal commas need quotes, or semicolons between the cells."
        )
    return cells[: len(header)]


def _parse_tidy(content: bytes, delimiter: str, start: int, layout: Layout) -> Parsed | None:
    """Hand a large table to a compiled parser, a piece at a time. None if it is untidy or bad."""
    file, parsed = io.BytesIO(content), []
    file.seek(sum(len(line.encode()) for line in islice(_lines(content), start)))
    while (piece := file.read(2**26) + file.readline()) and not piece.isspace():
        try:
            values, texts = _parse_piece(piece, delimiter, layout)
        except (KeyError, ValueError):
            return None
        swallowed = b'"' in piece and piece.rstrip().count(b"\n") + 1 != len(values)
        if swallowed or values.dtype.kind not in "fi" or not values.max() < np.inf:
            return None
        parsed.append((values, np.array(texts, object).reshape(-1, len(values))))
    values, texts = zip(*parsed, strict=True)
    return np.concatenate(values, dtype=np.float64), list(np.concatenate(texts, axis=1))


def _parse_piece(piece: bytes, delimiter: str, layout: Layout) -> tuple[NDArray[Any], Any]:
    """With pandas where there is one, since it is five times as fast as NumPy."""
    width = len(layout.header)
    types = dict.fromkeys(set(range(width)) - set(layout.scores), object)
    try:
        import pandas as pd  # type: ignore[import-untyped, unused-ignore]
    except ImportError:
        fields = [(str(at), types.get(at, float)) for at in range(width)]
        lines = _lines(piece.replace(f'{delimiter} "'.encode(), f'{delimiter}"'.encode()))
        table = np.loadtxt(lines, fields, None, delimiter, quotechar='"', ndmin=1, encoding=None)
        values = np.column_stack([table[str(at)] for at in layout.scores])
        return values, [table[str(at)] for at in layout.texts]
    options: dict[str, Any] = {"na_filter": False, "skipinitialspace": True, "low_memory": False}
    if [*map(int, pd.__version__.split(".")[:2])] < [3, 1]:
        options["float_precision"] = "round_trip"  # or the last digit may be wrong
    options["decimal"] = "," if "," in "".join(layout.sample[layout.scores[0]]) else "."
    frame = pd.read_csv(io.BytesIO(piece), sep=delimiter, header=None, dtype=types, **options)
    is_padded = width - 1 in types and (frame[width - 1].to_numpy() == "").any()
    if is_padded or (frame.iloc[:, width:] != "").any(axis=None):
        raise ValueError("A line is too short or too long.")
    return frame[layout.scores].to_numpy(), [frame[at].to_numpy() for at in layout.texts]


def _parse_any(rows: Iterator[Row], layout: Layout) -> Parsed:
    """Parse with `csv` and NumPy, and go cell by cell only to name a bad one."""
    blocks, texts, marks = [], [], set[str]()
    while block := list(islice(rows, 1 + 5_000 // len(layout.header))):
        table = np.array([_fitted(row, layout.header) for row in block], object)
        texts.append(table[:, layout.texts])
        cells = table[:, layout.scores].ravel().tolist()
        joined = "\0".join(cells)
        try:
            plain = joined.replace(",", ".").replace("−", "-").split("\0")
            values = np.array(plain, np.float64).reshape(len(cells))
        except ValueError:
            values = np.array([to_number(cell) for cell in cells])
        bad = ~(values < np.inf)
        cause = "is not a usable score. Repair or delete the line, or pass ignore= the column"
        marks.update(mark for mark in ".," if mark in joined)
        if len(marks) > 1 and not bad.any():  # 1,234 might then be a thousand and more
            bad = np.array([bool(_THOUSANDS.fullmatch(cell)) for cell in cells])
            cause = "is ambiguous, as the file mixes decimal points and commas. Use only one"
        if bad.any():
            row, column = divmod(int(bad.argmax()), len(layout.scores))
            cell, name = cells[bad.argmax()], layout.names[column]
            raise ValueError(f"On line {block[row][0]}, {cell!r:.40} under {name!r} {cause}.")
        blocks.append(values.reshape(len(block), -1))
    return np.concatenate(blocks), list(np.concatenate(texts).T)
