"""The whole book in one call: split, choose, fit, decide, and measure once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.inputs import Ints, Seed, check_option, warn
from .._core.names import Reading, match_classes
from .._core.notices import noting_warnings
from .._core.progress import step_counter
from ..predictions.loading import Kind
from ._advice import advice
from ._deciding import fit_decisions
from ._doubts import warn_of_doubts
from ._goals import as_goals
from ._method_choice import fit_method, prior_factors, simplest_good_method, try_methods
from ._parts import SHARES as SHARES
from ._parts import Data, as_groups, as_priors, deal
from ._scores import Scores
from ._shortages import affordable
from ._wording import rules
from .checks import baseline_of, check_promises, promised
from .fitted import METHODS, Decisions, Method, Recipe, apply_calibrator
from .measuring import measure
from .report import Report, Trial

_SLOW = 1_000_000  # scores that take a few seconds


def fit_recipe(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    kind: Kind,
    classes: Sequence[str] | Mapping[Any, Any] | None = None,
    labels_are: Reading | None = None,
    positive: str | int | None = None,
    recall: float | None = None,
    precision: float | None = None,
    max_error: float | None = None,
    confidence: float | None = None,
    false_alarm: float | None = None,
    miss: float | None = None,
    alpha: float | None = 0.1,
    per_class: bool = False,
    methods: Sequence[Method] = METHODS,
    groups: ArrayLike | None = None,
    rows: Mapping[str, ArrayLike | slice] | None = None,
    priors: ArrayLike | Mapping[Any, float] | None = None,
    source: str | None = None,
    rng: Seed = 0,
) -> tuple[Recipe, Report]:
    """Calibrate a model, fit its alarm, prediction sets and abstentions, and measure the result.

    The rows are dealt at random into three parts. *Calib* (40%) chooses the simplest method whose
    cross-validated NLL is within a standard error of the best, and fits it. (Dirichlet must also
    save 2.5% of the NLL.) *Decide* (30%) fits
    the thresholds and the sets, so that their guarantees hold. *Test* (30%) only measures.
    If there is nothing for decide to fit, calib gets its rows.

    Parameters
    ----------
    scores : (n, k), or (n,) for the log-odds or probability of class 1
        Of rows that the model was not trained on.
    labels : (n,), column indices or class names
    kind : "logits" or "probs"
    classes : k names, or a mapping such as ``id2label``, optional
        By default, a frame's headings.
    labels_are : "names", "columns" or "classes", optional
        How to read labels that are numbers, where that is in doubt: as names, column numbers,
        or positions in `classes`.
    positive : a class's name, or its column
        The class that raises the alarm. It needs `recall`, or `precision`, or both `false_alarm`
        and `miss`.
    recall : float, optional
        The share of positives to catch.
    precision : float, optional
        The share of alarms that must be real.
    max_error : float, optional
        The share of answers that may be wrong. The recipe abstains on the other rows.
    confidence : float, optional
        How sure those three promises must be. By default recall is kept on average, and the other
        two with a confidence of 0.95.
    false_alarm, miss : float, optional
        The cost of each mistake.
    alpha : float or None
        The share of (LAC) prediction sets that may miss the true class. None fits no sets.
    per_class : bool
        Keep that promise within each class.
    methods : some of "none", "temperature", "vector", "beta" and "dirichlet"
    groups : (n,), optional
        Rows with the same value stay in the same part. Intervals, and promises that have a
        confidence, then count groups.
    rows : dict, optional
        Your own "calib", "decide" and "test", such as three periods in order. Each is row
        positions, a slice or n booleans. They must not overlap, and need not use every row.
    priors : (k,), or a mapping from class to share, optional
        Each class's share in use, if the file was resampled. Probabilities, decisions and
        measures all follow it.
    source : str, optional
        Where the scores came from, for the report to show.
    rng : seed or Generator

    Returns
    -------
    recipe : `Recipe`, to call on new scores and to save
    report : `Report`

    Warns
    -----
    HeldOutWarning
        If a promise needs more data than there is, or the scores look wrong. The report's notes
        say the same, and also mention milder shortages.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> log_odds = rng.normal(0, 2, 2000)
    >>> labels = log_odds > rng.logistic(size=2000)
    >>> recipe, report = fit_recipe(3 * log_odds, labels, kind="logits", positive=1, recall=0.9)
    >>> recipe.method, recipe([-9, 4]).alarm
    ('temperature', array([False,  True]))
    """
    check_option(kind, "kind", ("logits", "probs"))
    generator, warnings = np.random.default_rng(rng), list[str]()
    with noting_warnings(warnings):
        named = match_classes(
            scores, labels, kind=kind, classes=classes, positive=positive, labels_are=labels_are
        )
        goals = as_goals(
            named.positive,
            recall=recall,
            precision=precision,
            false_alarm=false_alarm,
            miss=miss,
            max_error=max_error,
            confidence=confidence,
            alpha=alpha,
            per_class=per_class,
        )
        data = Data(
            Scores.checked(named.scores, kind, fit_to=named.labels),
            named.labels,
            named.classes,
            as_priors(priors, named.classes),
            as_groups(groups, scores, len(named.labels)),
        )
        done = step_counter("Fitting the recipe", 5, show=data.scores.table.size > _SLOW)

        # 1. Split.
        parts = deal(data, rows, goals.need_decide_rows, generator)
        calib = parts["calib"]
        warn_of_doubts(data, calib)
        done()

        # 2. Choose a method, on calib.
        share = len(calib) / len(data.labels)
        candidates, untried = affordable(methods, len(calib), len(data.classes), share)
        trials = try_methods(candidates, data, calib, generator)
        done()

        # 3. Fit it, on calib.
        recipe = _calibrated(simplest_good_method(trials), data, calib, named.headings)
        done()

        # 4. Fit the decisions, on decide.
        recipe = fit_decisions(recipe, goals, data, parts.get("decide", calib), generator)
        done()

        # 5. Measure, once, on test.
        recipe, report = _tested(recipe, data, parts, trials, generator)
        done()

    for warning in dict.fromkeys(warnings):
        warn(warning)
    told, source = tuple(map(str, dict.fromkeys(warnings))), source and str(source)
    notes = (*told, *untried, *report.notes)
    return recipe, replace(report, notes=notes, warnings=told, source=source)


def _calibrated(
    method: Method, data: Data, calib: Ints, headings: tuple[str, ...] | None
) -> Recipe:
    """A recipe that gives probabilities, and as yet no decisions."""
    calibrator = fit_method(method, data, calib)
    return Recipe(
        data.classes,
        data.scores.kind,
        method,
        calibrator,
        positive=None,
        threshold=None,
        alpha=None,
        conformal=None,
        priors=None if data.priors is None else tuple(data.priors.tolist()),
        prior_factors=prior_factors(calibrator, data, calib),
        headings=headings,
    )


def _tested(
    recipe: Recipe,
    data: Data,
    parts: dict[str, Ints],
    trials: dict[Method, Trial],
    rng: np.random.Generator,
) -> tuple[Recipe, Report]:
    """The recipe with its baseline, and the report."""
    test = parts["test"]
    sample, raw = data.sample(test), data.scores.mapped(test, partial(apply_calibrator, 1.0))
    decisions = recipe._decide(data.scores.mapped(test, recipe._probs))
    before = measure(Decisions(raw, None, None), sample, rng, test_classwise=False)
    after = measure(decisions, sample, rng, positive=recipe.positive, prices=recipe.prices, raw=raw)
    checks = check_promises(recipe, after, sample, tests=len(promised(recipe)))
    return replace(recipe, baseline=baseline_of(decisions, sample)), Report(
        rows=parts,
        trials=trials,
        method=recipe.method,
        promises=rules(recipe),
        before=before.measures,
        after=after.measures,
        test_probs={"before": raw, "after": decisions.probs},
        test_labels=data.labels[test],
        notes=tuple(advice(recipe, after, checks, list(trials), data, test)),
        checks=checks,
        calibration=after.calibration,
        unmeasured=after.unmeasured,
        worst_class=None if after.worst_column is None else data.classes[after.worst_column],
        test_weights=None if data.priors is None else sample.weights,
        curves={"before": before.curves["top class"], **after.curves},
        alarm_class=None if recipe.positive is None else data.classes[recipe.positive],
    )
