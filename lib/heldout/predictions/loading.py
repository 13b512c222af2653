"""Loading a model's scores and the true labels from a file."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from typing import IO, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core.inputs import (
    Ints,
    as_label_column,
    as_logits,
    as_probs,
    check_option,
    rows_not_summing_to_one,
)
from .._core.names import Reading, match_file
from .._core.notices import AmbiguityError, ask
from ._archive import read_archive
from ._contents import Contents, Label, refuse_size
from ._delimited import as_utf8, read_delimited

Kind: TypeAlias = Literal["logits", "probs"]


class Predictions(NamedTuple):
    """What `load_predictions` returns.

    Attributes
    ----------
    scores : (n, k)
    labels : (n,), indices into `classes`. None with ``label=False``.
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
    label: str | Literal[False] | None = None,
    scores: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] = (),
    classes: Sequence[str] | Mapping[Any, Any] | None = None,
    first_label: Literal[0, 1] | None = None,
    labels_are: Reading | None = None,
    encoding: str | None = None,
) -> Predictions:
    """Read scores and labels from an ``.npz``, or from CSV or TSV with a header.

    Most files need no options. Where a file is ambiguous, an `AmbiguityError` names the option that
    settles it. No row is dropped, except blank ones. The limit is 200 million scores and 5 GB.

    Parameters
    ----------
    path : a path, or a file opened in binary mode
    kind : "logits" or "probs", optional
        By default, rows that lie in [0, 1] and sum to 1 are probabilities.
    label : str or False, optional
        The column or array of labels, unless it has a usual name such as ``label`` or ``y_true``.
        False reads scores alone, to be given to a `Recipe`.
    scores : str or list of str, optional
        The array of scores, or the columns in order. One column is a binary problem, the log-odds
        or probability of the second class, and comes back as two.
    ignore : str or list of str
        Columns that are neither labels nor scores.
    classes : list of str, or a mapping such as ``id2label``, optional
        If the file has these names, its columns are put in this order. If not, they get them.
    first_label : 0 or 1, optional
        Read the labels as column numbers that count from this.
    labels_are : "names", "columns" or "classes", optional
        Read labels that are numbers as names, as column numbers, or as positions in `classes`.
    encoding : str, optional
        Of a text file. UTF-8, UTF-16, UTF-32 and Windows-1252 are recognised.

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
            contents, headed = _read(file, scores, label, ignore, encoding)
            table, labels = contents.scores, contents.labels
            if table.ndim > 2 or (labels is not None and labels.shape[:1] != table.shape[:1]):
                shapes = f"The scores have shape {table.shape} and the labels {np.shape(labels)}."
                raise ValueError(f"{shapes} Save shapes (n, k) and (n,).")
            table, kind = _checked(contents._replace(scores=table.reshape(len(table), -1)), kind)
            matched = match_file(
                table,
                None if labels is None else as_label_column(labels, table.shape),
                contents.headings,
                contents.place,
                headed=headed,
                listed=headed and scores is not None,
                classes=classes,
                first_label=first_label,
                labels_are=labels_are,
            )
        except ValueError as error:
            message, choices = f"Cannot read {name}. {error}", getattr(error, "choices", None)
            raise AmbiguityError(message, choices) if choices else ValueError(message) from None
    return Predictions(*matched, kind)


def _read(
    file: IO[bytes],
    scores: str | Sequence[str] | None,
    label: Label,
    ignore: str | Sequence[str],
    encoding: str | None,
) -> tuple[Contents, bool]:
    """What the file holds, and whether it is a table with a header."""
    refuse_size(size=file.seek(0, os.SEEK_END))
    file.seek(0)
    start = file.read(6)
    file.seek(0)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        if not isinstance(scores, str | None):
            raise ValueError("In an .npz, the scores are one array. Pass scores= its name.")
        return read_archive(file, scores, label), False
    if start.startswith((b"\x80", b"\x93NUMPY", b"\x1f\x8b", b"PAR1", b"\xd0\xcf")):
        raise ValueError("It is neither an .npz nor plain text. Save it with np.savez, or as CSV.")
    listed = [scores] if isinstance(scores, str) else None if scores is None else list(scores)
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    return read_delimited(as_utf8(file.read(), encoding), listed, label, ignored), True


def _are_percentages(table: NDArray[np.floating]) -> bool:
    if table.shape[1] > 1:
        return bool(table.min() >= 0 and np.allclose(table.sum(axis=1), 100, atol=2))
    if not (table.min() >= 0 and 1.5 < table.max() <= 100):
        return False
    # A code for "missing", such as 99, stands alone. Percentages spread, or run on through 1.
    above, share = np.unique(table[table > 1]), np.mean(table > 1)
    return bool(
        share == 1 or (len(above) > 1 and share >= 0.5) or (len(above) > 4 and above[0] < 5)
    )


def _checked(contents: Contents, kind: Kind | None) -> tuple[NDArray[np.floating], Kind]:
    """The scores as (n, k), and their kind, which is recognised if it was not given."""
    table, lone = contents.scores, contents.scores.shape[1] == 1
    if kind == "probs" and _are_percentages(table):
        table = table / 100
    valid = (in_range := ((table >= -1e-6) & (table <= 1 + 1e-6)).all(axis=1)).copy()
    if kind != "logits" and not lone and in_range.any():
        valid[in_range] = ~rows_not_summing_to_one(table if in_range.all() else table[in_range])
    if kind is None and contents.says_logits and (lone or not valid.all()):
        kind = "logits"
    if kind != "logits" and valid.all():
        return np.require(as_probs(table, "Its table"), requirements="W"), "probs"
    as_given = ("kind", "logits", "The scores are logits")
    if kind is None and _are_percentages(table):
        raise ask(
            "The scores look like percentages.", ("kind", "probs", "They are percentages"), as_given
        )
    if kind == "probs" or (
        kind is None and (in_range.mean() > 0.75 or _has_sentinel(table, valid))
    ):
        raise ask(
            f"The scores look like probabilities, but {contents.place(int(valid.argmin()))} leaves "
            "[0, 1] or does not sum to 1. Repair it, or look for a missing or extra column.",
            as_given,
        )
    return as_logits(table, "Its table", allow_probs=True), "logits"


def _has_sentinel(table: NDArray[np.floating], valid: NDArray[np.bool_]) -> bool:
    """Whether these are probabilities but for a code for "missing", such as 99 or -1."""
    if table.shape[1] == 1 and table.min() >= 0 and 1.5 < table.max() <= 100:
        return True
    outside = (
        np.unique(table[(table < 0) | (table > 1)])
        if valid.sum() > max(1, 0.3 * len(valid))
        else []
    )
    return len(outside) == 1 and float(outside[0]).is_integer()
