"""One matplotlib panel in the book's style, and its conversion to inline SVG."""

import io
import re
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, NullLocator, StrMethodFormatter

from ..plots import COLOURS

_STYLE: dict[str, Any] = {
    "font.size": 10,
    "text.color": COLOURS["ink"],
    "text.parse_math": False,  # a class may be called "$x$"
    "axes.prop_cycle": f"cycler(color={[COLOURS[c][1:] for c in ('cool', 'warm', 'muted')]})",
    "axes.edgecolor": COLOURS["muted"],
    "axes.labelcolor": COLOURS["ink"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlepad": 10,
    "axes.titley": 1.0,  # a fixed place saves measuring every label in every frame
    "axes.axisbelow": True,
    "grid.color": COLOURS["faint"],
    "xtick.color": COLOURS["muted"],
    "ytick.color": COLOURS["muted"],
    "xtick.labelsize": 9.5,
    "ytick.labelsize": 9.5,
    "legend.frameon": False,
    "legend.fontsize": 9.5,
    "legend.handlelength": 1.3,
    "legend.borderaxespad": 0.2,
    "legend.labelspacing": 0.35,
    "lines.linewidth": 1.8,
    "image.interpolation": "none",
    "svg.fonttype": "none",
    "svg.hashsalt": "heldout",
}
_LEFT, _RIGHT, _BOTTOM, _TOP = 0.68, 0.22, 0.52, 0.36  # inches
_VARIABLES = {colour: f"var(--ho-{name})" for name, colour in COLOURS.items()}


def book_style() -> AbstractContextManager[None]:
    return matplotlib.style.context(_STYLE, after_reset=True)


def new_panel(size: tuple[float, float]) -> Axes:
    """Axes on a figure of their own, with fixed margins so that nothing jumps between frames."""
    width, height = size
    figure = Figure(figsize=size)
    figure.subplots_adjust(_LEFT / width, _BOTTOM / height, 1 - _RIGHT / width, 1 - _TOP / height)
    return figure.add_subplot()


def to_svg(ax: Axes, uid: str) -> str:
    """The panel as SVG whose ids start with `uid` and whose colours follow the page's theme."""
    figure = ax.figure
    assert isinstance(figure, Figure)
    for axis in (axis for each in figure.axes for axis in (each.xaxis, each.yaxis)):
        if axis.get_scale() == "log":
            axis.set_minor_locator(NullLocator())
        if isinstance(axis.get_major_formatter(), LogFormatter):
            axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", transparent=True)

    svg = buffer.getvalue()
    svg = svg[svg.index("</metadata>") + len("</metadata>") :]
    svg = re.sub(r"<style.*?</style>|<!--.*?-->", "", svg, flags=re.DOTALL)
    referenced = set(re.findall(r'(?:url\(|href=")#([\w-]+)', svg))
    svg = re.sub(r"<[^>]*>", lambda tag: _tidy_tag(tag[0], uid, referenced), svg)
    width, height = figure.get_size_inches() * 72
    root = f'<svg viewBox="0 0 {width:g} {height:g}" style="max-width: {width * 1.4:.0f}px">'
    return root + re.sub(r">\s+<", "><", svg).strip()


def _tidy_tag(tag: str, uid: str, referenced: set[str]) -> str:
    tag = re.sub(r"\s+", " ", tag)
    tag = re.sub(
        r' id="([^"]*)"', lambda m: f' id="{uid}{m[1]}"' if m[1] in referenced else "", tag
    )
    tag = re.sub(r'(url\(|href=")#', rf"\1#{uid}", tag)
    tag = re.sub(r"#[0-9a-f]{6}\b", lambda m: _VARIABLES.get(m[0], m[0]), tag)
    tag = re.sub(r"font-family: [^;\"]*;? ?", "", tag)
    # An image's transform multiplies its pixel counts, so it needs every digit.
    return tag if tag.startswith("<image") else re.sub(r"(\.\d\d)\d+", r"\1", tag)
