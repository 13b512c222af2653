"""Choosing a calibration method by cross-validation."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from .._core.inputs import Floats, HeldOutWarning, Ints
from .._core.progress import progress_bar
from ..measures.scores import row_nlls
from ..scaling.dirichlet import fit_dirichlet
from ..scaling.linear import fit_vector_scaling
from ..scaling.temperature import calibrate, fit_temperature
from ..splits import split
from .fitted import Calibrator, Method, apply_calibrator
from .report import Trial

_FOLDS = 5
_ENOUGH_SCORES = 100_000  # held-out rows times classes; more folds would only cost time


@contextlib.contextmanager
def noting_warnings(notes: list[str]) -> Iterator[None]:
    """Move this package's warnings into `notes`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", HeldOutWarning)
        yield
    for each in caught:
        if each.category is HeldOutWarning:
            notes.append(str(each.message))
        else:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


def fit_method(
    method: Method, logits: Floats, labels: Ints, rng: np.random.Generator
) -> Calibrator:
    if method == "temperature":
        return fit_temperature(logits, labels)
    if method == "vector":
        return fit_vector_scaling(logits, labels)
    if method == "dirichlet":
        return fit_dirichlet(calibrate(logits, 1.0), labels, rng=rng)
    return 1.0


def try_methods(
    methods: Sequence[Method],
    logits: Floats,
    labels: Ints,
    groups: Ints | None,
    rng: np.random.Generator,
) -> dict[Method, Trial]:
    """Each method's predictions for rows that it was not fitted on."""
    rows, classes = logits.shape
    count = _FOLDS if groups is None else min(_FOLDS, len(np.unique(groups)))
    with noting_warnings([]):  # what matters is warned of again by the final fit
        folds = [
            *split(rows, {str(i): 1 / count for i in range(count)}, groups=groups, rng=rng).values()
        ]
        folds = folds[: -(-_ENOUGH_SCORES * count // (rows * classes))]
        parts: dict[Method, list[Floats]] = {method: [] for method in methods}
        jobs = [(fold, method) for fold in folds for method in methods]
        for fold, method in progress_bar(jobs, "Trying methods", show=logits.size > 100_000):
            fit = fit_method(method, np.delete(logits, fold, axis=0), np.delete(labels, fold), rng)
            parts[method].append(apply_calibrator(fit, logits[fold]))

    truth = labels[np.concatenate(folds)]
    probs = {method: np.concatenate(found) for method, found in parts.items()}
    losses = {method: row_nlls(p, truth) for method, p in probs.items()}
    best = min(losses.values(), key=np.mean)
    return {
        method: Trial(probs[method], truth, float(loss.mean()), _standard_error(loss - best))
        for method, loss in losses.items()
    }


def _standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / len(values) ** 0.5)


def simplest_good_method(trials: dict[Method, Trial]) -> Method:
    """The first whose NLL is within one standard error of the best."""
    best = min(trial.nll for trial in trials.values())
    return next(name for name, trial in trials.items() if trial.nll - best <= trial.standard_error)
