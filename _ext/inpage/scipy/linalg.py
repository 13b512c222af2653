"""Stands in for the Cholesky solve of `scipy.linalg`."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError as LinAlgError

from ._absent import absent_from


def cho_factor(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Any, bool]:
    """Like SciPy's, it reads only the triangle that `lower` names."""
    matrix = np.asarray(a)
    return (np.linalg.cholesky(matrix) if lower else np.linalg.cholesky(matrix.T).T), lower


def cho_solve(
    c_and_lower: tuple[Any, bool], b: Any, overwrite_b: bool = False, check_finite: bool = True
) -> Any:
    factor, lower = c_and_lower
    left = factor if lower else factor.T
    return np.linalg.solve(left.T, np.linalg.solve(left, b))


__getattr__ = absent_from("scipy.linalg")
