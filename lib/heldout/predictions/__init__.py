"""Reading a model's scores and labels from a file."""

from .loading import Kind, Predictions, load_predictions

__all__ = ["Kind", "Predictions", "load_predictions"]
