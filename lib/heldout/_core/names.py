"""Which column is which class: the one place where headings, labels and classes are matched.

An exact name wins, and position counts only where there are no names. Where two readings are both
valid and differ, the caller is told, and is given the option that settles it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import spelling
from .inputs import (
    Ints,
    as_class_names,
    as_label_column,
    as_labels,
    as_numbers,
    check_option,
    warn_if_misaligned,
)
from .notices import AmbiguityError, Choice, warn

#: Labels that are numbers may name a class, count the columns as given, or count along `classes`.
Reading: TypeAlias = Literal["names", "columns", "classes"]
Names: TypeAlias = tuple[str, ...]

READINGS: dict[Reading, str] = {
    "names": "the names of classes",
    "columns": "column numbers, from 0",
    "classes": "positions in classes=",
}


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


def match_classes(
    scores: Any,
    labels: Any,
    *,
    kind: str,
    classes: Any = None,
    positive: Any = None,
    labels_are: Reading | None = None,
) -> Matched:
    """Settle the classes of a fit. Of the scores, only the shape is checked."""
    check_option(labels_are, "labels_are", (*READINGS, None))
    warn_if_misaligned(scores, labels)
    headings, table = _headings(scores), as_numbers(scores, "scores", keep_nan=True)
    column = as_label_column(labels, table.shape)
    count = max(table[0].size, 2)
    keys = order = None
    if classes is not None:
        names, keys = given_classes(classes, count)
        order = column_order(headings, names, keys) if headings else None
        table = reordered(table, order, kind)
    elif headings and len(headings) == 1:
        names = binary_classes(headings[0], column) or ("0", "1")
    else:
        names = as_class_names(headings or range(count), count)

    if isinstance(classes, LoadedClasses) and not headings:
        headings = classes.headings
        labels_are = labels_are or (None if _holds_text(column) else "columns")
    elif headings and order is not None:
        headings = None if len(headings) == 1 else tuple(headings[at] for at in order)
    prefer: list[Reading] = ["classes", "columns", "names"] if order else ["columns", "names"]
    if keys:
        prefer = ["classes", "names"]
    indices, reading, spelt = read_labels(
        column,
        names,
        lambda: top_columns(table, kind),
        prefer=[labels_are] if labels_are else prefer,
        headed=bool(headings),
        order=order,
        keys=keys,
    )
    if classes is None:
        lone_and_unnamed = table[0].size == 1 and reading != "names"
        names = ("0", "1") if lone_and_unnamed else spelt
    by_name = reading == "names"
    alarm = None if positive is None else _column_of(positive, names, by_name, classes is not None)
    return Matched(table, indices, names, alarm, headings)


def match_columns(scores: Any, classes: Names, kind: str, headings: Names | None = None) -> Any:
    """New scores (an array, a frame or loaded predictions) in the order of a fit's `classes`."""
    if type(scores) is np.ndarray:
        return scores
    table, order = _served(scores, classes, kind, headings)
    return reordered(table, order, kind)


def match_labelled(
    scores: Any,
    labels: Any,
    classes: Names,
    kind: str,
    headings: Names | None = None,
    labels_are: Reading | None = None,
) -> tuple[Any, Ints]:
    """Like `match_columns`, with the labels. Loaded predictions bring their own."""
    check_option(labels_are, "labels_are", (*READINGS, None))
    warn_if_misaligned(scores, labels)
    table, order = _served(scores, classes, kind, headings)
    table = reordered(as_numbers(table, "scores", keep_nan=True), order, kind)
    if _is_loaded(scores) and (labels is None or labels is scores.labels):
        labels, labels_are = scores.labels, "columns"
    if labels is None:
        raise ValueError("labels is None. Pass the true class of each row.")
    prefer: list[Reading] = ["classes", "columns", "names"] if order else ["columns", "names"]
    indices, _, _ = read_labels(
        as_label_column(labels, table.shape),
        classes,
        lambda: top_columns(table, kind),
        prefer=[labels_are] if labels_are else prefer,
        headed=bool(_headings(scores)),
        order=order,
    )
    return table, indices


