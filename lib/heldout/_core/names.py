"""Which column is which class: the one place where headings, labels and classes are matched.

An exact name wins, and position counts only where there are no names. Where two readings are both
valid and differ, the caller is told, and is given the option that settles it. `spelling` says when
two names are the same, and `labels` reads the labels.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import spelling
from .inputs import (
    Ints,
    as_class_names,
    as_label_column,
    as_numbers,
    check_option,
    warn_if_misaligned,
)
from .labels import READINGS, LabelReader, Names, counting, distinct, holds_text
from .labels import Reading as Reading
from .notices import Choice, advice, warn


class LoadedClasses(tuple[str, ...]):
    """The classes of a loaded file, whose labels are known to be column numbers by now."""

    #: The names that the file gave. One for a lone column, and None if it gave none.
    headings: Names | None = None


class Matched(NamedTuple):
    """Scores in the order of `classes`, and `labels` and `positive` as column numbers."""

    scores: Any
    labels: Ints
    classes: Names
    positive: int | None
    #: The names that the columns came with, to be handed to `match_columns` later.
    headings: Names | None


def match_file(
    table: NDArray[np.floating],
    labels: NDArray[Any] | None,
    headings: Names | None,
    place: Callable[[int], str],
    *,
    headed: bool,
    listed: bool,
    classes: Any,
    first_label: int | None,
    labels_are: Reading | None,
) -> tuple[Any, Any, LoadedClasses]:
    """A file's (n, k) scores, its labels as column numbers, and its classes.

    `headed` says that the names stood over the columns, and `listed` that the caller chose those.
    """
    check_option(labels_are, "labels_are", (*READINGS, None))
    if labels_are is None and first_label is not None:
        labels_are = "columns"
    count, lone = table.shape[1], table.shape[1] == 2 and len(headings or ()) == 1
    names = keys = order = None
    if classes is not None:
        names, keys = _given_classes(classes, count)
        if headings and (lone or len(headings) == count):
            order = _order_of_given(headings, names, keys, in_file=headed, listed=listed)
        table, headings = table.take(order, axis=1) if order else table, names
    elif headings and not lone:
        names = as_class_names(headings, count)
    elif headings and labels_are != "columns":
        names = _binary_classes(headings[0], labels)

    spelt, indices = names or counting(count, first_label or 0), None
    if labels is not None:
        first = first_label or 0 if labels_are else None
        reader = LabelReader(spelt, lambda: table.argmax(axis=1), headed, order, keys, place, first)
        usual: list[Reading] = ["classes", "columns"] if keys else ["columns", "classes"]
        if names:
            usual.insert(0, "names")
        indices, _, spelt = reader.read(labels, [labels_are] if labels_are else usual)
    elif headed:
        spelt = tuple(spelling.plain(spelt))
    if classes is not None and names:
        same = [*map(spelling.folded, spelt)] == [*map(spelling.folded, names)]
        spelt = spelt if same else names
    loaded = LoadedClasses(spelt)
    loaded.headings = names or headings
    return table, indices, loaded


def match_classes(
    scores: Any,
    labels: Any,
    *,
    kind: str,
    classes: Any = None,
    positive: Any = None,
    labels_are: Reading | None = None,
) -> Matched:
    """Settle the classes of a fit. Of the scores, only the type is checked."""
    warn_if_misaligned(scores, labels)
    headings, table = _headings(scores), _as_table(scores)
    column, lone = as_label_column(labels, table.shape), table[0].size == 1
    count, keys, order = max(table[0].size, 2), None, None
    if classes is not None:
        names, keys = _given_classes(classes, count)
        order = _order_of_given(headings, names, keys) if headings else None
    elif headings and lone:
        names = _binary_classes(headings[0], column) or counting(2)
    else:
        names = headings or counting(count)
    table = _reordered(table, order, kind)

    reader = LabelReader(names, lambda: _top_columns(table, kind), bool(headings), order, keys)
    if isinstance(classes, LoadedClasses) and not headings:
        headings = classes.headings
        labels_are = labels_are or (None if holds_text(column) else "columns")
    elif headings and order:
        headings = None if lone else tuple(headings[at] for at in order)
    indices, reading, spelt = reader.read(column, _readings(labels_are, bool(order or keys)))
    if classes is None:
        names = counting(2) if lone and reading != "names" else spelt
    if positive is not None:
        positive = _column_of(positive, names, reading == "names", classes is not None)
    return Matched(table, indices, names, positive, headings)


def match_columns(scores: Any, classes: Names, kind: str, headings: Names | None = None) -> Any:
    """New scores (an array, a frame or loaded predictions) in the order of a fit's `classes`."""
    if type(scores) is np.ndarray:
        return scores
    return _reordered(*_served(scores, classes, kind, headings), kind)


