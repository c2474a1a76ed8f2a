"""The network that discrete learners return, and the last stage of a fit, which builds it."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, JunctionTree

from pgmpy_local._pgmpy import Arc, CPDFactory, add_structure, copy_graph, set_cpds
from pgmpy_local.bayesian.cpd import DecisionGraphCPD
from pgmpy_local.data import Schema, quoted, sorted_labels
from pgmpy_local.data.frames import check_frame, missing_markers
from pgmpy_local.data.histogram import Histogram
from pgmpy_local.data.numeric import raw_numbers
from pgmpy_local.data.states import MISSING, is_bin, match_states
from pgmpy_local.data.weights import as_counts, read_weights
from pgmpy_local.graphs import DecisionGraph
from pgmpy_local.inference.cliques import build_junction_tree
from pgmpy_local.inference.filling import fill
from pgmpy_local.inference.queries import answer, predict_proba
from pgmpy_local.inference.tables import read_network


class DecisionGraphNetwork(DiscreteBayesianNetwork):
    """A `DiscreteBayesianNetwork` on which pgmpy's inference stays quick.

    It takes the same arguments and any tabular CPDs. It gives `BeliefPropagation` a small and
    connected junction tree, and predicts for all rows at once, from numbers as well as their bins.

    Attributes
    ----------
    dtypes : dict
        The dtype of each column that it was learned from.
    histograms : dict
        For each binned node, where the numbers that it was learned from lie.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> people = pd.DataFrame({"age": np.arange(100) + 0.5, "adult": np.arange(100) >= 18})
    >>> model = DecisionGraphSearch(bins={"age": [18]}, show_progress=False).fit(people).model_
    >>> model.predict(pd.DataFrame({"age": [7.0, None]}))
        age  adult
    0   7.0  False
    1  58.8   True
    """

    def __init__(self, ebunch: Iterable[Arc] | None = None, *args: Any, **roles: Any) -> None:
        super().__init__(ebunch, *args, **roles)
        self.dtypes: dict[Hashable, Any] = {}
        self.histograms: dict[Hashable, Histogram] = {}

    @property
    def medians(self) -> dict[Hashable, list[float]]:
        """For each binned node, the median of each bin."""
        states = self.states
        return {
            name: [histogram.within(s).quantiles(0.5).item() for s in states[name] if is_bin(s)]
            for name, histogram in self.histograms.items()
            if name in states
        }

    def copy(self) -> Self:
        """Return an independent copy of the same class, with its name, roles and columns."""
        copy = set_cpds(copy_graph(self), (cpd.copy() for cpd in self.cpds))
        copy.dtypes, copy.histograms = self.dtypes.copy(), self.histograms.copy()
        return copy

    def fit(
        self, data: pd.DataFrame, estimator: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Estimate the CPDs as pgmpy does, and keep the dtypes and histograms of these rows."""
        super().fit(data, estimator, sample_weight)
        markers = missing_markers(getattr(estimator, "missing_values", None))
        columns = {name: column for name, column in data.items() if name in self}
        self.dtypes, self.histograms = {name: own.dtype for name, own in columns.items()}, {}
        binned = {
            n: own for n, own in self.states.items() if n in columns and any(map(is_bin, own))
        }
        weights = None
        if binned and sample_weight is not None:  # A histogram is then as fine as the rows allow.
            weights = as_counts(read_weights(sample_weight, data), data, "relative")
        for name, states in binned.items():
            codes, _ = match_states(name, columns[name].array, states, markers)
            if (numbers := raw_numbers(columns[name], codes.clip(MISSING), states)) is not None:
                self.histograms[name] = Histogram.of(numbers, weights)
        return self

    def to_junction_tree(self) -> JunctionTree:
        """Return a junction tree. It is connected, even if the network is not."""
        return build_junction_tree(*read_network(self))

    def predict(
        self,
        data: pd.DataFrame,
        algo: type | None = None,
        stochastic: bool = False,
        n_jobs: int = -1,
        seed: int | None = None,
        **kwargs: Any,
    ) -> pd.DataFrame:
        """Return the rows, sorted by their index, with every node's column filled.

        The absent columns and missing cells of a row get the states that are most probable
        together, or if `stochastic` a draw from their posterior. Among numbers, a bin is written as
        its median. A node that has a state for gaps takes a missing cell for that state. With
        `algo` or further options, this is pgmpy's own method.
        """
        if algo is not None or kwargs:
            return super().predict(data, algo, stochastic, n_jobs, seed, **kwargs)
        absent, (schema, tables) = self._absent(data), read_network(self)
        gaps = (codes := schema.transform(data)) == MISSING
        if not absent and not gaps.any():
            raise ValueError("No variable is missing in the data, so there is nothing to predict.")
        rng, everything = np.random.default_rng(seed), np.arange(len(tables))
        best = answer(
            lambda on, rows: (
                (on.sample(rows, rng) if stochastic else on.maximum(rows, everything)).T
            ),
            tables,
            codes,
            data.index,
            is_random=stochastic,
        )
        columns = {}
        for name in [*data.columns, *absent]:
            variable = schema.position[name]
            states, own = schema.states[variable], best[:, variable]
            if name in absent:
                columns[name] = pd.Series(states).array.take(own)
            elif gaps[variable].any():
                columns[name] = fill(
                    data[name], gaps[variable], own, schema.variables[variable]
                ).array
            else:
                columns[name] = data[name].array
        return pd.DataFrame(columns, data.index).sort_index(kind="stable")

    def predict_probability(self, data: pd.DataFrame) -> pd.DataFrame:
        """Return each row's distribution of each node without a column, as "node_state".

        Missing cells are summed out.
        """
        if not (absent := self._absent(data)):
            raise ValueError("No variable is missing in the data, so there is nothing to predict.")
        found, states = predict_proba(self, data, absent), self.states
        return found.set_axis([f"{n}_{state}" for n in absent for state in states[n]], axis=1)

    def _absent(self, data: pd.DataFrame) -> list[Hashable]:
        """Return the nodes without a column. As in pgmpy, a column that is no node is an error."""
        check_frame(data)
        if others := [label for label in data.columns if label not in self]:
            raise ValueError(
                f"The data has the column {quoted(others)}, which is not in the model."
            )
        return [node for node in self.nodes() if node not in data.columns]


def build_network(
    schema: Schema, graphs: Sequence[DecisionGraph], *, plain: bool = False
) -> DecisionGraphNetwork:
    """Build the network from a graph for each variable."""
    model = add_structure(DecisionGraphNetwork(), schema.names, [g.parents for g in graphs])
    model.dtypes = {v.name: v.dtype for v in schema.variables if v.dtype is not None}
    model.histograms = {v.name: v.histogram for v in schema.variables if v.histogram}
    return set_cpds(model, build_cpds(schema, graphs, plain=plain))


def build_cpds(schema: Schema, graphs: Sequence[DecisionGraph], *, plain: bool) -> list[TabularCPD]:
    """Build each graph's dense table, as a `plain` `TabularCPD` or as a `DecisionGraphCPD`."""
    factory, kind = CPDFactory(schema.state_names), TabularCPD if plain else DecisionGraphCPD
    cpds = []
    for graph in graphs:
        # pgmpy's fit_update scrambles a CPD whose parents are not sorted.
        axis_of = {schema.names[parent]: axis for axis, parent in enumerate(graph.parents)}
        parents = sorted_labels(axis_of)
        table = graph._replace(
            leaf_of=graph.leaf_of.transpose([axis_of[p] for p in parents])
        ).table()
        cpds.append(factory.make(kind, [schema.names[graph.child], *parents], table))
    return cpds
