"""Stands in for the binomial and beta distributions of `scipy.stats`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._absent import absent_from
from ._beta import betainc, betaincinv, log_kernel
from .special import bdtr, bdtrc


class _Distribution:
    cdf: Callable[[Any], Any]
    ppf: Callable[[Any], Any]
    var: Callable[[], Any]

    def std(self) -> Any:
        return np.sqrt(self.var())

    def median(self) -> Any:
        return self.ppf(0.5)

    def interval(self, confidence: Any) -> tuple[Any, Any]:
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)


class _Binomial(_Distribution):
    def __init__(self, n: Any, p: Any) -> None:
        self.n, self.p = np.asarray(n, dtype=float), np.asarray(p, dtype=float)

    def mean(self) -> Any:
        return self.n * self.p

    def var(self) -> Any:
        return self.n * self.p * (1 - self.p)

    def pmf(self, k: Any) -> Any:
        hits, n, p = np.broadcast_arrays(np.asarray(k, dtype=float), self.n, self.p)
        with np.errstate(all="ignore"):
            between = np.exp(log_kernel(hits, n - hits, p, 1 - p)) * n / (hits * (n - hits))
        cases = [(hits < 0) | (hits > n) | (hits % 1 > 0), hits == 0, hits == n]
        return np.select(cases, [0.0, (1 - p) ** n, p**n], between)[()]

    def cdf(self, k: Any) -> Any:
        return np.where(np.less(k, 0), 0.0, bdtr(np.minimum(k, self.n), self.n, self.p))[()]

    def sf(self, k: Any) -> Any:
        return bdtrc(np.minimum(k, self.n), self.n, self.p)

    def ppf(self, q: Any) -> Any:
        return self._least(lambda k: self.cdf(k) >= np.multiply(q, 1 - 1e-14))

    def isf(self, q: Any) -> Any:
        return self._least(lambda k: self.sf(k) <= np.multiply(q, 1 + 1e-14))

    def _least(self, is_enough: Callable[[Any], Any]) -> Any:
        low, high = np.full_like(self.n, -1.0), self.n
        while np.any(low < high):
            middle = (low + high) // 2
            enough = is_enough(middle)
            low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
        return high[()]


class _Beta(_Distribution):
    def __init__(self, a: Any, b: Any) -> None:
        self.a, self.b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)

    def mean(self) -> Any:
        return self.a / (self.a + self.b)

    def var(self) -> Any:
        return self.mean() * (1 - self.mean()) / (self.a + self.b + 1)

    def cdf(self, x: Any) -> Any:
        return betainc(self.a, self.b, np.clip(x, 0, 1))

    def sf(self, x: Any) -> Any:
        return betainc(self.b, self.a, 1 - np.clip(x, 0, 1))

    def ppf(self, q: Any) -> Any:
        return betaincinv(self.a, self.b, q)

    def isf(self, q: Any) -> Any:
        return 1 - betaincinv(self.b, self.a, q)


class _Family:
    """Both of SciPy's spellings: ``binom(n, p).cdf(k)`` and ``binom.cdf(k, n, p)``."""

    def __init__(self, name: str, make: type[_Distribution]) -> None:
        self._name, self._make = name, make

    def __call__(self, *parameters: Any, **named: Any) -> Any:
        return self._make(*parameters, **named)

    def __getattr__(self, method: str) -> Any:
        if method.startswith("_") or not hasattr(self._make, method):
            return absent_from(f"scipy.stats.{self._name}")(method)
        own = 0 if method in ("mean", "var", "std", "median") else 1
        return lambda *args, **named: getattr(self(*args[own:], **named), method)(*args[:own])


binom = _Family("binom", _Binomial)
beta = _Family("beta", _Beta)
__getattr__ = absent_from("scipy.stats")
