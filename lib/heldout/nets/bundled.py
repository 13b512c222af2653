"""The two models that most chapters study, and their logits on every split."""

from collections.abc import Callable, Iterable

from torch import nn

from .._core.inputs import Floats, Ints
from ..data import Examples, fashion, load_fashion, load_world, world
from .store import bundled_names, load_net
from .training import Device, predict_logits


def world_nets(*, device: Device = "cpu") -> list[nn.Module]:
    """The 12 nets that memorised the synthetic world's training split."""
    return [load_net(name, device=device) for name in bundled_names() if name.startswith("world-")]


def best_world_net(*, device: Device = "cpu") -> nn.Module:
    """The one of `world_nets` that is most accurate on the world's val split."""
    inputs, labels = load_world("val")
    return max(
        world_nets(device=device),
        key=lambda net: (predict_logits(net, inputs, device=device).argmax(axis=1) == labels).sum(),
    )


def world_logits(*, device: Device = "cpu") -> tuple[dict[str, Floats], dict[str, Ints]]:
    """The logits of `best_world_net`, and the labels, each by split name."""
    return _by_split(best_world_net(device=device), load_world, world.SPLIT_SIZES, device)


def fashion_logits(*, device: Device = "cpu") -> tuple[dict[str, Floats], dict[str, Ints]]:
    """The logits of the ``"fashion-cnn"`` net, and the labels, each by split name."""
    return _by_split(load_net("fashion-cnn"), load_fashion, fashion.SPLIT_ROWS, device)


def _by_split(
    net: nn.Module, load: Callable[[str], Examples], splits: Iterable[str], device: Device
) -> tuple[dict[str, Floats], dict[str, Ints]]:
    logits, labels = {}, {}
    for name in splits:
        inputs, labels[name] = load(name)
        logits[name] = predict_logits(net, inputs, device=device)
    return logits, labels
