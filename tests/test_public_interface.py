"""What has been released stays: names, arguments, defaults, module paths, pages and pickles."""

import ast
import pickle
import subprocess
import sys

import numpy as np
import pytest

import heldout
from heldout._aliases import MOVED
from tests.book import ROOT
from tests.interface import breaks, facts, facts_of, offered, recorded

LAYERS = [
    *("_core", "splits", "scaling", "measures", "decisions", "tta", "predictions", "recipe"),
    *("plots", "data", "nets", "book"),
]


def test_nothing_that_was_promised_has_changed():
    found = {name: breaks(promised, facts(name)) for name, promised in recorded().items()}
    assert {name: each for name, each in found.items() if each} == {}


def test_all_that_is_public_is_recorded():
    record = recorded()
    missing = [name for name in offered() if record.get(name) != facts(name)]
    assert missing == [], "run `python -m tests.interface`"


@pytest.mark.parametrize(
    ("later", "is_a_break"),
    [
        (lambda a, b=1, c=2: 0, False),
        (lambda a=0, b=1: 0, False),
        (lambda a, b=2: 0, True),
        (lambda a, *, b=1: 0, True),
        (lambda a, c=2, b=1: 0, True),
        (lambda a, b=1, *, c: 0, True),
    ],
)
def test_the_record_knows_a_break_from_an_addition(later, is_a_break):
    assert bool(breaks(facts_of(lambda a, b=1: 0), facts_of(later))) == is_a_break


def test_an_old_path_is_the_same_module_in_a_new_process(tmp_path):
    script = "import sys, heldout\nassert heldout.temperature.calibrate is heldout.calibrate\n"
    for old, new in MOVED.items():
        script += f"import {old}\nassert {old} is sys.modules[{new!r}]\n"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_missing_name_is_still_missing():
    assert not hasattr(heldout, "nothing")
    with pytest.raises(ModuleNotFoundError):
        __import__("heldout.nothing")


@pytest.fixture(scope="module")
def pickled():
    """Written by tests/fixtures/pickle_fits.py, under the first release."""
    return pickle.loads((ROOT / "tests" / "fixtures" / "fits-0.1.0.pickle").read_bytes())


def test_released_pickles_give_the_answers_that_they_gave(pickled):
    assert len(pickled["fits"]) == 12
    for fit, scores, answer in pickled["fits"]:
        now = fit(scores)
        pairs = zip(now, answer, strict=True) if isinstance(answer, tuple) else [(now, answer)]
        for got, wanted in pairs:
            np.testing.assert_allclose(got, wanted, rtol=1e-9, atol=1e-15)
        assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)


def test_a_released_recipe_can_be_saved_and_its_report_read(pickled, tmp_path):
    recipe, scores, answer = pickled["fits"][-1]
    heldout.save_recipe(recipe, tmp_path / "recipe.json")
    assert np.array_equal(heldout.load_recipe(tmp_path / "recipe.json")(scores).alarm, answer.alarm)
    report = pickled["report"]
    assert report.summary() and report.lines() and "ECE" in report.to_html()
    assert [type(each).__name__ for each in pickled["others"]] == [
        *("ReliabilityCurve", "CalibrationTest", "PredictionChanges", "Predictions"),
        *("HeldOutWarning", "World"),
    ]


def test_imports_point_one_way():
    package, upward = ROOT / "lib" / "heldout", []
    for path in package.rglob("*.py"):
        parts = path.relative_to(package).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if parts[0] in LAYERS and isinstance(node, ast.ImportFrom) and node.level == len(parts):
                target = (node.module or "recipe").partition(".")[0]  # the root ends with recipe
                if LAYERS.index(target) > LAYERS.index(parts[0]):
                    upward.append(f"{'.'.join(parts)} imports {target}")
    assert upward == []
