"""How the caller is told: warnings, a call's own notes, and errors that offer choices."""

import contextlib
import inspect
import warnings
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


class Choice(NamedTuple):
    """One way to settle an ambiguity: call again with ``**{keyword: value}`` added."""

    keyword: str
    #: A string, a number, a boolean or a list of strings, so it survives JSON.
    value: Any
    description: str

    @property
    def argument(self) -> str:
        return f"{self.keyword}={self.value!r:.200}"


class AmbiguityError(ValueError):
    """The input can be read in several ways. Each of `choices` settles it in one of them."""

    def __init__(self, message: str, choices: Sequence[Choice] = ()) -> None:
        super().__init__(message)
        self.choices = tuple(choices)


class HeldOutWarning(UserWarning):
    """The call gave an answer, but probably not the one that was wanted."""

    #: The ways to settle it, if it is about an ambiguity. The first is the one that was taken.
    choices: tuple[Choice, ...] = ()


def warn(message: str, choices: Sequence[Choice] = ()) -> None:
    """Issue a `HeldOutWarning` that points at the first caller outside the package."""
    if (notes := _notes.get()) is not None:
        notes.append(message)
        return
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "heldout":
        level, frame = level + 1, frame.f_back
    warning = HeldOutWarning(message)
    warning.choices = tuple(choices)
    warnings.warn(warning, stacklevel=level)


@contextlib.contextmanager
def noting_warnings(notes: list[str]) -> Iterator[None]:
    """Move what `warn` says in this thread or task into `notes`. Other threads are left alone."""
    token = _notes.set(notes)
    try:
        yield
    finally:
        _notes.reset(token)
