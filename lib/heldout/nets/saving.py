"""What was learned about a policy, kept with that policy in one JSON file."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.files import atomic_write
from .._core.inputs import Ints, as_numbers, check_option
from ..tta.weights import TTAWeights
from .policies import View
from .views import views_to_run

_FORMAT, _VERSION = "heldout-tta", 1


def save_tta(
    learned: TTAWeights | ArrayLike, policy: Sequence[View], path: str | os.PathLike[str]
) -> None:
    """Write `learned` and its `policy` to a JSON file, for `load_tta`.

    The net, and the `size` and `normalise` that it was run with, are not saved.

    Parameters
    ----------
    learned : the result of `heldout.fit_tta` or of `heldout.greedy_policy_search`
    policy : list of `View`
        The whole policy or pool that it was learned on.
    path : a file, which is replaced only once the new one is complete

    Examples
    --------
    >>> import tempfile
    >>> from heldout.nets import standard_policy
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_tta([0, 15], standard_policy(), f"{folder}/tta.json")
    ...     chosen, policy = load_tta(f"{folder}/tta.json")
    >>> print(chosen, policy[15])
    [ 0 15] flip_x 1
    """
    chosen = views_to_run(learned, policy)
    for index, view in enumerate(policy):
        if not isinstance(view, View):
            raise ValueError(f"policy[{index}] is a function, which JSON cannot hold. Use a View.")
    content: dict[str, Any] = {"format": _FORMAT, "version": _VERSION}
    content["policy"] = [view.steps for view in policy]
    if isinstance(learned, TTAWeights):
        content |= {
            "kind": learned.kind,
            "weights": learned.weights.tolist(),
            "choice_rows": learned.choice_rows.tolist(),
            "choice_accuracy": learned.choice_accuracy,
        }
    else:
        content |= {"kind": "search", "chosen": chosen}
    text = json.dumps(content, allow_nan=False)
    with atomic_write(path) as file:
        file.write(f"{text}\n".encode())


def load_tta(path: str | os.PathLike[str]) -> tuple[TTAWeights | Ints, list[View]]:
    """Read what `save_tta` wrote. Nothing in the file is run as code.

    Returns
    -------
    learned : `heldout.TTAWeights`, or the indices that a search chose
        Loaded weights remember their policy, and `predict_tta` refuses any other.
    policy : list of `View`
    """
    packed = Path(path).expanduser().read_bytes()
    try:
        return _parsed(json.loads(packed))
    except KeyError as error:
        cause = f"It has no {error}."
    except (ValueError, TypeError) as error:
        cause = str(error)
    raise ValueError(f"Cannot load {path} as a file that save_tta wrote. {cause}")


def _parsed(content: Any) -> tuple[TTAWeights | Ints, list[View]]:
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise ValueError(f"Its format is not {_FORMAT!r}.")
    if content["version"] != _VERSION:
        raise ValueError(f"Its version is {content['version']!r}. Upgrade heldout to read it.")
    policy = [View(steps) for steps in content["policy"]]
    check_option(content["kind"], "kind", ("aug", "class", "search"))
    if content["kind"] == "search":
        return np.array(views_to_run(content["chosen"], policy), np.intp), policy
    weights = as_numbers(content["weights"], "weights")
    if weights.ndim != 2 or weights.min() < 0 or not 0 < weights.max() < np.inf:
        raise ValueError("Its weights must be a table of finite numbers, none negative, not all 0.")
    weights.flags.writeable = False
    learned = TTAWeights(
        weights.astype(np.float64, copy=False),
        content["kind"],
        np.array(content["choice_rows"], np.intp),
        dict(content["choice_accuracy"]),
        policy_steps=tuple(view.steps for view in policy),
    )
    views_to_run(learned, policy)
    return learned, policy
