"""Learned aggregation: a weight for each view (AugTTA), or for each view and class (ClassTTA)."""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from .._core.inputs import (
    Floats,
    Ints,
    Seed,
    as_count,
    as_labels,
    check_columns,
    check_option,
    refuse_rows,
    warn,
)
from ..scaling._temperature_search import HIGHEST_TEMPERATURE
from ..splits import split
from ._view_weights import best_weights
from ._views import as_view_logits, masked_classes

Kind: TypeAlias = Literal["aug", "class"]

_CHOICE_PARTS = 5  # one part in five chooses between the two kinds


@dataclass(frozen=True, eq=False)
class TTAWeights:
    """What `fit_tta` learned. Call it on new view logits to get (n, k) probabilities.

    Pass either every view of the policy, or only the `kept` ones, in that order.

    Attributes
    ----------
    weights : (views, k)
        Never negative. For AugTTA the columns are all the same.
    kind : "aug" or "class"
    choice_rows : indices
        The rows that chose the kind, which did not fit the weights. Empty if it was given.
    choice_accuracy : dict
        Each kind's accuracy on those rows.
    """

    weights: Floats = field(repr=False)
    kind: Kind
    choice_rows: Ints = field(default_factory=lambda: np.empty(0, np.intp), repr=False)
    choice_accuracy: dict[str, float] = field(default_factory=dict)

    @property
    def kept(self) -> Ints:
        """The views with any weight, in rising order. No other needs to be run."""
        return np.flatnonzero(self.weights.any(axis=1))

    def __call__(self, view_logits: ArrayLike) -> Floats:
        views, kept = as_view_logits(view_logits), self.kept
        if len(views) not in (len(self.weights), len(kept)):
            raise ValueError(
                f"view_logits has {len(views)} views. Pass all {len(self.weights)} that were "
                f"fitted, or the {len(kept)} that were kept, as shape (views, n, k)."
            )
        check_columns(views[0], self.weights.shape[1], "view_logits")
        return softmax(self._merge(views if len(views) == len(kept) else views[kept]), axis=1)

    def _merge(self, kept_views: NDArray[np.floating]) -> Floats:
        masked = masked_classes(kept_views)
        merged = np.zeros(masked.shape)
        for weights, view in zip(self.weights[self.kept], kept_views, strict=True):
            merged += weights * np.where(masked, 0, view)
        return np.where(masked, -np.inf, merged)


def fit_tta(
    view_logits: ArrayLike,
    labels: ArrayLike,
    *,
    weights: Literal["auto", "aug", "class"] = "auto",
    max_views: int | None = None,
    rng: Seed = None,
) -> TTAWeights:
    """Learn non-negative weights that minimise the NLL of ``softmax(sum(weights * logits))``.

    The weights need not sum to 1: their sum acts as an inverse temperature.

    Parameters
    ----------
    view_logits : (views, n, k), or (views, n) for the log-odds of class 1
        From examples that the model was not trained on. A class may be ``-inf`` in a row if it is
        so in every view.
    labels : (n,)
    weights : "auto", "aug" or "class"
        "aug" learns a weight for each view, and "class" one for each view and class. "auto" fits
        both on four fifths of the rows and returns the more accurate on the other fifth, ties
        going to "aug". To use all rows after that, fit again with ``weights=fit.kind``.
    max_views : int, optional
        Drop the lightest views and refit, halving the excess each time, until this many are left.
    rng : seed or Generator, for the fifth that "auto" sets aside

    Returns
    -------
    fit : `TTAWeights`, to call on new view logits

    Warns
    -----
    HeldOutWarning
        If the fit makes no mistake on its rows, if no view beats chance, or if `view_logits` look
        like probabilities.

    References
    ----------
    Shanmugam, Blalock, Balakrishnan and Guttag, "Better Aggregation in Test-Time Augmentation",
    ICCV 2021.

    Examples
    --------
    >>> useful, backwards = [2, 2, 2, 2], [-1, -1, -1, 1]
    >>> fit = fit_tta([useful, backwards], [1, 1, 1, 0], weights="aug")
    >>> fit.weights[:, 0].round(3), fit.kept
    (array([0.549, 0.   ]), array([0]))
    >>> fit([[2]]).round(3)
    array([[0.25, 0.75]])
    """
    check_option(weights, "weights", ("auto", "aug", "class"))
    views = as_view_logits(view_logits)
    labels = as_labels(labels, views.shape[1:])
    limit = len(views) if max_views is None else as_count(max_views, "max_views")
    refuse_rows(
        masked_classes(views)[np.arange(len(labels)), labels],
        "view_logits",
        "gives the true class -inf, which no weights can repair,",
        "Check the label, or raise zero probabilities to a small floor before taking the log.",
    )
    if weights == "auto":
        fit = _choose(views, labels, limit, rng)
    else:
        fit = _fit(views, labels, weights, limit)
    _warn_if_degenerate(fit, views, labels)
    return fit


def _fit(views: NDArray[np.floating], labels: Ints, kind: Kind, limit: int) -> TTAWeights:
    weights = best_weights(views, labels, per_class=kind == "class")
    while (excess := np.count_nonzero(weights.any(axis=1)) - limit) > 0:
        heaviest = np.argsort(-weights.sum(axis=1), kind="stable")[: limit + excess // 2]
        start, weights = weights[heaviest], np.zeros_like(weights)
        weights[heaviest] = best_weights(
            views[heaviest], labels, per_class=kind == "class", start=start
        )
    if not weights.any():  # as `fit_temperature` does, stop just short of saying nothing
        weights[0] = 1 / HIGHEST_TEMPERATURE
    weights.flags.writeable = False
    return TTAWeights(weights, kind)


def _choose(views: NDArray[np.floating], labels: Ints, limit: int, rng: Seed) -> TTAWeights:
    rows = len(labels)
    if rows < _CHOICE_PARTS:
        raise ValueError(
            f"view_logits has {rows} rows, too few to set a fifth aside for weights='auto'. "
            f"Pass at least {_CHOICE_PARTS} rows, or weights='aug'."
        )
    sizes = {"fit": rows - rows // _CHOICE_PARTS, "choose": rows // _CHOICE_PARTS}
    fitting, choosing = split(rows, sizes, stratify=labels, rng=rng).values()
    kinds: tuple[Kind, ...] = ("aug", "class")
    fits = [_fit(views[:, fitting], labels[fitting], kind, limit) for kind in kinds]
    accuracy: dict[str, float] = {
        fit.kind: float(np.mean(_is_right(fit, views, labels)[choosing])) for fit in fits
    }
    best = max(fits, key=lambda fit: accuracy[fit.kind])
    return replace(best, choice_rows=choosing, choice_accuracy=accuracy)


def _is_right(fit: TTAWeights, views: NDArray[np.floating], labels: Ints) -> NDArray[np.bool_]:
    return fit._merge(views[fit.kept]).argmax(axis=1) == labels


def _warn_if_degenerate(fit: TTAWeights, views: NDArray[np.floating], labels: Ints) -> None:
    if fit.weights.max() == 1 / HIGHEST_TEMPERATURE:
        warn(
            "No view is better than chance on these rows, so the predictions will be nearly "
            "uniform. Check that labels match the columns, and that the shape is (views, n, k)."
        )
    elif np.delete(_is_right(fit, views, labels), fit.choice_rows).all():
        warn(
            "The weights make no mistake on the rows that fitted them, so their size is arbitrary "
            "and they will be overconfident. This looks like training data, or too few rows for "
            "so many weights. Fit on more held-out rows."
        )
