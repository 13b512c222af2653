"""Training a network, and running one."""

import copy
from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import nn

from .._core.inputs import Floats, Seed, as_count, as_labels, as_numbers, refuse_rows
from .._core.progress import progress_bar

Device: TypeAlias = str | torch.device


def _as_tensor(inputs: ArrayLike) -> torch.Tensor:
    array = as_numbers(inputs, "inputs")
    refuse_rows(np.isinf(array), "inputs", "is infinite", "Drop that row or repair its source.")
    return torch.from_numpy(np.require(array, requirements=["C", "W"]))


def train(
    net: nn.Module,
    inputs: ArrayLike,
    labels: ArrayLike,
    *,
    epochs: int,
    learning_rate: float = 3e-3,
    batch_size: int = 128,
    loss: Callable[[torch.Tensor, torch.Tensor], torch.Tensor] = nn.functional.cross_entropy,
    optimiser: Callable[[Iterable[nn.Parameter], float], torch.optim.Optimizer] = torch.optim.Adam,
    anneal: bool = False,
    augment: Callable[[torch.Tensor, np.random.Generator], torch.Tensor] | None = None,
    after_epoch: Callable[[int], object] | None = None,
    rng: Seed = None,
    device: Device = "cpu",
    progress: bool = True,
) -> nn.Module:
    """Train `net` in place, in its own precision, and return it on `device` in evaluation mode.

    Parameters
    ----------
    inputs : (n, ...)
    labels : (n,)
    loss : function of a batch's logits and labels
    optimiser : function of the parameters and `learning_rate`
    anneal : bool
        Lower the learning rate to zero along a cosine.
    augment : function of a batch and a Generator, optional
        Gives the inputs that the net sees in its place.
    after_epoch : function, optional
        Called with the number of epochs done.
    rng : seed or Generator, for the order of the batches and for `augment`

    Examples
    --------
    >>> from heldout.nets import mlp
    >>> net = train(mlp([1, 2], rng=0), [[-1], [1]], [0, 1], epochs=300, rng=0, progress=False)
    >>> predict_logits(net, [[-2], [2]]).argmax(axis=1)
    array([0, 1])
    """
    epochs, batch_size = as_count(epochs, "epochs"), as_count(batch_size, "batch_size")
    net.to(device).eval()
    x = _as_tensor(inputs).to(device, next(net.parameters()).dtype)
    y = torch.from_numpy(as_labels(labels, (len(x), net(x[:1]).shape[1]))).long().to(device)
    generator = np.random.default_rng(rng)
    stepper = optimiser(net.parameters(), learning_rate)
    steps = epochs * -(-len(x) // batch_size)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(stepper, steps) if anneal else None

    for epoch in progress_bar(range(epochs), "Epochs", show=progress):
        net.train()
        for rows in torch.from_numpy(generator.permutation(len(x))).to(device).split(batch_size):
            batch = augment(x[rows], generator) if augment else x[rows]
            stepper.zero_grad()
            loss(net(batch), y[rows]).backward()
            stepper.step()
            if schedule:
                schedule.step()
        net.eval()
        if not all(parameter.isfinite().all() for parameter in net.parameters()):
            raise ValueError(f"Training diverged in epoch {epoch + 1}. Lower learning_rate.")
        if after_epoch:
            after_epoch(epoch + 1)
    return net


def predict_logits(
    net: nn.Module,
    inputs: ArrayLike,
    *,
    batch_size: int = 250,
    dtype: torch.dtype = torch.float64,
    device: Device = "cpu",
) -> Floats:
    """Run a copy of `net` in evaluation mode, and give its logits as an (n, k) array.

    The default `dtype` makes printed results agree between processors. ``torch.float32`` is
    faster, and is needed on a device without float64.
    """
    runner = copy.deepcopy(net).to(device, dtype).eval()
    batches = _as_tensor(inputs).split(as_count(batch_size, "batch_size"))
    with torch.inference_mode():
        logits = torch.cat([runner(batch.to(device, dtype)).cpu() for batch in batches])
    return logits.double().numpy()
