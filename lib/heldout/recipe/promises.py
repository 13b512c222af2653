"""What a recipe remembers for a later audit: its promises, and how its outputs looked."""

from dataclasses import dataclass
from typing import NamedTuple

ERROR = "error among answers"
MEASURES = ("recall", "precision", "coverage", ERROR)


class Promise(NamedTuple):
    """A target that a decision was fitted to, with the evidence that it rests on.

    Attributes
    ----------
    measure : "recall", "precision", "coverage" or "error among answers"
    target : the least that it should be, or for the error the most
    confidence : None if it holds on average
    column : the class, for coverage that is promised class by class
    kept, rows : the promise was kept on `kept` of `rows` independent decide rows
        `rows` is 0 if there was too little data, so that the decision is always or never taken.
    """

    measure: str
    target: float
    confidence: float | None = None
    column: int | None = None
    kept: float = 0.0
    rows: float = 0.0


class Marker(NamedTuple):
    """One output on test: its mean, and the share of rows at or above each of some cuts."""

    mean: float
    cuts: tuple[float, ...]
    shares: tuple[float, ...]


@dataclass(frozen=True)
class Baseline:
    """How a recipe's outputs looked on test, to compare with new rows that have no labels.

    Attributes
    ----------
    rows : how many independent rows the test part was worth
    markers : a `Marker` for "confidence", and for "alarm rate", "set size" and "answered"
    class_mix : the share of rows on which each class came top
    """

    rows: float
    markers: dict[str, Marker]
    class_mix: tuple[float, ...]