def match_labelled(
    scores: Any,
    labels: Any,
    classes: Names,
    kind: str,
    headings: Names | None = None,
    labels_are: Reading | None = None,
) -> tuple[Any, Ints]:
    """Like `match_columns`, with the labels. Loaded predictions bring their own."""
    warn_if_misaligned(scores, labels)
    served, order = _served(scores, classes, kind, headings)
    table = _reordered(_as_table(served), order, kind)
    if _is_loaded(scores) and (labels is None or labels is scores.labels):
        labels, labels_are = scores.labels, "columns"
    if labels is None:
        raise ValueError("labels is None. Pass the true class of each row.")
    headed = bool(_headings(scores))
    reader = LabelReader(classes, lambda: _top_columns(table, kind), headed, order)
    column = as_label_column(labels, table.shape)
    return table, reader.read(column, _readings(labels_are, bool(order)))[0]


def match_shares(shares: Any, classes: Names, name: str) -> Any:
    """One value a class, such as priors, in the order of `classes` if the values have names."""
    index = list(shares.keys()) if hasattr(shares, "keys") else None
    is_unnamed = not isinstance(shares, Mapping) and index == list(range(len(classes)))
    if index is None or (is_unnamed and not _by_name(counting(len(classes)), classes)):
        return shares
    for names in (classes, counting(len(classes))):
        if len(index) > 1 and (order := _by_name(tuple(map(str, index)), names)):
            return [shares[index[at]] for at in order]
    raise ValueError(f"{name} names {index!r:.200}. Give one share to each of {classes!r:.200}.")


def _readings(labels_are: Reading | None, has_own_order: bool) -> list[Reading]:
    """Outside a file, labels that are numbers count along the classes unless told otherwise."""
    check_option(labels_are, "labels_are", (*READINGS, None))
    if labels_are:
        return [labels_are]
    return ["classes", "columns", "names"] if has_own_order else ["columns", "names"]


def _as_table(scores: Any) -> NDArray[np.floating]:
    return as_numbers(scores, "scores", keep_nan=True)


def _top_columns(table: NDArray[Any], kind: str) -> Ints:
    if table[0].size == 1:
        return (table.ravel() > (0.5 if kind == "probs" else 0)).astype(np.intp)
    return table.argmax(axis=1)


def _reordered(scores: Any, order: list[int] | None, kind: str) -> Any:
    """The columns in that order. A lone column becomes the score of the other class."""
    if order is None:
        return scores
    table = _as_table(scores)
    if table[0].size == 1:
        return 1 - table.astype(np.float64) if kind == "probs" else -table
    return table.take(order, axis=1)


def _is_loaded(scores: Any) -> bool:
    return isinstance(scores, tuple) and hasattr(scores, "classes")


def _headings(scores: Any) -> Names | None:
    """A frame's headings, unless they are the 0, 1, 2 that pandas gives to unnamed columns."""
    columns = getattr(scores, "columns", None)
    if columns is None:
        name = getattr(scores, "name", None)
        return (name,) if isinstance(name, str) and np.ndim(scores) == 1 else None
    columns = [each[-1] if isinstance(each, tuple) else each for each in columns]
    names = tuple(map(str, columns))
    is_default = names == counting(len(names)) and not any(isinstance(c, str) for c in columns)
    return None if is_default or len(set(names)) < len(names) else names


def _given_classes(classes: Any, count: int) -> tuple[Names, Names | None]:
    """The names in ``classes=``, and their ids if it is a mapping such as id2label or label2id."""
    if isinstance(classes, set | frozenset) and any(isinstance(name, str) for name in classes):
        raise ValueError("classes is a set, which has no order. Pass a list, in column order.")
    if isinstance(classes, Mapping):
        for ids, names in [(classes, classes.values()), (classes.values(), classes)]:
            numbers = [each for each in map(spelling.number, ids) if each is not None]
            if len(set(numbers)) == len(classes) > 0:
                numbers, ordered = zip(*sorted(zip(numbers, names, strict=True)), strict=True)
                return as_class_names(ordered, count), tuple(f"{each:.15g}" for each in numbers)
    return as_class_names(classes, count), None


