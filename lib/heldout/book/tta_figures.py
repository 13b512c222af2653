"""Panels that both chapters on test-time augmentation draw."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..plots import COLOURS


def gallery(
    ax: Axes,
    images: Sequence[ArrayLike | None],
    captions: Sequence[str],
    *,
    grid: tuple[int, int],
    colours: Sequence[str] | None = None,
    lines: int = 1,
) -> None:
    """Square images, each above `lines` lines of caption, on a (rows, columns) grid.

    Colour images have their channels first. An image that is None leaves its place empty.
    """
    rows, columns = grid
    ax.figure.subplots_adjust(left=0.03, right=0.97, bottom=0.01)
    width, height = np.array(ax.bbox.size) / ax.figure.dpi * 72  # so that one unit is one point
    across, down = width / columns, height / rows
    side = min(across - 4, down - 10.5 * lines - 4)
    for place, (image, caption) in enumerate(zip(images, captions, strict=True)):
        if image is None:
            continue
        x, top = (place % columns + 0.5) * across, place // columns * down
        extent = (x - side / 2, x + side / 2, top + side, top)
        pixels = np.squeeze(image)
        if pixels.ndim == 3:
            pixels = np.moveaxis(pixels, 0, -1)
        ax.imshow(pixels, cmap="gray", vmin=0, vmax=1, extent=extent, aspect="auto")
        colour = COLOURS["ink" if colours is None else colours[place]]
        ax.text(x, top + side + 2, caption, ha="center", va="top", size=8.5, color=colour)
    ax.set(xlim=(0, width), ylim=(height, 0))
    ax.axis("off")


def gap_chart(
    ax: Axes, comparison: Mapping[str, Any], methods: Sequence[str], baseline: str, *, better: int
) -> None:
    """Each method's stored gap to `baseline`, with its interval. Grey is a tie.

    `better` is 1 for an accuracy, which is drawn in points, and -1 for a loss.
    """
    ax.figure.subplots_adjust(left=0.38)
    scale = 100 if better > 0 else 1
    for row, method in enumerate(methods):
        gap, margin = comparison[method]["minus"].get(baseline, (0, 0))
        if abs(gap) <= margin:
            colour, face = "muted", "paper"
        else:
            colour = face = "cool" if better * gap > 0 else "warm"
        ax.plot(scale * (gap + np.array([-margin, margin])), [row, row], color=COLOURS[colour])
        ax.plot(scale * gap, row, "o", color=COLOURS[colour], markerfacecolor=COLOURS[face])
    ax.axvline(0, color=COLOURS["faint"], zorder=0)
    ax.set_yticks(range(len(methods)), methods, size=9, color=COLOURS["ink"])
    ax.set_ylim(len(methods) - 0.4, -0.6)
    ax.locator_params(axis="x", nbins=4)
    ax.set_xlabel("Points (right is better)" if better > 0 else "Change (left is better)")
