"""Links to the book's pages that are made while a notebook runs."""

import os

#: Set by the first cell of a published notebook, which has no other pages beside it.
ADDRESS_OF_PAGES = "HELDOUT_PAGES"
_MARKDOWN_PAGES = ("api", "faq", "glossary", "references", "which_method")


def page_link(page: str, anchor: str = "") -> str:
    """The target of a Markdown link to a page, right for the site, JupyterLab and Colab.

    Examples
    --------
    >>> page_link("05_conformal", "count-the-gaps")
    '05_conformal.ipynb#count-the-gaps'
    """
    if published := os.environ.get(ADDRESS_OF_PAGES):
        target = f"{published}/{page}.html"
    else:
        target = f"{page}.md" if page in _MARKDOWN_PAGES else f"{page}.ipynb"
    return f"{target}#{anchor}" if anchor else target
