"""What `fit_recipe` found, and the one measurement on test."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core.inputs import Bools, Floats, Ints
from ..measures.reliability import binned, binomial_interval, calibration_test, mean_gap
from ..measures.scores import row_briers, row_nlls
from .fitted import Decisions, Method

_RESAMPLES = 300
_NOT_SHARES = ("NLL", "change in NLL", "Brier", "cost per row", "set size")


class Estimate(NamedTuple):
    """A value measured on test, with its 95% interval."""

    value: float
    low: float
    high: float


class Trial(NamedTuple):
    """One method's cross-validated predictions on calib, with their labels and NLL.

    `standard_error` is that of the difference from the best method's NLL.
    """

    probs: Floats
    labels: Ints
    nll: float
    standard_error: float


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Print it, or in a notebook pass it to `heldout.book.show_report`.

    Attributes
    ----------
    rows : the row indices of "calib", "decide" and "test"
    trials : a `Trial` for each method that was tried, simplest first
    method : the one that was chosen
    promises : what the alarm and the sets were fitted to do, in words
    before, after : an `Estimate` for each measure on test, without and with the recipe
        Both have "accuracy", "NLL", "Brier", "ECE" and "ECE if calibrated". Where they apply,
        `after` also has "change in NLL", "recall", "false alarms", "precision", "cost per row",
        "coverage", "set size" and "empty sets". For example, ``report.after["recall"].low``.
    test_probs : the probabilities on test, under "before" and "after"
    test_labels : the labels on test
    notes : what was too scarce or looked wrong, and what to do about it
    """

    rows: dict[str, Ints]
    trials: dict[Method, Trial]
    method: Method
    promises: tuple[str, ...]
    before: dict[str, Estimate]
    after: dict[str, Estimate]
    test_probs: dict[str, Floats]
    test_labels: Ints
    notes: tuple[str, ...]

    def summary(self) -> str:
        """Which rows did what, in a few sentences."""
        calib, decide, test = (len(self.rows.get(part, ())) for part in ("calib", "decide", "test"))
        chosen = f"Calibration: {self.method}, chosen and fitted on {calib:,} rows."
        decided = [f"{decide:,} other rows were set aside for the decisions."] * bool(decide)
        return " ".join([chosen, *decided, *self.promises, f"Measured on {test:,} more."])

    def lines(self) -> list[tuple[str, str, str]]:
        """Each measure's name, and its text before and after."""
        return [
            (name, _text(name, self.before.get(name)), _text(name, estimate))
            for name, estimate in self.after.items()
        ]

    def __repr__(self) -> str:
        lines = [("On test (95% interval)", "before", "after"), *self.lines()]
        table = [f"{name:23} {before:26} {after}" for name, before, after in lines]
        return "\n".join([self.summary(), "", *table, *(f"\nNote: {note}" for note in self.notes)])


def _text(name: str, estimate: Estimate | None) -> str:
    style = ".3f" if name in _NOT_SHARES else ".1%"
    return "{:{s}} ({:{s}} to {:{s}})".format(*estimate, s=style) if estimate else ""


def _share(events: Bools) -> Estimate:
    low, high = binomial_interval(events.sum(), len(events), 0.95)
    return Estimate(float(events.mean()), float(low), float(high))


def _mean(values: Floats, rng: np.random.Generator) -> Estimate:
    means = [rng.choice(values, len(values)).mean() for _ in range(_RESAMPLES)]
    return Estimate(float(values.mean()), *np.percentile(means, [2.5, 97.5]).tolist())


def measure_probs(probs: Floats, labels: Ints, rng: np.random.Generator) -> dict[str, Estimate]:
    rows = len(labels)
    test = calibration_test(probs, labels, redraws=_RESAMPLES, rng=rng)
    confidence, right = probs.max(axis=1), probs.argmax(axis=1) == labels
    resamples = (rng.integers(rows, size=rows) for _ in range(_RESAMPLES))
    # Resampling adds to ECE's bias, so only the spread of the resamples is used.
    errors = [mean_gap(binned(confidence[r], right[r], 15, "width")) for r in resamples]
    margin = 1.96 * float(np.std(errors))
    return {
        "accuracy": _share(right),
        "NLL": _mean(row_nlls(probs, labels), rng),
        "Brier": _mean(row_briers(probs, labels), rng),
        "ECE": Estimate(test.error, max(0.0, test.error - margin), min(1.0, test.error + margin)),
        "ECE if calibrated": Estimate(
            *np.percentile(test.redrawn_errors, [50, 2.5, 97.5]).tolist()
        ),
    }


def measure_decisions(
    raw: Floats,
    decisions: Decisions,
    labels: Ints,
    positive: int | None,
    prices: tuple[float, float] | None,
    rng: np.random.Generator,
) -> dict[str, Estimate]:
    """A share with nothing to count, such as recall with no positives, is left out."""
    probs, alarm, sets = decisions
    found = {"change in NLL": _mean(row_nlls(probs, labels) - row_nlls(raw, labels), rng)}
    if alarm is not None:
        real = labels == positive
        shares = {"recall": alarm[real], "false alarms": alarm[~real], "precision": real[alarm]}
        found |= {name: _share(events) for name, events in shares.items() if len(events)}
        if prices:
            found["cost per row"] = _mean(
                np.where(real, prices[1] * ~alarm, prices[0] * alarm), rng
            )
    if sets is not None:
        found["coverage"] = _share(sets[np.arange(len(labels)), labels])
        found["set size"] = _mean(sets.sum(axis=1, dtype=float), rng)
        found["empty sets"] = _share(sets.sum(axis=1) == 0)
    return found
