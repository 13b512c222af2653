import json

import numpy as np
import pytest
import torch
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from scipy import ndimage
from torch import nn

from heldout.data import load_fashion
from heldout.nets import load_net, predict_logits
from heldout.nets.corruptions import CORRUPTIONS, corrupt
from heldout.nets.policies import (
    View,
    crop_and_flip,
    expanded_policy,
    rand_augment,
    standard_policy,
    sub_policy_pool,
)
from heldout.nets.random_operations import AMOUNT_AT, FIXED, RANDOM
from heldout.nets.views import predict_tta, predict_views
from heldout.tta.aggregation import aggregate_views
from heldout.tta.weights import TTAWeights


def pictures(channels=3, count=3, height=28, width=42):
    shape = (count, channels, height, width)
    return np.random.default_rng(0).binomial(12, 0.4, shape).astype(np.uint8) * 17 + np.uint8(9)


def apply(name, amount, images, rng=0):
    return View([(name, amount)])(images, rng).numpy()


def linear_net(images, classes=4):
    torch.manual_seed(0)
    return nn.Sequential(nn.Flatten(), nn.Dropout(), nn.Linear(images[0].size, classes))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("name", "amount", "pillow", "border"),
    [
        ("flip_x", 1, ImageOps.mirror, 0),
        ("flip_y", 1, ImageOps.flip, 0),
        ("invert", 1, ImageOps.invert, 0),
        ("equalize", 1, ImageOps.equalize, 0),
        ("autocontrast", 0, ImageOps.autocontrast, 0),
        ("autocontrast", 12, lambda im: ImageOps.autocontrast(im, 12), 0),
        ("solarize", 111, lambda im: ImageOps.solarize(im, 111), 0),
        ("half_solarize", 90, lambda im: Image.blend(im, ImageOps.solarize(im, 90), 0.5), 0),
        ("posterize", 3, lambda im: ImageOps.posterize(im, 3), 0),
        ("brightness", 1.7, lambda im: ImageEnhance.Brightness(im).enhance(1.7), 0),
        ("contrast", 0.4, lambda im: ImageEnhance.Contrast(im).enhance(0.4), 0),
        ("colour", 1.8, lambda im: ImageEnhance.Color(im).enhance(1.8), 0),
        ("sharpness", 1.9, lambda im: ImageEnhance.Sharpness(im).enhance(1.9), 1),
        ("blur", 1, lambda im: im.filter(ImageFilter.BoxBlur(2)), 2),
        ("rotate", 15, lambda im: im.rotate(15, Image.Resampling.BILINEAR), 7),
    ],
)
def test_operations_agree_with_pillow(name, amount, pillow, border, channels):
    images = pictures(channels)
    results = [pillow(Image.fromarray(image.transpose(1, 2, 0).squeeze())) for image in images]
    expected = np.stack([np.atleast_3d(result).transpose(2, 0, 1) for result in results])
    inside = np.s_[..., border : 28 - border, border : 42 - border]
    # Pillow rounds to whole levels as it goes, and treats the border in its own way.
    assert np.abs(255 * apply(name, amount, images) - expected)[inside].max() < 1.5


COS, SIN = np.cos(0.6), np.sin(0.6)


@pytest.mark.parametrize(
    ("name", "amount", "matrix", "shift"),
    [
        ("rotate", np.degrees(0.6), [[COS, SIN], [-SIN, COS]], 0),
        ("shear_x", 0.7, [[1, 0], [0.7, 1]], 0),
        ("shear_y", -0.7, [[1, -0.7], [0, 1]], 0),
        ("zoom", 0.8, np.eye(2) / 0.8, 0),
        ("translate_x", 0.24, np.eye(2), [0, 10]),
        ("translate_y", -1.25, np.eye(2), [-35, 0]),
    ],
)
def test_moves_agree_with_scipy_on_the_mirrored_background_too(name, amount, matrix, shift):
    images, centre = pictures(1, count=1) / 255, np.array([13.5, 20.5])
    offset = centre - np.array(matrix) @ centre - shift
    expected = ndimage.affine_transform(images[0, 0], matrix, offset, order=1, mode="reflect")
    assert apply(name, amount, images)[0, 0] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("shape", [(2, 1, 1, 1), (1, 3, 2, 5), (2, 3, 33, 17)])
