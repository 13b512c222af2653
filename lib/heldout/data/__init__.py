"""The book's data: a synthetic world whose probabilities are known, and Fashion-MNIST."""

from .examples import EXAMPLE_PREDICTIONS, Examples
from .fashion import FASHION_CLASSES, load_fashion
from .ood_images import OOD_TEST_SETS, load_ood
from .results import load_results
from .tables import load_table
from .wheels import CRACKED, WHEEL_CLASSES, WheelFile, load_wheels, wheels_in_service
from .world import DEFECT, World, load_world

__all__ = [
    "CRACKED",
    "DEFECT",
    "EXAMPLE_PREDICTIONS",
    "FASHION_CLASSES",
    "OOD_TEST_SETS",
    "WHEEL_CLASSES",
    "Examples",
    "WheelFile",
    "World",
    "load_fashion",
    "load_ood",
    "load_results",
    "load_table",
    "load_wheels",
    "load_world",
    "wheels_in_service",
]
