"""The report's small pictures, as SVG that takes its colours from the page."""

from html import escape

import numpy as np

from ..measures.reliability import ReliabilityCurve
from .estimates import Estimate

_LEFT, _TOP, _SIDE = 46, 8, 176


def reliability_svg(curve: ReliabilityCurve, x_label: str, y_label: str, alt: str) -> str:
    """A dot a bin, larger where it holds more rows, with a whisker for its 95% interval."""

    def x(share: float) -> str:
        return f"{_LEFT + _SIDE * share:.1f}"

    def y(share: float) -> str:
        return f"{_TOP + _SIDE * (1 - share):.1f}"

    parts = []
    for tick in (0, 0.5, 1):
        parts += [
            f'<path class="grid" d="M{x(0)} {y(tick)}H{x(1)}M{x(tick)} {y(0)}V{y(1)}"/>',
            f'<text x="{x(-0.03)}" y="{y(tick - 0.02)}" text-anchor="end">{tick:.0%}</text>',
            f'<text x="{x(tick)}" y="{y(-0.09)}" text-anchor="middle">{tick:.0%}</text>',
        ]
    parts.append(f'<path class="ideal" d="M{x(0)} {y(0)}L{x(1)} {y(1)}"/>')
    radii = 2 + 4.5 * np.sqrt(curve.count / curve.count.sum())
    bins = zip(curve.predicted, curve.observed, *curve.interval(), radii, strict=True)
    for predicted, observed, low, high, radius in bins:
        parts += [
            f'<path class="whisker" d="M{x(predicted)} {y(low)}V{y(high)}"/>',
            f'<circle cx="{x(predicted)}" cy="{y(observed)}" r="{radius:.1f}"/>',
        ]
    parts += [
        f'<text x="{x(0.5)}" y="{y(-0.19)}" text-anchor="middle">{x_label}</text>',
        f'<text transform="translate(10 {y(0.5)}) rotate(-90)" text-anchor="middle">'
        f"{y_label}</text>",
    ]
    return (
        f'<svg viewBox="0 0 240 224" role="img" aria-label="{escape(alt)}">{"".join(parts)}</svg>'
    )


def gauge_svg(observed: Estimate, expected: float, label: str, ends: tuple[str, str]) -> str:
    """An interval with its `ends` written beside it, against a tick for what was `expected`."""
    low, high = min(observed.low, expected), max(observed.high, expected)

    def x(value: float) -> float:
        return round(56 + 168 * (value - low) / (high - low), 1) if high > low else 140

    left, right, tick = x(observed.low), x(observed.high), x(expected)
    return (
        '<svg class="gauge" viewBox="0 0 280 52" aria-hidden="true">'
        '<path class="grid" d="M0 28H280"/>'
        f'<path class="span" d="M{left} 28H{right}"/>'
        f'<path class="tick" d="M{tick} 17V36"/>'
        f'<circle cx="{x(observed.value)}" cy="28" r="5"/>'
        f'<text x="{tick}" y="11" text-anchor="middle">{escape(label)}</text>'
        f'<text x="{left - 2}" y="48" text-anchor="end">{ends[0]}</text>'
        f'<text x="{right + 2}" y="48">{ends[1]}</text></svg>'
    )
