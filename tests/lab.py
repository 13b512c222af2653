"""A real JupyterLab on loopback, with no settings or network of its own."""

import contextlib
import json
import os
import subprocess
import sys
import time


@contextlib.contextmanager
def running_lab(notebook, *more_options):
    """Serve the notebook's folder, and give the address that opens the notebook."""
    folder = notebook.parent
    folders = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")
    environment = {**os.environ, **{name: str(folder / name) for name in folders}}
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        *("--LabApp.news_url=", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options, *more_options]
    with subprocess.Popen(command, cwd=folder, env=environment) as server:
        try:
            for _ in range(600):
                time.sleep(0.2)
                if any(folder.glob("JUPYTER_RUNTIME_DIR/jpserver-*.html")):
                    break
            found = json.loads(next(folder.glob("*/jpserver-*.json")).read_text())
            yield f"{found['url']}lab/tree/{notebook.name}?token={found['token']}"
        finally:
            server.terminate()
