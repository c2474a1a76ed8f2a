"""Which series comes first within a step, and how much of that is known.

Series whose noise is correlated get an arc within the step. Its direction changes no forecast, and
data cannot tell it. But to set the arc's tail moves its head, and to set the head leaves the tail
alone. So an intervention is answered only if the direction was given.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, Self

import networkx as nx
import numpy as np
from pgmpy.base import DAG

from pgmpy_local._pgmpy import as_digraph
from pgmpy_local._typing import Bools, Ints
from pgmpy_local.data.frames import check_columns
from pgmpy_local.granger.links import Pairs
from pgmpy_local.model.directions import KnownDirections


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

    def directions(self, network: DAG, nodes: Sequence[Hashable]) -> KnownDirections:
        """Return what is known of a network's arcs. Its `nodes` go step by step."""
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
        return KnownDirections(tiers=step, unordered=unordered)
