import numpy as np

import heldout
from _ext.guarding import guard


def marks(row):
    return "".join(row["marks"].values())


@guard(
    "Of the 22 claims that we put to the test, 8 held wherever we tried them, 8 depend on the "
    "setting, 3 were not seen, and 3 were reversed."
)
def the_headline_is_the_tally(tally):
    assert tally["All"] == {"Held": 8, "Depends": 8, "Not seen": 3, "Reversed": 3}


@guard("Overconfidence is a habit of some nets, and no law")
def only_some_nets_are_overconfident(overconfident, repaired, ordinary):
    assert marks(overconfident) == "✓✗" and repaired["verdict"] == "Held"
    assert all(row["ece"] < 0.02 for row in ordinary)


@guard("middling noise left it where it was, although accuracy fell")
def noise_alone_leaves_the_ece(drifts, z, y, fitted_T, probs):
    assert marks(drifts) == "✓○"
    noisy = heldout.calibrate(z["noise"], fitted_T)
    assert heldout.ece(noisy, y["test"]) < heldout.ece(probs, y["test"]) + 0.005
    assert heldout.accuracy(noisy, y["test"]) < heldout.accuracy(probs, y["test"]) - 0.01


@guard("has ten times the paper's weight decay", "Four recipes with two seeds each")
def logitnorm_needs_its_recipe(trained, detects, paper_decay, by_recipe):
    assert trained["recipe"]["weight_decay"] == 0.005 and marks(detects) == "✓✗"
    assert by_recipe.shape == (4, 2)
    assert [row["seed"] for row in paper_decay] == [0, 1] * 8


@guard("the energy score of an ordinary net did about as well")
def energy_matches_logitnorm(trained, ordinary, six_sets, over_runs):
    energy = [np.mean([each["fpr95"] for each in row["energy"].values()]) for row in ordinary]
    logitnorm = [six_sets(row) for row in trained["final"] if row["tau"]]
    gap, margin = over_runs(np.subtract(energy, logitnorm))
    assert abs(gap) < min(margin, 0.1)


@guard("On the clothes the small net fell short, which refutes nothing about theirs.")
def one_pair_of_nets_reverses_nothing(passes):
    assert marks(passes) == "✓✗" and passes["verdict"] == "Depends"


@guard(
    "ResNet-50 is no better than ResNet-18",
    "did at least as well as ClassTTA on the flowers, and matrix scaling did over three points better",
)
def the_flowers_are_an_easy_win(flowers):
    assert flowers["larger"]["accuracy"]["ResNet-50"]["minus"]["raw"][0] <= 0
    assert flowers["accuracy"]["mean + priors"]["minus"]["ClassTTA"][0] >= 0
    assert 0.03 < flowers["accuracy"]["mean + matrix"]["minus"]["ClassTTA"][0] < 0.04


@guard(
    "beat crops and flips there by about a point of accuracy, though it tied in NLL",
    "Judged by accuracy, that row would read Depends.",
)
def the_search_on_flowers(FAMILIES, rivals):
    accuracy = FAMILIES["flowers"]["clean"]["accuracy"]
    gain, margin = accuracy["search: calibrated_ll"]["minus"]["crops and flips"]
    assert gain > margin and round(gain, 2) == 0.01 and rivals[1]["marks"]["flowers"] == "○"
    on_clothes = FAMILIES["clothes, crop-trained nets"]["clean"]["accuracy"]
    assert np.less(*on_clothes["search: calibrated_ll"]["minus"]["crops and flips"])


@guard(
    "All three reversals come from the same three nets.",
    "four comparisons on clean photos go the wrong way, by 0.003 to 0.005 in NLL",
)
def four_reversals(rivals):
    setting = "clothes, crop-trained nets"
    losses = [row["found"][setting][0] for row in rivals if row["marks"][setting] == "✗"]
    assert len(losses) == 4 and all(0.003 <= round(loss, 3) <= 0.005 for loss in losses)
    assert [marks(row)[-2:] for row in rivals if row["verdict"] == "Reversed"] == ["○✗"] * 3


@guard("The refinements each beat something", "random crops for the policy search")
def each_refinement_beats_something(claims, rivals):
    for paper in "Dirichlet calibration", "LogitNorm", "Learned weights", "Policy search":
        assert any("✓" in marks(row) for row in claims[paper])
    assert rivals[1]["says"] == "It beats crops and flips" and marks(rivals[1]) == "○○✗"


@guard("These rows check our code")
def the_theorems_hold(claims, tally):
    for name in "Costs", "Conformal":
        assert name not in tally and {row["verdict"] for row in claims[name]} == {"Held"}
