"""Which column is which class: the one place where headings, labels and classes are matched.

An exact name wins, and position counts only where there are no names. Where two readings are both
valid and differ, the caller is told, and is given the option that settles it.

`spelling` says when two names are the same, `columns` matches columns to classes, and `labels`
reads the labels. `loading`, `fitting` and `serving` apply them at the three stages of a recipe.
"""

from .fitting import match_classes
from .labels import Reading
from .loading import Source, match_file
from .serving import match_columns, match_labelled, match_shares

__all__ = [
    "Reading",
    "Source",
    "match_classes",
    "match_columns",
    "match_file",
    "match_labelled",
    "match_shares",
]
