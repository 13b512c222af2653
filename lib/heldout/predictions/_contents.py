"""What the readers of both formats share: the usual names of labels, and the limits."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from .._core.notices import AmbiguityError, Choice

Label: TypeAlias = str | Literal[False] | None

#: Four times 50,000 rows of 1,000 classes.
MOST_SCORES = 200_000_000
MOST_BYTES = 5 * 10**9

#: Folded names of the true class. np.savetxt starts its header with #.
TRUTH = re.compile(
    r"(#_?)?((true|actual|gold|gt|real|ground_?truth)_?)?(labels?|class|targets?|y)(_ids?)?"
    r"|(y|label|class)_?(true|test|val|valid)|ground_?truth"
    r"|truth|true|actual|gold|gt|obs|observed|references?"
)
NO_LABELS = Choice("label", False, "The file has no labels")


def ask_which(keyword: str, cause: str, names: Sequence[str], may_lack: bool = False) -> ValueError:
    choices = [Choice(keyword, name, f"{name!r} holds the {keyword}") for name in names[:20]]
    message = f"{cause} Pass {keyword}= {f'one of {names!r:.300}' if names else 'its name'}."
    if may_lack:
        return AmbiguityError(f"{message} If it has none, pass label=False.", [*choices, NO_LABELS])
    return AmbiguityError(message, choices)


def refuse_size(scores: int = 0, size: int = 0) -> None:
    if scores > MOST_SCORES or size > MOST_BYTES:
        found = f"{scores:,} scores" if scores > MOST_SCORES else f"{size:,} bytes"
        raise ValueError(
            f"It holds about {found}, and the limit is {MOST_SCORES:,} scores in {MOST_BYTES:,} "
            "bytes. Save a random sample of the rows."
        )
