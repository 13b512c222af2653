"""Whether promises hold and whether outputs have moved, by tests that allow for both samples.

Each test compares a count among new rows with one that was saved. Its p-value is Fisher's exact
one, which is also the exact law of the count beyond a threshold that was set by a rank.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from .._core.inputs import Floats
from ..measures.reliability import CalibrationTest
from ._wording import claim, number, with_interval
from .estimates import Estimate, Sample, Tally
from .fitted import Decisions, Recipe
from .measuring import Measurement, class_tally
from .promises import ERROR, Baseline, Marker, Promise

FALSE_ALARMS = 0.05
_QUANTILES = [0.1, 0.3, 0.5, 0.7, 0.9]
_SUBJECTS = {
    "alarm rate": ("The share of rows that raise the alarm", "The alarm rate"),
    "set size": ("The length of the shortlists", "The mean set size"),
    "answered": ("The share of rows that the model answers", "The share answered"),
    "confidence": ("The model's confidence", "The mean confidence"),
}


class Check(NamedTuple):
    """One promise, or one output that should not have moved, put to the test.

    Attributes
    ----------
    passed : False on clear evidence against the claim. None if it could not be checked.
    p_value : already multiplied for the number of checks, so that it fails at 0.05 or less
    claim, finding : what should be so, and what was seen, in words
    expected, observed : the target or the saved value, and the `Estimate` on these rows
    """

    passed: bool | None
    p_value: float | None
    claim: str
    finding: str
    expected: float | None = None
    observed: Estimate | None = None

    @property
    def text(self) -> str:
        return f"{self.claim} {self.finding}"


def miscalibrated(tests: dict[str, CalibrationTest]) -> list[str]:
    """Those that fail, with the false alarms shared between them."""
    return [name for name, test in tests.items() if test.p_value <= FALSE_ALARMS / len(tests)]


def check_promises(
    recipe: Recipe, found: Measurement, sample: Sample, tests: float
) -> dict[str, Check]:
    """One check for each measure that was promised. `tests` is how many share the budget."""
    return {
        measure: _check_promise(promises, recipe, found, sample, tests)
        for measure, promises in promised(recipe).items()
    }


def promised(recipe: Recipe) -> dict[str, list[Promise]]:
    """The promises by measure, without those whose decision has been edited out."""
    parts = {"coverage": recipe.conformal, ERROR: recipe.answer_threshold}
    by_measure: dict[str, list[Promise]] = {}
    for promise in recipe.promises:
        if parts.get(promise.measure, recipe.threshold) is not None:
            by_measure.setdefault(promise.measure, []).append(promise)
    return by_measure


def _check_promise(
    promises: list[Promise], recipe: Recipe, found: Measurement, sample: Sample, tests: float
) -> Check:
    measure, target, words = promises[0].measure, promises[0].target, claim(promises[0], recipe)
    if not any(promise.rows for promise in promises):
        return Check(None, None, words, "It could not be promised when the recipe was fitted.")
    tally, trials = found.tallies[measure], []
    for promise in promises:
        own = tally if promise.column is None else class_tally(sample, promise.column, tally.events)
        if promise.rows and own.among.any():
            trials.append((_shortfall_p_value(promise, own, sample), promise.column, own))
    if not trials:
        why = found.unmeasured.get(measure, "no row is of a class that it was made for")
        return Check(None, None, words, f"It cannot be checked, as {why}.", target)

    least, column, tally = min(trials, key=lambda trial: trial[0])
    p_value, observed = min(1.0, least * len(trials) * tests), sample.share(tally)
    where = "" if column is None else f" for “{recipe.classes[column]}”, the weakest class,"
    finding = f"The {measure}{where} is {with_interval(measure, observed)}"
    if p_value <= FALSE_ALARMS:
        finding += ", which is further from the target than luck explains."
    elif observed.value > target if measure == ERROR else observed.value < target:
        finding += ", which misses the target by no more than luck can explain."
    else:
        finding += "."
    return Check(p_value > FALSE_ALARMS, p_value, words, finding, target, observed)


def _shortfall_p_value(promise: Promise, tally: Tally, sample: Sample) -> float:
    """Small only if the new rows fall short both of the decide rows and of the target."""
    level = promise.target
    if promise.measure == ERROR:
        level, tally = 1 - level, tally.opposite()
    kept, rows = _whole_counts(*sample.effective_counts(tally))
    return max(_at_most(kept, rows, promise.kept, promise.rows), float(bdtr(kept, rows, level)))


def check_priors(recipe: Recipe, sample: Sample, tests: float) -> Check:
    """Whether the labels come in the mix that the recipe was told to expect."""
    assert recipe.priors is not None and sample.labels is not None
    mix, rows = _class_mix(sample.labels, sample, len(recipe.classes))
    counts, priors = np.round(mix * rows).astype(np.intp), np.array(recipe.priors)
    tails = np.minimum(bdtr(counts, rows, priors), bdtr(rows - counts, rows, 1 - priors))
    words = "The classes should come in the mix that was stated as priors."
    check = _mix_check(words, "is", recipe, 2 * tails, mix, priors, tests)
    if check.passed:
        return check
    advice = "If these rows were resampled, pass priors=. If not, refit with the new priors."
    return check._replace(finding=f"{check.finding} {advice}")


def baseline_of(decisions: Decisions, sample: Sample) -> Baseline:
    markers = {}
    for name, values in _outputs(decisions).items():
        cuts = [0.5]
        if name == "set size":
            cuts = sorted({0.5, 1.5, *(np.quantile(values, _QUANTILES).round() - 0.5)} - {-0.5})
        elif name == "confidence":
            at = np.unique(np.quantile(values, _QUANTILES, method="lower"))
            cuts = (at - 1e-3 * np.minimum(at, 1 - at) - 1e-9).tolist()  # clear of tied rows
        shares = tuple(_average(values >= cut, sample) for cut in cuts)
        markers[name] = Marker(_average(values, sample), tuple(map(float, cuts)), shares)
    mix, rows = _class_mix(decisions.probs.argmax(axis=1), sample, decisions.probs.shape[1])
    return Baseline(rows, markers, tuple(mix.tolist()))


def watched(recipe: Recipe) -> list[str]:
    """The outputs that have a baseline, without those whose decision has been edited out."""
    parts = {
        "alarm rate": recipe.threshold,
        "set size": recipe.conformal,
        "answered": recipe.answer_threshold,
    }
    markers = recipe.baseline.markers if recipe.baseline else {}
    return [name for name in _SUBJECTS if name in markers and parts.get(name, name) is not None]


def check_drift(
    recipe: Recipe, decisions: Decisions, found: Measurement, sample: Sample, tests: float
) -> dict[str, Check]:
    """One check for each output in the baseline, and one for the mix of top classes."""
    baseline, outputs, checks = recipe.baseline, _outputs(decisions), {}
    assert baseline is not None
    mix, rows = _class_mix(decisions.probs.argmax(axis=1), sample, len(recipe.classes))
    for name in watched(recipe):
        marker, observed = baseline.markers[name], found.measures[name]
        shares = [_average(outputs[name] >= cut, sample) for cut in marker.cuts]
        p_values = _moved(shares, rows, marker.shares, baseline.rows)
        p_value = min(1.0, float(p_values.min()) * len(p_values) * tests)
        now, then = number(name, observed.value), number(name, marker.mean)
        finding = f"{_SUBJECTS[name][1]} is {now} now, and was {then}"
        if p_value <= FALSE_ALARMS:
            moved = "The values have" if len(shares) > 1 else "It has"
            finding += f". {moved} moved by more than luck explains"
        words = f"{_SUBJECTS[name][0]} should be as it was on test."
        passed = p_value > FALSE_ALARMS
        checks[name] = Check(passed, p_value, words, f"{finding}.", marker.mean, observed)
    p_values = _moved(mix.tolist(), rows, baseline.class_mix, baseline.rows)
    words, saved = "The mix of predicted classes should be as it was on test.", baseline.class_mix
    checks["class mix"] = _mix_check(words, "comes top on", recipe, p_values, mix, saved, tests)
    return checks


def _mix_check(
    words: str,
    verb: str,
    recipe: Recipe,
    p_values: Floats,
    mix: Floats,
    expected: Sequence[float] | Floats,
    tests: float,
) -> Check:
    column = int(np.lexsort((-np.abs(mix / np.maximum(expected, 1e-9) - 1), p_values))[0])
    comparisons = len(mix) if len(mix) > 2 else 1  # two classes mirror each other
    p_value = min(1.0, float(p_values[column]) * comparisons * tests)
    finding = (
        f"The class mix differs most clearly in “{recipe.classes[column]}”, which {verb} "
        f"{number('share', mix[column])} of the rows, against {number('share', expected[column])}."
    )
    return Check(p_value > FALSE_ALARMS, p_value, words, finding)


def _outputs(decisions: Decisions) -> dict[str, Floats]:
    found = {
        "alarm rate": decisions.alarm,
        "set size": None if decisions.sets is None else decisions.sets.sum(axis=1),
        "answered": decisions.answer,
        "confidence": decisions.probs.max(axis=1),
    }
    return {name: values.astype(float) for name, values in found.items() if values is not None}


def _average(values: np.ndarray, sample: Sample) -> float:
    return float(np.average(values, weights=sample.weights))


def _class_mix(columns: np.ndarray, sample: Sample, classes: int) -> tuple[Floats, int]:
    """Each class's share, and the independent rows that the sample is worth."""
    _, rows = _whole_counts(*sample.effective_counts(sample.tally(columns >= 0)))
    return np.bincount(columns, sample.weights, classes) / sample.weights.sum(), rows


