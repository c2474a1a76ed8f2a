"""Growing a network within a budget, so that exact inference on it stays quick.

Small CPDs can still add up to `cliques` that no memory holds. So each node is first learned without
a budget, which gives the parents that it prefers, and what each gains. If all of that fits, it
stands. Otherwise the network starts from its required arcs, and parents claim room in the order of
their gains, across all nodes. A node that is refused one learns again from the candidates that
still fit, and its new parents claim room in their turn.
"""

import heapq
import math
from collections.abc import Mapping, Sequence
from itertools import chain, compress
from typing import Literal, Protocol, TypeVar

import numpy as np

from pgmpy_local._pgmpy import Arc
from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data import Schema
from pgmpy_local.data.limits import MAX_NETWORK_CELLS, check_network_size
from pgmpy_local.inference.planning import Plan, plan_elimination
from pgmpy_local.structure.cliques import Claim, Cliques, cheapest_order

MaxCliqueCells = int | Literal["auto"] | None

# Under "auto", the largest table of a query takes 32 MB.
_AUTO_CELLS = 2**22
# The budget ensures that a good elimination order exists, but pgmpy finds its own. That is the
# further from ours the more variables a clique has. So under "auto" a variable counts as so many
# times its states, and at most 15 binary ones fit.
_AUTO_PADDING = 4 / 3


class HasParents(Protocol):
    """A node, in whatever form its learner has."""

    @property
    def parents(self) -> Parents:
        """All its parents."""


N = TypeVar("N", bound=HasParents)


class NodeLearner(Protocol[N]):
    """A way to learn nodes, which the budget asks again when it refuses a parent."""

    def candidates(self, child: int) -> Ints:
        """Return the optional parents that a child may have."""

    def learn(self, child: int, candidates: Ints) -> N:
        """Return a child's best node with no optional parents but these."""

    def gains(self, child: int, node: N) -> Mapping[int, float]:
        """Return what each optional parent gains a child's node."""


def most_cells(max_clique_cells: MaxCliqueCells) -> float:
    """Return the most cells that the option allows any clique."""
    if max_clique_cells == "auto":
        return _AUTO_CELLS
    return max_clique_cells or math.inf


