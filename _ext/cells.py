"""The Sphinx extension that readies a notebook for the build: its cells' titles and its guards."""

from pathlib import Path

import nbformat
from sphinx.application import Sphinx

from .guarding import guard_cell

#: Starts a folded cell. Colab shows what follows, and JupyterLab shows the whole line.
TITLE = "# @title "


def _prepare(app: Sphinx, page: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(page))
    if path.suffix != ".ipynb":
        return
    notebook = nbformat.reads(source[0], as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.source.startswith(TITLE):
            title, _, code = cell.source.removeprefix(TITLE).partition("\n")
            cell.source = code.lstrip("\n")
            prompt = f"Code: {title}"
            cell.metadata["mystnb"] = {"code_prompt_show": prompt, "code_prompt_hide": prompt}
    notebook.cells.append(guard_cell(path))
    source[0] = nbformat.writes(notebook)


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("_ext.reference")
    app.connect("source-read", _prepare)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
