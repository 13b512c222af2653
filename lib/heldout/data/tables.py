"""Two small tables from the UCI repository. Their credits are in files/tables-LICENSE.txt."""

import numpy as np

from .._core.inputs import check_option
from .examples import FILES, Examples

TABLE_CLASSES = {
    "satellite": (
        *("red soil", "cotton crop", "grey soil"),
        *("damp grey soil", "vegetation stubble", "very damp grey soil"),
    ),
    "vehicle": ("bus", "opel", "saab", "van"),
}


def load_table(name: str) -> Examples:
    """A whole table from the UCI repository, not split.

    ``"satellite"`` has 6,435 patches of 3 x 3 Landsat pixels in four bands, labelled with one
    of six kinds of ground. ``"vehicle"`` has 18 measurements of each of 846 silhouettes, of four
    kinds.

    Examples
    --------
    >>> load_table("vehicle").inputs.shape
    (846, 18)
    """
    check_option(name, "name", TABLE_CLASSES)
    with np.load(FILES / f"table-{name}.npz") as table:
        return Examples(table["inputs"].astype(np.float64), table["labels"].astype(np.intp))
