"""Checks for the chapter on LogitNorm."""

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from ..._core.inputs import Floats
from ...measures.ood import auroc, fpr_at_tpr
from ..exercises import Answer, Wrong, exercise, expect


@exercise
def strangers_accepted(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    inside = rng.permutation(np.arange(1.0, 41))
    outside = np.array([0.5, 0.6, 0.7, 0.8, 1.5, 2.5, 2.97, 3, 20.5, 39.5])
    expect(
        answer(inside, outside, 0.75),
        fpr_at_tpr(inside, outside, tpr=0.75),
        given="familiar scores 1 to 40, ten OOD scores and tpr 0.75",
        mistakes={
            "That is the share turned away; count the OOD scores that are accepted.": 0.8,
            "The threshold is at the wrong end: tpr of the familiar scores lie above it.": 0.1,
            "Return a fraction, not a percentage.": 20,
        },
    )
    expect(
        answer(inside, outside, 0.95),
        fpr_at_tpr(inside, outside),
        given="familiar scores 1 to 40, tpr 0.95 and an OOD score of exactly 3",
        mistakes={
            "The threshold is 3, and a score equal to it is accepted: use >=.": 0.2,
            "The threshold is one of the familiar scores; np.quantile lands between two.": 0.4,
            "The threshold is one rank too low: 38 of the 40 scores are at least 3.": 0.5,
        },
    )
    expect(
        answer(inside[inside <= 10], np.array([1.5, 2.5, 3.5]), 0.85),
        2 / 3,
        given="familiar scores 1 to 10, OOD scores [1.5, 2.5, 3.5] and tpr 0.85",
        mistakes={"At least 8.5 of the 10 must be accepted, so round up to 9.": 1 / 3},
    )


@exercise
def accept_uploads(answer: Answer) -> None:
    generator = np.random.default_rng(0)

    def logits_scoring(scores: Floats) -> Floats:
        shapes = 3 * generator.standard_normal((len(scores), 4))
        return shapes + (scores - logsumexp(shapes, axis=1))[:, None]

    calib = logits_scoring(generator.permutation(np.linspace(5, 15, 201)))
    scores = np.array([9.0, 1, 14.6, 4.5, 3, 7, 2, 4, 16, 12])
    for keep in 0.9, 0.5:
        threshold = 15 - 10 * keep  # no upload is near it, so any sound quantile will do
        expect(
            answer(calib, logits_scoring(scores), keep),
            scores >= threshold,
            given=f"ten uploads, half of them OOD, and keep {keep} (1 is accepted)",
            mistakes={
                "Both bugs are still there.": scores <= np.quantile(scores, keep),
                "The threshold still comes from the uploads. Fit it on calib.": (
                    scores >= np.quantile(scores, 1 - keep)
                ),
                "The sign is still wrong: familiar inputs have a high logsumexp.": (
                    scores <= 20 - threshold
                ),
                "A share `keep` of calib must lie above the threshold, not below it.": (
                    scores >= 20 - threshold
                ),
                "Those are the uploads that are turned away.": scores < threshold,
            },
        )


@exercise
def ood_share_of_queue(answer: Answer) -> None:
    for tpr, fpr, share in (0.95, 0.3, 0.01), (0.8, 0.1, 0.25):
        caught, needless = share * (1 - fpr), (1 - share) * (1 - tpr)
        expect(
            answer(tpr, fpr, share),
            caught / (caught + needless),
            given=f"tpr {tpr}, fpr {fpr} and ood_share {share}",
            mistakes={
                "That is the share of OOD images that are caught. The queue holds clothes too.": (
                    1 - fpr
                ),
                "That is a share of all uploads. Divide by the size of the queue.": caught,
                "The queue holds what is turned away, and fpr is the share that is accepted.": (
                    share * fpr / (share * fpr + needless)
                ),
                "That takes clothes and OOD images to be equally common.": (
                    (1 - fpr) / (2 - fpr - tpr)
                ),
                "That is the share of the queue that is clothes.": needless / (caught + needless),
            },
        )


@exercise
def pairs_won(answer: Answer) -> None:
    inside, outside = np.array([0.9, 0.4, 0.7, 0.6]), np.array([0.5, 0.1, 0.8])
    wanted = auroc(inside, outside)
    expect(
        answer(inside, outside),
        wanted,
        given="familiar scores [0.9, 0.4, 0.7, 0.6] and OOD scores [0.5, 0.1, 0.8]",
        mistakes={
            "That is how often the OOD score wins; turn the comparison round.": 1 - wanted,
            "That is the number of pairs won; divide by the number of pairs.": 12 * wanted,
        },
    )
    expect(
        answer(np.ones(3), np.array([1.0, 0.2])),
        0.75,
        given="familiar scores [1, 1, 1] and OOD scores [1, 0.2]",
        mistakes={
            "A tie counts as half a win; you gave it nothing.": 0.5,
            "A tie counts as half a win; you gave it a whole one.": 1.0,
        },
    )


@exercise
def direction_loss(answer: Answer) -> None:
    logits, labels, tau = np.array([[3.0, -4, 0], [1, 2, 2]]), np.array([2, 1]), 0.5

    def cross_entropy(scaled: Floats) -> float:
        return float(-log_softmax(scaled, axis=1)[[0, 1], labels].mean())

    direction = logits / np.linalg.norm(logits, axis=1, keepdims=True)
    wanted = cross_entropy(direction / tau)
    expect(
        answer(logits, labels, tau),
        wanted,
        given="logits [[3, -4, 0], [1, 2, 2]], labels [2, 1] and tau 0.5",
        mistakes={
            "Divide by tau; you multiplied.": cross_entropy(direction * tau),
            "tau has had no effect. Divide by it after normalising.": cross_entropy(direction),
            "Each row has a length of its own: take the norm with axis=1.": cross_entropy(
                logits / np.linalg.norm(logits) / tau
            ),
            "The logits still have their length: divide by it.": cross_entropy(logits / tau),
            "Take the mean over the rows, not the sum.": 2 * wanted,
            "The loss is minus the log-probability.": -wanted,
        },
    )
    at_zero = answer(np.zeros((1, 3)), np.array([0]), tau)
    if not np.isfinite(at_zero):
        raise Wrong("A row of zeros gives 0/0. Add 1e-7 to each length.")
    expect(at_zero, np.log(3), given="a row of three zeros")
    wrong_way = answer(np.array([[1.0, 0]]), np.array([1]), 0.001)
    if not np.isfinite(wrong_way):
        raise Wrong("At tau = 0.001 the softmax overflows or reaches 0. Use log_softmax.")
    # The 1e-7 may be added before or after tau, which shows in the fourth digit.
    expect(wrong_way, 1000, given="logits [[1, 0]], label 1 and tau 0.001", tolerance=2e-4)


@exercise
def confidence_ceiling(answer: Answer) -> None:
    for classes, tau in ((10, 1.0), (2, 0.5), (100, 0.2)):
        one_hot = np.eye(classes)[0]
        centred = one_hot - one_hot.mean()
        expect(
            answer(classes, tau),
            softmax(centred / np.linalg.norm(centred) / tau)[0],
            given=f"{classes} classes and tau {tau:g}",
            mistakes={
                "That spends the whole length on the winner. Pushing the losers below zero "
                "widens the gap.": softmax(one_hot / tau)[0],
            },
        )
