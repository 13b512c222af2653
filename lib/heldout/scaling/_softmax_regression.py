"""The solver behind every linear calibrator: softmax regression with a quadratic penalty.

Class j scores ``theta[j] @ features``, and the objective is the mean negative log-likelihood plus
``sum(ridge * (theta - centre)**2)``. It is convex, and badly scaled enough (log-probabilities
share a large mean) that first-order methods crawl, so this is Newton's method. Arrays hold one
example a column, which makes sums over the classes fast.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from .._core.inputs import Bools, Floats, Ints

MAX_STEPS = 200

_MOST_DENSE_PARAMETERS = 400  # beyond this, conjugate gradients beat forming the Hessian
_MOST_CG_STEPS = 250
_BLOCK_ROWS = 1024
_DAMPING = 1e-12  # adding one vector to every class changes nothing, so the Hessian is singular
_LITTLE_LEFT = 1e-4  # of the log-likelihood, summed over the rows
_LEAST_EXPONENT = -300.0  # keeps products of two probabilities clear of slow subnormal numbers


@dataclass(frozen=True, eq=False)
class Regression:
    """Labelled examples.

    Attributes
    ----------
    features : (d, n) if all classes read the same ones, or (k, d, n) if each has its own
    labels : (n,)
    masked : (k, n), or None
        Where a class has probability 0 whatever its score.
    """

    features: Floats
    labels: Ints
    masked: Bools | None = None

    @property
    def shared(self) -> bool:
        return self.features.ndim == 2

    def take(self, rows: Ints) -> "Regression":
        masked = None if self.masked is None else self.masked.take(rows, axis=-1)
        return Regression(self.features.take(rows, axis=-1), self.labels[rows], masked)

    def scores(self, theta: Floats) -> Floats:
        """Shape (k, n), before masking."""
        return theta @ self.features if self.shared else (theta[:, None] @ self.features)[:, 0]

    def average(self, weights: Floats, power: int = 1) -> Floats:
        """The mean of each class's features under (k, n) `weights`: the transpose of `scores`."""
        features = self.features if power == 1 else self.features**power
        sums = weights @ features.T if self.shared else (features @ weights[..., None])[..., 0]
        return sums / len(self.labels)

    def predict(self, theta: Floats) -> tuple[Floats, Floats]:
        """Each example's loss, and the (k, n) probabilities."""
        scores = self.scores(theta)
        if self.masked is not None:
            scores[self.masked] = -np.inf
        scores -= scores.max(axis=0)
        of_true_class = scores[self.labels, np.arange(len(self.labels))]
        probs = np.exp(np.maximum(scores, _LEAST_EXPONENT, out=scores), out=scores)
        totals = probs.sum(axis=0)
        probs /= totals
        return np.log(totals) - of_true_class, probs

    def hessian_times(self, probs: Floats, direction: Floats) -> Floats:
        """The mean loss's Hessian times a (k, d) `direction`, without forming the Hessian."""
        change = self.scores(direction)
        change -= np.einsum("kn,kn->n", probs, change)
        change *= probs
        return self.average(change)


class Objective(NamedTuple):
    """A regression with its penalty. `ridge` and `centre` have the (k, d) shape of theta."""

    data: Regression
    ridge: Floats
    centre: Floats

    def value(self, theta: Floats) -> tuple[float, Floats]:
        """The objective, and the probabilities from which its derivatives follow."""
        losses, probs = self.data.predict(theta)
        return float(losses.mean() + np.sum(self.ridge * (theta - self.centre) ** 2)), probs

    def gradient(self, theta: Floats, probs: Floats) -> Floats:
        residuals = probs.copy()
        residuals[self.data.labels, np.arange(probs.shape[1])] -= 1
        return self.data.average(residuals) + 2 * self.ridge * (theta - self.centre)

    def stiffness(self, probs: Floats) -> Floats:
        """What the penalty and the damping add to the Hessian's diagonal."""
        return 2 * self.ridge + _DAMPING * self.data.average(probs, power=2) + 1e-30

    def hessian(self, probs: Floats) -> Floats:
        """Shape (k d, k d)."""
        classes, width = self.ridge.shape
        hessian = np.zeros((classes * width, classes * width))
        own_blocks = np.zeros((classes, width, width))
        for first in range(0, probs.shape[1], _BLOCK_ROWS):
            features = self.data.features[..., first : first + _BLOCK_ROWS]
            weighted = probs[:, None, first : first + _BLOCK_ROWS] * features
            own_blocks += weighted @ features.swapaxes(-1, -2)
            flat = weighted.reshape(classes * width, -1)
            hessian -= flat @ flat.T
        each = np.arange(classes)
        hessian.reshape(classes, width, classes, width)[each, :, each, :] += own_blocks
        hessian /= probs.shape[1]
        hessian.flat[:: len(hessian) + 1] += self.stiffness(probs).ravel()
        return hessian


