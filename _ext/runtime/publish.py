"""Putting the runtime into the built site."""

import hashlib
import shutil
from pathlib import Path

from sphinx.util import logging

from heldout.data import EXAMPLE_PREDICTIONS

from . import bundle
from .clients import Unavailable
from .fetch import runtime_folder


def publish_runtime(folder: Path) -> str | None:
    """Fill `folder`, and give the bundle's version. Without a runtime, say so and give None."""
    shutil.rmtree(folder, ignore_errors=True)
    try:
        shutil.copytree(runtime_folder(), folder)
    except (Unavailable, OSError) as error:
        # Not a warning, which would fail the build.
        logging.getLogger(__name__).info(
            "\nPython for the browser could not be fetched. The site is built without it, so its "
            "exercises and its tool for a reader's own file will not run. Build again once a "
            f"package index can be reached.\n{error}\n",
            color="red",
        )
        return None
    packed = bundle.archive()
    (folder / "heldout.zip").write_bytes(packed)
    shutil.copyfile(EXAMPLE_PREDICTIONS, folder / EXAMPLE_PREDICTIONS.name)
    return hashlib.sha256(packed).hexdigest()[:12]
