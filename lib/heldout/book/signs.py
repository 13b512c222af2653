"""When a hyphen is a minus sign."""

import re
from numbers import Real

_LEADING = r"(?<![^\s(\[])-(?=\d)"
_ANY_NUMBER = re.compile(_LEADING)
# A decimal, a percentage, a number with its spread or interval, or the end of an interval.
_QUANTITY = re.compile(
    rf"{_LEADING}(?=[\d,]+(?:\.\d|%|\s±| to [-+−]?\d| \([-+−]?\d))|(?<=[\d%] to )-(?=\d)"
)


def with_minus_signs(text: str, value: object = None) -> str:
    """`text`, with a real minus sign on each negative number.

    A plain "-1" may be the name of a class, so it changes only if it shows a `value` that is
    a number.

    Examples
    --------
    >>> with_minus_signs("Class -1 gains -0.5, or -3 (-5 to -1).")
    'Class -1 gains −0.5, or −3 (−5 to −1).'
    >>> with_minus_signs("-1", "-1"), with_minus_signs("-1", -1)
    ('-1', '−1')
    """
    return (_ANY_NUMBER if isinstance(value, Real) else _QUANTITY).sub("−", text)
