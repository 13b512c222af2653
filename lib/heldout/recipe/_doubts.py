"""Warning of scores and labels that look wrong together."""

import math

import numpy as np

from .._core.inputs import Ints, floored_log, warn
from ._parts import Data

_ENOUGH_SCORES, _FEWEST_ROWS = 500_000, 200
_ONE_IN_A_HUNDRED = 2.33  # standard errors


def warn_of_doubts(data: Data, calib: Ints) -> None:
    every_row = np.arange(len(data.labels))
    top = data.scores.mapped(every_row, lambda logits: logits.argmax(axis=1)).astype(np.intp)
    if np.array_equal(top[calib], data.labels[calib]):
        warn(
            f"The model makes no mistake on calib's {len(calib):,} rows. If it was trained on "
            "them, nothing here can be trusted. If not, calibration needs more rows, with mistakes."
        )
        return
    by_chance = _lead_over_chance(data) < _ONE_IN_A_HUNDRED
    if moved := _moved_columns(top, data.labels, len(data.classes)):
        pairs = [f"{data.classes[j]!r} for {data.classes[label]!r}" for j, label in moved.items()]
        rematched = np.array([moved.get(j, j) for j in range(len(data.classes))])[top]
        warn(
            f"The columns look permuted: the model says {', '.join(pairs[:3])}"
            f"{', and so on' if len(pairs) > 3 else ''}. Its accuracy is "
            f"{np.mean(top == data.labels):.0%}{', no better than chance' if by_chance else ''}, "
            "and would be "
            f"{np.mean(rematched == data.labels):.0%} if they were matched that way. Check that "
            "the labels and the columns name the classes alike. If the labels are column numbers, "
            "say so: first_label=0 in load_predictions, or labels_are='columns' here."
        )
    elif by_chance:
        warn(
            "The model's answers are no better than chance, as far as these rows can tell. Check "
            "that the labels match the rows and the columns, and that every column is a class."
        )


def _moved_columns(top: Ints, labels: Ints, classes: int) -> dict[int, int]:
    """Columns that clearly stand for another class, if they do so in a chain or a cycle."""
    codes, counts = np.unique(top.astype(np.int64) * classes + labels, return_counts=True)
    order = np.argsort(counts, kind="stable")
    columns, truths = (each.tolist() for each in np.divmod(codes[order], classes))
    seen = dict(zip(zip(columns, truths, strict=True), counts[order].tolist(), strict=True))
    usual_label = dict(zip(columns, truths, strict=True))  # the last to be seen is the commonest
    usual_column = dict(zip(truths, columns, strict=True))
    moved = {}
    for column, label in sorted(usual_label.items()):
        other, own = seen[column, label], seen.get((column, column), 0)
        is_clear = other >= 2 * own and other - own >= 3 * math.sqrt(other + own)
        if is_clear and usual_column[label] == column:
            moved[column] = label
    return moved if set(moved) & set(moved.values()) else {}


def _lead_over_chance(data: Data) -> float:
    """How far the true classes' scores stand above shuffled labels', in standard errors.

    Accuracy would not do: a good model of a rare class may never put that class on top.
    """
    total, most = len(data.labels), max(_ENOUGH_SCORES // len(data.classes), _FEWEST_ROWS)
    rows = np.arange(total)
    if total > most:
        rows = np.sort(np.random.default_rng(0).choice(total, most, replace=False))
    scores, labels = floored_log(np.exp(data.scores.log_probs(rows))), data.labels[rows]
    # Bounded, so that one lucky row of a rare class cannot pass for skill.
    scores = np.tanh((scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-9))
    mix = np.bincount(labels, minlength=len(data.classes)) / len(rows)
    scores -= scores.mean(axis=0)
    scores -= (scores @ mix)[:, None]
    variance = float(np.sum(scores**2 @ mix))
    lead = float(scores[np.arange(len(rows)), labels].sum())
    return lead / math.sqrt(variance) if variance > 1e-9 else 0.0
