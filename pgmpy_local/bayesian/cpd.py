"""A pgmpy CPD that can be read as a decision graph."""

from collections.abc import Callable, Collection, Hashable
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.factors.discrete import TabularCPD

from pgmpy_local._pgmpy import CPDFactory, states_of, values_of
from pgmpy_local._typing import Floats
from pgmpy_local.data import Schema, first_positions, label_tuples, naming, quoted, to_pandas
from pgmpy_local.data.frames import check_split
from pgmpy_local.data.gap_states import deciders
from pgmpy_local.graphs import PROBABILITY, Independence, NamedGraph, Rules
from pgmpy_local.graphs.boxes import Box
from pgmpy_local.graphs.from_table import average_close_columns, from_table


class DecisionGraphCPD(TabularCPD):
    """A `TabularCPD` whose equal columns are the leaves of a decision graph.

    It takes the arguments of `TabularCPD`. Leaves and rules are derived from the values each time,
    so they stay right when pgmpy changes the CPD in place. A learned one also keeps how its table
    was read, for `rules` and for any network that it is added to.

    Examples
    --------
    >>> cpd = DecisionGraphCPD(
    ...     "grass",
    ...     2,
    ...     [[0.9, 0.2, 0.05, 0.05], [0.1, 0.8, 0.95, 0.95]],
    ...     evidence=["rain", "hose"],
    ...     evidence_card=[2, 2],
    ...     state_names={"grass": ["dry", "wet"], "rain": ["no", "yes"], "hose": ["off", "on"]},
    ... )
    >>> cpd.rules()
    P(grass | rain, hose): 3 leaves for 4 parent configurations
      dry    wet  when
    0.900  0.100  rain = no and hose = off
    0.200  0.800  rain = no and hose = on
    0.050  0.950  rain = yes
    >>> cpd.independencies()
    [grass is independent of hose when rain = yes]
    """

    schema = Schema([])

    @classmethod
    def from_tabular(cls, cpd: TabularCPD, tolerance: float = 0.0) -> Self:
        """Return a copy of any `TabularCPD`, to be read as a decision graph.

        Parameters
        ----------
        cpd
            The table, which is left as it is.
        tolerance
            Columns that all lie this close together, state by state, become one leaf: their mean.
            So no probability moves by more. With 0, every value is kept.
        """
        if not isinstance(cpd, TabularCPD):
            raise TypeError(f"cpd must be a TabularCPD, not {type(cpd).__name__}.")
        if not 0 <= tolerance <= 1:
            raise ValueError(f"tolerance must be between 0 and 1, not {tolerance!r}.")
        values = values_of(cpd).copy()
        if tolerance:
            table = values.reshape(len(values), -1)
            values = average_close_columns(table, tolerance).reshape(values.shape)
        copy = CPDFactory(states_of(cpd)).make(cls, cpd.variables, values)
        if "schema" in vars(cpd):
            copy.schema = cpd.schema
        return copy

    @property
    def n_leaves(self) -> int:
        """The number of distinct columns. Those that differ only by rounding count as one."""
        return self._graph().n_leaves

    @property
    def n_parameters(self) -> int:
        """The free parameters: for each leaf, one fewer than the variable has states."""
        return self.n_leaves * (int(self.variable_card) - 1)

    def rules(
        self,
        data: pd.DataFrame | None = None,
        *,
        top: int | None = None,
        min_support: float | None = None,
        sample_weight: ArrayLike | None = None,
        missing_values: Collection[Hashable] | None = None,
    ) -> Rules:
        """Return the CPD as rules, of which every parent configuration meets exactly one.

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
        support = None
        if data is not None:
            support = self._support(data, sample_weight, missing_values)
        elif sample_weight is not None:
            raise ValueError("sample_weight needs the data that it weighs.")
        with naming(self.variable):
            return self._graph().rules(support, top, min_support)

    def independencies(self) -> list[Independence]:
        """List the contexts in which some parents make no difference, the most general first."""
        with naming(self.variable):
            return self._graph().independencies()

    def to_dot(self) -> str:
        """Return the reduced decision diagram in Graphviz's DOT language."""
        with naming(self.variable):
            return self._graph().to_dot()

    def copy(self) -> Self:
        """Return an independent copy of the same class."""
        return self.from_tabular(self)

    def reorder_parents(self, new_order: list[Hashable], inplace: bool = True) -> Floats:
        """Reorder the parents as `TabularCPD` does, but keep the states' names."""
        factory = CPDFactory(states_of(self))
        values = super().reorder_parents(new_order, inplace=inplace)
        factory.name_states(self)
        return values

    def __repr__(self) -> str:
        return super().__repr__().replace("TabularCPD", type(self).__name__, 1)

    def _graph(self) -> NamedGraph:
        return NamedGraph(from_table(values_of(self)), Schema.of(states_of(self)), PROBABILITY)

    def _support(
        self,
        data: pd.DataFrame,
        sample_weight: ArrayLike | None,
        missing_values: Collection[Hashable] | None,
    ) -> Callable[[Box], float]:
        """Return a function that counts the rows known to lie in a set of parent configurations."""
        check_split(data := to_pandas(data), self.variables)
        absent = [name for name in self.variables if name not in data.columns]
        if absent and self.variable not in absent:
            raise ValueError(
                f"The data has no column for {quoted(absent)}. For a latent node, add each row's "
                f"most probable state: data[{absent[0]!r}] = predict_proba(model, data, "
                f"{absent[0]!r}).idxmax(axis=1)."
            )
        # The other columns are read too if they decide which gaps are a state.
        others = deciders(self.schema.variables, self.variables, data.columns)
        states = states_of(self) | {other.name: other.states for other in others}
        rows = self.schema.restated(states, missing_values).encode_sample(data, sample_weight)
        codes = rows.evidence()[: len(self.variables)]
        labels = label_tuples(codes + 1)
        parents = codes[1:, first_positions(labels)]
        totals = np.bincount(labels, rows.weights).astype(float)

        def support(box: Box) -> float:
            conditions = zip(parents, box, self.values.shape[1:], strict=True)
            is_met = [np.isin(cells, some) for cells, some, n in conditions if len(some) < n]
            return totals.sum(where=np.all(is_met, axis=0))

        return support
