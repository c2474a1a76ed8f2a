"""Numbers with the digits that matter."""

import math

FULL_DIGITS = 10
"""The most significant digits. A difference of two predictions has lost some of a float's 16."""


def rounded(number: float, tolerance: float = 0.0) -> float:
    """Drop the digits whose place is finer than it need be to stay within half the tolerance.

    >>> rounded(2134.7, 300), rounded(0.26183, 0.004), rounded(0.1 + 0.2), rounded(0.04, 1)
    (2100.0, 0.262, 0.3, 0.0)
    """
    finest = max(tolerance, abs(number) / 10 ** (FULL_DIGITS - 1))
    if not 0 < finest < math.inf:
        return float(number)
    return round(float(number), -math.floor(math.log10(finest))) + 0  # That turns -0.0 into 0.0.


def significant(number: float, tolerance: float = math.inf) -> float:
    """Round a number, but keep two significant digits.

    >>> significant(0.0432, 1), significant(2134.7), significant(2134.7, 10)
    (0.043, 2100.0, 2130.0)
    """
    return rounded(number, min(tolerance, abs(number) / 10))


def write_number(number: float) -> str:
    """Write a number that has been rounded.

    >>> [write_number(number) for number in (2100.0, -0.25, 3e-7, 12e9)]
    ['2,100', '-0.25', '3e-07', '12,000,000,000']
    """
    return f"{rounded(number):,.15g}"