class Budget:
    """The room in one network's cliques and tables. Required arcs that pass it are refused.

    If it can, every clique keeps room for a `reserved` variable, which may become a parent later.
    """

    def __init__(
        self,
        schema: Schema,
        required: Sequence[Parents],
        max_clique_cells: MaxCliqueCells,
        max_network_cells: int = MAX_NETWORK_CELLS,
        reserved: int | None = None,
    ) -> None:
        check_sizes(schema, required)
        self._schema = schema
        self._max_cells = most_cells(max_clique_cells)
        self._max_network_cells = max_network_cells
        self._granted = list(required)
        self._refused: list[list[int]] = [[] for _ in required]
        # The factor by which each variable counts toward the cells of a clique.
        self._sizes: list[float] = schema.n_states.tolist()

        plan = self._plan(required, self._sizes)
        if plan.core:
            node = max(plan.core, key=lambda node: len(required[node]))
            remedy = ", or require fewer edges" if any(required) else ""
            raise ValueError(
                f"Node {schema.names[node]!r} is too large: even with no optional arcs, inference "
                f"needs a table of {plan.core[node]:,} cells for it, past max_clique_cells="
                f"{self._max_cells:,}. Raise that bound{remedy}."
            )
        self._elimination = plan.order  # One whose cliques hold all that is granted.
        if max_clique_cells == "auto":
            self._pad()
        self._reserved_states = math.inf
        if reserved is not None:
            self._reserve(reserved)

    def share(self, preferred: Sequence[N], learner: NodeLearner[N]) -> list[N]:
        """Return the nodes that the budget affords. Their arcs then count as required."""
        nodes = list(preferred)
        wanted = [node.parents for node in preferred]
        if not self._grant_all(wanted):
            self._grant_by_gain(nodes, learner)
        self._granted = [node.parents for node in nodes]
        for refused, parents, granted in zip(self._refused, wanted, self._granted, strict=True):
            refused += [parent for parent in parents if parent not in (*granted, *refused)]
        return nodes

    def with_room(self, children: Sequence[int]) -> list[int]:
        """Return the first so many children as there is room to give the reserved parent."""
        n_cells = np.array(_n_cells(self._schema, self._granted))[list(children)]
        n_added = n_cells.cumsum() * (self._reserved_states - 1)
        return list(compress(children, n_added <= self._room(self._granted)))

    def refused_arcs(self, nodes: Sequence[HasParents]) -> list[Arc]:
        """Return the arcs that were refused, and that these final nodes lack."""
        return [
            (self._schema.names[parent], self._schema.names[child])
            for child, node in enumerate(nodes)
            for parent in self._refused[child]
            if parent not in node.parents
        ]

    def _pad(self) -> None:
        """Let each variable count as more than its states, unless required arcs would not fit."""
        padded = [size * _AUTO_PADDING if size > 1 else 1 for size in self._sizes]
        plan = self._plan(self._granted, padded)
        if not plan.core:
            self._sizes = padded
            self._elimination = plan.order

    def _reserve(self, variable: int) -> None:
        """Charge every clique for a variable, if each of the others still fits."""
        max_cells = self._max_cells / self._sizes[variable]
        sizes = self._sizes.copy()
        sizes[variable] = 1
        if max(sizes) <= max_cells:
            self._sizes = sizes
            self._max_cells = max_cells
            self._reserved_states = self._schema.n_states.item(variable)

    def _grant_all(self, wanted: Sequence[Parents]) -> bool:
        """Say whether all that is wanted fits, and if so adopt its elimination order."""
        if self._room(wanted) < 0:
            return False
        plan = self._plan(wanted, self._sizes)
        if plan.core:
            return False
        self._elimination = plan.order
        return True

    def _grant_by_gain(self, nodes: list[N], learner: NodeLearner[N]) -> None:
        """Go through the claims, the best first, and replace the nodes that are refused one."""
        n_states = self._schema.n_states
        granted = self._granted.copy()
        room = self._room(granted)

        def claims(child: int) -> list[Claim]:
            gains = learner.gains(child, nodes[child])
            parents = [parent for parent in gains if parent not in granted[child]]
            return sorted(Claim(-gains[parent], child, parent) for parent in parents)

        # The queue holds each node's best claim. Its others wait, since a refusal replaces them.
        waiting = [claims(child) for child in range(len(nodes))]
        cliques = self._cliques(sorted(chain.from_iterable(waiting)))
        queue = sorted(own.pop(0) for own in waiting if own)
        candidates: dict[int, Ints] = {}
        while queue:
            _, child, parent = heapq.heappop(queue)
            family = (child, *granted[child])
            n_cells = self._schema.n_configurations(family)
            if n_cells * (n_states.item(parent) - 1) <= room and cliques.add((*family, parent)):
                granted[child] += (parent,)
            else:
                if child not in candidates:
                    candidates[child] = learner.candidates(child)
                others = candidates[child]
                fits = cliques.fit(family, others) & (n_cells * (n_states[others] - 1) <= room)
                candidates[child] = others[fits | np.isin(others, family)]
                nodes[child] = learner.learn(child, candidates[child])
                granted[child] = tuple(p for p in granted[child] if p in nodes[child].parents)
                waiting[child] = claims(child)
            room -= self._schema.n_configurations((child, *granted[child])) - n_cells
            if waiting[child]:
                heapq.heappush(queue, waiting[child].pop(0))

    def _cliques(self, claims: list[Claim]) -> Cliques:
        """Return the cliques of the arcs granted so far, under an order that suits the claims."""
        certain = [
            Claim(-math.inf, child, parent)
            for child, parents in enumerate(self._granted)
            for parent in parents
        ]
        cheapest = cheapest_order(certain + claims, self._sizes, self._max_cells)
        for order in cheapest, self._elimination:  # The second is known to hold them.
            cliques = Cliques(order, self._sizes, self._max_cells)
            if all(cliques.add((child, *parents)) for child, parents in enumerate(self._granted)):
                self._elimination = order
                break
        return cliques

    def _room(self, parents: Sequence[Parents]) -> int:
        """Return how many more cells the CPDs may have, given each variable's parents."""
        return self._max_network_cells - sum(_n_cells(self._schema, parents))

    def _plan(self, parents: Sequence[Parents], sizes: Sequence[float]) -> Plan:
        """Return an elimination order. Its `core` is what could not be eliminated."""
        fits_without_arcs = not any(parents) and max(sizes, default=0) <= self._max_cells
        if self._max_cells == math.inf or fits_without_arcs:  # Then any order serves.
            return Plan(list(range(len(parents))), 0, {})
        families = [(child, *own) for child, own in enumerate(parents)]
        return plan_elimination(families, sizes, self._max_cells)


def check_required(
    schema: Schema, required: Sequence[Parents], max_clique_cells: MaxCliqueCells
) -> None:
    """Refuse required arcs that pass the budget, before any time is spent on a search."""
    Budget(schema, required, max_clique_cells)


def check_sizes(schema: Schema, parents: Sequence[Parents]) -> None:
    """Given each variable's parents, refuse dense tables that would be too large to build."""
    check_network_size(schema.names, _n_cells(schema, parents))


def _n_cells(schema: Schema, parents: Sequence[Parents]) -> list[int]:
    return [schema.n_configurations((child, *own)) for child, own in enumerate(parents)]
