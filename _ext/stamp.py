"""A copy of a notebook that works alone, away from the repository, as it must in Colab."""

import json
import re
from pathlib import Path

import nbformat

from heldout.book.links import ADDRESS_OF_PAGES

from .repository import Repository

_BLANK = 'SOURCE = ""'
_LINK_TO_A_PAGE = re.compile(r"\]\((\w+)\.(?:ipynb|md)(?=[#)])")
_IMPORT_CHECK = "from heldout.book import check\n"
# To a bare ModuleNotFoundError, Colab adds the advice to install the package by its name.
_IMPORT_CHECK_OR_EXPLAIN = f"""try:
    {_IMPORT_CHECK}except ModuleNotFoundError:
    raise RuntimeError("Run all cells first: the top one installs the book.") from None
"""


def stamp(notebook_path: Path, target: Path, repository: Repository) -> None:
    """Write the notebook to `target` with its install cell filled in, and its links to the site."""
    notebook = nbformat.read(notebook_path, as_version=4)
    install = notebook.cells[0]
    if _BLANK not in install.source:
        raise ValueError(f"{notebook_path} must start with the install cell. Copy a chapter's.")
    install.source = install.source.replace(_BLANK, f"SOURCE = {json.dumps(repository.pip_source)}")
    pages = f"{repository.site}/chapters" if repository.site else None
    if pages:
        install.source += f'\n\nimport os\n\nos.environ["{ADDRESS_OF_PAGES}"] = {json.dumps(pages)}'
    for cell in notebook.cells[1:]:
        if "exercise" in cell.metadata.get("tags", []):
            cell.source = cell.source.replace(_IMPORT_CHECK, _IMPORT_CHECK_OR_EXPLAIN)
        elif cell.cell_type == "markdown" and pages:
            cell.source = _LINK_TO_A_PAGE.sub(rf"]({pages}/\1.html", cell.source)
    nbformat.write(notebook, target)
