"""The one place where arrays and options are checked and brought to a standard form.

Every error is a ``ValueError`` that names the argument, the cause and the remedy. The arrays
returned may share memory with the caller's, so they must not be written to.
"""

import numbers
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .notices import HeldOutWarning as HeldOutWarning
from .notices import warn as warn

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.Generator | None

#: Probabilities are raised to this before their logarithm is taken (as in scikit-learn).
PROBABILITY_FLOOR = float(np.finfo(np.float64).eps)

# Covers bfloat16, float16 and three significant digits; coarser rounding is inferred.
_SUM_TOLERANCE = 5e-3
_NO_CLASS = "If this is multi-label, treat each column as a binary problem."


def refuse_rows(bad: NDArray[np.bool_], name: str, cause: str, remedy: str) -> None:
    """Raise an error that names the first row in which `bad` is true, if there is one."""
    if bad.any():
        row = int(np.unravel_index(bad.argmax(), bad.shape)[0])
        raise ValueError(f"{name} {cause} in row {row}. {remedy}")


def as_array(values: Any, name: str) -> NDArray[Any]:
    """Turn a list, array, pandas object or torch tensor into an array that has rows."""
    if hasattr(values, "detach"):  # a torch tensor, recognised without importing torch
        values = values.detach().cpu()
        if values.is_floating_point() and values.element_size() < 4:
            values = values.float()  # NumPy has no bfloat16
    if np.ma.is_masked(values):
        refuse_rows(np.ma.getmaskarray(values), name, "is masked", "Drop or fill that row.")
    try:
        array = np.asarray(values)
    except RuntimeError:  # a list of tensors that need gradients
        return as_array([as_array(row[None], name)[0] for row in values], name)
    except ValueError:
        lengths = np.array([np.size(np.asarray(row, dtype=object)) for row in values])
        remedy = "Give every row one number a class."
        refuse_rows(lengths != lengths[0], name, "changes length", remedy)
        raise ValueError(f"{name} is not a rectangular array. {remedy}") from None
    if array.ndim == 0:
        raise ValueError(f"{name} is a single {type(values).__name__}. Pass one entry a row.")
    if array.size == 0:
        raise ValueError(f"{name} is empty: it has no rows or no columns. Pass some examples.")
    return array


def _is_real(value: object) -> bool:
    return isinstance(value, numbers.Real | np.bool_)


def as_numbers(
    values: Any, name: str, *, remedy: str = "Pass numbers.", keep_nan: bool = False
) -> NDArray[np.floating]:
    """Like `as_array`, for real numbers without NaN. float32 is kept, to save a copy."""
    array = as_array(values, name)
    if array.dtype.kind not in "fiub":
        real = np.vectorize(_is_real, otypes=[bool])(array)
        refuse_rows(~real, name, "has something that is not a real number", remedy)
    if array.dtype != np.float32:
        array = array.astype(np.float64, copy=False)
    if not keep_nan and np.isnan(array.max()):
        refuse_rows(np.isnan(array), name, "has NaN", "Drop that row or repair its source.")
    return array


def _flatten_column(array: NDArray[Any], name: str) -> NDArray[Any]:
    if array.ndim > 2 or array.size != len(array):
        raise ValueError(f"{name} has shape {array.shape}. Pass shape (n,), such as one column.")
    return array.reshape(-1)


def _refuse_other_length(array: NDArray[Any], name: str, rows: int) -> None:
    if len(array) != rows:
        raise ValueError(
            f"{name} has length {len(array)}, but there are {rows} rows. Pass one for each row."
        )


def as_scores(values: ArrayLike, name: str) -> Floats:
    """Check one score a row. ``-inf``, the log of probability 0, is allowed."""
    scores = _flatten_column(as_numbers(values, name), name).astype(np.float64)
    refuse_rows(scores == np.inf, name, "has +inf", "Drop that row or repair its source.")
    return scores


def _as_table(values: ArrayLike, name: str) -> NDArray[np.floating]:
    table = as_numbers(values, name)
    if table.ndim > 2:
        raise ValueError(f"{name} has shape {table.shape}. Pass shape (n, k): a row an example.")
    table = table.reshape(len(table), -1)
    if table.max() == np.inf:
        refuse_rows(table == np.inf, name, "has +inf", "Drop that row or repair its source.")
    return table


