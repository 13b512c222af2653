"""Test-time augmentation: aggregating views, learning their weights, and searching for a policy."""

from .weights import TTAWeights, fit_tta

__all__ = ["TTAWeights", "fit_tta"]
