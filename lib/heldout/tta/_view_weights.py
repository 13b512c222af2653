"""The convex problem behind `fit_tta`: cross-entropy in non-negative weights of the views."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from .._core.inputs import Floats, Ints, warn

_BLOCK_ENTRIES = 2**16  # a block is read twice, for the loss and its gradient, from the cache
_MOST_STEPS = 20_000
_GRADIENT_TOLERANCE = 1e-6


def best_weights(
    views: NDArray[np.floating], labels: Ints, *, per_class: bool, start: Floats | None = None
) -> Floats:
    """The (views, k) weights of least NLL. The columns are equal unless `per_class`."""
    count, rows, classes = views.shape
    block_rows = max(16, _BLOCK_ENTRIES // (count * classes))
    blocks = [
        _Block(views[:, first : first + block_rows], labels[first : first + block_rows])
        for first in range(0, rows, block_rows)
    ]
    # Solving for weight times spread makes the tolerance mean the same for logits of any size.
    spreads = np.sqrt(sum(block.sum_of_variances() for block in blocks) / rows)
    units = np.divide(1, spreads, out=np.zeros(count), where=spreads > 0)
    if per_class:  # a weight that only ever multiplies zeros would stay wherever it started
        units = units * np.any([block.logits.any(axis=2) for block in blocks], axis=0)
    shape = (classes if per_class else 1, count)

    def weights_at(point: Floats) -> Floats:
        return np.broadcast_to(point.reshape(shape) * units, (classes, count))

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        weights = np.ascontiguousarray(weights_at(point))
        loss, gradient = 0.0, np.zeros((classes, count))
        for block in blocks:
            loss += block.add_gradient(weights, gradient)
        if not per_class:
            gradient = gradient.sum(axis=0)
        return loss / rows, (gradient * units).ravel() / rows

    first_point = np.full(shape, 1 / count) if start is None else start.T[: shape[0]] * spreads
    result = minimize(
        loss_and_gradient,
        first_point.ravel(),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(0, np.inf),
        options={
            "gtol": _GRADIENT_TOLERANCE,
            "ftol": 1e-13,
            "maxiter": _MOST_STEPS,
            "maxfun": 2 * _MOST_STEPS,
        },
    )
    if result.status == 1:
        warn(f"The weights were still moving after {_MOST_STEPS} steps. Fit on more rows.")
    return weights_at(result.x).T.copy()


class _Block:
    """Some rows, laid out as (k, views, rows) so that each class is one matrix product."""

    def __init__(self, views: NDArray[np.floating], labels: Ints) -> None:
        self.logits = views.transpose(2, 0, 1).copy()
        self.masked = np.isinf(self.logits[:, 0])
        self.logits[np.isinf(self.logits)] = 0
        self.true_class = labels, np.arange(len(labels))

    def sum_of_variances(self) -> Floats:
        """For each view, the variance across the classes that are not masked, summed over rows."""
        return self.logits.var(axis=0, dtype=np.float64, where=~self.masked[:, None]).sum(axis=1)

    def add_gradient(self, weights: Floats, gradient: Floats) -> float:
        """Add the gradient of these rows' summed loss to `gradient`, and return that loss."""
        logits = self.logits.astype(np.float64, copy=False)
        merged = (weights[:, None] @ logits)[:, 0]
        merged[self.masked] = -np.inf
        merged -= merged.max(axis=0)
        errors = np.exp(merged)
        totals = errors.sum(axis=0)
        errors /= totals
        errors[self.true_class] -= 1
        gradient += (logits @ errors[..., None])[..., 0]
        return float(np.sum(np.log(totals) - merged[self.true_class]))
