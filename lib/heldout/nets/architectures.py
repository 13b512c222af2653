"""The shapes of the book's networks."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn

from .._core.inputs import Seed


def mlp(widths: Sequence[int], *, rng: Seed = None) -> nn.Sequential:
    """Dense layers with ReLUs between them. `widths` runs from the inputs to the classes.

    Examples
    --------
    >>> mlp([30, 64, 64, 10], rng=0)(torch.zeros(5, 30)).shape
    torch.Size([5, 10])
    """
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return _initialised(nn.Sequential(*layers[:-1]), rng)


def small_cnn(
    channels: Sequence[int] = (16, 32), hidden: int = 96, *, rng: Seed = None
) -> nn.Sequential:
    """Two strided convolutions and a hidden dense layer, for 28 x 28 grey images in ten classes."""
    first, second = channels
    net = nn.Sequential(
        nn.Conv2d(1, first, 5, stride=2, padding=2),
        nn.ReLU(inplace=True),  # a sixth quicker
        nn.Conv2d(first, second, 3, stride=2, padding=1),
        nn.ReLU(inplace=True),
        nn.Flatten(),
        nn.Linear(second * 7 * 7, hidden),
        nn.ReLU(inplace=True),
        nn.Linear(hidden, 10),
    )
    return _initialised(net, rng)


class _Residual(nn.Module):
    """A pre-activation block of two convolutions. One that widens also halves the image."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.branch = nn.Sequential(
            nn.BatchNorm2d(inputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        )
        self.shortcut = (
            nn.Identity() if stride == 1 else nn.Conv2d(inputs, outputs, 1, stride, bias=False)
        )

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.branch(images) + self.shortcut(images)


def small_resnet(channels: Sequence[int] = (16, 32, 64), *, rng: Seed = None) -> nn.Sequential:
    """A miniature of the wide residual net, for grey images in ten classes.

    One strided convolution, a residual block for each entry of `channels`, and a dense layer on
    the mean over positions.

    Examples
    --------
    >>> small_resnet(rng=0)(torch.zeros(5, 1, 28, 28)).shape
    torch.Size([5, 10])
    """
    net = nn.Sequential(
        nn.Conv2d(1, channels[0], 3, stride=2, padding=1, bias=False),
        *itertools.starmap(_Residual, itertools.pairwise([channels[0], *channels])),
        nn.BatchNorm2d(channels[-1]),
        nn.ReLU(inplace=True),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(channels[-1], 10),
    )
    return _initialised(net, rng)


def _initialised(net: nn.Sequential, rng: Seed) -> nn.Sequential:
    """torch's default scheme, drawn through NumPy so that a seed means the same everywhere."""
    generator = np.random.default_rng(rng)
    for layer in net.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d):
            bound = layer.weight[0].numel() ** -0.5
            for parameter in layer.parameters():
                drawn = generator.uniform(-bound, bound, parameter.shape)
                parameter.data.copy_(torch.from_numpy(drawn))
    return net


#: The names under which weight files record their architecture.
ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "mlp": mlp,
    "small_cnn": small_cnn,
    "small_resnet": small_resnet,
}
