import numpy as np

import heldout
from _ext.guarding import guard


@guard("The example model is 95% sure, and 88% right.", "our Fashion-MNIST net on 5,000 images")
def the_example(data):
    raw = heldout.calibrate(data.scores, 1)
    assert len(raw) == 5000 and round(raw.max(axis=1).mean(), 2) == 0.95
    assert round(heldout.accuracy(raw, data.labels), 2) == 0.88


@guard("| calib | 40% |", "| decide | 30% |", "| test | 30% |", "It tries four ways to calibrate")
def the_splits_and_methods(report):
    assert [len(report.rows[part]) for part in ("calib", "decide", "test")] == [2000, 1500, 1500]
    assert list(report.trials) == ["none", "temperature", "vector", "dirichlet"]


@guard("Not for the example. Nearly all of the gain comes from the first step, one temperature.")
def a_temperature_is_enough(report):
    losses = {name: trial.nll for name, trial in report.trials.items()}
    assert report.method == "temperature"
    assert losses["none"] > losses["temperature"] + 0.1
    assert losses["temperature"] < min(losses.values()) + 0.01


@guard("must also save 2.5% of the NLL. Here it has the lowest NLL, but saves only 2%.")
def dirichlet_leads_by_too_little(report):
    from heldout.recipe._method_choice import _WORTH_A_MATRIX

    *simpler, dirichlet = (trial.nll for trial in report.trials.values())
    assert _WORTH_A_MATRIX == 0.025 and 0.015 < 1 - dirichlet / min(simpler) < 0.025


@guard("In the example they more than double, to four in ten of the other clothes.")
def recall_is_dear(price):
    at_90, at_99 = price("recall", 0.9)[0], price("recall", 0.99)[0]
    assert 2 < at_99 / at_90 < 3 and round(at_99, 1) == 0.4


@guard("At 99.8% there are too few shirts to set a threshold.")
def too_few_shirts(price):
    assert "cannot be promised" in price("recall", 0.998)[1]


@guard("a precision of 80% or more cannot be certified at all")
def high_precision_is_refused(price, TARGETS):
    assert [t for t in TARGETS if "cannot" not in price("precision", t)[1]] == [0.5, 0.7]


@guard("If its whole interval is below zero, calibration helped.")
def calibration_helped(report):
    assert report.after["change in NLL"].high < 0


@guard("it may even miss the target narrowly, as the example's coverage does")
def coverage_just_misses(report):
    assert report.after["recall"].high > 0.9 and 0 < 0.9 - report.after["coverage"].high < 0.01
    assert all(check.passed for check in report.checks.values())


@guard("in the example the shirts get far less")
def shirts_are_covered_least(report):
    assert report.worst_class == "shirt" and report.after["worst class coverage"].high < 0.85


@guard(
    "Recall and coverage are on target on average, and the error among answers is safely under its limit."
)
def promises_hold_on_average(audited):
    for name in ("recall", "coverage"):
        assert abs(audited["after", name][:, 1].mean() - 0.9) < 0.015
    assert np.mean(audited["after", "error among answers"][:, 1] > 0.1) <= 0.05


@guard(
    "Every interval holds the truth about as often as it claims, and some, such as ECE's, more often."
)
def intervals_hold(audited):
    assert all(len(found) == 60 and found[:, 0].sum() >= 53 for found in audited.values())
    assert audited["after", "ECE"][:, 0].sum() > 57


@guard("every interval of every report")
def no_interval_is_left_out(audited):
    from heldout.recipe.measuring import MEANINGS

    assert {name for when, name in audited if when == "after"} == set(MEANINGS)


@guard("It keeps the promise in the only way it can, warns you, and says how much to collect.")
def a_tall_order(thin):
    assert "needs 59" in thin.notes[0] and "Collect" in thin.notes[0]
    assert thin.after["false alarms"].value == 1


@guard("Where the model runs, load it and call it on new scores.")
def the_saved_recipe_is_the_same(loaded, recipe, data):
    assert all(map(np.array_equal, loaded(data.scores), recipe(data.scores)))


@guard("The audit finds March.")
def march_fails(audit):
    assert [month for month, found in audit.by.items() if not found.passed] == ["March"]
