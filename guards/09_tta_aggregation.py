import numpy as np

import heldout
from _ext.guarding import guard

COAT, SHOES, SHIRT = 4, [5, 7, 9], 6
STANDARD, EXPANDED = "tta-crops-0, standard", "tta-crops-0, expanded"
PLAIN = "fashion-cnn, standard"


def verdict(study, setting, method, baseline, measure="accuracy"):
    change, margin = study[setting][measure][method]["minus"][baseline]
    if abs(change) <= margin:
        return "tie"
    return "win" if (change > 0) == (measure == "accuracy") else "loss"


def share_lost(swap, labels_of, which, views):
    """By class: the photos that were corrupted, less those corrected, as a share."""
    found = swap(which, views)[2]
    sizes = np.bincount(labels_of[which])
    return (found.corrupted_by_class - found.corrected_by_class) / sizes


@guard(
    "is right nine times in ten",
    "that repairs over 200 mistakes. It also makes even more new ones.",
    "A change of one point suggests that little happened. In fact over 500 photos crossed",
    "Photo C is the usual case",
)
def the_mean_corrects_and_corrupts(was_right, is_right, corrected, corrupted, votes, mean):
    assert round(was_right.mean(), 1) == 0.9 and 200 < corrected.sum() < corrupted.sum()
    assert corrected.sum() + corrupted.sum() > 500
    assert round(was_right.mean() - is_right.mean(), 2) == 0.01
    assert (votes[0] == mean.argmax(axis=1)).mean() > 0.9


@guard("gives the first class 88%, and the mean of the probabilities gives it 41%")
def the_two_means():
    views = [[[10, 0]], [[0, 2]], [[0, 2]]]
    for rule, share in ("mean_logits", 0.88), ("mean_probs", 0.41):
        assert heldout.aggregate_views(views, rule=rule)[0, 0].round(2) == share


@guard(
    "On the plain net, the flip wrecks sandals, sneakers and boots, and spares the rest.",
    "Only the three kinds of shoe are lopsided.",
)
def the_flip_wrecks_shoes(swap, labels_of, lopsided):
    lost = share_lost(swap, labels_of, "plain", "flip")
    assert lost[SHOES].min() > 0.4 and np.delete(lost, SHOES).max() < 0.1
    assert lopsided[SHOES].min() > 2 * np.delete(lopsided, SHOES).max()


@guard("costs that net over 30 points", "on the plain net it threw away over 20 points")
def the_plain_net_hates_crops(swap, labels_of):
    assert share_lost(swap, labels_of, "plain", "one crop").mean() > 0.3
    assert share_lost(swap, labels_of, "plain", "mean of 30").mean() > 0.2


@guard(
    "Our net met flips in training and they do it little harm.",
    "A crop or a zoom costs it most on shirts, and the mean of 30 most on shirts and coats.",
    "of all classes its logit leads by the least",
)
def our_net_loses_shirts(swap, labels_of, z, y):
    assert abs(share_lost(swap, labels_of, "ours", "flip")[SHOES]).max() < 0.02
    for views in "one crop", "10% zoom":
        assert share_lost(swap, labels_of, "ours", views).argmax() == SHIRT
    assert set(np.argsort(share_lost(swap, labels_of, "ours", "mean of 30"))[-2:]) == {SHIRT, COAT}
    logits, is_true = z["test"][0], np.eye(10, dtype=bool)[y["test"]]
    lead = logits[is_true] - np.where(is_true, -np.inf, logits).max(axis=1)
    assert np.argmin([np.median(lead[y["test"] == j]) for j in range(10)]) == SHIRT


@guard("The package uses a faster solver and arrives at the same place.", "Now TTA helps.")
def aug_tta_helps(aug, theta, z, y, was_right):
    assert np.allclose(aug.weights[:, 0], theta.detach(), atol=0.005)
    assert heldout.accuracy(aug(z["test"]), y["test"]) > was_right.mean() + 0.004
    assert len(aug.kept) <= 10


@guard("ClassTTA recovers the table to within 0.1, expert and all.")
def the_planted_weights_are_found(recovered, strength):
    assert np.allclose(recovered, strength, atol=0.1)


@guard("The flipped shoes, very nearly.")
def class_tta_drops_flipped_shoes(weights_of):
    weights = weights_of["plain"][1]
    flipped = weights[15:].sum(axis=0) / weights.sum(axis=0)
    assert flipped[SHOES].mean() < np.delete(flipped, SHOES).mean() / 4


