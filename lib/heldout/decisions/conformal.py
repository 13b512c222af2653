"""Split conformal prediction: sets of classes that hold the true one at a stated rate."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._core.inputs import (
    Bools,
    Floats,
    Seed,
    as_count,
    as_labelled_probs,
    as_positive,
    as_probs,
    as_scores,
    check_columns,
    check_option,
    warn,
)
from .._core.ranks import as_level, plus_one_minimum, plus_one_rank

Score: TypeAlias = Literal["lac", "aps", "raps"]


def conformal_quantile(scores: ArrayLike, alpha: float) -> float:
    """The r-th smallest of n scores, where r = ceil((n + 1)(1 - alpha)), computed exactly.

    A new score from the same source is at most this with probability r / (n + 1), which is at
    least ``1 - alpha``. Ties can only raise that. With too few scores the answer is ``inf``, and
    a `HeldOutWarning` says how many are needed.

    Parameters
    ----------
    scores : (n,)
        Of held-out rows. Higher means stranger.
    alpha : float in (0, 1)

    Examples
    --------
    >>> conformal_quantile(range(1, 101), 0.05)
    96.0
    """
    scores, coverage = as_scores(scores, "scores"), 1 - as_level(alpha, "alpha")
    quantile = _quantile(scores, coverage)
    if quantile == math.inf:
        warn(
            f"alpha = {float(1 - coverage):g} needs at least {plus_one_minimum(coverage)} "
            f"examples, and there are {len(scores)}. The quantile is inf, so every set is full."
        )
    return quantile


def _quantile(scores: Floats, coverage: Fraction) -> float:
    rank = plus_one_rank(len(scores), coverage)
    return math.inf if rank > len(scores) else float(np.partition(scores, rank - 1)[rank - 1])


@dataclass(frozen=True)
class ConformalSets:
    """What `fit_conformal` returns. Call it on new probabilities to get their sets.

    Attributes
    ----------
    quantiles : one a class; a class is kept when its score is at most its quantile
    score, rank_penalty, free_ranks : as in `fit_conformal`
    seed : fixes the random part of the ``"aps"`` and ``"raps"`` scores
    """

    quantiles: tuple[float, ...]
    score: Score = "lac"
    rank_penalty: float = 0.1
    free_ranks: int = 2
    seed: int = 0

    def __call__(self, probs: ArrayLike, *, keep_top: bool = False, rng: Seed = None) -> Bools:
        """Booleans of shape (n, k): which classes are in each row's set.

        A set can be empty, unless `keep_top` adds the likeliest class, which only raises
        coverage. The same call always gives the same sets, but with a random score a row's set
        may differ when it comes in another batch. If many calls start with the very same row, as
        with a tree's probabilities served one at a time, pass a Generator as `rng`.
        """
        probs = as_probs(probs)
        check_columns(probs, len(self.quantiles), "probs")
        # With the seed alone, rows that are passed one at a time would all get the same draw.
        first_row = np.round(-1000 * np.log(np.maximum(probs[0], 1e-30))).astype(int)
        generator = np.random.default_rng([self.seed, *first_row] if rng is None else rng)
        scores = _scores(probs, self.score, self.rank_penalty, self.free_ranks, generator)
        sets = scores <= np.array(self.quantiles)
        if keep_top:
            sets[np.arange(len(probs)), probs.argmax(axis=1)] = True
        return sets


def fit_conformal(
    probs: ArrayLike,
    labels: ArrayLike,
    alpha: float,
    *,
    score: Score = "lac",
    per_class: bool = False,
    rank_penalty: float = 0.1,
    free_ranks: int = 2,
    rng: Seed = None,
) -> ConformalSets:
    """Fit sets that hold the true class with probability at least ``1 - alpha``.

    That probability is an average over calibration sets and new rows from the same source.

    Parameters
    ----------
    probs : (n, k), or (n,) for the probability of class 1
    labels : (n,)
        Of rows that played no part in fitting `probs`. Sharing them with a temperature costs very
        little, but sharing them with a flexible calibrator breaks the guarantee.
    alpha : float in (0, 1)
    score : str
        ``"lac"``: 1 - p. ``"aps"``: the mass of likelier classes plus U * p, with U uniform (of
        two equally likely classes, the earlier column counts as likelier). ``"raps"``: that, plus
        ``rank_penalty * max(0, rank - free_ranks)``, where the likeliest class has rank 1.
    per_class : bool
        Fit one quantile for each true class, so that the guarantee holds within each.
    rng : seed or Generator, for U here and in later calls

    Returns
    -------
    sets : `ConformalSets`, to call on new probabilities

    Warns
    -----
    HeldOutWarning
        If there are too few rows, or too few of a class. Those classes are then in every set.

    References
    ----------
    Angelopoulos and Bates, "A Gentle Introduction to Conformal Prediction", arXiv:2107.07511.

    Examples
    --------
    >>> sets = fit_conformal([[0.7, 0.3, 0.0]] * 9, [0] * 8 + [1], alpha=0.1)
    >>> sets([[0.5, 0.4, 0.1]])
    array([[ True,  True, False]])
    """
    probs, labels = as_labelled_probs(probs, labels)
    check_option(score, "score", ("lac", "aps", "raps"))
    coverage = 1 - as_level(alpha, "alpha")
    rank_penalty = as_positive(rank_penalty, "rank_penalty")
    free_ranks = as_count(free_ranks, "free_ranks", least=0)
    generator = np.random.default_rng(rng)
    rows, classes = probs.shape
    of_truth = _scores(probs, score, rank_penalty, free_ranks, generator)[np.arange(rows), labels]

    if per_class:
        quantiles = tuple(_quantile(of_truth[labels == j], coverage) for j in range(classes))
        if scarce := [j for j, quantile in enumerate(quantiles) if quantile == math.inf]:
            warn(
                f"alpha = {float(1 - coverage):g} needs at least {plus_one_minimum(coverage)} "
                f"examples of each class. These have fewer, so they are in every set: {scarce}."
            )
    else:
        quantiles = (conformal_quantile(of_truth, alpha),) * classes
    seed = 0 if score == "lac" else int(generator.integers(2**32))
    return ConformalSets(quantiles, score, rank_penalty, free_ranks, seed)


def _scores(
    probs: Floats, score: Score, rank_penalty: float, free_ranks: int, rng: np.random.Generator
) -> Floats:
    """How strange each class would be as each row's label."""
    if score == "lac":
        return 1 - probs
    order = np.argsort(-probs, axis=1, kind="stable")
    ranked = np.take_along_axis(probs, order, axis=1)
    by_rank = ranked.cumsum(axis=1) - rng.random((len(probs), 1)) * ranked
    if score == "raps":
        by_rank += rank_penalty * np.maximum(0, np.arange(1, probs.shape[1] + 1) - free_ranks)
    scores = np.empty_like(probs)
    np.put_along_axis(scores, order, by_rank, axis=1)
    return scores
