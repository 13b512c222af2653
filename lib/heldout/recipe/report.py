"""What `fit_recipe` found."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._core.inputs import Floats, Ints
from ..measures.reliability import CalibrationTest, ReliabilityCurve, reliability_curve
from . import _page
from ._wording import calibration_lines, measure_lines, text_table
from .checks import Check
from .estimates import Estimate as Estimate
from .estimates import Sample
from .fitted import Decisions, Method
from .measuring import measure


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
    """Print it, show it in a notebook, or save its `to_html` as a page.

    Attributes
    ----------
    rows : the row indices of "calib", "decide" and "test"
    trials : a `Trial` for each method that was tried, simplest first
    method : the one that was chosen
    promises : what the alarm and the sets were fitted to do, in words
    before, after : an `Estimate` for each measure on test, without and with the recipe
        Both have "accuracy", "confidence", "NLL", "Brier", "ECE" and "ECE if calibrated". Where
        they apply, `after` also has "change in NLL", "alarm rate", "recall", "false alarms",
        "precision", "cost per row", "coverage", "worst class coverage", "set size", "empty sets",
        "answered" and "error among answers". For example, ``report.after["recall"].low``.
    test_probs : the probabilities on test, under "before" and "after"
    test_labels : the labels on test
    notes : what was too scarce or looked wrong, and what to do about it
    checks : a `Check` of each promise on test
    calibration : a `CalibrationTest` for "top class", "every class" and "alarm's class"
    unmeasured : why a share that had nothing to count is not in `after`
    worst_class, alarm_class : the class that the sets cover least, and the one that raises alarms
    test_weights : with priors, what each test row weighs
    curves : the `ReliabilityCurve` of "before", "top class" and "alarm's class"
    warnings : those of `notes` that were also raised as warnings
    source : where the scores came from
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
    checks: dict[str, Check] = field(default_factory=dict)
    calibration: dict[str, CalibrationTest] = field(default_factory=dict)
    unmeasured: dict[str, str] = field(default_factory=dict)
    worst_class: str | None = None
    alarm_class: str | None = None
    test_weights: Floats | None = None
    curves: dict[str, ReliabilityCurve] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    source: str | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle from an earlier release lacks the later fields."""
        vars(self).update(vars(Report(**state)))

    def summary(self) -> str:
        """Which rows did what, in a few sentences."""
        return " ".join(self._sentences())

    def _sentences(self) -> list[str]:
        calib, decide, test = (len(self.rows.get(part, ())) for part in ("calib", "decide", "test"))
        sentences = [f"Calibration: {self.method}, chosen and fitted on {calib:,} rows."]
        if decide:
            sentences.append(f"{decide:,} other rows were set aside for the decisions.")
        return [*sentences, *self.promises, f"Measured on {test:,} more."]

    def lines(self) -> list[tuple[str, str, str]]:
        """Each measure's name, and its text before and after."""
        before = dict(measure_lines(self.before, {}))
        after = measure_lines(self.after, self.unmeasured)
        return [(name, before.get(name, ""), text) for name, text in after]

    def to_html(self) -> str:
        """One page that needs no other file, script or connection."""
        return _page.document(_page.REPORT_TITLE, self._repr_html_())

    def _repr_html_(self) -> str:
        curves = self.curves or {
            name: reliability_curve(self.test_probs[stage], self.test_labels)
            for name, stage in (("before", "before"), ("top class", "after"))
        }
        return _page.of_report(self, curves)

    def __repr__(self) -> str:
        source = [] if self.source is None else [f"Source: {self.source}"]
        table = text_table([("On test (95% interval)", "before", "after"), *self.lines()])
        tests = text_table(calibration_lines(self.calibration))
        blocks = ["\n".join([*source, self.summary()]), table, tests]
        return "\n\n".join([*filter(None, blocks), *(f"Note: {note}" for note in self.notes)])


def measure_probs(probs: Floats, labels: Ints, rng: np.random.Generator) -> dict[str, Estimate]:
    """The measures that need only probabilities."""
    sample = Sample(len(labels), labels)
    return measure(Decisions(probs, None, None), sample, rng, test_classwise=False).measures


def measure_decisions(
    raw: Floats,
    decisions: Decisions,
    labels: Ints,
    positive: int | None,
    prices: tuple[float, float] | None,
    rng: np.random.Generator,
) -> dict[str, Estimate]:
    """The other measures. A share with nothing to count is left out."""
    sample, of_probs = Sample(len(labels), labels), measure_probs(raw, labels, rng)
    found = measure(Decisions(*decisions), sample, rng, positive=positive, prices=prices, raw=raw)
    return {name: value for name, value in found.measures.items() if name not in of_probs}
