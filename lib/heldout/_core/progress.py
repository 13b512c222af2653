"""Progress bars for long work."""

import os
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress_bar(items: Iterable[Item], title: str, *, show: bool = True) -> Iterable[Item]:
    """`items`, behind a bar that is cleared at the end. ``TQDM_DISABLE`` turns all bars off."""
    if not show or os.environ.get("TQDM_DISABLE"):  # tqdm's notebook bar ignores the variable
        return items
    try:
        from tqdm.auto import tqdm
    except ImportError:  # the methods need only NumPy and SciPy
        return items
    return tqdm(items, title, leave=False)
