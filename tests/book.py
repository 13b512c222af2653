"""The book's pages and notebooks, as the tests find them."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import yaml

import heldout.book
import heldout.data
import heldout.nets
import heldout.plots

PUBLIC_MODULES = [heldout, heldout.plots, heldout.nets, heldout.data, heldout.book]
ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted((ROOT / "chapters").glob("*.ipynb"))
CHAPTERS = [path for path in NOTEBOOKS if path.name[0].isdigit()]
MYST_ONLY = r"(?m)```\{|^:::|\{[\w:]+\}`|\[\^\w+\]|\]\{\."

_toc = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [_toc["root"], *(page["file"] for part in _toc["parts"] for page in part["chapters"])]
LIVE_PAGES = [PAGES[0], *(f"chapters/{path.stem}" for path in CHAPTERS)]


def read(path):
    return nbformat.read(path, as_version=4)


def tags(cell):
    return set(cell.metadata.get("tags", []))


def build_site(folder, output=None):
    """Do as `make book` does, and give the site's folder."""
    jupyter_book = shutil.which("jupyter-book", path=Path(sys.executable).parent)
    command = [jupyter_book, "build", folder, "--all", "--warningiserror", "--keep-going"]
    output = output or folder
    build = subprocess.run([*command, "--path-output", output], capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    return output / "_build" / "html"


def git(folder, *arguments):
    identity = ["-c", "user.name=Held Out", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def commit_all(folder):
    """Make `folder` a repository, and give its one commit."""
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--allow-empty", "--message=The book")
    return git(folder, "rev-parse", "HEAD")
