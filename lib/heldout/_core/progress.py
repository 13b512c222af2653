"""Progress bars for long work."""

import os
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")
#: Called with a job's title, the steps done, and the steps in all (None if that is unknown).
Listener: TypeAlias = Callable[[str, int, int | None], object]

_listener: ContextVar[Listener | None] = ContextVar("progress listener", default=None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Tell `listener` of every job's progress, however short, and draw no bars."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def progress_bar(items: Iterable[Item], title: str, *, show: bool = True) -> Iterable[Item]:
    """`items`, behind a bar that is cleared at the end. ``TQDM_DISABLE`` turns all bars off."""
    if listener := _listener.get():
        return _reported(items, title, listener)
    if not show or os.environ.get("TQDM_DISABLE"):  # tqdm's notebook bar ignores the variable
        return items
    try:
        from tqdm.auto import tqdm
    except ImportError:  # the methods need only NumPy and SciPy
        return items
    return tqdm(items, title, leave=False)


def _reported(items: Iterable[Item], title: str, listener: Listener) -> Iterator[Item]:
    total = len(items) if isinstance(items, Sized) else None
    listener(title, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        listener(title, done, total)


def step_counter(title: str, steps: int, *, show: bool) -> Callable[[], object]:
    """Start a bar for work that is no loop. Call the result after each of the `steps`."""
    bar = iter(progress_bar(range(steps), title, show=show))
    next(bar)
    return lambda: next(bar, None)
