"""Other tools' files: each is read rightly, or its choices lead there, or it is refused."""

import io
import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from heldout import HeldOutWarning, accuracy, load_predictions
from heldout._core.notices import AmbiguityError

RNG = np.random.default_rng(0)
N = 60
Y = RNG.integers(3, size=N)
Z = (RNG.normal(size=(N, 3)) + 1.5 * np.eye(3)[Y]).round(4)
P = softmax(Z, axis=1)
NAMES = np.array(["ant", "bee", "cow"])
TOP, IDS, AGE = P.argmax(axis=1), np.arange(1, N + 1), RNG.uniform(1, 9, N).round(1)
#: A binary problem.
B = (Y == 1).astype(int)
Q = np.column_stack([1 - P[:, 1], P[:, 1]])
GUESS, WORDS = Q.argmax(axis=1), np.array(["no", "yes"])


def table(*groups, **options):
    return pd.DataFrame({k: v for group in groups for k, v in group.items()}).to_csv(
        **{"index": False, **options}
    )


def columns(pattern, scores=P, names=NAMES, order=None):
    return {pattern.format(names[at]): scores[:, at] for at in order or range(scores.shape[1])}


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def load(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return load_predictions(io.BytesIO(content), **options)


def true_scores(data):
    """Each row's probability of its true class, which no order of the columns changes."""
    probs = data.scores if data.kind == "probs" else softmax(data.scores, axis=1)
    return probs[np.arange(len(probs)), data.labels]


THREE, TWO = P[np.arange(N), Y], Q[np.arange(N), B]
DIGITS = range(3)
READ = {
    "tidymodels": (
        table({".pred_class": NAMES[TOP]}, columns(".pred_{}"), {"truth": NAMES[Y]}),
        THREE,
    ),
    "tidymodels, numbered": (
        table({".pred_class": GUESS}, columns(".pred_{}", Q, DIGITS, [1, 0]), {"truth": B}),
        TWO,
    ),
    "tidymodels, one column": (table({".pred_no": Q[:, 0], "truth": WORDS[B]}), TWO),
    "caret": (table({"pred": NAMES[TOP], "obs": NAMES[Y]}, columns("{}")), THREE),
    "caret, make.names": (table({"obs": Y}, columns("X{}", P, DIGITS, [2, 0, 1])), THREE),
    "R's dots for spaces": (
        table({"obs": np.array(["not spam", "spam"])[B], "spam": Q[:, 1], "not.spam": Q[:, 0]}),
        TWO,
    ),
    "R's write.csv": (
        table({"truth": Y + 1}, columns("V{}", P, [1, 2, 3]), index=True, quoting=2),
        THREE,
    ),
    "R's write.csv2": (
        table({"y": B == 1}, columns("{}", Q, ["FALSE", "TRUE"]), sep=";", decimal=","),
        TWO,
    ),
    "mlr3": (table({"truth": NAMES[Y]}, columns("prob.{}", order=[2, 1, 0])), THREE),
    "H2O": (table({"predict": GUESS}, columns("p{}", Q, DIGITS), {"label": B}), TWO),
    "scikit-learn": (table({"y_true": B, "y_pred": GUESS, "y_score": Q[:, 1]}), TWO),
    "scikit-learn, y_test": (table({"y_test": Y}, columns("proba_{}", P, DIGITS)), THREE),
    "pandas, float labels": (
        table(columns("{}", P, DIGITS, [1, 2, 0]), {"target": Y * 1.0}),
        THREE,
    ),
    "pandas, suffixes": (table(columns("{}_prob", order=[1, 0, 2]), {"label": NAMES[Y]}), THREE),
    "PMML": (table(columns("probability({})", Q, DIGITS, [1, 0]), {"y": B}), TWO),
    "Hugging Face": (table(columns("LABEL_{}", Z, DIGITS, [1, 2, 0]), {"labels": Y}), THREE),
    "Hugging Face, npz": (npz(predictions=Z, label_ids=Y), THREE),
    "np.savetxt": ("# " + table({"label": Y * 1.0}, columns("z{}", Z, DIGITS)), THREE),
    "Keras": (npz(y_pred=Q[:, 1:], y_test=B), TWO),
    "AutoGluon": (table(columns(" {}"), {"class": np.char.add(" ", NAMES[Y])}), THREE),
    "PyCaret, raw scores": (
        table({"target": Y, "prediction_label": TOP}, columns("prediction_score_{}", P, DIGITS)),
        THREE,
    ),
    "Excel": (
        ("Scores\t\t\t\r\n" + table({"Actual": NAMES[Y]}, columns("P({})"), sep="\t")).encode(
            "utf-16"
        ),
        THREE,
    ),
    "a label and its name": (table({"label": Y, "class": NAMES[Y]}, columns("{}")), THREE),
    "a reference that is no label": (
        table({"label": Y}, columns("{}"), {"reference": [f"{i}.png" for i in IDS]}),
        THREE,
    ),
    "class_probs": (npz(class_probs=P, labels=Y, class_names=NAMES), THREE),
    "labels beside pred_labels": (npz(pred_logits=Z, pred_labels=TOP, labels=Y), THREE),
    "a suffix for the split": (npz(logits_val=Z, labels_val=Y, labels_test=TOP), THREE),
}


@pytest.mark.parametrize(("content", "right"), READ.values(), ids=READ)
def test_is_read_with_no_options(content, right):
    assert true_scores(load(content)) == pytest.approx(right)


ASKED = {
    "caret's resamples": (
        table({"obs": NAMES[Y]}, columns("{}"), {"rowIndex": IDS, "mtry": 2, "alpha": 0.55}),
        THREE,
    ),
    "tidymodels' resamples": (table(columns(".pred_{}"), {".row": IDS, "truth": NAMES[Y]}), THREE),
    "an outcome with its own name": (table({"species": NAMES[Y]}, columns(".pred_{}")), THREE),
    "features": (
        table({"width": AGE, "height": AGE / 10, "label": NAMES[Y]}, columns("{}")),
        THREE,
    ),
    "PyCaret with features": (
        table(
            {"age": AGE, "bmi": AGE + 1, "fee": -AGE, "target": B, "prediction_label": GUESS},
            columns("prediction_score_{}", Q, DIGITS),
        ),
        TWO,
    ),
    "logits and probabilities": (
        table({"label": NAMES[Y]}, columns("logit_{}", Z), columns("prob_{}")),
        THREE,
    ),
    "a logit and a probability": (
        table({"y": B, "logit": np.log(Q[:, 1] / Q[:, 0]), "prob": Q[:, 1]}),
        TWO,
    ),
    "MATLAB, from 1": (table({"label": Y + 1}, columns("{}")), THREE),
    "one column and two words": (table({"label": WORDS[B], "score": Q[:, 1]}), TWO),
    "names for unnamed columns": (npz(probs=P, labels=NAMES[Y]), THREE),
    "percentages": (table({"label": Y}, columns("{}", 100 * P)), THREE),
    "label and groundtruth": (table({"label": TOP, "groundtruth": Y}, columns("{}")), THREE),
    "label and true_label": (
        table({"label": NAMES[TOP], "true_label": NAMES[Y]}, columns("{}")),
        THREE,
    ),
    "Label and an outcome with its own name": (
        table({"Purchase": WORDS[B], "Label": WORDS[GUESS]}, columns("Score_{}", Q, WORDS)),
        TWO,
    ),
    "pred_labels and y_test": (npz(logits=Z, pred_labels=TOP, y_test=Y), THREE),
    "labels and y_true": (npz(logits=Z, y_true=Y, labels=TOP), THREE),
    "val_logits and test_labels": (npz(val_logits=Z, val_answers=Y, test_labels=TOP), THREE),
}


def first_choices(content):
    """Load the file, taking the first choice at each question."""
    options = {}
    for _ in range(4):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", HeldOutWarning)
                return load(content, **options), options
        except AmbiguityError as error:
            choice = error.choices[0]
            assert f"{choice.keyword}=" in str(error)
            options[choice.keyword] = json.loads(json.dumps(choice.value))
    raise AssertionError(f"The choices go round in a circle: {options}")


@pytest.mark.parametrize(("content", "right"), ASKED.values(), ids=ASKED)
def test_the_first_choice_leads_to_the_right_answer(content, right):
    data, options = first_choices(content)
    assert options and true_scores(data) == pytest.approx(right)


LISTS = [str(row) for row in Q.round(3).tolist()]
REFUSED = {
    "top confidence": table({"true_label": B, "pred_label": GUESS, "confidence": Q.max(axis=1)}),
    "of three classes": table({"label": Y, "pred": TOP, "p": P.max(axis=1)}),
    "without the prediction": table({"label": B, "confidence": Q.max(axis=1)}),
    "PyCaret": table({"target": B, "prediction_label": GUESS, "prediction_score": Q.max(axis=1)}),
    "Weka": table({"actual": WORDS[B], "predicted": WORDS[GUESS], "prediction": Q.max(axis=1)}),
    "Spark": table({"label": B * 1.0, "probability": LISTS, "prediction": GUESS * 1.0}),
    "only predictions": table({"y_true": Y, "y_pred": TOP}),
    "one score for three classes": table({"label": NAMES[Y], "score": P[:, 0]}),
}


@pytest.mark.parametrize("content", REFUSED.values(), ids=REFUSED)
def test_one_score_a_class_is_needed(content):
    with pytest.raises(ValueError, match=r"[Oo]ne score a class is needed"):
        load(content)


@pytest.mark.parametrize("options", [{"ignore": "pred_label"}, {"scores": "confidence"}])
def test_no_option_turns_top_confidence_into_a_probability(options):
    with pytest.raises(ValueError, match="one score a class"):
        load(REFUSED["top confidence"], **options)


@pytest.mark.parametrize(
    ("content", "classes", "scores"),
    [
        (table({"id": IDS, "target": Q[:, 1]}), ("0", "1"), Q),
        (table({"id": IDS}, columns("Class_{}", P, [1, 2, 3])), ("1", "2", "3"), P),
        (table(columns("logit_{}", Z)), tuple(NAMES), Z),
        (table(columns("{}", P, DIGITS), index=True), ("0", "1", "2"), P),
        (table({"p": Q[:, 1]}, sep=";", decimal=","), ("0", "1"), Q),
        ("Scores,,\n" + table(columns("{}")), tuple(NAMES), P),
        (npz(probs=P, classes=NAMES), tuple(NAMES), P),
    ],
    ids=["Kaggle", "Kaggle, three classes", "bare", "pandas", "one column", "title", "npz"],
)
def test_a_file_with_no_labels_loads_only_when_asked_to(content, classes, scores):
    data, options = first_choices(content)
    assert options["label"] is False
    assert (data.labels, data.classes) == (None, classes)
    assert data.scores == pytest.approx(scores)


def test_top_confidence_is_found_under_other_names():
    old_pycaret = table({"Class": B, "Label": GUESS, "Score": Q.max(axis=1)})
    weka = table({"inst#": IDS, "actual": B, "predicted": GUESS, "prediction": Q.max(axis=1)})
    for content in (old_pycaret, weka):
        with pytest.raises(ValueError, match="one score a class is needed"):
            first_choices(content)
    with pytest.warns(HeldOutWarning, match="never below a half"):
        load(table({"label": B, "score": Q.max(axis=1)}))


def test_the_labels_of_another_split_are_not_offered():
    with pytest.raises(AmbiguityError, match="label=") as caught:
        load(npz(val_logits=Z, test_labels=Y))
    assert [choice.value for choice in caught.value.choices] == [False]


def test_labels_are_left_out_when_asked_to():
    assert load(READ["caret"][0], label=False).scores == pytest.approx(P)


def test_an_error_keeps_its_choices_between_processes():
    with pytest.raises(AmbiguityError) as caught:
        load(ASKED["percentages"][0])
    assert pickle.loads(pickle.dumps(caught.value)).choices == caught.value.choices


def test_labels_of_one_and_zero_under_yes_and_no_are_not_inverted_in_silence():
    content = b"label,yes,no\n" + b"1,.9,.1\n0,.2,.8\n" * 10
    with pytest.warns(HeldOutWarning, match="right on only 0%") as caught:
        load_predictions(io.BytesIO(content))
    for choice, wanted in zip(caught[0].message.choices, (0, 1), strict=True):
        data = load_predictions(io.BytesIO(content), **{choice.keyword: choice.value})
        assert accuracy(data.scores, data.labels) == wanted