# ---- Columns


def _is_loaded(scores: Any) -> bool:
    return isinstance(scores, tuple) and hasattr(scores, "classes")


def _headings(scores: Any) -> Names | None:
    """A frame's headings, unless they are the 0, 1, 2 that pandas gives to unnamed columns."""
    columns = getattr(scores, "columns", None)
    if columns is None:
        name = getattr(scores, "name", None)
        return (name,) if isinstance(name, str) and np.ndim(scores) == 1 else None
    columns = [each[-1] if isinstance(each, tuple) else each for each in columns]
    if columns == list(range(len(columns))) and not isinstance(columns[0], bool | np.bool_):
        return None
    names = tuple(map(str, columns))
    return names if len(set(names)) == len(names) else None


def given_classes(classes: Any, count: int) -> tuple[Names, Names | None]:
    """The names in ``classes=``, and their ids if it is a mapping such as id2label or label2id."""
    if isinstance(classes, set | frozenset) and any(isinstance(name, str) for name in classes):
        raise ValueError("classes is a set, which has no order. Pass a list, in column order.")
    if not isinstance(classes, Mapping):
        return as_class_names(classes, count), None
    for ids, names in [(classes.keys(), classes.values()), (classes.values(), classes.keys())]:
        numbers = [each for each in map(spelling.number, ids) if each is not None]
        if len(set(numbers)) == len(classes):
            pairs = sorted(zip(numbers, names, strict=True))
            return as_class_names([name for _, name in pairs], count), tuple(
                f"{each:.15g}" for each, _ in pairs
            )
    return as_class_names(classes, count), None


def binary_classes(heading: str, labels: NDArray[Any]) -> Names | None:
    """If a lone column is headed by one of two labels, the other label is the first class."""
    values = _distinct(labels)[0]
    found = spelling.find(values, [heading])[0] if len(values) <= 8 else []
    own = [value for value, at in zip(values, found, strict=False) if at == 0]
    others = [value for value, at in zip(values, found, strict=False) if at is None]
    if own and not others and spelling.number(own[0]) == 0:
        others = [1]
    if not own or not others or None in spelling.find(others, [str(others[0])])[0]:
        return None
    return _tidy(others[0]), _tidy(own[0])


def _tidy(label: object) -> str:
    """The label 1.0 is the class "1"."""
    found = spelling.number(label)
    is_padded = found is not None and found.is_integer() and not str(label).isalnum()
    return f"{found:.0f}" if is_padded else str(label)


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


def column_order(
    headings: Names, classes: Names, keys: Names | None = None, *, in_file: bool = False
) -> list[int] | None:
    """Where each of ``classes=`` stands among `headings`. None leaves the columns as they are."""
    order = _by_name(headings, classes)
    only_counts = spelling.counts_up(headings) and (keys or spelling.in_text_order(classes))
    if order is None and keys and (by_key := _by_name(headings, keys)) and len(headings) > 1:
        return _moves(by_key)
    if _moves(order) and order and only_counts and len(headings) > 1:
        named = [headings[at] for at in order]
        _warn_of_position(headings, classes, in_file, f"If they are names, put them as {named}.")
        return None
    if order is None and (_displaced(headings, classes) or spelling.shuffled(headings)):
        _warn_of_position(headings, classes, in_file, "If that is wrong, mend the names.")
    return _moves(order)


def _warn_of_position(headings: Names, classes: Names, in_file: bool, otherwise: str) -> None:
    settle = "scores= the columns in the order of classes=" if in_file else "scores.to_numpy()"
    warn(
        f"The columns {[*headings]!r:.200} were taken, by position, for the classes "
        f"{[*classes]!r:.200}. To say so, pass {settle}. {otherwise:.300}"
    )


