"""What the rest of SciPy does in the page."""

from collections.abc import Callable
from typing import Any, NoReturn


def absent_from(module: str) -> Callable[[str], Any]:
    """A module's ``__getattr__``: any name can be imported, and says so only when it is used."""

    def find(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Absent(f"{module}.{name}")

    return find


class _Absent:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        return absent_from(self._name)(name)

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            f"{self._name} is not in the page, which has only a little of SciPy. "
            "Use NumPy, or open this chapter as a notebook."
        )
