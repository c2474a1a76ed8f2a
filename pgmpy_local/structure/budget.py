"""Growing a network within a budget, so that exact inference on it stays quick.

Small CPDs can still add up to cliques that no memory holds. So each node first says which parents
it would like, and what each would gain. If all of that fits, it stands. Otherwise the network
starts from its required arcs, and parents claim room in the order of their gains, across all nodes.
A node that is refused one learns again from the candidates that still fit, and takes its next best.
"""

import heapq
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Literal, NamedTuple, Protocol, TypeVar

import numpy as np

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data.limits import MAX_NETWORK_CELLS, check_network_size
from pgmpy_local.elimination import Plan, plan_elimination
from pgmpy_local.structure.cliques import Cliques

MaxCliqueCells = int | Literal["auto"] | None

AUTO_CELLS = 2**22
# pgmpy finds its own elimination order, which is the further from ours the more variables a clique
# has. So under "auto" a variable counts as so many times its states: at most 15 binary ones fit.
_AUTO_PADDING = 4 / 3


class Wish(Protocol):
    """A node as it would like to be."""

    @property
    def parents(self) -> Parents:
        """All its parents."""


W = TypeVar("W", bound=Wish)


class _Claim(NamedTuple):
    loss: float  # Minus the gain, so that the best comes first.
    child: int
    parent: int


def most_cells(max_clique_cells: MaxCliqueCells) -> float:
    """Return the most cells that the option allows any clique."""
    return AUTO_CELLS if max_clique_cells == "auto" else max_clique_cells or math.inf


class Budget:
    """The room in one network's cliques and tables. Required arcs that pass it are refused."""

    def __init__(
        self,
        names: Sequence[Hashable],
        n_states: Sequence[int],
        required: Sequence[Parents],
        max_clique_cells: MaxCliqueCells,
    ) -> None:
        check_network_size(names, [_n_cells(n_states, *family) for family in enumerate(required)])
        self._n_states, self._max_cells = n_states, most_cells(max_clique_cells)
        self._sizes: Sequence[float] = n_states
        plan = self._plan(required)
        if plan.core:
            node = max(plan.core, key=lambda node: len(required[node]))
            remedy = ", or require fewer edges" if any(required) else ""
            raise ValueError(
                f"Node {names[node]!r} is too large: even with no optional arcs, inference needs a "
                f"table of {plan.core[node]:,} cells for it, past max_clique_cells="
                f"{self._max_cells:,}. Raise that bound{remedy}."
            )
        if max_clique_cells == "auto":
            self._sizes = [n * _AUTO_PADDING if n > 1 else 1 for n in n_states]
            if (padded := self._plan(required)).core:  # What is required has the last word.
                self._sizes = n_states
            else:
                plan = padded
        self._held, self._elimination = list(required), plan.order

    def share(
        self,
        wishes: Sequence[W],
        *,
        candidates: Callable[[int], Ints],
        gains: Callable[[int, W], Mapping[int, float]],
        relearn: Callable[[int, Ints], W],
    ) -> list[W]:
        """Return the nodes that the budget affords. Their arcs then count as required.

        Parameters
        ----------
        candidates
            Returns the optional parents that a child may have.
        gains
            Returns what each optional parent gains a child's node.
        relearn
            Returns a child's best node with no optional parents but those given.
        """
        nodes, wanted = list(wishes), [wish.parents for wish in wishes]
        if self._room(wanted) < 0 or (plan := self._plan(wanted)).core:
            self._grant(nodes, candidates, gains, relearn)
        else:
            self._elimination = plan.order
        self._held = [node.parents for node in nodes]
        return nodes

    def _grant(
        self,
        nodes: list[W],
        candidates: Callable[[int], Ints],
        gains: Callable[[int, W], Mapping[int, float]],
        relearn: Callable[[int, Ints], W],
    ) -> None:
        """Go through the claims, the best first, and replace the nodes that are refused one."""
        held, room, n_states = self._held.copy(), self._room(self._held), np.array(self._n_states)

        def claims(child: int) -> list[_Claim]:
            own = gains(child, nodes[child])
            return sorted(_Claim(-own[p], child, p) for p in own if p not in held[child])

        waiting = [claims(child) for child in range(len(nodes))]
        cliques = self._cliques(sorted(claim for own in waiting for claim in own))
        queue, still_open = sorted(own.pop(0) for own in waiting if own), dict[int, Ints]()
        while queue:
            _, child, parent = heapq.heappop(queue)
            family, n_cells = (child, *held[child]), _n_cells(self._n_states, child, held[child])
            if n_cells * (self._n_states[parent] - 1) <= room and cliques.add((*family, parent)):
                held[child] += (parent,)
            else:
                others = still_open[child] if child in still_open else candidates(child)
                fits = cliques.fit(family, others) & (n_cells * (n_states[others] - 1) <= room)
                still_open[child] = others[fits | np.isin(others, family)]
                nodes[child] = relearn(child, still_open[child])
                held[child] = tuple(p for p in held[child] if p in nodes[child].parents)
                waiting[child] = claims(child)
            room -= _n_cells(self._n_states, child, held[child]) - n_cells
            if waiting[child]:
                heapq.heappush(queue, waiting[child].pop(0))

    def _cliques(self, claims: list[_Claim]) -> Cliques:
        """Return the cliques of the arcs held so far, under an order that suits the claims."""
        held = [_Claim(-math.inf, child, p) for child, own in enumerate(self._held) for p in own]
        cheapest = _cheapest_order(held + claims, self._sizes, self._max_cells)
        for order in cheapest, self._elimination:  # The second is known to hold them.
            cliques = Cliques(order, self._sizes, self._max_cells)
            if all(cliques.add((child, *own)) for child, own in enumerate(self._held)):
                self._elimination = order
                break
        return cliques

    def _room(self, parents: Sequence[Parents]) -> int:
        return MAX_NETWORK_CELLS - sum(_n_cells(self._n_states, *f) for f in enumerate(parents))

    def _plan(self, parents: Sequence[Parents]) -> Plan:
        if self._max_cells == math.inf:
            return Plan(list(range(len(parents))), 0, {})
        families = [(child, *own) for child, own in enumerate(parents)]
        return plan_elimination(families, self._sizes, self._max_cells)


