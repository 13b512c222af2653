"""Checks for the chapter on the reader's own model."""

import numpy as np

from ... import calibrate
from ..exercises import Answer, exercise, expect


@exercise
def label_indices(answer: Answer) -> None:
    names, classes = ["owl", "cat", "owl", "ant"], ["owl", "bee", "cat", "ant"]
    expect(
        answer(names, classes),
        [0, 2, 0, 3],
        given=f"names {names} and classes {classes}",
        mistakes={
            "That numbers the names that occur; number them by classes.": [2, 1, 2, 0],
            "That sorts the classes; keep their order.": [3, 2, 3, 0],
        },
    )


@exercise
def simplest_within_noise(answer: Answer) -> None:
    # Rows differ a lot, and each method's gap from the last has a standard error of 0.01.
    rows, wiggle = np.linspace(1, 9, 100), np.tile([0.1, -0.1], 50)
    for gaps, wanted in (([0.05, 0.004], 1), ([0.05, 0.015], 2), ([0.007, 0.004], 0)):
        losses = np.array([*(rows + gap + wiggle for gap in gaps), rows])
        expect(
            answer(losses),
            wanted,
            given=f"methods that trail the last by {gaps}, each with a standard error of 0.01",
            mistakes={
                "Use the differences from the best, divide by sqrt(n), and compare with <=.": 0,
                "That is the best method, but a simpler one is within the noise.": 2,
                "Take the first method that is within one standard error.": 1,
            },
        )


@exercise
def alarms_from_json(answer: Answer) -> None:
    logits = np.array([[4.0, 0, 1], [6, 1, -3], [0, 5, 0], [9, -2, 0], [2, 0.5, 2], [0, -4, 1]])
    for temperature, column, threshold in ((4.0, 1, 0.17), (0.5, 2, 0.3)):
        saved: dict[str, object] = {
            "kind": "logits",
            "calibration": {"method": "temperature", "temperature": temperature},
            "alarm": {"column": column, "threshold": threshold},
        }
        expect(
            answer(saved, logits),
            calibrate(logits, temperature)[:, column] >= threshold,
            given=f"six rows, T = {temperature:g}, column {column} and threshold {threshold}",
            mistakes={
                "Divide by the temperature first.": calibrate(logits, 1)[:, column] >= threshold,
                "Compare a probability, not a logit.": logits[:, column] / temperature >= threshold,
            },
        )
    saved["alarm"] = {"column": 0, "threshold": 0.5}
    expect(
        answer(saved, np.zeros((1, 2))),
        [True],
        given="a probability equal to the threshold",
        mistakes={"The alarm is raised at the threshold too: use >=.": [False]},
    )
