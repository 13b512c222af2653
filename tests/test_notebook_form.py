"""Notebooks are committed in a form that nbval, JupyterLab and the site can all use."""

import ast
import copy
import itertools
import re

import pytest

from _ext.cells import TITLE
from _ext.guarding import guards_of, misquoted
from _ext.refresh import strip
from tests.book import CHAPTERS, MYST_ONLY, NOTEBOOKS, PAGES, PUBLIC_MODULES, ROOT, read, tags

every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@every_notebook
def test_is_in_the_table_of_contents(path):
    assert f"chapters/{path.stem}" in PAGES


@every_notebook
def test_is_executed_and_stripped(path):
    notebook = read(path)
    stripped = copy.deepcopy(notebook)
    strip(stripped)
    assert notebook == stripped, "run `make notebooks`"
    # nbval does not compare a cell that has no count.
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1)), "run `make notebooks`"


@every_notebook
def test_no_cell_opts_out_of_nbval(path):
    assert not re.search("nbval|raises-exception", path.read_text(encoding="utf-8"), re.IGNORECASE)


@every_notebook
def test_prose_has_nothing_that_only_myst_renders(path):
    for cell in read(path).cells:
        if cell.cell_type == "markdown":
            assert not re.search(MYST_ONLY, cell.source)


@every_notebook
def test_visible_code_fits_the_page(path):
    for cell in read(path).cells:
        if cell.cell_type == "code" and "jupyter" not in cell.metadata:
            assert [line for line in cell.source.splitlines() if len(line) > 88] == []


@every_notebook
def test_holds_no_guards(path):
    """They are in guards/. A visible assert shows that two ways agree, at any setting."""
    for cell in read(path).cells[1:]:
        if cell.cell_type == "code" and "jupyter" in cell.metadata:
            assert "remove-cell" not in tags(cell)
            assert not any(
                isinstance(node, ast.Assert) for node in ast.walk(ast.parse(cell.source))
            )


@every_notebook
def test_its_guards_quote_it(path):
    assert guards_of(path)
    assert misquoted(path) == []


@every_notebook
def test_folded_cells_have_short_titles_that_differ(path):
    folded = [cell for cell in read(path).cells[1:] if "jupyter" in cell.metadata]
    titles = [cell.source.partition("\n")[0] for cell in folded]
    assert [title for title in titles if not re.fullmatch(f"{TITLE}[A-Z].{{4,49}}", title)] == []
    assert len(set(titles)) == len(titles)


@every_notebook
def test_no_cell_is_over_sixty_lines(path):
    cells = [cell.source.splitlines() for cell in read(path).cells if cell.cell_type == "code"]
    assert [lines[0] for lines in cells if len(lines) > 60] == []


@every_notebook
def test_says_at_the_top_how_to_run_it(path):
    note, model = (read(each).cells[2] for each in (path, ROOT / "chapters" / "index.ipynb"))
    assert note.source == model.source and tags(note) == {"how-to-run", "remove-cell"}
    assert "Run All Cells" in note.source


@every_notebook
def test_starts_with_the_same_install_cell(path):
    first, model = (read(each).cells[0] for each in (path, ROOT / "chapters" / "index.ipynb"))
    assert first.source == model.source and tags(first) == {"install", "remove-cell"}


@every_notebook
def test_imports_only_public_names(path):
    """Readers keep their copies, which must go on working with later releases."""
    public = {module.__name__: module.__all__ for module in PUBLIC_MODULES}
    code = "\n".join(cell.source for cell in read(path).cells if cell.cell_type == "code")
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("heldout"):
            assert {alias.name for alias in node.names} <= set(public[node.module])
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "heldout":
            assert node.attr in public["heldout"]


@pytest.mark.parametrize("pair", [*itertools.pairwise(CHAPTERS)], ids=lambda pair: pair[0].stem)
def test_a_chapter_leads_to_the_next(pair):
    ending = next(cell for cell in read(pair[0]).cells if cell.source.startswith("## Where next"))
    assert f"]({pair[1].name})" in ending.source
