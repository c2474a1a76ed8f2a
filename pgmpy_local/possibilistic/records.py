"""Rows as possibility theory sees them: every cell is a set of states."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Dataset, Schema, first_positions, label_tuples
from pgmpy_local.data.set_views import allowed_states


@dataclass(frozen=True, eq=False)
class Records:
    """Rows under a schema, with a code for each distinct set of states.

    Attributes
    ----------
    codes : (n_variables, n_rows)
        The code of each cell's set. A single state keeps its own code.
    sets
        ``sets[variable][code, state]`` says whether a cell with that code allows that state.
    """

    schema: Schema
    codes: NDArray[np.int32]
    row_weights: Floats
    sets: Sequence[Bools]

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Return the records of some rows."""
        by_variable = [allowed_states(data, variable) for variable in range(len(data.names))]
        codes, sets = zip(*by_variable, strict=True)
        return cls(data.schema, np.array(codes, np.int32), data.row_weights, sets)

    @property
    def names(self) -> list[Hashable]:
        """Each variable's column label."""
        return self.schema.names

    def is_imprecise(self) -> Bools:
        """Say of each cell whether it allows other than one state."""
        return self.codes >= self.schema.n_states[:, None]

    def imprecise_rows(self) -> Bools:
        """Say which rows have any such cell."""
        return np.logical_or.reduce(self.is_imprecise())

    def n_allowed(self) -> Ints:
        """Return how many states each cell allows."""
        pairs = zip(self.sets, self.codes, strict=True)
        return np.array([sets.sum(axis=1)[codes] for sets, codes in pairs])

    def blanked(self, cells: Bools) -> Self:
        """Return the rows in which some cells allow every state."""
        code_of_all = np.array([sets.all(axis=1).argmax() for sets in self.sets], self.codes.dtype)
        return replace(self, codes=np.where(cells, code_of_all[:, None], self.codes))

    def take(self, rows: Ints) -> Self:
        """Return some of the rows."""
        return replace(
            self, codes=self.codes.take(rows, axis=1), row_weights=self.row_weights[rows]
        )

    def distinct(self) -> Self:
        """Return each distinct row once, with the weight of all its copies."""
        labels = label_tuples(self.codes)
        weights = np.bincount(labels, self.row_weights).astype(float)
        return replace(self.take(first_positions(labels)), row_weights=weights)