def rows_not_summing_to_one(table: NDArray[np.floating]) -> Bools:
    excess = table.sum(axis=1, dtype=np.float64) - 1
    off = np.abs(excess) > _SUM_TOLERANCE
    if not off.any():
        return off
    for decimals in range(1, 6):
        if np.allclose(table, table.round(decimals), rtol=2e-7, atol=0):
            # Any entry may have been rounded down, but only one above zero rounded up.
            entries = np.where(excess > 0, np.count_nonzero(table, axis=1), table.shape[1])
            slack = entries * 0.5 * 10.0**-decimals + 1e-7
            return off & ((np.abs(excess) > slack) | (excess == -1))
    return off


def _looks_like_probabilities(table: NDArray[np.floating]) -> bool:
    if table[0].min() < 0 or table.min() < 0 or table.max() > 1:
        return False
    if table.shape[1] == 1:
        return len(table) > 3  # a few log-odds may fall in [0, 1] by chance
    return not rows_not_summing_to_one(table).any()


def as_logits(
    values: ArrayLike, name: str = "logits", *, allow_probs: bool = False
) -> NDArray[np.floating]:
    """Check logits and give shape (n, k). One column is the log-odds of class 1."""
    logits = _as_table(values, name)
    if not allow_probs and _looks_like_probabilities(logits):
        cure = "np.log(probs)" if logits.shape[1] > 1 else "the log-odds, np.log(p / (1 - p))"
        warn(f"{name} look like probabilities. If they are, take the log first: pass {cure}.")
    if logits.shape[1] == 1:
        return np.hstack([np.zeros_like(logits), logits])
    if logits[:, 0].min() == -np.inf:
        all_masked = logits.max(axis=1) == -np.inf
        refuse_rows(all_masked, name, "masks every class with -inf", "Leave one class finite.")
    return logits


def as_probs(values: ArrayLike, name: str = "probs") -> Floats:
    """Check probabilities and give shape (n, k). One column is the probability of class 1.

    Rows that miss 1 through rounding are rescaled to sum to 1.
    """
    table = _as_table(values, name)
    remedy = "If these are logits, pass calibrate(logits, 1.0), their softmax."
    refuse_rows((table < -1e-6) | (table > 1 + 1e-6), name, "has a value outside [0, 1]", remedy)
    probs = table.astype(np.float64).clip(0, 1)
    if probs.shape[1] == 1:
        return np.hstack([1 - probs, probs])
    remedy = (
        f"Pass one column for every class, and divide one-vs-rest scores by their sum. {remedy}"
    )
    refuse_rows(rows_not_summing_to_one(table), name, "does not sum to 1", remedy)
    totals = probs.sum(axis=1, keepdims=True)
    return np.divide(probs, totals, out=probs, where=np.abs(totals - 1) > 1e-12)


def as_label_column(values: Any, shape: tuple[int, ...], name: str = "labels") -> NDArray[Any]:
    """Check that there is one label, of any type, for each row of scores of this `shape`."""
    labels = as_array(values, name)
    if labels.ndim == 2 and labels.shape[1] > 1 and labels.dtype.kind in "biuf":
        several = (labels == 1).sum(axis=1) > 1
        if several.any() and np.isin(labels, (0, 1)).all():
            raise ValueError(
                f"{name} has several ones in row {several.argmax()}, so this is multi-label. Treat "
                "each column as a binary problem: pass its scores, [:, j], and its labels, [:, j]."
            )
        if labels.shape == shape:
            refuse_rows(~labels.any(axis=1), name, "has no class", _NO_CLASS)
            raise ValueError(
                f"{name} has a column a class. If it is one-hot, pass its argmax(axis=1)."
            )
    labels = _flatten_column(labels, name)
    _refuse_other_length(labels, name, shape[0])
    return labels


def warn_if_misaligned(first: Any, second: Any, names: str = "The scores and the labels") -> None:
    """Warn of two pandas objects that hold the same rows in different orders."""
    one, other = getattr(first, "index", None), getattr(second, "index", None)
    if not (hasattr(one, "equals") and hasattr(other, "equals")):
        return
    if len(one) == len(other) and not one.equals(other) and one.isin(other).all():  # type: ignore[arg-type, union-attr]
        warn(
            f"{names} have the same pandas index in different orders, and were paired by position. "
            "To pair them by index, pass second.loc[first.index]. If position is right, pass "
            ".to_numpy()."
        )


def as_labels(values: ArrayLike, shape: tuple[int, ...], name: str = "labels") -> Ints:
    """Check class indices against the (n, k) `shape` of the scores that they belong to."""
    classes = shape[1]
    remedy = f"Pass column indices: whole numbers from 0 to {classes - 1}."
    labels = as_numbers(as_label_column(values, shape, name), name, remedy=remedy)
    refuse_rows((labels < 0) | (labels >= classes), name, "is out of range", remedy)
    refuse_rows(labels != np.round(labels), name, "is fractional", remedy)
    return labels.astype(np.intp)


