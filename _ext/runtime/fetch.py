"""Fetching the pinned runtime once, and keeping it as the files that the site serves.

Usage: ``python -m _ext.runtime.fetch``. With ``--lock``, it first rewrites yarn.lock to match
package.json.
"""

import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from .clients import run, yarn

HERE = Path(__file__).parent
#: Names the folder that keeps the runtime between builds.
CACHE_VARIABLE = "HELDOUT_CACHE"
WHEEL_TAGS = ["--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32"]

_RECIPE = ("package.json", "yarn.lock", "wheels.txt", "fetch.py", "precompile.mjs")
_PYODIDE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
_UNUSED = re.compile(r"/tests/|/f2py/|/include/|\.dist-info/|\.(pyi|pxd|a)$")
_BARE_IMPORT = re.compile(r"^((?:import|export) .* from )['\"]([^.'\"][^'\"]*)['\"]", re.MULTILINE)


def runtime_folder() -> Path:
    """The fetched runtime. Raises `Unavailable` if it is not cached and cannot be fetched."""
    cache = Path(os.environ.get(CACHE_VARIABLE) or HERE.parents[1] / ".cache").resolve()
    digest = hashlib.sha256(b"".join((HERE / name).read_bytes() for name in _RECIPE))
    folder = cache / f"runtime-{digest.hexdigest()[:12]}"
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            made = _make(Path(scratch))
            try:
                made.rename(folder)
            except OSError:
                if not folder.is_dir():  # else another build was quicker
                    raise
    return folder


def _make(scratch: Path) -> Path:
    for name in _RECIPE:
        shutil.copy(HERE / name, scratch)
    download = ["download", "--no-deps", "--only-binary=:all:", "--require-hashes", "--retries=2"]
    run([sys.executable, "-m", "pip", *download, *WHEEL_TAGS, "-r", "wheels.txt"], scratch)
    yarn(["install", "--immutable"], scratch)

    served, modules = scratch / "served", scratch / "node_modules"
    (served / "editor").mkdir(parents=True)
    for name in _PYODIDE:
        shutil.copyfile(modules / "pyodide" / name, served / name)
    # Pyodide insists on a list of packages. Its own names hundreds that the site does not have.
    lock = _json(modules / "pyodide" / "pyodide-lock.json")
    (served / "pyodide-lock.json").write_text(json.dumps({**lock, "packages": {}}))
    licences = _pyodide_licences(modules / "pyodide")
    for wheel in sorted(scratch.glob("*.whl")):
        licences |= _repack_wheel(wheel, served)
    run(["node", "precompile.mjs", served], scratch)
    licences |= _copy_editor(modules, served / "editor")
    notices = (f"{'=' * 79}\n{name}\n{'=' * 79}\n\n{text}\n" for name, text in licences.items())
    (served / "LICENCES.txt").write_text("\n".join(notices), encoding="utf-8")
    return served


def _json(path: Path) -> dict:
    return json.loads(path.read_text(encoding="utf-8"))


def _pyodide_licences(package: Path) -> dict[str, str]:
    """Its package holds no licence file, so the texts are kept here."""
    about = _json(package / "package.json")
    source = about["repository"]["url"].removeprefix("git+")
    titles = {
        "pyodide": f"Pyodide {about['version']}. Its source, and that of its parts: {source}",
        "python": "Python, within Pyodide",
    }
    return {
        title: (HERE / "licences" / f"{name}.txt").read_text(encoding="utf-8")
        for name, title in titles.items()
    }


def _repack_wheel(wheel: Path, served: Path) -> dict[str, str]:
    """Leave out its tests and headers, which are half of NumPy. Gives its licences."""
    package, version, *_ = wheel.name.split("-")
    licences = {}
    with (
        zipfile.ZipFile(wheel) as source,
        zipfile.ZipFile(served / f"{package}.zip", "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            _, is_licence, path = name.partition(".dist-info/licenses/")
            if is_licence and not name.endswith("/"):
                licences[f"{package} {version}: {path}"] = source.read(name).decode()
            elif not _UNUSED.search(name):
                target.writestr(name, source.read(name))
    return licences


def _flat_name(package: str) -> str:
    return package.lstrip("@").replace("/", "-") + ".js"


def _copy_editor(modules: Path, folder: Path) -> dict[str, str]:
    """Each module in one folder, importing the others by file name. Gives their licences."""
    waiting = set(_json(HERE / "package.json")["dependencies"]) - {"pyodide"}
    licences: dict[str, str] = {}
    while waiting:
        package = min(waiting)
        about = _json(modules / package / "package.json")
        code = (modules / package / about["exports"]["import"]).read_text(encoding="utf-8")
        flat = _BARE_IMPORT.sub(lambda found: f"{found[1]}'./{_flat_name(found[2])}'", code)
        (folder / _flat_name(package)).write_text(flat, encoding="utf-8")
        licences[package] = (modules / package / "LICENSE").read_text(encoding="utf-8")
        waiting = (waiting | {name for _, name in _BARE_IMPORT.findall(code)}) - licences.keys()
    return licences


def _rewrite_lock() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        shutil.copy(HERE / "package.json", scratch)
        (scratch / "yarn.lock").touch()
        yarn(["install", "--no-immutable"], scratch)
        shutil.copy(scratch / "yarn.lock", HERE)


if __name__ == "__main__":
    if "--lock" in sys.argv:
        _rewrite_lock()
    print(runtime_folder())
