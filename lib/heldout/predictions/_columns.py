"""Telling a table's label and score columns from whatever else was saved with them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.inputs import Bools, Floats, rows_not_summing_to_one
from .._core.names.spelling import PREFIX, folded, loosely, without_prefix
from .._core.notices import Choice, advice, ask, warn
from ._contents import NO_LABELS, TRUTH, Label, ask_which

_PREDICTED = re.compile(
    r"((y|label|class|top1?|model|test|val)?_?pred(ict|icted|iction)?s?|y_?hat)"
    r"(_?(labels?|class|classes|idx|index|id|y|targets?))?"
)
_ID = re.compile(r"(.*_)?(id|idx|index)|_?row(_?(id|index))?|inst#")
_TOP = re.compile(r"(.*_)?conf(idence)?|(max|top1?)_.*|prediction_score")
_NOT_A_CLASS = (_PREDICTED, _ID, _TOP, re.compile("fold|epoch|weight|loss|logit|prob"))
_MISSING = {"", "na", "n_a", "#n_a", "nan", "null", "none", "_"}


def to_number(cell: str) -> float:
    """NaN if the cell is not a number."""
    cell = cell.replace(",", ".").replace("−", "-").strip()
    try:
        return float(cell[:-1]) / 100 if cell.endswith("%") else float(cell)
    except ValueError:
        return np.nan


def count_numbers(cells: Iterable[str]) -> int:
    return sum(to_number(cell) >= -np.inf for cell in cells)


def has_fractions(cells: Iterable[str]) -> bool:
    return any(to_number(cell) % 1 > 0 for cell in cells)


def _go_together(one: Iterable[Any], other: Iterable[Any]) -> bool:
    """Whether two columns say the same thing, though perhaps in other words."""
    pairs = set(zip(one, other, strict=True))
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


class Layout:
    """The job of each column, judged from the header and the first rows."""

    def __init__(
        self, rows: list[list[str]], scores: Sequence[str], label: Label, ignore: Sequence[str]
    ) -> None:
        self.header, self.sample = rows[0], list(zip(*rows[1:], strict=True))
        self.ignore, self.listed, self.keys = ignore, bool(scores), [*map(folded, rows[0])]
        listed = self._find(scores, "scores")
        free = sorted({*range(len(self.header))} - {*listed, *self._find(ignore, "ignore")})
        # Columns that may hold classes, unlike columns of scores.
        discrete = {at for at, cells in enumerate(self.sample) if not has_fractions(cells)}
        usual = [at for at in free if TRUTH.fullmatch(self.keys[at])]
        usual.sort(key=lambda at: (at not in discrete, self.keys[at] != "label"))
        truth = self._find([label], "label") if label else usual[:1] if label is None else []
        if label is None and not truth:
            names = [self.header[at] for at in free if at in discrete and self._may_be_class(at)]
            raise ask_which("label", "No header names a label column.", names, may_lack=True)
        self.used = self._values(truth[0]) if truth else set()
        aside = [at for at in sorted(discrete - {*truth, *listed}) if not self._is_class(at)]
        self.predicted = [at for at in aside if _PREDICTED.fullmatch(self.keys[at])]
        twins = [at for at in aside if at in usual and self.keys[at] != "true"]
        self.scores = listed or self._numeric({*free} - {*truth, *twins, *self.predicted})
        self.names = [self.header[at] for at in self.scores]
        self.rivals = []
        if label is None:
            others = [at for at in aside if at in free and self._may_be_class(at)]
            self.rivals = [at for at in others if self._rivals(at, truth[0], at in twins, discrete)]
        # Beside the true label, a second one is what the model chose.
        self.predicted += [at for at in twins if label and self._values(at) <= self.used]
        self.texts = [*truth, *self.rivals, *self.predicted]

    def _find(self, names: Sequence[str], argument: str) -> list[int]:
        found, exact = [], Counter(self.header)
        for name in names:
            among, wanted = (self.header, name) if exact[name] else (self.keys, folded(str(name)))
            if (exact[name] or among.count(wanted)) != 1:
                raise ValueError(f"{argument} names {name!r}, not once among {self.header!r:.300}.")
            found.append(among.index(wanted))
        return found

    def _values(self, at: int) -> set[Any]:
        return set(map(loosely, set(self.sample[at])))

    def _is_class(self, at: int) -> bool:
        return bool(self.used & {*map(loosely, (self.header[at], without_prefix(self.header[at])))})

    def _may_be_class(self, at: int) -> bool:
        return bool(self.keys[at]) and not any(p.fullmatch(self.keys[at]) for p in _NOT_A_CLASS)

    def _numeric(self, free: set[int]) -> list[int]:
        """All but the index and plain text."""
        chosen: list[int] = []
        text: list[str] = []
        for at in sorted(free):
            key, cells = self.keys[at], self.sample[at]
            if re.fullmatch(r"|unnamed:_[\d_]+", key):
                if (chosen and (key or "".join(cells).strip())) or has_fractions(cells):
                    raise ValueError(f"Column {at + 1} has no heading. Give it one, or delete it.")
            elif has_fractions(cells) or count_numbers(cells) or {*map(folded, cells)} <= _MISSING:
                chosen.append(at)
            else:
                text.append(self.header[at])
        if not chosen:
            raise ValueError(
                f"No column of {self.header!r:.300} holds scores. One score a class is needed, "
                "each in a column of its own: not the predicted class, and not a list in one cell."
            )
        if text:
            choices = [Choice("ignore", [*self.ignore, *text], "That is right")]
            warn(f"The columns {text} hold text, so they were left out. {advice(choices)}", choices)
        return chosen

    def _rivals(self, at: int, label: int, has_usual_name: bool, discrete: set[int]) -> bool:
        """Whether this column may be the truth, and the label only a prediction."""
        values = self._values(at)
        if has_usual_name:  # a "class" with other values is something else, such as a ticket's
            few = len(values) <= max(2, len(self.scores)) and self.keys[at] != "class"
            return few or bool(values & self.used)
        scores = [self.sample[j] for j in self.scores if values == self.used and j not in discrete]
        table = np.array([[*map(to_number, cells)] for cells in scores], ndmin=2)
        top = table.argmax(axis=0) if len(table) > 1 else table[0] > 0.5
        return bool(scores) and _go_together(top.tolist(), self.sample[label])

    def check(self, values: Floats, texts: list[NDArray[Any]]) -> None:
        """With the whole table at hand, stop at a label or a score that may be something else."""
        column = dict(zip(self.texts, texts, strict=True))
        for at in self.rivals:
            is_translation = count_numbers([column[at][0], texts[0][0]]) == 1  # 0, 1 and cat, dog
            agrees = _go_together(column[at], texts[0]) and is_translation
            if not agrees and (column[at] != texts[0]).any():
                names = [self.header[at] for at in (*self.rivals, self.texts[0])]
                raise ask_which("label", "Several columns could be the label.", names)
        if len(self.names) == 1:
            self._check_lone(values[:, 0], [column[at] for at in self.predicted])
        elif not self.listed and rows_not_summing_to_one(values[:1000]).any():
            self.used |= {loosely(label) for labels in texts[:1] for label in set(labels)}
            self._check_strays(values[:1000])

    def _check_lone(self, score: Floats, predictions: list[NDArray[Any]]) -> None:
        name, is_high = self.names[0], score.min() >= (0.5 if score.max() <= 1 else 50)
        # If it were the score of one class, the prediction would change once as it rose.
        ranked = [each[np.lexsort((each.astype(str), score))] for each in predictions]
        unordered = any(np.sum(each[1:] != each[:-1]) > 1 for each in ranked)
        cause = f"{name!r} looks like the top class's confidence, but one score a class is needed."
        if unordered and (is_high or len(set(ranked[0])) > 2):
            raise ValueError(f"{cause} Save every class's probability or logit.")
        if self.listed:
            return
        keep = Choice("scores", [name], f"{name!r} is the second class's score")
        if _TOP.fullmatch(folded(name)) and (is_high or unordered):
            raise ask(cause, keep)
        if _ID.fullmatch(folded(name)):
            raise ask(f"{name!r} looks like an id, and is the only score.", NO_LABELS, keep)
        if is_high and len(score) >= 30 and len(self.used) > 1:
            warn(f"Being never below a half, {cause} {advice([keep])}", [keep])

    def _check_strays(self, sample: Floats) -> None:
        """If some columns are plainly the classes, the rest are strays. If not, judge each."""
        is_class = np.array([self._is_class(at) for at in self.scores])
        odd = {"its name suggests otherwise": ~np.array([*map(self._may_be_class, self.scores)])}
        odd = {why: found & ~is_class for why, found in (odd | _oddities(sample)).items()}
        if plain := _plain_classes(self.names, sample, is_class):
            why, members = plain
            odd = {why: found & ~members for why, found in (odd | {why: ~members}).items()}
        strays = [self.names[at] for at in np.flatnonzero(np.any([*odd.values()], axis=0))]
        if strays:
            why = next(why for why, found in odd.items() if found[self.names.index(strays[0])])
            listed = f"These are not scores: {', '.join(strays):.80}"
            choices = [("ignore", [*self.ignore, *strays], listed)]
            if len(strays) == len(self.names):
                alone = [name for name in strays if not _ID.fullmatch(folded(name))]
                choices = [("scores", [name], f"Only {name!r} is a score") for name in alone]
            cause = f"The column {strays[0]!r} may not be a class's score: {why}."
            raise ask(cause, *choices, ("scores", self.names, "Every column is a class"))


def _plain_classes(names: list[str], sample: Floats, is_class: Bools) -> tuple[str, Bools] | None:
    """The columns that share a prefix such as ``logit_``, or else those that sum to 1."""
    prefixes = [found[0].lower() if (found := PREFIX.match(name)) else "" for name in names]
    for rank, (prefix, count) in enumerate(Counter(prefixes).most_common()):
        if prefix and count > 1 and (rank == 0 or len(prefix) > 4):  # p53 and p21 may be classes
            members = np.array(prefixes) == prefix
            if not is_class[~members].all() or len(set(map(without_prefix, names))) < len(names):
                return f"the others start with {prefix!r}", members
    for members in (is_class, np.all((sample >= 0) & (sample <= 1), axis=0)):
        if len(sample) > 3 and np.allclose(sample[:, members].sum(axis=1), 1, atol=0.02):
            return "the others sum to 1 without it", members
    return None


def _oddities(sample: Floats) -> dict[str, Bools]:
    """The columns whose values are unlike the others', for each way of being so."""
    whole = np.all((sample == sample.round()) & np.isfinite(sample), axis=0)
    counting = np.all(sample[1:] > sample[:-1], axis=0) & (len(sample) > 3)
    odd = {"it holds only whole numbers, like an id": whole & (counting | (not whole.all()))}
    highs, lows = sample.max(axis=0), sample.min(axis=0)
    second, first = np.sort(highs)[-2:]
    if len(sample) >= 20 and second > -np.inf:
        above_the_rest = sample > np.where(highs == first, second, first)
        odd["its values are on another scale"] = above_the_rest.mean(axis=0) > 0.75
    if len(sample) >= 20 and len(highs) == 2:
        is_share = (lows >= 0) & (highs <= 1)
        odd["the other one looks like a probability"] = is_share[::-1] & (highs > lows + 1)
    return odd
