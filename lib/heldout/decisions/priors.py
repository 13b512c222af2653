"""When classes become more or less common, but each still looks the same."""

from numpy.typing import ArrayLike

from .._core.inputs import Floats, as_probs, as_shares, refuse_rows, warn

_MOST_ROUNDS = 10_000


def _evidence(probs: ArrayLike, old: ArrayLike) -> tuple[Floats, Floats]:
    """The probabilities with the old priors divided out, and those priors."""
    probs = as_probs(probs)
    old = as_shares(old, probs.shape[1], "old")
    refuse_rows(old == 0, "old", "is 0", "Every class needs a share above 0 to divide by.")
    return probs / old, old


def adjust_priors(probs: ArrayLike, *, old: ArrayLike, new: ArrayLike) -> Floats:
    """Move probabilities to a new mix of classes: multiply by ``new / old``, and renormalise.

    Parameters
    ----------
    probs : (n, k), or (n,) for the probability of class 1
        Calibrated for the old mix.
    old, new : (k,)
        Each class's share where the model was fitted, and where it will be used.

    Returns
    -------
    probs : (n, k)

    References
    ----------
    Elkan, "The Foundations of Cost-Sensitive Learning", IJCAI 2001.

    Examples
    --------
    >>> adjust_priors([0.9], old=[0.5, 0.5], new=[0.9, 0.1])
    array([[0.5, 0.5]])
    """
    evidence, old = _evidence(probs, old)
    weighted = evidence * as_shares(new, len(old), "new")
    totals = weighted.sum(axis=1, keepdims=True)
    cause = "has all its mass on classes that new rules out"
    refuse_rows(totals == 0, "probs", cause, "Give those classes a small share above 0.")
    return weighted / totals


def estimate_priors(probs: ArrayLike, *, old: ArrayLike) -> Floats:
    """Estimate the mix of classes in unlabelled rows, by maximum likelihood (EM).

    It repeats two steps until they agree: adjust `probs` to the current estimate, and take their
    mean as the next. It is biased if `probs` are miscalibrated, or if more than the mix changed.
    With few rows, or a model that can hardly tell the classes apart, it runs to extremes.

    Parameters
    ----------
    probs : (n, k), or (n,) for the probability of class 1
        Of the new rows, calibrated for the old mix.
    old : (k,)

    Returns
    -------
    new : (k,)

    References
    ----------
    Saerens, Latinne and Decaestecker, "Adjusting the Outputs of a Classifier to New a Priori
    Probabilities", Neural Computation, 2002.

    Examples
    --------
    >>> estimate_priors([0.9] * 26 + [0.1] * 74, old=[0.5, 0.5]).round(3)
    array([0.8, 0.2])
    """
    evidence, estimate = _evidence(probs, old)
    for _ in range(_MOST_ROUNDS):
        growth = (1 / (evidence @ estimate)) @ evidence / len(evidence)
        estimate = estimate * growth
        if growth.max() < 1 + 1e-7:  # which bounds what the log-likelihood has left to gain
            return estimate
    warn("The estimate of the priors has not settled: probs say too little about the classes.")
    return estimate
