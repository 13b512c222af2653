"""Reading a reader's own file of scores, and making its report, recipe and script."""

import contextlib
import io
import re
import tempfile
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import heldout
from heldout._core.progress import reporting_to

Say = Callable[[dict[str, Any]], None]

MOST_MEGABYTES = 25
MOST_SCORES = 2_000_000
USE_A_SCRIPT = "Use a random sample of the rows, or the script below, which takes far more."

# The page offers the choices as buttons, so it leaves out the sentences that name arguments.
_ADVICE = re.compile(r" (?:(?:If (?:(?!\. ).)*|Repair it), (?:or )?pass|Pass) \w+=.*", re.DOTALL)


class _TooLarge(ValueError):
    def __init__(self, name: str, found: str, most: str) -> None:
        super().__init__(f"{name} holds {found}, and this page takes {most}. {USE_A_SCRIPT}")


def _load(content: bytes, name: str, options: dict[str, Any]) -> heldout.Predictions:
    file = io.BytesIO(content)
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        megabytes = sum(entry.file_size for entry in archive.infolist()) / 1e6
        if megabytes > MOST_MEGABYTES:
            raise _TooLarge(name, f"{megabytes:,.1f} MB once unpacked", f"{MOST_MEGABYTES} MB")
    file.name = name
    data = heldout.load_predictions(file, **options)
    if data.scores.size > MOST_SCORES:
        raise _TooLarge(name, f"{data.scores.size:,} scores", f"{MOST_SCORES:,}")
    return data


def _question(notice: Warning | Exception | str) -> dict[str, Any]:
    """A report needs labels, so reading the file without any is not on offer."""
    choices = getattr(notice, "choices", ())
    offered = [each._asdict() for each in choices if each.value is not False]
    text = _ADVICE.sub("", str(notice)) if choices else str(notice)
    if offered:
        text = re.sub("^Cannot read", "A question about", text)
    if len(offered) < len(choices):
        text += " A report needs the true class of each row."
    return {"text": text, "choices": offered}


def read_file(say: Say, *, content: bytes, name: str, options: dict[str, Any]) -> dict[str, Any]:
    """What the file holds, if it can be read, and what there is to ask or to say about it."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", heldout.HeldOutWarning)
        try:
            data = _load(content, name, options)
        except ValueError as error:
            return {"refusal": _question(error), "tooLarge": isinstance(error, _TooLarge)}
    return {
        "rows": len(data.labels),
        "classes": list(data.classes),
        "kind": data.kind,
        "notes": [_question(each.message) for each in caught],
    }


def make_report(
    say: Say,
    *,
    content: bytes,
    name: str,
    source: str,
    options: dict[str, Any],
    goal: dict[str, Any],
) -> dict[str, Any]:
    """The report for this page and as a page of its own, and the recipe's file."""

    def tell(title: str, done: int, total: int | None) -> None:
        if title == "Trying methods" and total:
            say({"step": f"Comparing methods: {done} of {total} fits", "share": 0.8 * done / total})
        elif title == "Fitting the recipe" and total and done >= 2:
            say({"step": "Fitting, and measuring on test", "share": 0.7 + 0.3 * done / total})

    with warnings.catch_warnings(), reporting_to(tell):
        warnings.simplefilter("ignore")  # the report's notes say the same
        try:
            data = _load(content, name, options)
            recipe, report = heldout.fit_recipe(
                data.scores,
                data.labels,
                kind=data.kind,
                classes=data.classes,
                source=source,
                **goal,
            )
        except ValueError as error:
            return {"refusal": {"text": str(error), "choices": []}}
    with tempfile.TemporaryDirectory() as folder:
        heldout.save_recipe(recipe, Path(folder, "recipe.json"))
        saved = Path(folder, "recipe.json").read_text(encoding="utf-8")
    return {
        "html": report._repr_html_(),
        "page": report.to_html(),
        "recipe": saved,
        "script": script(name, options, goal),
    }


def script(name: str, options: dict[str, Any], goal: dict[str, Any]) -> str:
    """What gives the same recipe and report outside the page."""
    reading = "".join(f", {key}={value!r}" for key, value in options.items())
    wanted = "".join(f"    {key}={value!r},\n" for key, value in {**goal, "source": name}.items())
    return (
        "from pathlib import Path\n\nimport heldout\n\n"
        f"data = heldout.load_predictions({name!r}{reading})\n"
        "recipe, report = heldout.fit_recipe(\n"
        f"    data.scores, data.labels, kind=data.kind, classes=data.classes,\n{wanted})\n"
        "heldout.save_recipe(recipe, 'recipe.json')\n"
        "Path('report.html').write_text(report.to_html())\n"
    )
