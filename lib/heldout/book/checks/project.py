"""Checks for the final project, which run each stage on railways that the reader has not seen."""

import contextlib
import io
import itertools
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..._core.inputs import Ints
from ...data.wheels import CRACKED, WheelFile, load_wheels, true_probs, wheels_in_service
from ..exercises import Answer, Wrong, exercise
from ._answers import as_booleans
from ._project_marks import (
    ONE_LONG_LOOK,
    PROMISE_LOOKS,
    AlarmMark,
    ForecastMark,
    ProbsMark,
    as_interval,
    numbers,
)
from ._railways import Railway, hidden_railways

_PARTS = ("calib", "decide", "test")
_LEAK = (
    "The vendor's model was trained on some of these wheels, and its scores flatter them. "
    "See `file.trained_on`, and reread chapter 1."
)
# A few dozen railways cannot always tell 19 in 20 from 16 in 20, but copying the rows can.
_COPIES = 12
_COUNTS_COPIES = (
    "It passed on these railways, but by luck. When I copy every recording many times, your {}, "
    "although a copy is no new evidence. Count and resample whole wheels, and not recordings. "
    "Reread chapter 1, on groups."
)


def _heard_once(answer: Answer) -> Answer:
    """The answer is called many times, so only its first call may print or warn."""
    calls = itertools.count()

    def call(*arguments: Any) -> Any:
        if next(calls) == 0:
            return answer(*arguments)
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return answer(*arguments)

    return call


def _verdict(marks: Mapping[str, ProbsMark | AlarmMark | ForecastMark], reads_leak: bool) -> str:
    """Every mark's sentences. A leak spoils them all, so it is named in place of their advice."""
    if reads_leak:
        raise Wrong(f"Your answer leans on rows that are no evidence. {_LEAK}")
    passed, failed = {}, []
    for name, mark in marks.items():
        try:
            passed[name] = mark.verdict()
        except Wrong as wrong:
            failed.append(str(wrong))
    if failed:
        already = [f"Already good: {' and '.join(passed)}."] if passed else []
        raise Wrong(" ".join([*failed, *already]))
    return " ".join(passed.values())


def _reads_leak(railway: Railway, run: Callable[[WheelFile], Any], tolerance: float) -> bool:
    """Whether spoiling the leaked rows moves the result further than a reshuffle could."""
    usual, spoilt = (
        np.asarray(run(file), dtype=float) for file in (railway.file, railway.spoilt_file())
    )
    return bool(np.abs(usual - spoilt).mean() > tolerance)


def _refuse_narrowing(once: Any, copied: Any) -> None:
    widths = [
        (high - low) / max(high + low, 1e-9) for low, high in map(as_interval, (once, copied))
    ]
    if widths[1] < 0.55 * widths[0]:
        raise Wrong(_COUNTS_COPIES.format("interval shrinks"))


def _refuse_constant(values: list[float], what: str) -> None:
    if np.ptp(values) < 0.1 * abs(np.mean(values)):
        raise Wrong(
            f"Your {what} is the same on every railway. It passes only because it was fitted to "
            "my verdicts, and a real railway gives none. Compute it from the file. Reread "
            "chapter 1, on what reusing test does."
        )


def _as_rows(got: Any, part: str, n: int) -> Ints:
    rows = np.asarray(got)
    if rows.dtype == bool and rows.shape == (n,):
        return np.flatnonzero(rows)
    if rows.size == 0:
        raise Wrong(f"{part} is empty.")
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n:
        raise Wrong(f"{part} must list row numbers, from 0 to {n - 1:,}, and not serial numbers.")
    return rows


def _mark_parts(railway: Railway, parts: dict[str, Ints]) -> dict[str, int]:
    file = railway.file
    used = np.concatenate([*parts.values()])
    if len(np.unique(used)) < len(used):
        raise Wrong("Some rows are used twice. Each part needs rows of its own. Reread chapter 1.")
    wheels = {part: np.unique(file.wheel[rows]) for part, rows in parts.items()}
    for first, second in itertools.combinations(wheels, 2):
        if shared := len(np.intersect1d(wheels[first], wheels[second])):
            raise Wrong(
                f"{shared} wheels are in both {first} and {second}, so {second} is not fresh. "
                "Deal whole wheels, and not recordings. Reread chapter 1, on groups."
            )
    if railway.leaked[used].any():
        right = file.scores.argmax(axis=1) == file.labels
        raise Wrong(
            f"The model is right on {right[railway.leaked].mean():.0%} of one kind of row, and "
            f"on {right[~railway.leaked].mean():.0%} of the rest. {_LEAK} (If you did leave them "
            "out, check that your numbers count rows of the whole file.)"
        )
    counts = {part: len(own) for part, own in wheels.items()}
    cracked = len(np.intersect1d(wheels["decide"], file.wheel[file.labels == CRACKED]))
    if cracked < 29:
        raise Wrong(
            f"decide has {cracked} cracked wheels. To promise 90% recall with 95% confidence "
            "takes at least 29, and more make it cheaper. Reread chapter 5."
        )
    for part in "calib", "test":
        if counts[part] < 130 or len(np.unique(file.labels[parts[part]])) < 4:
            raise Wrong(
                f"{part} has {counts[part]} wheels. Give it at least 130, of all four classes, "
                "or luck will decide its result. Reread chapter 1."
            )
    usable = len(np.unique(file.wheel[~railway.leaked]))
    if sum(counts.values()) < 0.8 * usable:
        raise Wrong(
            f"You use {sum(counts.values())} wheels, and {usable} are fit to use. Labels are the "
            "dear part, so give each a job. Reread chapter 1."
        )
    return counts


