"""How a node's table is written: as conditional probabilities, or as degrees of possibility."""

from collections.abc import Callable
from typing import NamedTuple


class Notation(NamedTuple):
    """The table's symbol, what stands between the child and its parents, and a value's text."""

    symbol: str
    given: str
    format: Callable[[float], str]


def _format_probability(probability: float) -> str:
    """Write three decimals, but never show the merely unlikely as impossible.

    >>> [_format_probability(p) for p in (0.25, 0.0, 0.00004)]
    ['0.250', '0.000', '4e-05']
    """
    return f"{probability:.0e}" if 0 < probability < 0.0005 else f"{probability:.3f}"


def _format_degree(degree: float) -> str:
    """Write three significant digits, since learned degrees are all small.

    >>> [_format_degree(degree) for degree in (1.0, 0.0, 1 / 435)]
    ['1.00', '0', '0.00230']
    """
    return f"{degree:#.3g}" if degree else "0"


PROBABILITY = Notation("P", " | ", _format_probability)
POSSIBILITY = Notation("Poss", ", ", _format_degree)
