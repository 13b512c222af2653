"""A file's scores, converted a few rows at a time so that they are never copied whole."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax

from .._core.inputs import Floats, Ints, as_numbers, refuse_rows
from .._core.notices import noting_warnings
from .._core.row_blocks import checked_blocks, row_blocks
from ..predictions.loading import Kind
from .fitted import to_logits

_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True, eq=False)
class Scores:
    table: NDArray[np.floating]
    kind: Kind

    @classmethod
    def checked(cls, scores: ArrayLike, kind: Kind, fit_to: Ints | None = None) -> "Scores":
        """`fit_to` holds labels, none of which may be a masked class."""
        table = as_numbers(scores, "scores")
        masked = np.zeros(len(table), bool)
        for rows, logits in checked_blocks(table, lambda part: to_logits(part, kind), "Checking"):
            if fit_to is not None:
                masked[rows] = logits[np.arange(len(logits)), fit_to[rows]] == -np.inf
        refuse_rows(
            masked,
            "scores",
            "gives the true class -inf, which no scaling can repair,",
            "Check the label, or raise zero probabilities to a small floor before taking the log.",
        )
        return cls(table, kind)

    @property
    def classes(self) -> int:
        return max(self.table[0].size, 2)

    def mapped(
        self,
        rows: Ints,
        function: Callable[..., NDArray[Any]],
        *columns: NDArray[Any],
        as_float32: bool = False,
    ) -> Floats:
        """``function(logits, *columns)`` for these rows. Each of `columns` has one entry a row."""
        result = np.empty(0)
        with noting_warnings([]):  # any doubt about the scores was raised when they were checked
            for block in row_blocks(len(rows), self.classes):
                part = self.table[rows[block]]
                if as_float32:
                    part = part.clip(-_LARGEST, _LARGEST).astype(np.float32)
                found = function(to_logits(part, self.kind), *(each[block] for each in columns))
                if not block.start:
                    result = np.empty((len(rows), *found.shape[1:]))
                result[block] = found
        return result

    def log_probs(self, rows: Ints) -> Floats:
        return self.mapped(rows, lambda logits: log_softmax(logits, axis=1))
