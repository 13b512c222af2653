"""Running any image classifier on the views of a policy."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import nn

from .._core.inputs import Floats, Seed, as_count, as_scores, refuse_rows
from .._core.progress import progress_bar
from ..tta.aggregation import aggregate_views
from ..tta.weights import TTAWeights
from .image_operations import as_fractions, as_images
from .training import Device

ViewFunction: TypeAlias = Callable[[torch.Tensor, np.random.Generator], torch.Tensor]
Policy: TypeAlias = Sequence[ViewFunction]


def predict_views(
    net: nn.Module,
    images: ArrayLike,
    policy: Policy,
    *,
    batch_size: int = 250,
    dtype: torch.dtype = torch.float32,
    rng: Seed = None,
    device: Device = "cpu",
    progress: bool = True,
) -> NDArray[np.floating]:
    """Run a copy of `net` in evaluation mode on every view of every image.

    Parameters
    ----------
    net : a module from a batch of images to (batch, k) logits
        It is given values from 0 to 1. Make any normalisation its first layer.
    images : (n, 1 or 3, height, width), uint8 or from 0 to 1
    policy : list of `View`, or of any functions of a batch and a Generator
    batch_size : int
        A `View` gives each image the same treatment whatever this is.
    dtype : the precision in which `net` runs
    rng : seed or Generator, for random views. A view that is listed twice is drawn twice.

    Returns
    -------
    view_logits : (views, n, k), in float64 if `dtype` is, and otherwise in float32

    Examples
    --------
    >>> from heldout.nets import standard_policy
    >>> net = nn.Sequential(nn.Flatten(), nn.Linear(3 * 20 * 30, 4))
    >>> predict_views(net, torch.rand(7, 3, 20, 30), standard_policy(), progress=False).shape
    (30, 7, 4)
    """
    _check_policy(policy)
    checked, batch_size = as_images(images).detach(), as_count(batch_size, "batch_size")
    runner = copy.deepcopy(net).to(device, dtype).eval()
    generator = np.random.default_rng(rng)
    precision = torch.promote_types(dtype, torch.float32)

    def run(view: ViewFunction, batch: torch.Tensor) -> torch.Tensor:
        # A copy, since a view or a layer that works in place must not spoil the caller's images.
        batch = as_fractions(batch.to(device, copy=True)).to(precision)
        logits = _as_table(runner(view(batch, generator).to(dtype)), len(batch))
        return logits.to("cpu", precision)

    with torch.no_grad():
        view_logits = np.stack(
            [
                torch.cat([run(view, batch) for batch in checked.split(batch_size)]).numpy()
                for view in progress_bar(policy, "Views", show=progress)
            ]
        )
    broken = ~(view_logits.max(axis=2) < np.inf).T
    refuse_rows(broken, "net", "gives NaN or +inf for the image", "Check its weights and dtype.")
    return view_logits


def _check_policy(policy: Any) -> None:
    if not isinstance(policy, Sequence | np.ndarray) or not len(policy):
        raise ValueError(f"policy is {policy!r}. Pass a list of at least one view.")
    for index, view in enumerate(policy):
        if not callable(view):
            raise ValueError(
                f"policy[{index}] is {view!r}. Pass a View, or a function of (images, rng)."
            )


def _as_table(output: Any, rows: int) -> torch.Tensor:
    if not isinstance(output, torch.Tensor):
        found = f"a {type(output).__name__}"
    elif output.ndim > 2 or len(torch.atleast_1d(output)) != rows:
        found = f"shape {tuple(output.shape)} for {rows} images"
    else:
        return output.reshape(rows, -1)
    raise ValueError(f"net returns {found}. Wrap it in a module that returns (batch, k) logits.")


def predict_tta(
    net: nn.Module,
    images: ArrayLike,
    policy: Policy,
    learned: TTAWeights | ArrayLike,
    *,
    batch_size: int = 250,
    dtype: torch.dtype = torch.float32,
    rng: Seed = None,
    device: Device = "cpu",
    progress: bool = True,
) -> Floats:
    """Apply what was learned about `policy` to new images, running only the views that it kept.

    Parameters
    ----------
    net, images, policy, batch_size, dtype, rng, device, progress : as for `predict_views`
    learned : the result of `heldout.fit_tta` or of `heldout.greedy_policy_search`
        Weights merge their views' logits. The views that a search chose have their probabilities
        averaged, and that mean still needs a temperature.

    Returns
    -------
    probs : (n, k)

    Examples
    --------
    >>> from heldout.nets import standard_policy
    >>> net = nn.Sequential(nn.Flatten(), nn.Linear(28 * 28, 4))
    >>> predict_tta(net, torch.rand(7, 1, 28, 28), standard_policy(), [0, 15], progress=False).shape
    (7, 4)
    """
    _check_policy(policy)
    view_logits = predict_views(
        net,
        images,
        [policy[index] for index in _views_to_run(learned, len(policy))],
        batch_size=batch_size,
        dtype=dtype,
        rng=rng,
        device=device,
        progress=progress,
    )
    if isinstance(learned, TTAWeights):
        return learned(view_logits)
    return aggregate_views(view_logits, rule="mean_probs")


def _views_to_run(learned: TTAWeights | ArrayLike, count: int) -> list[int]:
    remedy = "Pass the whole policy that it was learned on."
    if isinstance(learned, TTAWeights):
        if len(learned.weights) != count:
            raise ValueError(
                f"learned has {len(learned.weights)} views, but policy has {count}. {remedy}"
            )
        return learned.kept.tolist()
    indices = as_scores(learned, "learned")
    outside = ~np.isin(indices, np.arange(count))
    refuse_rows(outside, "learned", f"is not the index of one of the {count} views", remedy)
    return indices.astype(int).tolist()
