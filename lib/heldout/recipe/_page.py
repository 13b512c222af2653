"""A report or an audit as one HTML page, for a reader who knows none of the terms."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, TypeAlias

from ..measures.reliability import CalibrationTest, ReliabilityCurve
from ._diagram import gauge_svg, reliability_svg
from ._page_style import ALONE, STYLE
from ._wording import calibration_lines, number
from .checks import Check, miscalibrated
from .estimates import Estimate
from .measuring import MEANINGS
from .promises import ERROR, MEASURES

if TYPE_CHECKING:
    from .evaluating import Evaluation
    from .report import Report

Measures: TypeAlias = dict[str, Estimate]

REPORT_TITLE, AUDIT_TITLE = "What this model can promise", "Does the model still do its job?"
_TONES = {True: "good", False: "bad", None: ""}
#: What each promise is paid for with.
_PRICES = {
    "recall": ("precision", "The price: {} of the alarms are real."),
    "precision": ("recall", "The price: {} of the real cases are caught."),
    "coverage": ("set size", "The price: {} classes on a shortlist, on average."),
    ERROR: ("answered", "The price: {} of the rows are answered."),
}
_INTERVALS = "Under each value is its 95% interval: the range in which the truth very likely lies."


def document(title: str, body: str) -> str:
    """In ASCII, so that it survives being written in any encoding."""
    page = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{ALONE}</style></head>\n"
        f"<body><main>{body}</main></body></html>\n"
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


def of_report(report: "Report", curves: dict[str, ReliabilityCurve]) -> str:
    before, after, rows = report.before, report.after, len(report.test_labels)
    lead = f"On {rows:,} test rows that played no part in the fit, {_how_right(after)}"
    if report.method != "none" and "confidence" in before:
        sure = number("confidence", before["confidence"].value)
        lead += f" Before calibration it was {sure} sure."
    milder = [note for note in report.notes if note not in report.warnings]
    steps = [sentence.replace(" >= ", " ≥ ") for sentence in report._sentences()]
    return _body(
        _header(REPORT_TITLE, report.source, _text("p", lead, "lead")),
        _section("Read this first", _list(report.warnings), "warnings bad"),
        _section("The promises", _cards(report.checks, after)),
        _section("Worth knowing", _list(milder)),
        _section("What the decisions do", _decisions_table(report, after)),
        _section("Can its probabilities be believed?", _calibration(report, curves, before, after)),
        _section("How it was made", _list(steps)),
    )


def of_evaluation(audit: "Evaluation") -> str:
    measures, labelled = audit.measures, "accuracy" in audit.measures
    lead = _text("p", audit.summary(), f"lead verdict {_TONES[audit.passed]}")
    if labelled:
        lead += _text("p", f"On these rows {_how_right(measures)}")
    else:
        lead += _text("p", "Without labels, an audit sees that something has moved, not the harm.")
    # The cards and the table of parts already show what the checks found.
    checks = [check for each in (audit, *audit.by.values()) for check in each.checks.values()]
    notes = [note for note in audit.notes if not any(c.finding in note for c in checks)]
    promises = bool(audit.checks.keys() & set(MEASURES))
    return _body(
        _header(AUDIT_TITLE, audit.source, lead),
        _section("The promises" if promises else "What has moved", _cards(audit.checks, measures)),
        _section("Part by part", _parts_table(audit)),
        _section("Worth knowing", _list(notes)),
        _section("What the decisions do", _decisions_table(audit, measures)),
        _section(
            "Can its probabilities be believed?",
            _calibration(audit, audit.curves, {}, measures) if labelled else "",
        ),
    )


def _how_right(measures: Measures) -> str:
    right = f"the model is right {number('accuracy', measures['accuracy'].value)} of the time"
    if "confidence" not in measures:
        return f"{right}."
    return f"{right}, and says it is {number('confidence', measures['confidence'].value)} sure."


def _body(*parts: str) -> str:
    """The classes keep MathJax, in a notebook, from reading a name such as $x$ as a formula."""
    classes = "ho-report mathjax_ignore tex2jax_ignore"
    return f'<style>{STYLE}</style>\n<div class="{classes}">\n' + "\n".join(parts) + "\n</div>"


def _text(tag: str, text: str, classes: str = "") -> str:
    safe = escape(text)
    return f'<{tag} class="{classes}">{safe}</{tag}>' if classes else f"<{tag}>{safe}</{tag}>"


def _header(title: str, source: str | None, lead: str) -> str:
    """Headings are roles and not tags, which would join the contents of a notebook or the book."""
    origin = "" if source is None else f'<p class="source">Source: {_text("b", source)}</p>'
    return f'<div><p class="title" role="heading" aria-level="1">{title}</p>{origin}{lead}</div>'


def _section(heading: str, content: str, classes: str = "") -> str:
    if not content:
        return ""
    title = f'<p class="heading" role="heading" aria-level="2">{heading}</p>'
    return f'<div class="{classes}">{title}{content}</div>'


def _list(items: Sequence[str]) -> str:
    return f"<ul>{''.join(_text('li', item) for item in items)}</ul>" if items else ""


def _cards(checks: dict[str, Check], measures: Measures) -> str:
    cards = "".join(_card(name, check, measures) for name, check in checks.items())
    return f'<div class="promises">{cards}</div>' if cards else ""


def _card(name: str, check: Check, measures: Measures) -> str:
    parts = [_text("p", _verdict(name, check), "verdict"), _text("p", check.claim, "claim")]
    if check.observed is not None and check.expected is not None:
        label = f"{'target' if name in MEASURES else 'was'} {number(name, check.expected)}"
        ends = number(name, check.observed.low), number(name, check.observed.high)
        parts.append(gauge_svg(check.observed, check.expected, label, ends))
    parts.append(_text("p", check.finding))
    if check.passed is not None and name in _PRICES and (price := _PRICES[name])[0] in measures:
        cost = price[1].format(number(price[0], measures[price[0]].value))
        parts.append(_text("p", cost, "aside"))
    tone = "" if _within_luck(name, check) else _TONES[check.passed]
    return f'<div class="promise {tone}">{"".join(parts)}</div>'


def _within_luck(name: str, check: Check) -> bool:
    """Whether the target was missed, though not by enough to say that the promise is broken."""
    if not check.passed or name not in MEASURES or not check.observed or check.expected is None:
        return False
    excess = check.observed.value - check.expected
    return excess > 0 if name == ERROR else excess < 0


def _verdict(name: str, check: Check) -> str:
    if check.passed is None:
        return "○ Not promised" if check.expected is None else "○ Not checked"
    if name not in MEASURES:
        return "✓ No clear change" if check.passed else "✗ Changed"
    if _within_luck(name, check):
        return "≈ Short, but within luck"
    return "✓ Met" if check.passed else "✗ Broken"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already."""
    head = "".join(f'<th scope="col">{cell}</th>' for cell in header)
    body = "".join(
        f'<tr><th scope="row">{name}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
        for name, *cells in rows
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>" if body else ""


def _name_cell(name: str, meaning: str) -> str:
    return name[0].upper() + name[1:] + _text("small", meaning)


def _value_cell(name: str, estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    value, low, high = (re.sub("^-", "−", number(name, each)) for each in estimate)
    return f"{value}<small>{low}&nbsp;to {high}</small>"


def _is_of_decisions(name: str) -> bool:
    names = list(MEANINGS)
    return names.index(name) >= names.index("alarm rate")


def _decisions_table(result: "Report | Evaluation", measures: Measures) -> str:
    rows = []
    for name, meaning in MEANINGS.items():
        if name == "worst class coverage":
            meaning += f": “{result.worst_class}”"
        if name in result.unmeasured:
            unknown = "unknown" + _text("small", result.unmeasured[name])
            rows.append((_name_cell(name, meaning), unknown))
        elif name in measures and (_is_of_decisions(name) or "accuracy" not in measures):
            rows.append((_name_cell(name, meaning), _value_cell(name, measures[name])))
    return _text("p", _INTERVALS, "aside") + _table(["Measure", "Value"], rows) if rows else ""


def _calibration(
    result: "Report | Evaluation",
    curves: dict[str, ReliabilityCurve],
    before: Measures,
    after: Measures,
) -> str:
    titles = {
        "before": "Before calibration",
        "top class": "After calibration" if before else "The top class",
        "alarm's class": f"The alarm's class, “{result.alarm_class}”",
    }
    figures = ""
    for name, curve in curves.items():
        axes = ("How sure", "How often right")
        if name == "alarm's class":
            axes = ("Its probability", "How often it is that class")
        picture = reliability_svg(curve, *axes, alt=f"Reliability diagram: {titles[name]}")
        tone = "bad" if name == "before" else "fitted"
        figures += f'<figure class="{tone}">{_text("figcaption", titles[name])}{picture}</figure>'
    stages = {"Before": before, "After": after} if before else {"Value": after}
    rows = [
        (_name_cell(name, meaning), *(_value_cell(name, s.get(name)) for s in stages.values()))
        for name, meaning in MEANINGS.items()
        if name in after and not _is_of_decisions(name)
    ]
    how = (
        "In these reliability diagrams, honest dots lie on the dashed line. Below it, the model "
        "is too sure of itself. A larger dot holds more rows, and its bar is a 95% interval."
    )
    html = _calibration_verdict(result.calibration)
    html += _text("p", how, "aside") + f'<div class="diagrams">{figures}</div>'
    html += _table(["Measure", *stages], rows)
    if tests := calibration_lines(result.calibration):
        header, *lines = ([escape(cell[0].upper() + cell[1:]) for cell in row] for row in tests)
        header[-1] = "p-value"
        html += _table(header, lines)
        html += _text("p", "A p-value near 0 says that the error is more than luck.", "aside")
    return html


def _calibration_verdict(tests: dict[str, CalibrationTest]) -> str:
    if not tests:
        return ""
    if failed := miscalibrated(tests):
        worst = number("ECE", max(tests[name].error for name in failed))
        verdict = f"Not fully: they are off by {worst} on average, which is more than luck."
        return _text("p", f"✗ {verdict}", "verdict bad")
    return _text("p", "✓ These rows show no error beyond what luck would give.", "verdict good")


def _parts_table(audit: "Evaluation") -> str:
    rows = []
    for value, part in audit.by.items():
        findings = [
            _text("span", f"{_verdict(name, check)}: {name}", "verdict bad")
            + _text("small", check.finding)
            for name, check in part.checks.items()
            if check.passed is False
        ]
        if not findings:
            shown = [name for name in part.checks if name in part.measures]
            values = ", ".join(f"{n} {number(n, part.measures[n].value)}" for n in shown)
            verdict = "✓ No check failed" if part.passed else "○ Not checked"
            findings = [_text("span", verdict, f"verdict {_TONES[part.passed]}")]
            findings.append(_text("small", values))
        name = _text("span", str(value)) + _text("small", f"{part.rows:,} rows")
        rows.append((name, "".join(findings)))
    return f'<div class="parts">{_table(["Part", "Finding"], rows)}</div>' if rows else ""
