"""A recipe as a versioned JSON file. The format is described in docs/recipe.md."""

import hashlib
import json
import math
import os
from pathlib import Path
from typing import Any

from .._core.files import atomic_write
from .._core.inputs import check_option
from ..decisions.conformal import ConformalSets
from ..scaling.beta import BetaCalibrator
from ..scaling.dirichlet import DirichletCalibrator
from ..scaling.linear import LinearCalibrator
from .fitted import CALIBRATORS, Calibrator, LogProbScaling, Recipe
from .promises import Baseline, Marker, Promise

FORMAT, VERSION = "heldout-recipe", 2
_MOST_BYTES = 200 * 10**6
_NEVER = 2.0  # JSON has no infinity. On probabilities, 0, 1 and 2 do the same work.
_SINCE_VERSION_2: dict[str, Any] = {
    "headings": None,
    "priors": None,
    "answer": None,
    "targets": [],
    "baseline": None,
}


def save_recipe(recipe: Recipe, path: str | os.PathLike[str]) -> None:
    """Write `recipe` as JSON. If writing fails, a file that was already at `path` is left whole."""
    if not isinstance(recipe, Recipe):
        raise ValueError(
            f"recipe is a {type(recipe).__name__}. Pass the Recipe, and then the path."
        )
    content = _encode(recipe)
    _decode(content)  # never write what could not be read
    document = {"format": FORMAT, "version": VERSION, **content, "sha256": _checksum(content)}
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items()]
    with atomic_write(path) as file:
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode("ascii"))


def load_recipe(path: str | os.PathLike[str]) -> Recipe:
    """Read a file that `save_recipe` wrote. It holds only numbers and names: no code is run.

    Raises
    ------
    ValueError
        If the file is damaged, has been edited, or is from a newer version of the format.
    """
    source = Path(path).expanduser()
    try:
        document = json.loads(source.read_bytes()) if source.stat().st_size < _MOST_BYTES else None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or is not JSON ({error}). Save it again.") from None
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise ValueError(f"{path} is not a recipe. Pass a file that save_recipe wrote.")
    version = document.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this heldout reads up to {VERSION}. "
            "Upgrade heldout."
        )
    try:
        if version not in (1, 2) or document.pop("sha256", None) != _checksum(document):
            raise ValueError("its version or its checksum does not match")
        if version == 1:
            if document.keys() & _SINCE_VERSION_2.keys():
                raise ValueError("its version does not match its keys")
            document |= _SINCE_VERSION_2
        return _decode(document)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = str(error).rstrip(".")
        raise ValueError(f"{path} is damaged or has been edited: {cause}. Save it again.") from None


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, so that a file survives being reformatted, even 1.0 being written as 1."""
    as_floats = json.loads(json.dumps(content, allow_nan=False), parse_int=float)
    return hashlib.sha256(json.dumps(as_floats, sort_keys=True).encode()).hexdigest()


def _encode(recipe: Recipe) -> dict[str, Any]:
    priors = alarm = sets = answer = baseline = None
    if recipe.priors is not None:
        priors = {"shares": _floats(recipe.priors), "factors": _floats(recipe.prior_factors)}
    if recipe.threshold is not None and recipe.positive is not None:
        alarm = {
            "column": int(recipe.positive),
            "threshold": _finite(recipe.threshold),
            "prices": recipe.prices and _floats(recipe.prices),
        }
    if recipe.conformal and recipe.alpha is not None:
        quantiles = [min(1.0, quantile) for quantile in _floats(recipe.conformal.quantiles)]
        sets = {
            "score": recipe.conformal.score,
            "alpha": float(recipe.alpha),
            "quantiles": quantiles,
        }
    if recipe.answer_threshold is not None:
        answer = {"threshold": _finite(recipe.answer_threshold)}
    if recipe.baseline is not None:
        markers = {name: marker._asdict() for name, marker in recipe.baseline.markers.items()}
        baseline = {**vars(recipe.baseline), "markers": markers}
    return {
        "classes": list(recipe.classes),
        "headings": recipe.headings,
        "kind": recipe.kind,
        "calibration": {"method": recipe.method, **_parameters(recipe.calibrator)},
        "priors": priors,
        "alarm": alarm,
        "sets": sets,
        "answer": answer,
        "targets": [promise._asdict() for promise in recipe.promises],
        "baseline": baseline,
    }


def _parameters(fit: Calibrator) -> dict[str, Any]:
    if isinstance(fit, BetaCalibrator):
        return {name: (getattr(fit, name) + 0.0).tolist() for name in "abc"}
    if not isinstance(fit, LinearCalibrator | DirichletCalibrator):
        return {"temperature": float(fit)}
    found = {"weights": (fit.weights + 0.0).tolist(), "bias": (fit.bias + 0.0).tolist()}
    return {"input": "log_softmax", **found} if isinstance(fit, LogProbScaling) else found


def _decode(content: dict[str, Any]) -> Recipe:
    priors, alarm, sets = content["priors"], content["alarm"], content["sets"]
    headings, answer, baseline = content["headings"], content["answer"], content["baseline"]
    if sets is not None:
        check_option(sets["score"], "the sets' score", ["lac"])
    if alarm is not None:
        check_option(alarm["column"], "the alarm's column", range(len(content["classes"])))
    return Recipe(
        classes=content["classes"],
        kind=content["kind"],
        method=content["calibration"]["method"],
        calibrator=_calibrator(content["calibration"]),
        positive=alarm and int(alarm["column"]),
        threshold=alarm and _threshold(alarm["threshold"]),
        alpha=sets and sets["alpha"],
        conformal=sets and ConformalSets(_floats(sets["quantiles"])),
        answer_threshold=answer and _threshold(answer["threshold"]),
        priors=priors and _floats(priors["shares"]),
        prior_factors=priors and _floats(priors["factors"]),
        prices=alarm and alarm.get("prices") and _floats(alarm["prices"]),
        promises=tuple(map(_promise, content["targets"])),
        baseline=baseline and _baseline(baseline),
        headings=headings and tuple(map(str, headings)),
    )


def _calibrator(saved: dict[str, Any]) -> Calibrator:
    method = saved["method"]
    check_option(method, "method", CALIBRATORS)
    if method == "beta":
        return BetaCalibrator(saved["a"], saved["b"], saved["c"])
    if method == "dirichlet":
        return DirichletCalibrator(saved["weights"], saved["bias"])
    if method == "vector":
        check_option(saved.get("input"), "the input", (None, "log_softmax"))
        make = LogProbScaling if saved.get("input") else LinearCalibrator
        return make(saved["weights"], saved["bias"])
    return float(saved["temperature"])


def _promise(saved: dict[str, Any]) -> Promise:
    promise = Promise(**saved)
    return promise if promise.column is None else promise._replace(column=int(promise.column))


def _baseline(saved: dict[str, Any]) -> Baseline:
    markers = {
        name: Marker(float(each["mean"]), _floats(each["cuts"]), _floats(each["shares"]))
        for name, each in saved["markers"].items()
    }
    return Baseline(float(saved["rows"]), markers, _floats(saved["class_mix"]))


def _floats(values: Any) -> Any:
    return tuple(map(float, values))


def _finite(threshold: float) -> float:
    return min(max(0.0, float(threshold)), _NEVER)


def _threshold(saved: float) -> float:
    return math.inf if saved == _NEVER else float(saved)
