"""The network that discrete learners return, and the last stage of a fit, which builds it."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.factors.discrete import JointProbabilityDistribution, TabularCPD
from pgmpy.models import JunctionTree

from pgmpy_local import _options as options
from pgmpy_local._pgmpy import (
    Finders,
    FindsEvidence,
    add_structure,
    give_finders,
    set_cpds,
    values_of,
)
from pgmpy_local.bayesian.cpd import build_cpds
from pgmpy_local.bayesian.editing import EditableNetwork
from pgmpy_local.bayesian.estimating import estimated, has_graphs, rows_as_states
from pgmpy_local.bayesian.refitting import refitted
from pgmpy_local.bayesian.simulation import (
    Setting,
    draw_codes,
    read_switches,
    with_gaps,
    with_switches,
)
from pgmpy_local.bayesian.updating import Counted
from pgmpy_local.data import Schema, Variable, WeightType, quoted, to_pandas
from pgmpy_local.data.histogram import Histogram
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.state_tables import as_states
from pgmpy_local.data.steps import Step
from pgmpy_local.inference.cliques import build_junction_tree
from pgmpy_local.inference.discrete import DiscreteQueries, open_cells
from pgmpy_local.inference.evidence import finders_of
from pgmpy_local.inference.queries import predict_proba
from pgmpy_local.inference.single_row import SingleRowEngine
from pgmpy_local.model import DecisionGraph, DiscreteNetwork, kept_schema
from pgmpy_local.model.keeping import keep_schema, own_states
from pgmpy_local.model.network import Evidence
from pgmpy_local.model.own_files import DiscreteFiles


class DecisionGraphNetwork(FindsEvidence, DiscreteFiles, EditableNetwork):
    """A `DiscreteBayesianNetwork` on which pgmpy's inference stays quick.

    It takes the same arguments and any tabular CPDs. It gives `BeliefPropagation` a small and
    connected junction tree, and predicts for all rows at once, from numbers as well as their bins.
    It keeps how the table that it was learned from was read: its markers, dtypes and numbers. So
    its methods take raw rows, and pgmpy's engines take a number as evidence for a binned node.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> people = pd.DataFrame({"age": np.arange(100) + 0.5, "adult": np.arange(100) >= 18})
    >>> model = DecisionGraphSearch(bins={"age": [18]}, show_progress=False).fit(people).model_
    >>> model.predict(pd.DataFrame({"age": [7.0, None]}))
        age  adult
    0   7.0  False
    1  58.5   True
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickle a network. One from release 0.2.0 has dtypes and histograms, and no schema."""
        dtypes = state.pop("dtypes", {})
        histograms = state.pop("histograms", {})
        self.__dict__.update(state)
        variables = {name: Variable(name, dtype=dtype) for name, dtype in dtypes.items()}
        for name, (edges, counts, decimals) in histograms.items():
            step = Step(decimals)
            histogram = Histogram(edges, counts, step)
            scale = Scale(step=step)
            variables[name] = Variable(name, [], dtypes.get(name), scale=scale, histogram=histogram)
        if variables:
            self.schema = Schema(list(variables.values()))

    @property
    def dtypes(self) -> dict[Hashable, Any]:
        """The dtype of each column that it was learned from."""
        return {v.name: v.dtype for v in kept_schema(self).variables if v.dtype is not None}

    @property
    def histograms(self) -> dict[Hashable, Histogram]:
        """For each binned node, where the numbers that it was learned from lie."""
        return {v.name: v.histogram for v in kept_schema(self).variables if v.histogram}

    @property
    def medians(self) -> dict[Hashable, list[Any]]:
        """For each binned node, the median of each bin."""
        states = self.states
        schema = kept_schema(self).restated({node: states[node] for node in self if node in states})
        medians = {}
        for variable in schema.variables:
            numbers = variable.quantiles(np.array(list(variable.bins)), 0.5)
            if numbers is None:
                continue
            cells = variable.scale.write(numbers) if variable.scale.is_time else numbers
            medians[variable.name] = cells.tolist()
        return medians

    def fit(
        self, data: pd.DataFrame, estimator: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Estimate the CPDs from these rows alone.

        A learned network keeps its states, bins and markers, except in columns for which the
        `estimator` is given other ones. Without an estimator, decision graphs keep their leaves
        too, and only a node whose parents have changed gets new ones.
        """
        data = to_pandas(data)
        if estimator is None and has_graphs(self):
            self._take(refitted(self, data, sample_weight))
            return self
        schema, cpds = estimated(self, data, estimator, sample_weight)
        keep_schema(set_cpds(self, cpds), schema)
        return self

    def fit_update(
        self,
        data: pd.DataFrame,
        n_prev_samples: float | None = None,
        n_jobs: int = 1,
        *,
        forget: float = 0.0,
        sample_weight: ArrayLike | None = None,
        weight_type: WeightType = "auto",
    ) -> None:
        """Learn from further rows, in place. The arcs, the bins and the leaves stay.

        The rows are added to each leaf's counts, so the result is what `fit` gives on all rows.

        Parameters
        ----------
        data
            Rows like those that the network was learned from. They may have gaps, lack columns,
            and bring new states.
        n_prev_samples
            How many rows the network stands for so far. By default, as many as it has counted. A
            CPD without counts stands for that many rows of the network itself.
        n_jobs
            Ignored.
        forget
            The share of the earlier rows' weight that is dropped, from 0 to below 1.
        sample_weight, weight_type
            A weight for each new row, and whether that is a "frequency" or "relative" to the other
            new rows. Weights need one of the two.
        """
        counted = Counted.of(self)
        rows = counted.read(data, sample_weight, weight_type)
        self._take(counted.updated(rows, n_prev_samples, forget))

    def _take(self, counted: Counted) -> None:
        self.schema = counted.schema
        set_cpds(self, build_cpds(counted.schema, counted.nodes, sort_parents=False))

    def to_junction_tree(self) -> JunctionTree:
        """Return a junction tree. It is connected, even if the network is not."""
        tree = build_junction_tree(DiscreteNetwork.of(self))
        return give_finders(tree, self._finders(self.cpds))

    def _finders(self, cpds: Iterable[TabularCPD]) -> Finders:
        return finders_of(kept_schema(self).restated(own_states(cpds)))

    def get_state_probability(self, states: Evidence) -> float:
        """Return the probability that some nodes have these states, numbers' bins or sets."""
        engine = SingleRowEngine(DiscreteNetwork.of(self))
        return math.exp(engine.log_probability(engine.read(states)))

    def is_imap(self, JPD: JointProbabilityDistribution) -> bool:
        """Say whether this is the network's joint distribution, with its states in their order."""
        if not isinstance(JPD, JointProbabilityDistribution):
            raise TypeError(f"JPD must be a JointProbabilityDistribution, not {JPD!r:.60}.")
        if set(JPD.variables) != set(self):
            return False
        network = DiscreteNetwork.of(self)
        engine = SingleRowEngine(network)
        joint = engine.joint(network.schema.positions(JPD.variables), engine.read(None))
        return joint.shape == JPD.values.shape and np.allclose(joint, values_of(JPD))

    def simulate(
        self,
        n_samples: int = 10,
        do: Evidence | None = None,
        evidence: Evidence | None = None,
        virtual_evidence: Iterable[TabularCPD] | None = None,
        virtual_intervention: Iterable[TabularCPD] | None = None,
        missing_prob: TabularCPD | list[TabularCPD] | None = None,
        include_latents: bool = False,
        partial_samples: pd.DataFrame | None = None,
        seed: int | None = None,
        show_progress: bool = True,
        return_full: bool = False,
    ) -> pd.DataFrame:
        """Draw rows of states, as categorical columns. For numbers instead of bins, use `sample`.

        The arguments are pgmpy's. No draw is rejected, so rare evidence takes no longer.

        Parameters
        ----------
        n_samples
            The number of rows.
        do, evidence
            The states or numbers that nodes are given, and those that are observed after that.
            Only evidence may be a set or a range.
        virtual_evidence, virtual_intervention
            CPDs over one node each: the likelihoods of its states, or its new distribution.
        missing_prob
            CPDs of nodes such as "age*", in whose second state the cell of "age" is missing.
        include_latents
            Whether latent nodes get columns.
        partial_samples
            Columns of `n_samples` rows, which set their nodes row by row as `do` would.
        seed
            The seed of the draws.
        show_progress
            Ignored.
        return_full
            Whether a column with `missing_prob` is also given without gaps, as "age_full".
        """
        options.check("n_samples", n_samples, options.COUNT)
        switches = read_switches(self, missing_prob)
        network = DiscreteNetwork.of(with_switches(self, switches))
        setting = Setting(do, evidence, virtual_evidence, virtual_intervention, partial_samples)
        rng = np.random.default_rng(seed)
        codes = draw_codes(network, self.known_directions, setting, n_samples, rng)
        rows = with_gaps(as_states(network.schema, codes), switches, return_full)
        hidden = [] if include_latents else list(self.latents)
        return rows.drop(columns=hidden) if hidden else rows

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
        its median. A set or a range is filled from within it. A node that has a state for gaps
        takes a missing cell for that state. With `algo` or further options, pgmpy's engine finds
        those states, row by row, and takes no sets.
        """
        data = to_pandas(data)
        absent = self._absent(data)
        network = DiscreteNetwork.of(self)
        schema = network.schema
        rows = schema.encode(data)
        codes = rows.blanked().evidence()
        gaps, _ = open_cells(data, rows, codes)
        if not absent and not gaps.any():
            raise ValueError("No variable is missing in the data, so there is nothing to predict.")
        if algo is None and not kwargs:
            rng = np.random.default_rng(seed) if stochastic else None
            best = DiscreteQueries(network).complete(rows, data.index, rng)
        elif rows.sets:
            raise ValueError(
                f"Column {quoted(schema.select(list(rows.sets)).names)} holds a set or a range, "
                "which pgmpy's engines cannot take. Call predict without algo and its options."
            )
        else:
            states = as_states(schema, codes).drop(columns=absent).astype(object)
            found = super().predict(states, algo, stochastic, n_jobs, seed, **kwargs)
            best = schema.encode(found).evidence()
        unknown = schema.positions(absent)
        added = schema.select(unknown).decode(best[unknown], index=data.index)
        return pd.concat([schema.fill(data, gaps, best), added], axis=1).sort_index(kind="stable")

    def predict_probability(self, data: pd.DataFrame) -> pd.DataFrame:
        """Return each row's distribution of each node without a column, as "node_state".

        Missing cells are summed out.
        """
        data = to_pandas(data)
        absent = self._absent(data)
        if not absent:
            raise ValueError("No variable is missing in the data, so there is nothing to predict.")
        states = self.states
        labels = [f"{node}_{state}" for node in absent for state in states[node]]
        return predict_proba(self, data, absent).set_axis(labels, axis=1)

    def edge_strength(
        self, data: pd.DataFrame, edges: Any = None, ci_test: Any = None
    ) -> dict[Any, float]:
        """Return pgmpy's effect sizes of the arcs, from the states of the rows without gaps."""
        rows = rows_as_states(self, to_pandas(data))
        # pgmpy's tests would count a gap as one of the states.
        complete = rows.loc[:, rows.columns.isin(list(self))].dropna()
        if complete.empty:
            raise ValueError("edge_strength needs rows without gaps, and has none. Impute them.")
        return super().edge_strength(complete, edges, ci_test)

    def _absent(self, data: pd.DataFrame) -> list[Hashable]:
        """Return the nodes without a column. As in pgmpy, a column that is no node is an error."""
        if others := [label for label in data.columns if label not in self]:
            raise ValueError(
                f"The data has the column {quoted(others)}, which is not in the model."
            )
        return [node for node in self.nodes() if node not in data.columns]


def build_network(
    schema: Schema,
    graphs: Sequence[DecisionGraph],
    *,
    nodes: Sequence[Hashable] | None = None,
) -> DecisionGraphNetwork:
    """Build the network from a graph for each variable, with its `nodes` in any order."""
    order = range(len(graphs)) if nodes is None else schema.positions(nodes)
    model = add_structure(DecisionGraphNetwork(), schema.names, [g.parents for g in graphs], order)
    model.schema = schema
    return set_cpds(model, build_cpds(schema, [graphs[v] for v in order]))
