"""What the caller of `fit_recipe` wants of the alarm, the sets and the answers."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from .._core.inputs import as_positive
from .._core.ranks import as_level

_USUAL_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Goals:
    positive: int | None
    recall: Fraction | None
    precision: Fraction | None
    prices: tuple[float, float] | None
    max_error: Fraction | None
    coverage: Fraction | None
    per_class: bool
    #: None asks for recall on average. Precision and the error always come with a confidence.
    recall_confidence: float | None
    confidence: float

    @property
    def need_decide_rows(self) -> bool:
        return any((self.recall, self.precision, self.max_error, self.coverage))


def as_goals(
    positive: int | None,
    *,
    recall: Any,
    precision: Any,
    false_alarm: Any,
    miss: Any,
    max_error: Any,
    confidence: Any,
    alpha: Any,
    per_class: bool,
) -> Goals:
    aims = sum(value is not None for value in (recall, precision, miss))
    if aims != (positive is not None) or (false_alarm is None) != (miss is None):
        raise ValueError(
            "For an alarm, pass positive, and either recall, or precision, or both false_alarm "
            "and miss. One threshold can keep only one of those promises."
        )
    if confidence is not None:
        if recall is None and precision is None and max_error is None:
            raise ValueError("confidence belongs to recall, precision or max_error. Pass one.")
        confidence = as_positive(confidence, "confidence", below=1)
    prices = None
    if miss is not None:
        prices = as_positive(false_alarm, "false_alarm"), as_positive(miss, "miss")
    return Goals(
        positive=positive,
        recall=None if recall is None else as_level(recall, "recall"),
        precision=None if precision is None else as_level(precision, "precision"),
        prices=prices,
        max_error=None if max_error is None else as_level(max_error, "max_error"),
        coverage=None if alpha is None else 1 - as_level(alpha, "alpha"),
        per_class=per_class,
        recall_confidence=confidence,
        confidence=confidence or _USUAL_CONFIDENCE,
    )
