"""What every loader returns, and where the bundled files are."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.inputs import Ints

FILES = Path(__file__).parent / "files"
#: A file of held-out logits and labels, to try `heldout.load_predictions` on.
EXAMPLE_PREDICTIONS = FILES / "example-predictions.csv"


class Examples(NamedTuple):
    """Inputs, one a row, and the class index of each."""

    inputs: NDArray[np.floating]
    labels: Ints
