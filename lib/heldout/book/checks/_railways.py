"""The hidden railways that mark the final project, and a good solution to compare with."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ... import adjust_priors, calibrate, fit_temperature, fit_vector_scaling, recall_threshold
from ..._core.inputs import Bools, Floats, Ints
from ...data import Examples
from ...data.wheels import CRACKED, WheelFile, load_wheels, true_probs, wheels_in_service

RECALL = 0.9
#: The hidden railways are numbered from here.
FIRST = 1000


@dataclass(frozen=True)
class Railway:
    """One railway's file and its wheels in service, with each stage of a good solution."""

    number: int
    released: int
    #: If given, the file holds one recording of each wheel, so many times over.
    copies: int | None = None

    @functools.cached_property
    def file(self) -> WheelFile:
        file = load_wheels(self.number)
        if self.copies is None:
            return file
        rows = np.tile(np.sort(np.unique(file.wheel, return_index=True)[1]), self.copies)
        return WheelFile(file.scores[rows], file.labels[rows], file.wheel[rows], *file[3:])

    @functools.cached_property
    def service(self) -> Examples:
        return wheels_in_service(self.number, self.released)

    @functools.cached_property
    def leaked(self) -> Bools:
        return np.isin(self.file.wheel, self.file.trained_on)

    @functools.cached_property
    def rows(self) -> dict[str, Ints]:
        # Serial numbers are drawn at random, so their last digit deals whole wheels fairly.
        digit = np.where(self.leaked, -1, self.file.wheel % 10)
        digits = {"calib": (0, 1, 2, 3), "decide": (4, 5, 6), "test": (7, 8, 9)}
        return {part: np.flatnonzero(np.isin(digit, own)) for part, own in digits.items()}

    def probs(self, scores: NDArray[np.floating]) -> Floats:
        calib = self.rows["calib"]
        labels = self.file.labels[calib]
        mended = fit_vector_scaling(self.file.scores[calib], labels)(scores)
        return adjust_priors(mended, old=np.bincount(labels) / len(labels), new=self.file.fleet)

    def suspicion(self, scores: NDArray[np.floating]) -> Floats:
        """The true chance of a crack, which stands in for stage 2 where that must be quick."""
        return true_probs(self.number, scores)[:, CRACKED]

    def threshold(self, suspicion: Floats) -> float:
        decide = self.rows["decide"]
        cracked = decide[self.file.labels[decide] == CRACKED]
        one_a_wheel = cracked[np.unique(self.file.wheel[cracked], return_index=True)[1]]
        return recall_threshold(suspicion[one_a_wheel], RECALL, rule="confident")

    def forecast_width(self, alarm: Bools) -> float:
        """Of a 95% interval for precision in service, from a bootstrap of test's wheels."""
        test = self.rows["test"]
        wheel = np.unique(self.file.wheel[test], return_inverse=True)[1]
        seen = np.zeros((wheel.max() + 1, 4))
        alarms = seen.copy()
        np.add.at(seen, (wheel, self.file.labels[test]), 1)
        np.add.at(alarms, (wheel, self.file.labels[test]), alarm[test])
        drawn = np.random.default_rng(0).integers(len(seen), size=(200, len(seen)))
        flow = self.file.fleet * alarms[drawn].sum(axis=1) / seen[drawn].sum(axis=1)
        return float(np.ptp(np.quantile(flow[:, CRACKED] / flow.sum(axis=1), [0.025, 0.975])))

    def spoilt_file(self) -> WheelFile:
        """The file with nonsense for the leaked rows' scores, which a sound answer never reads."""
        scores = np.where(self.leaked[:, None], -self.file.scores, self.file.scores)
        return self.file._replace(scores=scores)

    def shortcuts(self, scores: NDArray[np.floating]) -> dict[str, Floats]:
        """The probabilities that each classic mistake would give."""
        calib = self.rows["calib"]
        logits, labels, fleet = self.file.scores[calib], self.file.labels[calib], self.file.fleet
        mix = np.bincount(labels) / len(labels)
        raw, cooled = calibrate(scores, 1), calibrate(scores, fit_temperature(logits, labels))
        mended = fit_vector_scaling(logits, labels)(scores)
        return {
            "raw": raw,
            "raw, adjusted": adjust_priors(raw, old=mix, new=fleet),
            "temperature": cooled,
            "temperature, adjusted": adjust_priors(cooled, old=mix, new=fleet),
            "temperature, from equal priors": adjust_priors(cooled, old=[0.25] * 4, new=fleet),
            "file's priors": mended,
            "upside down": adjust_priors(mended, old=fleet, new=mix),
            "old priors kept": adjust_priors(mended, old=[0.25] * 4, new=fleet),
            "constant": np.tile(fleet, (len(scores), 1)),
            "good": adjust_priors(mended, old=mix, new=fleet),
        }


def hidden_railways(released: int = 8000) -> Iterator[Railway]:
    """Each with `released` wheels in service. Measuring recall takes more than the default."""
    return (Railway(number, released) for number in itertools.count(FIRST))
