"""The pgmpy graph that holds hybrid CPDs."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, Self

import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._pgmpy import add_structure, set_cpds
from pgmpy_local.base import as_frame
from pgmpy_local.hybrid.cpd import HybridCPD
from pgmpy_local.hybrid.learning.reading import read_rows
from pgmpy_local.hybrid.learning.stages import Settings, learn_given
from pgmpy_local.local import Limits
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
        `state_names`, `missing_values` and `weight_type`. Columns that are no nodes are ignored.
        """
        rows = read_rows(as_frame(data), sample_weight, columns=list(self), **reading)
        settings = Settings(Limits(max_leaves=max_leaves or math.inf), random_state, n_jobs)
        fitted = self.of(learn_given(rows, self.edges, settings), nodes=self)
        self.schema = fitted.schema
        return set_cpds(self, fitted.cpds)

    def get_cpds(self, node: Hashable | None = None) -> Any:
        """Return a node's CPD, or None if it has none; without a node, the list of all CPDs."""
        if node is None:
            return self.cpds
        if node not in self:
            raise ValueError(f"The network has no node {node!r}.")
        return next((cpd for cpd in self.cpds if cpd.variable == node), None)
