"""Rows as numbers, as every stage of a fit takes them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.labels import first_positions, label_tuples
from pgmpy_local.data.schema import Schema


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows under a schema.

    Attributes
    ----------
    values
        ``values[variable, row]`` is a cell's code. If variables may be continuous it is a float:
        a code or a number, and NaN if the cell is missing.
    weights
        A positive weight for each row, or None if every row counts once.
    gaps
        If any codes are missing, which. They are mere placeholders until they are drawn.
    """

    schema: Schema
    values: NDArray[Any]
    weights: Floats | None = None
    gaps: Bools | None = None

    @property
    def names(self) -> list[Hashable]:
        """Each variable's column label."""
        return self.schema.names

    @property
    def n_rows(self) -> float:
        """The number of rows, or their weight."""
        return self.values.shape[1] if self.weights is None else self.weights.sum()

    @cached_property
    def row_weights(self) -> Floats:
        """The weights, even if all are 1."""
        return np.ones(self.values.shape[1]) if self.weights is None else self.weights

    def constant_variables(self) -> Ints:
        """Return the variables that have the same value in every row, up to rounding."""
        lowest, highest = np.fmin.reduce(self.values, axis=1), np.fmax.reduce(self.values, axis=1)
        return np.flatnonzero(np.isclose(lowest, highest, rtol=1e-15, atol=0))

    def select(self, variables: Sequence[int]) -> Self:
        """Return some of the variables of rows without `gaps`."""
        return replace(self, schema=self.schema.select(variables), values=self.values[[*variables]])

    def take(self, rows: Ints) -> Self:
        """Return some of the rows."""
        return replace(
            self,
            values=self.values.take(rows, axis=1),
            weights=None if self.weights is None else self.weights[rows],
            gaps=None if self.gaps is None else self.gaps.take(rows, axis=1),
        )

    def sample(self, n_rows: int, rng: np.random.Generator) -> Self:
        """Draw rows that count once each: by their weights, or else without replacement."""
        chances = None if self.weights is None else self.weights / self.n_rows
        rows = rng.choice(self.values.shape[1], n_rows, replace=chances is not None, p=chances)
        return replace(self.take(rows), weights=None)

    def distinct(self) -> Self:
        """Return each distinct row of codes once, with the weight of all its copies."""
        labels = label_tuples(self.values)
        weights = np.bincount(labels, self.weights).astype(float)
        return replace(self.take(first_positions(labels)), weights=weights)

    def discrete(self) -> Self:
        """Return rows of nominal variables as integer codes, with any NaN among the `gaps`."""
        if not (gaps := np.isnan(self.values)).any():
            return replace(self, values=self.values.astype(np.uint16))
        highest = np.fmax.reduce(self.values, axis=1, keepdims=True)  # Constants stay constant.
        return replace(
            self, values=np.where(gaps, highest, self.values).astype(np.uint16), gaps=gaps
        )


def thinned(weights: Floats, share: float, rng: np.random.Generator) -> Floats:
    """Keep each copy of a row by that chance. A weight's fraction counts as one more copy."""
    n_copies = np.floor(np.minimum(weights, 2**53))
    is_rest_kept = rng.random(len(weights)) < share
    return rng.binomial(n_copies.astype(np.int64), share) + is_rest_kept * (weights - n_copies)