def _served(
    scores: Any, classes: Names, kind: str, fitted: Names | None
) -> tuple[Any, list[int] | None]:
    """The scores themselves, and the order that brings their columns to that of `classes`."""
    loaded = _is_loaded(scores)
    if loaded:
        if scores.kind != kind:
            raise ValueError(
                f"scores holds {scores.kind}, but the fit was on {kind}. Pass {kind}, or, if the "
                f"file was misjudged, load it with kind={kind!r}."
            )
        headings, scores = getattr(scores.classes, "headings", scores.classes), scores.scores
    elif _is_one_row(scores, classes):
        headings, scores = tuple(map(str, scores.index)), [scores.to_numpy()]
    else:
        headings = _headings(scores)
    if not headings:
        if hasattr(scores, "columns") and _moves(_by_name(_counting(classes), classes)):
            raise ValueError(
                f"scores has the columns 0, 1, ..., and the classes are {[*classes]!r:.200}. If "
                "those are names, pass scores.rename(columns=str). If not, pass scores.to_numpy()."
            )
        return scores, None
    if headings == fitted or (headings == classes and not fitted):
        return scores, None
    if len(headings) not in (1, len(classes)) or (len(headings) == 1 and len(classes) != 2):
        return scores, None  # the caller refuses the shape

    for names in spelling.spellings(fitted) if fitted and len(fitted) > 1 else ():
        if order := _by_name(headings, tuple(names)):
            return scores, _moves(order)
    order = _by_name(headings, classes)
    sides = (headings, classes)
    if order and any(map(spelling.counts_up, sides)) and any(map(spelling.in_text_order, sides)):
        named = [headings[at] for at in order]
        _warn_unmatched(headings, classes, loaded, f"If they are names, put them as {named}.")
        return scores, None
    if order:
        return scores, _moves(order)
    unnamed = classes == _counting(classes) and not fitted
    if (
        moved := []
        if unnamed
        else _displaced(headings, classes) or _displaced(headings, fitted or ())
    ):
        raise ValueError(
            f"scores has the columns {[*headings]!r:.200}, and the fit had {[*classes]!r:.200}: "
            f"{moved[0]!r} has moved, and not every name matches. Give the columns those names."
        )
    both_named = not (unnamed or len(headings) == 1 or spelling.counts_up(headings))
    if both_named or spelling.shuffled(headings):
        _warn_unmatched(headings, classes, loaded, "If that is wrong, mend the names.")
    return scores, None


def _warn_unmatched(headings: Names, classes: Names, loaded: bool, otherwise: str) -> None:
    warn(
        f"The columns {[*headings]!r:.200} were taken, by position, for the classes "
        f"{[*classes]!r:.200}. To say so, pass a plain array, such as "
        f"{'predictions.scores' if loaded else 'scores.to_numpy()'}. {otherwise:.300}"
    )


def _counting(classes: Names) -> Names:
    return tuple(map(str, range(len(classes))))


def _is_one_row(scores: Any, classes: Names) -> bool:
    """Whether this is a row of a frame: a Series whose index names the classes."""
    if getattr(scores, "shape", None) != (len(classes),) or not hasattr(scores, "index"):
        return False
    index = tuple(scores.index)
    return all(isinstance(name, str) for name in index) and bool(_by_name(index, classes))


def reordered(scores: Any, order: list[int] | None, kind: str) -> Any:
    """The columns in that order. A lone column becomes the score of the other class."""
    if order is None:
        return scores
    table = as_numbers(scores, "scores", keep_nan=True)
    if table[0].size == 1:
        return 1 - table.astype(np.float64) if kind == "probs" else -table
    return table.take(order, axis=1)


def top_columns(table: NDArray[Any], kind: str) -> Ints:
    if table[0].size == 1:
        return (table.ravel() > (0.5 if kind == "probs" else 0)).astype(np.intp)
    return table.argmax(axis=1)


# ---- Labels


def _holds_text(labels: NDArray[Any]) -> bool:
    return isinstance(labels[0], str | bytes)


def _distinct(labels: NDArray[Any]) -> tuple[list[Any], Ints]:
    """The values that occur, and which of them each row has."""
    if labels.dtype.kind in "biuf":
        values, codes = np.unique(labels, return_inverse=True)
        return values.tolist(), codes
    seen: dict[Any, int] = {}
    rows = [seen.setdefault(label, len(seen)) for label in labels.tolist()]
    return [v.decode() if isinstance(v, bytes) else v for v in seen], np.array(rows, np.intp)


