"""The pgmpy graph that holds hybrid CPDs."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG

from pgmpy_local import _options as options
from pgmpy_local._pgmpy import add_structure, as_digraph, parents_of, set_cpds
from pgmpy_local.base import as_frame
from pgmpy_local.bayesian import DecisionGraphNetwork
from pgmpy_local.data import Bins, WeightType, quoted, to_pandas
from pgmpy_local.hybrid.cpd import HybridCPD
from pgmpy_local.hybrid.discretising import discretised
from pgmpy_local.hybrid.learning.reading import read_rows
from pgmpy_local.hybrid.learning.stages import Settings, learn_given
from pgmpy_local.hybrid.roots import root_laws
from pgmpy_local.hybrid.updating import updated
from pgmpy_local.inference import predict_proba, sample
from pgmpy_local.inference.hybrid.queries import HybridQueries
from pgmpy_local.inference.simulation import read_setting, with_gaps
from pgmpy_local.local import Limits
from pgmpy_local.model.hybrid import MixedNetwork
from pgmpy_local.model.hybrid.network import HybridModel
from pgmpy_local.model.network import as_evidence
from pgmpy_local.model.updating import read_batch
from pgmpy_local.structure import MaxCliqueCells


class HybridNetwork(HybridModel):
    """A Bayesian network over numbers, dates, ordered states and categories.

    It is a pgmpy `DAG` with a `HybridCPD` for each node, and every query of this package takes it.
    After an arc is added or removed, queries raise an error until it is fitted again. `subgraph`,
    `reverse` and the like return graphs without CPDs.

    Notes
    -----
    Unknown cells that share no family are independent, and are found apart. A single number is
    integrated by quadrature, and up to 512 configurations of states are enumerated. Anything else
    is sampled, with fixed seeds, so that an answer depends on its row alone.
    """

    def __init__(self, ebunch: Iterable[tuple[Hashable, Hashable]] | None = None, **roles: Any):
        super().__init__(ebunch, **roles)
        self.cpds: list[HybridCPD] = []

    @classmethod
    def of(cls, network: MixedNetwork, nodes: Iterable[Hashable] | None = None) -> Self:
        """Give a network its labels. The `nodes` may list them in another order."""
        schema = network.schema
        order = schema.positions(schema.names if nodes is None else nodes)
        parents = [node.variables[1:] for node in network.nodes]
        model = add_structure(cls(), schema.names, parents, order)
        model.schema = schema.select(order)
        cpds = [
            HybridCPD(schema.select(family), [network.axes[v] for v in family], law)
            for family, law in network.nodes
        ]
        return set_cpds(model, (cpds[variable] for variable in order))

    def fit(
        self,
        data: pd.DataFrame,
        sample_weight: ArrayLike | None = None,
        *,
        max_leaves: int | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = 1,
        **reading: Any,
    ) -> Self:
        """Learn the CPDs of this graph, in place of any that it has. Every arc keeps its effect.

        The options are those of `HybridSearch`. They include `missing`, `variable_types`,
        `state_names`, `missing_values`, `state_sets` and `weight_type`. Columns that are no nodes
        are ignored.
        """
        options.check("max_leaves", max_leaves, options.POSITIVE_COUNT_OR_NONE)
        options.check("random_state", random_state, options.RANDOM_STATE)
        options.check("n_jobs", n_jobs, options.N_JOBS)
        rows = read_rows(as_frame(data), sample_weight, columns=list(self), **reading)
        settings = Settings(Limits(max_leaves=max_leaves or math.inf), random_state, n_jobs)
        return self._take(learn_given(rows, self.edges, settings))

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
        """Learn from further rows, in place. Arcs, splits, scales and the shapes of noise stay.

        Complete rows update two kinds of node exactly. A table of states gets the pooled counts.
        A regression of numbers gets the least squares of all rows if its noise is normal and its
        spread is the same throughout each leaf, until a row lies on a bound or a spike, is absurdly
        far out, or is rounded coarsely. All other nodes come close to a fit to all rows.

        The rows may have gaps, sets and ranges, lack columns and bring new states, but must keep
        every exact formula. The options are those of `DecisionGraphNetwork.fit_update`.
        """
        network = MixedNetwork.of(self)
        rows = read_batch(network.schema, data, sample_weight, weight_type)
        self._take(updated(network, rows, n_prev_samples, forget))

    def _take(self, network: MixedNetwork) -> Self:
        fitted = self.of(network, nodes=self)
        self.schema = fitted.schema
        return set_cpds(self, fitted.cpds)

    def get_cpds(self, node: Hashable | None = None) -> Any:
        """Return a node's CPD, or None if it has none; without a node, the list of all CPDs."""
        if node is None:
            return self.cpds
        self._check_nodes([node])
        return next((cpd for cpd in self.cpds if cpd.variable == node), None)

    def add_cpds(self, *cpds: HybridCPD) -> None:
        """Put CPDs in the place of their nodes' own. Queries check that they fit together."""
        for cpd in cpds:
            if not isinstance(cpd, HybridCPD):
                raise TypeError(
                    f"A hybrid network takes only HybridCPDs, not a {type(cpd).__name__}. Use fit."
                )
            self._check_nodes(cpd.variables)
        set_cpds(self, {cpd.variable: cpd for cpd in (*self.cpds, *cpds)}.values())

    def remove_cpds(self, *cpds: HybridCPD | Hashable) -> None:
        """Remove some CPDs, or those of some nodes."""
        nodes = [cpd.variable if isinstance(cpd, HybridCPD) else cpd for cpd in cpds]
        self._check_nodes(nodes)
        set_cpds(self, (cpd for cpd in self.cpds if cpd.variable not in nodes))

    def check_model(self) -> bool:
        """Return True if every node has a CPD over its parents, or else raise an error."""
        MixedNetwork.of(self)
        return True

    def add_edge(self, u: Hashable, v: Hashable, weight: float | None = None) -> None:
        """Add an arc, unless it would close a cycle."""
        if u == v or (u in self and v in self and nx.has_path(as_digraph(self), v, u)):
            raise ValueError(f"An arc from {u!r} to {v!r} would close a cycle.")
        super().add_edge(u, v, weight)

    def remove_node(self, node: Hashable) -> None:
        """Remove a node and its CPD, as `remove_nodes_from` does."""
        if node not in self:
            raise nx.NetworkXError(f"The network has no node {node!r}.")
        self.remove_nodes_from([node])

    def remove_nodes_from(self, nodes: Iterable[Hashable]) -> None:
        """Remove nodes and their CPDs. No CPD that stays may have one of them as a parent."""
        gone = {node for node in nodes if node in self}
        kept = [cpd for cpd in self.cpds if cpd.variable not in gone]
        if orphans := [cpd.variable for cpd in kept if gone.intersection(cpd.evidence)]:
            raise ValueError(
                f"The CPD of {quoted(orphans)} would lose a parent, which cannot be integrated out "
                "of it. Queries do that for any node without a column. Or use remove_cpds first, "
                "and fit again."
            )
        set_cpds(self, kept)
        super().remove_nodes_from(gone)

    def clear(self) -> None:
        """Remove all nodes, arcs and CPDs."""
        super().clear()
        set_cpds(self, [])

    def do(self, nodes: Any, inplace: bool = False) -> Self:
        """Cut the arcs into a node or several, so that evidence on them is an intervention.

        Each gets a CPD that is close to its marginal distribution. It loses its bounds and any
        formula, so that it can be set to any value.
        """
        is_one = nodes in self or isinstance(nodes, str) or not isinstance(nodes, Iterable)
        names = [nodes] if is_one else list(nodes)
        self._check_nodes(names)
        roots = []
        if self.cpds:
            network = MixedNetwork.of(self)
            variables = network.schema.positions(names)
            for variable, law in zip(variables, root_laws(network, variables), strict=True):
                roots.append(HybridCPD(network.schema.select([variable]), [law.axis], law))
        model = self if inplace else self.copy()
        model.remove_edges_from([(p, name) for name in names for p in parents_of(self, name)])
        model.add_cpds(*roots)
        return model

    def predict(
        self, data: pd.DataFrame, return_std: bool = False
    ) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
        """Return the nodes without a column, given each row's observed cells.

        Numbers and dates get their means, and other nodes their likeliest states. With
        `return_std`, return a second frame too, with the standard deviations of the former. Those
        of dates and durations are in seconds. A row that the network rules out is answered too.
        """
        data = to_pandas(data)
        network = MixedNetwork.of(self)
        absent = network.schema.positions(self._absent(data))
        found, stds = HybridQueries(network).predict(data, absent)
        return (found, stds) if return_std else found

    def predict_probability(self, data: pd.DataFrame) -> pd.DataFrame:
        """Return each row's distribution of each node without a column, as "node_state"."""
        data = to_pandas(data)
        chances = predict_proba(self, data, self._absent(data))
        return chances.set_axis([f"{node}_{state}" for node, state in chances.columns], axis=1)

    def simulate(
        self,
        n_samples: int = 1000,
        do: Mapping[Hashable, object] | None = None,
        evidence: Mapping[Hashable, object] | None = None,
        *,
        include_latents: bool = False,
        seed: int | None = None,
        missing_prob: Mapping[Hashable, float] | None = None,
    ) -> pd.DataFrame:
        """Draw rows given the `evidence`, after the interventions. The options are pgmpy's."""
        options.check("n_samples", n_samples, options.COUNT)
        do = as_evidence(do, "do")
        evidence = as_evidence(evidence)
        read_setting(MixedNetwork.of(self).schema, do, evidence)
        model = self.do(list(do)) if do else self
        rng = np.random.default_rng(seed)
        rows = sample(model, n_samples, evidence | do, rng, include_latents=include_latents)
        return with_gaps(rows, missing_prob, rng)

    def to_discrete(
        self,
        bins: Bins = "auto",
        *,
        max_clique_cells: MaxCliqueCells = "auto",
        random_state: int | None = 0,
    ) -> DecisionGraphNetwork:
        """Return a standard pgmpy network over bins, for pgmpy's engines and for `export`.

        It is learned from rows that this network draws. It has this network's arcs, less the
        weakest of those that the clique budget has no room for, and nearly the same marginals.

        Parameters
        ----------
        bins, max_clique_cells
            As in `DecisionGraphSearch`.
        random_state
            The seed of those rows.
        """
        options.check("max_clique_cells", max_clique_cells, options.MAX_CLIQUE_CELLS)
        options.check("random_state", random_state, options.RANDOM_STATE)
        model = discretised(MixedNetwork.of(self), bins, max_clique_cells, random_state)
        model.known_directions = self.known_directions
        return model

    def __eq__(self, other: object) -> bool:
        """Compare the CPDs, as well as the graphs."""
        if not (isinstance(other, HybridNetwork) and DAG.__eq__(self, other)):
            return False
        return {c.variable: c for c in self.cpds} == {c.variable: c for c in other.cpds}

    __hash__ = DAG.__hash__

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {len(self)} nodes and {len(self.edges())} arcs>"

    def _absent(self, data: pd.DataFrame) -> list[Hashable]:
        present = set(data.columns)
        if absent := [node for node in self.nodes() if node not in present]:
            return absent
        raise ValueError(
            "The data has a column for every node, so none is left to predict. To fill missing "
            "cells, use pgmpy_local.impute."
        )

    def _check_nodes(self, nodes: Iterable[Hashable]) -> None:
        if unknown := [node for node in nodes if node not in self]:
            raise ValueError(f"The network has no node {quoted(unknown)}.")
