"""The part of `names` that turns labels, be they names or numbers, into column numbers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import spelling
from .inputs import Ints, as_labels
from .notices import AmbiguityError, Choice, advice, ask, warn

#: Labels that are numbers may name a class, count the columns as given, or count along `classes`.
Reading: TypeAlias = Literal["names", "columns", "classes"]
Names: TypeAlias = tuple[str, ...]

READINGS: dict[Reading, str] = {
    "names": "the names of classes",
    "columns": "column numbers",
    "classes": "positions in the list of classes",
}


def counting(count: int, first: int = 0) -> Names:
    """The names of classes that have none."""
    return tuple(map(str, range(first, first + count)))


def holds_text(labels: NDArray[Any]) -> bool:
    return isinstance(labels[0], str | bytes)


def distinct(labels: NDArray[Any]) -> tuple[list[Any], Ints]:
    """The values that occur, and which of them each row has."""
    if labels.dtype.kind in "biuf":
        values, codes = np.unique(labels, return_inverse=True)
        return values.tolist(), codes
    rows = labels.tolist()
    code_of = {value: code for code, value in enumerate(dict.fromkeys(rows))}
    codes = np.fromiter(map(code_of.__getitem__, rows), np.intp, len(rows))
    return [value.decode() if isinstance(value, bytes) else value for value in code_of], codes


@dataclass
class LabelReader:
    """What is known about the classes when their labels are read."""

    classes: Names
    #: Gives each row's top class, to weigh one reading against another.
    top: Callable[[], Ints]
    #: Whether the names stood over the columns, which is better evidence than a list of them.
    headed: bool
    #: Where each class stood, if the columns were reordered.
    order: list[int] | None = None
    #: The ids of the classes, if they came in a mapping.
    keys: Names | None = None
    #: Says where a row is, if it is in a file.
    place: Callable[[int], str] | None = None
    #: The number of the first column. None if a file has not said.
    first: int | None = 0

    def read(self, labels: NDArray[Any], prefer: Sequence[Reading]) -> tuple[Ints, Reading, Names]:
        """Each row's class by the first valid reading, that reading, and the labels' spelling."""
        classes, count = self.classes, len(self.classes)
        unnamed = classes == counting(count) and not self.order and self.keys in (None, classes)
        if unnamed and not self.place and labels.dtype.kind in "biuf":
            return as_labels(labels, (len(labels), count)), "columns", classes
        values, codes = distinct(labels)
        if self.place:
            values = [value.strip() if isinstance(value, str) else value for value in values]
        named, spelt = spelling.find(values, classes)
        counted = spelling.find(values, counting(count, self.first or 0))[0]
        now_at = np.argsort(self.order).tolist() if self.order else range(count)
        found = {
            "names": named,
            "columns": [None if at is None else now_at[at] for at in counted],
            "classes": spelling.find(values, self.keys)[0] if self.keys else counted,
        }
        valid = {
            way: np.array(found[way], np.intp)[codes] for way in prefer if None not in found[way]
        }
        if not valid or ("names" not in valid and not (self.keys and "classes" in valid)):
            self._ask_where_counting_starts(values)
        if not valid:
            raise self._unknown_label(values, codes, [found[way] for way in prefer])

        is_csv = self.place and self.headed  # where numbers cannot be told from text
        reading = (
            "names"
            if "names" in valid and holds_text(labels) and not is_csv
            else self._weigh(valid)
        )
        fell_back = reading == "columns" and "names" in prefer and "names" not in valid
        if fell_back and self.headed and not self.order and spelling.shuffled(classes):
            choices = [Choice("labels_are", "columns", "They are column numbers")]
            warn(
                f"The labels are not among the classes {[*classes]!r:.200}, so they were read as "
                f"column numbers. {advice(choices)}",
                choices,
            )
        if reading != "names" or not any(
            str(v).isalpha() or spelling.number(v) is None for v in values
        ):
            return (
                valid[reading],
                reading,
                tuple(spelling.plain(classes)) if self.headed else classes,
            )
        for value, at in reversed(list(zip(values, named, strict=True))):
            if at is not None and spelling.folded(str(value)) == spelling.folded(spelt[at]):
                spelt[at] = str(value).strip()
        return valid[reading], reading, tuple(spelt)

    def _ask_where_counting_starts(self, values: list[Any]) -> None:
        count, numbers = len(self.classes), {spelling.number(value) or 0 for value in values}
        if self.first is None and numbers <= set(range(1, count + 1)):
            choices = [("first_label", 1, "The first column is class 1")]
            if max(numbers) < count:
                choices.append(("first_label", 0, "It is class 0, which never occurs"))
            raise ask(
                f"The labels run from {min(numbers):g} to {max(numbers):g} with {count} classes, "
                "so they may count from 1.",
                *choices,
            )

    def _weigh(self, valid: dict[Reading, Ints]) -> Reading:
        """Take the first reading, with a warning if another differs and cannot be ruled out."""
        first = next(iter(valid))
        different: list[Reading] = []
        for way, indices in valid.items():
            if not any(np.array_equal(indices, valid[other]) for other in different):
                different.append(way)
        if len(different) == 1:
            return "names" if "names" in valid else first
        top = self.top()
        right = {way: indices == top for way, indices in valid.items()}

        def beats(one: Reading, other: Reading) -> bool:
            """Whether the scores side with one, by three standard errors or on every row."""
            wins, losses = np.sum(right[one] & ~right[other]), np.sum(right[other] & ~right[one])
            return bool(right[one].all() or wins - losses >= 3 * math.sqrt(wins + losses) > 0)

        if "names" not in valid and all(beats(first, way) for way in different[1:]):
            return first
        if "names" in valid and self.headed:
            rivals = [way for way in valid if not np.array_equal(valid[way], valid["names"])]
            as_given = [self.classes[at] for at in np.argsort(self.order)] if self.order else []
            folders = any(map(spelling.in_text_order, filter(None, (as_given, self.classes))))
            if all(beats("names", way) for way in rivals) and (first == "names" or not folders):
                return "names"
            if first == "names" and not folders and not any(beats(way, "names") for way in rivals):
                return "names"

        choices = []
        for way in different:
            option = ("first_label", 0) if self.place and way == "columns" else ("labels_are", way)
            accuracy = f"which gives an accuracy of {right[way].mean():.0%}"
            choices.append(Choice(*option, f"The labels are {READINGS[way]}, {accuracy}"))
        warn(
            f"The labels were read as {READINGS[first]}, but with the classes "
            f"{[*self.classes]!r:.120} they can be read in another way. {advice(choices)}",
            choices,
        )
        return first

    def _unknown_label(
        self, values: list[Any], codes: Ints, readings: list[list[int | None]]
    ) -> ValueError:
        """Blame the odd one out, under the reading that explains the most rows."""
        sizes, count = np.bincount(codes), len(self.classes)
        unknown = min(([at is None for at in way] for way in readings), key=lambda u: sizes @ u)
        row = int(np.array(unknown)[codes].argmax())
        value, where = values[codes[row]], self.place(row) if self.place else f"row {row}"
        number = spelling.number(value)
        cause = "is none of" if number is None or number % 1 else "is out of range for"
        message = (
            f"The label {value!r:.40} in {where} {cause} the classes {[*self.classes]!r:.200}. "
            "Repair it, or pass classes= the label of each column, in order."
        )
        if count == len(values) == 2 and self.classes == counting(2) and all(map(str, values)):
            pair = sorted(map(str, values))
            return ask(
                message,
                *(
                    ("classes", names, f"The only or last score is that of {names[1]!r}")
                    for names in (pair, pair[::-1])
                ),
            )
        if self.place and number and number % 1 and all(unknown):
            return ask(message, ("label", False, "These are scores, and the file has no labels"))
        if sum(unknown) > 1 and len(values) > count:
            message += f" There are {len(values)} labels, and one score a class is needed."
        if all(unknown) and len(values) == count:
            names = sorted(map(str, values))
            usual = Choice("classes", names, "The columns are in alphabetical order")
            return AmbiguityError(f"{message} {advice([usual])}", [usual])
        return ValueError(message)