def read_labels(
    labels: NDArray[Any],
    classes: Names,
    top: Callable[[], Ints],
    *,
    prefer: Sequence[Reading],
    headed: bool,
    order: list[int] | None = None,
    keys: Names | None = None,
    place: Callable[[int], str] | None = None,
    text_is_names: bool = True,
) -> tuple[Ints, Reading, Names]:
    """Each row's class, the reading that gave it, and the classes as the labels spell them.

    Parameters
    ----------
    top : gives each row's top column, to weigh one reading against another
    prefer : the readings to try. The first valid one is taken, and others that differ are told of.
    headed : whether the names stood over the columns, which is better evidence than a list
    order : where each class stood before the columns were reordered
    keys : the ids of the classes, if they came in a mapping
    place : says where a row is, if it is in a file
    text_is_names : False where numbers cannot be told from text, as in CSV
    """
    count = len(classes)
    unnamed = classes == _counting(classes) and not order and keys in (None, classes)
    if unnamed and not place and labels.dtype.kind in "biuf":
        return as_labels(labels, (len(labels), count)), "columns", classes
    values, codes = _distinct(labels)
    named, spelt = spelling.find(values, classes)
    position = {float(at): at for at in range(count)}
    numbers = [spelling.number(value) for value in values]
    counted = [None if each is None else position.get(each) for each in numbers]
    now_at = np.argsort(order).tolist() if order else range(count)
    found = {
        "names": named,
        "columns": [None if at is None else now_at[at] for at in counted],
        "classes": spelling.find(values, keys)[0] if keys else counted,
    }
    valid = {way: np.array(found[way], np.intp)[codes] for way in prefer if None not in found[way]}
    if not valid:
        raise _unknown_label(values, codes, classes, [found[way] for way in prefer], place)

    if "names" in valid and text_is_names and _holds_text(labels):
        reading: Reading = "names"
    else:
        reading = _weigh(valid, top, classes, headed, order, in_file=bool(place))
    fell_back = reading == "columns" and "names" in prefer and "names" not in valid
    if fell_back and headed and not order and spelling.shuffled(classes):
        warn(
            f"The labels are not among the classes {[*classes]!r:.200}, so they were read as "
            "column numbers. To say so, pass labels_are='columns'.",
            [Choice("labels_are", "columns", f"The labels are {READINGS['columns']}")],
        )
    if reading != "names" or not any(
        str(v).isalpha() or spelling.number(v) is None for v in values
    ):
        return valid[reading], reading, tuple(spelling.plain(classes) if headed else classes)
    for value, at in reversed(list(zip(values, named, strict=True))):
        if at is not None and spelling.folded(str(value)) == spelling.folded(spelt[at]):
            spelt[at] = str(value)
    return valid[reading], reading, tuple(spelt)


def _weigh(
    valid: dict[Reading, Ints],
    top: Callable[[], Ints],
    classes: Names,
    headed: bool,
    order: list[int] | None,
    in_file: bool,
) -> Reading:
    """Take the first reading, with a warning if another differs and cannot be ruled out."""
    first = next(iter(valid))
    distinct: dict[Reading, Ints] = {}
    for way, indices in valid.items():
        if not any(np.array_equal(indices, other) for other in distinct.values()):
            distinct[way] = indices
    if len(distinct) == 1:
        return "names" if "names" in valid else first
    predicted = top()
    right = {way: indices == predicted for way, indices in valid.items()}

    def beats(one: Reading, other: Reading) -> bool:
        """Whether the scores side with one: on every row, or by three standard errors."""
        wins, losses = np.sum(right[one] & ~right[other]), np.sum(right[other] & ~right[one])
        return bool(wins and (not losses or wins - losses >= 3 * math.sqrt(wins + losses)))

    if "names" not in valid:
        if all(beats(first, way) for way in distinct if way != first):
            return first
    elif headed:
        rivals = [way for way in valid if not np.array_equal(valid[way], valid["names"])]
        as_given = [classes[at] for at in np.argsort(order)] if order else classes
        folders = spelling.in_text_order(as_given) or spelling.in_text_order(classes)
        if all(beats("names", way) for way in rivals) and (first == "names" or not folders):
            return "names"
        if first == "names" and not folders and not any(beats(way, "names") for way in rivals):
            return "names"

    choices = [
        Choice(
            *(("first_label", 0) if in_file and way == "columns" else ("labels_are", way)),
            f"The labels are {READINGS[way]} (the accuracy is then {right[way].mean():.0%})",
        )
        for way in distinct
    ]
    warn(
        f"The labels were read as {READINGS[first]}, but with the classes {[*classes]!r:.120} "
        "they can be read in another way. "
        + " ".join(f"If t{each.description[1:]}, pass {each.argument}." for each in choices),
        choices,
    )
    return first