def _binary_classes(heading: str, labels: NDArray[Any] | None) -> Names | None:
    """If a lone column is headed by one of two labels, the other label is the first class."""
    values = [] if labels is None else distinct(labels)[0]
    own = spelling.numbering([heading])
    if heading[-1:] in "01" and own in ([0], [1]) and set(map(spelling.number, values)) <= {0, 1}:
        return ("1", "0") if own == [0] else ("0", "1")
    found = spelling.find(values, [heading])[0]
    pair = [[v for v, at in zip(values, found, strict=True) if at == side] for side in (None, 0)]
    if len(set(map(spelling.loosely, pair[0]))) != 1 or not pair[1]:
        return None
    return tuple(str(side[0]).strip().removesuffix(".0") for side in pair)


def _by_name(headings: Names, classes: Names) -> list[int] | None:
    """For each class, the column that bears its name. None unless every class has its own."""
    if len(headings) == 1:
        found = spelling.find(classes, headings)[0]
        return [1, 0] if found == [0, None] else [0, 1] if found == [None, 0] else None
    for names in (classes, spelling.plain(classes)):
        columns = [at for at in spelling.find(names, headings)[0] if at is not None]
        if len(set(columns)) == len(classes) == len(headings):
            return columns
    return None


def _moves(order: list[int] | None) -> list[int] | None:
    return None if order is None or order == sorted(order) else order


def _displaced(headings: Names, classes: Names) -> list[str]:
    """The classes whose names stand over another class's column."""
    if len(headings) != len(classes) or spelling.counts_up(headings):
        return []
    found = spelling.find(classes, headings)[0]
    return [name for own, name in enumerate(classes) if found[own] not in (own, None)]


def _order_of_given(
    headings: Names, classes: Names, keys: Names | None, in_file: bool = False, listed: bool = False
) -> list[int] | None:
    """Where each of ``classes=`` stands among `headings`. None leaves the columns as they are."""
    order = _by_name(headings, classes)
    if len(headings) == 1:
        return _moves(order)
    if order is None and keys and (by_id := _by_name(headings, keys)):
        return _moves(by_id)
    # Headings that only count may be the positions of numbered classes, and not their names.
    may_be_positions = spelling.counts_up(headings) and (keys or spelling.in_text_order(classes))
    in_doubt = _displaced(headings, classes) or spelling.shuffled(headings)
    if (_moves(order) and may_be_positions) if order else in_doubt:
        if not listed:
            _warn_of_position(headings, classes, order, "" if in_file else "scores.to_numpy()")
        return None
    return _moves(order)


def _warn_of_position(headings: Names, classes: Names, order: list[int] | None, bare: str) -> None:
    """`bare` is the way to pass the scores without their names. A file has none."""
    taken = (
        f"The columns {[*headings]!r:.200} were taken, by position, for the classes "
        f"{[*classes]!r:.200}."
    )
    named = [headings[at] for at in order or ()]
    if bare:
        cure = f"put them in the order {named!r:.300}" if named else "mend their names"
        warn(f"{taken} If that is right, pass {bare}. If not, {cure}.")
        return
    choices = [Choice("scores", [*headings], "That is right")]
    if named:
        choices.append(Choice("scores", named, "Each column is the class that it names"))
    warn(f"{taken} {advice(choices)}", choices)


def _served(
    scores: Any, classes: Names, kind: str, fitted: Names | None
) -> tuple[Any, list[int] | None]:
    """The scores themselves, and the order that brings their columns to that of `classes`."""
    bare = "scores.to_numpy()"
    if _is_loaded(scores):
        if scores.kind != kind:
            raise ValueError(
                f"scores holds {scores.kind}, but the fit was on {kind}. Pass {kind}, or, if the "
                f"file was misjudged, load it with kind={kind!r}."
            )
        headings, bare = getattr(scores.classes, "headings", scores.classes), "its .scores"
        scores = scores.scores
    elif _is_one_row(scores, classes, fitted):
        headings, scores = tuple(scores.index), [scores.to_numpy()]
    else:
        headings = _headings(scores) or _numbered_headings(scores, classes, fitted)
    fits = len(headings or ()) == len(classes) or (len(headings or ()), len(classes)) == (1, 2)
    if not headings or not fits or headings == (fitted or classes):
        return scores, None  # the caller refuses a wrong shape
    return scores, _order_of_served(headings, classes, fitted or (), bare)


