"""Reading an ``.npz``, without pickle, and without unpacking what is too large."""

import math
import re
import zipfile
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from .._core.inputs import as_numbers
from .._core.names import Source
from .._core.names.spelling import folded
from ._contents import TRUTH, Label, ask_which, refuse_size

_SCORES = r"(logit|prob|proba|score)s?|probabilities"
#: From the surest name to the least sure.
_SCORE_NAMES = (_SCORES, rf"(.*_)?({_SCORES})(_.*)?", r"(.*_)?(pred|prediction|output)s?(_.*)?")
_CLASS_NAMES = ("classes", "class_names")
_SPLITS = {"train", "val", "valid", "validation", "dev", "cal", "calib", "test"}


def read_archive(file: IO[bytes], chosen: list[str], label: Label) -> Source:
    try:
        with zipfile.ZipFile(file) as archive:
            names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
            if not names:
                raise ValueError("It is a workbook or a zip file, not an .npz. Save it as CSV.")
            scores = _scores_name(names, chosen)
            table = as_numbers(_read(archive, scores), f"Its array {scores!r}")
            others = [name for name in names if name != scores and folded(name) not in _CLASS_NAMES]
            labels = None if label is False else _read(archive, _label_name(others, scores, label))
            listed = [name for name in names if folded(name) in _CLASS_NAMES]
            classes = tuple(map(str, _read(archive, listed[0]).ravel())) if listed else None
    except (ValueError, MemoryError):
        raise
    except Exception as error:  # zipfile and its decompressors each have errors of their own
        raise ValueError(f"The archive is damaged ({error}). Save it again.") from error
    shape = table.shape[:1] if labels is None else labels.shape
    if table.ndim > 2 or shape[:1] != table.shape[:1]:
        shapes = f"The scores have shape {table.shape} and the labels {shape}."
        raise ValueError(f"{shapes} Save shapes (n, k) and (n,).")
    return Source(table.reshape(len(table), -1), labels, classes, "logit" in scores.casefold())


def _scores_name(names: list[str], chosen: list[str]) -> str:
    tiers = ([name for name in names if re.fullmatch(u, folded(name))] for u in _SCORE_NAMES)
    found = (
        [name for name in names if [name] == chosen] if chosen else next(filter(None, tiers), [])
    )
    if len(found) != 1:
        raise ask_which("scores", "It is not clear which array holds the scores.", found or names)
    return found[0]


def _ends_as_truth(name: str) -> bool:
    words = [word for word in folded(name).split("_") if word not in _SPLITS]
    return any(TRUTH.fullmatch("_".join(words[start:])) for start in range(len(words)))


def _label_name(names: list[str], scores: str, chosen: str | None) -> str:
    """The labels of val_logits are val_labels or labels, never test_labels or pred_labels."""
    words = {name: set(folded(name).split("_")) for name in (*names, scores)}
    honest = [name for name in names if not re.search("pred|y_?hat", folded(name))]
    split = words[scores] & _SPLITS or _SPLITS
    possible = [name for name in names if words[name] & _SPLITS <= split]
    usual = [name for name in possible if _ends_as_truth(name)]
    own = [name for name in usual if name in honest and words[name] & words[scores]]
    exact = [name for name in usual if TRUTH.fullmatch(folded(name))]
    found = own or (exact if any(not words[name] & _SPLITS for name in exact) else usual)
    if chosen in names or (not chosen and len(found) == 1 and found[0] in honest):
        return chosen or found[0]
    likely = [name for name in found if name in honest]
    cause = f"It is not clear which array holds the true labels of {scores!r}."
    raise ask_which("label", cause, likely or sorted({*honest} & {*possible}), may_lack=not likely)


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
        array = npy.read_array(member, allow_pickle=False)
        return np.char.decode(array, "utf-8") if dtype.kind == "S" else array