def _unknown_label(
    values: list[Any],
    codes: Ints,
    classes: Names,
    readings: list[list[int | None]],
    place: Callable[[int], str] | None,
) -> ValueError:
    """Blame the odd one out, under the reading that explains the most rows."""
    sizes = np.bincount(codes)
    unknown = min(([at is None for at in found] for found in readings), key=lambda u: sizes @ u)
    row = int(np.array(unknown)[codes].argmax())
    value, where = values[codes[row]], place(row) if place else f"row {row}"
    numbers = {spelling.number(each) for each in values}
    if place and numbers <= set(range(1, len(classes) + 1)):
        return may_count_from_one(values, len(classes))
    found = spelling.number(value)
    cause = "is none of" if found is None or found % 1 else "is out of range for"
    message = (
        f"The label {value!r:.40} in {where} {cause} the classes {[*classes]!r:.200}. Repair it, "
        "or pass classes= the label of each column, in order"
    )
    if len(classes) == len(values) == 2 and all(unknown) and all(map(str, values)):
        one, other = sorted(map(str, values))
        choices = [
            Choice("classes", pair, f"The only or last score column is that of {pair[1]!r}")
            for pair in ([one, other], [other, one])
        ]
        return AmbiguityError(f"{message}. A lone column is the score of the second.", choices)
    return ValueError(f"{message}.")


def may_count_from_one(values: Sequence[Any], count: int) -> AmbiguityError:
    numbers = [spelling.number(value) or 0 for value in values]
    choices = [Choice("first_label", 1, "The first column is class 1")]
    if max(numbers) < count:
        choices.append(Choice("first_label", 0, "The first column is class 0, which never occurs"))
    return AmbiguityError(
        f"The labels run from {min(numbers):g} to {max(numbers):g} with {count} classes, so they "
        "may count from 1. Pass first_label=1 if they do"
        + (", or else first_label=0." if len(choices) > 1 else "."),
        choices,
    )


def _column_of(positive: Any, classes: Names, by_name: bool, were_given: bool) -> int:
    """The column of ``positive=``. A number is a name if the labels were read as names."""
    value = positive.item() if getattr(positive, "shape", None) == () else positive
    named, number = spelling.find([value], classes)[0][0], spelling.number(value)
    may_count = not (isinstance(value, str) and (were_given or not value.isdigit()))
    column = int(number) if number is not None and number in range(len(classes)) else None
    if column is None or not may_count:
        if named is None:
            raise ValueError(
                f"positive is {positive!r}. Pass one of {classes!r:.300}, or its column."
            )
        return named
    if named is None or named == column:
        return column
    if by_name or (isinstance(value, bool) and str(value).lower() == classes[named].lower()):
        return named
    both = f"{classes[named]!r}, or {classes[column]!r} for column {column}"
    if isinstance(value, str):
        warn(
            f"positive is {positive!r}, which was read as the name of column {named}, though "
            "the labels are column numbers. To say so, pass classes= the names."
        )
        return named
    doubt = f"positive is {positive!r}, which could be a name or a column. Pass a string: {both}."
    if were_given and str(column) in classes:
        raise ValueError(doubt)
    warn(f"{doubt} It was read as a column.")
    return column
