"""The whole book in one call: split, choose, fit, decide, and measure once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._core.inputs import (
    Seed,
    as_class_names,
    as_codes,
    as_labelled_logits,
    check_option,
    warn,
)
from .._core.ranks import as_level
from ..decisions.conformal import fit_conformal
from ..predictions.loading import Kind
from ..splits import split
from . import _shortages
from ._alarm import AlarmGoal
from ._method_choice import fit_method, noting_warnings, simplest_good_method, try_methods
from .fitted import METHODS, Method, Recipe, apply_calibrator, to_logits
from .report import Report, measure_decisions, measure_probs

SHARES = {"calib": 0.4, "decide": 0.3, "test": 0.3}


def fit_recipe(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    kind: Kind,
    classes: Sequence[str] | None = None,
    positive: str | int | None = None,
    recall: float | None = None,
    confidence: float | None = None,
    false_alarm: float | None = None,
    miss: float | None = None,
    alpha: float | None = 0.1,
    per_class: bool = False,
    methods: Sequence[Method] = METHODS,
    groups: ArrayLike | None = None,
    rng: Seed = 0,
) -> tuple[Recipe, Report]:
    """Calibrate a model, fit its alarm and its prediction sets, and measure the result.

    The rows are dealt at random into three parts. *Calib* (40%) chooses the simplest method whose
    cross-validated NLL is within a standard error of the best, and fits it. *Decide* (30%) fits
    the recall threshold and the sets, so that their guarantees hold. *Test* (30%) only measures.
    If there is nothing for decide to fit, calib gets its rows.

    Parameters
    ----------
    scores : (n, k), or (n,) for the log-odds or probability of class 1
        Of rows that the model was not trained on.
    labels : (n,), column indices
    kind : "logits" or "probs"
    classes : k names, optional
    positive : a class's name, or its column
        The class that raises the alarm. It needs `recall`, or both `false_alarm` and `miss`.
    recall, confidence : float, optional
        The share of positives to catch: on average, or else with this confidence.
    false_alarm, miss : float, optional
        The cost of each mistake.
    alpha : float or None
        The share of (LAC) prediction sets that may miss the true class. None fits no sets.
    per_class : bool
        Keep that promise within each class.
    methods : some of "none", "temperature", "vector" and "dirichlet"
    groups : (n,), optional
        Rows with the same value stay in the same part.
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
    notes: list[str] = []
    with noting_warnings(notes):
        checked = to_logits(scores, kind)
    with noting_warnings([]):  # a warning about the scores would only be repeated
        _, truth = as_labelled_logits(checked, labels)
    n, k = checked.shape
    names = as_class_names(range(k) if classes is None else classes, k)
    alarm = AlarmGoal(names, positive, recall, confidence, false_alarm, miss)
    coverage = None if alpha is None else 1 - as_level(alpha, "alpha")
    codes = None if groups is None else as_codes(groups, n, "groups")
    _shortages.refuse_too_little(truth, codes)
    generator = np.random.default_rng(rng)

    shares = SHARES if coverage or recall else {"calib": 0.7, "test": SHARES["test"]}
    milder: list[str] = []
    with noting_warnings(notes):
        rows = split(n, shares, groups=codes, rng=generator)
        calib, test = rows["calib"], rows["test"]
        candidates = _shortages.affordable(methods, len(calib), k, shares["calib"], milder)
        calib_groups = None if codes is None else codes[calib]
        trials = try_methods(candidates, checked[calib], truth[calib], calib_groups, generator)
        method = simplest_good_method(trials)
        calibrator = fit_method(method, checked[calib], truth[calib], generator)
    notes += _shortages.doubts(checked[calib], truth[calib])

    with noting_warnings([]):  # shortages are noted here, in terms of the whole file
        probs = apply_calibrator(calibrator, checked)
        decide = rows.get("decide", calib[:0])
        threshold = alarm.fit(probs[decide], truth[decide])
        if threshold == -np.inf:
            notes.append(alarm.shortage(truth[decide], truth, SHARES["decide"]))
        conformal, promises = None, list(alarm.promises(threshold))
        if alpha is not None and coverage:
            conformal = fit_conformal(probs[decide], truth[decide], alpha, per_class=per_class)
            notes += _shortages.of_sets(conformal, coverage, per_class, names, SHARES["decide"])
            within = " in every class" * per_class
            promises.append(f"Sets aim at {float(coverage * 100):g}% coverage{within}.")
        kept_alpha = None if coverage is None else float(1 - coverage)
        recipe = Recipe(
            names, kind, method, calibrator, alarm.column, threshold, kept_alpha, conformal
        )
        raw = apply_calibrator(1.0, checked[test])
        decisions = recipe._decide(probs[test])

    after = measure_probs(decisions.probs, truth[test], generator)
    after |= measure_decisions(raw, decisions, truth[test], alarm.column, alarm.prices, generator)
    milder += _shortages.of_measures(after, n, alarm.column is not None)
    if codes is not None:
        milder.append(
            "Rows of one group resemble each other, so the guarantees are approximate and the "
            "intervals, which count rows, are too narrow."
        )
    notes = list(dict.fromkeys(notes))
    for note in notes:
        warn(note)
    before = measure_probs(raw, truth[test], generator)
    seen = {"before": raw, "after": decisions.probs}
    return recipe, Report(
        rows, trials, method, tuple(promises), before, after, seen, truth[test], (*notes, *milder)
    )
