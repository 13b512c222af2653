"""What chapter 3 says of its default settings."""

import numpy as np

import heldout
from _ext.guarding import guard
from heldout.data import DEFECT


@guard("You measure it on 200 examples, and get 6%.", "could easily have scored the same")
def a_perfect_model_fails_the_review(noise_floor):
    low, middle, _ = noise_floor(15, "width")[:, 2]
    assert 0.045 < middle < 0.065 and low > 0.03


@guard("They take it further away.", "but give much the same floor")
def more_bins_raise_the_floor(noise_floor):
    for binning in ("width", "mass"):
        assert np.all(noise_floor(60, binning)[1] > 2 * noise_floor(5, binning)[1])
    assert np.allclose(noise_floor(15, "mass")[1], noise_floor(15, "width")[1], rtol=0.3)


@guard("a hundred times the data makes it only ten times lower")
def the_floor_falls_with_the_square_root(noise_floor):
    middle = noise_floor(15, "width")[1]
    assert 7 < middle[1] / middle[-1] < 13


@guard("That is more than noise usually gives")
def the_net_is_convicted(p_value, test, noise, observed):
    assert p_value < 0.05 and abs(test.p_value - p_value) < 0.02
    assert np.median(noise) > observed / 2


@guard(
    "the net's error is a small fraction of what test reported, and most of that is noise floor too"
)
def the_net_was_innocent(true_error, observed, z, y, T):
    assert true_error < observed / 5
    floor = heldout.calibration_test(
        heldout.calibrate(z["release"], T), y["release"], redraws=50, rng=0
    )
    assert np.median(floor.redrawn_errors) > true_error / 2


@guard("the rule convicts the innocent one time in twenty")
def the_test_keeps_its_level(convictions):
    assert 10 <= convictions <= 30


@guard("Many bins give luck many chances, as the oracle shows.")
def the_band_is_not_simultaneous(strays, samples):
    assert strays / len(samples) > 0.2


@guard("Fifty images are enough to convict the raw net, and most other samples of fifty would be")
def fifty_images_convict_the_raw_net(trial, AMOUNTS, fashion, fy):
    assert all(trial("raw", n).p_value <= 0.05 for n in AMOUNTS)
    blocks = zip(np.split(fashion["raw"], 200), np.split(fy["test"], 200), strict=True)
    verdicts = [heldout.calibration_test(*block, redraws=99, rng=0) for block in blocks]
    assert np.mean([each.p_value <= 0.05 for each in verdicts]) > 0.6


@guard("one that is nearly always certain has little room for chance, and a lower floor")
def a_surer_model_has_a_lower_floor(trial):
    raw, scaled = (np.median(trial(model, 200).redrawn_errors) for model in ("raw", "scaled"))
    assert raw < scaled


@guard(
    "The scaled net passes on the smallest samples, wavers on middling ones, and fails for good on the large ones",
    "on all 10,000 its error is under two points",
)
def enough_data_convicts_the_scaled_net(trial, AMOUNTS):
    convicted = [trial("scaled", n).p_value <= 0.05 for n in AMOUNTS]
    assert not any(convicted[:3]) and all(convicted[-3:]) and convicted != sorted(convicted)
    assert trial("scaled", 10_000).error < 0.02


@guard("Only the right-hand one.", "classwise ECE stays small too")
def only_the_class_shows_its_tilt(tilted, class_error, y):
    for amount in (-9, 9):
        p = tilted(amount)
        assert heldout.ece(p, y["release"]) < 0.02 and class_error(p, y["release"], DEFECT) > 0.04
        assert heldout.classwise_ece(p, y["release"]) < 0.02


@guard("a single unlucky example, alone in its bin, can decide it")
def mce_is_mostly_noise(floors):
    assert np.all(np.mean(floors["MCE"], axis=1) > 5 * np.mean(floors["ECE"], axis=1))


SAYS = [(10, 10, 80), (10, 30, 60), (30, 10, 60), (30, 30, 40)]
FOLLOWS = [(20, 0, 80), (0, 40, 60), (20, 20, 60), (40, 20, 40)]
ROWS = list(zip(SAYS, FOLLOWS, strict=True))


@guard(
    *("| {}%, {}%, {}% | {}%, {}%, {}% |".format(*says, *follows) for says, follows in ROWS),
    "and so does the confidence. Yet all four forecasts are wrong.",
)
def classwise_is_weaker_than_full():
    probs = np.repeat(SAYS, 100, axis=0) / 100
    labels = np.concatenate([np.repeat([0, 1, 2], counts) for counts in FOLLOWS])
    assert heldout.classwise_ece(probs, labels) < 1e-9 and heldout.ece(probs, labels) < 1e-9
    assert all(says != follows for says, follows in ROWS)


@guard("It beats our net")
def the_shrug_has_the_lower_ece(shrug, y, true_error):
    assert heldout.ece(shrug, y["release"]) < true_error


@guard("pays you to round every forecast to 0 or 1. NLL and Brier cannot be gamed.")
def only_absolute_error_rewards_a_lie(forecasts, expected_charge, RULES):
    best = [forecasts[expected_charge(rule, 0.3).argmin()] for rule in RULES]
    assert np.allclose(best, [0.3, 0.3, 0.005])


@guard(
    "Now the shrug comes last",
    "Over half of the raw net's NLL is calibration loss, against a sixth of its Brier score",
)
def proper_scores_rank_the_models(losses):
    saved = {name: 1 - values[1, 1] / values[1, 0] for name, values in losses.items()}
    assert saved["NLL"] > 0.5 and abs(saved["Brier"] - 1 / 6) < 0.02
    assert all(np.all(np.diff(values[:, 0]) < 0) for values in losses.values())


@guard("Fitting on NLL gives a steadier $T$, and wins even when the judge is ECE.")
def nll_is_the_better_objective(GRID, picks, true_ece):
    assert GRID[picks[:, 0]].std() < GRID[picks[:, 1]].std()
    assert true_ece[picks[:, 0]].mean() < true_ece[picks[:, 1]].mean()


@guard(
    "goes up or down on the toss of a coin",
    "In the second row the fit did its job, since NLL fell.",
)
def ece_can_rise_for_two_reasons(rose, changes):
    assert 35 < rose["None"] < 70 and rose["1% of parts"] > 85
    assert np.diff(changes["1% of parts"][:, 0]).mean() < 0
