"""Which arcs of a DAG could point the other way, in a DAG with the same independences."""

from itertools import combinations

import networkx as nx

_Arc = tuple[int, int]


def reversible_arcs(dag: nx.DiGraph, known: set[_Arc]) -> set[_Arc]:
    """Return the arcs that no v-structure, no `known` arc and none of Meek's four rules directs.

    >>> reversible_arcs(nx.DiGraph([(0, 1), (1, 3), (2, 3), (3, 4)]), known=set())
    {(0, 1)}
    """
    near = {node: set(nx.all_neighbors(dag, node)) for node in dag}
    loose = {(a, b) for a, b in dag.edges if set(dag.pred[b]) <= near[a] | {a}} - known

    def is_fixed(tail: int, head: int) -> bool:
        return dag.has_edge(tail, head) and (tail, head) not in loose

    def is_compelled(a: int, b: int) -> bool:
        # The rules are sound, so they need to be tried only in the direction that the DAG has.
        above_b = [c for c in near[a] if is_fixed(c, b) and not is_fixed(c, a)]
        return (
            any(is_fixed(c, a) for c in near[a] - near[b])
            or any(is_fixed(a, c) for c in above_b)
            or any(d not in near[c] for c, d in combinations(above_b, 2))
            or any(
                is_fixed(d, c) and is_fixed(c, b) for c in near[a] for d in near[a] - near[b] - {b}
            )
        )

    while compelled := {arc for arc in loose if is_compelled(*arc)}:
        loose -= compelled
    return loose