def _whole_counts(events: float, rows: float) -> tuple[int, int]:
    whole = max(1, round(rows))
    return min(whole, round(events / rows * whole)), whole


def _moved(shares: Sequence[float], rows: int, saved: Sequence[float], saved_rows: float) -> Floats:
    """The two-sided p-value of each share against the one that was saved."""
    p_values = []
    for share, old in zip(shares, saved, strict=True):
        count, old_count = round(share * rows), min(old, 1.0) * saved_rows
        fewer = _at_most(count, rows, old_count, saved_rows)
        more = 1 - _at_most(count - 1, rows, old_count + 1, saved_rows)
        p_values.append(2 * max(0.0, min(fewer, more)))
    return np.array(p_values)


def _at_most(count: int, rows: int, old_count: float, old_rows: float) -> float:
    """P(X <= count) for X ~ BetaBinomial(rows, old_count, old_rows - old_count + 1)."""
    a, b = old_count, old_rows - old_count + 1
    if count >= rows or (count >= 0 and a < 1e-9):
        return 1.0
    if count < 0 or b < 1e-9:
        return 0.0
    log_none = math.lgamma(b + rows) - math.lgamma(b) + math.lgamma(a + b)
    log_none -= math.lgamma(a + b + rows)
    x = np.arange(count, dtype=float)
    log_ratios = np.log((rows - x) * (x + a) / ((x + 1) * (rows - x - 1 + b)))
    return min(1.0, float(np.exp(log_none + np.append(0.0, log_ratios.cumsum())).sum()))
