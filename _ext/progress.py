"""The Sphinx extension that tells the first page what there is to do in each chapter."""

import json
import re
from html import escape
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from .editors import exercise_cells

_QUESTION = re.compile(r'<div class="ho-quiz[^>]* aria-labelledby="(\w+)"')
_PANEL = """<div class="ho-progress pst-js-only mathjax_ignore" role="group" data-chapters="{}"
aria-labelledby="your-progress"><p id="your-progress">Your progress</p></div>"""


def _chapters(app: Sphinx) -> list[dict[str, Any]]:
    """A chapter is a page whose name starts with its number."""
    chapters = []
    for page in sorted(app.env.found_docs):
        if number := re.match(r"\d+", page.rpartition("/")[2]):
            tree = app.env.get_doctree(page)
            html = "".join(node.astext() for node in tree.findall(nodes.raw))
            chapter = {
                "page": page,
                "number": int(number[0]),
                "title": app.env.titles[page].astext(),
                "exercises": [stub.name for _, stub in exercise_cells(tree)],
                "questions": list(dict.fromkeys(_QUESTION.findall(html))),
            }
            chapters.append(chapter)
    return chapters


def _add_panel(app: Sphinx, tree: nodes.document, page: str) -> None:
    """At the end of the section "The path", or else of the page."""
    if page != app.config.root_doc:
        return
    sections = list(tree.findall(nodes.section))
    home = next((each for each in sections if "the-path" in each["ids"]), sections[-1])
    home.append(nodes.raw("", _PANEL.format(escape(json.dumps(_chapters(app)))), format="html"))


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", _add_panel)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
