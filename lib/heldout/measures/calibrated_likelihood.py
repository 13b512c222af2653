"""The NLL that is left once temperature scaling has done what it can."""

import numpy as np
from numpy.typing import ArrayLike

from .._core.inputs import Floats, Seed, as_count, as_labelled_probs, floored_log, warn
from ..scaling._temperature_search import LOWEST_TEMPERATURE, best_temperature
from ..scaling.temperature import calibrate
from ..splits import split
from .scores import row_nlls


def calibrated_nll(probs: ArrayLike, labels: ArrayLike, *, splits: int = 5, rng: Seed = 0) -> float:
    """Minus the calibrated log-likelihood, by test-time cross-validation.

    The rows are halved at random. A temperature fitted on each half scores the other, so no row
    is scored by a temperature that saw it. Use it to compare models that would each be given a
    temperature anyway; the same `rng` gives each the same halves.

    Parameters
    ----------
    probs : (n, k), or (n,) for the probability of class 1
        Those below 2.2e-16 count as that, both before and after the temperature.
    labels : (n,)
    splits : int
        How many halvings to average over.
    rng : seed or Generator

    Warns
    -----
    HeldOutWarning
        If a half holds no mistake, so that it cannot set a temperature.

    References
    ----------
    Lyzhov, Molchanova, Ashukha, Molchanov and Vetrov, "Greedy Policy Search: A Simple Baseline for
    Learnable Test-Time Augmentation", UAI 2020.

    Examples
    --------
    Right three times in four, whether it says 99% or 60%:

    >>> labels = [1, 1, 1, 0] * 500
    >>> [round(calibrated_nll([p] * 2000, labels), 2) for p in (0.99, 0.6)]
    [0.56, 0.56]
    """
    return float(calibrated_losses(probs, labels, splits=splits, rng=rng).mean())


def calibrated_losses(
    probs: ArrayLike, labels: ArrayLike, *, splits: int = 5, rng: Seed = 0
) -> Floats:
    """Each row's term of `calibrated_nll`, (n,), from which paired intervals can be made."""
    probs, labels = as_labelled_probs(probs, labels)
    splits, generator = as_count(splits, "splits"), np.random.default_rng(rng)
    if len(labels) < 2:
        raise ValueError("probs has one row, which cannot be halved. Pass many more.")
    logits = floored_log(probs)
    losses, temperatures = np.zeros(len(labels)), []
    for _ in range(splits):
        first, second = split(len(labels), {"first": 0.5, "second": 0.5}, rng=generator).values()
        for fitting, scored in (first, second), (second, first):
            temperatures.append(best_temperature(logits[fitting], labels[fitting]))
            losses[scored] += row_nlls(calibrate(logits[scored], temperatures[-1]), labels[scored])
    if LOWEST_TEMPERATURE in temperatures:
        warn(
            "One half of probs holds no mistake, so its temperature is at the lower bound and the "
            "score is unreliable. Pass more held-out rows."
        )
    return losses / splits