@guard(
    "the untouched photo leads, and flipped views earn about half of the weight",
    "The 20 zoomed views, which this net never met in training, share less than a tenth.",
)
def where_the_weight_goes(aug):
    shares = aug.weights[:, 0] / aug.weights[:, 0].sum()
    assert shares.argmax() == 0 and 0.4 < shares[15:].sum() < 0.6
    assert shares[np.arange(30) % 3 > 0].sum() < 0.1


@guard(
    "With 100 labels, AugTTA is already about as accurate as raw.",
    "ClassTTA is three points worse or more, and wildly overconfident",
    "On our net it needs many thousands of labels just to draw level",
    "it edges ahead at about 3,000",
)
def class_tta_needs_labels(curve, SIZES, STORED, was_right):
    def behind(which, measure):
        return curve(which, "class", measure)[1] - curve(which, "aug", measure)[1]

    assert all(behind(net, "accuracy")[0] < -0.03 and behind(net, "nll")[0] > 1 for net in STORED)
    assert abs(curve("ours", "aug", "accuracy")[1, 0] - was_right.mean()) < 0.002
    assert np.all(behind("ours", "nll")[:-1] > 0) and abs(behind("ours", "nll")[-1]) < 0.002
    assert SIZES[np.argmax(behind("plain", "nll") < 0)] == 3200
    assert behind("plain", "nll")[-1] < -0.01


@guard("With no limit, the fit keeps 15 to 20 of them.")
def few_of_the_128_are_kept(study, stored):
    kept = study[EXPANDED]["views_run"]["AugTTA"]
    assert study["fitting_rows"] == 5000 and min(kept) >= 15 and max(kept) <= 20
    assert stored["unlimited"] < 25


@guard("About five, and small shifts are the favourites. After that the curve is flat.")
def five_views_are_enough(stored, by_budget, margins, BUDGETS, caption, expanded, was_right):
    five, six = (BUDGETS.tolist().index(budget) for budget in (5, 6))
    assert abs(stored["raw"] - was_right.mean()) < 0.0003
    assert np.all(by_budget[five:] - stored["raw"] > margins[five:])
    assert by_budget[five] > by_budget.max() - 0.001
    assert sum("px" in caption(expanded[m]) for m in stored["budgets"][six]["views"]) >= 3


@guard("for the price of a dozen views, the larger net is over a point better than any of them")
def the_larger_net_wins(large_cost, large_accuracy, by_budget):
    assert 12 < large_cost < 13 and large_accuracy > by_budget.max() + 0.01


@guard("uncertain by about 0.6 points either way")
def the_margin_of_one_accuracy():
    assert round(1.96 * np.sqrt(0.9 * 0.1 / 10_000), 3) == 0.006


@guard("No fixed rule improves on raw, and max is the worst of them.")
def fixed_rules_do_not_help(study, METHODS):
    for setting in STANDARD, EXPANDED:
        assert all(verdict(study, setting, method, "raw") != "win" for method in METHODS[1:4])
        levels = study[setting]["accuracy"]
        assert min(METHODS, key=lambda method: np.mean(levels[method]["runs"])) == "max"


@guard(
    "All four fitted methods gain about half a point, and in accuracy they tie with one another",
    "the automatic choice wavers from split to split",
    "Only on the plain net does ClassTTA win, and only in NLL.",
)
def fitted_methods_tie(study, METHODS, gap):
    for setting in STANDARD, EXPANDED:
        for method in METHODS[4:]:
            assert verdict(study, setting, method, "raw") == "win"
            assert 0.003 < gap(setting, method, "raw")[0] < 0.007
            assert method == "AugTTA" or verdict(study, setting, method, "AugTTA") == "tie"
        rivals = set(METHODS) - {"AugTTA"}
        assert all(verdict(study, setting, m, "AugTTA", "nll") != "win" for m in rivals)
    assert 0 < sum(study[STANDARD]["chose_class"]) < 10
    assert verdict(study, PLAIN, "ClassTTA", "AugTTA", "nll") == "win"
    assert verdict(study, PLAIN, "ClassTTA", "AugTTA") == "tie"


@guard("The mean of these 30 views loses, learned weights win a little, and the larger net wins")
def three_seeds_agree(study, SEEDS):
    for setting in SEEDS:
        assert verdict(study, setting, "mean of logits", "raw") == "loss"
        assert verdict(study, setting, "AugTTA", "raw") == "win"
        assert verdict(study, setting, "larger net", "AugTTA") == "win"


@guard("The gain is 0.15 points and the margin 0.20, so call it a tie.")
def the_last_exercise():
    changes = np.repeat([1, -1, 0], [60, 45, 9895])
    assert changes.mean() == 0.0015 and round(2 * changes.std() / 100, 4) == 0.002
