"""The Sphinx extension that makes the site: stored frames, their script, and the book's look."""

import os
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from heldout.book.output import SITE_VARIABLE, stylesheet

STATIC = Path(__file__).parent / "static"
_SCRIPTS = ("explorer.js", "search.js")


def _write_assets(app: Sphinx) -> None:
    folder = Path(app.outdir) / "_static"
    folder.mkdir(parents=True, exist_ok=True)
    sheets = [(STATIC / name).read_text(encoding="utf-8") for name in ("site.css", "reference.css")]
    css = "".join([stylesheet(), *sheets])
    (folder / "heldout.css").write_text(css, encoding="utf-8")
    for name in _SCRIPTS:
        (folder / name).write_bytes((STATIC / name).read_bytes())


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book always loads thebe, whose script throws on a page that does not use it."""
    for key in ("script_files", "css_files"):
        context[key][:] = [
            asset
            for asset in context[key]
            if "thebe" not in f"{asset.filename}{asset.attributes.get('body', '')}".lower()
        ]


def _keep_quotes_straight(app: Sphinx, domain: str, kind: str, docstring: Any) -> None:
    """Readers copy options such as "plus-one" from the API reference."""
    docstring["support_smartquotes"] = False


def setup(app: Sphinx) -> dict[str, bool]:
    os.environ[SITE_VARIABLE] = "1"
    os.environ["TQDM_DISABLE"] = "1"
    app.setup_extension("_ext.cells")
    app.setup_extension("_ext.launch")
    app.add_css_file("heldout.css", priority=900)
    for name in _SCRIPTS:
        app.add_js_file(name, loading_method="defer")
    app.connect("builder-inited", _write_assets)
    app.connect("object-description-transform", _keep_quotes_straight)
    app.connect("html-page-context", _drop_thebe, priority=900)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
