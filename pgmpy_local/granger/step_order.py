"""Which series comes first within a step, and networks that ask for that before they intervene.

Series whose noise is correlated get an arc within the step. Its direction changes no forecast, and
data cannot tell it. But to set the arc's tail moves its head, and to set the head leaves the tail
alone. So an intervention is answered only if the direction was given.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from inspect import signature
from typing import Any, NamedTuple, Self

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.base import DAG

from pgmpy_local._pgmpy import as_digraph, copy_graph, set_cpds
from pgmpy_local._typing import Bools, Ints
from pgmpy_local.bayesian.network import DecisionGraphNetwork
from pgmpy_local.data import quoted
from pgmpy_local.data.frames import check_columns
from pgmpy_local.granger.links import Pairs
from pgmpy_local.regression.gaussian import GaussianNetwork


class StepOrder(NamedTuple):
    """An order of the series within a step, and how much of it is known.

    Attributes
    ----------
    ranks
        Each series' place. Where nothing is known, the names decide.
    is_known : array of shape (n_series, n_series)
        Whether the user has said which of two series comes first.
    """

    ranks: Ints
    is_known: Bools

    @classmethod
    def of(cls, names: Sequence[Hashable], pairs: Pairs, first: Sequence[Hashable] | None) -> Self:
        """Start with the series that come `first`, and go on by what may drive what."""
        first = () if first is None else first
        if isinstance(first, str | set | frozenset) or not isinstance(first, Iterable):
            raise TypeError(f"same_step_order must be a list of series, not {first!r:.60}.")
        position = {name: series for series, name in enumerate(names)}
        check_columns("same_step_order", list(first), position)
        listed = [position[name] for name in first]
        if len(set(listed)) < len(listed):
            raise ValueError("same_step_order names a series twice. Give each one place.")

        others = [series for series in pairs.order(names).tolist() if series not in listed]
        ranks = np.argsort(listed + others)
        is_later = (pairs.allowed & ~pairs.allowed.T) | (pairs.required & ~pairs.required.T)
        is_later[:, listed] = True
        is_later &= ranks[:, None] > ranks
        return cls(ranks, is_later | is_later.T)

    def among(self, owners: Ints) -> "StepOrder":
        """Return the order of the variables, given their series."""
        ranks = np.argsort(self.ranks[owners], kind="stable").argsort()
        return StepOrder(ranks, self.is_known[np.ix_(owners, owners)])

    def guarded(self, network: DAG, nodes: Sequence[str]) -> DAG:
        """Make a network refuse what depends on an unknown order. Its `nodes` go step by step."""
        n_series = len(self.ranks)
        step = {node: place // n_series for place, node in enumerate(nodes)}
        series = {node: place % n_series for place, node in enumerate(nodes)}
        within_steps = nx.Graph(
            [(a, b) for a, b in as_digraph(network).edges if step[a] == step[b]]
        )

        unordered = {}
        for component in nx.connected_components(within_steps):
            tied = sorted(component)
            for node in tied:
                is_known = self.is_known[series[node]]
                if others := [n for n in tied if n != node and not is_known[series[n]]]:
                    unordered[node] = others
        if not unordered:
            return network

        kind = UnrolledGaussian if isinstance(network, GaussianNetwork) else UnrolledDiscrete
        guarded = set_cpds(copy_graph(network, kind), network.cpds)
        guarded.schema = network.schema
        guarded.unordered = unordered
        return guarded


class _AsksForOrder:
    """A base of the unrolled networks, which comes first among their bases.

    Attributes
    ----------
    unordered
        For some nodes, those of their step that move with them, and may come before or after.
    """

    unordered: Mapping[Hashable, Sequence[Hashable]] = {}

    def do(self, nodes: Any, inplace: bool = False) -> Any:
        """Cut the arcs into a node or several, unless their order within the step is unknown."""
        is_one = isinstance(nodes, str) or not isinstance(nodes, Iterable)
        if not isinstance(nodes, Mapping):
            nodes = [nodes] if is_one else list(nodes)
        self._check_order(nodes)
        return super().do(nodes, inplace)  # type: ignore[misc]

    def simulate(self, *args: Any, **options: Any) -> pd.DataFrame:
        """Draw rows as the network's class does. Interventions need the order, as in `do`."""
        simulate = super().simulate  # type: ignore[misc]
        given = signature(simulate).bind(*args, **options).arguments
        cpds = given["virtual_intervention"] = list(given.get("virtual_intervention") or [])
        do = given.get("do")
        self._check_order([*({} if do is None else dict(do)), *(cpd.variable for cpd in cpds)])
        return simulate(**given)

    def _copy_parameters_from(self, original: Any) -> None:
        super()._copy_parameters_from(original)  # type: ignore[misc]
        self.unordered = original.unordered

    def _check_order(self, nodes: Iterable[Hashable]) -> None:
        chosen = list(nodes)
        for node in chosen:
            if others := [n for n in self.unordered.get(node, ()) if n not in chosen]:
                raise ValueError(
                    f"The effect of setting {node!r} depends on whether it comes before or after "
                    f"{quoted(others)} within a step, which data cannot tell. Give GrangerSearch "
                    "the same_step_order, or set those nodes too."
                )


class UnrolledGaussian(_AsksForOrder, GaussianNetwork):
    """A `GaussianNetwork` over time steps, with arcs whose direction is unknown."""


class UnrolledDiscrete(_AsksForOrder, DecisionGraphNetwork):
    """A `DecisionGraphNetwork` over time steps, with arcs whose direction is unknown."""
