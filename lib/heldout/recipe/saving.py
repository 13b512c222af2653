"""A recipe as a versioned JSON file. The format is described in docs/recipe.md."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from .._core.files import atomic_write
from .._core.inputs import as_class_names, as_positive, check_option
from ..decisions.conformal import ConformalSets
from ..scaling.dirichlet import DirichletCalibrator
from ..scaling.linear import LinearCalibrator
from .fitted import METHODS, Calibrator, Recipe

FORMAT, VERSION = "heldout-recipe", 1
_MOST_BYTES = 200 * 10**6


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
        if version != VERSION or document.pop("sha256", None) != _checksum(document):
            raise ValueError("its version or its checksum does not match")
        return _decode(document)
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged or has been edited: {error}. Save it again.") from None


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, so that a file survives being reformatted, even 1.0 being written as 1."""
    as_floats = json.loads(json.dumps(content, allow_nan=False), parse_int=float)
    return hashlib.sha256(json.dumps(as_floats, sort_keys=True).encode()).hexdigest()


def _encode(recipe: Recipe) -> dict[str, Any]:
    fit, alarm, sets = recipe.calibrator, None, None
    if isinstance(fit, LinearCalibrator | DirichletCalibrator):
        parameters = {"weights": (fit.weights + 0.0).tolist(), "bias": (fit.bias + 0.0).tolist()}
    else:
        parameters = {"temperature": float(fit)}
    # JSON has no infinity. On probabilities, 0 and 1 do the same work.
    if recipe.threshold is not None:
        alarm = {"column": recipe.positive, "threshold": max(0.0, float(recipe.threshold))}
    if recipe.conformal:
        quantiles = [min(1.0, quantile) for quantile in recipe.conformal.quantiles]
        sets = {"score": recipe.conformal.score, "alpha": recipe.alpha, "quantiles": quantiles}
    return {
        "classes": list(recipe.classes),
        "kind": recipe.kind,
        "calibration": {"method": recipe.method, **parameters},
        "alarm": alarm,
        "sets": sets,
    }


def _decode(content: dict[str, Any]) -> Recipe:
    classes = as_class_names(content["classes"], len(content["classes"]))
    calibration, alarm, sets = content["calibration"], content["alarm"], content["sets"]
    method = calibration["method"]
    check_option(content["kind"], "kind", ("logits", "probs"))
    check_option(method, "method", METHODS)
    calibrator: Calibrator
    if method in ("none", "temperature"):
        calibrator = as_positive(calibration["temperature"], "temperature")
    else:
        make = LinearCalibrator if method == "vector" else DirichletCalibrator
        calibrator = make(calibration["weights"], _one_a_class(calibration["bias"], classes))

    positive = threshold = alpha = conformal = None
    if alarm is not None:
        check_option(alarm["column"], "the alarm's column", range(len(classes)))
        positive, threshold = int(alarm["column"]), float(alarm["threshold"])
    if sets is not None:
        check_option(sets["score"], "the sets' score", ["lac"])
        alpha = as_positive(sets["alpha"], "alpha", below=1)
        conformal = ConformalSets(_one_a_class(sets["quantiles"], classes))
    return Recipe(
        classes, content["kind"], method, calibrator, positive, threshold, alpha, conformal
    )


def _one_a_class(values: list[float], classes: tuple[str, ...]) -> Any:
    if len(values) != len(classes):
        raise ValueError(f"it has {len(values)} numbers for {len(classes)} classes")
    return tuple(map(float, values))
