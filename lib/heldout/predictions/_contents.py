"""The parts of `load_predictions`: one reader a format, and the matching of labels to classes."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: Four times 50,000 rows of 1,000 classes.
MOST_SCORES = 200_000_000
MOST_BYTES = 5 * 10**9

LABEL_NAMES = (
    *("label", "labels", "y_true", "true_label", "true_labels", "true_class", "ground_truth"),
    *("target", "targets", "truth", "true", "actual", "gold", "class", "y"),
)


class Contents(NamedTuple):
    """What a file holds, before its labels and the kind of its scores are interpreted."""

    scores: NDArray[np.floating]
    labels: NDArray[Any]
    classes: list[str] | None
    says_logits: bool
    #: The line of the file on which each row ends, if it has lines.
    lines: list[int] | None

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row}"


def folded(name: str) -> str:
    """A name without the case, padding and separators in which people differ."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def refuse_size(scores: int = 0, size: int = 0) -> None:
    if scores > MOST_SCORES or size > MOST_BYTES:
        found = f"{scores:,} scores" if scores > MOST_SCORES else f"{size:,} bytes"
        raise ValueError(
            f"It holds about {found}, and the limit is {MOST_SCORES:,} scores in {MOST_BYTES:,} "
            "bytes. Save a random sample of the rows."
        )