def _order_of_served(headings: Names, classes: Names, fitted: Names, bare: str) -> list[int] | None:
    order = _by_name(headings, classes)
    if order and fitted and _by_name(fitted, classes) == sorted(order):
        return _moves(order)
    for names in spelling.spellings(fitted) if len(fitted) > 1 else ():
        if as_fitted := _by_name(headings, tuple(names)):
            return _moves(as_fitted)
    sides = (headings, classes)
    if order and any(map(spelling.counts_up, sides)) and any(map(spelling.in_text_order, sides)):
        _warn_of_position(headings, classes, order, bare)
        return None
    if order:
        return _moves(order)
    unnamed = classes == counting(len(classes)) and not fitted
    if not unnamed and (moved := _displaced(headings, classes) or _displaced(headings, fitted)):
        raise ValueError(
            f"scores has the columns {[*headings]!r:.200}, and the fit had {[*classes]!r:.200}: "
            f"{moved[0]!r} has moved, and not every name matches. Give the columns those names."
        )
    if len(headings) == 1:  # p_ok, where the fit had p_fraud
        of = [
            spelling.without_prefix(name)
            for name in (*headings, *fitted)
            if spelling.PREFIX.match(name)
        ]
        in_doubt = len(fitted) == 1 and len(set(map(spelling.loosely, of))) == 2
    else:
        in_doubt = spelling.shuffled(headings) or not (unnamed or spelling.counts_up(headings))
    if in_doubt:
        _warn_of_position(headings, classes, None, bare)
    return None


def _numbered_headings(scores: Any, classes: Names, fitted: Names | None) -> Names | None:
    """The integers 0, 1, 2 over a frame are names only if they were chosen, as the fit's were."""
    numbers = counting(len(classes))
    if (
        len(getattr(scores, "columns", ())) != len(classes)
        or tuple(map(str, scores.columns)) != numbers
    ):
        return None
    if not (order := _moves(_by_name(numbers, classes))):
        return None
    if fitted and type(scores.columns).__name__ != "RangeIndex":
        return numbers
    raise ValueError(
        f"scores has the columns 0, 1, ..., and the classes are {[*classes]!r:.200}. If each "
        f"column is the class that it names, pass scores[{order!r:.200}]. "
        "If they are in the order of the classes, pass scores.to_numpy()."
    )


def _is_one_row(scores: Any, classes: Names, fitted: Names | None) -> bool:
    """Whether this is a row of a frame: a Series whose index names the classes."""
    if getattr(scores, "shape", None) != (len(classes),) or not hasattr(scores, "index"):
        return False
    index = tuple(scores.index)
    is_text = all(isinstance(name, str) for name in index)
    return is_text and bool(_by_name(index, classes) or _by_name(index, fitted or ()))


def _column_of(positive: Any, classes: Names, by_name: bool, were_given: bool) -> int:
    """The column of ``positive=``. A number is a name if the labels were read as names."""
    value = positive.item() if getattr(positive, "shape", None) == () else positive
    named, number = spelling.find([value], classes)[0][0], spelling.number(value)
    # Without classes=, the columns answer to "0", "1" and so on, whatever their headings.
    may_count = not isinstance(value, str) or (value.isdigit() and not were_given)
    column = (
        int(number) if may_count and number is not None and number in range(len(classes)) else None
    )
    if named is None:
        if column is None:
            raise ValueError(
                f"positive is {positive!r}. Pass one of {classes!r:.300}, or its column."
            )
        return column
    is_spelt_out = isinstance(value, bool) and str(value).lower() == classes[named].lower()
    if column is None or column == named or by_name or is_spelt_out:
        return named
    if isinstance(value, str):
        warn(
            f"positive is {positive!r}, which was read as the name of column {named}, though the "
            "labels are column numbers. To say so, pass classes= the names."
        )
        return named
    doubt = (
        f"positive is {positive!r}, which could be a name or a column. Pass the name as a string: "
        f"{classes[named]!r}, or {classes[column]!r} for column {column}."
    )
    if were_given and str(column) in classes:
        raise ValueError(doubt)
    warn(f"{doubt} It was read as a column.")
    return column
