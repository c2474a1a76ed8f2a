"""The methods of a discrete network that change its nodes, its arcs or its CPDs without data."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._pgmpy import CPDFactory, add_arcs, parents_of, set_cpds, values_of
from pgmpy_local.bayesian.cpd import DecisionGraphCPD
from pgmpy_local.data import Schema, TooLargeError, quoted
from pgmpy_local.inference.single_row import SingleRowEngine
from pgmpy_local.inference.summing_out import sum_out
from pgmpy_local.model import DiscreteNetwork, KeepsSchema, Table, kept_schema
from pgmpy_local.model.keeping import keep_schema, known_schema, own_states


class EditableNetwork(KeepsSchema, DiscreteBayesianNetwork):
    """The base of `DecisionGraphNetwork` that keeps its distribution and its schema in an edit."""

    def add_cpds(self, *cpds: TabularCPD) -> None:
        """Put CPDs in the place of their nodes' own.

        A node that keeps none of its states also forgets how its column was read.
        """
        super().add_cpds(*cpds)
        # Or the unnamed states 0 and 1 would pass for numbers of the column that was binned.
        new = own_states(cpds)
        renamed = {
            v.name
            for v in self.schema.variables
            if v.name in new and v.states and set(v.states).isdisjoint(new[v.name])
        }
        if renamed:
            self.schema = Schema([v for v in self.schema.variables if v.name not in renamed])

    def remove_node(self, node: Hashable) -> None:
        """Sum a node out, as `remove_nodes_from` does."""
        self.remove_nodes_from([node])

    def remove_nodes_from(self, nodes: Iterable[Hashable]) -> None:
        """Sum nodes out, so that the others keep their joint distribution.

        Their children get new CPDs, and the arcs that those need: from the removed nodes' parents,
        and from earlier children and their parents. Such arcs are not causal, so call `do` first.
        To cut nodes out and add no arcs, remove their children's CPDs before, and fit again after.
        """
        gone = set(self._nodes_among(nodes))
        staying = (cpd for cpd in self.cpds if cpd.variable not in gone)
        if orphans := [cpd.variable for cpd in staying if gone.intersection(cpd.variables)]:
            try:
                network = DiscreteNetwork.of(self)
                tables = sum_out(network, network.schema.positions(gone))
            except ValueError as error:
                is_large = isinstance(error, TooLargeError)
                reason = "Their tables would be too large." if is_large else error
                raise ValueError(
                    f"{quoted(node for node in self if node in gone)} cannot be summed out of the "
                    f"CPDs of {quoted(orphans)}. {reason} Queries sum out any node that has no "
                    "column. Or use remove_cpds on those children first, and fit again."
                ) from None
            self._replace(network.schema, tables)
        set_cpds(self, (cpd for cpd in self.cpds if cpd.variable not in gone))
        super(DiscreteBayesianNetwork, self).remove_nodes_from(gone)
        keep_schema(self, known_schema(self))

    def clear(self) -> None:
        """Remove all nodes, arcs and CPDs, and forget how their columns were read."""
        super().clear()
        set_cpds(self, [])
        self.schema = KeepsSchema.schema
        self.known_directions = KeepsSchema.known_directions

    def do(self, nodes: Any, inplace: bool = False) -> Self:
        """Cut the arcs into a node or several, so that evidence on them is an intervention.

        Each keeps its marginal distribution.
        """
        if isinstance(nodes, Mapping):
            raise TypeError(
                "do takes only nodes, and would ignore their states. Pass a list, and give the "
                "states as evidence afterwards, or use do= of simulate or JunctionTreeInference."
            )
        is_one = nodes in self or isinstance(nodes, str) or not isinstance(nodes, Iterable)
        names = self._nodes_among([nodes] if is_one else nodes)
        if not self.cpds:
            return super().do(names, inplace)
        directions = self.known_directions.after_setting(names)
        network = DiscreteNetwork.of(self)
        engine = SingleRowEngine(network)
        roots = [
            Table((v,), engine.marginals(np.array([v]), engine.read(None)))
            for v in network.schema.positions(names)
            if len(network.nodes[v].variables) > 1
        ]
        model = self if inplace else self.copy()
        model._replace(network.schema, roots)
        model.known_directions = directions
        return model

    def get_random_cpds(
        self,
        n_states: int | Mapping[Hashable, int] | None = None,
        inplace: bool = False,
        seed: int | None = None,
    ) -> list[TabularCPD] | None:
        """Draw a table for each node, over its own states unless `n_states` has another number."""
        known = known_schema(self).state_names
        if n_states is None and known:
            rng = np.random.default_rng(seed)
            n_states = {n: len(known[n]) if n in known else int(rng.integers(1, 5)) for n in self}
        drawn = super().get_random_cpds(n_states, seed=seed)
        states = own_states(drawn)
        states |= {node: own for node, own in known.items() if len(own) == len(states[node])}
        factory = CPDFactory(states)
        cpds = [factory.make(TabularCPD, cpd.variables, values_of(cpd)) for cpd in drawn]
        if not inplace:
            return cpds
        self.schema = kept_schema(self)
        set_cpds(self, []).add_cpds(*cpds)
        return None

    def subgraph(self, nodes: Iterable[Hashable]) -> Self:
        """Return a view of some nodes, without CPDs. A copy of it is fitted in the same bins."""
        return self._with_schema(super().subgraph(nodes))

    def edge_subgraph(self, edges: Iterable[tuple[Hashable, Hashable]]) -> Self:
        """Return a view of some arcs, as `subgraph` does of nodes."""
        return self._with_schema(super().edge_subgraph(edges))

    def reverse(self, copy: bool = True) -> Self:
        """Return the graph with every arc reversed, and no CPDs. It is fitted in the same bins."""
        return self._with_schema(super().reverse(copy))

    def _with_schema(self, graph: Self) -> Self:
        graph.schema = kept_schema(self)
        return graph

    def _nodes_among(self, nodes: Iterable[Hashable]) -> list[Hashable]:
        nodes = list(nodes)
        if unknown := [node for node in nodes if node not in self]:
            raise ValueError(f"The network has no node {quoted(unknown)}.")
        return nodes

    def _replace(self, schema: Schema, tables: Iterable[Table]) -> None:
        """Give some nodes other tables, and the arcs that those list. Decision graphs stay such."""
        factory = CPDFactory(schema.state_names)
        cpd_of = {cpd.variable: cpd for cpd in self.cpds}
        for table in tables:
            node, *parents = family = [schema.names[v] for v in table.variables]
            kind = DecisionGraphCPD if isinstance(cpd_of[node], DecisionGraphCPD) else TabularCPD
            cpd_of[node] = factory.make(kind, family, np.ascontiguousarray(table.values))
            cpd_of[node].schema = schema
            old = parents_of(self, node)
            self.remove_edges_from([(parent, node) for parent in old if parent not in parents])
            add_arcs(self, [(parent, node) for parent in parents if parent not in old])
        set_cpds(self, cpd_of.values())
