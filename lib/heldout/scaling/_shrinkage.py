"""The default penalty: shrink a linear map toward temperature scaling, by the evidence.

The new logits are x + correction, where x is the logits over the temperature. The correction is
linear in x, and has three groups of parameters, each with a Gaussian prior around 0:

    cross    every class reads every logit, whitened
    own      every class reads its own logit
    bias     one for each class

A class's inputs are centred where it is in doubt, which is under the weights p (1 - p), so that a
slope does not also act as a bias. Each prior's precision λ follows MacKay's rule (1992) with one
imaginary parameter added, of a typical size s:

    λ = (γ + 1) / (‖θ‖² + s²),    γ = Σ h / (h + λ)

γ counts the parameters that the data determine. The curvatures h are those of the loss at x, with
the groups taken apart and the cross weights' Hessian taken as a Kronecker product. The parameters
are held in that product's eigenvectors, so h is also the preconditioner, and no Hessian is formed.
"""

from typing import NamedTuple

import numpy as np

from .._core.inputs import Bools, Floats, Ints
from ._likelihood import curve, predict, residuals
from ._softmax_regression import STEP_LENGTHS, conjugate_gradients, newton_steps

#: s for the cross weights, own weights and biases.
TYPICAL_SIZES = (0.25, 0.02, 0.1)

_FIRST_LOOSENING = 50.0  # from a tight prior, a large fault could pass for noise
_LARGEST_MOVE = 12.0  # of a precision in one step, as a factor: h is only an approximation


class Shrunk(NamedTuple):
    """``weights @ x + bias``, and about what each squared parameter cost beside the mean loss."""

    weights: Floats
    bias: Floats
    off_diagonal_ridge: float
    bias_ridge: float
    diagonal_ridge: float
    converged: bool


class _Correction:
    """The linear map from a flat theta to a (k, n) change in the scores."""

    def __init__(self, x: Floats, probs: Floats) -> None:
        classes = len(x)
        doubt = probs * (1 - probs) + 1e-30
        mass = doubt.sum(axis=1)
        self.origin = x @ doubt.sum(axis=0) / mass.sum()  # taken out first, against rounding
        self.x = x - self.origin[:, None]
        self.centres = doubt @ self.x.T / mass[:, None]
        scatter = (self.x * doubt.sum(axis=0)) @ self.x.T - (self.centres.T * mass) @ self.centres
        variances, axes = np.linalg.eigh(scatter / mass.sum())
        variances = variances.clip(0)
        rounding = 1e-20 * np.mean(self.origin**2) + 1e-12 * np.mean(self.centres**2) + 1e-100
        self.typical_variance = float(variances.mean() + rounding)
        # The added term keeps a direction in which x hardly varies from being blown up.
        squared_scales = classes * (variances + self.typical_variance / 4)
        self.whitening = (axes / np.sqrt(squared_scales)).T
        of_bias, self.mixing = np.linalg.eigh(np.diag(probs.sum(axis=1)) - probs @ probs.T)
        of_bias = of_bias.clip(0)
        # Weights shared by all classes would only act as biases, through the centres.
        self.mixing -= self.mixing.mean(axis=0)

        of_own = np.einsum("kn,kn->k", doubt, (self.x - self.centres.diagonal()[:, None]) ** 2)
        of_cross = np.outer(of_bias, variances / squared_scales).ravel()
        self.curvature = np.concatenate([of_cross, of_own, of_bias])
        self.group = np.repeat(np.arange(3), [classes**2, classes, classes])

    def as_map(self, theta: Floats) -> tuple[Floats, Floats]:
        """The weights and bias that the correction applies to x less its `origin`."""
        classes = len(self.x)
        rows = theta.reshape(classes + 2, classes)
        cross, own, bias = rows[:-2], rows[-2], rows[-1]
        weights = self.mixing @ cross @ self.whitening + np.diag(own)
        return weights, self.mixing @ bias - np.sum(weights * self.centres, axis=1)

    def scores(self, theta: Floats) -> Floats:
        weights, bias = self.as_map(theta)
        scores = weights @ self.x
        scores += bias[:, None]
        return scores

    def gradient(self, of_scores: Floats) -> Floats:
        """The transpose of `scores`."""
        products, totals = of_scores @ self.x.T, of_scores.sum(axis=1)
        centred = products - totals[:, None] * self.centres
        cross = self.mixing.T @ centred @ self.whitening.T
        return np.concatenate([cross.ravel(), centred.diagonal(), totals @ self.mixing])


