"""What the caller of `fit_recipe` wants of the alarm."""

import math
import numbers

import numpy as np

from .._core.inputs import Floats, Ints, as_positive
from .._core.ranks import as_level, confident_minimum, plus_one_minimum
from ..decisions.costs import cost_threshold
from ..decisions.thresholds import recall_threshold


class AlarmGoal:
    """A recall target, a pair of prices, or no alarm at all."""

    def __init__(
        self,
        classes: tuple[str, ...],
        positive: str | int | None,
        recall: float | None,
        confidence: float | None,
        false_alarm: float | None,
        miss: float | None,
    ) -> None:
        given = tuple(value is not None for value in (positive, recall, false_alarm, miss))
        allowed = [(False,) * 4, (True, True, False, False), (True, False, True, True)]
        if given not in allowed or (confidence is not None and recall is None):
            raise ValueError(
                "For an alarm, pass positive, and either recall (with confidence, if you like) or "
                "both false_alarm and miss."
            )
        self.classes = classes
        self.column = None if positive is None else _column_of(positive, classes)
        self.recall = None if recall is None else as_level(recall, "recall")
        self.confidence = (
            None if confidence is None else as_positive(confidence, "confidence", below=1)
        )
        self.prices = None
        if false_alarm is not None:
            self.prices = as_positive(false_alarm, "false_alarm"), as_positive(miss, "miss")

    def fit(self, probs: Floats, labels: Ints) -> float | None:
        if self.prices:
            return cost_threshold(false_alarm=self.prices[0], miss=self.prices[1])
        if self.recall is None:
            return None
        scores, recall = probs[labels == self.column, self.column], float(self.recall)
        if not len(scores):
            return -math.inf
        if self.confidence is None:
            return recall_threshold(scores, recall)
        return recall_threshold(scores, recall, rule="confident", confidence=self.confidence)

    def promises(self, threshold: float | None) -> list[str]:
        if self.column is None or threshold is None:
            return []
        name = self.classes[self.column]
        return [
            f"The alarm is raised when P({name}) >= {max(threshold, 0):.3g}, for {self._aim()}."
        ]

    def shortage(self, decide_labels: Ints, all_labels: Ints, share: float) -> str:
        assert self.recall is not None and self.column is not None
        needed = plus_one_minimum(self.recall)
        if self.confidence is not None:
            needed = confident_minimum(self.recall, self.confidence)
        have, in_all = (np.sum(each == self.column) for each in (decide_labels, all_labels))
        return (
            f"Too little data for {self._aim()}: it needs {needed} examples of "
            f"{self.classes[self.column]!r} among the rows that fit the threshold, and they hold "
            f"{have}. Until then everything raises the alarm. Collect about "
            f"{enough_in_all(needed, share):,} such examples in all (you have "
            f"{in_all:,}), or ask for less."
        )

    def _aim(self) -> str:
        if self.prices:
            return "the least cost when a false alarm costs {:g} and a miss {:g}".format(
                *self.prices
            )
        assert self.recall is not None
        how = (
            "on average"
            if self.confidence is None
            else f"with {self.confidence * 100:g}% confidence"
        )
        return f"{float(self.recall * 100):g}% recall {how}"


def enough_in_all(needed: int, share: float) -> int:
    """How many to collect so that a random `share` of them all but surely holds `needed`."""
    return math.ceil((needed + 2 * math.sqrt(needed * (1 - share)) + 1) / share)


def _column_of(positive: str | int, classes: tuple[str, ...]) -> int:
    if isinstance(positive, str) and positive in classes:
        return classes.index(positive)
    if not isinstance(positive, numbers.Integral) or not 0 <= int(positive) < len(classes):
        raise ValueError(f"positive is {positive!r}. Pass one of {classes!r:.300}, or its column.")
    column = int(positive)
    if str(column) in classes and classes[column] != str(column):
        raise ValueError(
            f"positive is {column}, which could be a name or a column. Pass the name as a string."
        )
    return column
