"""Reading an ``.npz``, without pickle, and without unpacking what is too large."""

import math
import zipfile
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from .._core.inputs import as_numbers
from ._contents import LABEL_NAMES, Contents, folded, refuse_size

_SCORE_NAMES = ("logits", "logit", "probs", "prob", "probabilities", "proba", "scores", "score")
_CLASS_NAMES = ("classes", "class_names")


def read_archive(file: IO[bytes], scores: str | None, label: str | None) -> Contents:
    try:
        with zipfile.ZipFile(file) as archive:
            names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
            if not names:
                raise ValueError("It is a workbook or a zip file, not an .npz. Save it as CSV.")
            scores = _choose(names, scores, _SCORE_NAMES, "scores")
            # The labels of val_logits are val_labels.
            prefix = scores.rpartition("_")[0] + "_"
            siblings = [name for name in names if name.startswith(prefix) and name != scores]
            label = _choose(
                names if label or not siblings else siblings, label, LABEL_NAMES, "label"
            )
            listed = [name for name in names if folded(name) in _CLASS_NAMES]
            classes = [*map(str, as_text(_read(archive, listed[0])).ravel())] if listed else None
            table = as_numbers(_read(archive, scores), f"Its array {scores!r}")
            labels = as_text(_read(archive, label))
    except (ValueError, MemoryError):
        raise
    except Exception as error:  # zipfile and its decompressors each have errors of their own
        raise ValueError(f"The archive is damaged ({error}). Save it again.") from error
    return Contents(table, labels, classes, "logit" in scores.casefold(), None)


def as_text(array: NDArray[Any]) -> NDArray[Any]:
    return np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array


def _choose(names: list[str], chosen: str | None, usual: Sequence[str], argument: str) -> str:
    if chosen is not None:
        found = [name for name in names if name == chosen]
    else:
        found = [name for name in names if folded(name) in usual]
        found = found or [name for name in names if folded(name).rpartition("_")[2] in usual]
    if len(found) != 1:
        cause = "Several arrays could be" if found else "No array is named as"
        raise ValueError(f"{cause} the {argument}. Pass {argument}= one of {found or names}.")
    return found[0]


def _read(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(f"{name}.npy") as member:
        old = npy.read_magic(member) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(member)
        if dtype.hasobject:
            raise ValueError(
                f"Its array {name!r} holds Python objects, which only pickle can read. "
                "Save it again after .astype(float) or .astype(str)."
            )
        size = math.prod(shape) * dtype.itemsize
        refuse_size(math.prod(shape), size)
        if size > archive.getinfo(member.name).file_size:
            raise EOFError(f"{name!r} is cut short")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)
