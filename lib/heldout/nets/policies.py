"""Views of an image, and the lists of views, called policies, that the two TTA papers use."""

import itertools
import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from .._core.inputs import Seed, as_count, check_option
from .image_operations import as_fractions, as_images
from .random_operations import AMOUNT_AT, DIRECTED, DRAWS_PER_IMAGE, FIXED, RANDOM, apply

#: How far a crop moves, as a share of the side: 2 pixels of 28, or 16 of 224.
CROP_SHIFT = 1 / 14

_OPERATIONS_PER_SUB_POLICY = 3
_SIGNED = ("translate_x", "translate_y", "rotate", "shear_x", "shear_y", "solarize")
_AMOUNT_RANGES = {
    **dict.fromkeys((*_SIGNED, "half_solarize"), (-math.inf, math.inf)),
    "zoom": (0.01, 100),
    "centre_crop": (0.01, 1),
    "posterize": (1, 8),
    "random_flip": (0, 1),
}


@dataclass(frozen=True, init=False)
class View:
    """One way to look at an image: operations applied in order. Also called a sub-policy.

    Call it with images of shape (n, 1 or 3, height, width), uint8 or from 0 to 1, and a seed or
    Generator if it has random steps. It returns a float tensor, of that shape unless it has a
    ``centre_crop``, so it can also be the `augment` of `train`.

    Parameters
    ----------
    steps : pairs of an operation's name and its amount; none for the image as it is
        ``translate_x``, ``translate_y`` (share of the side), ``rotate`` (degrees), ``shear_x``,
        ``shear_y`` (slope), ``zoom``, ``brightness``, ``contrast``, ``colour``, ``sharpness``
        (factor), ``flip_x``, ``flip_y``, ``invert``, ``equalize``, ``blur`` (1 is on),
        ``solarize``, ``half_solarize`` (level out of 255), ``posterize`` (bits), ``autocontrast``
        (percent cut), ``cutout``, ``centre_crop`` (share of the side) and ``identity``. Drawn anew
        for each image: ``random_crop``, ``random_cutout`` (share of the side), ``random_flip``
        (probability), ``random_operation`` (RandAugment's magnitude), and the direction of
        ``random_rotate``, ``random_shear_x`` or ``_y``, and ``random_translate_x`` or ``_y``.

    Examples
    --------
    >>> view = View([("flip_x", 1), ("brightness", 0.5)])
    >>> print(view)
    flip_x 1, brightness 0.5
    >>> view(torch.tensor([[[[0.0, 1.0]]]]))
    tensor([[[[0.5000, 0.0000]]]])
    """

    steps: tuple[tuple[str, float], ...]

    def __init__(self, steps: Iterable[tuple[str, float]] = ()) -> None:
        object.__setattr__(self, "steps", tuple(_as_step(step) for step in steps))

    def __call__(self, images: ArrayLike | torch.Tensor, rng: Seed = None) -> torch.Tensor:
        result = as_fractions(as_images(images))
        shape = (len(result), len(self.steps), DRAWS_PER_IMAGE, 1, 1, 1)
        draws = result.new_tensor(np.random.default_rng(rng).random(shape)).movedim(0, 2)
        for (name, amount), step_draws in zip(self.steps, draws, strict=True):
            result = apply(name, result, result.new_full((1, 1, 1, 1), amount), step_draws)
        return result

    def __str__(self) -> str:
        return ", ".join(f"{name} {amount:.3g}" for name, amount in self.steps) or "identity"


def _as_step(step: Any) -> tuple[str, float]:
    if not isinstance(step, tuple | list) or len(step) != 2:
        raise ValueError(f"steps holds {step!r}. Pass a list of pairs, such as [('rotate', 10)].")
    name, amount = step
    check_option(name, "An operation in steps", [*FIXED, *RANDOM])
    return name, _as_amount(amount, f"The amount of {name}", *_AMOUNT_RANGES.get(name, ()))


def _as_amount(value: Any, name: str, least: float = 0, most: float = math.inf) -> float:
    if isinstance(value, numbers.Real) and math.isfinite(value) and least <= float(value) <= most:
        return float(value)
    raise ValueError(f"{name} is {value!r}. Pass a finite number from {least:g} to {most:g}.")


def _cropping(crop: float) -> tuple[float, list[tuple[str, float]]]:
    """How far a crop can move, and the steps that end each view."""
    if _as_amount(crop, "crop", *_AMOUNT_RANGES["centre_crop"]) == 1:
        return CROP_SHIFT, []
    return (1 - crop) / 2, [("centre_crop", crop)]


def standard_policy(*, crop: float = 1.0) -> list[View]:
    """30 views: 2 flips x 5 crops (the centre and four corners) x zooms of 1, 1.04 and 1.10.

    The first is the image as it is, or its centre, and none is random.

    Parameters
    ----------
    crop : float
        The share of each side that a view keeps: ``224 / 256`` for photographs. At 1 the size
        stays, and a crop is a shift over a mirrored background.

    References
    ----------
    Shanmugam, Blalock, Balakrishnan and Guttag, "Better Aggregation in Test-Time Augmentation",
    ICCV 2021.

    Examples
    --------
    >>> print(len(standard_policy()), standard_policy()[17])
    30 flip_x 1, zoom 1.1
    """
    flips = [[], [("flip_x", 1.0)]]
    shift, cut = _cropping(crop)
    corners = itertools.product([shift, -shift], repeat=2)
    moves = [[], *([("translate_x", x), ("translate_y", y)] for y, x in corners)]
    zooms = [[], [("zoom", 1.04)], [("zoom", 1.10)]]
    return [View(flip + move + zoom + cut) for flip in flips for move in moves for zoom in zooms]


