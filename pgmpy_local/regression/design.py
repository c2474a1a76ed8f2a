"""The columns that regressions see.

Each variable is a *block* of centred columns: one for a number, which is standardised, and one for
each state but the first under dummy coding. Blocks are made when they are asked for, since all
dummy columns together can be far larger than the table.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import MISSING, Dataset, TooLargeError
from pgmpy_local.data.standardising import standardised

Coding = Literal["dummy", "ordinal"]

MAX_COLUMNS = 8_192
_CHUNK_CELLS = 2**21


class Design:
    """The blocks of some rows, with NaN for a gap.

    Attributes
    ----------
    widths
        The number of columns of each variable.
    owners
        The variable of each column.
    """

    def __init__(self, data: Dataset, coding: Coding) -> None:
        self.data = data
        self._variables: list[tuple[Floats | Ints, Floats | None]] = []
        for variable, (gaps, states) in enumerate(
            zip(data.is_missing, data.schema.states, strict=True)
        ):
            seen = ~gaps if gaps.any() else slice(None)
            weights = None if data.weights is None else data.weights[seen]
            if not states or coding == "ordinal":
                numbers = data.values_of(variable).copy()
                numbers[seen] = standardised(numbers[seen], weights)
                self._variables.append((numbers, None))
            else:  # The commonest state is the baseline, whatever its name and its first row.
                codes = _ranked(data.codes[variable], gaps)
                counts = np.bincount(codes[seen], weights)
                self._variables.append((codes, counts[1:] / counts.sum()))
        self.widths = [1 if shares is None else len(shares) for _, shares in self._variables]
        self.owners = np.arange(len(self.widths)).repeat(self.widths)
        if len(self.owners) > MAX_COLUMNS:
            raise TooLargeError(
                f"The regressions need {len(self.owners):,} columns, past the limit of "
                f"{MAX_COLUMNS:,}. Use fewer variables, or fewer states."
            )

    def places(self, variables: Sequence[int] | Ints) -> Ints:
        """Return the positions of some variables' columns, in ascending order."""
        is_wanted = np.zeros(len(self.widths), dtype=bool)
        is_wanted[list(variables)] = True
        return np.flatnonzero(is_wanted[self.owners])

    def columns(self, rows: Ints, variables: Iterable[int] | None = None) -> Floats:
        """Return the blocks of some variables, by default all, by column and row."""
        blocks: list[Floats | Ints] = [np.empty((0, len(rows)))]
        for variable in range(len(self.widths)) if variables is None else variables:
            values, shares = self._variables[variable]
            own = values[None, rows]
            if shares is not None:
                dummies = (own == np.arange(1, len(shares) + 1)[:, None]) - shares[:, None]
                own = np.where(own < 0, np.nan, dummies)
            blocks.append(own)
        return np.concatenate(blocks)

    def moments(self, rows: Ints) -> tuple[Floats, Floats]:
        """Return what some complete rows add to the means of the columns and of their products."""
        n_columns, shares = len(self.owners), self.data.row_weights / self.data.n_rows
        means, products = np.zeros(n_columns), np.zeros((n_columns, n_columns))
        step = max(256, _CHUNK_CELLS // max(1, n_columns))
        for some in np.split(rows, range(step, len(rows), step)):
            columns = self.columns(some)
            means += columns @ shares[some]
            columns *= np.sqrt(shares[some])
            products += columns @ columns.T
        return means, products


def _ranked(codes: NDArray[np.integer], gaps: Bools) -> Ints:
    """Return codes that count from the commonest state down, so those that occur come first."""
    ranks = (-np.bincount(codes, ~gaps)).argsort(kind="stable").argsort()
    return np.where(gaps, MISSING, ranks[codes])
