"""Writing a file so that a failure leaves the old one whole."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once it is complete.

    A file that is already there keeps its owner and mode, or else is not touched.
    """
    target = Path(path).expanduser().resolve()  # a link keeps pointing at the file
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save {path}: there is no folder {target.parent}.")
    if os.fspath(path).endswith(("/", os.sep)):
        raise IsADirectoryError(f"Cannot save {path}: it names a folder. Add a file name.")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"Cannot save {path}: the folder {target.parent} is read-only.")
    old = target.stat() if target.exists() else None
    if old:
        _refuse_to_replace(target, old)
    partial = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with partial.open("xb") as file:
            if old:
                _inherit(partial, old, target)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _refuse_to_replace(target: Path, old: os.stat_result) -> None:
    if stat.S_ISDIR(old.st_mode):
        raise IsADirectoryError(f"Cannot save {target}: it is a folder. Add a file name.")
    if not stat.S_ISREG(old.st_mode):
        raise OSError(f"Cannot save {target}: it is not a regular file. Choose another name.")
    # The mode is read too, because root has access to everything.
    if not old.st_mode & 0o222 or not os.access(target, os.W_OK):
        raise PermissionError(f"Cannot save {target}: it is read-only. Choose another name.")


def _inherit(partial: Path, old: os.stat_result, target: Path) -> None:
    new = partial.stat()
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(partial, old.st_uid, old.st_gid)
        except PermissionError:
            raise PermissionError(
                f"Cannot save {target}: its owner or group would change. Choose another name."
            ) from None
    partial.chmod(stat.S_IMODE(old.st_mode))
