"""The result of a bootstrap: a table of arcs, and the graph that most replicates agree on."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.base import DAG

from pgmpy_local._options import Number, check
from pgmpy_local._pgmpy import Arc, add_arcs, as_digraph


@dataclass(frozen=True, eq=False, repr=False)
class EdgeConfidence:
    """How often each arc was learned again from resampled data.

    Attributes
    ----------
    table
        Two rows for each pair that was ever joined, the most often joined first. "strength" is the
        share of replicates that join the pair, and "direction" the share of those that point
        "from" one "to" the other. "loss" is what the learner's score for the network from all rows
        would lose without the arc, or NaN if that network lacks it.
    nodes
        Those of the learner's `causal_graph_`.
    n_replicates
        The number of replicates.
    links
        For `GrangerSearch`, each link between series that was ever found, at whatever lag, with
        its "strength". Otherwise None.
    """

    table: pd.DataFrame
    nodes: list[Hashable]
    n_replicates: int
    links: nx.DiGraph | None = None

    @property
    def pairs(self) -> pd.DataFrame:
        """The `table` with one row for each pair: its likelier direction, and either's loss."""
        likelier, other = (self.table[first::2].reset_index(drop=True) for first in (0, 1))
        return likelier.assign(loss=likelier["loss"].fillna(other["loss"]))

    def consensus(self, threshold: float = 0.5) -> DAG:
        """Return the pairs whose strength is over `threshold`, as a pgmpy DAG.

        Each arc points its likelier way, unless that would close a cycle with surer arcs. It has
        the attributes "strength" and "direction".
        """
        check("threshold", threshold, Number(0, 1))
        graph, strong = DAG(), self.table[self.table["strength"] > threshold]
        graph.add_nodes_from(self.nodes)
        surest_first = np.argsort(-strong["strength"] * strong["direction"], kind="stable")
        for tail, head, strength, direction, _ in strong.iloc[surest_first].itertuples(index=False):
            if not nx.has_path(as_digraph(graph), head, tail):
                add_arcs(graph, [(tail, head)], strength=strength, direction=direction)
        return graph

    def __repr__(self) -> str:
        n_pairs, n_strong = len(self.pairs), (self.pairs["strength"] > 0.5).sum()
        return (
            f"<EdgeConfidence: {n_strong:,} of {n_pairs:,} pairs are joined in most of "
            f"{self.n_replicates:,} replicates>"
        )


def tabulate(
    nodes: Sequence[Hashable], votes: Sequence[Mapping[Arc, float]], losses: Mapping[Arc, float]
) -> pd.DataFrame:
    """Return the `table`, from each replicate's share for each arc."""
    totals: Counter[Arc] = Counter()
    for vote in votes:
        totals.update(vote)
    position = {node: i for i, node in enumerate(nodes)}

    def row(tail: Hashable, head: Hashable) -> tuple[Hashable, Hashable, float, float, float]:
        n_joined = totals[tail, head] + totals[head, tail]
        direction = totals[tail, head] / n_joined if n_joined else 0.5
        return tail, head, n_joined / len(votes), direction, losses.get((tail, head), np.nan)

    pairs = sorted({tuple(sorted(map(position.__getitem__, arc))) for arc in [*totals, *losses]})
    both_ways = [[row(nodes[a], nodes[b]), row(nodes[b], nodes[a])] for a, b in pairs]
    both_ways.sort(key=lambda rows: -rows[0][2])
    rows = [one for two in both_ways for one in sorted(two, key=lambda row: -row[3])]
    table = pd.DataFrame(
        rows, columns=["from", "to", "strength", "direction", "loss"], dtype=object
    )
    return table.astype(dict.fromkeys(table.columns[2:], float))


def link_strengths(series: Iterable[Hashable], found: Sequence[Sequence[Arc]]) -> nx.DiGraph:
    """Return the `links`, from those of each replicate."""
    graph = nx.DiGraph()
    graph.add_nodes_from(series)
    for link, count in Counter(link for links in found for link in links).most_common():
        graph.add_edge(*link, strength=count / len(found))
    return graph
