"""Auditing a recipe on new rows, months after it was fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.inputs import Floats, as_array, check_columns, warn
from .._core.names import Reading, match_columns, match_labelled
from .._core.notices import noting_warnings
from .._core.progress import progress_bar
from ..measures.reliability import CalibrationTest, ReliabilityCurve
from ..predictions.loading import Predictions
from . import _page
from ._advice import unmeasured
from ._parts import as_groups, as_priors, refuse_unseen
from ._scores import Scores
from ._wording import calibration_lines, measure_lines, text_table
from .checks import Check, check_drift, check_priors, check_promises, promised, watched
from .estimates import Estimate, Sample, weighted_sample
from .fitted import Recipe, apply_calibrator
from .measuring import measure, rows_by_value
from .promises import MEASURES

_MOST_VALUES = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate_recipe` found. Print it, show it in a notebook, or save its `to_html`.

    Attributes
    ----------
    rows : how many were judged
    measures : an `Estimate` for each measure, named as in `Report.after`
    checks : a `Check` for each promise, or without labels for each output that might have moved
    notes : what failed, and what could not be checked. It is empty when all is well.
    by : an `Evaluation` for each value of ``by=``
    calibration, unmeasured, worst_class, alarm_class, curves, source : as in `Report`
    """

    rows: int
    measures: dict[str, Estimate]
    checks: dict[str, Check]
    notes: tuple[str, ...]
    calibration: dict[str, CalibrationTest]
    unmeasured: dict[str, str]
    worst_class: str | None
    alarm_class: str | None
    curves: dict[str, ReliabilityCurve]
    by: dict[Any, "Evaluation"] = field(default_factory=dict)
    source: str | None = None

    @property
    def passed(self) -> bool | None:
        """False if any check failed, here or in `by`. None if nothing could be checked."""
        verdicts = {check.passed for check in self.checks.values()}
        verdicts = (verdicts | {part.passed for part in self.by.values()}) - {None}
        return all(verdicts) if verdicts else None

    def summary(self) -> str:
        """The verdict, in a sentence or two."""
        verdicts = {
            True: "No check failed.",
            False: "A check failed.",
            None: "Nothing could be checked.",
        }
        labelled = "labelled" if "accuracy" in self.measures else "unlabelled"
        return f"Audit of {self.rows:,} {labelled} rows. {verdicts[self.passed]}"

    def to_html(self) -> str:
        """One page that needs no other file, script or connection."""
        return _page.document(_page.AUDIT_TITLE, self._repr_html_())

    def _repr_html_(self) -> str:
        return _page.of_evaluation(self)

    def __repr__(self) -> str:
        marks = {True: "ok", False: "FAILED", None: "not checked"}
        source = [] if self.source is None else [f"Source: {self.source}"]
        measures = measure_lines(self.measures, self.unmeasured)
        parts = [(str(v), f"{e.rows:,} rows", marks[e.passed]) for v, e in self.by.items()]
        blocks = [
            "\n".join([*source, self.summary()]),
            "\n".join(f"[{marks[check.passed]}] {check.text}" for check in self.checks.values()),
            text_table([("Measure", "value (95% interval)"), *measures]),
            text_table(calibration_lines(self.calibration)),
            text_table(parts),
        ]
        return "\n\n".join([*filter(None, blocks), *(f"Note: {note}" for note in self.notes)])


def evaluate_recipe(
    recipe: Recipe,
    scores: ArrayLike | Predictions,
    labels: ArrayLike | None = None,
    *,
    by: ArrayLike | None = None,
    labels_are: Reading | None = None,
    priors: ArrayLike | Mapping[Any, float] | None = None,
    groups: ArrayLike | None = None,
    source: str | None = None,
) -> Evaluation:
    """Measure a recipe on new rows, and test whether it still does what it was fitted to do.

    With labels, each promise is tested. Without them, the alarm rate, the set size, the share
    answered, the confidence and the mix of predicted classes are compared with what they were on
    test. Each test allows for the luck of both samples. On unchanged data all of them together,
    those of `by` included, raise a false alarm in at most one audit of twenty.

    Parameters
    ----------
    recipe : `Recipe`
    scores : (n, k) or (n,), a frame, or loaded `Predictions`
        Of rows that played no part in the fit. `Predictions` bring their own labels.
    labels : (n,), column indices or class names, optional
    by : (n,), optional
        Also judge the rows of each value apart: each month, say, or each site. A promise was made
        for all rows together, so it can fail for one kind of row though nothing has changed.
    labels_are, groups, source : as in `fit_recipe`
    priors : as in `fit_recipe`
        Only if these rows were resampled too. By default they are taken as they come.

    Returns
    -------
    evaluation : `Evaluation`

    Examples
    --------
    >>> from heldout import fit_recipe
    >>> rng = np.random.default_rng(0)
    >>> log_odds = rng.normal(0, 2, 4000)
    >>> labels = log_odds > rng.logistic(size=4000)
    >>> goal = {"positive": 1, "recall": 0.9, "alpha": None}
    >>> recipe, _ = fit_recipe(log_odds[:2000], labels[:2000], kind="logits", **goal)
    >>> evaluate_recipe(recipe, log_odds[2000:], labels[2000:]).passed
    True
    >>> evaluate_recipe(recipe, log_odds[2000:] - 1, labels[2000:]).checks["recall"].passed
    False
    """
    if not isinstance(recipe, Recipe):
        raise ValueError(f"recipe is a {type(recipe).__name__}. Pass the Recipe, then the scores.")
    warnings: list[str] = []
    with noting_warnings(warnings):
        table, sample = _read(recipe, scores, labels, labels_are, priors, groups)
        codes = as_groups(by, scores, sample.rows, "by")
    if codes is not None and codes.max() >= _MOST_VALUES:
        raise ValueError(
            f"by has {codes.max() + 1:,} values, too many to judge apart. Pass {_MOST_VALUES:,} at "
            "most, such as months in place of times."
        )
    for warning in dict.fromkeys(warnings):
        warn(warning)

    # Half of the false alarms that are allowed go to the whole, and the parts share the rest.
    parts = {} if codes is None else rows_by_value(codes)
    whole = _evaluate(recipe, table, np.arange(sample.rows), sample, 2 if parts else 1)
    values, results = None if by is None else _values(by), {}
    for rows in progress_bar(list(parts.values()), "Auditing", show=len(parts) > 100):
        value = values[rows[0]]  # type: ignore[index]
        is_plain = isinstance(value, np.generic) and not isinstance(value, np.datetime64)
        results[value.item() if is_plain else value] = _evaluate(
            recipe, table, rows, sample.take(rows), 2 * len(parts)
        )
    of_parts = [
        f"For {value}. {_note(name, check)}"
        for value, result in results.items()
        for name, check in result.checks.items()
        if check.passed is False
    ]
    notes = (*map(str, dict.fromkeys(warnings)), *whole.notes, *of_parts)
    return replace(whole, notes=notes, by=results, source=None if source is None else str(source))


