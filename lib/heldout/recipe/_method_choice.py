"""Choosing a calibration method by cross-validation, fitting it, and moving it to the priors."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from .._core.inputs import PROBABILITY_FLOOR, Floats, Ints
from .._core.notices import noting_warnings
from .._core.progress import progress_bar
from ..measures.scores import row_nlls
from ..scaling.beta import fit_beta
from ..scaling.dirichlet import DirichletCalibrator
from ..scaling.linear import fit_matrix_scaling, fit_vector_scaling
from ..scaling.temperature import fit_temperature
from ..splits import split
from ._parts import Data
from .fitted import Calibrator, LogProbScaling, Method, apply_calibrator
from .report import Trial

_LOG_FLOOR = np.log(PROBABILITY_FLOOR)
_FOLDS = 5
_ENOUGH_SCORES = 100_000  # held-out rows times classes; more folds would only cost time
_ENOUGH_ROWS = 250_000  # to choose by; the winner is then fitted on all
_WORTH_A_MATRIX = 0.025  # of the NLL of the best simpler method
_MOST_ROUNDS = 1000


def fit_method(method: Method, data: Data, rows: Ints) -> Calibrator:
    if method == "none":
        return 1.0
    log_probs, labels = data.scores.log_probs(rows), data.labels[rows]
    if method == "temperature":
        return fit_temperature(log_probs, labels)
    if method == "vector":
        fit = fit_vector_scaling(log_probs, labels)
        return LogProbScaling(fit.weights, fit.bias)
    if method == "beta":
        return fit_beta(np.exp(log_probs), labels)
    # This is `fit_dirichlet`, without its second copy of the scores.
    fit = fit_matrix_scaling(np.maximum(log_probs, _LOG_FLOOR, out=log_probs), labels)
    return DirichletCalibrator(fit.weights, fit.bias, fit.strength, fit.pull)


def try_methods(
    methods: Sequence[Method], data: Data, rows: Ints, rng: np.random.Generator
) -> dict[Method, Trial]:
    """Each method's predictions for rows that it was not fitted on."""
    if len(rows) > _ENOUGH_ROWS:
        rows = np.sort(rng.choice(rows, _ENOUGH_ROWS, replace=False))
    groups = None if data.groups is None else data.groups[rows]
    count = _FOLDS if groups is None else min(_FOLDS, len(np.unique(groups)))
    size = len(rows) * data.scores.classes
    with noting_warnings([]):  # what matters is warned of again by the final fit
        shares = {str(i): 1 / count for i in range(count)}
        folds = [*split(len(rows), shares, groups=groups, rng=rng).values()]
        folds = folds[: -(-_ENOUGH_SCORES * count // size)]
        fits: dict[Method, list[Calibrator]] = {method: [] for method in methods}
        jobs = [(fold, method) for fold in folds for method in methods]
        for fold, method in progress_bar(jobs, "Trying methods", show=size > 400_000):
            fits[method].append(fit_method(method, data, np.delete(rows, fold)))

    def held_out(method: Method) -> Floats:
        pairs = zip(fits[method], folds, strict=True)
        return np.concatenate([_apply(fit, data, rows[fold]) for fit, fold in pairs])

    truth = data.labels[rows[np.concatenate(folds)]]
    probs = {method: held_out(method) for method in methods}
    losses = {method: row_nlls(p, truth) for method, p in probs.items()}
    best = min(losses.values(), key=np.mean)
    return {
        method: Trial(probs[method], truth, float(loss.mean()), _standard_error(loss - best))
        for method, loss in losses.items()
    }


def simplest_good_method(trials: dict[Method, Trial]) -> Method:
    """The first whose NLL is within one standard error of the best.

    Dirichlet, whose k² parameters nobody can inspect, must also save enough NLL to matter.
    """
    best, *others = sorted(trials, key=lambda name: trials[name].nll)
    if best == "dirichlet" and others:
        saving = 1 - trials[best].nll / trials[others[0]].nll
        best = best if saving >= _WORTH_A_MATRIX else others[0]
    least = row_nlls(trials[best].probs, trials[best].labels)
    gaps = {name: row_nlls(trial.probs, trial.labels) - least for name, trial in trials.items()}
    return next(name for name, gap in gaps.items() if gap.mean() <= _standard_error(gap))


def prior_factors(calibrator: Calibrator, data: Data, rows: Ints) -> tuple[float, ...] | None:
    """What to multiply each class's probability by, so that it follows the priors.

    A temperature cannot move a model from the mix that it was trained on to the file's. So the
    probabilities are first scaled until their mean is the file's mix, and then moved from there.
    """
    if data.priors is None:
        return None
    probs = _apply(calibrator, data, rows)
    mix = np.bincount(data.labels[rows], minlength=len(data.priors)) / len(rows)
    factors = np.ones_like(mix)
    for _ in range(_MOST_ROUNDS):
        mean = factors * ((1 / (probs @ factors)) @ probs) / len(rows)
        shortfall = (mix / np.maximum(mean, 1e-300)).clip(0.1, 10)
        if np.abs(shortfall - 1).max() < 1e-4:
            break
        factors *= shortfall
        factors = np.maximum(factors / factors.max(), 1e-100)
    return tuple((factors * data.priors / mix).tolist())


def _apply(calibrator: Calibrator, data: Data, rows: Ints) -> Floats:
    return data.scores.mapped(rows, partial(apply_calibrator, calibrator))


def _standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / len(values) ** 0.5)
