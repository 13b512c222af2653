"""Notebooks run alone, outside the checkout, with a package that was really installed."""

import zipfile
from concurrent.futures import ThreadPoolExecutor

import nbformat

from _ext.repository import Repository
from _ext.stamp import stamp
from tests.book import NOTEBOOKS, ROOT, git, read

CHAPTER = ROOT / "chapters" / "04_thresholds.ipynb"
# A last cell, in a function so as to leave the notebook's names alone.
MOVE_EVERY_CONTROL = """
def _move_every_control():
    import gc, ipywidgets
    from heldout.book.drawing import Drawing

    drawings = [each for each in gc.get_objects() if type(each) is Drawing and each.controls]
    boxes = [each for each in gc.get_objects() if type(each) is ipywidgets.VBox]
    boxes = [box for box in boxes if "ho-figure" in box.children[-1].value]  # not an upload button
    assert len(drawings) == len(boxes)
    for drawing in drawings:
        again = drawing.html(drawing.frame(drawing.start))
        stale = f"A later cell has changed what {drawing.draw.__name__} draws."
        assert any(again in box.children[-1].value for box in boxes), stale
    for *controls, picture in (box.children for box in boxes):
        pictures = {picture.value}
        for control in controls:
            for control.index in (0, len(control.options) - 1):
                pictures.add(picture.value)
        assert len(pictures) > 1 and all("<svg" in each for each in pictures)

_move_every_control()
"""


def faults(cells):
    """Errors, and warnings, which a reader would see."""
    return [
        output.get("text") or f"{output.ename}: {output.evalue}\n{output.traceback[-2]}"
        for cell in cells
        for output in cell.outputs
        if output.output_type == "error" or output.get("name") == "stderr"
    ]


def test_a_lone_notebook_installs_the_package_and_nothing_else(
    colab, copy_of_the_repository, tmp_path
):
    folder, commit = copy_of_the_repository
    lone = tmp_path / CHAPTER.name
    stamp(CHAPTER, lone, Repository(folder.as_uri(), commit))
    (tmp_path / "heldout").mkdir()  # as when a reader has cloned the repository beside it
    before = colab.packages()
    for as_in_colab in "ipywidgets==7.7.", "ipython==7.34.":
        assert any(name.startswith(as_in_colab) for name in before)

    cells = colab.execute(lone)
    assert faults(cells) == []
    assert "t* = 0.1" in str([cell.outputs for cell in cells])
    (changed,) = colab.packages() ^ before
    assert changed.startswith("heldout==")


def install_cell_alone(folder, source=""):
    notebook = read(CHAPTER)
    notebook.cells = notebook.cells[:1]
    notebook.cells[0].source = notebook.cells[0].source.replace('= ""', f"= {source!r}")
    nbformat.write(notebook, folder / "alone.ipynb")
    return folder / "alone.ipynb"


def test_with_no_address_the_cell_says_what_to_do(colab, tmp_path):
    before = colab.packages()
    (fault,) = faults(colab.execute(install_cell_alone(tmp_path)))
    assert "Set SOURCE above" in fault and colab.packages() == before


def test_a_failed_install_shows_what_pip_said(colab, tmp_path):
    gone = f"git+{(tmp_path / 'gone').as_uri()}"
    (fault,) = faults(colab.execute(install_cell_alone(tmp_path, gone)))
    assert f"Could not install {gone}" in fault and "git clone" in fault


def test_a_wheel_is_whole_and_runs_every_notebook(colab, copy_of_the_repository, tmp_path):
    folder, _ = copy_of_the_repository
    colab.pip("wheel", "--no-deps", "--wheel-dir", tmp_path, folder)
    (wheel,) = tmp_path.glob("heldout-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {f"lib/{name}" for name in archive.namelist() if name.startswith("heldout/")}
        (metadata,) = (archive.read(n).decode() for n in archive.namelist() if "METADATA" in n)
    assert packed == set(git(folder, "ls-files", "lib").splitlines())
    assert "lib/heldout/book/static/blocks.css" in packed
    assert "CC-BY-SA-3.0" in metadata and "ood-LICENSE.txt" in metadata
    assert [name for name in packed if name.endswith((".js", "sphinx.py"))] == []

    before = colab.packages()
    colab.pip("install", f"{wheel}[book]")  # with its dependencies, which the old ones satisfy
    assert before < colab.packages()

    def run(path):
        notebook = read(path)
        notebook.cells.append(nbformat.v4.new_code_cell(MOVE_EVERY_CONTROL))
        nbformat.write(notebook, tmp_path / path.name)
        return [f"{path.stem}: {fault}" for fault in faults(colab.execute(tmp_path / path.name))]

    with ThreadPoolExecutor(2) as pool:
        found = [fault for of_one in pool.map(run, NOTEBOOKS) for fault in of_one]
    assert not found, "\n".join(found)