def shrink(x: Floats, labels: Ints, masked: Bools | None, *, together: bool) -> Shrunk:
    """Fit the map to x, the (k, n) logits over their temperature, which are 0 where `masked`.

    With `together`, the groups' priors widen and narrow by one common factor.
    """
    losses, probs = predict(x.copy(), labels, masked)
    correction = _Correction(x, probs)
    curvature, sizes = correction.curvature, np.square(TYPICAL_SIZES)
    theta = np.zeros_like(curvature)
    precisions, converged = 1 / (_FIRST_LOOSENING * sizes), False
    last_move, pace = np.zeros(3), np.ones(3)
    for _ in newton_steps(len(labels), theta.size):
        prior = precisions[correction.group]
        gradient = correction.gradient(residuals(probs, labels)) + prior * theta
        step = _newton_step(correction, probs, prior, gradient)
        decrement, value = -gradient @ step, losses.sum() + prior @ theta**2 / 2
        for length in STEP_LENGTHS:
            trial = theta + length * step
            losses, probs = predict(x + correction.scores(trial), labels, masked)
            if losses.sum() + prior @ trial**2 / 2 <= value - 1e-4 * length * decrement + 1e-9:
                break
        theta = trial

        wanted = _evidence_precisions(correction, theta, precisions, together)
        shift = theta * (prior - wanted[correction.group]) / (curvature + wanted[correction.group])
        # Noise alone is worth 1 for each determined parameter, and this is far less.
        negligible = 0.01 + np.sum(curvature / (curvature + prior)) / 2000
        if converged := bool(decrement < 10 * negligible and curvature @ shift**2 < negligible):
            break
        move = np.log(wanted / precisions)
        # Where h is far off, full moves overshoot to and fro.
        pace = np.where(move * last_move < 0, pace * 0.6, np.minimum(pace * 1.2, 1))
        precisions, last_move = precisions * np.exp(pace * move), move

    weights, bias = correction.as_map(theta)
    cross, own, on_bias = (precisions / (2 * len(labels))).tolist()
    off_diagonal = cross * 2 * len(x) * correction.typical_variance
    bias -= weights @ correction.origin
    return Shrunk(np.eye(len(x)) + weights, bias, off_diagonal, on_bias, own, converged)


def _newton_step(correction: _Correction, probs: Floats, prior: Floats, gradient: Floats) -> Floats:
    def hessian_times(direction: Floats) -> Floats:
        return correction.gradient(curve(probs, correction.scores(direction))) + prior * direction

    diagonal = correction.curvature + prior
    return conjugate_gradients(hessian_times, lambda r: r / diagonal, gradient, reduction=0.01)


def _evidence_precisions(
    correction: _Correction, theta: Floats, precisions: Floats, together: bool
) -> Floats:
    """Apply MacKay's rule a few times, moving theta as the curvatures say that it would move."""
    curvature, group, sizes = correction.curvature, correction.group, np.square(TYPICAL_SIZES)
    unshrunk = theta * (curvature + precisions[group])
    least, most = precisions / _LARGEST_MOVE, precisions * _LARGEST_MOVE
    for _ in range(10):
        total = curvature + precisions[group]
        determined = np.bincount(group, curvature / total)
        squares = np.bincount(group, (unshrunk / total) ** 2) / sizes
        if together:
            determined, squares = determined.sum(), squares.sum()
        precisions = np.clip((determined + 1) / (squares + 1) / sizes, least, most)
    return precisions
