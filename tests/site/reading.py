"""What the browser tests share."""

import re
from pathlib import Path

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True}
PATIENCE = 120_000  # milliseconds, for Python to start and to fit on a busy machine


def script(name):
    return (Path(__file__).parent / f"{name}.js").read_text(encoding="utf-8")


def wait_for_maths(page):
    expect(page.locator(".math mjx-container")).to_have_count(page.locator(".math").count())


def press(part, name):
    part.get_by_role("button", name=name, exact=True).click()


def write(exercise, code):
    exercise.scroll_into_view_if_needed()
    editor = exercise.locator(".cm-content")
    editor.press("ControlOrMeta+a")
    exercise.page.keyboard.insert_text(code)


def verdict(exercise):
    status = exercise.get_by_role("status")
    expect(status).to_have_text(re.compile("^[✓✗○]"), timeout=PATIENCE)
    return status.text_content()


def run(exercise, code):
    write(exercise, code)
    press(exercise, "Run")
    return verdict(exercise)
