"""Damage that a camera or a file format might do, at five severities."""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter
from torch.nn import functional

from .._core.inputs import Seed, check_option
from .image_operations import as_fractions, as_images

_Pixels = NDArray[np.float32]


def _noise(images: _Pixels, deviation: float, generator: np.random.Generator) -> _Pixels:
    return images + deviation * generator.standard_normal(images.shape, dtype=np.float32)


def _impulse(images: _Pixels, share: float, generator: np.random.Generator) -> _Pixels:
    draws = generator.random(images.shape, dtype=np.float32)
    return np.where(draws < share, draws < share / 2, images)


def _blur(images: _Pixels, reach: float, generator: np.random.Generator) -> _Pixels:
    deviation = reach * min(images.shape[2:])
    return gaussian_filter(images, (0, 0, deviation, deviation))


def _haze(images: _Pixels, thickness: float, generator: np.random.Generator) -> _Pixels:
    return images + thickness * (0.5 - images)


def _pixelate(images: _Pixels, resolution: float, generator: np.random.Generator) -> _Pixels:
    size = images.shape[2:]
    coarse = [max(1, round(side * resolution)) for side in size]
    shrunk = functional.interpolate(
        torch.from_numpy(images), coarse, mode="bilinear", antialias=True
    )
    return functional.interpolate(shrunk, size, mode="nearest-exact").numpy()


_DAMAGE = {
    "noise": (_noise, (0.04, 0.08, 0.12, 0.18, 0.26)),
    "impulse": (_impulse, (0.01, 0.03, 0.06, 0.09, 0.15)),
    "blur": (_blur, (0.018, 0.025, 0.032, 0.043, 0.054)),
    "haze": (_haze, (0.1, 0.2, 0.35, 0.5, 0.65)),
    "pixelate": (_pixelate, (0.75, 0.6, 0.5, 0.4, 0.3)),
}
#: The kinds that `corrupt` knows.
CORRUPTIONS = tuple(_DAMAGE)


def corrupt(images: ArrayLike, kind: str, severity: int, *, rng: Seed = None) -> _Pixels:
    """Damage images, to test a model on inputs unlike those that it was tuned on.

    Parameters
    ----------
    images : (n, 1 or 3, height, width), uint8 or from 0 to 1
    kind : "noise", "impulse", "blur", "haze" or "pixelate"
        Gaussian noise, pixels stuck at black or white, Gaussian blur, a fade to grey, or lost
        resolution.
    severity : 1 to 5
    rng : seed or Generator

    Returns
    -------
    images : the same shape, float32 from 0 to 1

    References
    ----------
    The idea is that of Hendrycks and Dietterich, "Benchmarking Neural Network Robustness to Common
    Corruptions and Perturbations", ICLR 2019. The strengths are this package's own, so scores do
    not compare with theirs.

    Examples
    --------
    >>> corrupt([[[[0.0, 1.0]]]], "haze", 4)
    array([[[[0.25, 0.75]]]], dtype=float32)
    """
    check_option(kind, "kind", CORRUPTIONS)
    check_option(severity, "severity", range(1, 6))
    pixels = as_fractions(as_images(images)).detach().float().cpu().numpy()
    damage, strengths = _DAMAGE[kind]
    return damage(pixels, strengths[int(severity) - 1], np.random.default_rng(rng)).clip(0, 1)
