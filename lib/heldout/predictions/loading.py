"""Loading a model's scores and the true labels from a file."""

import contextlib
import os
from collections.abc import Sequence
from typing import IO, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.inputs import (
    Ints,
    as_class_names,
    as_logits,
    as_probs,
    check_option,
    rows_not_summing_to_one,
)
from ._archive import read_archive
from ._contents import Contents, folded, refuse_size
from ._delimited import read_delimited
from ._labels import match_labels

Kind: TypeAlias = Literal["logits", "probs"]


class Predictions(NamedTuple):
    """What `load_predictions` returns.

    Attributes
    ----------
    scores : (n, k)
    labels : (n,), indices into `classes`
    classes : the name of each column
    kind : "logits" or "probs"
    """

    scores: NDArray[np.floating]
    labels: Ints
    classes: tuple[str, ...]
    kind: Kind


def load_predictions(
    path: str | os.PathLike[str] | IO[bytes],
    *,
    kind: Kind | None = None,
    label: str | None = None,
    scores: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] = (),
    classes: Sequence[str] | None = None,
    first_label: Literal[0, 1] | None = None,
) -> Predictions:
    """Read scores and labels from an ``.npz``, or from CSV or TSV with a header.

    Most files need no options. Where a file is ambiguous, the error names the option that settles
    it. No row is dropped, except blank ones. The limit is 200 million scores and 5 GB.

    Parameters
    ----------
    path : a path, or a file opened in binary mode
    kind : "logits" or "probs", optional
        By default, rows that lie in [0, 1] and sum to 1 are probabilities.
    label : str, optional
        The column or array of labels, unless it has a usual name such as ``label`` or ``y_true``.
    scores : str or list of str, optional
        The array of scores, or the columns in order. One column is a binary problem, the log-odds
        or probability of the second class, and comes back as two.
    ignore : str or list of str
        Columns that are neither labels nor scores.
    classes : list of str, optional
        The name of each class in column order, in place of the names in the file.
    first_label : 0 or 1, optional
        Read the labels as column numbers that count from this.

    Returns
    -------
    data : `Predictions`

    Examples
    --------
    >>> import io
    >>> data = load_predictions(io.BytesIO(b"Label;cat;dog\\ndog;0,25;0,75\\n"))
    >>> data.scores, data.labels, data.classes, data.kind
    (array([[0.25, 0.75]]), array([1]), ('cat', 'dog'), 'probs')
    """
    check_option(kind, "kind", ("logits", "probs", None))
    check_option(first_label, "first_label", (0, 1, None))
    with contextlib.ExitStack() as stack:
        if isinstance(path, str | os.PathLike):
            file, name = stack.enter_context(open(os.path.expanduser(path), "rb")), os.fspath(path)
        elif hasattr(path, "read") and isinstance(path.read(0), bytes):
            file, name = path, getattr(path, "name", "the file")  # type: ignore[assignment]
        else:
            raise ValueError(f"path is {path!r:.80}. Pass a path, or a file opened with 'rb'.")
        try:
            contents = _read(file, scores, label, [ignore] if isinstance(ignore, str) else ignore)
            return _interpret(contents, kind, classes, first_label)
        except ValueError as error:
            raise ValueError(f"Cannot read {name}. {error}") from None


def _read(
    file: IO[bytes], scores: str | Sequence[str] | None, label: str | None, ignore: Sequence[str]
) -> Contents:
    refuse_size(size=file.seek(0, os.SEEK_END))
    file.seek(0)
    start = file.read(6)
    file.seek(0)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        if not isinstance(scores, str | None):
            raise ValueError("In an .npz, the scores are one array. Pass scores= its name.")
        return read_archive(file, scores, label)
    if start.startswith((b"\x80", b"\x93NUMPY", b"\x1f\x8b", b"PAR1", b"\xd0\xcf")):
        raise ValueError("It is neither an .npz nor plain text. Save it with np.savez, or as CSV.")
    return read_delimited(file, [scores] if isinstance(scores, str) else scores, label, ignore)


def _interpret(
    contents: Contents, kind: Kind | None, classes: Sequence[str] | None, first_label: int | None
) -> Predictions:
    table, labels = contents.scores, contents.labels
    if table.ndim > 2 or labels.shape not in [(len(table),), (len(table), 1)]:
        raise ValueError(
            f"The scores have shape {table.shape} and the labels {labels.shape}. Save shapes "
            "(n, k) and (n,). If the labels are one-hot, save their argmax(axis=1)."
        )
    contents = contents._replace(scores=table.reshape(len(table), -1), labels=labels.ravel())
    table, names = contents.scores, contents.classes
    if table.shape[1] == 1 and names and len(names) == 1:
        names = _binary_names(names[0], contents)
    count = max(table.shape[1], 2)
    given = names if classes is None else classes
    names = None if given is None else list(as_class_names(given, count))
    indices, spelt = match_labels(contents, names, count, first_label)

    kind = kind or _recognise_kind(contents)
    if kind == "logits":
        return Predictions(as_logits(table, "Its table", allow_probs=True), indices, spelt, kind)
    probs = as_probs(table / 100 if _are_percentages(table) else table, "Its table")
    return Predictions(probs, indices, spelt, kind)


def _binary_names(heading: str, contents: Contents) -> list[str] | None:
    """If one score column is headed by one of two labels, the other label is the first class."""
    spellings = {folded(label): label for label in contents.labels}
    if len(spellings) != 2 or spellings.pop(folded(heading), None) is None:
        return None
    return [*spellings.values(), heading]


def _are_percentages(table: NDArray[np.floating]) -> bool:
    if table.shape[1] == 1:
        return bool(table.min() >= 0 and 1.5 < table.max() <= 100)
    return bool(table.min() >= 0 and np.allclose(table.sum(axis=1), 100, atol=2))


def _recognise_kind(contents: Contents) -> Kind:
    table = contents.scores
    in_range = (table.min(axis=1) >= -1e-6) & (table.max(axis=1) <= 1 + 1e-6)
    valid = in_range.copy()
    if table.shape[1] > 1 and in_range.any():
        valid[in_range] = ~rows_not_summing_to_one(table[in_range])
    if valid.all() and not (contents.says_logits and table.shape[1] == 1):
        return "probs"
    if contents.says_logits:
        return "logits"
    if _are_percentages(table):
        raise ValueError(
            "The scores look like percentages. Pass kind='probs' if so, or else kind='logits'."
        )
    if in_range.mean() > 0.75:
        place = contents.place(int(valid.argmin()))
        raise ValueError(
            f"The scores look like probabilities, but those in {place} "
            "leave [0, 1] or do not sum to 1. Repair them, look for a missing or extra column, or "
            "pass kind='logits'."
        )
    return "logits"
