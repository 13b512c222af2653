"""Fetching the runtime, and what ships with it."""

import re
import shutil
import zipfile
from unittest.mock import Mock

import pytest

from _ext.runtime import fetch
from _ext.runtime.clients import Unavailable
from _ext.runtime.publish import publish_runtime


def test_the_site_has_the_runtime_and_its_licences(site):
    folder = site / "_static" / "python"
    assert (folder / "pyodide.asm.wasm").is_file(), "run `python -m _ext.runtime.fetch` to see why"
    licences = (folder / "LICENCES.txt").read_text(encoding="utf-8")
    titles = re.findall(r"={79}\n(.*)\n={79}", licences)
    for part in "Pyodide", "Python", "numpy", "charset_normalizer":
        assert any(title.startswith(part) for title in titles)
    assert {path.name for path in (folder / "editor").iterdir()} <= set(
        map(fetch._flat_name, titles)
    )
    with zipfile.ZipFile(folder / "numpy.zip") as numpy:
        assert "numpy/__init__.pyc" in numpy.namelist()


@pytest.mark.parametrize(
    ("lock", "digest", "says"),
    [
        ("wheels.txt", "sha256:", "DO NOT MATCH THE HASHES|Expected sha256"),
        ("yarn.lock", "checksum: ", "checksum|YN0018"),
    ],
)
def test_a_download_with_another_hash_is_refused(tmp_path, monkeypatch, lock, digest, says):
    here = shutil.copytree(fetch.HERE, tmp_path / "runtime")
    text = (here / lock).read_text(encoding="utf-8")
    (here / lock).write_text(re.sub(rf"(?<={digest})\w{{8}}", "abababab", text), encoding="utf-8")
    monkeypatch.setattr(fetch, "HERE", here)
    monkeypatch.setenv(fetch.CACHE_VARIABLE, str(tmp_path / "cache"))
    with pytest.raises(Unavailable, match=says):
        fetch.runtime_folder()
    assert list((tmp_path / "cache").iterdir()) == []


def test_a_failed_fetch_is_told_at_the_end_of_the_build(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv(fetch.CACHE_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    app = Mock(outdir=tmp_path)
    assert publish_runtime(app) is None
    event, tell = app.connect.call_args.args
    tell(app, None)
    said = capsys.readouterr().err
    assert event == "build-finished" and "could not be fetched" in said and "numpy" in said
