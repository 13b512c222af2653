"""The fitted weights that chapter 9 draws, and that take too long to fit while it runs.

All are fitted on the whole of calib. Test only scores.
"""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from experiments.common import parser_with_device, write_results
from heldout import fit_tta
from heldout.data import load_fashion
from heldout.nets import View, expanded_policy, load_net, predict_views, standard_policy

COMMAND = "python -m experiments.tta_weights"
BUDGETS = (1, 2, 3, 4, 5, 6, 8, 10, 12)
CALIB, TEST = load_fashion("calib"), load_fashion("test")


def operations(net: nn.Module) -> int:
    with FlopCounterMode(display=False) as counter:
        net(torch.zeros(1, 1, 28, 28))
    return counter.get_total_flops()


def plain_net_weights(device: str) -> dict[str, Any]:
    logits = predict_views(load_net("fashion-cnn"), CALIB.inputs, standard_policy(), device=device)
    kinds: tuple[Any, ...] = ("aug", "class")
    return {kind: fit_tta(logits, CALIB.labels, weights=kind).weights for kind in kinds}


def pruning(device: str) -> dict[str, Any]:
    """AugTTA on the expanded policy, cut to each number of views, beside a larger net."""
    net, large, policy = load_net("tta-crops-0"), load_net("tta-large"), expanded_policy()
    logits = predict_views(net, CALIB.inputs, policy, device=device)
    kept = fit_tta(logits, CALIB.labels, weights="aug").kept
    test_logits = predict_views(net, TEST.inputs, [policy[m] for m in kept], device=device)
    raw_right, large_right = (
        predict_views(each, TEST.inputs, [View()], device=device)[0].argmax(axis=1) == TEST.labels
        for each in (net, large)
    )
    budgets = []
    for budget in BUDGETS:
        fit = fit_tta(logits[kept], CALIB.labels, weights="aug", max_views=budget)
        heaviest = np.argsort(-fit.weights[:, 0])[: len(fit.kept)]
        right = fit(test_logits).argmax(axis=1) == TEST.labels
        budgets.append(
            {
                "budget": budget,
                "views": kept[heaviest],
                "weights": fit.weights[heaviest, 0],
                "accuracy": right.mean(),
                "margin": 1.96 * np.std(right.astype(float) - raw_right) / np.sqrt(len(right)),
            }
        )
    larger = {"cost": operations(large) / operations(net), "accuracy": large_right.mean()}
    return {"raw": raw_right.mean(), "unlimited": len(kept), "budgets": budgets, "larger": larger}


def main() -> None:
    device = parser_with_device(__doc__).parse_args().device
    results = {"plain": plain_net_weights(device), **pruning(device)}
    write_results("tta-weights", results, command=COMMAND, digits=4)


if __name__ == "__main__":
    main()
