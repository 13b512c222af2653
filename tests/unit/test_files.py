import os
import stat

import pytest

from heldout._core.files import atomic_write

NOBODY = 65534
posix = pytest.mark.skipif(os.name != "posix", reason="needs owners, modes and links")
as_root = pytest.mark.skipif(
    getattr(os, "geteuid", lambda: 1)(), reason="needs to give a file away"
)


def write(path):
    with atomic_write(path) as file:
        file.write(b"new")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    return path


def is_untouched(path):
    return [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_an_interrupted_write_leaves_the_old_file_and_no_other(old):
    with pytest.raises(KeyboardInterrupt), atomic_write(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert is_untouched(old)


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_the_mode_is_kept(old, mode):
    old.chmod(mode)
    write(old)
    assert old.read_bytes() == b"new" and stat.S_IMODE(old.stat().st_mode) == mode


def test_a_new_file_gets_the_usual_mode(old):
    write(old.with_name("other"))
    assert old.with_name("other").stat().st_mode == old.stat().st_mode


def test_a_read_only_file_is_refused(old):
    old.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        write(old)
    assert is_untouched(old)


@as_root
def test_another_owners_file_stays_theirs_or_is_refused(old, monkeypatch):
    def not_permitted(*arguments):
        raise PermissionError

    os.chown(old, NOBODY, NOBODY)
    with monkeypatch.context() as patch, pytest.raises(PermissionError, match="owner or group"):
        patch.setattr(os, "chown", not_permitted)
        write(old)
    assert is_untouched(old)
    write(old)
    assert (old.read_bytes(), old.stat().st_uid, old.stat().st_gid) == (b"new", NOBODY, NOBODY)


@posix
def test_a_link_keeps_pointing_at_the_file(old):
    link = old.with_name("link")
    link.symlink_to(old)
    write(link)
    assert link.is_symlink() and old.read_bytes() == b"new"


@posix
def test_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        write(tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize(
    ("name", "says"), [("", "a folder"), ("/new/", "a folder"), ("/no/file", "no folder")]
)
def test_a_folder_is_no_file(tmp_path, name, says):
    with pytest.raises(OSError, match=says):
        write(f"{tmp_path}{name}")
    assert not list(tmp_path.iterdir())
