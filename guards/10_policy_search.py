import math

import numpy as np

import heldout
from _ext.guarding import guard

GPS, FAMILIES = "search: calibrated_ll", ("randaugment", "crops")


def verdict(results, policy, baseline, measure="calibrated_nll"):
    change, margin = results[measure][policy]["minus"][baseline]
    if abs(change) <= margin:
        return "tie"
    return "win" if (change > 0) == (measure == "accuracy") else "loss"


def by_family(study, photos, *comparison):
    return [verdict(study[family][photos], *comparison) for family in FAMILIES]


@guard("There are about $10^{42}$ ways to choose.")
def ways_to_choose():
    assert 42 <= math.log10(math.comb(1101 + 19, 20)) < 43


@guard(
    "press × 4 and plain NLL changes its mind",
    "averaging views that disagree makes the result less sure",
    "over half of the NLL that magnitude 45 adds is only underconfidence",
)
def plain_nll_is_fooled(scan, MAGNITUDES):
    assert scan[1][1].argmin() == 0 and all(MAGNITUDES[scan[b][1].argmin()] >= 15 for b in (4, 8))
    assert all(np.all(np.diff(rows[3]) < 0) for rows in scan.values())
    assert scan[1][1, -1] - scan[1][1, 0] > 2 * (scan[1][2, -1] - scan[1][2, 0])


@guard(
    "Calibrated NLL gives the same verdict all three times.",
    "it can hardly tell the first three magnitudes apart",
)
def calibrated_nll_is_not(scan, MAGNITUDES):
    assert [MAGNITUDES[rows[2].argmin()] for rows in scan.values()] == [0, 0, 0]
    assert np.ptp(scan[1][0, :3]) < 0.006


@guard(
    "For A that is 0.611.",
    "at both ends plain NLL takes the view with three times the mistakes",
    "which leaves B with 0.325 whatever it said",
)
def the_two_views(SAYS, picks, loss):
    assert [says for says in SAYS if picks(says)[0] == "A"] == [0.51, 0.53, 0.55, 0.999, 0.9999]
    assert np.round([loss(0.7, 0.7), loss(0.9, 0.9), loss(0.9, 0.5)], 3).tolist() == [
        0.611,
        0.325,
        0.693,
    ]
    for says in SAYS:
        assert picks(says) == ["AB"[np.argmin([loss(0.7, 0.7), loss(0.9, says)])], "B"]


@guard(
    "The untouched photo is the best single view.",
    "It returns to the untouched photo now and then",
    "it takes some views that are mediocre alone",
)
def the_search_wants_variety(alone, chosen):
    assert alone.argmin() == chosen[0] == 0 and 1 < np.sum(chosen == 0) < 6
    assert max(np.sum(alone < alone[i]) for i in chosen) > 40


@guard("falls, from about 1 to about 0.7", "our net is nearly calibrated to begin with")
def the_temperature_falls(best_T):
    assert abs(best_T[0] - 1) < 0.05 and best_T[-1] < 0.75


@guard(
    "On val, most of the gain comes in the first five steps.",
    "Test improves by less than half as much.",
)
def val_overstates_the_gain(path):
    gain = {split: values[0] - values for split, values in path.items()}
    assert gain["val"][4] > 0.7 * gain["val"][-1] and 0 < gain["test"][-1] < 0.5 * gain["val"][-1]


@guard("Without its temperature, the policy is worse calibrated than the single view")
def the_policy_needs_its_temperature(stages, y):
    eces = [heldout.ece(probs, y["test"]) for probs in stages.values()]
    assert eces[1] > 2 * max(eces[0], eces[2])


@guard(
    "It beats the single view, but for the RandAugment nets it ties with random crops and flips, "
    "and for the crop-trained nets its NLL is slightly worse than theirs."
)
def no_win_on_clean_photos(study):
    assert by_family(study, "clean", GPS, "single view") == ["win", "win"]
    assert by_family(study, "clean", GPS, "crops and flips") == ["tie", "loss"]
    assert by_family(study, "clean", GPS, "crops and flips", "accuracy") == ["tie", "tie"]
    assert verdict(study["randaugment"]["clean"], GPS, "tuned RandAugment") == "tie"


