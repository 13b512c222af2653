"""A class keeps its name from the file to the saved recipe to the served frame."""

import functools
import io
import re
import threading
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from heldout import (
    HeldOutWarning,
    evaluate_recipe,
    fit_recipe,
    load_predictions,
    load_recipe,
    save_recipe,
)
from heldout._core.names import match_classes, match_columns, match_shares
from heldout._core.notices import noting_warnings, warn

QUICK = {"kind": "logits", "methods": ["temperature"], "alpha": None}
#: As folders of images are listed.
FOLDERS = sorted(map(str, range(12)))


def world(classes, rows=240, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    return (rng.normal(size=(rows, classes)) + 2.5 * np.eye(classes)[labels]).round(3), labels


Z, Y = world(3)
Z12, Y12 = world(12)
ABC = pd.DataFrame(Z, columns=["logit_a", "logit_b", "logit_c"])
LETTERS = np.array(["a", "b", "c"])


def load(content, **options):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    content = content.encode() if isinstance(content, str) else content
    return load_predictions(io.BytesIO(content), **options)


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def match(scores, labels, **options):
    return match_classes(scores, labels, kind="logits", **options)


def follow(warning, description):
    """The option of the choice that fits this description."""
    (choice,) = [each for each in warning.message.choices if description in each.description]
    assert choice.argument in str(warning.message)
    return {choice.keyword: choice.value}


@pytest.fixture(scope="module")
def abc():
    return fit_recipe(ABC, Y, **QUICK)[0]


@pytest.mark.parametrize(
    "content",
    [
        npz(logits=Z12, labels=Y12, classes=FOLDERS),
        pd.DataFrame(Z12, columns=FOLDERS).assign(y=Y12),
    ],
    ids=["npz", "csv"],
)
def test_numbered_classes_in_text_order_are_warned_of_in_a_file(content):
    with pytest.warns(HeldOutWarning, match="first_label=0") as caught:
        scrambled = load(content)
    assert np.array_equal(load(content, **follow(caught[0], "column numbers")).labels, Y12)
    assert np.array_equal(load(content, **follow(caught[0], "names")).labels, scrambled.labels)
    with pytest.warns(HeldOutWarning) as caught:
        fit_recipe(scrambled.scores, scrambled.labels, classes=scrambled.classes, **QUICK)
    assert any("look permuted" in str(each.message) for each in caught)


@pytest.mark.parametrize(
    ("scores", "classes"),
    [(Z12, FOLDERS), *((pd.DataFrame(Z12, columns=FOLDERS), each) for each in (FOLDERS, None))],
)
def test_column_numbers_with_numbered_classes_are_kept_and_warned_of(scores, classes):
    with pytest.warns(HeldOutWarning, match="labels_are='names'") as caught:
        assert np.array_equal(match(scores, Y12, classes=classes).labels, Y12)
    settled = match(scores, Y12, classes=classes, **follow(caught[0], "column numbers"))
    names = np.array(FOLDERS)[Y12]
    named = match(scores, names.astype(int), classes=classes, **follow(caught[0], "names"))
    for each in (settled, named, match(scores, names, classes=classes)):
        assert np.array_equal(each.labels, Y12) and each.classes == tuple(FOLDERS)


def test_a_loaded_file_brings_no_false_warning_to_the_fit():
    data = load(npz(logits=Z12, labels=np.array(FOLDERS)[Y12], classes=FOLDERS))
    scores, labels, classes, _ = data
    assert np.array_equal(match(scores, labels, classes=classes).labels, Y12)


def test_a_choice_survives_the_notes_of_a_fit():
    with pytest.warns(HeldOutWarning) as caught:
        fit_recipe(Z, Y, classes=[2, 0, 1], **QUICK)
    assert follow(caught[0], "column numbers") == {"labels_are": "columns"}


@pytest.mark.parametrize(
    "served",
    [
        ABC.iloc[:, ::-1],
        ABC.set_axis(["A", "B", "C"], axis=1).iloc[:, [1, 2, 0]],
        load(ABC.iloc[:, ::-1], label=False),
        load(ABC.iloc[:, [1, 2, 0]].assign(label=LETTERS[Y])),
        load(npz(logits=Z[:, ::-1], classes=["c", "b", "a"]), label=False),
        load(npz(logits=Z), label=False),
        pd.DataFrame(Z),
    ],
    ids=["frame", "respelt", "file", "labelled file", "npz", "unnamed npz", "unnamed frame"],
)
def test_served_columns_are_matched_by_name(abc, served):
    assert abc.classes == ("a", "b", "c")
    assert np.array_equal(abc(served).probs, abc(Z).probs)


def test_a_row_of_a_frame_is_one_row(abc):
    assert np.array_equal(abc(ABC.iloc[5, ::-1]).probs, abc(Z[5:6]).probs)


def test_headings_that_are_not_the_classes_are_remembered(tmp_path):
    frame = ABC.set_axis(["u", "v", "w"], axis=1)
    save_recipe(fit_recipe(frame, Y, classes=LETTERS, **QUICK)[0], tmp_path / "recipe.json")
    recipe = load_recipe(tmp_path / "recipe.json")
    assert np.array_equal(recipe(frame.iloc[:, ::-1]).probs, recipe(Z).probs)


def test_names_that_do_not_match_are_told_of(abc):
    with pytest.raises(ValueError, match="'a' has moved"):
        abc(ABC.set_axis(["b", "a", "other"], axis=1))
    with pytest.warns(HeldOutWarning, match="by position.*to_numpy"):
        abc(ABC.set_axis(["x", "y", "z"], axis=1))
    with pytest.raises(ValueError, match="holds probs, but the fit was on logits"):
        abc(load(npz(probs=softmax(Z, axis=1)), label=False))
    with pytest.raises(ValueError, match=r"scores\[\[2, 0, 1\]\].*to_numpy"):
        match_columns(pd.DataFrame(Z), ("2", "0", "1"), "logits")


def test_a_lone_column_is_the_class_that_it_names():
    p = pd.Series([0.25, 0.5], name="p_ok")
    assert match_columns(p, ("ok", "fraud"), "probs").tolist() == [0.75, 0.5]
    assert match_columns(p.rename("p_fraud"), ("ok", "fraud"), "probs").tolist() == [0.25, 0.5]
    with pytest.warns(HeldOutWarning, match="by position"):
        match_columns(p, ("0", "1"), "probs", ("p_fraud",))


def test_the_first_of_one_output_is_not_taken_for_class_0_in_silence():
    content = "y,0\n1,0.9\n0,0.2\n"
    with pytest.warns(HeldOutWarning) as caught:
        load(content)
    data = load(content, **follow(caught[0], "column numbers"))
    assert (data.classes, data.labels.tolist()) == (("0", "1"), [1, 0])


@pytest.mark.parametrize("labels", [LETTERS[Y], 2 - Y], ids=["names", "column numbers"])
def test_classes_in_another_order_reorder_the_columns(labels):
    data = load(ABC.iloc[:, ::-1].assign(label=labels), classes=["a", "b", "c"])
    assert np.array_equal(data.scores, Z) and np.array_equal(data.labels, Y)


def test_labels_may_count_along_the_classes_of_a_reordered_file():
    content = ABC.iloc[:, ::-1].assign(label=Y)
    with pytest.warns(HeldOutWarning) as caught:
        load(content, classes=LETTERS)
    options = follow(caught[0], "positions")
    assert np.array_equal(load(content, classes=LETTERS, **options).labels, Y)
    assert np.array_equal(load(content, classes=dict(enumerate(LETTERS))).labels, Y)


def test_headings_that_count_may_be_positions_or_names():
    content = pd.DataFrame(Z12).add_prefix("p_").assign(label=np.array(FOLDERS)[Y12])
    with pytest.warns(HeldOutWarning, match="by position") as caught:
        load(content, classes=FOLDERS)
    assert np.array_equal(load(content, classes=FOLDERS, **follow(caught[0], "right")).scores, Z12)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The labels were read")
        by_name = load(content, classes=FOLDERS, **follow(caught[0], "names"))
    assert np.array_equal(by_name.scores, Z12[:, [*map(int, FOLDERS)]])


@pytest.mark.parametrize(
    ("content", "classes", "labels"),
    [
        (".pred_1,.pred_0,truth\n.9,.1,1\n.2,.8,0\n", ("1", "0"), [0, 1]),
        ("y,p_0\n0.0,0.9\n1.0,0.2\n", ("1", "0"), [1, 0]),
        ("y,p_0\n1,0.1\n1,0.2\n", ("1", "0"), [0, 0]),
        ("label,class_0,class_1\nclass_0,.9,.1\nclass_1,.2,.8\n", ("class_0", "class_1"), [0, 1]),
        ("label,P2,P1\nP1,.1,.9\nP2,.8,.2\n", ("P2", "P1"), [1, 0]),
        ("label,p_P2,p_P1\nP1,.1,.9\nP2,.8,.2\n", ("P2", "P1"), [1, 0]),
        ("label,2.5,1.5\n1.5,.1,.9\n2.5,.8,.2\n", ("2.5", "1.5"), [1, 0]),
        ("y,True,False\nFalse,.1,.9\nTrue,.8,.2\n", ("True", "False"), [1, 0]),
        ("y,p_1,p_0\nFALSE,.1,.9\nTRUE,.8,.2\n", ("1", "0"), [1, 0]),
    ],
)
def test_each_column_is_the_class_that_it_names(content, classes, labels):
    data = load(content)
    assert (data.classes, data.labels.tolist()) == (classes, labels)


@pytest.mark.parametrize(
    "classes",
    [{2: "c", 0: "a", 1: "b"}, {"2": "c", "0": "a", "1": "b"}, {"c": 2, "a": 0, "b": 1}],
    ids=["id2label", "from JSON", "label2id"],
)
@pytest.mark.parametrize("labels", [Y, LETTERS[Y]], ids=["ids", "names"])
def test_classes_may_be_a_mapping(classes, labels):
    matched = match(Z, labels, classes=classes, positive="b")
    assert (matched.classes, matched.positive) == (("a", "b", "c"), 1)
    assert np.array_equal(matched.labels, Y)
    assert load(npz(logits=Z, labels=labels), classes=classes).classes == ("a", "b", "c")


@pytest.mark.parametrize(
    ("columns", "labels", "positive", "column"),
    [
        (["fraud", "ok"], ["fraud", "ok"], "fraud", 0),
        (["p_fraud", "p_ok"], ["fraud", "ok"], "fraud", 0),
        ([0, 1], [False, True], np.True_, 1),
        ([True, False], [True, False], np.True_, 0),
        (["p_1", "p_0"], [1.0, 0.0], 1, 0),
        (["1", "2"], [1, 2], 1, 0),
        (["no", "yes"], [0, 1], "1", 1),
        (["class_0", "class_1"], [0, 1], "class_1", 1),
    ],
)
def test_positive_is_written_as_the_labels_are(columns, labels, positive, column):
    scores, truth = world(2)
    matched = match(
        pd.DataFrame(scores, columns=columns), np.array(labels)[truth], positive=positive
    )
    assert matched.positive == column and np.array_equal(matched.labels, truth)


def test_names_as_labels_need_names_for_the_columns():
    scores, truth = world(2)
    labels = np.array(["ok", "fraud"])[truth]
    with pytest.raises(ValueError, match="classes=") as caught:
        match(scores, labels)
    assert caught.value.choices[0].value == ["ok", "fraud"]
    with pytest.raises(ValueError, match="no order"):
        match(scores, labels, classes={"ok", "fraud"})
    with pytest.raises(ValueError, match="None in row 1"):
        match(scores[:2], ["ok", None], classes=["ok", "fraud"])


def test_shares_are_matched_by_name():
    counts = pd.Series(["b", "b", "a"]).value_counts()
    assert match_shares(counts, ("a", "b"), "priors") == [1, 2]
    assert match_shares({1: 0.1, 0: 0.9}, ("a", "b"), "priors") == [0.9, 0.1]
    with pytest.raises(ValueError, match="a share to each"):
        match_shares({"a": 1}, ("a", "b"), "priors")


def test_notes_stay_in_their_thread():
    both_are_noting, notes = threading.Barrier(2), {"one": [], "other": []}

    def work(name):
        with noting_warnings(notes[name]):
            both_are_noting.wait()
            warn(name)
            both_are_noting.wait()

    threads = [threading.Thread(target=work, args=[name]) for name in notes]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert notes == {"one": ["one"], "other": ["other"]}
    with pytest.warns(HeldOutWarning, match="later"):
        warn("later")


CLASSES = [
    ["cat", "dog", "owl"],
    ["ok", "fraud"],
    ["not spam", "Spam", "=1+1"],
    ["class_0", "class_1", "class_2"],
    ["P1", "P2"],
    [0, 1],
    [0, 1, 2],
    [1, 2, 3],
    [-1, 1],
    [1.5, 2.5],
    [False, True],
    list(range(12)),
]
STYLES = ["{}", "logit_{}", ".pred_{}", "p_{}", "score {}", "P({})", "{}_logit", "out.{}"]
LABEL_TYPES = [np.asarray, list, pd.Series, pd.Categorical, lambda labels: labels.astype(str)]


def journey(seed, folder):
    """Fit, save, load and serve, each from its own random layout. Gives what should not vary."""
    rng = np.random.default_rng(seed)
    classes = np.array(CLASSES[seed % len(CLASSES)])
    scores, truth = world(len(classes))

    def pick(options):
        return options[rng.integers(len(options))]

    def laid_out(style):
        shuffled, as_text = rng.permutation(len(classes)), np.argsort(classes.astype(str))
        order = pick([shuffled, shuffled, as_text, np.arange(len(classes))])
        headings = [style.format(name) for name in classes[order]] if style else classes[order]
        return pd.DataFrame(scores[:, order], columns=headings), order

    styles = [None, *STYLES]
    style, labels = pick(styles), classes[truth]
    frame, order = laid_out(style)
    if labels.dtype.kind == "i" and rng.random() < 0.3:
        labels = labels.astype(float)
    elif labels.dtype.kind == "U" and rng.random() < 0.3:
        labels = np.argsort(order)[truth]
    route = pick(["csv", "npz", "frame", "array"])
    if route in ("csv", "npz"):
        archive = npz(logits=frame.to_numpy(), labels=labels, classes=classes[order])
        data = load(frame.assign(label=labels) if route == "csv" else archive)
        arguments = {"scores": data.scores, "labels": data.labels, "classes": data.classes}
    else:
        arguments = {"scores": frame, "labels": pick(LABEL_TYPES)(labels)}
        if route == "array":
            arguments |= {"scores": frame.to_numpy(), "classes": classes[order]}
    positive = str(classes[1])
    recipe, _ = fit_recipe(**arguments, positive=positive, false_alarm=1, miss=2, **QUICK)
    save_recipe(recipe, folder / "recipe.json")
    recipe = load_recipe(folder / "recipe.json")

    served = laid_out(pick([style, pick(styles)]))[0]
    decisions = recipe(pick([served, load(served, label=False)]))
    again = evaluate_recipe(recipe, load(served.assign(label=classes[truth])))
    probs = decisions.probs[:, np.argsort(order)]
    return probs, decisions.alarm, again.measures["accuracy"].value


@functools.cache
def expected(classes):
    scores, truth = world(classes)
    recipe, _ = fit_recipe(scores, truth, positive=1, false_alarm=1, miss=2, **QUICK)
    decisions = recipe(scores)
    return decisions.probs, decisions.alarm, np.mean(scores.argmax(axis=1) == truth)


@pytest.mark.filterwarnings("error::heldout.HeldOutWarning")
@pytest.mark.parametrize(
    "seeds", [range(12), pytest.param(range(12, 360), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_any_layout_gives_the_same_result_or_the_caller_is_told(seeds, tmp_path):
    told = []
    for seed in seeds:
        probs, alarm, accuracy = expected(len(CLASSES[seed % len(CLASSES)]))
        try:
            result = journey(seed, tmp_path)
        except (HeldOutWarning, ValueError) as message:
            told.append((seed, str(message)))
            continue
        assert np.allclose(result[0], probs, atol=1e-6), seed
        assert np.array_equal(result[1], alarm) and result[2] == pytest.approx(accuracy), seed
    # Being told is for numbered classes alone: words are never in doubt.
    assert [(seed, message) for seed, message in told if seed % len(CLASSES) < 3] == []
    assert len(told) <= len(seeds) / 4, told
    assert all(
        re.search("labels_are=|to_numpy|by position|No header", message) for _, message in told
    ), told
