"""The one way in which a recipe's decisions are measured, on test and in a later audit."""

from dataclasses import dataclass, field

import numpy as np

from .._core.inputs import Bools, Floats, Ints
from ..measures.reliability import CalibrationTest, ReliabilityCurve
from ..measures.scores import row_nlls
from ._calibration_error import classwise_test, reliability
from .estimates import TAIL, Estimate, Sample, Tally
from .fitted import Decisions
from .promises import ERROR

#: Every measure, in the order in which it is shown, with its meaning in plain words.
MEANINGS = {
    "accuracy": "How often the top class is right",
    "confidence": "How sure the model says it is, on average",
    "NLL": "Log-loss of the probabilities; lower is better",
    "Brier": "Squared error of the probabilities; lower is better",
    "ECE": "Calibration error: the gap between how sure and how right",
    "ECE if calibrated": "The noise floor: what luck alone would give",
    "change in NLL": "Below zero means that calibration helped",
    "alarm rate": "Rows that raise the alarm",
    "recall": "Real cases that are caught",
    "false alarms": "Other rows that raise the alarm",
    "precision": "Alarms that are real",
    "cost per row": "At the stated prices",
    "coverage": "Shortlists (prediction sets) that hold the true class",
    "worst class coverage": "The same, for the class that is served worst",
    "set size": "Classes on a shortlist, on average",
    "empty sets": "Rows on which no class is likely enough",
    "answered": "Rows that the model answers by itself",
    ERROR: "Answers that are wrong",
}
_WHY_UNKNOWN = {
    "recall": "no row is positive",
    "false alarms": "every row is positive",
    "precision": "no alarm was raised",
    ERROR: "no row was answered",
}


@dataclass
class Measurement:
    """`unmeasured` says why a share had nothing to count. `tallies` holds what was counted."""

    measures: dict[str, Estimate] = field(default_factory=dict)
    unmeasured: dict[str, str] = field(default_factory=dict)
    tallies: dict[str, Tally] = field(default_factory=dict)
    calibration: dict[str, CalibrationTest] = field(default_factory=dict)
    curves: dict[str, ReliabilityCurve] = field(default_factory=dict)
    worst_column: int | None = None


def measure(
    decisions: Decisions,
    sample: Sample,
    rng: np.random.Generator,
    *,
    positive: int | None = None,
    prices: tuple[float, float] | None = None,
    raw: Floats | None = None,
    test_classwise: bool = True,
) -> Measurement:
    """All that can be measured with the parts that `decisions` has, with labels or without."""
    found = Measurement(tallies=_tallies(decisions, sample, positive))
    probs, labels, measures = decisions.probs, sample.labels, {}
    confidence = probs.max(axis=1)
    mean = sample.mean(confidence)
    measures["confidence"] = mean._replace(high=max(mean.value, min(mean.high, 1.0)))
    for name, tally in found.tallies.items():
        if tally.among.any():
            measures[name] = sample.share(tally)
        else:
            found.unmeasured[name] = _WHY_UNKNOWN[name]
    if decisions.sets is not None:
        measures["set size"] = sample.mean(decisions.sets.sum(axis=1), step=1)

    if labels is not None:
        losses = row_nlls(probs, labels)
        briers = np.einsum("ij,ij->i", probs, probs) - 2 * probs[np.arange(len(probs)), labels] + 1
        measures |= {"NLL": sample.mean(losses), "Brier": sample.mean(briers.clip(0))}
        if raw is not None:
            measures["change in NLL"] = sample.mean(losses - row_nlls(raw, labels), least=-np.inf)
        top = reliability(confidence, found.tallies["accuracy"].events, sample, rng)
        measures |= {"ECE": top.error, "ECE if calibrated": top.floor}
        found.calibration["top class"], found.curves["top class"] = top.test, top.curve
        if test_classwise:
            found.calibration["every class"] = classwise_test(probs, sample, rng)
        if positive is not None:
            own = reliability(probs[:, positive], labels == positive, sample, rng)
            found.calibration["alarm's class"], found.curves["alarm's class"] = own.test, own.curve
        if prices and decisions.alarm is not None:
            alarm, real = decisions.alarm, labels == positive
            costs = np.where(real, prices[1] * ~alarm, prices[0] * alarm)
            # One more row of each kind of mistake, in units of the heaviest row.
            weights = np.array(found.tallies["precision"].heaviest[::-1]) / sample.heaviest()
            measures["cost per row"] = sample.mean(costs, step=float(np.max(weights * prices)))
        if decisions.sets is not None:
            covered = found.tallies["coverage"].events
            found.worst_column, measures["worst class coverage"] = _worst_class(covered, sample)
    found.measures = {name: measures[name] for name in MEANINGS if name in measures}
    return found


def class_tally(sample: Sample, column: int | None, events: Bools) -> Tally:
    """Among the rows of one class, which all weigh the same."""
    return Tally(events, np.asarray(sample.labels == column), (sample.heaviest(only=column),) * 2)


def precision_tally(sample: Sample, positive: int | None, alarm: Bools) -> Tally:
    heaviest = sample.heaviest(only=positive), sample.heaviest(but=positive)
    return Tally(np.asarray(sample.labels == positive), alarm, heaviest)


def rows_by_value(codes: Ints) -> dict[int, Ints]:
    """The rows that have each value, for the values that occur."""
    parts = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return {code: rows for code, rows in enumerate(parts) if len(rows)}


def _tallies(decisions: Decisions, sample: Sample, positive: int | None) -> dict[str, Tally]:
    probs, alarm, sets = decisions
    found, labels = {}, sample.labels
    if alarm is not None:
        found["alarm rate"] = sample.tally(alarm)
    if sets is not None:
        found["empty sets"] = sample.tally(sets.sum(axis=1) == 0)
    if decisions.answer is not None:
        found["answered"] = sample.tally(decisions.answer)
    if labels is None:
        return found
    right = probs.argmax(axis=1) == labels
    found["accuracy"] = sample.tally(right)
    if alarm is not None:
        heaviest = sample.heaviest(but=positive)
        found["recall"] = class_tally(sample, positive, alarm)
        found["false alarms"] = Tally(alarm, labels != positive, (heaviest, heaviest))
        found["precision"] = precision_tally(sample, positive, alarm)
    if sets is not None:
        found["coverage"] = sample.tally(sets[np.arange(len(labels)), labels])
    if decisions.answer is not None:
        found[ERROR] = sample.tally(~right, decisions.answer)
    return found


def _worst_class(covered: Bools, sample: Sample) -> tuple[int, Estimate]:
    """The least of many shares is low by luck, so its upper end allows for their number."""
    assert sample.labels is not None
    classes, shares = rows_by_value(sample.labels), {}
    for column, rows in classes.items():
        own = sample.take(rows)
        tails = TAIL, TAIL / len(classes)
        shares[column] = own.share(class_tally(own, column, covered[rows]), tails)
    worst = min(shares, key=lambda column: (shares[column].value, shares[column].high))
    return worst, Estimate(*np.min(list(shares.values()), axis=0).tolist())
