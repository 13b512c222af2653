"""Fitting a recipe's alarm, sets and answers on the decide rows."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from .._core.inputs import Bools, Floats, Ints, warn
from .._core.notices import noting_warnings
from .._core.ranks import confident_rank, plus_one_rank
from ..decisions.conformal import ConformalSets, class_quantiles
from ..decisions.costs import cost_threshold
from ..decisions.precision import certified_threshold, rows_needed
from . import _shortages
from ._goals import Goals
from ._parts import Data
from ._ties import Served, clear_of_ties, coarse
from .estimates import Sample, Tally
from .fitted import Recipe
from .measuring import class_tally, precision_tally
from .promises import ERROR, Promise


def fit_decisions(
    recipe: Recipe, goals: Goals, data: Data, rows: Ints, rng: np.random.Generator
) -> Recipe:
    """`recipe` with the decisions that `goals` asks for. A shortage of data is warned of."""
    if not goals.need_decide_rows and not goals.prices:
        return recipe
    part = _DecidePart(recipe, goals, data, rows, rng)
    threshold = answer_threshold = alpha = conformal = None
    if goals.prices:
        cheapest = cost_threshold(false_alarm=goals.prices[0], miss=goals.prices[1])
        threshold = clear_of_ties(cheapest, part.suspicion)
    elif goals.recall:
        threshold = part.fit_recall(goals.recall)
    elif goals.precision:
        threshold = part.fit_precision(goals.precision)
    if goals.coverage:
        alpha, conformal = float(1 - goals.coverage), part.fit_sets(goals.coverage)
    if goals.max_error:
        answer_threshold = part.fit_answers(goals.max_error)
    return replace(
        recipe,
        positive=goals.positive,
        threshold=threshold,
        prices=goals.prices,
        alpha=alpha,
        conformal=conformal,
        answer_threshold=answer_threshold,
        promises=tuple(part.promises),
    )


class _DecidePart:
    """The few numbers a row that decisions are fitted to, and the promises made so far."""

    def __init__(
        self, recipe: Recipe, goals: Goals, data: Data, rows: Ints, rng: np.random.Generator
    ) -> None:
        def summary(logits: Floats, labels: Ints) -> Floats:
            probs, each = recipe._probs(logits), np.arange(len(labels))
            top = probs.argmax(axis=1)
            alarm = probs[:, goals.positive or 0]
            return np.column_stack([alarm, probs[each, labels], probs[each, top], top == labels])

        self.goals, self.data, self.rng = goals, data, rng
        self.sample, self.labels = data.sample(rows), data.labels[rows]
        self.share_of_file = len(rows) / len(data.labels)
        exact = single = data.scores.mapped(rows, summary, self.labels).T
        if data.scores.table.dtype != np.float32:
            single = data.scores.mapped(rows, summary, self.labels, as_float32=True).T
        self.suspicion, self.of_truth, self.top = (Served(exact[i], single[i]) for i in range(3))
        self.right: Bools = exact[3] == 1
        self.promises: list[Promise] = []

    def fit_recall(self, recall: Fraction) -> float:
        positive, confidence = self.goals.positive, self.goals.recall_confidence
        scores = np.sort(self.suspicion.exact[self.labels == positive])
        promise, rows = Promise("recall", float(recall), confidence), len(scores)
        if confidence is None:
            rank, evidence = (
                plus_one_rank(rows, recall),
                _rank_evidence(self.sample, recall, positive),
            )
        else:
            rows = _independent_rows(self.sample, positive)
            rank = confident_rank(rows, recall, confidence)
            evidence = rank, rows
        if rank > rows:
            self.promises.append(promise)
            warn(_shortages.of_recall(promise, self.data, positive, rows, self.share_of_file))
            return -math.inf
        self.promises.append(promise._replace(kept=evidence[0], rows=evidence[1]))
        misses = (rows - rank) * len(scores) // rows  # the same share, if groups count for fewer
        return clear_of_ties(float(scores[misses]), self.suspicion)

    def fit_precision(self, precision: Fraction) -> float:
        promise = Promise("precision", float(precision), self.goals.confidence)
        tally = precision_tally(self.sample, self.goals.positive, np.ones(len(self.labels), bool))
        return self._certify(promise, precision, self.suspicion, tally)

    def fit_answers(self, max_error: Fraction) -> float:
        promise = Promise(ERROR, float(max_error), self.goals.confidence)
        return self._certify(promise, 1 - max_error, self.top, self.sample.tally(self.right))

    def _certify(self, promise: Promise, level: Fraction, scores: Served, tally: Tally) -> float:
        """Learn-then-Test needs rows that weigh the same, so they are thinned.

        Hits and misses are thinned apart. What is left of their difference in weight moves the
        target's odds, so a binary file that was down-sampled loses no row.
        """
        hit_weight, miss_weight = tally.heaviest
        relative = self.sample.weights / np.where(tally.events, hit_weight, miss_weight)
        rows = replace(self.sample, groups=None).independent_rows(self.rng, relative)
        groups = None if self.sample.groups is None else self.sample.groups[rows]
        odds = level / (1 - level) * Fraction(miss_weight / hit_weight)
        level, confidence = odds / (1 + odds), self.goals.confidence
        problem = coarse(scores.exact[rows]), tally.events[rows], level, confidence, groups
        threshold = certified_threshold(*problem)
        if threshold == math.inf:
            needed = rows_needed(*problem)
            growth = None if needed is None else needed / len(rows)
            warn(_shortages.of_certainty(promise, level, self.data, growth))
        else:
            threshold = clear_of_ties(threshold, scores)
            kept, passed = self.sample.effective_counts(
                tally._replace(among=scores.exact >= threshold)
            )
            promise = promise._replace(kept=min(kept, passed), rows=passed)
        self.promises.append(promise)
        return threshold

    def fit_sets(self, coverage: Fraction) -> ConformalSets:
        classes, per_class = len(self.data.classes), self.goals.per_class
        strangeness, weights = 1 - self.of_truth.exact, self.sample.class_weights
        with noting_warnings([]):  # a shortage is told below, in terms of the whole file
            fitted = class_quantiles(
                strangeness, self.labels, classes, coverage, per_class, weights
            )
        served = Served(1 - strangeness, self.of_truth.single)
        cleared = {quantile: _clear_quantile(quantile, served) for quantile in set(fitted)}
        if math.inf in fitted:
            warn(_shortages.of_sets(fitted, coverage, per_class, self.data, self.share_of_file))
        for column in range(classes) if per_class else [None]:
            always_kept = (min(fitted) if column is None else fitted[column]) == math.inf
            evidence = (0, 0) if always_kept else _rank_evidence(self.sample, coverage, column)
            self.promises.append(Promise("coverage", float(coverage), None, column, *evidence))
        return ConformalSets(tuple(cleared[quantile] for quantile in fitted))


def _clear_quantile(quantile: float, served: Served) -> float:
    if quantile == math.inf:
        return quantile
    # Near 1 a quantile is coarser than the probability that it stands for.
    return min(1.0, max(quantile, 1 - clear_of_ties(1 - quantile, served)) + 3e-16)


def _rank_evidence(sample: Sample, level: Fraction, column: int | None) -> tuple[int, int]:
    """The rank behind a promise on average, and the independent rows that it is a rank among."""
    rows = max(1, _independent_rows(sample, column))
    return min(plus_one_rank(rows, level), rows), rows


def _independent_rows(sample: Sample, column: int | None) -> int:
    """What the rows of one class, or all the rows, are worth."""
    everyone = np.ones(sample.rows, bool)
    tally = sample.tally(everyone) if column is None else class_tally(sample, column, everyone)
    return int(sample.effective_counts(tally)[1] + 1e-6)
