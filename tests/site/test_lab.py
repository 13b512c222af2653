"""A chapter in a real JupyterLab on loopback, as a reader uses it."""

import shutil

from playwright.sync_api import expect

from tests.book import ROOT
from tests.lab import running_lab

PATIENCE = 120_000  # milliseconds
CHANGE_THE_PRICE = """() => {
  const cells = jupyterapp.shell.currentWidget.content.widgets;
  const source = cells.find((cell) => cell.model.sharedModel.source.includes("miss = 1, 9"));
  source.model.sharedModel.source = source.model.sharedModel.source.replace("1, 9", "1, 19");
}"""
SAVED_FORM = "JSON.stringify(jupyterapp.shell.currentWidget.content.model.toJSON())"


def test_a_chapter_follows_a_new_price_and_its_slider_redraws(browser, tmp_path):
    chapter = tmp_path / "04_thresholds.ipynb"
    shutil.copy(ROOT / "chapters" / chapter.name, chapter)
    with running_lab(chapter) as address:
        page = browser.new_page(viewport={"width": 1300, "height": 1800})
        page.set_default_timeout(PATIENCE)
        page.goto(address)
        page.get_by_text("| Idle").wait_for()
        expect(page.locator(".jp-InputPlaceholder").nth(1)).to_contain_text("@title")
        page.evaluate(CHANGE_THE_PRICE)
        assert page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')") is True
        notebook = page.evaluate(SAVED_FORM)
        assert "t = 0.5: 379" in notebook and "t = 0.05: 131" in notebook

        page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(4)")
        figure = page.locator(".widget-vbox").first
        expect(figure.locator(".ho-readout")).to_contain_text("At t = 0.5,", timeout=PATIENCE)
        before = figure.locator(".ho-panels").inner_html()
        figure.locator(".noUi-handle").press("Home")
        expect(figure.locator(".ho-readout")).not_to_contain_text("At t = 0.5,", timeout=PATIENCE)
        assert figure.locator(".ho-panels").inner_html() != before
