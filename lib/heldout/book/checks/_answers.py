"""For checks of yes-or-no answers, and of exercises that start from faulty code."""

from typing import Any

import numpy as np

from ..._core.inputs import Bools, Floats
from ..exercises import Unattempted, Wrong


def as_array(got: Any, shape: tuple[int, ...], wanted: str) -> Floats:
    """The answer as numbers of this shape. `wanted` completes "Return ..."."""
    try:
        array = np.asarray(got, dtype=float)
    except (TypeError, ValueError):
        raise Wrong(f"Return {wanted}. I got {got!r:.80}.") from None
    if array.shape != shape:
        raise Wrong(f"Return {wanted}. I expected shape {shape} and got {array.shape}.")
    return array


def as_booleans(got: Any, shape: tuple[int, ...], wanted: str) -> Bools:
    """Like `as_array`. Zeros and ones will do."""
    array = as_array(got, shape, wanted)
    if len(others := array[(array != 0) & (array != 1)]):
        raise Wrong(
            f"Return {wanted}. I got numbers such as {others[0]:.3g}: is a comparison missing?"
        )
    return array == 1


def refuse_unmended(got: Any, faulty: Any, symptom: str) -> None:
    """Code that still gives the result that it came with has not been attempted."""
    try:
        unchanged = np.shape(got) == np.shape(faulty) and np.allclose(got, faulty)
    except (TypeError, ValueError):
        return
    if unchanged:
        raise Unattempted(f"The bug is still there: {symptom}")