@pytest.mark.parametrize("fill", [0.0, 1.0, None])
def test_every_operation_keeps_shape_and_range_and_leaves_its_input_alone(shape, fill):
    images = torch.rand(shape) if fill is None else torch.full(shape, fill)
    original = images.clone()
    views = [View([(name, 1)]) for name in [*FIXED, *RANDOM]] + sub_policy_pool({90: 40}, rng=0)
    for view in views:
        result = view(images, 0)
        assert result.shape == shape, view
        assert 0 <= result.min() <= result.max() <= 1, view
    assert torch.equal(images, original)


def test_cutout_covers_the_stated_box():
    for side in 3, 4:
        assert np.count_nonzero(apply("cutout", side / 28, np.zeros((1, 1, 28, 28)))) == side**2
    boxes = apply("random_cutout", 0.25, np.zeros((200, 1, 28, 28))) > 0
    assert boxes.sum(axis=(1, 2, 3)).max() == 49
    assert boxes.any(axis=0).all()


def test_random_crops_and_flips_are_uniform():
    dots = np.zeros((5000, 1, 28, 28), np.float32)
    dots[:, 0, 10, 5] = 1
    counts = crop_and_flip()(dots, 0).sum(dim=(0, 1)).numpy()
    reached = np.hstack([counts[8:13, 3:8], counts[8:13, 20:25]])
    assert reached.sum() == 5000
    assert 65 < reached.min() <= reached.max() < 135


def test_fixed_policies_start_raw_and_hold_distinct_unrandom_views():
    images = load_fashion("val")[0][:8]
    for policy, size in (standard_policy(), 30), (expanded_policy(), 128):
        results = [view(images, 0).numpy().tobytes() for view in policy]
        assert len(set(results)) == len(policy) == size
        assert results[0] == images.tobytes()
        assert results == [view(images, 1).numpy().tobytes() for view in policy]


def test_the_pool_follows_the_papers_recipe():
    pool = sub_policy_pool(rng=0)
    assert pool[0] == View()
    assert pool == sub_policy_pool(rng=0) != sub_policy_pool(rng=1)
    assert all(view.steps[3:] == crop_and_flip().steps for view in pool[1:])
    assert {name for view in pool[1:] for name, _ in view.steps[:3]} == set(AMOUNT_AT)

    def amounts(views, wanted):
        return np.array([amount for view in views for name, amount in view.steps if name == wanted])

    for views, degrees in (pool[1:101], 0), (pool[101:601], 40 * 20 / 30), (pool[601:], 60):
        turns = amounts(views, "rotate")
        assert -degrees <= turns.min() <= -0.9 * degrees
        assert 0.9 * degrees <= turns.max() <= degrees
    assert amounts(pool, "posterize").min() == 1
    assert amounts(pool, "contrast").min() == 0
    assert [View(json.loads(json.dumps(view.steps))) for view in pool] == pool


def test_rand_augment_differs_by_image_and_grows_with_magnitude():
    images = np.repeat(load_fashion("val")[0][:1], 300, axis=0)
    results = [apply("random_operation", magnitude, images) for magnitude in (0, 10, 45)]
    changes = [np.abs(result - images).mean() for result in results]
    assert changes[0] < 1e-3 < changes[1] < changes[2] / 2
    assert len(np.unique(results[2], axis=0)) > 150


def test_predictions_are_the_nets_own_and_the_net_is_left_alone():
    images = pictures(count=7)
    net, policy = linear_net(images).train(), standard_policy()
    logits = predict_views(net, images, policy, batch_size=3, dtype=torch.float64)
    expected = np.stack([predict_logits(net, view(images)) for view in policy])
    assert logits == pytest.approx(expected, abs=1e-5)
    assert net.training
    assert next(net.parameters()).dtype == torch.float32


def test_random_views_depend_on_the_seed_and_not_on_batches_or_containers():
    images = pictures(count=9)
    net, policy = linear_net(images), [rand_augment(30)] * 2
    expected = predict_views(net, images, policy, rng=0)
    fractions = np.float32(images / 255)
    for same in images, fractions, fractions.tolist(), torch.tensor(fractions, requires_grad=True):
        logits = predict_views(net, same, policy, rng=0, batch_size=2)
        assert logits == pytest.approx(expected, abs=1e-5)
    assert not np.allclose(expected[0], expected[1])
    assert not np.allclose(expected, predict_views(net, images, policy, rng=1))


def test_a_view_that_works_in_place_spoils_nothing():
    images = np.float32(pictures() / 255)
    net = linear_net(images)
    logits = predict_views(net, images, [lambda batch, rng: batch.zero_(), View()])
    assert logits[1] == pytest.approx(predict_logits(net, pictures() / 255), abs=1e-5)


