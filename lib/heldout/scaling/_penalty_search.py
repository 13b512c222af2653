"""Choosing a linear map's penalty by cross-validation inside the calibration data.

Candidates lie on a fixed grid of decades. Each of the three groups of parameters (off-diagonal,
bias, diagonal) has a level on it, and level 0 holds the group where temperature scaling has it.
The search walks along lines of the grid, starting each fit from its neighbour's answer.
"""

import math
from typing import NamedTuple

import numpy as np

from .._core.inputs import Floats, Ints, Seed
from .._core.progress import progress_bar
from ..splits import split
from ._linear_fit import LinearProblem, Penalty
from ._softmax_regression import minimise

FOLDS = 5

_HELD = 1e8  # level 0
_STRONGEST_EXPONENT = 2  # level 1; each further level is a tenth, down to the weak prior
_GIVE_UP = 0.01  # a walk ends where the loss is this share above the best that it has seen
_SKEW = 10.0  # 100 rows are charged two standard errors, and 10,000 rows little more than one
_SLOW_WORK = 1e8  # n k², beyond which the search takes long enough to need a progress bar
_TOLERANCE = 1e-5  # enough to rank candidates; the winner is refitted in full


class _Candidate(NamedTuple):
    off_diagonal: int
    bias: int
    diagonal: int
    anchored: bool = True


_TEMPERATURE = _Candidate(0, 0, 0)
_GROUPS = ("bias", "diagonal", "off_diagonal")


class _Search:
    def __init__(self, problem: LinearProblem, logits: Floats, rng: Seed) -> None:
        labels = problem.data.labels
        # Not stratified: matching each fold's class counts would reward a bias for fitting their
        # sampling noise.
        sizes = {str(fold): 1 / FOLDS for fold in range(FOLDS)}
        self.folds = []
        for held_out in split(len(labels), sizes, rng=rng).values():
            rest: Ints = np.setdiff1d(np.arange(len(labels)), held_out)
            fitting = LinearProblem.of(logits[rest], labels[rest], matrix=True)
            self.folds.append((fitting, problem.data.take(held_out)))
        weakest = math.ceil(math.log10(problem.least_ridge))
        self.grid = [_HELD, *(10.0**power for power in range(_STRONGEST_EXPONENT, weakest - 1, -1))]
        self.spread, self.least_ridge = problem.spread, problem.least_ridge
        self.slow = logits.size * logits.shape[1] > _SLOW_WORK
        self.losses: dict[_Candidate, Floats] = {}
        self.best = _TEMPERATURE
        self.best_thetas = [fitting.anchor for fitting, _ in self.folds]
        self.score(_TEMPERATURE, self.best_thetas)

    def penalty(self, candidate: _Candidate) -> Penalty:
        # The diagonal alone goes one level past the grid, to no pull. The weak prior stays even
        # then: without it, a class with hardly a mistake can send its weight into the thousands.
        ridges = [*self.grid, self.least_ridge]
        return Penalty(
            ridges[candidate.off_diagonal] * self.spread,
            ridges[candidate.bias],
            ridges[candidate.diagonal] * self.spread,
            candidate.anchored,
        )

    def loss(self, candidate: _Candidate) -> float:
        return float(self.losses[candidate].mean())

    def score(self, candidate: _Candidate, starts: list[Floats]) -> list[Floats]:
        """Record the candidate's held-out losses, and give its theta on each fold."""
        if candidate in self.losses:
            return starts
        thetas, losses = [], []
        for (fitting, held_out), start in zip(self.folds, starts, strict=True):
            objective = fitting.objective(self.penalty(candidate), prior=False)
            thetas.append(minimise(objective, start, tolerance=_TOLERANCE)[0])
            losses.append(held_out.predict(thetas[-1])[0])
        self.losses[candidate] = np.concatenate(losses)
        if self.loss(candidate) < self.loss(self.best):
            self.best, self.best_thetas = candidate, thetas
        return thetas

    def walk(self, line: list[_Candidate], thetas: list[Floats], least: float = np.inf) -> None:
        for candidate in progress_bar(line, "Penalties", show=self.slow):
            thetas = self.score(candidate, thetas)
            least = min(least, self.loss(candidate))
            if self.loss(candidate) > least * (1 + _GIVE_UP):
                return

    def walk_together(self, *, anchored: bool) -> None:
        """Loosen all three groups at once."""
        line = [_Candidate(level, level, level, anchored) for level in range(1, len(self.grid))]
        self.walk(line, [fitting.anchor * anchored for fitting, _ in self.folds])

    def walk_alone(self, group: str) -> None:
        """Loosen one group from the best candidate so far, then tighten it."""
        origin, thetas = self.best, self.best_thetas
        now = getattr(origin, group)
        looser = range(now + 1, len(self.grid) + (group == "diagonal"))
        for levels in (looser, range(now - 1, -1, -1)):
            line = [origin._replace(**{group: level}) for level in levels]  # type: ignore[arg-type]
            self.walk(line, thetas, self.loss(origin))

    def best_of_the_safe(self) -> _Candidate:
        """The least loss among the candidates that beat temperature scaling by more than noise.

        The least of many noisy losses flatters its candidate, so each is charged its standard
        error. A few rows hide the rare, costly mistakes, and understate that error: the charge
        grows by a term in 1/sqrt(n), as a correction for skew does, and by one unseen loss of 1.
        """
        baseline = self.losses[_TEMPERATURE]
        root_n = math.sqrt(len(baseline))

        def pessimistic_change(candidate: _Candidate) -> float:
            change = self.losses[candidate] - baseline
            noise = (1 + _SKEW / root_n) * change.std() / root_n
            return float(change.mean() + noise + 1 / len(change))

        safe = [candidate for candidate in self.losses if pessimistic_change(candidate) < 0]
        return min(safe, key=self.loss, default=_TEMPERATURE)


def search_penalty(problem: LinearProblem, logits: Floats, kind: str, rng: Seed) -> Penalty | None:
    """The penalty that cross-validation prefers, or None if that is temperature scaling."""
    if len(logits) < 2 * FOLDS:
        return None
    search = _Search(problem, logits, rng)
    search.walk_together(anchored=True)
    if kind == "l2":
        search.walk_together(anchored=False)
    else:
        for group in _GROUPS:
            search.walk_alone(group)
    choice = search.best_of_the_safe()
    return None if choice == _TEMPERATURE else search.penalty(choice)
