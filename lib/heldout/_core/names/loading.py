"""The classes of a file."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..inputs import as_class_names, as_label_column
from . import spelling
from .columns import binary_classes, given_classes, match_given, warn_of_position
from .labels import LabelReader, Reading
from .spelling import Names, counting


class Source(NamedTuple):
    """What a file holds, before its labels and names are interpreted."""

    scores: NDArray[np.floating]
    labels: NDArray[Any] | None
    #: One a class, one for a lone column, or None.
    names: Names | None
    says_logits: bool
    #: Says where a row is, as in "line 4".
    place: Callable[[int], str] = "row {}".format
    #: Whether the names stood over the columns, and whether the caller listed those columns.
    headed: bool = False
    listed: bool = False


class LoadedClasses(tuple[str, ...]):
    """The classes of a loaded file, whose labels are known to be column numbers by now."""

    #: The names that the columns came with, as in `Source`.
    headings: Names | None = None


def match_file(
    source: Source, classes: Any, first_label: int | None, labels_are: Reading | None
) -> tuple[Any, Any, LoadedClasses]:
    """A file's (n, k) scores, its labels as column numbers, and its classes."""
    table, headings = source.scores, source.names or ()
    count = table.shape[1]
    labels = None if source.labels is None else as_label_column(source.labels, table.shape)
    if first_label is not None:
        labels_are = labels_are or "columns"
    elif labels_are:
        first_label = 0

    is_lone = count == 2 and len(headings) == 1
    names = ids = order = None
    if classes is not None:
        names, ids = given_classes(classes, count)
        if is_lone or len(headings) == count:
            match = match_given(headings, names, ids)
            if match.in_doubt and not source.listed:
                unnamed = None if source.headed else "a file saved without the names of its classes"
                warn_of_position(match, headings, names, unnamed)
            order = match.order
    elif is_lone:
        names = None if labels_are == "columns" else binary_classes(headings[0], labels)
    elif headings:
        names = as_class_names(headings, count)
    if order:
        table = table.take(order, axis=1)

    reader = LabelReader(
        classes=names or counting(count, first_label or 0),
        top=lambda: table.argmax(axis=1),
        headed=source.headed and names is not None,
        order=order,
        ids=ids,
        place=source.place,
        first=first_label,
    )
    if labels is None:
        indices, spelt = None, spelling.plain(reader.classes) if source.headed else reader.classes
    else:
        indices, _, spelt = reader.read(labels, labels_are if names else "columns")
    keeps_its_names = [*map(spelling.folded, spelt)] == [*map(spelling.folded, reader.classes)]
    loaded = LoadedClasses(spelt if classes is None or keeps_its_names else reader.classes)
    loaded.headings = names or source.names
    return table, indices, loaded
