"""What chapter 4 says of its default settings."""

import numpy as np

from _ext.guarding import guard
from heldout.data import FASHION_CLASSES


@guard(
    "The cost bottoms out around 0.1.",
    'shipping everything that is "probably fine" doubles the bill',
    "the bill changes little near its lowest point",
)
def the_cheapest_stop_is_near_a_tenth(report, score, defect, STOPS):
    bills = {t: report(score["release"], defect["release"], t)[3] for t in STOPS}
    assert 0.05 <= min(bills, key=bills.get) <= 0.14
    assert round(bills[0.5] / bills[0.1], 1) == 2
    assert max(bills[0.07], bills[0.14]) < 1.1 * bills[0.1]


@guard("a false alarm costs the factory 1 coin, and a missed defect costs 9", "for half a coin")
def the_prices_are_those_of_the_story(false_alarm, miss, fee):
    assert (false_alarm, miss, fee) == (1, 9, 0.5)


@guard("the formula hardly varies, and is the cheapest on average at every price")
def the_formula_beats_the_search(race):
    mean, spread = race["scaled"].mean(axis=0), race["scaled"].std(axis=0)
    assert np.all(mean[:, 1] < mean[:, 2]) and np.all(mean[:, 1] <= mean[:, 0])
    assert np.all(spread[:, 1] < spread[:, 2])


@guard("The formula fails, and worst where the stakes are highest.")
def the_formula_needs_the_temperature(race):
    scaled, raw = race["scaled"].mean(axis=0), race["raw"].mean(axis=0)
    assert raw[3, 1] > 1.2 * scaled[3, 1] and raw[-1, 1] > 2 * scaled[-1, 1]


@guard("The search does not mind, and simply finds a threshold that is absurdly small.")
def the_search_needs_no_temperature(race, chosen):
    assert np.all(race["raw"].mean(axis=0)[:, 2] < 1.15 * race["scaled"].mean(axis=0)[:, 2])
    assert np.median(chosen["raw"], axis=0)[-1, 2] < 1e-6


@guard("If you leave the threshold at 0.5, the scaled net runs up a larger bill than the raw one.")
def scaling_alone_costs_more(race):
    assert np.all(race["scaled"].mean(axis=0)[1:, 0] > race["raw"].mean(axis=0)[1:, 0])


@guard("The last few points of recall are by far the dearest.")
def recall_gets_dear(aimed):
    middle = aimed[1]
    assert middle[3, 1] > 2.5 * middle[2, 1] and middle[3, 2] > 5 * middle[2, 2]


@guard("either action costs 0.9 on average, so no advice is worth more than 0.9")
def the_inspector_prices_herself_out(paid, FEES, highest_fee):
    assert paid["scaled"][FEES.index(0.85), 0] > 0 == paid["scaled"][FEES.index(0.95), 0]
    assert np.isclose(highest_fee, 0.9)


@guard("it asks too rarely, and its bill is higher at every fee")
def the_raw_net_asks_too_rarely(paid):
    assert np.all(paid["raw"][:10, 0] < paid["scaled"][:10, 0])
    assert np.all(paid["raw"][:, 1] > paid["scaled"][:, 1])


@guard("mixes them up with T-shirts, pullovers and coats")
def shirts_have_three_rivals(fz, fy, SHIRT):
    confused = np.bincount(fz["calib"].argmax(axis=1)[fy["calib"] == SHIRT]).argsort()[-4:]
    assert {FASHION_CLASSES[j] for j in confused} == {"shirt", "T-shirt", "pullover", "coat"}


@guard(
    "Most of the saving comes from moving the threshold away from 0.5, and scaling saves a little more."
)
def moving_the_threshold_saves_most(shirts, resampled):
    half, raw, scaled = (shirts[rule][3] for rule in ("0.5, scaled", "t*, raw", "t*, scaled"))
    assert half - raw > raw - scaled > 0
    assert np.mean([each["t*, scaled"][3] < each["t*, raw"][3] for each in resampled]) > 0.9


@guard("the search has enough to go on, and ties with the formula", "The recall target costs more")
def the_search_ties_on_shirts(shirts, wobble):
    cost = {name: values[3] for name, values in shirts.items()}
    assert abs(cost["t*, scaled"] - cost["Calib's cheapest"]) < wobble["t*, scaled"]
    assert cost["95% recall"] > cost["t*, scaled"]


@guard("The ECE is under two points, and the formula's bill is double the search's.")
def a_tilt_defeats_the_formula(tilted_ece, by_formula, by_search):
    assert tilted_ece.mean() < 0.02 and round(by_formula.mean() / by_search.mean()) == 2


@guard("The raw net forecasts a far lower bill than the scaled one, and then runs up a higher one.")
def the_raw_net_misjudges_its_bill(after_release, cost_per_1000, defect, t_star):
    raw, scaled = after_release["raw"], after_release["scaled"]
    assert np.minimum(9 * raw, 1 - raw).mean() < np.minimum(9 * scaled, 1 - scaled).mean() / 3
    bills = [cost_per_1000(p, defect["release"], t_star) for p in (raw, scaled)]
    assert bills[0] > bills[1]
