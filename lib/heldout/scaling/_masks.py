"""Classes that a model has ruled out, with a logit of -inf or with a stand-in such as -1e9."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._core.inputs import Bools, Floats, Ints, warn

LEAST_MASK = 1e8
_ORDINARY = 1e6  # beside a top logit of more than this size, -1e9 is only a matter of units
_LARGEST_LOGIT = {4: 1e15, 8: 1e30}  # by the bytes of a float: sums of squares must not overflow


def find_masks(logits: NDArray[np.floating]) -> Bools | None:
    """Where (n, k) logits rule a class out, or None if they never do."""
    if float(logits.min()) > -LEAST_MASK:
        return None
    ordinary = np.abs(logits.max(axis=1, keepdims=True)) < np.float64(_ORDINARY)
    return (logits == -np.inf) | (ordinary & (logits <= np.float32(-LEAST_MASK)))


def as_features(
    logits: NDArray[np.floating], masked: Bools | None, dtype: DTypeLike = np.float64
) -> Floats:
    """A copy in which a masked class is 0, so that it adds to no score."""
    largest = _LARGEST_LOGIT[np.dtype(dtype).itemsize]
    features = np.empty_like(logits, dtype)
    np.clip(logits, -largest, largest, out=features, dtype=np.promote_types(logits.dtype, dtype))
    if masked is not None:
        features[masked] = 0
    return features


def without_masked_labels(
    logits: NDArray[np.floating], labels: Ints
) -> tuple[NDArray[np.floating], Ints]:
    """Leave out the rows whose loss is infinite under every linear map."""
    masked = find_masks(logits)
    if masked is None or not (hopeless := masked[np.arange(len(labels)), labels]).any():
        return logits, labels
    fault = f"logits masks the true class in row {hopeless.argmax()}, which no scaling can repair."
    if hopeless.all():
        raise ValueError(f"{fault} Every row is like that: check that labels match the columns.")
    warn(f"{fault} The fit leaves out such rows, {hopeless.sum():,} in all. Check their labels.")
    return logits[~hopeless], labels[~hopeless]