def refused_arcs(
    names: Sequence[Hashable], wanted: Iterable[Parents], nodes: Iterable[Wish]
) -> list[tuple[Hashable, Hashable]]:
    """Return the arcs that were wished for and are not in the network."""
    return [
        (names[parent], names[child])
        for child, (parents, node) in enumerate(zip(wanted, nodes, strict=True))
        for parent in parents
        if parent not in node.parents
    ]


def _n_cells(n_states: Sequence[int], child: int, parents: Parents) -> int:
    return math.prod(map(n_states.__getitem__, (child, *parents)))


def _cheapest_order(claims: list[_Claim], sizes: Sequence[float], max_cells: float) -> list[int]:
    """Return an elimination order that leaves room for the best of some sorted claims.

    A claim ties its parent to the family so far, as strongly as it gains. A variable's clique keeps
    its strongest ties that fit. The variable that loses least goes first, or else the smallest.
    """
    ties: list[dict[int, float]] = [{} for _ in sizes]
    families = [[child] for child in range(len(sizes))]

    def tie(a: int, b: int, strength: float) -> None:
        ties[a][b] = ties[b][a] = max(ties[a].get(b, 0.0), strength)

    def clique(variable: int) -> tuple[float, float, int, list[int]]:
        lost, n_cells, kept = 0.0, sizes[variable], []
        for other in sorted(ties[variable], key=ties[variable].__getitem__, reverse=True):
            if n_cells * sizes[other] <= max_cells:
                n_cells *= sizes[other]
                kept.append(other)
            else:
                lost += ties[variable][other]
        return lost, n_cells, variable, kept

    if max_cells == math.inf:
        return list(range(len(sizes)))
    for loss, child, parent in claims:
        for member in families[child]:
            tie(member, parent, -loss)
        families[child].append(parent)
    order, left = [], {variable: clique(variable) for variable in range(len(sizes))}
    while left:
        *_, variable, kept = min(left.values())
        order.append(variable)
        del left[variable]
        for a, b in combinations(kept, 2):
            tie(a, b, min(ties[variable][a], ties[variable][b]))
        for other in ties[variable]:
            del ties[other][variable]
            left[other] = clique(other)
    return order
