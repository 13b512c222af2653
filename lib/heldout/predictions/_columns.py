"""Telling a table's label and score columns from whatever else was saved with them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.inputs import Floats, rows_not_summing_to_one
from .._core.notices import Choice, advice, ask, warn
from .._core.spelling import PREFIX, folded, loosely, without_prefix
from ._contents import PREDICTED, TRUTH, Label, ask_which

_INDEX = re.compile(r"|unnamed:_\d+(_\d+)?")
_ID = r"(.*_)?(id|idx|index)|_?row(_?(id|index))?|inst#"
_TOP = r"(.*_)?conf(idence)?|(max|top1?)_.*|prediction_score"
_NOT_A_SCORE = re.compile(rf"{_ID}|{_TOP}|{PREDICTED.pattern}|fold|epoch|weight|loss|logit|prob")
_MISSING = {"", "na", "n_a", "#n_a", "nan", "null", "none", "_"}


def to_number(cell: str) -> float:
    """NaN if the cell is not a number."""
    cell = cell.replace(",", ".").replace("−", "-").strip()
    try:
        return float(cell[:-1]) / 100 if cell.endswith("%") else float(cell)
    except ValueError:
        return np.nan


def is_number(cell: str) -> bool:
    return to_number(cell) >= -np.inf


def is_fractional(cell: str) -> bool:
    return to_number(cell) % 1 > 0


def _go_together(one: Iterable[Any], other: Iterable[Any]) -> bool:
    """Whether two columns say the same thing, though perhaps in other words."""
    pairs = set(zip(one, other, strict=True))
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def _same_classes(one: Iterable[str], other: Iterable[str]) -> bool:
    """Whether two columns are equal, or one holds the numbers of the names in the other."""
    pairs = {(loosely(a), loosely(b)) for a, b in set(zip(one, other, strict=True))}
    translated = all(type(a) is not type(b) for a, b in pairs) and _go_together(one, other)
    return translated or all(a == b for a, b in pairs)


class Layout:
    """The job of each column, judged from the header and the first rows."""

    def __init__(
        self,
        header: list[str],
        rows: list[list[str]],
        scores: Sequence[str] | None,
        label: Label,
        ignore: Sequence[str],
    ) -> None:
        self.header, self.sample = header, list(zip(*rows, strict=True))
        self.ignore, self.named = ignore, scores is not None
        self.exact = {heading: at for at, heading in enumerate(header)}
        given = [self._find(name, "scores") for name in scores or ()]
        taken = {*given, *(self._find(name, "ignore") for name in ignore)}
        keys = [folded(heading) for heading in header]
        # Columns that could hold classes, unlike columns of scores.
        whole = [at for at, cells in enumerate(self.sample) if not any(map(is_fractional, cells))]
        usual = [at for at, key in enumerate(keys) if TRUTH.fullmatch(key) and at not in taken]
        usual.sort(key=lambda at: (at not in whole, keys[at] != "label"))
        truth = [self._find(label, "label")] if label else [] if label is False else usual[:1]
        if label is None and not truth:
            names = [header[at] for at in whole if header[at] and not PREDICTED.fullmatch(keys[at])]
            raise ask_which("label", "No header names a label column.", names, may_lack=True)
        self.used = {loosely(cell) for at in truth for cell in set(self.sample[at])}
        aside = [at for at in whole if at not in truth and not self._is_class(header[at])]
        self.predicted = [at for at in aside if PREDICTED.fullmatch(keys[at]) and at not in given]
        twins = [at for at in aside if at in usual and keys[at] != "true"]
        self.rivals = twins if label is None else []
        self.texts = [*truth, *self.rivals, *self.predicted]
        self.scores = given or self._numeric({*taken, *truth, *twins})
        self.names = [header[at] for at in self.scores]
        if label is None:
            self._refuse_a_perfect_label(truth[0], set(aside) - taken - set(self.predicted), whole)

    def _find(self, name: str, argument: str) -> int:
        if name in self.exact and len(self.exact) == len(self.header):
            return self.exact[name]
        found = [at for at, heading in enumerate(self.header) if heading == name]
        found = found or [at for at, h in enumerate(self.header) if folded(h) == folded(str(name))]
        if len(found) != 1:
            raise ValueError(f"{argument} names {name!r}, not once among {self.header!r:.300}.")
        return found[0]

    def _is_class(self, heading: str) -> bool:
        return not self.used.isdisjoint((loosely(heading), loosely(without_prefix(heading))))

    def _numeric(self, left_out: set[int]) -> list[int]:
        """All but the labels, the index and plain text."""
        chosen: list[int] = []
        text: list[str] = []
        for at, (name, cells) in enumerate(zip(self.header, self.sample, strict=True)):
            if at in left_out or at in self.predicted or not (name or any(map(str.strip, cells))):
                continue
            if _INDEX.fullmatch(folded(name)):
                if chosen or any(map(is_fractional, cells)):
                    raise ValueError(f"Column {at + 1} has no heading. Give it one, or delete it.")
            elif any(map(is_number, cells)) or {*map(folded, cells)} <= _MISSING:
                chosen.append(at)
            else:
                text.append(name)
        if not chosen:
            raise ValueError(
                f"No column of {self.header!r:.300} holds scores. One score a class is needed, "
                "each in a column of its own: not the predicted class, and not a list in one cell."
            )
        if text:
            choices = [Choice("ignore", [*self.ignore, *text], "That is right")]
            warn(f"The columns {text} hold text, so they were left out. {advice(choices)}", choices)
        return chosen

    def _refuse_a_perfect_label(self, label: int, others: set[int], whole: list[int]) -> None:
        """A label that is always the top score, beside other labels, may be a prediction."""
        alike = [at for at in sorted(others) if {*map(loosely, set(self.sample[at]))} == self.used]
        alike = [at for at in alike if not _go_together(self.sample[at], self.sample[label])]
        scores = [self.sample[at] for at in self.scores if alike and at not in whole]
        if scores:
            table = np.vectorize(to_number)(scores)
            top = table.argmax(axis=0) if len(table) > 1 else table[0] > 0.5
            if _go_together(top.tolist(), self.sample[label]):
                cause = f"{self.header[label]!r} always has the top score, like a prediction."
                raise ask_which("label", cause, [self.header[at] for at in (*alike, label)])

    def check(self, values: Floats, texts: list[NDArray[Any]]) -> None:
        """With the whole table at hand, stop at a label or a score that may be something else."""
        column = dict(zip(self.texts, texts, strict=True))
        # A "class" that shares no value with the labels is something else, such as a ticket's.
        alien = [at for at in self.rivals if {*column[at]}.isdisjoint(texts[0])]
        rivals = [at for at in self.rivals if at not in alien or folded(self.header[at]) != "class"]
        rivals = [at for at in rivals if not _same_classes(texts[0], column[at])]
        if rivals:
            names = [self.header[at] for at in (*rivals, self.texts[0])]
            raise ask_which("label", f"Any of {names} could be the label, and they differ.", names)
        if len(self.names) == 1:
            self._refuse_a_lone_stray(values[:, 0], [column[at] for at in self.predicted])
        elif not self.named:
            self.used |= {loosely(label) for labels in texts[:1] for label in set(labels)}
            self._refuse_strays(values[:1000])

    def _refuse_a_lone_stray(self, score: Floats, predictions: list[NDArray[Any]]) -> None:
        name, is_high = self.names[0], score.min() >= (0.5 if score.max() <= 1 else 50)
        # If it were the score of one class, the prediction would change once as it rose.
        ranked = [each[np.lexsort((each.astype(str), score))] for each in predictions]
        unordered = any(np.sum(each[1:] != each[:-1]) > 1 for each in ranked)
        cause = f"{name!r} looks like the top class's confidence, but one score a class is needed."
        if unordered and (is_high or len(set(ranked[0])) > 2):
            raise ValueError(f"{cause} Save every class's probability or logit.")
        keep = ("scores", [name], f"{name!r} is the second class's score")
        if not self.named and re.fullmatch(_TOP, folded(name)) and (is_high or unordered):
            raise ask(cause, keep)
        if not self.named and re.fullmatch(_ID, folded(name)):
            cause = f"{name!r} looks like an id, and no other column holds scores."
            raise ask(cause, ("label", False, "The file has no labels"), keep)

    def _refuse_strays(self, sample: Floats) -> None:
        """Stop at numeric columns that may not be a class's score."""
        names, finite = np.array(self.names, object), np.where(np.isfinite(sample), sample, -1)
        is_class = np.array([self._is_class(name) for name in names])
        if is_class.all() or not rows_not_summing_to_one(sample).any():
            return
        prefixes = np.array([found[0].lower() if (found := PREFIX.match(n)) else "" for n in names])
        ranked = Counter(prefixes.tolist()).most_common()
        usual = [p for p, n in ranked if p and n > 1 and (n == ranked[0][1] or len(p) > 4)]
        family = np.isin(prefixes, usual[:1])
        whole = np.all((sample == sample.round()) & np.isfinite(sample), axis=0)
        counting = np.all(sample[1:] > sample[:-1], axis=0) & (len(sample) > 3)
        highs, lows, many = sample.max(axis=0), sample.min(axis=0), len(sample) >= 20
        second, first = np.sort(highs)[-2:]
        apart = np.mean(sample > np.where(highs == first, second, first), axis=0) > 0.75
        is_share = (lows >= 0) & (highs <= 1)
        beside_a_share = is_share[::-1] & (many and len(names) == 2)
        rests = [finite[:, block].sum(axis=1, keepdims=True) for block in (is_share, is_class)]
        shares, classes, others = (
            np.all(abs(rest - 1) <= 0.02, axis=0) & (len(sample) > 3)
            for rest in (*rests, finite.sum(axis=1, keepdims=True) - finite)
        )
        suspicions = {
            "its name suggests otherwise": [bool(_NOT_A_SCORE.fullmatch(folded(n))) for n in names],
            "it holds only whole numbers, like an id": whole & (counting | (not whole.all())),
            f"the others start with {''.join(usual[:1])!r}": ~family & family.any(),
            "the others sum to 1 without it": others | classes | (shares & ~is_share),
            "its values are on another scale": apart & (many and second > -np.inf),
            "the other one looks like a probability": beside_a_share & (highs > lows + 1),
        }
        doubts = np.array(list(suspicions.values())) & ~family & (~is_class | (len(usual) > 1))
        if strays := [*names[doubts.any(axis=0)]]:
            why = list(suspicions)[doubts[:, doubts.any(axis=0).argmax()].argmax()]
            listed = f"These are not scores: {', '.join(strays):.80}"
            choices = [("ignore", [*self.ignore, *strays], listed)]
            if len(strays) == len(names):
                choices = [("scores", [name], f"Only {name!r} is a score") for name in names[:20]]
            cause = f"The column {strays[0]!r} may not be a class's score: {why}."
            raise ask(cause, *choices, ("scores", self.names, "Every column is a class"))
