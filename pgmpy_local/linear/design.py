"""The columns that regressions see.

Each variable is a *block* of centred columns. A number has one, which is standardised. Under dummy
coding a nominal variable has one for each state but the commonest. Blocks are made when they are
asked for, since all dummy columns together can be far larger than the table.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset, TooLargeError
from pgmpy_local.data.limits import BATCH_CELLS, MAX_TABLE_CELLS
from pgmpy_local.data.standardising import standardised

Coding = Literal["dummy", "ordinal"]


def dummies(codes: Floats | Ints, states: ArrayLike) -> Floats:
    """Return a column for each of the states, of shape (n_states, n_rows). A gap stays NaN.

    >>> dummies(np.array([0, 2, np.nan, 1]), [1, 2]).tolist()
    [[0.0, 0.0, nan, 1.0], [0.0, 1.0, nan, 0.0]]
    """
    columns = np.equal.outer(states, codes).astype(float)
    columns[:, np.isnan(codes)] = np.nan
    return columns


class _Numbers(NamedTuple):
    """A block of one standardised column, and the variance that rounding has added to it."""

    scores: Floats
    rounding: Floats

    def columns(self, rows: Ints) -> Floats:
        return self.scores[None, rows]


class _Dummies(NamedTuple):
    """A block with a column for each of the `states`, less its share of the rows."""

    codes: Floats
    states: Ints
    shares: Floats

    @property
    def rounding(self) -> Floats:
        return np.zeros(len(self.states))

    def columns(self, rows: Ints) -> Floats:
        columns = dummies(self.codes[rows], self.states)
        columns -= self.shares[:, None]
        return columns


class Design:
    """The blocks of some rows, with NaN for a gap.

    Attributes
    ----------
    widths
        The number of columns of each variable.
    owners
        The variable of each column.
    rounding
        The share of each column's variance that may be the rounding of its stored numbers. It
        matters for 32-bit floats, and for numbers that lie close together far from 0.
    """

    def __init__(self, data: Dataset, coding: Coding = "dummy") -> None:
        self.data = data
        self._blocks = [_block(data, variable, coding) for variable in range(len(data.names))]
        self.widths = [len(block.rounding) for block in self._blocks]
        self.owners = np.arange(len(self.widths)).repeat(self.widths)
        self.rounding = np.concatenate([block.rounding for block in self._blocks])

        # The Gram matrix has a cell for each pair of columns.
        if len(self.owners) ** 2 > MAX_TABLE_CELLS:
            raise TooLargeError(
                f"The regressions need {len(self.owners):,} columns, past the limit of "
                f"{math.isqrt(MAX_TABLE_CELLS):,}. Use fewer variables, or fewer states."
            )

    def places(self, variables: Sequence[int] | Ints) -> Ints:
        """Return the positions of some variables' columns, in ascending order."""
        is_wanted = np.zeros(len(self.widths), dtype=bool)
        is_wanted[list(variables)] = True
        return np.flatnonzero(is_wanted[self.owners])

    def columns(self, rows: Ints, variables: Iterable[int] | None = None) -> Floats:
        """Return the blocks of some variables, by default all, of shape (n_columns, n_rows)."""
        if variables is None:
            variables = range(len(self.widths))
        blocks = [self._blocks[variable].columns(rows) for variable in variables]
        return np.concatenate([np.empty((0, len(rows))), *blocks])

    def moments(self, rows: Ints) -> tuple[Floats, Floats]:
        """Return what some complete rows add to the means of the columns and of their products."""
        n_columns = len(self.owners)
        shares = self.data.row_weights / self.data.n_rows
        means = np.zeros(n_columns)
        products = np.zeros((n_columns, n_columns))

        step = BATCH_CELLS // max(1, n_columns)
        for start in range(0, len(rows), step):
            chunk = rows[start : start + step]
            columns = self.columns(chunk)
            means += columns @ shares[chunk]
            columns *= np.sqrt(shares[chunk])
            products += columns @ columns.T
        return means, products


def _block(data: Dataset, variable: int, coding: Coding) -> _Numbers | _Dummies:
    values = data.values_of(variable)
    seen = slice(None) if data.gaps is None else ~data.gaps[variable]
    weights = None if data.weights is None else data.weights[seen]

    if data.schema.states[variable] and coding == "dummy":
        counts = np.bincount(data.codes[variable, seen], weights)
        # The commonest state is the baseline, so that the names of the states change nothing.
        states = np.argsort(-counts, kind="stable")[1 : np.count_nonzero(counts)]
        return _Dummies(values, states, counts[states] / counts.sum())

    scores = values.copy()
    scores[seen] = standardised(values[seen], weights)
    rounding = _rounding(values[seen], scores[seen], data.schema.variables[variable].dtype)
    return _Numbers(scores, np.array([rounding]))


def _rounding(values: Floats, scores: Floats, dtype: Any) -> float:
    """Return the squared distance between neighbouring floats of this size, over the variance."""
    lowest = values.argmin()
    highest = values.argmax()
    if scores[lowest] == scores[highest]:
        return 0.0

    # The scores are the values over their spread, less the offset.
    position = values[lowest] / 2 / (values[highest] / 2 - values[lowest] / 2)
    offset = position * (scores[highest] - scores[lowest]) - scores[lowest]
    is_float = getattr(dtype, "kind", None) == "f"
    n_bytes = min(getattr(dtype, "itemsize", 8), 8) if is_float else 8
    return float(np.finfo(f"f{n_bytes}").eps) ** 2 * (1 + offset**2)