def _values(by: Any) -> Any:
    """As the caller would look them up, so pandas' timestamps stay timestamps."""
    is_column = hasattr(by, "tolist") and hasattr(by, "to_numpy")
    return by.tolist() if is_column else as_array(by, "by").ravel()


def _read(
    recipe: Recipe, scores: Any, labels: Any, labels_are: Reading | None, priors: Any, groups: Any
) -> tuple[Scores, Sample]:
    truth, fitted = None, (recipe.classes, recipe.kind, recipe.headings)
    if labels is None and not (isinstance(scores, Predictions) and scores.labels is not None):
        table = Scores.checked(match_columns(scores, *fitted), recipe.kind)
    else:
        matched, truth = match_labelled(scores, labels, *fitted, labels_are)
        table = Scores.checked(matched, recipe.kind)
    check_columns(np.empty((0, table.classes)), len(recipe.classes), "scores")
    rows, shares = len(table.table), as_priors(priors, recipe.classes)
    codes = as_groups(groups, scores, rows)
    if truth is None:
        if shares is not None:
            raise ValueError("priors needs labels, to weigh each row by its class. Pass both.")
        return table, Sample(rows, groups=codes)
    if shares is not None:
        refuse_unseen(truth, recipe.classes, "labels")
    return table, weighted_sample(truth, shares, codes)


def _evaluate(recipe: Recipe, table: Scores, rows: Any, sample: Sample, audits: int) -> Evaluation:
    """`audits` is how many such evaluations share the budget of false alarms."""
    labelled = sample.labels is not None
    decisions = recipe._decide(table.mapped(rows, recipe._probs))
    raw: Floats | None = table.mapped(rows, partial(apply_calibrator, 1.0)) if labelled else None
    rng = np.random.default_rng(0)
    found = measure(decisions, sample, rng, positive=recipe.positive, prices=recipe.prices, raw=raw)

    checks, notes = {}, []
    if labelled and promised(recipe):
        states_priors = recipe.priors is not None and sample.class_weights is None
        tests = audits * (len(promised(recipe)) + states_priors)
        checks = check_promises(recipe, found, sample, tests)
        if states_priors:
            checks["priors"] = check_priors(recipe, sample, tests)
    elif recipe.baseline is not None:
        checks = check_drift(recipe, decisions, found, sample, audits * (len(watched(recipe)) + 1))
    else:
        notes.append(_cannot_check(recipe, labelled))
    notes += [_note(name, check) for name, check in checks.items() if not check.passed]
    return Evaluation(
        rows=sample.rows,
        measures=found.measures,
        checks=checks,
        notes=(*notes, *unmeasured(found)),
        calibration=found.calibration,
        unmeasured=found.unmeasured,
        worst_class=None if found.worst_column is None else recipe.classes[found.worst_column],
        alarm_class=None if recipe.positive is None else recipe.classes[recipe.positive],
        curves=found.curves,
    )


def _note(name: str, check: Check) -> str:
    if check.passed is None:
        return f"Not checked: {check.text}"
    return f"Broken promise: {check.text}" if name in MEASURES else f"Changed: {check.finding}"


def _cannot_check(recipe: Recipe, labelled: bool) -> str:
    start, end = "This recipe is from format version 1, or was built by hand.", "Refit it to audit."
    if not labelled:
        return f"{start} It holds no baseline, so the audit cannot check what has moved. {end}"
    lacking = ["the alarm's target"] if recipe.threshold is not None else []
    if recipe.conformal and recipe.alpha is not None:
        lacking.append(f"how many rows stood behind its {100 * (1 - recipe.alpha):g}% coverage")
    return (
        f"{start} It does not record {' or '.join(lacking) or 'any promise'}, so the audit "
        f"measures but cannot check. {end}"
    )
