"""Notes on what the measurement on test showed, and what to try."""

import numpy as np

from .._core.inputs import Ints
from ._parts import Data
from ._wording import number
from .checks import Check, miscalibrated
from .estimates import Estimate
from .fitted import Method, Recipe
from .measuring import Measurement

_WIDE = 0.05  # half of an interval's width


def advice(
    recipe: Recipe,
    found: Measurement,
    checks: dict[str, Check],
    tried: list[Method],
    data: Data,
    test: Ints,
) -> list[str]:
    notes = [
        f"A promise fails on test. {check.text} If the parts are periods or sites, the data differ "
        "between them, and new data may differ as much."
        for check in checks.values()
        if check.passed is False
    ]
    notes += unmeasured(found)
    notes += _of_calibration(recipe, found, tried)
    notes += _of_sets(recipe, found, data, test)
    notes += _of_wide_intervals(found.measures, len(data.labels))
    if data.groups is not None:
        notes.append(
            "Rows of one group resemble each other, so the intervals, and any promise with a "
            "confidence, count groups. The guarantees are then approximate, and are for new groups."
        )
    return notes


def unmeasured(found: Measurement) -> list[str]:
    return [f"The {name} cannot be measured, as {why}." for name, why in found.unmeasured.items()]


def _of_calibration(recipe: Recipe, found: Measurement, tried: list[Method]) -> list[str]:
    alarm = "" if recipe.positive is None else recipe.classes[recipe.positive]
    subjects = {
        "top class": "the top class",
        "every class": "the classes one by one",
        "alarm's class": f"the alarm's class, {alarm!r}",
    }
    failed = [
        f"{subjects[name]} (an error of {number('ECE', test.error)} where luck gives "
        f"{number('ECE', float(np.median(test.redrawn_errors)))}, p = {test.p_value:.3f})"
        for name, test in found.calibration.items()
        if name in miscalibrated(found.calibration)
    ]
    if not failed:
        return []
    if recipe.method in ("beta", "dirichlet"):
        remedy = "Try more rows for calib, or a better model"
    elif "dirichlet" in tried:
        remedy = "Try methods=['dirichlet'] or ['beta'], judged on fresh rows, or more rows"
    else:
        remedy = "Try vector scaling and Dirichlet, which need a place in methods= and enough rows"
    affected = "Do not take the probabilities at their word. No promise rests on them."
    if recipe.prices:
        affected = "The cost threshold rests on the probabilities, so it may not be the cheapest."
    return [f"Miscalibration remains in {', and in '.join(failed)}. {affected} {remedy}."]


def _of_sets(recipe: Recipe, found: Measurement, data: Data, test: Ints) -> list[str]:
    if recipe.alpha is None or found.worst_column is None:
        return []
    notes, worst, target = [], found.measures["worst class coverage"], 1 - recipe.alpha
    if not any(promise.column is not None for promise in recipe.promises):
        remedy = "Pass per_class=True to promise it within every class."
        if worst.high < target or worst.value < target / 2:
            notes.append(
                f"Coverage is an average over the classes. The worst of them, "
                f"{recipe.classes[found.worst_column]!r}, is covered only "
                f"{number('coverage', worst.value)} of the time. {remedy}"
            )
        if unseen := [recipe.classes[j] for j in np.setdiff1d(data.labels, data.labels[test])]:
            notes.append(
                f"Test holds no example of {unseen!r:.200}, so their coverage is unknown, and may "
                f"be the worst. {remedy}"
            )
    if found.measures["empty sets"].low > _WIDE:
        notes.append(
            "Many sets are empty, as the model is more accurate than they need be. Lower alpha."
        )
    return notes


def _of_wide_intervals(measures: dict[str, Estimate], rows: int) -> list[str]:
    notes = []
    for name in ("accuracy", "recall", "coverage"):
        half = (measures[name].high - measures[name].low) / 2 if name in measures else 0
        if half >= _WIDE + 0.005:
            needed = max(float(f"{rows * (half / _WIDE) ** 2:.2g}"), rows + 1)
            notes.append(
                f"The test rows measure {name} only to within about {half * 100:.0f} points. For "
                f"{_WIDE * 100:g} points, collect roughly {needed:,.0f} rows in all."
            )
    return notes
