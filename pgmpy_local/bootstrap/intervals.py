"""From the refits' answers to an interval: their percentiles.

With few independent observations, the answers spread less than the truth would have them, just as
a normal interval is narrower than Student's. The percentiles are moved outwards to make up for
that. See Hesterberg, "What teachers should know about the bootstrap" (2015).
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pgmpy.factors.discrete import DiscreteFactor
from scipy.special import ndtr, stdtrit

from pgmpy_local._options import Number, check
from pgmpy_local._typing import Floats
from pgmpy_local.data import label_index, quoted

_KINDS_OF_NUMBERS = "floating", "integer", "mixed-integer-float", "boolean", "decimal"


def rank_of_bounds(level: float, n_resamples: int, n_units: float) -> int:
    """Return which of the sorted answers, counted from either end, is a bound.

    >>> rank_of_bounds(0.95, 200, n_units=1_000), rank_of_bounds(0.95, 200, n_units=15)
    (5, 3)
    """
    check("level", level, Number(0, 1, closed="neither"))
    n_units = max(n_units, 2)
    tail = ndtr(stdtrit(n_units - 1, (1 - level) / 2) * math.sqrt(n_units / (n_units - 1)))
    # A new answer is as likely to fall into any of the gaps between the sorted ones, or beyond.
    rank = round((n_resamples + 1) * float(tail))
    n_needed = round(2 / (1 - level))  # The extremes of fewer answers would lie too close.
    if n_resamples < n_needed:
        remedy = f"Pass n_resamples={n_needed:,} or more"
    elif rank >= 1:
        return rank
    else:
        remedy = f"There are only {n_units:,.0f} independent rows, groups or blocks. Find more"
        remedy += ", raise n_resamples"
    raise ValueError(
        f"{n_resamples:,} refits cannot show an interval of {100 * level:g}%. {remedy}, or lower "
        "the level."
    )


def as_numbers(answer: Any) -> pd.Series:
    """Return an answer as one column of numbers, with all its labels in the index.

    >>> as_numbers(pd.DataFrame({"no": [0.75], "yes": [0.25]}, index=["Ann"])).to_dict()
    {('Ann', 'no'): 0.75, ('Ann', 'yes'): 0.25}
    """
    cells = _as_series(answer)
    if cells.empty:
        raise ValueError("The question's answer is empty.")
    # Text such as "1", categories and dates are labels, although they could be made numbers.
    if pd.api.types.infer_dtype(cells) not in _KINDS_OF_NUMBERS:
        raise TypeError(
            f"The question must return numbers, but returned {answer!r:.60}. For the states of a "
            "node, ask for their probabilities, and for a date, the days since another."
        )
    return pd.to_numeric(cells).astype(float)


def _as_series(answer: Any) -> pd.Series:
    if isinstance(answer, pd.Series):
        return answer
    if isinstance(answer, pd.DataFrame):
        return _stacked(answer)
    if isinstance(answer, DiscreteFactor):
        return pd.Series(answer.values.ravel(), _states_of(answer))
    if isinstance(answer, Mapping) and answer:
        if all(map(np.isscalar, answer.values())):
            return pd.Series(answer)
        return pd.concat({key: _as_series(part) for key, part in answer.items()})
    array = np.asarray(answer)
    if array.ndim < 2:
        return pd.Series(array.ravel())
    return pd.Series(array.ravel(), pd.MultiIndex.from_product(map(range, array.shape)))


def _states_of(factor: DiscreteFactor) -> pd.Index:
    states = [label_index(factor.state_names[node]).rename(node) for node in factor.variables]
    return pd.MultiIndex.from_product(states) if len(states) > 1 else states[0]


def _stacked(frame: pd.DataFrame) -> pd.Series:
    """Return the cells row by row. Unlike `stack`, this takes repeated labels."""
    rows, columns = np.indices(frame.shape).reshape(2, -1)
    levels = [
        axis.get_level_values(level)[places]
        for axis, places in [(frame.index, rows), (frame.columns, columns)]
        for level in range(axis.nlevels)
    ]
    return pd.Series(frame.to_numpy().ravel(), pd.MultiIndex.from_arrays(levels))


class Estimate(NamedTuple):
    """The answer from all rows: as the question gave it, and as one column of numbers."""

    answer: Any
    numbers: pd.Series

    @classmethod
    def of(cls, answer: Any) -> Self:
        """Check an answer."""
        return cls(answer, as_numbers(answer))

    def matched(self, other: Any) -> Floats:
        """Return a refit's numbers for the same labels."""
        # To label a frame's cells would take as long as most questions do.
        if isinstance(other, pd.DataFrame) and isinstance(self.answer, pd.DataFrame):
            cells = other.to_numpy()
            first = self.answer
            is_alike = other.index.equals(first.index) and other.columns.equals(first.columns)
            if is_alike and cells.dtype == float:
                return cells.flatten()
        return _matched(as_numbers(other), self.numbers.index)


def _matched(answer: pd.Series, labels: pd.Index) -> Floats:
    if answer.index.equals(labels):
        return np.asarray(answer)
    if not answer.index.is_unique or not labels.isin(answer.index).all():
        absent = labels[~labels.isin(answer.index)].tolist()
        raise ValueError(
            f"A refit's answer lacks {quoted(absent) if absent else 'the order of the labels'}. "
            "Have the question return the same labels for every network, as reindex does."
        )
    return np.asarray(answer.reindex(labels))


def interval_table(estimate: pd.Series, answers: Sequence[Floats], rank: int) -> pd.DataFrame:
    """Return the estimate with its bounds. Where any refit has no number, there are none."""
    ordered = np.sort(answers, axis=0)
    ordered[:, np.isnan(ordered[-1])] = np.nan
    values = estimate.to_numpy()
    # An answer that hangs on one arc jumps, and can then lie outside nearly all the refits'.
    lower = np.minimum(ordered[rank - 1], values)
    upper = np.maximum(ordered[-rank], values)
    return pd.DataFrame({"estimate": values, "lower": lower, "upper": upper}, estimate.index)
