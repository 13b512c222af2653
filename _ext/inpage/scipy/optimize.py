"""Stands in for the search in one variable of `scipy.optimize`."""

import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from ._absent import absent_from

_GOLDEN = (math.sqrt(5) - 1) / 2
_STEPS = 50  # each keeps 62% of the interval


def minimize_scalar(
    fun: Callable[..., float],
    bracket: Sequence[float] | None = None,
    bounds: Sequence[float] | None = None,
    args: tuple[Any, ...] = (),
    method: str | None = None,
    tol: float | None = None,
    options: dict[str, Any] | None = None,
) -> SimpleNamespace:
    """By golden section, whatever the `method`, and at least as finely as SciPy's default."""

    def value(x: float) -> float:
        return fun(x, *args)

    low, high = _downhill(value, bracket) if bounds is None else bounds
    left, right = high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)
    at_left, at_right = value(left), value(right)
    for _ in range(_STEPS):
        if at_left <= at_right:
            high, right, at_right = right, left, at_left
            left = high - _GOLDEN * (high - low)
            at_left = value(left)
        else:
            low, left, at_left = left, right, at_right
            right = low + _GOLDEN * (high - low)
            at_right = value(right)
    return SimpleNamespace(x=left, fun=at_left, success=math.isfinite(at_left))


def _downhill(value: Callable[[float], float], bracket: Sequence[float] | None) -> list[float]:
    """An interval that holds a minimum, found by ever longer steps from `bracket`."""
    if bracket is not None and len(bracket) == 3:
        return sorted([bracket[0], bracket[2]])
    behind, here = (0.0, 1.0) if bracket is None else bracket
    if value(here) > value(behind):
        behind, here = here, behind
    for _ in range(500):
        ahead = here + (here - behind) / _GOLDEN
        if not value(ahead) < value(here):
            break
        behind, here = here, ahead
    return sorted([behind, ahead])


__getattr__ = absent_from("scipy.optimize")
