"""Checks for the chapter on a language model that may abstain."""

import numpy as np

from ... import calibrate
from ..exercises import Answer, Unattempted, Wrong, exercise, expect


@exercise
def pool_spellings(answer: Answer) -> None:
    kinds = ["plant", "food", "place"]
    expect(
        answer({"food": np.log(0.5), "plant": np.log(0.3), "the": np.log(0.02)}, kinds),
        np.log([0.3, 0.5, 0.02]),
        given="food at 50%, plant at 30% and 'the' at 2%, and the kinds plant, food and place",
        mistakes={
            "Return log-probabilities, not probabilities.": [0.3, 0.5, 0.02],
            "An absent kind is unlikely, not impossible: give it the least value in top.": [
                *np.log([0.3, 0.5]),
                -np.inf,
            ],
            "A log-probability of 0 means certainty. Give an absent kind the least value in top.": (
                np.log([0.3, 0.5, 1])
            ),
            "Take the least of all the tokens, whether or not they name a kind.": (
                np.log([0.3, 0.5, 0.3])
            ),
            "Do not renormalise: the calibrator will.": np.log(np.array([0.3, 0.5, 0.02]) / 0.82),
        },
    )
    shares = {"Plant": 0.4, "food": 0.25, " plant": 0.2, "plant": 0.1, "placenta": 0.03, "a": 0.01}
    mistakes = {
        "Add the probabilities, not their logarithms.": [0.4 * 0.2 * 0.1, 0.25, 0.01],
        "Add up the spellings, instead of keeping the likeliest.": [0.4, 0.25, 0.01],
        "Add up all the spellings of a kind, and not only the plain one.": [0.1, 0.25, 0.01],
        "A token may start with a space: strip it.": [0.5, 0.25, 0.01],
        "A token may have capitals.": [0.3, 0.25, 0.01],
        "Compare whole words: a placenta is not a place.": [0.7, 0.25, 0.03],
    }
    expect(
        answer({token: np.log(share) for token, share in shares.items()}, kinds),
        np.log([0.7, 0.25, 0.01]),
        given=f"the logarithms of {shares}",
        mistakes={advice: np.log(value) for advice, value in mistakes.items()},
    )


@exercise
def match_shares(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    for shares in np.array([0.5, 0.3, 0.2]), np.array([0.1, 0.2, 0.3, 0.4]):
        logits = 3 * rng.standard_normal((200, len(shares))) + np.eye(len(shares))[-1] * 4
        bias = np.asarray(answer(logits, shares), dtype=float)
        if bias.shape != shares.shape or not np.isfinite(bias).all():
            raise Wrong(f"Return {len(shares)} finite numbers, one bias a class.")
        before, after = (calibrate(each, 1).mean(axis=0) for each in (logits, logits + bias))
        gap = np.abs(after - shares).max()
        if gap <= 0.001:
            continue
        if gap >= np.abs(before - shares).max():
            advice = "That is no closer than before. A class that gets too much needs a lower bias."
        elif np.allclose(after, calibrate(logits + np.log(shares / before), 1).mean(axis=0)):
            advice = "One correction is not enough, since confident rows barely move. Repeat it."
        else:
            advice = "Keep correcting by the logarithm of the ratio until every gap is under 0.001."
        raise Wrong(f"For shares {shares}, your bias gives a mean of {after.round(3)}. {advice}")


@exercise
def answers_needed(answer: Answer) -> None:
    expect(
        answer(0, 0.02, 0.05),
        149,
        given="no errors, a limit of 2% and delta = 0.05",
        mistakes={
            "That is the last number that fails. Return the first that passes.": 148,
            "That is one too many.": 150,
            "The sum must include the case of exactly `errors` errors.": 0,
            "Does your sum include k = errors, and is the chance of a right answer "
            "1 - max_error?": 1,
        },
    )
    expect(
        answer(3, 0.02, 0.05),
        386,
        given="3 errors, a limit of 2% and delta = 0.05",
        mistakes={
            "Add the chances of 0, 1, 2 and 3 errors, and not that of 3 alone.": 3,
            "The errors can fall anywhere among the answers: count the ways with comb.": 150,
            "That ignores the errors.": 149,
        },
    )
    expect(answer(10, 0.1, 0.01), 197, given="10 errors, a limit of 10% and delta = 0.01")


@exercise
def grid_threshold(answer: Answer) -> None:
    def ask(grid: list[float], blocks: list[tuple[float, int, int]]) -> object:
        """Each block is a confidence, the answers that have it, and the errors among them."""
        confidence = np.concatenate([np.full(count, level) for level, count, _ in blocks])
        wrong = np.concatenate([np.arange(count) < errors for _, count, errors in blocks])
        order = np.random.default_rng(0).permutation(len(wrong))
        return answer(confidence[order], wrong[order], grid, 0.1, 0.05)

    grid = [0.95, 0.85, 0.75, 0.65, 0.55]
    chosen = ask(grid, [(0.99, 10, 1), (0.9, 90, 0), (0.8, 50, 4), (0.7, 30, 5), (0.6, 40, 11)])
    if isinstance(chosen, float) and chosen == 0.65:
        # Here a walk has nothing to hand on to the threshold whose p-value is 0.038.
        if ask([0.95, 0.85], [(0.99, 1, 0), (0.9, 30, 0)]) == np.inf:
            raise Wrong(
                "It looks as if a threshold that passes hands its share of delta on. That is "
                "valid, and is the chapter's walk. Here, let each pass or fail on its own share."
            )
        raise Unattempted(
            "The bug is still there: of five thresholds, it accepts one whose p-value is 0.025, "
            "with delta = 0.05."
        )
    expect(
        chosen,
        0.75,
        given="a grid whose p-values, from 0.95 down to 0.55, are 0.74, 0.0003, 0.002, 0.025, 0.47",
        mistakes={
            "That is too strict. Share delta among the grid's thresholds, and return the lowest "
            "that passes.": 0.85,
            "Either the bar is too strict, or a failure ended the search: test every threshold "
            "against an equal share of delta.": np.inf,
        },
    )
    expect(
        ask([0.6, 0.9, 0.8], [(0.9, 60, 0), (0.8, 60, 1), (0.6, 50, 25)]),
        0.8,
        given="confidences that equal the values of the grid [0.6, 0.9, 0.8]",
        mistakes={
            "A confidence equal to the threshold is answered: use >=.": 0.6,
            "The grid comes in any order. Return the lowest threshold that passes.": 0.9,
        },
    )
    expect(
        ask([0.8, 0.9], [(0.9, 20, 0), (0.8, 16, 0)]),
        0.8,
        given="a grid of two, whose p-values are 0.023 and 0.12",
        mistakes={"The share of delta depends on the size of the grid.": np.inf},
    )
    expect(
        ask([0.5, 0.99], [(0.9, 20, 0)]),
        np.inf,
        given="20 right answers, which are too few to certify anything",
        mistakes={"A threshold that answers nothing has a p-value of 1.": 0.99},
    )
