"""The synthetic world: ten Gaussian classes in 30 dimensions, with known probabilities."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from .._core.inputs import Floats, Seed, as_count, as_numbers, as_positive, as_shares, check_option
from .examples import Examples

CLASSES, DIMENSIONS = 10, 30
BAYES_ACCURACY = 0.85
#: The class that must not be missed.
DEFECT = 0
SPLIT_SIZES = {"train": 2000, "val": 1000, "calib": 1000, "test": 1000, "release": 27000}

# The means and the fixed splits use RandomState, whose stream NumPy promises never to change:
# the bundled nets were trained on exactly these points.


@functools.cache
def _class_means() -> Floats:
    """Random directions, scaled so that the best possible classifier scores `BAYES_ACCURACY`."""
    stream = np.random.RandomState(0)
    directions = stream.standard_normal((CLASSES, DIMENSIONS))
    least_scales = []
    for own in range(CLASSES):
        to_rivals = np.delete(directions, own, axis=0) - directions[own]
        noise = stream.standard_normal((10_000, DIMENSIONS))
        # A point lies nearest its own mean once the scale exceeds this.
        least_scales.append((2 * noise @ to_rivals.T / (to_rivals**2).sum(axis=1)).max(axis=1))
    return directions * np.quantile(least_scales, BAYES_ACCURACY)


@dataclass(frozen=True)
class World:
    """A factory whose instrument takes 30 noisy readings of each part. Class 0 is a defect.

    Parameters
    ----------
    noise : float
        The standard deviation of each reading. The bundled nets were trained at 1.
    priors : ten shares that sum to 1
        How common each class is.

    Examples
    --------
    >>> inputs, labels = World().sample(5, rng=0)
    >>> inputs.shape, World().posterior(inputs).shape
    ((5, 30), (5, 10))
    """

    noise: float = 1.0
    priors: Sequence[float] = (1 / CLASSES,) * CLASSES

    def __post_init__(self) -> None:
        as_positive(self.noise, "noise")
        object.__setattr__(self, "priors", tuple(as_shares(self.priors, CLASSES, "priors")))

    @property
    def means(self) -> Floats:
        """The centre of each class, shape (10, 30)."""
        return _class_means().copy()

    def sample(self, n: int, *, rng: Seed = None) -> Examples:
        """Draw `n` new parts."""
        return self._draw(as_count(n, "n"), np.random.default_rng(rng))

    def posterior(self, inputs: ArrayLike) -> Floats:
        """The true probability of each class, shape (n, 10), given readings of shape (n, 30)."""
        readings, means = as_numbers(inputs, "inputs"), _class_means()
        if readings.shape[1:] != (DIMENSIONS,):
            raise ValueError(f"inputs has shape {readings.shape}. Pass shape (n, {DIMENSIONS}).")
        evidence = (readings @ means.T - (means**2).sum(axis=1) / 2) / self.noise**2
        with np.errstate(divide="ignore"):
            return softmax(evidence + np.log(self.priors), axis=1)

    def _draw(self, n: int, stream: np.random.Generator | np.random.RandomState) -> Examples:
        labels = stream.choice(CLASSES, size=n, p=self.priors).astype(np.intp)
        readings = _class_means()[labels] + self.noise * stream.standard_normal((n, DIMENSIONS))
        return Examples(readings, labels)


def load_world(split: str) -> Examples:
    """One of the world's fixed splits.

    ``"train"`` has 2,000 parts; ``"val"``, ``"calib"`` and ``"test"`` have 1,000 each; and the
    27,000 of ``"release"`` stand for life after release.
    """
    check_option(split, "split", SPLIT_SIZES)
    seed = 1 + list(SPLIT_SIZES).index(split)
    return World()._draw(SPLIT_SIZES[split], np.random.RandomState(seed))
