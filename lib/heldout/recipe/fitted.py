"""A fitted recipe: from a model's scores to probabilities, alarms and prediction sets."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._core.inputs import Bools, Floats, as_logits, as_probs, check_columns, floored_log
from ..decisions.conformal import ConformalSets
from ..predictions.loading import Kind
from ..scaling.dirichlet import DirichletCalibrator
from ..scaling.linear import LinearCalibrator
from ..scaling.temperature import calibrate

Method: TypeAlias = Literal["none", "temperature", "vector", "dirichlet"]
#: A number is a temperature.
Calibrator: TypeAlias = float | LinearCalibrator | DirichletCalibrator

#: From the simplest to the most flexible.
METHODS: tuple[Method, ...] = ("none", "temperature", "vector", "dirichlet")


class Decisions(NamedTuple):
    """What a `Recipe` gives for n rows. A part that was not asked for is None.

    Attributes
    ----------
    probs : (n, k), calibrated
    alarm : (n,) booleans
    sets : (n, k) booleans
    """

    probs: Floats
    alarm: Bools | None
    sets: Bools | None


@dataclass(frozen=True, eq=False)
class Recipe:
    """Made by `fit_recipe` or `load_recipe`. Call it on new scores to get their `Decisions`.

    Attributes
    ----------
    classes : the name of each column
    kind : whether it takes "logits" or "probs"
    method, calibrator : the method that was chosen, and its fit
    positive, threshold : the alarm is raised when ``probs[:, positive] >= threshold``
    alpha, conformal : the share of sets allowed to miss, and their fit
    """

    classes: tuple[str, ...]
    kind: Kind
    method: Method
    calibrator: Calibrator
    positive: int | None
    threshold: float | None
    alpha: float | None
    conformal: ConformalSets | None

    def __call__(self, scores: ArrayLike) -> Decisions:
        logits = to_logits(scores, self.kind)
        check_columns(logits, len(self.classes), "scores")
        headings = tuple(map(str, getattr(scores, "columns", self.classes)))
        if headings != self.classes and sorted(headings) == sorted(self.classes):
            raise ValueError(f"scores has its columns in another order. Pass {[*self.classes]}.")
        return self._decide(apply_calibrator(self.calibrator, logits))

    def _decide(self, probs: Floats) -> Decisions:
        alarm = None if self.threshold is None else probs[:, self.positive] >= self.threshold
        return Decisions(probs, alarm, self.conformal(probs) if self.conformal else None)


def to_logits(scores: ArrayLike, kind: Kind) -> Floats:
    if kind == "probs":
        return floored_log(as_probs(scores, "scores"))
    return as_logits(scores, "scores").astype(np.float64, copy=False)


def apply_calibrator(calibrator: Calibrator, logits: Floats) -> Floats:
    if isinstance(calibrator, DirichletCalibrator):
        return calibrator(calibrate(logits, 1.0))
    if isinstance(calibrator, LinearCalibrator):
        return calibrator(logits)
    return calibrate(logits, calibrator)
