"""Estimates with 95% intervals, from rows that may be weighted by class and may come in groups."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from .._core.inputs import Bools, Floats, Ints

TAIL, NORMAL_QUANTILE = 0.025, 1.96
#: The most events to expect, at the 95% level, where none was seen.
UNSEEN_EVENTS = -math.log(TAIL)


class Estimate(NamedTuple):
    """A value measured on test, with its 95% interval."""

    value: float
    low: float
    high: float


class Tally(NamedTuple):
    """A share to be counted: of the rows in `among`, those with `events`.

    `heaviest` is the most that a row with the event could weigh, and the most for one without.
    """

    events: Bools
    among: Bools
    heaviest: tuple[float, float]

    def opposite(self) -> "Tally":
        return Tally(~self.events, self.among, self.heaviest[::-1])


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows of one part. With neither weights nor groups, every method is the textbook one."""

    rows: int
    labels: Ints | None = None
    class_weights: Floats | None = None
    groups: Ints | None = None

    @cached_property
    def weights(self) -> Floats:
        if self.class_weights is None:
            return np.ones(self.rows)
        return self.class_weights[self.labels]

    def take(self, rows: Ints) -> "Sample":
        labels = None if self.labels is None else self.labels[rows]
        groups = None
        if self.groups is not None:
            groups = np.unique(self.groups[rows], return_inverse=True)[1]
        return Sample(len(rows), labels, self.class_weights, groups)

    def heaviest(self, only: int | None = None, but: int | None = None) -> float:
        """The weight of one class, or the largest of any class, or of any but one."""
        if self.class_weights is None:
            return 1.0
        if only is not None:
            return float(self.class_weights[only])
        return float(np.delete(self.class_weights, [] if but is None else but).max())

    def tally(self, events: Bools, among: Bools | None = None) -> Tally:
        """For an event that can befall a row of any class."""
        everyone = np.ones(self.rows, bool)
        return Tally(events, everyone if among is None else among, (self.heaviest(),) * 2)

    def totals(self, values: NDArray[Any]) -> Floats:
        """The sum over each independent unit: a group, or else a row."""
        totals = values if self.groups is None else np.bincount(self.groups, values)
        return np.asarray(totals, float)

    def share(self, tally: Tally, tails: tuple[float, float] = (TAIL, TAIL)) -> Estimate:
        """Clopper and Pearson's interval, widened for unequal weights and for groups."""
        weights = self.weights * tally.among
        value = weights[tally.events].sum() / weights.sum()
        inflation = self.design_effect(weights, tally.events - value)
        hits, misses = weights[tally.events], weights[~tally.events]
        low = _lower_bound(hits, misses, tally.heaviest[1], inflation, tails[0])
        high = 1 - _lower_bound(misses, hits, tally.heaviest[0], inflation, tails[1])
        return Estimate(float(value), min(low, float(value)), max(high, float(value)))

    def mean(self, values: NDArray[Any], *, step: float = 0.0, least: float = 0.0) -> Estimate:
        """Student's interval, stretched toward the long tail (Cornish and Fisher).

        `step` is how far a row could differ though none in the sample does.
        """
        shares = self.weights / self.weights.sum()
        value = float(np.sum(shares * values))
        deviations = self.totals(shares * (values - value))
        units = len(deviations)
        error = math.sqrt(np.sum(deviations**2) * units / max(units - 1, 1))
        quantile = _student_quantile(units - 1)
        skew = float(np.sum((deviations / error) ** 2 * deviations / error)) if error else 0.0
        stretch = skew * (2 * quantile**2 + 1) / 6
        unseen = UNSEEN_EVENTS * step * float(self.totals(shares).max())
        below = math.hypot(error * (quantile + max(-stretch, 0)), unseen)
        above = math.hypot(error * (quantile + max(stretch, 0)), unseen)
        return Estimate(value, max(least, value - below), value + above)

    def design_effect(self, weights: Floats, residuals: Floats) -> float:
        """How many times larger the groups make a mean's variance. It is never taken below 1."""
        if self.groups is None:
            return 1.0
        groups = int(np.count_nonzero(self.totals(weights)))
        terms = weights * residuals
        if groups < 2 or np.abs(terms).max() < 1e-12:  # no spread to go by: assume the worst
            return float(np.sum(self.totals(weights) ** 2) / np.sum(weights**2))
        ratio = np.sum(self.totals(terms) ** 2) / np.sum(terms**2) * groups / (groups - 1)
        return max(1.0, float(ratio)) * (_student_quantile(groups - 1) / NORMAL_QUANTILE) ** 2

    def effective_counts(self, tally: Tally) -> tuple[float, float]:
        """The events and the rows, as the number of independent rows that they are worth.

        A row counts by its weight against the heaviest. Groups count as if the rows of each were
        copies of one, which with unequal sizes is Kish's effective number of groups.
        """
        weights = self.weights * tally.among
        totals = self.totals(weights)
        unit = max(*tally.heaviest, float(np.sum(totals**2) / max(totals.sum(), 1e-300)))
        return float(weights[tally.events].sum() / unit), float(weights.sum() / unit)

    def independent_rows(self, rng: np.random.Generator, weights: Floats | None = None) -> Ints:
        """Rows that are independent draws from the weighted mix: at most one of each group.

        This is rejection sampling. A unit is kept with a chance in proportion to its weight.
        """
        weights = self.weights if weights is None else weights
        if not self.rows or (self.groups is None and self.class_weights is None):
            return np.arange(self.rows)
        totals = self.totals(weights)
        kept = np.flatnonzero(rng.random(len(totals)) * totals.max() < totals)
        if self.groups is None:
            return kept
        # The first to arrive in a race of exponential clocks is drawn in proportion to its weight.
        order = np.lexsort((rng.exponential(size=self.rows) / weights, self.groups))
        return order[np.searchsorted(self.groups[order], kept)]


def weighted_sample(labels: Ints, priors: Floats | None, groups: Ints | None = None) -> Sample:
    """Rows weighted so that their mix of classes is `priors`. Every class must be among them."""
    weights = None
    if priors is not None:
        weights = priors * len(labels) / np.bincount(labels, minlength=len(priors))
    return Sample(len(labels), labels, weights, groups).take(np.arange(len(labels)))


def _lower_bound(
    hits: Floats, misses: Floats, heaviest: float, inflation: float, tail: float
) -> float:
    """Each weighted count is taken for a gamma variable, and the misses get one more row.

    That is Fay and Feuer's device (1997). With equal weights it is Clopper and Pearson's bound.
    """
    if not hits.any():
        return 0.0
    extra = heaviest * inflation
    hit_mass, miss_mass = hits.sum(), misses.sum() + extra
    hit_scale = inflation * np.sum(hits**2) / hit_mass
    miss_scale = (inflation * np.sum(misses**2) + extra**2) / miss_mass
    bound = float(betaincinv(hit_mass / hit_scale, miss_mass / miss_scale, tail))
    return float(hit_scale * bound / (hit_scale * bound + miss_scale * (1 - bound)))


def _student_quantile(degrees: int) -> float:
    if degrees > 1000:
        return NORMAL_QUANTILE
    degrees = max(degrees, 1)
    return math.sqrt(degrees * (1 / float(betaincinv(degrees / 2, 0.5, 2 * TAIL)) - 1))
