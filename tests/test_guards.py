"""A wrong claim fails the build and names its sentence. A reader never meets a guard."""

import nbformat
import pytest
import yaml
from nbclient.exceptions import CellExecutionError

from _ext.guarding import run_guards
from _ext.refresh import refresh
from tests.book import ROOT, build_site

SENTENCE = "A miss costs nine coins."
GUARDS = f"""
from _ext.guarding import guard

@guard({SENTENCE!r})
def price(miss):
    assert miss == 9
"""


def write_book(folder, miss, prose="A miss costs *nine*\n[coins](https://example.org)."):
    for name in "chapters", "guards":
        (folder / name).mkdir()
    (folder / "guards" / "page.py").write_text(GUARDS)
    cells = [
        nbformat.v4.new_markdown_cell(f"# Page\n\n{prose}"),
        nbformat.v4.new_code_cell(
            f"# @title Set the price\nmiss = {miss}", metadata={"tags": ["hide-input"]}
        ),
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    path = folder / "chapters" / "page.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    config = yaml.safe_load((ROOT / "_config.yml").read_text())
    config["sphinx"]["local_extensions"]["_ext.site"] = str(ROOT)
    (folder / "_config.yml").write_text(yaml.safe_dump(config))
    (folder / "_toc.yml").write_text("format: jb-book\nroot: chapters/page\n")
    return path


def test_a_wrong_claim_fails_the_build(tmp_path):
    write_book(tmp_path, miss=19)
    with pytest.raises(AssertionError, match=f"“{SENTENCE}” does not hold"):
        build_site(tmp_path)


def test_a_true_claim_builds_with_its_titles_and_no_guard_in_sight(tmp_path):
    write_book(tmp_path, miss=9)
    site = build_site(tmp_path)
    page = (site / "chapters" / "page.html").read_text(encoding="utf-8")
    assert "Set the price" in page and "@title" not in page and "run_guards" not in page
    assert "guard" not in (site / "_sources" / "chapters" / "page.ipynb").read_text()


def test_a_wrong_claim_is_not_saved(tmp_path):
    path = write_book(tmp_path, miss=19)
    before = path.read_bytes()
    with pytest.raises(CellExecutionError, match="assert miss == 9"):
        refresh(path)
    assert path.read_bytes() == before


def test_a_sentence_cannot_be_changed_without_its_guard(tmp_path):
    path = write_book(tmp_path, miss=9, prose="A miss costs ten coins.")
    with pytest.raises(AssertionError, match="is not on the page"):
        run_guards(path, {"miss": 9})
