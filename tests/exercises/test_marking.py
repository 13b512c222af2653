"""What the marker says, away from any chapter."""

import re

import numpy as np
import pytest

from heldout.book.exercises import Wrong, expect, mark


@pytest.mark.parametrize("wanted", [0.4551196, [1.0, 0.4551196], np.full(20, 0.4551196)])
def test_a_near_miss_shows_the_digits_that_differ(wanted):
    with pytest.raises(Wrong, match="That is close") as wrong:
        expect(np.multiply(wanted, 1 + 2e-6), wanted, given="this")
    expected, got = re.search(
        r"expected (.*?)(?: at .*)? and got (.*?)\. ", str(wrong.value)
    ).groups()
    assert expected != got


@pytest.mark.parametrize(
    ("above", "outcome", "says"),
    [("", "unattempted", "cells above"), ("import heldout", "wrong", "NameError")],
)
def test_a_missing_name_is_blamed_on_the_cells_above_only_if_they_have_not_run(
    above, outcome, says
):
    namespace = {}
    exec(f"{above}\ndef soften(logits, T): return np.exp(logits)", namespace)
    verdict = mark(namespace["soften"])
    assert verdict.outcome == outcome and says in verdict.message


def test_an_answer_that_exits_is_only_wrong():
    def soften(logits, T):
        raise SystemExit

    assert mark(soften).outcome == "wrong"