def as_labelled_probs(probs: ArrayLike, labels: ArrayLike) -> tuple[Floats, Ints]:
    """Check probabilities together with their labels."""
    warn_if_misaligned(probs, labels)
    checked = as_probs(probs)
    return checked, as_labels(labels, checked.shape)


def as_labelled_logits(logits: ArrayLike, labels: ArrayLike) -> tuple[NDArray[np.floating], Ints]:
    """Check logits together with their labels, none of which may be a masked class."""
    warn_if_misaligned(logits, labels)
    checked = as_logits(logits)
    indices = as_labels(labels, checked.shape)
    refuse_rows(
        checked[np.arange(len(checked)), indices] == -np.inf,
        "logits",
        "gives the true class -inf, which no scaling can repair,",
        "Check the label, or raise zero probabilities to a small floor before taking the log.",
    )
    return checked, indices


def as_codes(values: ArrayLike, rows: int, name: str) -> Ints:
    """Number the distinct values, of any sortable type, in a column of `rows` entries."""
    column = _flatten_column(as_array(values, name), name)
    _refuse_other_length(column, name, rows)
    if column.dtype.kind in "fOM":
        # Only NaN and its kin differ from themselves; pandas' NA does not even give a bool.
        present = [v is not None and isinstance(v == v, bool | np.bool_) and v == v for v in column]
        refuse_rows(~np.array(present), name, "has a missing value", "Give every row a value.")
    try:
        return np.unique(column, return_inverse=True)[1]
    except TypeError:
        raise ValueError(f"{name} mixes types. Pass all numbers or all strings.") from None


def check_columns(scores: NDArray[Any], classes: int, name: str) -> None:
    """Refuse new scores whose number of classes is not the one that was fitted."""
    if scores.shape[1] != classes:
        raise ValueError(
            f"{name} has {scores.shape[1]} classes, but the fit had {classes}. "
            f"Pass shape (n, {classes}), with the columns in the same order."
            + " A 1-D array is read as binary: for one row, pass [row]."
            * (scores.shape[1] == 2)
        )


def as_positive(value: Any, name: str, *, below: float = np.inf) -> float:
    """Check a number strictly between 0 and `below`."""
    number = value.item() if getattr(value, "shape", None) == () else value
    if not _is_real(number) or isinstance(number, bool) or not 0 < number < below:
        wanted = "above 0 and finite" if below == np.inf else f"between 0 and {below:g}, exclusive"
        raise ValueError(f"{name} is {value!r}. Pass a number {wanted}.")
    return float(number)


def as_count(value: Any, name: str, *, least: int = 1) -> int:
    """Check a whole number of at least `least`."""
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} is {value!r}. Pass a whole number of at least {least}.")
    return int(value)


def check_option(value: object, name: str, options: Collection[object]) -> None:
    """Refuse a value that is not one of `options`."""
    if value not in list(options):
        raise ValueError(f"{name} is {value!r}. Pass one of {', '.join(map(repr, options))}.")


def as_shares(values: ArrayLike, classes: int, name: str) -> Floats:
    """Check one share a class, such as priors, and make them sum to exactly 1."""
    if _is_real(values):
        raise ValueError(f"{name} is one number. Pass a share a class, as in [1 - rate, rate].")
    if not getattr(getattr(values, "index", None), "is_monotonic_increasing", True):
        raise ValueError(  # value_counts sorts by frequency
            f"{name} has an index that is out of order. Pass its .sort_index(), or its "
            ".to_numpy() if it is already in the order of the columns."
        )
    shares = as_scores(values, name)
    if len(shares) != classes:
        raise ValueError(f"{name} has length {len(shares)}. Pass one share a class: {classes}.")
    refuse_rows(shares < 0, name, "is negative", "Pass shares from 0 to 1.")
    if abs(shares.sum() - 1) > 0.02:
        raise ValueError(f"{name} sums to {shares.sum():g}, not 1. Divide it by its sum.")
    return shares / shares.sum()


def as_class_names(values: Any, classes: int) -> tuple[str, ...]:
    """Check one distinct name a class."""
    names = (values,) if isinstance(values, str) else tuple(map(str, values))
    if len(names) != classes or len(set(names)) != classes:
        raise ValueError(
            f"The classes are {names!r:.200}. Give {classes} different names, one for each column."
        )
    return names


def floored_log(probs: Floats) -> Floats:
    return np.log(np.maximum(probs, PROBABILITY_FLOOR))
