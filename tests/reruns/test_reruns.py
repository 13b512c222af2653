"""Each chapter as a reader plays with it: a number is changed, and the cells below are run again.

``NAME.toml`` lists the edits. docs/writing-a-chapter.md gives the format.
"""

import os
import tomllib
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.book import CHAPTERS, read

TRY_EVERY_CONTROL = """
import ipywidgets as _widgets
for _control in list(_widgets.widgets.widget._instances.values()):
    if isinstance(_control, _widgets.SelectionSlider | _widgets.ToggleButtons):
        _start = _control.index
        for _control.index in 0, len(_control.options) - 1, _start:
            pass
_widgets.Widget.close_all()
"""


def reruns_of(path):
    listing = Path(__file__).with_name(f"{path.stem}.toml")
    return tomllib.loads(listing.read_text(encoding="utf-8"))["rerun"]


def edited(cells, rerun):
    sources = [cell.source for cell in cells]
    for old, new in rerun["change"]:
        visible = [i for i, cell in enumerate(cells) if "jupyter" not in cell.metadata]
        places = [i for i in visible for _ in range(sources[i].count(old))]
        assert len(places) == 1, f"{old!r} must stand once in the visible code"
        sources[places[0]] = sources[places[0]].replace(old, new)
    return sources


def shown(cell):
    texts = (each.get("text") or each.get("data", {}).get("text/plain") for each in cell.outputs)
    return "".join(f"{text}\n" for text in texts if text)


def played(path, folder):
    """Each rerun, with what every cell shows after it. One kernel serves them all."""
    cells = [cell for cell in read(path).cells if cell.cell_type == "code"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
    client = NotebookClient(notebook, timeout=600, kernel_name="python3")

    def run(source):
        return shown(client.execute_cell(nbformat.v4.new_code_cell(source), 0))

    last_run, page = [None] * len(cells), [""] * len(cells)
    with client.setup_kernel(cwd=folder, env={**os.environ, "OMP_NUM_THREADS": "1"}):
        for rerun in reruns_of(path):
            sources = edited(cells, rerun)
            first = next(i for i, source in enumerate(sources) if source != last_run[i])
            page[first:] = map(run, sources[first:])
            run(TRY_EVERY_CONTROL)
            last_run = sources
            yield rerun, list(page)


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_follows_its_settings(path, tmp_path):
    stored = [shown(cell) for cell in read(path).cells if cell.cell_type == "code"]
    for rerun, page in played(path, tmp_path):
        text, before = "".join(page), "".join(stored)
        assert text.count("[Figure:") == before.count("[Figure:")
        assert rerun["shows"], "say what the edit should lead to"
        for wanted in rerun["shows"]:
            assert wanted not in before, f"{wanted!r} is shown without the edit too"
            assert wanted in text, f"after {rerun['change']}:\n{text}"
        for stale in rerun.get("no_longer", []):
            assert stale in before and stale not in text, f"after {rerun['change']}:\n{text}"
