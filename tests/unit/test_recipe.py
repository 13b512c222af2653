import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import heldout
from heldout import HeldOutWarning, fit_recipe, load_recipe, save_recipe
from heldout.book import Upload, output, show_report

FIXTURES = Path(__file__).parent.parent / "fixtures"
NAMES = ["$x$", "<b>", "=1+1"]
QUICK = {"kind": "logits", "methods": ["none", "temperature"]}
FAULTS = {
    "none": lambda z: z,
    "temperature": lambda z: 3 * z,
    "vector": lambda z: 2 * z + [3, 0, 0],
    "dirichlet": lambda z: z[:, [1, 2, 0]] + 0.9 * z,
}


def sample(seed, rows):
    rng = np.random.default_rng(seed)
    honest = 2 * rng.standard_normal((rows, 3))
    return honest, (honest + rng.gumbel(size=honest.shape)).argmax(axis=1)


@pytest.fixture(scope="module", params=FAULTS)
def fitted(request):
    logits, labels = sample(0, 6000)
    options = {"classes": NAMES, "positive": "<b>", "recall": 0.9}
    return request.param, *fit_recipe(
        FAULTS[request.param](logits), labels, kind="logits", **options
    )


def test_the_simplest_method_that_mends_the_fault_is_chosen(fitted):
    fault, recipe, report = fitted
    assert recipe.method == report.method == fault
    honest, labels = sample(1, 20_000)
    best = heldout.nll(softmax(honest, axis=1), labels)
    assert heldout.nll(recipe(FAULTS[fault](honest)).probs, labels) < best + 0.01


def test_the_report_measures_the_recipe_on_test(fitted):
    fault, recipe, report = fitted
    logits, labels = (array[report.rows["test"]] for array in sample(0, 6000))
    probs, alarm, sets = recipe(FAULTS[fault](logits))
    wanted = {
        "NLL": heldout.nll(probs, labels),
        "Brier": heldout.brier(probs, labels),
        "ECE": heldout.ece(probs, labels),
        "recall": alarm[labels == 1].mean(),
        "precision": np.mean(labels[alarm] == 1),
        "coverage": sets[np.arange(len(labels)), labels].mean(),
    }
    assert {name: report.after[name].value for name in wanted} == pytest.approx(wanted)
    assert all(low <= value <= high for value, low, high in report.after.values())


def test_each_part_fits_only_what_it_should():
    logits, labels = sample(2, 1500)
    options = {"kind": "logits", "positive": 0, "recall": 0.8}
    recipe, report = fit_recipe(3 * logits, labels, **options)
    assert sorted(np.concatenate(list(report.rows.values()))) == list(range(1500))

    def refitted(part):
        changed = 3 * logits
        changed[report.rows[part]] *= 0.5
        return fit_recipe(changed, labels, **options)[0]

    assert repr(refitted("test")) == repr(recipe)
    other = refitted("decide")
    assert repr(other.calibrator) == repr(recipe.calibrator) != repr(refitted("calib").calibrator)
    assert other.threshold != recipe.threshold and other.conformal != recipe.conformal


def test_promises_hold_on_average_and_intervals_hold_the_truth():
    (future, truth), found, inside = sample(999, 20_000), [], []
    for seed in range(150):
        logits, labels = sample(seed, 400)
        recipe, report = fit_recipe(3 * logits, labels, positive=0, recall=0.8, rng=seed, **QUICK)
        probs, alarm, sets = recipe(3 * future)
        true = {
            "recall": alarm[truth == 0].mean(),
            "coverage": sets[np.arange(len(truth)), truth].mean(),
            "NLL": heldout.nll(probs, truth),
        }
        found.append([true["recall"], true["coverage"]])
        inside.append([report.after[k].low <= v <= report.after[k].high for k, v in true.items()])
    errors = np.std(found, axis=0) / 150**0.5
    assert np.all(np.mean(found, axis=0) > np.array([0.8, 0.9]) - 2 * errors)
    assert np.all(np.mean(found, axis=0) < [0.83, 0.91])
    assert np.all(np.mean(inside, axis=0) > 0.9)


def test_prices_give_the_formula_and_free_the_decide_rows():
    logits, labels = sample(3, 1000)
    recipe, report = fit_recipe(
        logits, labels, positive=2, false_alarm=1, miss=9, alpha=None, **QUICK
    )
    assert recipe.threshold == 0.1 and recipe(logits).sets is None
    assert {name: len(rows) for name, rows in report.rows.items()} == {"calib": 700, "test": 300}
    test = report.rows["test"]
    alarm, real = recipe(logits[test]).alarm, labels[test] == 2
    assert report.after["cost per row"].value == pytest.approx(
        np.mean(alarm & ~real) + 9 * np.mean(real & ~alarm)
    )


