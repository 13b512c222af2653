"""A copy of a notebook that works alone, away from the repository, as it must in Colab."""

import json
import re
from pathlib import Path

import nbformat

from .repository import Repository

_BLANK = 'SOURCE = ""'
_LINK_TO_A_PAGE = re.compile(r"\]\((\w+)\.(?:ipynb|md)(?=[#)])")


def stamp(notebook_path: Path, target: Path, repository: Repository) -> None:
    """Write the notebook to `target` with its install cell filled in, and its links to the site."""
    notebook = nbformat.read(notebook_path, as_version=4)
    install = notebook.cells[0]
    if _BLANK not in install.source:
        raise ValueError(f"{notebook_path} must start with the install cell. Copy a chapter's.")
    install.source = install.source.replace(_BLANK, f"SOURCE = {json.dumps(repository.pip_source)}")
    for cell in notebook.cells[1:]:
        if cell.cell_type == "markdown" and repository.site:
            cell.source = _LINK_TO_A_PAGE.sub(rf"]({repository.site}/chapters/\1.html", cell.source)
    nbformat.write(notebook, target)