def expanded_policy(*, crop: float = 1.0) -> list[View]:
    """128 views of one operation each: 8 that are on or off, and 12 at 10 strengths.

    The first is the image as it is, and none is random. The counts are those of Shanmugam et al.
    The operations and strengths are this package's choice, made so that grey images too get 128
    different views.

    Parameters
    ----------
    crop : float
        As for `standard_policy`.

    Examples
    --------
    >>> print(len(expanded_policy()), expanded_policy()[8])
    128 rotate -20
    """
    on = [(name, 1.0) for name in ("flip_x", "flip_y", "equalize", "invert", "blur")]
    switches = [*on, ("autocontrast", 2.0), ("sharpness", 0.0)]
    both_ways, one_way = np.r_[-5:0, 1:6], np.arange(1, 11)
    strengths = {
        "rotate": 4 * both_ways,
        "translate_x": both_ways * CROP_SHIFT / 2,
        "translate_y": both_ways * CROP_SHIFT / 2,
        "shear_x": 0.06 * both_ways,
        "shear_y": 0.06 * both_ways,
        "zoom": 1 + 0.03 * both_ways,
        "brightness": 1 + 0.12 * both_ways,
        "contrast": 1 + 0.12 * both_ways,
        "sharpness": 1 + 0.18 * both_ways,
        "posterize": 7 - 0.5 * one_way,
        "solarize": 256 - 12 * one_way,
        "cutout": (one_way + 2) / 28,
    }
    graded = [(name, amount) for name, amounts in strengths.items() for amount in amounts]
    _, cut = _cropping(crop)
    return [View(cut), *(View([step, *cut]) for step in switches + graded)]


def crop_and_flip(*, crop: float = 1.0) -> View:
    """A random crop and a random flip. Repeat it in a list to make a policy.

    Parameters
    ----------
    crop : float
        As for `standard_policy`.

    Examples
    --------
    >>> print(crop_and_flip())
    random_crop 0.0714, random_flip 0.5
    """
    shift, cut = _cropping(crop)
    return View([("random_crop", shift), ("random_flip", 0.5), *cut])


def rand_augment(magnitude: float, *, crop: float = 1.0) -> View:
    """Three operations drawn anew for each image, up to `magnitude`, then `crop_and_flip`.

    At a magnitude of 30 a rotation reaches 40 degrees. The scale is that of Lyzhov et al.

    Parameters
    ----------
    magnitude : float
    crop : float
        As for `standard_policy`.

    Examples
    --------
    >>> rand_augment(20)(torch.rand(5, 3, 32, 48), rng=0).shape
    torch.Size([5, 3, 32, 48])
    """
    step = ("random_operation", _as_amount(magnitude, "magnitude"))
    return View([step] * _OPERATIONS_PER_SUB_POLICY + list(crop_and_flip(crop=crop).steps))


def sub_policy_pool(
    counts: Mapping[float, int] | None = None,
    *,
    rng: Seed = None,
    crop: float = 1.0,
    redraw_directions: bool = False,
) -> list[View]:
    """Candidates for `heldout.greedy_policy_search`. The first is the image as it is.

    Each of the others is three of RandAugment's operations, with magnitudes drawn once from
    minus to plus M, and then `crop_and_flip`.

    Parameters
    ----------
    counts : dict, optional
        How many to draw at each M. The default, ``{0: 100, 20: 500, 45: 500}``, is the paper's.
    rng : seed or Generator
    crop : float
        As for `standard_policy`.
    redraw_directions : bool
        Let a shear, shift or turn draw its direction for each image, as in the authors' code.

    References
    ----------
    Lyzhov, Molchanova, Ashukha, Molchanov and Vetrov, "Greedy Policy Search: A Simple Baseline for
    Learnable Test-Time Augmentation", UAI 2020.

    Examples
    --------
    >>> len(sub_policy_pool(rng=0)), len(sub_policy_pool({0: 10, 20: 50}, rng=0))
    (1101, 61)
    """
    counts = {0: 100, 20: 500, 45: 500} if counts is None else counts
    if not isinstance(counts, Mapping):
        raise ValueError(f"counts is {counts!r}. Pass a dict such as {{0: 10, 20: 50}}.")
    generator = np.random.default_rng(rng)

    def draw_step(magnitude: float) -> tuple[str, float]:
        name = list(AMOUNT_AT)[generator.integers(len(AMOUNT_AT))]
        strength = generator.uniform(-magnitude, magnitude) / 30
        amount = AMOUNT_AT[name](torch.tensor(strength, dtype=torch.float64)).item()
        if redraw_directions and name in DIRECTED:
            return f"random_{name}", abs(amount)
        return name, amount

    pool, ending = [View(_cropping(crop)[1])], crop_and_flip(crop=crop).steps
    for key, count in counts.items():
        magnitude = _as_amount(key, "A magnitude in counts")
        for _ in range(as_count(count, f"counts[{key!r}]", least=0)):
            steps = [draw_step(magnitude) for _ in range(_OPERATIONS_PER_SUB_POLICY)]
            pool.append(View([*steps, *ending]))
    return pool
