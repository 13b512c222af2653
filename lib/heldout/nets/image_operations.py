"""Operations on a whole batch of images, each image with its own amount if need be.

Images are (n, channels, height, width), from 0 to 1. An `amount` is (n, 1, 1, 1), or (1, 1, 1, 1)
when all images share it. Whatever a move uncovers is filled with the image's mirror. Operations
that Pillow has follow its definitions, but Pillow takes one image at a time.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .._core.inputs import as_array, as_numbers, refuse_rows

_LEVELS = 256
_LUMA = (0.299, 0.587, 0.114)


def as_images(values: Any) -> Tensor:
    """Check grey or RGB images: bytes, or floats from 0 to 1. The result may share memory."""
    if isinstance(values, Tensor):
        images = values
    else:
        array = as_array(values, "images")
        if array.dtype != np.uint8:
            array = as_numbers(array, "images")
        images = torch.from_numpy(np.require(array, requirements=["C", "W"]))
    if images.ndim != 4 or images.shape[1] not in (1, 3) or not images.numel():
        raise ValueError(
            f"images has shape {tuple(images.shape)}. Pass (n, 1, height, width) for grey or "
            "(n, 3, height, width) for RGB: add the channel axis, or move it from last to second."
        )
    if images.dtype != torch.uint8 and not (images.min() >= -1e-6 and images.max() <= 1 + 1e-6):
        refuse_rows(
            np.abs(as_numbers(images, "images") - 0.5) > 0.5 + 5e-7,
            "images",
            "has a value outside [0, 1]",
            "Pass uint8, or floats from 0 to 1, and make any normalisation the net's first layer.",
        )
    return images


def as_fractions(images: Tensor) -> Tensor:
    """Checked images as floats from 0 to 1, in at least single precision."""
    if images.dtype == torch.uint8:
        return images / 255
    return images.to(torch.promote_types(images.dtype, torch.float32))


def _mirrored(positions: Tensor, size: int) -> Tensor:
    folded = positions.remainder(2 * size)
    return torch.minimum(folded, 2 * size - 1 - folded)


def _shift(images: Tensor, amount: Tensor, axis: int) -> Tensor:
    size = images.shape[axis]
    positions = torch.arange(size, device=images.device).view((size, 1) if axis == 2 else size)
    sources = _mirrored(positions - (amount * size).round().long(), size)
    return images.gather(axis, sources.expand(images.shape))


def translate_x(images: Tensor, amount: Tensor) -> Tensor:
    """Move right by this share of the width, to the nearest pixel."""
    return _shift(images, amount, axis=3)


def translate_y(images: Tensor, amount: Tensor) -> Tensor:
    """Move down by this share of the height, to the nearest pixel."""
    return _shift(images, amount, axis=2)


def _centred_pixels(images: Tensor) -> tuple[Tensor, Tensor]:
    """Each pixel's distance right of the centre, (width,), and below it, (height, 1)."""
    y, x = (
        torch.arange(size, device=images.device, dtype=images.dtype) - (size - 1) / 2
        for size in images.shape[2:]
    )
    return x, y[:, None]


