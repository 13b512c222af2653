"""Serve the built site to this computer alone. A page opened as a file cannot start Python.

Usage: ``python -m _ext.serve [PORT]``
"""

import contextlib
import functools
import sys
import threading
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

SITE = Path(__file__).parents[1] / "_build" / "html"
#: A browser keeps a reader's answers by address, so it should be the same each time.
PORT = 8000


class _Handler(SimpleHTTPRequestHandler):
    # Windows takes types from its registry, and a browser refuses a module of the wrong type.
    extensions_map = {  # noqa: RUF012
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".wasm": "application/wasm",
    }

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # so that a new build shows at once
        super().end_headers()

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the reader has left the page
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextlib.contextmanager
def serving(folder: Path, port: int = 0) -> Iterator[str]:
    """The address of `folder` on loopback. Port 0 takes any that is free."""
    handler = functools.partial(_Handler, directory=str(folder))
    with ThreadingHTTPServer(("127.0.0.1", port), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def main() -> None:
    if not (SITE / "index.html").is_file():
        sys.exit("The site is not built yet. Run `make book` first.")
    port = int(sys.argv[1]) if sys.argv[1:] else PORT
    with contextlib.ExitStack() as stack, contextlib.suppress(KeyboardInterrupt):
        try:
            address = stack.enter_context(serving(SITE, port))
        except OSError as error:
            print(f"Port {port} is not free ({error.strerror}). Answers saved there will not show.")
            address = stack.enter_context(serving(SITE))
        print(f"The book is at {address}/ until you press Ctrl+C.", flush=True)
        while True:
            threading.Event().wait(1)  # Windows cannot interrupt an endless wait


if __name__ == "__main__":
    main()
