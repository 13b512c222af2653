"""The whole book in one object: fitting a recipe, its report, and its saved file."""

from .fitted import METHODS, Calibrator, Decisions, Method, Recipe, apply_calibrator, to_logits

__all__ = [
    "METHODS",
    "Calibrator",
    "Decisions",
    "Method",
    "Recipe",
    "apply_calibrator",
    "to_logits",
]
