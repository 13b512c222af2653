"""Saying plainly when `fit_recipe` has too little data, and how much would do."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from .._core.inputs import check_option
from .._core.ranks import as_level, confident_minimum, plus_one_minimum
from ._parts import Data
from ._wording import aim, percent
from .fitted import CALIBRATORS, Method
from .promises import Promise

_ROWS_A_CLASS = 10  # in calib, before a method with parameters for each class is tried
_MOST_DIRICHLET_CLASSES = 200


def affordable(
    methods: Sequence[Method], rows: int, classes: int, share: float
) -> tuple[list[Method], list[str]]:
    """Those of `methods` that `rows` rows of calib can support, simplest first, and a note."""
    asked = [methods] if isinstance(methods, str) else list(methods)
    for method in asked or [methods]:
        check_option(method, "an entry of methods", CALIBRATORS)
    kept, notes = [method for method in CALIBRATORS if method in asked], []
    flexible = [method for method in kept if method not in ("none", "temperature")]
    if flexible and rows < _ROWS_A_CLASS * classes:
        needed = math.ceil(round(_ROWS_A_CLASS * classes / share, 6))
        notes.append(
            f"Not tried: {' and '.join(flexible)}. {classes} classes need {needed:,} rows in all."
        )
        kept = [method for method in kept if method not in flexible]
    elif "dirichlet" in kept and classes > _MOST_DIRICHLET_CLASSES:
        notes.append(
            f"Not tried: dirichlet, which is too slow above {_MOST_DIRICHLET_CLASSES} classes."
        )
        kept.remove("dirichlet")
    if not kept:
        raise ValueError(f"{notes[-1]} Add 'temperature' to methods.")
    return kept, notes


def enough_in_all(needed: int, share: float) -> int:
    """How many to collect so that a random `share` of them all but surely holds `needed`."""
    return math.ceil((needed + 2 * math.sqrt(needed * (1 - share)) + 1) / share)


def of_recall(promise: Promise, data: Data, positive: int | None, have: int, share: float) -> str:
    assert positive is not None
    recall, in_all = as_level(promise.target, "recall"), np.sum(data.labels == positive)
    needed, examples = plus_one_minimum(recall), "examples"
    if promise.confidence is not None:
        needed = confident_minimum(recall, promise.confidence)
        if data.groups is not None:
            examples = "independent examples (a group counts as one at most)"
            share = have / in_all if have else share
    return (
        f"Too little data for {aim(promise)}: it needs {needed} {examples} of "
        f"{data.classes[positive]!r} among the rows that fit the threshold, and they hold "
        f"{have}. Until then everything raises the alarm. Collect about "
        f"{enough_in_all(needed, share):,} such examples in all (you have "
        f"{in_all:,}), or ask for less."
    )


def of_certainty(promise: Promise, level: Fraction, data: Data, growth: float | None) -> str:
    """For precision or an error rate. `level` is the share of hits that the rows had to show."""
    assert promise.confidence is not None
    acts, until = "answers", "every row is left unanswered"
    if promise.measure == "precision":
        acts, until = "alarms", "the alarm is never raised"
    if growth is None:
        remedy = "No threshold clearly reaches it here, so more rows may not help. Ask for less."
    else:
        rows = len(data.labels)
        needed = max(float(f"{rows * growth:.2g}"), rows + 1)
        remedy = f"Collect about {needed:,.0f} rows in all (you have {rows:,}), or ask for less."
    under = "" if data.priors is None else " under these priors"
    apart = "" if data.groups is None else ", from different groups"
    return (
        f"Cannot promise {aim(promise)}{under}, so {until}. Even with no mistake, it needs "
        f"{confident_minimum(level, promise.confidence):,} {acts} among the rows that fit the "
        f"threshold{apart}. {remedy}"
    )


def of_sets(
    quantiles: Sequence[float], coverage: Fraction, per_class: bool, data: Data, share: float
) -> str:
    full = [name for name, q in zip(data.classes, quantiles, strict=True) if q == math.inf]
    needed, start = plus_one_minimum(coverage), f"Too little data for {percent(coverage)} coverage"
    if per_class:
        return (
            f"{start} in every class: {full!r:.300} are in every set. Each needs {needed} examples "
            f"among the rows that fit the sets, so about {enough_in_all(needed, share):,} in all."
        )
    if data.priors is not None:
        return (
            f"{start} under these priors: {full!r:.300} are in every set. Each needs up to "
            f"{needed} examples among the rows that fit the sets, so about "
            f"{enough_in_all(needed, share):,} in all."
        )
    rows = math.ceil(round(needed / share, 6))
    return f"{start}: every set holds every class. It needs {rows:,} rows in all."