def test_probabilities_with_exact_zeros_and_groups():
    logits, labels = sample(4, 900)
    probs, groups = np.eye(3)[logits.argmax(axis=1)], np.arange(900) // 6
    recipe, report = fit_recipe(probs, labels, kind="probs", groups=groups)
    assert (
        report.after["NLL"].value < 1 < report.before["NLL"].value and recipe(probs).alarm is None
    )
    assert sum(len(set(groups[rows])) for rows in report.rows.values()) == 150
    assert "count groups" in report.notes[-1]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"positive": 0, "recall": 0.95}, "needs 19 examples of '0'.*about 91 such examples"),
        ({"positive": 0, "recall": 0.95, "confidence": 0.95}, "needs 59 examples"),
        ({"alpha": 0.01}, "every set holds every class. It needs 330 rows"),
        ({"alpha": 0.05, "per_class": True}, "Each needs 19 examples"),
    ],
)
def test_too_little_data_says_how_much_is_needed(options, says, tmp_path):
    logits, labels = sample(5, 100)
    with pytest.warns(HeldOutWarning, match=says) as caught:
        recipe, report = fit_recipe(logits, labels, **options, **QUICK)
    assert str(caught[0].message) in report.notes and "only to within" in report.notes[-1]
    save_recipe(recipe, tmp_path / "r.json")
    for each in (recipe, load_recipe(tmp_path / "r.json")):
        _, alarm, sets = each([[-np.inf, 0, 900]])
        assert (alarm if "recall" in options else sets).all()


def test_the_amount_that_it_asks_for_is_enough():
    held = [
        len(
            np.intersect1d(
                heldout.split(1000, {"decide": 0.3, "rest": 0.7}, rng=s)["decide"], range(91)
            )
        )
        for s in range(300)
    ]
    assert np.mean(np.array(held) >= 19) > 0.95


def test_doubtful_data_is_called_out():
    logits, labels = sample(6, 300)
    with pytest.warns(HeldOutWarning, match="makes no mistake"):
        fit_recipe(logits, logits.argmax(axis=1), **QUICK)
    with pytest.warns(HeldOutWarning, match="no better than chance"):
        fit_recipe(logits, (labels + 1) % 3, **QUICK)
    with pytest.warns(HeldOutWarning, match="look like probabilities"):
        fit_recipe(softmax(logits, axis=1), labels, **QUICK)
    _, report = fit_recipe(logits[:60], labels[:60], kind="logits")
    assert list(report.trials) == ["none", "temperature"] and "75 rows" in report.notes[0]


@pytest.mark.parametrize(
    ("rows", "options", "says"),
    [
        (20, {}, "at least 30"),
        (99, {"kind": "scores"}, "kind is"),
        (99, {"kind": "probs"}, "If these are logits"),
        (99, {"recall": 0.9}, "pass positive"),
        (99, {"positive": 0, "recall": 0.9, "false_alarm": 1, "miss": 2}, "either recall"),
        (99, {"positive": "cat", "recall": 0.9}, "positive is 'cat'"),
        (99, {"positive": 1, "recall": 0.9, "classes": [1, 2, 3]}, "name or a column"),
        (99, {"classes": ["a", "b"]}, "3 different names"),
        (99, {"methods": ["platt"]}, "entry of methods"),
        (99, {"methods": []}, "entry of methods"),
        (99, {"alpha": 10}, "alpha is 10"),
        (99, {"groups": np.arange(99) % 4}, "groups has 4 values"),
    ],
)
def test_bad_input(rows, options, says):
    with pytest.raises(ValueError, match=says):
        fit_recipe(*sample(7, rows), **{"kind": "logits", **options})


def test_new_scores_must_have_the_same_columns(fitted):
    _, recipe, _ = fitted
    with pytest.raises(ValueError, match="has 4 classes, but the fit had 3"):
        recipe([[1, 2, 3, 4]])
    reversed_frame = pd.DataFrame([[1, 2, 3]], columns=NAMES[::-1])
    assert np.array_equal(recipe(reversed_frame).probs, recipe([[3, 2, 1]]).probs)


