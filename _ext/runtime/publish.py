"""Putting the runtime into the built site."""

import hashlib
import shutil
import sys
from pathlib import Path

from sphinx.application import Sphinx

from heldout.data import EXAMPLE_PREDICTIONS

from . import bundle
from .clients import Unavailable
from .fetch import runtime_folder

_MISSING = (
    "Python for the browser could not be fetched. The site is built without it, so its exercises "
    "and its tool for a reader's own file will not run. Build again once a package index can be "
    "reached."
)


def publish_runtime(app: Sphinx) -> str | None:
    """Give the version of the page's bundle or, without a runtime, say so and give None."""
    folder = Path(app.outdir, "_static", "python")
    shutil.rmtree(folder, ignore_errors=True)
    try:
        shutil.copytree(runtime_folder(), folder)
    except (Unavailable, OSError) as error:
        # Last, where it will be seen, and not as a warning, which would fail the build.
        message = f"\n{error}\n\n{_MISSING}\n"
        app.connect("build-finished", lambda *_: print(message, file=sys.stderr), priority=900)
        return None
    packed = bundle.archive()
    (folder / "heldout.zip").write_bytes(packed)
    shutil.copyfile(EXAMPLE_PREDICTIONS, folder / EXAMPLE_PREDICTIONS.name)
    return hashlib.sha256(packed).hexdigest()[:12]
