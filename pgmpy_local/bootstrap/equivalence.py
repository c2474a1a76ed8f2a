"""Which arcs of a DAG could point the other way, in a DAG with the same independences.

Such DAGs have the same skeleton and v-structures, and no data tells them apart. See Meek, "Causal
inference and causal explanation with background knowledge" (1995).
"""

from itertools import combinations

import networkx as nx

_Arc = tuple[int, int]


def reversible_arcs(dag: nx.DiGraph, known: set[_Arc]) -> set[_Arc]:
    """Return the arcs that no v-structure, no `known` arc and none of Meek's four rules directs.

    >>> reversible_arcs(nx.DiGraph([(0, 1), (1, 3), (2, 3), (3, 4)]), known=set())
    {(0, 1)}
    """
    adjacent = {node: set(nx.all_neighbors(dag, node)) for node in dag}
    undirected = {(a, b) for a, b in dag.edges if set(dag.pred[b]) <= adjacent[a] | {a}} - known

    def is_directed(tail: int, head: int) -> bool:
        return dag.has_edge(tail, head) and (tail, head) not in undirected

    def is_compelled(a: int, b: int) -> bool:
        # The rules are sound, so they need to be tried only in the direction that the DAG has.
        above_b = [c for c in adjacent[a] if is_directed(c, b) and not is_directed(c, a)]
        return (
            any(is_directed(c, a) for c in adjacent[a] - adjacent[b])
            or any(is_directed(a, c) for c in above_b)
            or any(d not in adjacent[c] for c, d in combinations(above_b, 2))
            or any(
                is_directed(d, c) and is_directed(c, b)
                for c in adjacent[a]
                for d in adjacent[a] - adjacent[b] - {b}
            )
        )

    while compelled := {arc for arc in undirected if is_compelled(*arc)}:
        undirected -= compelled
    return undirected
