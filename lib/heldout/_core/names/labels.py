"""Turning labels, be they names or numbers, into column numbers."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..inputs import Bools, Ints, as_labels, check_option
from ..notices import Choice, advice, ask, warn
from . import spelling
from .spelling import Names, counting

#: Labels that are numbers may name a class, count the columns as given, or count along `classes`.
Reading: TypeAlias = Literal["names", "columns", "classes"]

_IN_WORDS: dict[Reading, str] = {
    "names": "the names of classes",
    "columns": "column numbers",
    "classes": "positions in the list of classes",
}


class Labels(NamedTuple):
    """Each row's class, the reading that gave it, and the classes as the labels spell them."""

    indices: Ints
    reading: Reading
    classes: Names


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


def _are_words(values: list[Any]) -> bool:
    return any(str(value).isalpha() or spelling.number(value) is None for value in values)


def _beats(one: Bools, other: Bools) -> bool:
    """Whether one reading makes the model right on every row, or clearly more often."""
    wins, losses = int(np.sum(one & ~other)), int(np.sum(other & ~one))
    return bool(one.all() or wins - losses >= 3 * math.sqrt(wins + losses) > 0)


@dataclass(kw_only=True)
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
    ids: Names | None = None
    #: Says where a row is, if it is in a file.
    place: Callable[[int], str] | None = None
    #: The number of the first column. None if a file has not said.
    first: int | None = 0

    def read(self, labels: NDArray[Any], labels_are: Reading | None) -> Labels:
        check_option(labels_are, "labels_are", (*_IN_WORDS, None))
        count = len(self.classes)
        is_plain = self.classes == counting(count) and not (self.order or self.ids or self.place)
        if is_plain and labels.dtype.kind in "biuf":
            return Labels(as_labels(labels, (len(labels), count)), "columns", self.classes)

        values, codes = distinct(labels)
        if self.place:
            values = [value.strip() if isinstance(value, str) else value for value in values]
        ways = [labels_are] if labels_are else self._usual_readings()
        found = {way: self._columns_of(values, way) for way in ways}
        valid = {way: np.array(at, np.intp)[codes] for way, at in found.items() if None not in at}
        if "names" not in valid and not (self.ids and "classes" in valid):
            self._ask_where_counting_starts(values)
        if not valid:
            raise self._unknown_label(values, codes, [*found.values()])

        is_csv = self.place and self.headed  # where numbers cannot be told from text
        if "names" in valid and (_are_words(values) or (holds_text(labels) and not is_csv)):
            reading: Reading = "names"
        else:
            reading = self._weigh(valid)
        if "names" in ways and "names" not in valid and not self.order:
            self._warn_of_shuffled_numbers()
            self._warn_if_inverted(valid[reading])
        return Labels(valid[reading], reading, self._spelt(values, reading))

    def _usual_readings(self) -> list[Reading]:
        """In order of preference. Numbers are names first only in a file of numbered classes."""
        counted: list[Reading] = ["columns", "classes"]
        if self.ids or (self.order and not self.place):
            counted.reverse()
        is_numbered = not any(
            re.search("[a-z]", name.lower()) for name in spelling.plain(self.classes)
        )
        return ["names", *counted] if self.place and is_numbered else [*counted, "names"]

    def _columns_of(self, values: list[Any], way: Reading) -> list[int | None]:
        if way == "names":
            return spelling.find(values, self.classes)[0]
        if way == "classes" and self.ids:
            return spelling.find(values, self.ids)[0]
        counted = spelling.find(values, counting(len(self.classes), self.first or 0))[0]
        if len(self.classes) > 2:  # the words "true" and "false" count only two columns
            words = [isinstance(value, str) and value.isalpha() for value in values]
            counted = [None if word else at for word, at in zip(words, counted, strict=True)]
        if way == "classes" or not self.order:
            return counted
        now_at = np.argsort(self.order).tolist()
        return [None if at is None else now_at[at] for at in counted]

    def _spelt(self, values: list[Any], reading: Reading) -> Names:
        """The classes as the labels spell them if those are words, and else without a prefix."""
        if reading != "names" or not _are_words(values):
            return tuple(spelling.plain(self.classes)) if self.headed else self.classes
        columns, spelt = spelling.find(values, self.classes)
        for value, at in zip(values[::-1], columns[::-1], strict=True):
            if at is not None and spelling.folded(str(value)) == spelling.folded(spelt[at]):
                spelt[at] = str(value)
        return tuple(spelt)

    def _weigh(self, valid: dict[Reading, Ints]) -> Reading:
        """Take the first reading, with a warning if another differs and cannot be ruled out."""
        different: list[Reading] = []
        for way, indices in valid.items():
            if not any(np.array_equal(indices, valid[other]) for other in different):
                different.append(way)
        first, *others = different
        if not others:
            return "names" if "names" in valid else first
        top = self.top()
        right = {way: indices == top for way, indices in valid.items()}
        if "names" not in valid and all(_beats(right[first], right[way]) for way in others):
            return first
        if "names" in valid and self.headed:
            rivals = [right[way] for way in valid if (valid[way] != valid["names"]).any()]
            if self._headings_win(right["names"], rivals, come_first=first == "names"):
                return "names"
        choices = []
        for way in different:
            meaning = f"The labels are {_IN_WORDS[way]} (accuracy {right[way].mean():.0%})"
            if self.place and way == "columns":
                choices.append(Choice("first_label", 0, meaning))
            else:
                choices.append(Choice("labels_are", way, meaning))
        warn(
            f"The labels were read as {_IN_WORDS[first]}, but with the classes "
            f"{[*self.classes]!r:.120} they can be read in another way. {advice(choices)}",
            choices,
        )
        return first

    def _headings_win(self, by_name: Bools, rivals: Sequence[Bools], come_first: bool) -> bool:
        """Whether to read numbers as the names over the columns, and say nothing."""
        is_proven = all(_beats(by_name, rival) for rival in rivals)
        # Folders of images are listed as 0, 1, 10, 11, 2, and their labels are then positions.
        as_given = [self.classes[at] for at in np.argsort(self.order)] if self.order else None
        like_folders = any(spelling.in_text_order(n) for n in (as_given, self.classes) if n)
        if not come_first:  # a program may rely on position
            return is_proven and not like_folders
        return is_proven or not (like_folders or any(_beats(rival, by_name) for rival in rivals))

    def _ask_where_counting_starts(self, values: list[Any]) -> None:
        count, numbers = len(self.classes), {spelling.number(value) or 0 for value in values}
        if self.first is None and numbers <= set(range(1, count + 1)):
            choices = [("first_label", 1, "The first column is class 1")]
            if max(numbers) < count:
                choices.append(("first_label", 0, "The first column is class 0, which is absent"))
            span = f"The labels run from {min(numbers):g} to {max(numbers):g} with {count} classes"
            raise ask(f"{span}, so they may count from 1.", *choices)

    def _warn_of_shuffled_numbers(self) -> None:
        if self.headed and spelling.shuffled(self.classes):
            choices = [Choice("labels_are", "columns", "That is right")]
            warn(
                f"The labels are not among the classes {[*self.classes]!r:.200}, so they were "
                f"read as column numbers. {advice(choices)} If not, put the columns in order.",
                choices,
            )

    def _warn_if_inverted(self, indices: Ints) -> None:
        """In a file with the columns yes and no, the label 1 is seldom the second column."""
        if not (self.place and self.headed and len(self.classes) == 2):
            return
        right = indices == self.top()
        if len(right) - 2 * right.sum() >= 3 * math.sqrt(len(right)):
            first, second = self.classes
            choices = [
                Choice("labels_are", "columns", f"The higher label is {second!r}"),
                Choice("scores", [second, first], f"The higher label is {first!r}"),
            ]
            warn(
                f"The labels were read as column numbers, which makes the model right on only "
                f"{right.mean():.0%} of the rows. {advice(choices)}",
                choices,
            )

    def _unknown_label(
        self, values: list[Any], codes: Ints, readings: list[list[int | None]]
    ) -> ValueError:
        """Blame the odd one out, under the reading that explains the most rows."""
        sizes, count = np.bincount(codes), len(self.classes)
        unknown = min(([at is None for at in way] for way in readings), key=lambda u: sizes @ u)
        row = int(np.array(unknown)[codes].argmax())
        value, where = values[codes[row]], self.place(row) if self.place else f"row {row}"
        number = spelling.number(value)
        is_whole = number is not None and number.is_integer()
        message = (
            f"The label {value!r:.40} in {where} is {'out of range for' if is_whole else 'none of'}"
            f" the classes {[*self.classes]!r:.200}. Repair it, or pass classes= the label of each "
            "column, in order."
        )
        if self.place and number is not None and not is_whole and np.mean(unknown) > 0.5:
            return ask(message, ("label", False, "These are scores, and the file has no labels"))
        if len(values) == count and self._are_names(values):
            return ask(message, *self._likely_orders(values, codes))
        if len(values) > count and (sum(unknown) > 1 or count == 2):
            message += f" There are {len(values)} different labels: one score a class is needed."
        return ValueError(message)

    def _are_names(self, values: list[Any]) -> bool:
        """Whether the labels may be names that the columns lack, and not slips or gaps."""
        is_blank = any(str(value) in ("", "nan", "None", "<NA>") for value in values)
        matched = len(values) - spelling.find(values, self.classes)[0].count(None)
        return not is_blank and (not matched or self.classes == counting(len(self.classes)))

    def _likely_orders(self, values: list[Any], codes: Ints) -> list[tuple[str, Any, str]]:
        """Sorted, as most tools give classes, or for two also reversed. The better comes first."""
        names, top = np.array([str(value) for value in values]), self.top()
        ranked = np.argsort(spelling.numbering(names.tolist()) or names)
        orders = [ranked, ranked[::-1]] if len(values) == 2 else [ranked]
        scored = [(np.mean(order[top] == codes), names[order].tolist()) for order in orders]
        choices = []
        for accuracy, classes in sorted(scored, reverse=True):
            meaning = f"The last or only score is that of {classes[-1]!r}"
            if len(classes) > 2:
                meaning = "The columns are in sorted order"
            choices.append(("classes", classes, f"{meaning} (accuracy {accuracy:.0%})"))
        return choices