@exercise
def deal_rows(answer: Answer) -> str:
    answer = _heard_once(answer)
    for railway in itertools.islice(hidden_railways(), 3):
        got = answer(railway.file)
        if not isinstance(got, Mapping) or set(got) != set(_PARTS):
            raise Wrong(f"I expected a dict with the keys {_PARTS}, and got {got!r:.80}.")
        parts = {part: _as_rows(got[part], part, len(railway.leaked)) for part in _PARTS}
        counts = _mark_parts(railway, parts)
    sizes = "{calib}, {decide} and {test}".format(**counts)
    return f"Your parts hold {sizes} wheels, none shared and none known to the model."


@exercise
def service_probs(answer: Answer) -> str:
    answer, mark = _heard_once(answer), ProbsMark()
    for railway in hidden_railways():
        scores = railway.service.inputs
        mark.add(railway, answer(railway.file, railway.rows, scores), railway.probs(scores))
        if mark.settled:
            break
    leak = _reads_leak(railway, lambda file: answer(file, railway.rows, scores), 0.05)
    return _verdict({"the probabilities": mark}, leak)


@exercise
def crack_threshold(answer: Answer) -> str:
    answer, mark = _heard_once(answer), AlarmMark(ONE_LONG_LOOK)
    # True odds differ between railways only by the prior odds, so one large release serves all.
    scores, labels = wheels_in_service(0, 100_000)
    chance, cracked, thresholds = true_probs(0, scores)[:, CRACKED], labels == CRACKED, []
    base = load_wheels(0).fleet[CRACKED]
    for railway in hidden_railways():
        share = railway.file.fleet[CRACKED]
        moved = chance * (share / base)
        in_service = moved / (moved + (1 - chance) * ((1 - share) / (1 - base)))
        suspicion = railway.suspicion(railway.file.scores)
        threshold = numbers(answer(railway.file, railway.rows, suspicion), (), "one threshold")
        thresholds.append(float(threshold))
        mark.add(in_service >= threshold, in_service >= railway.threshold(suspicion), cracked)
        if mark.settled:
            break

    def alarms(file: WheelFile) -> Any:
        return in_service >= answer(file, railway.rows, railway.suspicion(file.scores))

    verdict = _verdict({"the alarm": mark}, _reads_leak(railway, alarms, 0.4))
    _refuse_constant(thresholds, "threshold")
    return verdict


@exercise
def forecast_precision(answer: Answer) -> str:
    answer, mark = _heard_once(answer), ForecastMark()
    for railway in hidden_railways(released=25_000):
        suspicion, (scores, labels) = railway.suspicion(railway.file.scores), railway.service
        threshold = railway.threshold(suspicion)
        alarm = suspicion >= threshold
        truth = np.mean(labels[railway.suspicion(scores) >= threshold] == CRACKED)
        got = answer(railway.file, railway.rows, alarm)
        mark.add(got, float(truth), railway.forecast_width(alarm))
        if mark.settled:
            break

    def forecast(file: WheelFile, rows: dict[str, Ints] = railway.rows) -> Any:
        return as_interval(answer(file, rows, railway.suspicion(file.scores) >= threshold))

    verdict = _verdict({"the forecast": mark}, _reads_leak(railway, forecast, 0.05))
    _refuse_constant([low + high for low, high, *_ in mark.results], "interval")
    copies = (replace(railway, copies=n) for n in (1, _COPIES))
    _refuse_narrowing(*(forecast(each.file, each.rows) for each in copies))
    return verdict


def _three_things(got: Any) -> tuple[Any, Any, Any]:
    if not isinstance(got, tuple | list) or len(got) != 3:
        raise Wrong(f"I expected three things, probs, alarm and (low, high), and got {got!r:.80}.")
    return got[0], got[1], got[2]


@exercise
def whole_job(answer: Answer) -> str:
    answer = _heard_once(answer)
    probs_mark, alarm_mark, forecast_mark = ProbsMark(), AlarmMark(PROMISE_LOOKS), ForecastMark()
    thresholds = []
    for railway in hidden_railways(released=25_000):
        file, (scores, labels) = railway.file, railway.service
        probs, flags, interval = _three_things(answer(file, scores))
        good_probs = railway.probs(np.concatenate([file.scores, scores]))
        probs_mark.add(railway, probs, good_probs[len(file.labels) :])
        alarm = as_booleans(flags, labels.shape, "an alarm of True or False for each row")
        cracked = labels == CRACKED
        good = good_probs[:, CRACKED] >= railway.threshold(good_probs[:, CRACKED])
        good_in_file, good_in_service = np.split(good, [len(file.labels)])
        alarm_mark.add(alarm, good_in_service, cracked)
        thresholds.append(np.asarray(probs)[alarm, CRACKED].min(initial=1.0))
        precision = cracked[alarm].sum() / max(alarm.sum(), 1)
        forecast_mark.add(interval, precision, railway.forecast_width(good_in_file))
        if probs_mark.settled and alarm_mark.settled and forecast_mark.settled:
            break

    def outputs(file: WheelFile) -> Any:
        probs, alarm, _ = answer(file, scores)
        return np.column_stack([probs, alarm])

    verdict = _verdict(
        {"the probabilities": probs_mark, "the alarm": alarm_mark, "the forecast": forecast_mark},
        _reads_leak(railway, outputs, 0.1),
    )
    _refuse_constant(thresholds, "threshold")
    _refuse_constant([low + high for low, high, *_ in forecast_mark.results], "interval")
    once, copied = (answer(replace(railway, copies=n).file, scores) for n in (1, _COPIES))
    _refuse_narrowing(once[2], copied[2])
    same_split = np.allclose(once[0], copied[0], atol=0.01)
    if same_split and np.mean(copied[1]) < 0.9 * np.mean(once[1]):
        raise Wrong(_COUNTS_COPIES.format("threshold grows bolder"))
    return verdict