@guard("gives a worse NLL than the single view has, and does not even buy accuracy")
def accuracy_is_a_bad_guide(study):
    assert by_family(study, "clean", "search: accuracy", "single view") == ["loss", "loss"]
    assert by_family(study, "clean", "search: accuracy", "single view", "accuracy") == ["tie"] * 2


@guard("It ties with the calibrated search, and beats it on the crop-trained nets.")
def plain_nll_does_as_well(study):
    assert by_family(study, "clean", GPS, "search: ll") == ["tie", "loss"]


@guard("20 such views were worse on clean photos than one untouched view")
def the_training_policy_loses(study):
    clean = study["randaugment"]["clean"]
    for measure in "calibrated_nll", "accuracy":
        assert verdict(clean, "training policy", "single view", measure) == "loss"


@guard(
    "in NLL for both kinds of net, and by very roughly two points of accuracy",
    "it wins narrowly in NLL for those nets, and ties for the others",
)
def a_win_on_corrupted_photos(study, gap):
    damaged = study["randaugment"]["corrupted"]
    assert round(gap(damaged, GPS, "crops and flips", "accuracy")[0], 2) == 0.02
    assert verdict(damaged, GPS, "crops and flips", "accuracy") == "win"
    assert by_family(study, "corrupted", GPS, "crops and flips") == ["win", "win"]
    assert by_family(study, "corrupted", GPS, "tuned RandAugment") == ["win", "tie"]


@guard(
    "Over half of that gain comes from haze.",
    "all three searched policies hold it",
    "its best magnitude was 0",
    "Under noise, the same policies do worse than crops and flips.",
)
def the_gain_is_mostly_haze(study, by_kind, KINDS):
    won = by_kind[GPS] - by_kind["crops and flips"]
    assert KINDS[won.argmax()] == "haze" and won.max() > won.sum() / 2
    assert won[KINDS.index("noise")] < -0.02
    assert set(study["tuned_magnitude"].values()) == {0}
    for seed in range(3):
        steps = study["policies"][f"tta-randaugment-{seed}"]["calibrated_ll"]["steps"]
        assert any(name == "autocontrast" for view in steps for name, _ in view)


@guard(
    "Nets that saw only crops and flips in training get milder policies",
    "Plain NLL keeps going back to the untouched photo",
    "the search by accuracy scatters its picks almost as if blind",
)
def what_the_policies_hold(contents):
    mild = {family: contents(family, "calibrated_ll")[:, :2].sum(axis=1) for family in FAMILIES}
    assert mild["crops"].min() > mild["randaugment"].max()
    for family in FAMILIES:
        plain, calibrated = (contents(family, by)[:, 0].sum() for by in ("ll", "calibrated_ll"))
        assert plain > 3 * calibrated
        assert contents(family, "accuracy")[:, 3].mean() > 7


@guard(
    "costs about 0.002 in NLL either way",
    "on the resnet plain crops and flips beat even its own policy",
)
def architecture_matters_little(study, gap):
    for target, source in ("to cnn", "resnet's"), ("to resnet", "cnn's"):
        assert abs(gap(study[target], source, "own policy")[0]) < 0.0025
    assert verdict(study["to resnet"], "crops and flips", "own policy") == "win"


@guard(
    "A mild policy is safe on our net",
    "costs a crop-trained net all that it had gained from views",
)
def training_matters_more(study, gap):
    assert verdict(study["to cnn"], "crop-trained net's", "own policy") == "tie"
    assert verdict(study["to crop-trained"], "RandAugment net's", "own policy") == "loss"
    assert gap(study["to crop-trained"], "RandAugment net's", "single view")[0] > -0.001


@guard("a policy borrowed from one member are a tie. So is the single view.")
def the_ensemble_ties(study):
    for policy in "one member's", "single view":
        assert verdict(study["to ensemble"], policy, "own policy") == "tie"
