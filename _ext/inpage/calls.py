"""What the page can ask of Python. Everything but a file's bytes crosses as JSON."""

import json
from collections.abc import Callable
from typing import Any

from .marking import run_exercise
from .own_file import make_report, read_file

_TASKS: dict[str, Callable[..., Any]] = {
    "exercise": run_exercise,
    "read": read_file,
    "report": make_report,
}


def answer(task: str, details: str, file: Any, say: Callable[[str], None]) -> str:
    """`file` is a JavaScript buffer, or None. `say` sends news while the task is running."""
    arguments = json.loads(details)
    if file is not None:
        arguments["content"] = file.to_bytes()
    return json.dumps(_TASKS[task](lambda news: say(json.dumps(news)), **arguments))
