"""Checks for the chapter on rare events in a table."""

import numpy as np

from ... import aupr
from ..exercises import Answer, Unattempted, Wrong, exercise, expect


@exercise
def average_precision(answer: Answer) -> None:
    scores, bad = np.array([0.3, 0.9, 0.1, 0.7, 0.5, 0.2]), np.array([0, 1, 0, 0, 1, 1], bool)
    expect(
        answer(scores, bad),
        (1 + 2 / 3 + 3 / 5) / 3,
        given="six loans, of which the first, third and fifth from the top are bad",
        mistakes={
            "Average over the bad loans only.": np.mean([1, 1 / 2, 2 / 3, 2 / 4, 3 / 5, 3 / 6]),
            "Start from the highest score, not the lowest.": aupr(-scores[bad], -scores[~bad]),
            "That is the mean recall. Divide by the number of alarms.": 2 / 3,
        },
    )
    given = "four loans that tie at the top, two of them bad, and a bad one below"
    tied = answer(np.array([0.5, 0.5, 0.5, 0.5, 0.2]), np.array([1, 1, 0, 0, 1], bool))
    if isinstance(tied, float) and np.isclose(tied, (1 + 1 + 3 / 5) / 3):
        raise Unattempted(f"The bug is still there: for {given}, it gives 0.87 instead of 0.53.")
    expect(
        tied,
        (2 / 4 + 2 / 4 + 3 / 5) / 3,
        given=given,
        mistakes={
            "A threshold cannot split a tie, in either order.": (1 / 3 + 2 / 4 + 3 / 5) / 3,
            "Each bad loan counts once, even when two share a score.": (2 / 4 + 3 / 5) / 2,
        },
    )


@exercise
def unsampled_rates(answer: Answer) -> None:
    alarm = np.repeat([True, False, True, False], [30, 10, 6, 54])
    bad = np.repeat([True, False], [40, 60])
    expect(
        answer(alarm, bad, 0.1),
        [30 / 40, 30 / 90, 90 / 640],
        given="alarms on 30 of 40 bad loans and 6 of 60 good ones, with kept = 0.1",
        mistakes={
            "Those are the sample's rates. Each good loan stands for 1 / kept of them.": [
                *(30 / 40, 30 / 36, 36 / 100)
            ],
            "Each good loan stands for more than one: divide by kept.": [
                *(30 / 40, 30 / 30.6, 30.6 / 46)
            ],
            "The number of all loans needs the weights too.": [30 / 40, 30 / 90, 90 / 100],
            "The alarm rate needs the weights too.": [30 / 40, 30 / 90, 36 / 100],
            "Return recall first, then precision.": [30 / 90, 30 / 40, 90 / 640],
        },
    )
    expect(answer(alarm, bad, 1.0), [30 / 40, 30 / 36, 36 / 100], given="the same, with kept = 1")


@exercise
def choose_reviews(answer: Answer) -> None:
    probs = np.array([0.3, 0.05, 0.1, 0.02, 0.2, 0.15])
    amounts = np.array([2000.0, 30_000, 25_000, 40_000, 6000, 20_000])

    def reviews(capacity: int) -> np.ndarray:
        chosen = np.asarray(answer(probs, amounts, 200, 0.2, capacity))
        if chosen.dtype != bool:
            raise Wrong("Return one boolean a loan, true for those to review.")
        return chosen

    given = "six loans whose reviews are expected to save -80, 100, 300, -40, 40 and 400"
    expect(
        reviews(2),
        [0, 0, 1, 0, 0, 1],
        given=f"{given}, and room for 2",
        mistakes={
            "Those are the likeliest to go bad. Rank by the expected saving.": [1, 0, 0, 0, 1, 0],
            "The riskiest loan does not repay its fee. Rank by the expected saving.": [
                0,
                0,
                0,
                0,
                1,
                0,
            ],
            "Those are the largest loans. Rank by the expected saving.": [0, 1, 0, 1, 0, 0],
            "There is room for only 2.": [0, 1, 1, 0, 1, 1],
            "Those are the first two that pay. Take the two that pay most.": [0, 1, 1, 0, 0, 0],
            "argsort puts the smallest first.": [0, 0, 0, 0, 0, 0],
        },
    )
    expect(
        reviews(5),
        [0, 1, 1, 0, 1, 1],
        given=f"{given}, and room for 5",
        mistakes={"Leave room unused rather than review at a loss.": [0, 1, 1, 1, 1, 1]},
    )
    expect(
        reviews(0),
        [0] * 6,
        given=f"{given}, and no room",
        mistakes={"The slice [-0:] takes everything.": [0, 1, 1, 0, 1, 1]},
    )


@exercise
def group_thresholds(answer: Answer) -> None:
    def thresholds(*bad_scores: range) -> object:
        """Each group has those bad loans, and five good ones."""
        scores = [[*each, *range(-5, 0)] for each in bad_scores]
        groups = np.repeat(np.arange(len(scores)), [len(each) for each in scores])
        order = np.random.default_rng(0).permutation(len(groups))
        flat = np.concatenate(scores).astype(float)[order]
        return answer(flat, flat > 0, groups[order], 0.75)

    expect(
        thresholds(range(1, 13), range(21, 29)),
        [3, 22],
        given="bad loans that score 1 to 12 in group 0 and 21 to 28 in group 1, and recall 0.75",
        mistakes={
            "The rank needs its +1: ceil(recall * (n + 1)).": [4, 23],
            "Use the bad loans alone.": [-2, -2],
            "Count from the highest score down.": [10, 27],
            "The r-th highest is at index r - 1.": [2, 21],
            "That is one threshold for everybody.": [5, 5],
        },
    )
    expect(
        thresholds(range(1, 3), range(21, 24), range(0)),
        [-np.inf, 21, -np.inf],
        given="groups with two, three and no bad loans, and recall 0.75",
        mistakes={
            "With too few, every loan must raise the alarm: -inf.": [np.inf, 21, np.inf],
            "A score may be any real number, so 0 does not catch everything.": [0, 21, 0],
            "A new loan may score below all of its group's old ones.": [-5, 21, -5],
            "A new bad loan may score below both of its group's old ones.": [1, 21, -np.inf],
        },
    )
