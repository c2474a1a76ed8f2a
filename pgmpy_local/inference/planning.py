"""Choosing the order in which to eliminate variables, without building any table.

Eliminating a variable needs a table over its *clique*: itself and its neighbours at the time, which
all become neighbours of each other. The variable with the smallest clique goes first. Where cliques
are large, it pays to try a second rule too: the variable that ties the fewest others goes first.
See Kjaerulff, "Triangulation of graphs: algorithms giving small total state space" (1990).
"""

import heapq
import math
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from pgmpy_local.data import Schema, TooLargeError, quoted
from pgmpy_local.data.limits import MAX_TABLE_CELLS

Cliques = dict[int, set[int]]

# Trying another rule takes as long, for each variable, as one pass over this many cells.
_CELLS_TO_PLAN = 1_000


class Plan(NamedTuple):
    """How far elimination gets within a bound.

    Attributes
    ----------
    order
        The variables that can be eliminated, in turn.
    n_cells
        The cells of all their cliques together.
    core
        The variables at which it got stuck, each with the cells of its clique.
    """

    order: list[int]
    n_cells: int
    core: dict[int, int]


def plan_elimination(
    scopes: Iterable[Collection[int]],
    n_states: Sequence[float],
    max_cells: float,
    keep: Collection[int] = (),
    last: Collection[int] = (),
    ties: Callable[[Cliques, int], float] | None = None,
) -> Plan:
    """Plan to eliminate all but `keep` from tables with these scopes, and `last` after the rest.

    If `ties` is given, the variable for which it is least goes first, and size only breaks a draw.

    >>> plan_elimination([(0, 1), (1, 2)], [2, 2, 3], max_cells=4)
    Plan(order=[0], n_cells=4, core={1: 6, 2: 6})
    """
    cliques: Cliques = {}
    for scope in scopes:
        for variable in scope:
            cliques.setdefault(variable, set()).update(scope)

    def rank(variable: int) -> tuple[bool, float, int, int]:
        product = math.prod(map(n_states.__getitem__, cliques[variable]))
        size = math.ceil(min(product, sys.float_info.max))  # Fractional sizes can overflow.
        if ties is None:
            return variable in last, 0, size, variable
        n_ties = ties(cliques, variable) if size <= max_cells else math.inf
        return variable in last, n_ties, size, variable

    ranks = {variable: rank(variable) for variable in sorted(cliques) if variable not in keep}
    queue = sorted(ranks.values())
    order, total = [], 0
    while queue:
        entry = heapq.heappop(queue)
        _, n_ties, size, variable = entry
        if ranks.get(variable) != entry:
            continue  # The entry is out of date.
        if size > max_cells:
            break
        order.append(variable)
        total += size
        del ranks[variable]
        changed = neighbours = cliques[variable]
        neighbours.remove(variable)
        for neighbour in neighbours:
            cliques[neighbour] |= neighbours
            cliques[neighbour].remove(variable)
        if n_ties:  # Those next to two of the neighbours may now have fewer to tie.
            around = Counter(other for neighbour in neighbours for other in cliques[neighbour])
            changed = neighbours.union(other for other, count in around.items() if count > 1)
        for other in changed:
            if other in ranks:
                ranks[other] = rank(other)
                heapq.heappush(queue, ranks[other])
    return Plan(order, total, {variable: size for _, _, size, variable in ranks.values()})


def best_plan(
    scopes: Sequence[Collection[int]], n_states: Sequence[int], last: Collection[int] = ()
) -> Plan:
    """Return the smallest of the plans that are worth trying."""

    def n_ties(cliques: Cliques, variable: int) -> int:
        own = cliques[variable]
        return sum(len(own - cliques[member]) for member in own)

    def weighted_ties(cliques: Cliques, variable: int) -> int:
        own = cliques[variable]
        return sum(n_states[a] * n_states[b] for a in own for b in own - cliques[a])

    best = plan_elimination(scopes, n_states, MAX_TABLE_CELLS, last=last)
    for ties in n_ties, weighted_ties:
        if best.core or best.n_cells > _CELLS_TO_PLAN * len(best.order):
            plan = plan_elimination(scopes, n_states, MAX_TABLE_CELLS, last=last, ties=ties)
            best = min(best, plan, key=lambda own: (len(own.core), own.n_cells))
    return best


def fits(plan: Plan) -> bool:
    """Say whether all the cliques of a plan can be held together."""
    return not plan.core and plan.n_cells <= MAX_TABLE_CELLS


def check_plan(plan: Plan, schema: Schema, remedy: str) -> None:
    """Refuse a plan whose cliques cannot be held together, and name the variables most to blame."""
    if not fits(plan):
        tangled = sorted(plan.core, key=plan.core.__getitem__, reverse=True) or plan.order[::-1]
        raise TooLargeError(
            f"Inference needs cliques of more than {MAX_TABLE_CELLS:,} cells, among "
            f"{quoted(schema.select(tangled).names)}. {remedy}, or learn the network with a lower "
            "max_clique_cells."
        )
