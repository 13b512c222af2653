import numpy as np

import heldout
from _ext.guarding import guard


def _answers_from(t, probs, labels):
    """The share answered, and the error among those answers."""
    answered = probs.max(axis=1) >= t
    return answered.mean(), np.mean(probs.argmax(axis=1)[answered] != labels[answered])


@guard(
    "About one in eight of those answers is wrong",
    "Even 99.9% is not enough, and by then it passes on five definitions in six",
)
def raw_confidence_misleads(raw, y):
    assert round(1 / _answers_from(0.98, raw["test"], y["test"])[1]) == 8
    share, error = _answers_from(0.999, raw["test"], y["test"])
    assert error > 0.02 and round(1 / share) == 6


@guard(
    "It calls far too many things a substance, and hardly anything an object",
    'it can learn that "substance" often means "object"',
)
def substance_is_the_favourite(said, true, KINDS, raw, y, mended):
    substance, made = KINDS.index("substance"), KINDS.index("object")
    assert said[substance] > 4 * true[substance] and said[made] < true[made] / 4
    called_substance = raw["test"].argmax(axis=1) == substance
    assert np.bincount(y["test"][called_substance]).argmax() == made
    assert np.bincount(mended["test"].argmax(axis=1)[called_substance]).argmax() == made


@guard(
    "That is about twenty points of accuracy",
    "Thirty-two labels, four for each kind on average, bring about three quarters of the gain",
    "with a few dozen labels",
    "We lose a few points, and keep most of the gain",
)
def dirichlet_removes_the_bias(raw, mended, y, accuracies, from_five, partial, ROWS):
    before, after = (heldout.accuracy(probs["test"], y["test"]) for probs in (raw, mended))
    assert 0.18 < after - before < 0.23
    assert np.allclose(accuracies["temperature", 1000], before)
    assert 0.67 < (np.mean(accuracies["Dirichlet", 32]) - before) / (after - before) < 0.83
    assert 0.015 < after - heldout.accuracy(from_five(partial[ROWS["test"]]), y["test"]) < 0.05


@guard(
    "The model is now calibrated",
    "At 0.98, fewer than 2% are wrong",
    "pass on work that it could have done",
)
def the_calibrated_threshold_is_wasteful(mended, y):
    assert heldout.ece(mended["test"], y["test"]) < 0.035
    share, error = _answers_from(0.98, mended["test"], y["test"])
    more, its_error = _answers_from(0.96, mended["test"], y["test"])
    assert error < 0.015 and its_error < 0.02 and more > 1.2 * share


@guard(
    "one-class sets happen to average 2%, so they break the limit about half of the time",
    "For the raw one they break it more often",
    "it answers even less than the 0.98 rule, which was safe here too",
    "The empirical rule does no better",
)
def tempting_rules_break_the_limit(tempted):
    broken = {key: np.mean(error > 0.02) for key, (_, error) in tempted.items()}
    assert abs(tempted["One-class sets", "Dirichlet"][1].mean() - 0.02) < 0.002
    assert 0.4 < broken["One-class sets", "Dirichlet"] < 0.6 < broken["One-class sets", "raw"]
    simple = "Confidence ≥ 0.98", "Dirichlet"
    assert tempted["Certified", "Dirichlet"][0].mean() < tempted[simple][0].mean()
    assert broken[simple] < 0.02 and broken["Certified", "Dirichlet"] <= 0.05
    assert 0.4 < broken["Empirical", "Dirichlet"] < broken["Empirical", "raw"]


@guard(
    "manages that once in eight tries. It takes 149",
    "an error rate of 1% is not convincing in 500 answers, but is in 1,000",
    "gives 100 right answers in a row 13% of the time",
    "Three errors need 386 answers at 2%",
)
def binomial_tails(bdtr):
    assert round(1 / 0.98**100) == 8 and round(0.98**100, 2) == 0.13
    assert 0.98**149 <= 0.05 < 0.98**148
    assert bdtr(10, 1000, 0.02) <= 0.05 < bdtr(5, 500, 0.02)
    assert bdtr(3, 386, 0.02) <= 0.05 < bdtr(3, 385, 0.02)


@guard(
    "No. More labels make its misses smaller",
    "lands on the wrong side about half of the time",
    "at every size it fails about that often or less",
)
def only_the_certified_rule_keeps_its_word(outcomes, LIMITS):
    for (limit, _), found in outcomes.items():
        empirical, certified = np.mean(found[..., 1] > limit, axis=0)
        assert 0.35 < empirical < 0.7 and certified <= 0.05 + np.sqrt(0.05 * 0.95 / 100)
    assert np.mean([found[:, 1, 1] > limit for (limit, _), found in outcomes.items()]) < 0.05
    for limit in LIMITS:
        assert outcomes[limit, 8000][:, 0, 1].max() < outcomes[limit, 250][:, 0, 1].max()


@guard(
    "With 500 labels it almost never dares to answer at all",
    "Each doubling then buys more of the way",
    "The same 2,000 labels certify about five times as many answers",
    "in practice thousands of rows",
)
def labels_buy_answers(outcomes, SIZES):
    shares = {key: found[:, 1, 0].mean() for key, found in outcomes.items()}
    assert np.mean(outcomes[0.02, 500][:, 1, 0] > 0) < 0.05
    assert np.all(np.diff([shares[0.02, n] for n in SIZES[1:]]) > 0)
    assert round(shares[0.05, 2000] / shares[0.02, 2000]) == 5


@guard(
    "The raw model is about as accurate as before, but it has different favourites",
    "It loses about six points of accuracy, and four fifths of its answers",
    "Refitting wins back about half of those points",
    "the recipe became timid, and not reckless",
)
def rewording_spoils_the_fit(rewording, raw, new_raw, reworded, recipe, z):
    old, new, stale, refitted = (accuracy.mean() for accuracy, _ in rewording.values())
    assert abs(new - heldout.accuracy(raw["test"][:1000], reworded.labels)) < 0.025
    before, after = (np.bincount(p.argmax(axis=1)) for p in (raw["test"][:1000], new_raw))
    assert np.abs(before - after).sum() > 200
    assert 0.05 < old - stale < 0.07 and 0.35 < (refitted - stale) / (old - stale) < 0.65
    served = recipe(reworded.log_probs)
    assert round(recipe(z["test"][:1000]).answer.sum() / served.answer.sum()) == 5
    assert np.mean((served.probs.argmax(axis=1) != reworded.labels)[served.answer]) <= 0.02


@guard("the promise breaks about a third of the time", "You do not need labels to notice")
def a_new_prompt_voids_the_promise(broken_promises, recipe, z, reworded):
    assert 10 <= broken_promises <= 16
    assert heldout.evaluate_recipe(recipe, z["test"][:1000]).passed
    assert heldout.evaluate_recipe(recipe, reworded.log_probs).passed is False


@guard("it counts a drug as a made object")
def drugs_are_objects(replies, KINDS):
    drugs = np.char.find(replies.texts, " drug ") >= 0
    assert np.mean(replies.labels[drugs] == KINDS.index("object")) > 0.5


@guard("this alone gains over fifteen points of accuracy")
def matching_the_shares_helps(z, y):
    logits, labels, bias = z["test"], y["test"], np.zeros(8)
    for _ in range(200):
        bias += np.log(np.bincount(labels) / heldout.calibrate(logits + bias, 1).sum(axis=0))
    before, after = (np.mean(each.argmax(axis=1) == labels) for each in (logits, logits + bias))
    assert after - before > 0.15
