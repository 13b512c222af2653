"""Re-execute notebooks and save them with their text outputs only.

Usage: ``python -m _ext.refresh NOTEBOOK...``
"""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from heldout._core.files import atomic_write

from .guarding import guard_cell

_FOLDED_TAGS = {"hide-input", "remove-input", "remove-cell"}


def strip(notebook: NotebookNode) -> None:
    """Keep stdout, plain text and tags. Fold in JupyterLab and Colab what the site folds."""
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        cell.metadata = {"tags": tags} if tags else {}
        if cell.cell_type == "code" and _FOLDED_TAGS.intersection(tags):
            cell.metadata.update(cellView="form", jupyter={"source_hidden": True})
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                if "data" in output:
                    output.data, output.metadata = {"text/plain": output.data["text/plain"]}, {}


def refresh(path: Path) -> None:
    """A notebook that fails, or whose guards do, is left as it was."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(guard_cell(path))
    client = NotebookClient(notebook, timeout=600, kernel_name="python3", coalesce_streams=True)
    client.execute(cwd=path.parent, env={**os.environ, "TQDM_DISABLE": "1"})
    notebook.cells.pop()
    strip(notebook)
    with atomic_write(path) as file:
        file.write(f"{nbformat.writes(notebook)}\n".encode())


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print("Running", name, flush=True)
        refresh(Path(name))
