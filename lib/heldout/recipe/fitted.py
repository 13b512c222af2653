"""A fitted recipe: from a model's scores to probabilities, alarms, sets and answers."""

import math
import numbers
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from .._core.inputs import (
    Bools,
    Floats,
    as_class_names,
    as_logits,
    as_positive,
    as_probs,
    check_columns,
    check_option,
    floored_log,
)
from .._core.names import match_columns
from ..decisions.conformal import ConformalSets
from ..predictions.loading import Kind, Predictions
from ..scaling.beta import BetaCalibrator
from ..scaling.dirichlet import DirichletCalibrator
from ..scaling.linear import LinearCalibrator
from ..scaling.temperature import calibrate
from .promises import MEASURES, Baseline, Promise

Method: TypeAlias = Literal["none", "temperature", "vector", "beta", "dirichlet"]
#: A number is a temperature.
Calibrator: TypeAlias = float | LinearCalibrator | BetaCalibrator | DirichletCalibrator

#: What each method fits, from the simplest to the most flexible.
CALIBRATORS: dict[Method, type] = {
    "none": numbers.Real,
    "temperature": numbers.Real,
    "vector": LinearCalibrator,
    "beta": BetaCalibrator,
    "dirichlet": DirichletCalibrator,
}
#: Those that are tried by default.
METHODS: tuple[Method, ...] = ("none", "temperature", "vector", "dirichlet")


class LogProbScaling(LinearCalibrator):
    """Vector scaling of ``log_softmax(z)``, so that logits and log-probabilities give the same."""

    def __call__(self, logits: ArrayLike) -> Floats:
        return super().__call__(log_softmax(to_logits(logits, "logits"), axis=1))


class _Triple(NamedTuple):
    probs: Floats
    alarm: Bools | None
    sets: Bools | None


class Decisions(_Triple):
    """What a `Recipe` gives for n rows. A part that was not asked for is None.

    It unpacks as ``probs, alarm, sets``.

    Attributes
    ----------
    probs : (n, k), calibrated
    alarm : (n,) booleans
    sets : (n, k) booleans
    answer : (n,) booleans: give the top class as the answer, or else abstain
    """

    answer: Bools | None = None

    def __new__(
        cls, probs: Floats, alarm: Bools | None, sets: Bools | None, answer: Bools | None = None
    ) -> "Decisions":
        decisions = super().__new__(cls, probs, alarm, sets)
        decisions.answer = answer
        return decisions

    def _replace(self, /, **changes: Any) -> "Decisions":
        return Decisions(**{**self._asdict(), "answer": self.answer, **changes})


@dataclass(frozen=True, eq=False)
class Recipe:
    """Made by `fit_recipe` or `load_recipe`. Call it on new scores to get their `Decisions`.

    The columns of a frame or of loaded `Predictions` are matched to the classes by name.

    Attributes
    ----------
    classes : the name of each column
    kind : whether it takes "logits" or "probs"
    method, calibrator : the method that was chosen, and its fit
    positive, threshold : the alarm is raised when ``probs[:, positive] >= threshold``
    alpha, conformal : the share of sets allowed to miss, and their fit
    answer_threshold : a row is answered when ``probs.max(axis=1) >= answer_threshold``
    priors, prior_factors : each class's share in use, and what its probability is multiplied by
    prices : the cost of a false alarm and of a miss
    promises, baseline : what `evaluate_recipe` checks, with labels and without
    headings : the names that the columns had when it was fitted
    """

    classes: tuple[str, ...]
    kind: Kind
    method: Method
    calibrator: Calibrator
    positive: int | None
    threshold: float | None
    alpha: float | None
    conformal: ConformalSets | None
    answer_threshold: float | None = None
    priors: tuple[float, ...] | None = None
    prior_factors: tuple[float, ...] | None = None
    prices: tuple[float, float] | None = None
    promises: tuple[Promise, ...] = ()
    baseline: Baseline | None = field(default=None, repr=False)
    headings: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "classes", as_class_names(self.classes, len(self.classes)))
        check_option(self.kind, "kind", ("logits", "probs"))
        _check_calibrator(self)
        _check_decisions(self)
        _check_memory(self)

    def __call__(self, scores: ArrayLike | Predictions) -> Decisions:
        logits = to_logits(match_columns(scores, self.classes, self.kind, self.headings), self.kind)
        check_columns(logits, len(self.classes), "scores")
        return self._decide(self._probs(logits))

    @cached_property
    def _factors(self) -> Floats:
        return np.array(self.prior_factors)

    def _probs(self, logits: Floats) -> Floats:
        probs = apply_calibrator(self.calibrator, logits)
        if self.prior_factors is not None:
            probs *= self._factors
            probs /= probs.sum(axis=1, keepdims=True)
        return probs

    def _decide(self, probs: Floats) -> Decisions:
        alarm = answer = None
        if self.threshold is not None:
            alarm = probs[:, self.positive] >= self.threshold
        if self.answer_threshold is not None:
            answer = probs.max(axis=1) >= self.answer_threshold
        return Decisions(probs, alarm, self.conformal(probs) if self.conformal else None, answer)


