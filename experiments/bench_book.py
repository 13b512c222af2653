"""Measure the book against its budgets. Needs Linux or macOS, Chromium, and `make book` first.

For each notebook: the time and peak memory of a run, and its slowest slider move under a kernel.
For each page: its gzipped size, and its slowest slider move in the browser.
"""

import gzip
import json
import os
import statistics
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import Page

from _ext.chromium import chromium
from experiments.common import ROOT

# Runs as a last cell. Moving a widget from Python redraws it just as a reader's drag does.
KERNEL_PROBE = """
import gc, json, resource, statistics, sys, time, ipywidgets
medians = []
for slider in [w for w in gc.get_objects() if type(w) is ipywidgets.SelectionSlider]:
    moves = []
    for index in [i for i in range(len(slider.options)) if i != slider.index][:7]:
        start = time.perf_counter()
        slider.index = index
        moves.append(time.perf_counter() - start)
    medians.append(statistics.median(moves))
unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
print(json.dumps([peak, max(medians, default=0)]))
"""
# Reading a box forces the layout, so that it is timed too.
BROWSER_PROBE = """slider => Array.from({length: Number(slider.max) + 1}, (_, index) => {
  const start = performance.now();
  slider.value = index;
  slider.dispatchEvent(new Event("input", {bubbles: true}));
  document.body.getBoundingClientRect();
  return performance.now() - start;
})"""


def run_notebook(path: Path) -> str:
    """Three table cells: the time with the kernel's start, the peak memory and a slider move."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(KERNEL_PROBE))
    starts = [time.perf_counter()]
    client = NotebookClient(notebook, on_cell_start=lambda **_: starts.append(time.perf_counter()))
    client.execute(cwd=path.parent, env={**os.environ, "TQDM_DISABLE": "1"})
    peak, move = json.loads(notebook.cells[-1].outputs[-1].text)
    slider = f"{move * 1000:.0f}" if move else ""
    return f"{starts[-1] - starts[0]:.0f} | {peak / 1e6:.0f} | {slider}"


def slowest_move(page: Page, html: Path) -> float:
    page.goto(html.as_uri(), wait_until="networkidle")
    sliders = page.locator(".explorer [type=range]").all()
    return max((statistics.median(each.evaluate(BROWSER_PROBE)) for each in sliders), default=0)


def main() -> None:
    paths = [Path(name) for name in sys.argv[1:]] or sorted((ROOT / "chapters").glob("*.*"))
    runs = [run_notebook(path) if path.suffix == ".ipynb" else "| |" for path in paths]
    print(
        "| Page | Run, s | Peak, MB | Move with a kernel, ms | Gzipped, KB | Move on the site, ms |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    with chromium() as browser:
        for path, run in zip(paths, runs, strict=True):
            html = ROOT / "_build" / "html" / "chapters" / f"{path.stem}.html"
            size = len(gzip.compress(html.read_bytes()))
            move = slowest_move(browser.new_page(), html)
            print(f"| {path.stem} | {run} | {size / 1000:.0f} | {f'{move:.1f}' if move else ''} |")


if __name__ == "__main__":
    main()
