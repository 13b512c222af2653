"""Operations that treat each image differently, and RandAugment's scale of magnitudes.

Each takes `draws`, (4, n, 1, 1, 1) uniform numbers, so that what happens to an image does not
depend on which others share its batch.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from . import image_operations as ops

DRAWS_PER_IMAGE = 4

Operation = Callable[[Tensor, Tensor], Tensor]
RandomOperation = Callable[[Tensor, Tensor, Tensor], Tensor]


def random_crop(images: Tensor, amount: Tensor, draws: Tensor) -> Tensor:
    """Move by whole pixels, up to this share of each side, all offsets being equally likely."""
    height, width = images.shape[2:]
    for move, size, draw in (ops.translate_x, width, draws[0]), (ops.translate_y, height, draws[1]):
        reach = (amount * size).round()
        offset = (draw * (2 * reach + 1)).floor().clamp(max=2 * reach) - reach
        images = move(images, offset / size)
    return images


def random_flip(images: Tensor, amount: Tensor, draws: Tensor) -> Tensor:
    """Swap left and right with this probability."""
    return ops.flip_x(images, draws[0] < amount)


def random_cutout(images: Tensor, amount: Tensor, draws: Tensor) -> Tensor:
    """`cutout`, centred anywhere."""
    return ops.cutout(images, amount, draws[0], draws[1])


def _either_way(operation: Operation) -> RandomOperation:
    """`operation`, with the sign of its amount drawn for each image."""
    return lambda images, amount, draws: operation(
        images, torch.where(draws[0] < 0.5, amount, -amount)
    )


def identity(images: Tensor, amount: Tensor) -> Tensor:
    """Change nothing."""
    return images


#: RandAugment's operations, and the amount of each at v = magnitude / 30, which has a sign.
AMOUNT_AT: dict[str, Callable[[Tensor], Tensor]] = {
    "identity": torch.zeros_like,
    "shear_x": lambda v: 0.5 * v,
    "shear_y": lambda v: 0.5 * v,
    "translate_x": lambda v: 0.45 * v,
    "translate_y": lambda v: 0.45 * v,
    "rotate": lambda v: 40 * v,
    "autocontrast": lambda v: 10 * v.abs(),
    "solarize": lambda v: 256 - 128 * v.abs(),
    "half_solarize": lambda v: 256 - 128 * v.abs(),
    "posterize": lambda v: (8 - 6 * v.abs()).clamp(min=1),
    "contrast": lambda v: (1 + 0.8 * v).clamp(min=0),
    "brightness": lambda v: (1 + 0.8 * v).clamp(min=0),
    "colour": lambda v: (1 + 0.9 * v).clamp(min=0),
    "sharpness": lambda v: (1 + 0.9 * v).clamp(min=0),
    "random_cutout": lambda v: 0.5 * v.abs(),
}


def random_operation(images: Tensor, amount: Tensor, draws: Tensor) -> Tensor:
    """One of RandAugment's operations, at a magnitude between minus and plus this one."""
    choices = (draws[2].flatten() * len(AMOUNT_AT)).long().clamp(max=len(AMOUNT_AT) - 1)
    strengths = (2 * draws[3] - 1) * amount / 30
    result = torch.empty_like(images)
    for choice, (name, amount_at) in enumerate(AMOUNT_AT.items()):
        rows = torch.nonzero(choices == choice)[:, 0]
        if len(rows):
            chosen = images.index_select(0, rows)
            changed = apply(name, chosen, amount_at(strengths[rows]), draws[:, rows])
            result.index_copy_(0, rows, changed)
    return result


FIXED: dict[str, Operation] = {
    operation.__name__: operation
    for operation in (
        *(identity, ops.flip_x, ops.flip_y, ops.translate_x, ops.translate_y, ops.zoom),
        *(ops.rotate, ops.shear_x, ops.shear_y, ops.brightness, ops.contrast, ops.colour),
        *(ops.sharpness, ops.blur, ops.invert, ops.solarize, ops.half_solarize, ops.posterize),
        *(ops.autocontrast, ops.equalize, ops.cutout, ops.centre_crop),
    )
}
DIRECTED = ("rotate", "shear_x", "shear_y", "translate_x", "translate_y")
RANDOM: dict[str, RandomOperation] = {
    operation.__name__: operation
    for operation in (random_crop, random_flip, random_cutout, random_operation)
} | {f"random_{name}": _either_way(FIXED[name]) for name in DIRECTED}


def apply(name: str, images: Tensor, amount: Tensor, draws: Tensor) -> Tensor:
    return RANDOM[name](images, amount, draws) if name in RANDOM else FIXED[name](images, amount)
