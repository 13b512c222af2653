"""Placing a threshold so that the rows which tie with it still pass it when they are served."""

import math
from decimal import ROUND_FLOOR, Decimal
from typing import NamedTuple

import numpy as np

from .._core.inputs import Floats

_MARGIN = 3e-6  # of the distance to 0 or 1: some tens of float32's rounding errors


class Served(NamedTuple):
    """One probability a row, from the scores as they are and from the scores as float32."""

    exact: Floats
    single: Floats


def coarse(probs: Floats) -> Floats:
    """To 12 digits. Equal rows can differ in their last bits, by their place in a batch."""
    mantissas, exponents = np.frexp(probs)
    return np.ldexp(mantissas.round(12), exponents)


def clear_of_ties(threshold: float, served: Served) -> float:
    """A short decimal just below the rows that sit on `threshold`, and above all the others."""
    if not math.isfinite(threshold):
        return threshold
    rounded, level = coarse(served.exact), coarse(np.array([threshold]))[0]
    on = rounded == level
    if not on.any():
        return threshold
    lowest = float(served.exact[on].min())
    gap = lowest - float(served.exact[rounded < level].max(initial=0.0))
    margin = min(_MARGIN * min(lowest, 1 - lowest) + 1e-15 * lowest, gap / 3)
    if margin <= 0:
        return lowest
    wobble = max(0.0, lowest - float(served.single[on].min()))
    below = lowest - min(wobble + margin, gap / 2)
    step = Decimal(10) ** math.floor(math.log10(margin))
    return float(Decimal(below).quantize(step, ROUND_FLOOR))
