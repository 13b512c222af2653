"""The final project's three marks: for probabilities, for the alarm and for the forecast."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ... import Estimate, nll
from ..._core.inputs import Bools, Floats
from ...data.wheels import CRACKED
from ..exercises import Wrong
from ._answers import as_array
from ._railways import RECALL, Railway

#: How far an answer may trail the good solution: in NLL, in false alarms and in width.
NLL_MARGIN, COST_RATIO, WIDTH_RATIO = 0.02, 2.5, 2.0

#: A promise at 95% may fail now and then, so marking goes on until the count of failures is clear.
#: After so many railways: the most failures that pass, and the fewest that fail.
Looks = Mapping[int, tuple[int, int]]
PROMISE_LOOKS: Looks = {12: (1, 5), 24: (3, 7), 36: (6, 7)}
ONE_LONG_LOOK: Looks = {100: (11, 12)}
# More lenient, since an interval from a bootstrap holds a little less often than it says.
FORECAST_LOOKS: Looks = {12: (2, 7), 24: (5, 10), 36: (9, 10)}

_PRIORS = "Reread chapter 6, on label shift."
_CLASS_BIAS = (
    "One temperature cannot mend a bias between classes: compare how often the model names each "
    "class with how often it is true. Reread chapter 7."
)
_ADVICE = {
    "raw": "These look like the model's own probabilities, uncalibrated. Reread chapter 2.",
    "raw, adjusted": "Calibrate before you move the priors: the model is overconfident. "
    "Reread chapter 2.",
    "temperature": f"{_CLASS_BIAS} Then ask whether the file's mix of classes is the fleet's.",
    "temperature, adjusted": _CLASS_BIAS,
    "temperature, from equal priors": _CLASS_BIAS,
    "file's priors": "They look calibrated for the file, whose mix of classes is not the fleet's. "
    f"{_PRIORS}",
    "upside down": f"The ratio of priors looks upside down: it is new over old. {_PRIORS}",
    "old priors kept": "You seem to have multiplied the fleet's priors in without dividing out "
    f"those of the rows that you fitted on. {_PRIORS}",
    "constant": "They hardly depend on the scores: calibrated, but of no use. Reread chapter 3.",
    "good": "They are near, so the fit is probably unfinished or noisy: too few steps, too few "
    "rows, or too many parameters. Reread chapter 7.",
}


def numbers(got: Any, shape: tuple[int, ...], wanted: str) -> Floats:
    """`as_array`, with no NaN, which would pass every comparison in silence."""
    array = as_array(got, shape, wanted)
    if np.isnan(array).any():
        raise Wrong(f"Return {wanted}. I got NaN, as from 0/0 or the mean of nothing.")
    return array


def as_interval(got: Any) -> Floats:
    """A pair, or the ends of one of a report's estimates."""
    ends = (got.low, got.high) if isinstance(got, Estimate) else got
    return numbers(ends, (2,), "an interval, (low, high)")


def decided(failures: list[bool], looks: Looks) -> bool | None:
    """Whether so many failures pass, at the first look that is clear. None asks for more."""
    for count, (most, fewest) in looks.items():
        failed = sum(failures[:count])
        if len(failures) >= count and not most < failed < fewest:
            return failed <= most
    return None


@dataclass
class ProbsMark:
    losses: list[tuple[float, float]] = field(default_factory=list)
    first: tuple[Railway, Floats] | None = None

    def add(self, railway: Railway, got: Any, good: Floats) -> None:
        scores, labels = railway.service
        probs = numbers(got, scores.shape, "four probabilities for each row of scores")
        if probs.min() < 0 or not np.allclose(probs.sum(axis=1), 1, atol=1e-4):
            raise Wrong("These are not probabilities: none may be negative, and a row sums to 1.")
        self.first = self.first or (railway, probs)
        self.losses.append((nll(probs, labels), nll(good, labels)))

    @property
    def settled(self) -> bool:
        return len(self.losses) >= 10

    def verdict(self) -> str:
        own, good = np.mean(self.losses, axis=0)
        found = f"In service your NLL is {own:.3f}, and a good solution's is {good:.3f}."
        if own <= good + NLL_MARGIN or self.first is None:
            return found
        railway, probs = self.first
        expected, share = probs[:, CRACKED].mean(), railway.file.fleet[CRACKED]
        shortcuts = railway.shortcuts(railway.service.inputs[:3000])
        nearest = min(shortcuts, key=lambda name: np.abs(shortcuts[name] - probs[:3000]).mean())
        raise Wrong(
            f"{found} Your probabilities expect {expected:.1%} of wheels to be cracked, and "
            f"{share:.1%} are. {_ADVICE[nearest]}"
        )


