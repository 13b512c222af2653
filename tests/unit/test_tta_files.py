import json

import numpy as np
import pytest
import torch
from torch import nn

from heldout import TTAWeights
from heldout.nets import load_tta, mlp, predict_tta, save_tta, standard_policy, sub_policy_pool

NET, IMAGES = nn.Sequential(nn.Flatten(), mlp([64, 3], rng=0)), torch.rand(4, 1, 8, 8)
POLICY = sub_policy_pool({45: 3}, rng=0, redraw_directions=True)
WEIGHTS = TTAWeights(np.random.default_rng(0).random((4, 3)), "class", np.arange(2), {"aug": 0.5})


@pytest.fixture
def path(tmp_path):
    save_tta(WEIGHTS, POLICY, tmp_path / "tta.json")
    return tmp_path / "tta.json"


@pytest.mark.parametrize("learned", [WEIGHTS, np.array([3, 0, 3])])
def test_what_is_loaded_predicts_exactly_as_what_was_saved(path, learned):
    save_tta(learned, POLICY, path)
    loaded, policy = load_tta(str(path))
    assert policy == POLICY and repr(loaded) == repr(learned)
    assert np.array_equal(
        predict_tta(NET, IMAGES, policy, loaded, rng=0),
        predict_tta(NET, IMAGES, POLICY, learned, rng=0),
    )


def test_loaded_weights_refuse_another_policy_of_the_same_length(path):
    loaded, _ = load_tta(path)
    with pytest.raises(ValueError, match=r"policy\[1\] is not the view"):
        predict_tta(NET, IMAGES, standard_policy()[:4], loaded)
    with pytest.raises(ValueError, match=r"policy\[0\] is not the view"):
        save_tta(loaded, POLICY[::-1], path)


@pytest.mark.parametrize(
    ("learned", "policy", "message"),
    [
        (WEIGHTS, POLICY[:3], "4 views, but policy has 3"),
        ([0, 4], POLICY, "not the index"),
        ([0], [lambda images, rng: images], "JSON cannot hold"),
    ],
)
def test_a_refused_save_keeps_the_old_file(path, learned, policy, message):
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        save_tta(learned, policy, path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "recipe"}, "Its format"),
        ({"version": 2}, "Upgrade heldout"),
        ({"kind": "search"}, "no 'chosen'"),
        ({"weights": [[1, -1, 1]] * 4}, "none negative"),
        ({"weights": [[1, np.nan, 1]] * 4}, "NaN"),
        ({"policy": [[]]}, "4 views, but policy has 1"),
        ({"policy": [[["spin", 1]]] * 4}, "'spin'"),
        ({"policy": 3}, "not iterable"),
    ],
)
def test_a_damaged_file_is_named_with_its_fault(path, change, message):
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=f"Cannot load .*tta.json.*{message}"):
        load_tta(path)


def test_a_file_that_an_editor_resaved_still_loads_and_a_cut_one_does_not(path):
    text = path.read_text()
    path.write_text(text, encoding="utf-8-sig")
    assert np.array_equal(load_tta(path)[0].weights, WEIGHTS.weights)
    path.write_text(text[:50])
    with pytest.raises(ValueError, match="Cannot load"):
        load_tta(path)
