"""A chapter on paper, printed from the dark theme."""

import re

import pytest
from playwright.sync_api import expect

from tests.site.reading import script, wait_for_maths, write

A4 = {"width": 718, "height": 1047}  # within margins of 1 cm


@pytest.fixture(scope="module")
def page(stay):
    page = stay("chapters/04_thresholds", color_scheme="dark", viewport=A4)
    wait_for_maths(page)
    write(page.locator(".ho-exercise").first, "mine = " + "1 + " * 60 + "1")
    page.locator(".ho-fold").evaluate_all("all => all.forEach(each => each.open = true)")
    page.emulate_media(media="print")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    return page


def brightness(part, paint="color"):
    colour = part.evaluate("(part, paint) => getComputedStyle(part)[paint]", paint)
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / (3 * 255)


@pytest.mark.parametrize(
    "selector",
    [".bd-article section > p", ".ho-readout", ".ho-table td", ".highlight .n", ".ho-quiz"],
)
def test_text_is_dark(page, selector):
    assert brightness(page.locator(selector).first) < 0.35


def test_figures_are_dark_and_whole(page):
    assert brightness(page.locator(".ho-panels text").first, "fill") < 0.5
    for figure in page.locator(".ho-figure").all():
        expect(figure).to_have_css("break-inside", "avoid")
        assert figure.bounding_box()["height"] < A4["height"]


def test_no_code_formula_or_table_is_cut_off(page):
    parts = page.locator(".bd-article :is(pre, div.math mjx-container, .ho-table > div)")
    assert parts.evaluate_all(script("cut_off")) == []
    expect(page.locator(".ho-code:visible").first).to_contain_text("mine = 1 + 1")


def test_the_chosen_option_is_the_darkest(page):
    buttons = page.locator(".ho-buttons").first
    chosen, other = (
        buttons.locator(f"input{s} + span").first for s in (":checked", ":not(:checked)")
    )
    assert brightness(chosen) < brightness(other)
    expect(chosen).to_have_css("font-weight", "700")


def test_the_screen_is_dark_again_after_printing(visit):
    page = visit("chapters/glossary", color_scheme="dark")
    page.evaluate(
        "void (onbeforeprint = () => (window.inked = document.documentElement.dataset.theme))"
    )
    assert page.pdf(page_ranges="1").startswith(b"%PDF")
    assert page.evaluate("inked") == "light"
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
