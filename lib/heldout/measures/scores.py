"""Scores of a classifier's predictions, one row at a time."""

import numpy as np
from numpy.typing import ArrayLike

from .._core.inputs import PROBABILITY_FLOOR, Floats, Ints, as_labelled_probs, as_positive


def accuracy(probs: ArrayLike, labels: ArrayLike) -> float:
    """The share of rows whose likeliest class is the true one. Ties go to the first column.

    Parameters
    ----------
    probs : (n, k), or (n,) for the probability of class 1
    labels : (n,)

    Examples
    --------
    >>> accuracy([[0.8, 0.2], [0.6, 0.4]], [0, 1])
    0.5
    """
    probs, labels = as_labelled_probs(probs, labels)
    return float(np.mean(probs.argmax(axis=1) == labels))


def nll(probs: ArrayLike, labels: ArrayLike, *, floor: float = PROBABILITY_FLOOR) -> float:
    """Negative log-likelihood (log-loss): the mean of ``-ln p[true class]``.

    Parameters
    ----------
    probs : (n, k), or (n,) for the probability of class 1
    labels : (n,)
    floor : float
        Smaller probabilities count as this. The default, 2.2e-16, makes an exact zero cost 36.04.

    Examples
    --------
    >>> round(nll([[0.5, 0.5]], [0]), 3)
    0.693
    """
    probs, labels = as_labelled_probs(probs, labels)
    return float(row_nlls(probs, labels, as_positive(floor, "floor", below=1)).mean())


def row_nlls(probs: Floats, labels: Ints, floor: float = PROBABILITY_FLOOR) -> Floats:
    of_true_class = probs[np.arange(len(probs)), labels]
    return 0.0 - np.log(np.maximum(of_true_class, floor))  # 0.0, and not -0.0, for certainty


def brier(probs: ArrayLike, labels: ArrayLike) -> float:
    """Brier score: the squared distance to the one-hot label, from 0 to 2.

    It is summed over classes and averaged over rows, also with two classes, where it is twice
    the one-column version that some libraries give.

    Parameters
    ----------
    probs : (n, k), or (n,) for the probability of class 1
    labels : (n,)

    Examples
    --------
    >>> round(brier([[0.8, 0.2]], [0]), 2)
    0.08
    """
    return float(row_briers(*as_labelled_probs(probs, labels)).mean())


def row_briers(probs: Floats, labels: Ints) -> Floats:
    one_hot = labels[:, None] == np.arange(probs.shape[1])
    return np.square(probs - one_hot).sum(axis=1)
