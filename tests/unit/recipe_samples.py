"""Made-up predictions whose truth is known, for the tests of the recipe."""

import warnings

import numpy as np

from heldout import HeldOutWarning

NAMES = ["$x$", "<b>", "=1+1"]
QUICK = {"kind": "logits", "methods": ["none", "temperature"]}


def sample(seed, rows, bias=(0, 0, 0), spread=2):
    """Calibrated logits, with their labels."""
    rng = np.random.default_rng(seed)
    honest = spread * rng.standard_normal((rows, len(bias))) + bias
    return honest, (honest + rng.gumbel(size=honest.shape)).argmax(axis=1)


def quietly(function, *args, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", HeldOutWarning)
        return function(*args, **options)
