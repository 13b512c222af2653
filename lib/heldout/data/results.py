"""The stored results of the experiments that are too long for a notebook."""

import json
from typing import Any

from .._core.inputs import check_option
from .examples import FILES


def load_results(name: str) -> dict[str, Any]:
    """Read an experiment's results. The ``"command"`` entry says how to make them again."""
    check_option(name, "name", sorted(path.stem for path in FILES.glob("*.json")))
    return json.loads((FILES / f"{name}.json").read_text(encoding="utf-8"))