def test_a_net_with_one_output_is_a_binary_problem():
    images = pictures()
    net = linear_net(images, classes=1).append(nn.Flatten(0))
    assert predict_tta(net, images, standard_policy(), [0, 3]).shape == (3, 2)


def test_a_learned_policy_runs_only_the_views_that_it_kept():
    images, ran = pictures(), []
    net, views = linear_net(images), standard_policy()[:4]
    everything = predict_views(net, images, views)
    spies = [lambda batch, rng, i=i: ran.append(i) or views[i](batch) for i in range(4)]
    weights = TTAWeights(np.outer([0, 0.7, 0, 0.2], np.ones(4)), "aug")
    assert predict_tta(net, images, spies, weights) == pytest.approx(weights(everything))
    assert ran == [1, 3]
    ran.clear()
    expected = aggregate_views(everything[[2, 0, 2]], rule="mean_probs")
    assert predict_tta(net, images, spies, np.array([2, 0, 2])) == pytest.approx(expected)
    assert ran == [2, 0, 2]
    with pytest.raises(ValueError, match="learned has 4 views, but policy has 2"):
        predict_tta(net, images, views[:2], weights)
    for wrong in [0, 4], [0, -1], [0, 0.5]:
        with pytest.raises(ValueError, match="not the index of one of the 4 views in row 1"):
            predict_tta(net, images, views, wrong)


def second_image_at(value):
    images = np.zeros((3, 1, 4, 4))
    images[1, 0, 2, 2] = value
    return images


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"images": np.zeros((3, 4, 4))}, "add the channel axis"),
        ({"images": np.zeros((3, 4, 4, 3))}, "move it from last to second"),
        ({"images": torch.zeros(0, 1, 4, 4)}, "images has shape"),
        ({"images": second_image_at(255)}, r"outside \[0, 1\] in row 1"),
        ({"images": second_image_at(-0.4)}, "normalisation"),
        ({"images": torch.tensor(second_image_at(np.nan))}, "NaN in row 1"),
        ({"policy": []}, "at least one view"),
        ({"policy": View()}, "Pass a list"),
        ({"policy": ["flip_x"]}, r"policy\[0\]"),
        ({"batch_size": 0}, "batch_size is 0"),
        ({"net": nn.Identity()}, r"net returns shape \(3, 1, 4, 4\)"),
        ({"net": nn.Sequential(nn.Flatten(), nn.RNN(16, 2))}, "net returns a tuple"),
        ({"net": nn.Sequential(nn.Flatten(), nn.Threshold(2, np.nan))}, "net gives NaN"),
    ],
)
def test_bad_input_to_predict_views_is_named(changes, message):
    arguments = {"net": nn.Flatten(), "images": second_image_at(1), "policy": [View()]} | changes
    with pytest.raises(ValueError, match=message):
        predict_views(**arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: View(("rotate", 10)), "list of pairs"),
        (lambda: View([("spin", 10)]), "'spin'"),
        (lambda: View([("zoom", 0)]), "amount of zoom is 0"),
        (lambda: View([("rotate", np.nan)]), "amount of rotate is nan"),
        (lambda: View([("contrast", -1)]), "amount of contrast is -1"),
        (lambda: rand_augment(-1), "magnitude is -1"),
        (lambda: sub_policy_pool(100), "Pass a dict"),
        (lambda: sub_policy_pool({20: 2.5}), r"counts\[20\]"),
        (lambda: corrupt(pictures(), "fog", 1), "kind is 'fog'"),
        (lambda: corrupt(pictures(), "noise", 6), "severity is 6"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_corruptions_grow_with_severity_and_cost_accuracy(kind):
    images, labels = (array[:500] for array in load_fashion("val"))
    damaged = [corrupt(images, kind, severity, rng=0) for severity in range(1, 6)]
    assert np.all(np.diff([np.square(batch - images).mean() for batch in damaged]) > 0)
    assert np.array_equal(damaged[2], corrupt(images, kind, 3, rng=0))
    net = load_net("tta-crops-0")
    clean, worst = (predict_logits(net, x).argmax(axis=1) == labels for x in (images, damaged[4]))
    assert worst.mean() < clean.mean() - 0.03
    colour = corrupt(pictures(), kind, 5, rng=0)
    assert (colour.shape, colour.dtype) == (pictures().shape, np.float32)
    assert 0 <= colour.min() <= colour.max() <= 1
