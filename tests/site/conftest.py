"""The built site, served on loopback, and a browser to read it with."""

import functools
import os
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from _ext.chromium import NAMES, chromium, find_chromium
from tests.book import ROOT, build_site


@pytest.fixture(scope="session")
def site():
    """The site's folder. Building it draws every frame of every figure."""
    if built := os.environ.get("HELDOUT_SITE"):
        return Path(built)
    return build_site(ROOT)


class SilentHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def address(site):
    # Served from the parent folder, so the site must work under a sub-path.
    handler = functools.partial(SilentHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip(f"no browser on PATH (looked for {', '.join(NAMES)})")
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, address):
    """Open a page. A script error, a failed request or a third-party request fails the test."""
    faults, contexts = [], []

    def guard(route):
        if route.request.url.startswith(address + "/"):
            route.continue_()
        else:
            faults.append(f"third-party request: {route.request.url}")
            route.abort()

    def open_page(name, query="", **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.route("**/*", guard)
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
        page.goto(f"{address}/{name}.html{query}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
