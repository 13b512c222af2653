"""Numbers, promises and rules in words."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ..measures.reliability import CalibrationTest
from .estimates import Estimate
from .fitted import Recipe
from .measuring import MEANINGS
from .promises import ERROR, Promise

_NOT_SHARES = ("NLL", "change in NLL", "Brier", "cost per row", "set size")


def percent(level: float | Fraction) -> str:
    return f"{float(level) * 100:.10g}%"


def number(measure: str, value: float) -> str:
    """A rare event keeps two digits, so that it is never shown as 0.0% or 100.0%."""
    is_share = measure not in _NOT_SHARES
    shown, decimals = (100 * value, 1) if is_share else (value, 3)
    distance = min(shown, 100 - shown) if is_share else abs(shown)
    if 1e-5 < distance < 10.0**-decimals and measure != "change in NLL":
        decimals = 1 - math.floor(math.log10(distance))
    return f"{shown:.{decimals}f}{'%' if is_share else ''}"


def with_interval(measure: str, estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    return "{} ({} to {})".format(*(number(measure, value) for value in estimate))


def measure_lines(
    measures: dict[str, Estimate], unmeasured: dict[str, str]
) -> list[tuple[str, str]]:
    """Each measure's name and text. One that had nothing to count keeps its line."""
    texts = {name: with_interval(name, estimate) for name, estimate in measures.items()}
    texts |= {name: f"unknown: {why}" for name, why in unmeasured.items()}
    return [(name, texts[name]) for name in MEANINGS if name in texts]


def calibration_lines(tests: dict[str, CalibrationTest]) -> list[tuple[str, str, str, str]]:
    """A table with its header, or nothing."""
    lines = [
        (
            name,
            number("ECE", test.error),
            number("ECE", float(np.median(test.redrawn_errors))),
            f"{test.p_value:.3f}",
        )
        for name, test in tests.items()
    ]
    return [("Calibration of", "error", "noise floor", "p-value"), *lines] if lines else []


def text_table(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def threshold_text(threshold: float) -> str:
    """The fewest digits that give the same decisions."""
    threshold = max(threshold, 0.0)
    tolerance = 1e-8 * min(threshold, 1 - threshold)
    texts = (f"{threshold:.{digits}g}" for digits in range(1, 18))
    return next(text for text in texts if abs(float(text) - threshold) <= max(tolerance, 0))


def how_surely(promise: Promise) -> str:
    if promise.confidence is None:
        return "on average"
    return f"with {percent(promise.confidence)} confidence"


def aim(promise: Promise) -> str:
    at_most = "at most " if promise.measure == ERROR else ""
    return f"{at_most}{percent(promise.target)} {promise.measure} {how_surely(promise)}"


def claim(promise: Promise, recipe: Recipe) -> str:
    """The promise, for a reader who knows none of the terms."""
    target = percent(promise.target)
    name = "" if recipe.positive is None else recipe.classes[recipe.positive]
    at_least = "" if promise.confidence is None else "at least "
    within = "" if promise.column is None else " in every class"
    claims = {
        "recall": f"The alarm catches {at_least}{target} of the “{name}” cases",
        "precision": f"At least {target} of the alarms really are “{name}”",
        "coverage": f"The shortlist holds the true class {target} of the time{within}",
        ERROR: f"At most {target} of the answers given are wrong",
    }
    return f"{claims[promise.measure]}, {how_surely(promise)}."


def rules(recipe: Recipe) -> tuple[str, ...]:
    """What a recipe that was just fitted does with a row, and to what end."""
    aims, found = {promise.measure: promise for promise in recipe.promises}, []
    if recipe.priors is not None:
        pairs = zip(recipe.classes, recipe.priors, strict=True)
        shares = [f"{name} {share * 100:.3g}%" for name, share in pairs]
        listed = ", ".join(shares if len(shares) <= 6 else [*shares[:5], "and so on"])
        found.append(f"Probabilities and measures follow the priors: {listed}.")
    if recipe.threshold is not None and recipe.positive is not None:
        if recipe.prices:
            goal = "the least cost when a false alarm costs {:g} and a miss {:g}"
            goal = goal.format(*recipe.prices)
        else:
            goal = aim(aims.get("recall") or aims["precision"])
        score = f"P({recipe.classes[recipe.positive]})"
        found.append(_rule("The alarm is", "raised", score, recipe.threshold, goal))
    if "coverage" in aims:
        within = "" if aims["coverage"].column is None else " in every class"
        found.append(f"Sets aim at {percent(aims['coverage'].target)} coverage{within}.")
    if recipe.answer_threshold is not None:
        score, goal = "its top probability is", aim(aims[ERROR])
        found.append(_rule("A row is", "answered", score, recipe.answer_threshold, goal))
    return tuple(found)


def _rule(subject: str, verb: str, score: str, threshold: float, goal: str) -> str:
    if threshold == math.inf:
        return f"{subject} never {verb}, as no threshold could be shown to give {goal}."
    return f"{subject} {verb} when {score} >= {threshold_text(threshold)}, for {goal}."
