"""Matching a file's labels, be they names or numbers, to its score columns."""

from typing import Any

import numpy as np

from .._core.inputs import Ints
from ._contents import Contents, folded


def _whole(value: Any) -> int | None:
    """3, 3.0, "3" and "3,0" are all 3."""
    try:
        number = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError):
        return None
    return int(number) if number.is_integer() else None


def _by_name(values: list[Any], classes: list[str]) -> dict[Any, int]:
    """The column that each value names, by the strictest reading that keeps the classes apart."""
    found: dict[Any, int] = {}
    for reading in (lambda v: str(v).strip(), lambda v: folded(str(v)), _whole):
        columns = {reading(name): column for column, name in enumerate(classes)}
        if len(columns) == len(classes) and None not in columns:
            found = {v: columns[reading(v)] for v in values if reading(v) in columns} | found
    return found


def match_labels(
    contents: Contents, classes: list[str] | None, count: int, first_label: int | None
) -> tuple[Ints, tuple[str, ...]]:
    """Each row's column, and the names of the `count` classes, spelt as the labels spell them."""
    labels = contents.labels.tolist()
    values = list(dict.fromkeys(labels))
    named = _by_name(values, classes) if classes and first_label is None else {}
    names = list(classes or (str(j + (first_label or 0)) for j in range(count)))
    if len(named) == len(values):
        for value in reversed(values):
            if isinstance(value, str) and folded(value) == folded(names[named[value]]):
                names[named[value]] = value
        return np.array([named[label] for label in labels], np.intp), tuple(names)

    truths = {"false": 0, "true": 1} if count == 2 else {}
    numbers = {value: truths.get(folded(str(value)), _whole(value)) for value in values}
    if None in numbers.values():
        # Blame the odd one out: a stray word among numbers, or a name that has no column.
        odd = [v for v in values if v not in named and numbers[v] is None]
        value = odd[0] if odd else next(v for v in values if v not in named)
        raise ValueError(
            f"The label {value!r:.40} in {contents.place(labels.index(value))} is none of the "
            f"classes {names!r:.200}. Repair it, or pass classes= their names in column order."
        )
    offsets = np.array([numbers[label] for label in labels], float) - (first_label or 0)
    if first_label is None and offsets.min() >= 1 and offsets.max() <= count:
        raise ValueError(
            f"The labels run from {offsets.min():g} to {offsets.max():g} with {count} classes, so "
            "they may count from 1. Pass first_label=1 if they do, or else first_label=0."
        )
    outside = (offsets < 0) | (offsets >= count)
    if outside.any():
        row = int(outside.argmax())
        raise ValueError(
            f"The label {labels[row]!r:.40} in {contents.place(row)} is out of range for {count} "
            "classes. Repair it, or pass classes= the label of each column, in order."
        )
    return offsets.astype(np.intp), tuple(names)
