"""Saying plainly when `fit_recipe` has too little data, or data that looks wrong."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from .._core.inputs import Floats, Ints, check_option
from .._core.ranks import plus_one_minimum
from ..decisions.conformal import ConformalSets
from ._alarm import enough_in_all
from .fitted import METHODS, Method
from .report import Estimate

_FEWEST_ROWS, _FEWEST_GROUPS = 30, 10
_ROWS_A_CLASS = 10  # in calib, before vector scaling and Dirichlet are tried
_MOST_DIRICHLET_CLASSES = 200
_WIDE = 0.05  # half of an interval's width


def refuse_too_little(labels: Ints, groups: Ints | None) -> None:
    if len(labels) < _FEWEST_ROWS:
        raise ValueError(
            f"scores has {len(labels)} rows. Three parts need at least {_FEWEST_ROWS}, and a "
            "useful result needs several hundred."
        )
    if groups is not None and groups.max() + 1 < _FEWEST_GROUPS:
        raise ValueError(
            f"groups has {groups.max() + 1} values. At least {_FEWEST_GROUPS} are needed."
        )
    if np.all(labels == labels[0]):
        raise ValueError("labels holds one class only. Pass rows with the real mix of classes.")


def affordable(
    methods: Sequence[Method], rows: int, classes: int, share: float, notes: list[str]
) -> list[Method]:
    """Those of `methods` that `rows` rows of calib can support, simplest first."""
    asked = [methods] if isinstance(methods, str) else list(methods)
    for method in asked or [methods]:
        check_option(method, "an entry of methods", METHODS)
    kept = [method for method in METHODS if method in asked]
    flexible = [method for method in kept if method in ("vector", "dirichlet")]
    if flexible and rows < _ROWS_A_CLASS * classes:
        needed = math.ceil(_ROWS_A_CLASS * classes / share)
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
    return kept


def doubts(logits: Floats, labels: Ints) -> list[str]:
    right = logits.argmax(axis=1) == labels
    if right.all():
        return [
            f"The model makes no mistake on calib's {len(labels):,} rows. If it was trained on "
            "them, nothing here can be trusted. If not, calibration needs more rows, with mistakes."
        ]
    guessed, actual = (
        np.bincount(x, minlength=logits.shape[1]) for x in (logits.argmax(axis=1), labels)
    )
    by_chance = guessed @ actual / len(labels) ** 2
    if right.mean() <= by_chance and (np.count_nonzero(guessed) > 1 or right.mean() < 0.5):
        return [
            "The model's answers are no better than chance. Check that the labels match the "
            "columns, and that every column is a class."
        ]
    return []


def of_sets(
    fit: ConformalSets, coverage: Fraction, per_class: bool, classes: tuple[str, ...], share: float
) -> list[str]:
    full = [
        name for name, quantile in zip(classes, fit.quantiles, strict=True) if quantile == np.inf
    ]
    if not full:
        return []
    needed, start = (
        plus_one_minimum(coverage),
        f"Too little data for {float(coverage * 100):g}% coverage",
    )
    if per_class:
        return [
            f"{start} in every class: {full!r:.300} are in every set. Each needs {needed} examples "
            f"among the rows that fit the sets, so about {enough_in_all(needed, share):,} in all."
        ]
    return [
        f"{start}: every set holds every class. It needs {math.ceil(needed / share):,} rows in all."
    ]


def of_measures(measures: dict[str, Estimate], rows: int, has_alarm: bool) -> list[str]:
    notes = ["Test holds no positive, so recall is unknown."] * (
        has_alarm and "recall" not in measures
    )
    if "empty sets" in measures and measures["empty sets"].low > _WIDE:
        notes.append(
            "Many sets are empty, as the model is more accurate than they need be. Lower alpha."
        )
    for name in ("accuracy", "recall", "coverage"):
        if (
            name in measures
            and (half := (measures[name].high - measures[name].low) / 2) >= _WIDE + 0.005
        ):
            needed = float(f"{rows * (half / _WIDE) ** 2:.2g}")
            notes.append(
                f"Test knows {name} only to within about {half * 100:.0f} points. For "
                f"{_WIDE * 100:g} points, collect roughly {max(needed, rows + 1):,.0f} rows in all."
            )
    return notes
