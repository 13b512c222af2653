"""The incomplete beta function and its inverse, which give every binomial tail and interval.

Ranks are decided by comparing these with a confidence, sometimes at an exact tie. So the large
terms that cancel in a log-gamma formula are removed by hand, as in Loader's "Fast and accurate
computation of binomial probabilities" (2000).
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_SHIFT = 16  # from here on, five terms of Stirling's series are exact to rounding
_TINY = 1e-300


def _stirling_error(z: Floats) -> Floats:
    """log Γ(z + 1), less Stirling's approximation of it."""
    steps = z[..., None] + np.arange(_SHIFT)
    far = z + _SHIFT
    series = np.polyval([1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12], far**-2.0) / far
    return series + np.sum((steps + 0.5) * np.log1p(1 / steps) - 1, axis=-1)


def _deviance(count: Floats, mean: Floats) -> Floats:
    gap = (mean - count) / count
    return count * (gap - np.where(gap > -0.5, np.log1p(gap), np.log(mean / count)))


def log_kernel(a: Floats, b: Floats, x: Floats, rest: Floats) -> Floats:
    """The log of x**a rest**b / B(a, b), where rest is 1 - x."""
    n = a + b
    errors = _stirling_error(n) - _stirling_error(a) - _stirling_error(b)
    deviance = _deviance(a, n * x) + _deviance(b, n * rest)
    return 0.5 * np.log(a * b / (2 * np.pi * n)) + errors - deviance


def _continued_fraction(a: Floats, b: Floats, x: Floats) -> Floats:
    """By Lentz's method. It converges quickly for x below the mean."""
    upper, lower = np.ones_like(x), 1 / (1 - (a + b) * x / (a + 1))
    value, unsettled = lower, np.ones_like(x, dtype=bool)
    for m in range(1, 100_000):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in even, odd:
            lower = 1 / (1 + term * lower + _TINY)
            upper = 1 + term / upper + _TINY
            value = np.where(unsettled, value * lower * upper, value)
        unsettled &= np.abs(lower * upper - 1) > 3e-16
        if not unsettled.any():
            break
    return value


def _log_tail(a: Floats, b: Floats, x: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """The logs of the lower tail, and of the kernel."""
    above = x > (a + 1) / (a + b + 2)
    first, second = np.where(above, b, a), np.where(above, a, b)
    kernel = log_kernel(a, b, x, rest)
    near = kernel + np.log(_continued_fraction(first, second, np.where(above, rest, x)) / first)
    return np.where(above, np.log1p(-np.exp(near)), near), kernel


def _inside(a: ArrayLike, b: ArrayLike, x: ArrayLike) -> list[Floats]:
    """The arguments as arrays of one shape, with NaN in x wherever one is out of range."""
    p, q, at = np.broadcast_arrays(*(np.asarray(each, dtype=float) for each in (a, b, x)))
    return [p, q, np.where((p > 0) & (q > 0) & (at >= 0) & (at <= 1), at, np.nan)]


def betainc(a: ArrayLike, b: ArrayLike, x: ArrayLike) -> Any:
    p, q, at = _inside(a, b, x)
    with np.errstate(all="ignore"):
        return np.exp(_log_tail(p, q, at, 1 - at)[0])[()]


def betaincinv(a: ArrayLike, b: ArrayLike, y: ArrayLike) -> Any:
    """By Newton's method, which is safe because the log of the tail is concave in the log-odds."""
    p, q, level = _inside(a, b, y)
    above = level > 0.5
    p, q, tail = np.where(above, q, p), np.where(above, p, q), np.where(above, 1 - level, level)
    with np.errstate(all="ignore"):
        log_odds = np.log(p / q)
        for _ in range(100):
            x, rest = 1 / (1 + np.exp(-log_odds)), 1 / (1 + np.exp(log_odds))
            log_tail, kernel = _log_tail(p, q, x, rest)
            step = np.where(tail == 0, 0, (log_tail - np.log(tail)) * np.exp(log_tail - kernel))
            log_odds = log_odds - step
            if not np.any(np.abs(step) > 1e-10):
                break
        log_odds = np.where(tail == 0, -np.inf, log_odds)
        return (1 / (1 + np.exp(np.where(above, log_odds, -log_odds))))[()]