def minimise(
    objective: Objective, start: Floats, *, tolerance: float = 1e-12, may_diverge: bool = False
) -> tuple[Floats, bool]:
    """The best theta, and whether it converged: whether a step promised less than `tolerance`.

    With `may_diverge`, give up on an optimum at infinity. On the way there each step promises
    about 1/e of what the last did, however little is left. Near a finite optimum it is far less.
    """
    theta, last_promised = start, np.inf
    value, probs = objective.value(theta)
    for _ in range(MAX_STEPS):
        gradient = objective.gradient(theta, probs)
        step = _newton_step(objective, probs, gradient)
        promised = -float(np.vdot(gradient, step))
        little_left = promised * len(objective.data.labels) < _LITTLE_LEFT
        if may_diverge and little_left and promised > max(last_promised / 5, tolerance):
            break
        last_promised, last_value = promised, value
        for length in 0.5 ** np.arange(60):
            new_value, new_probs = objective.value(theta + length * step)
            if new_value <= value - 1e-4 * length * promised:
                theta, value, probs = theta + length * step, new_value, new_probs
                break
            if promised < tolerance:  # rounding hides what little is left
                break
        else:
            return theta, False
        # With huge weights, rounding hides gains that are still above the tolerance.
        stalled = value == last_value and little_left and not may_diverge
        if promised < tolerance or stalled:
            return theta, True
    return theta, False


def _newton_step(objective: Objective, probs: Floats, gradient: Floats) -> Floats:
    if gradient.size <= _MOST_DENSE_PARAMETERS:
        try:
            factor = cho_factor(objective.hessian(probs), overwrite_a=True, check_finite=False)
            return -cho_solve(factor, gradient.ravel(), check_finite=False).reshape(gradient.shape)
        except LinAlgError:
            pass  # rounding outweighed the damping, which conjugate gradients can bear
    return _conjugate_gradients(objective, probs, gradient)


def _conjugate_gradients(objective: Objective, probs: Floats, gradient: Floats) -> Floats:
    """Solve for the Newton step roughly.

    SciPy's `cg` measures its residual without the preconditioner, so it would stop as soon as the
    stiffest parameters were right, and ours differ in stiffness by many powers of ten.
    """
    stiffness = objective.stiffness(probs)
    precondition = _preconditioner(objective, probs, stiffness)
    step, residual = np.zeros_like(gradient), -gradient
    direction = precondition(residual)
    size = first_size = np.vdot(residual, direction)
    for _ in range(_MOST_CG_STEPS):
        curved = objective.data.hessian_times(probs, direction) + stiffness * direction
        curvature = np.vdot(direction, curved)
        if curvature <= 0:
            break
        step += size / curvature * direction
        residual = residual - size / curvature * curved
        scaled = precondition(residual)
        size, last_size = np.vdot(residual, scaled), size
        if size <= 0.01 * first_size:
            break
        direction = scaled + size / last_size * direction
    return step


def _preconditioner(
    objective: Objective, probs: Floats, stiffness: Floats
) -> Callable[[Floats], Floats]:
    """Invert each class's block of the Hessian as if its features were uncorrelated.

    The block is then a diagonal (their variances) plus one outer product (their means), which the
    Sherman-Morrison formula inverts in no more memory than theta takes.
    """
    data, weights = objective.data, probs * (1 - probs)
    means = data.average(weights) / np.sqrt(weights.mean(axis=1, keepdims=True) + 1e-300)
    squares = data.average(weights, power=2)
    diagonal = np.maximum(squares - means**2, 1e-8 * squares) + stiffness
    leaning = means / diagonal
    denominator = 1 + np.sum(means * leaning, axis=1, keepdims=True)
    # Only the penalty resists moving all classes alike, which no single block can know.
    together = 2 * objective.ridge.sum(axis=0)
    give = np.divide(1, together, out=np.zeros_like(together), where=data.shared & (together > 0))

    def precondition(residual: Floats) -> Floats:
        along = np.sum(leaning * residual, axis=1, keepdims=True) / denominator
        return residual / diagonal - along * leaning + give * residual.sum(axis=0)

    return precondition
