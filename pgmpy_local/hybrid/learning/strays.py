"""Keeping a few absurd numbers, such as a typed 9999 among ages, from stretching a column's scale.

A node's warp would have to reach such a *stray*, and every row near the end of the scale would get
some chance of it. One cell could then multiply their means. So nodes learn from the nearest usual
number in its place, which is known as winsorising.
"""

from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.data import MISSING, Dataset
from pgmpy_local.data.histogram import tally
from pgmpy_local.data.limits import FEW_ROWS
from pgmpy_local.data.set_views import with_stand_ins

# A stray lies so many times the range of the other rows beyond them. Even the greatest of 1,000
# standard lognormal numbers does so in under 1% of samples.
_FAR = 3
# Together with the row whose number they take, they stay too few for a spike.
_MOST_ROWS = FEW_ROWS - 2
_MOST_SHARE = 0.02


def without_strays(data: Dataset) -> Dataset:
    """Return the rows with each continuous column clipped to its usual numbers.

    A range that lies as far out becomes such a number too.
    """
    numbers = dict(data.numbers)
    sets = dict(data.sets)
    gaps = data.is_missing.copy() if sets else data.gaps
    typical = with_stand_ins(data).numbers
    for variable in data.schema.continuous:
        low, high = usual_range(*tally(typical[variable], data.weights))
        is_stray = (typical[variable] < low) | (typical[variable] > high)
        numbers[variable] = np.where(is_stray, typical[variable].clip(low, high), numbers[variable])
        if gaps is not None and variable in sets:
            gaps[variable, is_stray] = False
            own = sets.pop(variable)
            if (own.has_set & ~is_stray).any():
                sets[variable] = own._replace(of_row=np.where(is_stray, MISSING, own.of_row))
    has_gaps = gaps is not None and (not data.sets or gaps.any())
    return replace(data, numbers=numbers, gaps=gaps if has_gaps else None, sets=sets)


def usual_range(values: Floats, totals: Floats) -> tuple[float, float]:
    """Widen the range of the inner rows by each next number, until one is far from it."""
    few = min(_MOST_ROWS, _MOST_SHARE * totals.sum())
    first = int(totals.cumsum().searchsorted(few, side="right"))
    last = len(values) - 1 - int(totals[::-1].cumsum().searchsorted(few, side="right"))
    if first == last:  # One number has no range to measure by.
        return -np.inf, np.inf
    while True:
        farthest = _FAR * (values[last] - values[first])
        is_lower = first > 0 and values[first] - values[first - 1] <= farthest
        is_higher = last + 1 < len(values) and values[last + 1] - values[last] <= farthest
        if not (is_lower or is_higher):
            return values.item(first), values.item(last)
        first -= int(is_lower)
        last += int(is_higher)
