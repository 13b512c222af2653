"""axe-core over our own content, which is the article. The page around it is the theme's."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.book import PAGES
from tests.site.reading import wait_for_maths

UNFOLD = """article => {
  article.querySelectorAll("details").forEach((each) => (each.open = true));
  article.querySelectorAll(".ho-quiz > div > p").forEach((each) => (each.style.display = "block"));
}"""


def serious_findings(page):
    # Preloading asks for a stylesheet's @import from the wrong folder.
    options = {"resultTypes": ["violations"], "preload": False}
    violations = Axe().run(page, "article.bd-article", options).response["violations"]
    return [
        f"{violation['id']}: {node['html'][:120]} {node['failureSummary'][:250]}"
        for violation in violations
        for node in violation["nodes"][:3]
        if violation["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
@pytest.mark.parametrize("name", PAGES)
def test_has_no_serious_finding(visit, name, scheme, width):
    page = visit(name, color_scheme=scheme, viewport={"width": width, "height": 800})
    expect(page.locator("html")).to_have_attribute("data-theme", scheme)
    wait_for_maths(page)
    page.locator("article.bd-article").evaluate(UNFOLD)
    page.wait_for_timeout(700)  # the theme marks what scrolls, a moment after any change
    assert serious_findings(page) == []


def test_the_check_can_fail(browser):
    page = browser.new_page()
    page.set_content('<article class="bd-article"><p style="color: #ddd">Faint.</p></article>')
    assert serious_findings(page)[0].startswith("color-contrast")