def to_logits(scores: ArrayLike, kind: Kind) -> Floats:
    if kind == "probs":
        return floored_log(as_probs(scores, "scores"))
    return as_logits(scores, "scores").astype(np.float64, copy=False)


def apply_calibrator(calibrator: Calibrator, logits: Floats) -> Floats:
    if isinstance(calibrator, DirichletCalibrator | BetaCalibrator):
        return calibrator(calibrate(logits, 1.0))
    if isinstance(calibrator, LinearCalibrator):
        return calibrator(logits)
    return calibrate(logits, calibrator)


def _check_calibrator(recipe: Recipe) -> None:
    check_option(recipe.method, "method", CALIBRATORS)
    fit = recipe.calibrator
    if not isinstance(fit, CALIBRATORS[recipe.method]):
        fitting = [name for name, kind in CALIBRATORS.items() if isinstance(fit, kind)]
        remedy = f"Pass method={fitting[-1]!r} with it" if fitting else "Pass a fitted calibrator"
        raise ValueError(
            f"calibrator is a {type(fit).__name__}, but method is {recipe.method!r}. {remedy}."
        )
    if isinstance(fit, LinearCalibrator | DirichletCalibrator | BetaCalibrator):
        _check_one_a_class(fit.c if isinstance(fit, BetaCalibrator) else fit.bias, recipe, "bias")
    else:
        as_positive(fit, "temperature")
    if (recipe.priors is None) != (recipe.prior_factors is None):
        raise ValueError("priors and prior_factors go together. Refit with fit_recipe(priors=).")
    for name in ("priors", "prior_factors"):
        if (values := getattr(recipe, name)) is not None:
            _check_one_a_class([as_positive(value, name) for value in values], recipe, name)


def _check_decisions(recipe: Recipe) -> None:
    for name in ("threshold", "answer_threshold"):
        value = getattr(recipe, name)
        if value is not None and not (isinstance(value, numbers.Real) and not math.isnan(value)):
            raise ValueError(f"{name} is {value!r}. Pass a probability, or None.")
    if recipe.threshold is not None:
        if not isinstance(recipe.positive, numbers.Integral) or isinstance(recipe.positive, bool):
            raise ValueError(f"positive is {recipe.positive!r}. Pass the alarm's column number.")
        check_option(recipe.positive, "the alarm's column", range(len(recipe.classes)))
    if recipe.conformal is not None:
        if not isinstance(recipe.conformal, ConformalSets):
            raise ValueError("conformal is no ConformalSets. Pass what fit_conformal returns.")
        as_positive(recipe.alpha, "alpha", below=1)
        _check_one_a_class(recipe.conformal.quantiles, recipe, "quantiles")


def _check_memory(recipe: Recipe) -> None:
    if recipe.prices is not None and len([as_positive(p, "prices") for p in recipe.prices]) != 2:
        raise ValueError("prices is no pair. Pass the cost of a false alarm and of a miss.")
    for promise in recipe.promises:
        check_option(promise.measure, "a promise's measure", MEASURES)
        as_positive(promise.target, "a promise's target", below=1)
        in_range = promise.column is None or 0 <= promise.column < len(recipe.classes)
        if not in_range or not 0 <= promise.kept <= promise.rows:
            raise ValueError(f"{promise} is impossible. Refit the recipe.")
    if recipe.baseline is not None:
        _check_one_a_class(recipe.baseline.class_mix, recipe, "the baseline's class mix")


def _check_one_a_class(values: Any, recipe: Recipe, name: str) -> None:
    if len(values) != len(recipe.classes):
        raise ValueError(f"{name} has {len(values)} numbers for {len(recipe.classes)} classes.")
    if np.isnan(values).any():
        raise ValueError(f"{name} has NaN. Pass numbers.")
