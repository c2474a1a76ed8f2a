"""Choosing the order in which to eliminate variables, without building any table.

Eliminating a variable needs a table over its *clique*: itself and its neighbours at the time, which
all become neighbours of each other. The variable with the smallest clique goes first.
"""

import heapq
import math
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pgmpy_local.data import Schema, TooLargeError, quoted
from pgmpy_local.data.limits import MAX_TABLE_CELLS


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
) -> Plan:
    """Plan to eliminate all but `keep` from tables with these scopes, and `last` after the rest.

    >>> plan_elimination([(0, 1), (1, 2)], [2, 2, 3], max_cells=4)
    Plan(order=[0], n_cells=4, core={1: 6, 2: 6})
    """
    cliques: dict[int, set[int]] = {}
    for scope in scopes:
        for variable in scope:
            cliques.setdefault(variable, set()).update(scope)

    def n_cells(variable: int) -> int:
        product = math.prod(map(n_states.__getitem__, cliques[variable]))
        return math.ceil(min(product, sys.float_info.max))  # Fractional sizes can overflow.

    cells = {variable: n_cells(variable) for variable in sorted(cliques) if variable not in keep}
    queue = sorted((variable in last, size, variable) for variable, size in cells.items())
    order, total = [], 0
    while queue:
        _, size, variable = heapq.heappop(queue)
        if cells.get(variable) != size:
            continue  # The entry is out of date.
        if size > max_cells:
            break
        order.append(variable)
        total += cells.pop(variable)
        cliques[variable].remove(variable)
        for neighbour in cliques[variable]:
            cliques[neighbour] |= cliques[variable]
            cliques[neighbour].remove(variable)
            if neighbour in cells:
                cells[neighbour] = n_cells(neighbour)
                heapq.heappush(queue, (neighbour in last, cells[neighbour], neighbour))
    return Plan(order, total, cells)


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
