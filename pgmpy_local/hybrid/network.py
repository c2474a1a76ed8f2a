"""The pgmpy graph that holds hybrid CPDs."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

from pgmpy_local._pgmpy import add_structure, set_cpds
from pgmpy_local.hybrid.cpd import HybridCPD
from pgmpy_local.model.hybrid import MixedNetwork
from pgmpy_local.model.hybrid.network import HybridModel


class HybridNetwork(HybridModel):
    """A Bayesian network over numbers, dates, ordered states and categories."""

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

    def get_cpds(self, node: Hashable | None = None) -> Any:
        """Return a node's CPD, or None if it has none; without a node, the list of all CPDs."""
        if node is None:
            return self.cpds
        if node not in self:
            raise ValueError(f"The network has no node {node!r}.")
        return next((cpd for cpd in self.cpds if cpd.variable == node), None)
