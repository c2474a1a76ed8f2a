"""What a CPD and a possibilistic factor have in common: both can be read as a decision graph."""

from collections.abc import Collection, Hashable
from typing import ClassVar

import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._pgmpy import states_of, values_of
from pgmpy_local.data import Schema, naming
from pgmpy_local.graphs.from_table import from_table
from pgmpy_local.graphs.named import NamedGraph
from pgmpy_local.graphs.rules import PROBABILITY, Notation, Rules
from pgmpy_local.graphs.support import optional_support


class ReadableTable:
    """Gives leaves, rules and a diagram to a class that has the attributes of a `TabularCPD`.

    All are derived from the values each time, so they stay right when the values are changed.
    """

    variable: Hashable

    schema = Schema([])
    """How the table that the values were learned from was read. It is empty if there was none."""

    _notation: ClassVar[Notation] = PROBABILITY

    @property
    def n_leaves(self) -> int:
        """The number of distinct columns. Those that differ only by rounding count as one."""
        return self._graph().n_leaves

    def rules(
        self,
        data: pd.DataFrame | None = None,
        *,
        top: int | None = None,
        min_support: float | None = None,
        sample_weight: ArrayLike | None = None,
        missing_values: Collection[Hashable] | None = None,
    ) -> Rules:
        """Return the table as rules, of which every parent configuration meets exactly one.

        A table whose diagram would have over 200,000 paths is refused with a ValueError.

        Parameters
        ----------
        data
            If given, each rule also shows its support: how many of these rows are known to meet it.
            A latent parent needs a column too, such as each row's most probable class.
        top
            Keep only this many rules: those with the most support, which come first. Needs `data`.
        min_support
            Keep only the rules with at least this many rows, or this much weight. Needs `data`.
        sample_weight
            One weight for each row of `data`.
        missing_values
            Values that mark a missing cell in `data`, besides those that it was learned with.
        """
        family = states_of(self)
        support = optional_support(data, self.schema, family, sample_weight, missing_values)
        with naming(self.variable):
            return self._graph().rules(support, top, min_support)

    def to_dot(self) -> str:
        """Return the reduced decision diagram in Graphviz's DOT language."""
        with naming(self.variable):
            return self._graph().to_dot()

    def _graph(self) -> NamedGraph:
        return NamedGraph(from_table(values_of(self)), Schema.of(states_of(self)), self._notation)
