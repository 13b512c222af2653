"""Running the package clients and Node, all of which come with the book's Python requirements."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import playwright

_NODE_FOLDER = Path(playwright.__file__).parent / "driver"
_PATIENCE = 600  # seconds


class Unavailable(Exception):
    """The runtime could not be made. The message holds what the failing command said."""


def run(command: list[str | Path], folder: Path, settings: dict[str, str] | None = None) -> str:
    """The output of a command, which finds this environment's scripts and Playwright's Node."""
    path = os.pathsep.join(
        [str(_NODE_FOLDER), str(Path(sys.executable).parent), *os.get_exec_path()]
    )
    program = shutil.which(command[0], path=path)
    if not program:
        raise Unavailable(f"{command[0]} is not installed.")
    try:
        done = subprocess.run(
            [program, *command[1:]],
            cwd=folder,
            env={**os.environ, **(settings or {}), "PATH": path},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(str(error)) from error
    if done.returncode:
        last_lines = "\n".join((done.stdout + done.stderr).strip().splitlines()[-8:])
        raise Unavailable(f"`{' '.join(map(str, command))}` failed:\n{last_lines}")
    return done.stdout


def yarn(arguments: list[str], folder: Path) -> None:
    """Yarn does not read npm's settings, which is where a mirror is usually named."""
    inherited = {
        "YARN_NPM_REGISTRY_SERVER": _npm_setting("registry", folder)
        or os.environ.get("COREPACK_NPM_REGISTRY"),
        "YARN_CA_FILE_PATH": _npm_setting("cafile", folder),
    }
    settings = {
        name: value for name, value in inherited.items() if value and name not in os.environ
    }
    settings |= {
        "YARN_NODE_LINKER": "node-modules",
        "YARN_ENABLE_SCRIPTS": "false",
        "YARN_CHECKSUM_BEHAVIOR": "throw",
    }
    run(["jlpm", *arguments], folder, settings)


def _npm_setting(name: str, folder: Path) -> str | None:
    if shutil.which("npm"):
        value = run(["npm", "config", "get", name], folder).strip()
        return None if value in ("null", "undefined") else value
    npmrc = Path.home() / ".npmrc"
    text = npmrc.read_text(encoding="utf-8") if npmrc.is_file() else ""
    line = re.search(rf"^{name} *= *(\S+)", text, re.MULTILINE)
    return os.environ.get(f"npm_config_{name}") or (line[1] if line else None)