def test_a_saved_recipe_decides_exactly_as_before(fitted, tmp_path):
    _, recipe, _ = fitted
    path, new = tmp_path / "recipe.json", sample(8, 500)[0]
    save_recipe(recipe, path)
    # Other tools indent differently, reorder keys, and write 1.0 as 1.
    rewritten = json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True)
    for text in (path.read_text(), rewritten.replace("1.0\n", "1\n").replace("\n", "\r\n")):
        path.write_text(text, encoding="utf-8-sig", newline="")
        loaded = load_recipe(path)
        assert loaded.classes == tuple(NAMES)
        assert all(map(np.array_equal, loaded(new), recipe(new)))


@pytest.mark.parametrize("method", ["temperature", "vector", "dirichlet"])
def test_version_1_files_still_open_and_mean_what_the_format_says(method):
    path, logits = FIXTURES / f"recipe-v1-{method}.json", sample(9, 200)[0]
    saved = json.loads(path.read_text())
    fit = saved["calibration"]
    if method == "temperature":
        scores = logits / fit["temperature"]
    elif method == "vector":
        scores = logits * fit["weights"] + fit["bias"]
    else:
        scores = np.log(softmax(logits, axis=1)) @ np.transpose(fit["weights"]) + fit["bias"]
    probs, alarm, sets = load_recipe(path)(logits)
    assert saved["version"] == 1 and np.allclose(probs, softmax(scores, axis=1))
    assert np.array_equal(alarm, probs[:, saved["alarm"]["column"]] >= saved["alarm"]["threshold"])
    assert np.array_equal(sets, 1 - probs <= saved["sets"]["quantiles"])


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda text: text[:-20], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "[1, 2]", "not a recipe"),
        (lambda text: text.replace('"threshold": 0.', '"threshold": 0.9'), "checksum"),
        (lambda text: text.replace('"kind": "logits",', ""), "checksum"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "version 3.*Upgrade"),
    ],
)
def test_a_spoilt_file_is_refused(spoil, says, tmp_path):
    path = tmp_path / "recipe.json"
    path.write_text(spoil((FIXTURES / "recipe-v1-vector.json").read_text()))
    with pytest.raises(ValueError, match=says):
        load_recipe(path)


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left")

    path = tmp_path / "recipe.json"
    path.write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_recipe(load_recipe(FIXTURES / "recipe-v1-vector.json"), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_loading_and_applying_need_only_numpy_and_scipy():
    script = (
        "import sys; heavy = ['torch', 'sklearn', 'matplotlib', 'pandas', 'tqdm'];"
        "sys.modules.update(dict.fromkeys(heavy));"
        "import heldout; print(heldout.load_recipe(sys.argv[1])([[1, 2, 3]]).probs.shape)"
    )
    command = [sys.executable, "-c", script, FIXTURES / "recipe-v1-dirichlet.json"]
    assert subprocess.check_output(command, text=True).strip() == "(1, 3)"


def test_the_report_shows_class_names_as_text(fitted, monkeypatch):
    shown = []
    monkeypatch.setattr(output, "display", lambda bundle, raw: shown.append(bundle["text/html"]))
    show_report(fitted[2])
    assert "P(&lt;b&gt;)" in shown[0] and fitted[2]._repr_html_() in shown[0]
    assert "P(<b>)" in str(fitted[2])


def test_an_uploaded_file_can_be_loaded(monkeypatch):
    monkeypatch.setattr(output, "display", lambda bundle, raw: None)
    upload = Upload()
    assert upload.file() is None
    content = memoryview(b"label,a,b\nb,1.5,2.5\n")
    sent = {
        "name": "mine.csv",
        "type": "text/csv",
        "size": 20,
        "last_modified": 0,
        "content": content,
    }
    upload._button.set_state({"value": [sent]})
    assert heldout.load_predictions(upload.file()).classes == ("a", "b")


@pytest.mark.parametrize(
    ("name", "options", "needs_a_bias"),
    [
        ("cifar10_resnet110", {"scores": "test_logits"}, False),
        ("agnews_gpt2", {}, True),
        ("sst2_gpt2", {}, True),
    ],
)
def test_on_other_peoples_models(reference_data, name, options, needs_a_bias):
    data = heldout.load_predictions(reference_data / "logits" / f"{name}.npz", **options)
    recipe, report = fit_recipe(data.scores, data.labels, kind=data.kind, classes=data.classes)
    assert report.after["change in NLL"].high < 0
    assert report.after["coverage"].value == pytest.approx(0.9, abs=0.04)
    assert recipe.method in ("vector", "dirichlet") or not needs_a_bias
