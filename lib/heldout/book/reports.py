"""A recipe's report, laid out for a notebook."""

from html import escape

from matplotlib.axes import Axes

from ..plots import reliability_diagram
from ..recipe.report import Report
from .blocks import table
from .explorer import figure
from .output import show


def show_report(report: Report) -> None:
    """Show what `heldout.fit_recipe` did, its notes, its measures and two reliability diagrams."""
    notes = "".join(f"<p><b>Note.</b> {escape(note)}</p>" for note in report.notes)
    html = f'<div class="ho-note mathjax_ignore"><p>{escape(report.summary())}</p>{notes}</div>'
    show(html, "\n".join([report.summary(), *report.notes]))
    table(["", "Before", "After"], report.lines(), caption="Measured on test, with 95% intervals.")

    @figure(alt="Reliability diagrams on test, before and after calibration.")
    def before_and_after(before: Axes, after: Axes) -> str:
        for ax, name in ((before, "before"), (after, "after")):
            reliability_diagram(report.test_probs[name], report.test_labels, band=0.95, ax=ax)
            ax.set_title(name.capitalize())
        errors = (part["ECE"].value for part in (report.before, report.after))
        return "On test, ECE goes from {:.1%} to {:.1%}. The bands are 95% intervals.".format(
            *errors
        )