def _resample(images: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Read each pixel from (x, y), measured as in `_centred_pixels`."""
    count, _, height, width = images.shape
    grid = torch.stack(torch.broadcast_tensors(x * (2 / width), y * (2 / height)), dim=-1)
    grid = grid[:, 0].expand(count, height, width, 2)
    moved = functional.grid_sample(images, grid, padding_mode="reflection", align_corners=False)
    return moved.clamp_(0, 1)


def rotate(images: Tensor, amount: Tensor) -> Tensor:
    """Turn anticlockwise by this many degrees."""
    x, y = _centred_pixels(images)
    cos, sin = amount.deg2rad().cos(), amount.deg2rad().sin()
    return _resample(images, cos * x - sin * y, sin * x + cos * y)


def shear_x(images: Tensor, amount: Tensor) -> Tensor:
    """Slide each row left by this much for every pixel that it lies below the centre."""
    x, y = _centred_pixels(images)
    return _resample(images, x + amount * y, y)


def shear_y(images: Tensor, amount: Tensor) -> Tensor:
    """Slide each column up by this much for every pixel that it lies right of the centre."""
    x, y = _centred_pixels(images)
    return _resample(images, x, y + amount * x)


def zoom(images: Tensor, amount: Tensor) -> Tensor:
    """Enlarge by this factor and keep the centre."""
    x, y = _centred_pixels(images)
    return _resample(images, x / amount, y / amount)


def centre_crop(images: Tensor, amount: Tensor) -> Tensor:
    """Keep this share of each side, the same for every image. No other operation changes size."""
    for axis in (2, 3):
        size = images.shape[axis]
        kept = max(1, round(size * amount.item()))
        images = images.narrow(axis, (size - kept) // 2, kept)
    return images.contiguous()


def flip_x(images: Tensor, amount: Tensor) -> Tensor:
    """Swap left and right, unless the amount is 0."""
    return torch.where(amount != 0, images.flip(3), images)


def flip_y(images: Tensor, amount: Tensor) -> Tensor:
    """Swap top and bottom, unless the amount is 0."""
    return torch.where(amount != 0, images.flip(2), images)


def _blend(start: Tensor, end: Tensor, weight: Tensor) -> Tensor:
    return (start + weight * (end - start)).clamp_(0, 1)


def _grey(images: Tensor) -> Tensor:
    if images.shape[1] == 1:
        return images
    return (images * images.new_tensor(_LUMA).view(3, 1, 1)).sum(dim=1, keepdim=True)


def _neighbour_sums(images: Tensor, reach: int) -> Tensor:
    """The sum over the square that extends `reach` pixels each way."""
    for axis in (2, 3):
        size = images.shape[axis]
        positions = _mirrored(torch.arange(-reach, size + reach, device=images.device), size)
        padded = images.index_select(axis, positions)
        images = padded.narrow(axis, 0, size).clone()
        for start in range(1, 2 * reach + 1):
            images += padded.narrow(axis, start, size)
    return images


def brightness(images: Tensor, amount: Tensor) -> Tensor:
    """Multiply by this factor."""
    return (images * amount).clamp_(0, 1)


def contrast(images: Tensor, amount: Tensor) -> Tensor:
    """Multiply the distance from the image's mean grey by this factor."""
    return _blend(_grey(images).mean(dim=(2, 3), keepdim=True), images, amount)


def colour(images: Tensor, amount: Tensor) -> Tensor:
    """Multiply the saturation by this factor. Grey images stay as they are."""
    return _blend(_grey(images), images, amount)


def sharpness(images: Tensor, amount: Tensor) -> Tensor:
    """0 smooths over 3 x 3 pixels, 1 changes nothing, and more sharpens."""
    return _blend((_neighbour_sums(images, 1) + 4 * images) / 13, images, amount)


def blur(images: Tensor, amount: Tensor) -> Tensor:
    """Go this share of the way to the mean of the 5 x 5 pixels around."""
    return _blend(images, _neighbour_sums(images, 2) / 25, amount)


def invert(images: Tensor, amount: Tensor) -> Tensor:
    """Go this share of the way to the negative."""
    return _blend(images, 1 - images, amount)


def _levels(images: Tensor) -> Tensor:
    # Blends leave many pixels exactly between two levels. Rounding a little off the half keeps
    # the last bit, which differs between processors, from deciding where they go.
    return (images * (_LEVELS - 1) + 0.499).floor_()


def solarize(images: Tensor, amount: Tensor) -> Tensor:
    """Invert the pixels at or above this level, out of 255."""
    return torch.where(_levels(images) >= amount, 1 - images, images)


def half_solarize(images: Tensor, amount: Tensor) -> Tensor:
    """The mean of the image and its `solarize`."""
    return (images + solarize(images, amount)) / 2


def posterize(images: Tensor, amount: Tensor) -> Tensor:
    """Keep this many bits out of 8. The number need not be whole."""
    step = 2 ** (8 - amount)
    return ((_levels(images) / step).floor_() * step / (_LEVELS - 1)).clamp_(0, 1)


def _histograms(levels: Tensor) -> Tensor:
    """(n, channels, 256) counts from (n, channels, pixels) whole numbers."""
    counts = levels.new_zeros(*levels.shape[:2], _LEVELS)
    return counts.scatter_add_(2, levels, levels.new_ones(1).expand(levels.shape))


def autocontrast(images: Tensor, amount: Tensor) -> Tensor:
    """Stretch each channel to span 0 to 1, ignoring this percentage of pixels at each end."""
    levels = _levels(images).long().flatten(2)
    pixels = levels.shape[2]
    at_most = _histograms(levels).cumsum(dim=2)[..., None]
    cut = (amount * pixels / 100).long()
    low = (at_most <= cut).sum(dim=2, keepdim=True)
    high = (at_most < pixels - cut).sum(dim=2, keepdim=True)
    flat = high <= low
    low, high = low.masked_fill(flat, 0), high.masked_fill(flat, _LEVELS - 1)
    return ((images * (_LEVELS - 1) - low) / (high - low)).clamp_(0, 1)


def equalize(images: Tensor, amount: Tensor) -> Tensor:
    """Go this share of the way to a flat histogram in each channel."""
    levels = _levels(images).long().flatten(2)
    counts = _histograms(levels)
    below = counts.cumsum(dim=2) - counts
    step = below.gather(2, levels.amax(dim=2, keepdim=True)) // (_LEVELS - 1)
    table = ((below + step // 2) // step.clamp(min=1)).clamp(max=_LEVELS - 1)
    flattened = torch.where(step > 0, table.gather(2, levels), levels).view(images.shape)
    return _blend(images, flattened.to(images.dtype) / (_LEVELS - 1), amount)


def cutout(
    images: Tensor, amount: Tensor, across: Tensor | float = 0.5, down: Tensor | float = 0.5
) -> Tensor:
    """Paint grey a central box whose sides are this share of the image's."""
    x, y = _centred_pixels(images)
    height, width = images.shape[2:]

    def covered(positions: Tensor, centre: Tensor | float, size: int) -> Tensor:
        # A quarter-pixel nudge lets a central box have odd sides as well as even ones.
        return (positions + 0.25 - (centre - 0.5) * size).abs() < (amount * size).round() / 2

    return images.masked_fill(covered(x, across, width) & covered(y, down, height), 0.5)