@dataclass
class AlarmMark:
    looks: Looks
    #: For each railway: recall, false-alarm rate, and the good solution's false-alarm rate.
    results: list[tuple[float, float, float]] = field(default_factory=list)

    def add(self, alarm: Bools, good: Bools, cracked: Bools) -> None:
        def share(flags: Bools, among: Bools) -> float:  # counting is quicker than indexing
            return float(np.count_nonzero(flags & among) / np.count_nonzero(among))

        self.results.append((share(alarm, cracked), share(alarm, ~cracked), share(good, ~cracked)))

    @property
    def broken(self) -> list[bool]:
        return [recall < RECALL for recall, _, _ in self.results]

    @property
    def settled(self) -> bool:
        return decided(self.broken, self.looks) is not None

    def verdict(self) -> str:
        recall, cost, good = np.mean(self.results, axis=0)
        count = len(self.results)
        found = (
            f"The promise was kept on {count - sum(self.broken)} of {count} railways, with a mean "
            f"recall of {recall:.1%}. You stop {cost:.1%} of the uncracked wheels, and a good "
            f"solution stops {good:.1%}."
        )
        if cost > 0.95:
            advice = (
                "Alarming on everything keeps any promise of recall, and shuts the railway. If "
                "your threshold is -inf, it had too few cracked wheels: 29 are needed. Reread "
                "chapters 4 and 5."
            )
        elif not decided(self.broken, self.looks):
            advice = f"It should hold on about 19 in 20. {_why_broken(recall)}"
        elif cost > COST_RATIO * good:
            advice = f"That is over {COST_RATIO:g} times as many. {_why_costly(recall)}"
        elif cost > 1.3 * good:
            return (
                f"{found} That is safe, but dear. One recording from each of more wheels would "
                "cost less, also in place of `groups=`, which errs on the safe side."
            )
        else:
            return found
        raise Wrong(f"{found} {advice}")


def _why_broken(recall: float) -> str:
    if recall < 0.86:
        return (
            "The threshold is far too strict. A promise of recall needs a low rank among the "
            "cracked wheels' scores, on the same scale as the scores that it is applied to. "
            "Reread chapters 4 and 5."
        )
    if recall < 0.914:
        return (
            "You seem to aim at 90% on average, which falls short half of the time: the brief "
            "asks for 95% confidence. Reread chapter 5. If you did ask for that, count wheels, "
            "and not recordings."
        )
    return (
        "Your margin is too thin for 95% confidence. Recordings of one wheel are near copies, so "
        "count wheels, and do not let a wheel's best recording speak for it. Reread chapter 1, on "
        "groups, and chapter 5."
    )


def _why_costly(recall: float) -> str:
    if recall > 0.965:
        return (
            "You promise more than was asked. Take the strictest threshold that is still safe, "
            "and set it on one recording each of enough wheels. Reread chapter 5."
        )
    return (
        "Your recall is not high, so your score must rank the wheels badly. Put the threshold "
        "on the calibrated probability of a crack. Reread chapters 4 and 7."
    )


@dataclass
class ForecastMark:
    #: For each railway: the interval's ends, the truth, and the width of the good solution's.
    results: list[tuple[float, float, float, float]] = field(default_factory=list)

    def add(self, got: Any, truth: float, good_width: float) -> None:
        low, high = as_interval(got)
        if not -0.5 < low <= high < 1.5:
            raise Wrong(f"I expected two shares, the lower first, and got {low:g} and {high:g}.")
        self.results.append((low, high, truth, good_width))

    @property
    def missed(self) -> list[bool]:
        return [not low <= truth <= high for low, high, truth, _ in self.results]

    @property
    def settled(self) -> bool:
        return decided(self.missed, FORECAST_LOOKS) is not None

    def verdict(self) -> str:
        low, high, truth, good = np.mean(self.results, axis=0)
        count = len(self.results)
        found = (
            f"Your interval held the true precision on {count - sum(self.missed)} of {count} "
            f"railways. On average it is {100 * (high - low):.0f} points wide, and a good "
            f"solution's is {100 * good:.0f}."
        )
        centre = f"You forecast about {(low + high) / 2:.0%}, and the truth is about {truth:.0%}."
        if high - low > WIDTH_RATIO * good:
            advice = "So wide an interval is safe, but nobody can plan by it. Reread chapter 1."
        elif decided(self.missed, FORECAST_LOOKS):
            return found
        elif low > truth + 0.2:
            advice = f"{centre} Precision depends on the mix of classes. {_PRIORS}"
        elif abs((low + high) / 2 - truth) > 0.2 * truth:
            advice = (
                f"{centre} Each of the four classes raises alarms at its own rate, so give each "
                f"its share of the fleet. {_PRIORS}"
            )
        else:
            advice = (
                "It is in the right place, but too narrow. Recordings of one wheel are not "
                "independent, so resample whole wheels, and keep the middle 95%. Reread chapter "
                "1, on the bootstrap."
            )
        raise Wrong(f"{found} {advice}")
