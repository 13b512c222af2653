"""Telling a table's label and score columns from whatever else was saved with them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from .._core.inputs import Floats, rows_not_summing_to_one, warn
from ._contents import LABEL_NAMES, folded

_INDEX = re.compile(r"|unnamed:_\d+(\.\d+)?")
_PREFIX = re.compile(r"(?:logit|prob|proba|probability|score|class|p|z)s?(?:[\s_.:]+|(?=\d))", re.I)
_NOT_A_SCORE = re.compile(
    r"(.*_)?(id|idx|index)|row|fold|epoch|weight|loss|confidence|y_pred|pred(icted|iction)?(_.*)?"
)
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "_"}


def _find(header: list[str], name: str, argument: str) -> int:
    found = [i for i, heading in enumerate(header) if heading == name]
    found = found or [i for i, heading in enumerate(header) if folded(heading) == folded(str(name))]
    if len(found) != 1:
        raise ValueError(f"{argument} names {name!r}, which is not once among {header!r:.300}.")
    return found[0]


def label_column(header: list[str], label: str | None) -> int:
    if label is not None:
        return _find(header, label, "label")
    found = [i for i, heading in enumerate(header) if folded(heading) == "label"]
    found = found or [i for i, heading in enumerate(header) if folded(heading) in LABEL_NAMES]
    if len(found) > 1:
        raise ValueError(
            f"Any of {[header[i] for i in found]} could be the label. Pass label= one."
        )
    return found[0]


def score_columns(
    header: list[str],
    sample: Sequence[Sequence[str]],
    numeric: list[bool],
    at_label: int,
    scores: Sequence[str] | None,
    ignore: Sequence[str],
) -> list[int]:
    """The columns that the caller named, or else all but the label, the index and plain text."""
    if scores is not None:
        return [_find(header, name, "scores") for name in scores]
    left_out = {at_label, *(_find(header, name, "ignore") for name in ignore)}
    chosen: list[int] = []
    text: list[str] = []
    for at, (name, cells) in enumerate(zip(header, sample, strict=True)):
        blank = not any(map(str.strip, cells))
        fractional = numeric[at] and any(re.search(r"\d[.,]\d*[1-9]", cell) for cell in cells)
        if at in left_out or (not name and blank):
            continue
        if _INDEX.fullmatch(folded(name)):
            if chosen or fractional:
                raise ValueError(f"Column {at + 1} has no heading. Give it one, or delete it.")
        elif numeric[at] or _MISSING.issuperset(map(folded, cells)):
            chosen.append(at)
        else:
            text.append(name)
    if not chosen:
        raise ValueError(f"No column of {header!r:.300} holds scores. Save one column a class.")
    if text:
        warn(f"The columns {text} hold text, so they were left out. To say so, pass ignore={text}.")
    return chosen


def class_names(headings: list[str]) -> list[str]:
    """The headings, less a prefix such as ``logit_`` if all of them have one."""
    bare = [_PREFIX.sub("", heading, count=1) for heading in headings if _PREFIX.match(heading)]
    return bare if len(set(bare)) == len(headings) and all(bare) else headings


def _stands_apart(column: Floats, others: Floats) -> bool:
    """Whether the column mostly lies above every value of the others."""
    rest = others[np.isfinite(others)]
    return len(rest) > 0 and bool(np.percentile(column, 25) > rest.max())


def refuse_strays(names: list[str], values: Floats, labels: list[str]) -> None:
    """Stop at a numeric column that may not be a class's score."""
    if len(names) == 1 or not rows_not_summing_to_one(values[:1000]).any():
        return
    sample, used = values[:1000], {folded(label) for label in set(labels)}
    whole = np.all((sample == sample.round()) & np.isfinite(sample), axis=0)
    prefixes = [(found[0].casefold() if (found := _PREFIX.match(n)) else "") for n in names]
    usual, count = Counter(prefixes).most_common(1)[0]
    totals = np.where(np.isfinite(sample), sample, -1).sum(axis=1)

    def suspicion(at: int) -> str | None:
        column = sample[:, at]
        if folded(class_names([names[at]])[0]) in used:
            return None
        if _NOT_A_SCORE.fullmatch(folded(names[at])) and not re.search(r"_\d+$", names[at]):
            return "its name suggests otherwise"
        counting = len(column) > 3 and bool(np.all(column[1:] > column[:-1]))
        if whole[at] and (counting or not whole.all()):
            return "it holds only whole numbers, like an id"
        if usual and count > 1 and prefixes[at] != usual:
            return f"the others start with {usual!r}"
        if len(column) > 3 and np.allclose(totals - column, 1, atol=0.02):
            return "the others sum to 1 without it"
        others = np.delete(sample, at, axis=1)
        if len(column) >= 20 and _stands_apart(column, others):
            return "its values are on another scale"
        if (
            len(column) >= 20
            and len(names) == 2
            and 0 <= others.min() <= others.max() <= 1 < np.ptp(column)
        ):
            return "the other one looks like a probability"
        return None

    strays = {name: why for at, name in enumerate(names) if (why := suspicion(at))}
    if strays:
        name, why = next(iter(strays.items()))
        raise ValueError(
            f"The column {name!r} may not be a class's score: {why}. To leave it out, pass "
            f"ignore={[*strays]!r:.200}. To keep it, pass scores= the list of score columns."
        )
