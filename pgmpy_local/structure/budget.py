"""Growing a network within a budget, so that exact inference on it stays quick.

Small CPDs can still add up to cliques that no memory holds. So each node first says which parents
it would like, and what each would gain. If all of that fits, it stands. Otherwise the network
starts from its required arcs, and parents claim room in the order of their gains, across all nodes.
A node that is refused one learns again from the candidates that still fit, and takes its next best.

Variable elimination builds one table for each variable that it sums out, over a *clique*: that
variable and its neighbours at the time. A family lies in the clique of its member that goes first.
What is left of a clique when its variable is gone lies, in turn, in the clique of the member that
goes next. So a new parent is passed along that chain, until it changes nothing.
"""

import heapq
import math
from collections.abc import Mapping, Sequence
from itertools import combinations, compress
from typing import Literal, NamedTuple, Protocol, TypeVar

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._pgmpy import Arc
from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import Schema
from pgmpy_local.data.limits import MAX_NETWORK_CELLS, check_network_size
from pgmpy_local.inference.planning import Plan, plan_elimination

MaxCliqueCells = int | Literal["auto"] | None

AUTO_CELLS = 2**22
# pgmpy finds its own elimination order, which is the further from ours the more variables a clique
# has. So under "auto" a variable counts as so many times its states: at most 15 binary ones fit.
_AUTO_PADDING = 4 / 3

_END = np.iinfo(np.intp).max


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


class _Claim(NamedTuple):
    loss: float  # Minus the gain, so that the best comes first.
    child: int
    parent: int


def most_cells(max_clique_cells: MaxCliqueCells) -> float:
    """Return the most cells that the option allows any clique."""
    return AUTO_CELLS if max_clique_cells == "auto" else max_clique_cells or math.inf


class Cliques:
    """The cliques of an elimination order, none of which may pass `max_cells`.

    >>> cliques = Cliques([0, 1, 2], n_states=[2, 2, 3], max_cells=6)
    >>> cliques.add((0, 1)), cliques.add((0, 2)), cliques.add((1, 2))
    (True, False, True)
    """

    def __init__(self, order: Sequence[int], n_states: Sequence[float], max_cells: float) -> None:
        # The kernel knows a variable by its turn. One with a single state enlarges no clique.
        self._n_states, self._max_cells = np.take(n_states, order).astype(float), float(max_cells)
        self._turn = np.where(np.greater(n_states, 1), np.argsort(order), _END)
        width = int(min(len(order), math.log2(max_cells))) + 2
        self._members = np.full((len(order), width), _END)  # In ascending order.
        self._members[:, 0] = range(len(order))

    def fit(self, family: Parents, candidates: Ints) -> Bools:
        """Say which candidates could join a family, each on its own."""
        return self._pass_on(family, candidates, keep=False)

    def add(self, family: Parents) -> bool:
        """Add a family if it fits, and say whether it did."""
        last = np.array(family[-1:], dtype=np.intp)
        return bool(self.fit(family[:-1], last)[0] and self._pass_on(family[:-1], last, True)[0])

    def _pass_on(self, family: Parents, candidates: Ints, keep: bool) -> Bools:
        turns = np.sort(np.append(self._turn[list(family)], _END))
        return _pass_on(
            self._members, self._n_states, self._max_cells, turns, self._turn[candidates], keep
        )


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
        names, n_states = schema.names, schema.n_states.tolist()
        self._schema, self._max_cells = schema, most_cells(max_clique_cells)
        self._max_network_cells = max_network_cells
        self._sizes: Sequence[float] = n_states
        self._refused: list[list[int]] = [[] for _ in required]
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
        self._held, self._elimination, self._reserved_states = list(required), plan.order, math.inf
        if reserved is not None:
            sizes, max_cells = list(self._sizes), self._max_cells / self._sizes[reserved]
            sizes[reserved] = 1
            if max(sizes) <= max_cells:
                self._sizes, self._max_cells, self._reserved_states = (
                    sizes,
                    max_cells,
                    n_states[reserved],
                )

    def share(self, wishes: Sequence[N], learner: NodeLearner[N]) -> list[N]:
        """Return the nodes that the budget affords. Their arcs then count as required."""
        nodes, wanted = list(wishes), [wish.parents for wish in wishes]
        if self._room(wanted) < 0 or (plan := self._plan(wanted)).core:
            self._grant(nodes, learner)
        else:
            self._elimination = plan.order
        self._held = [node.parents for node in nodes]
        for refused, parents, held in zip(self._refused, wanted, self._held, strict=True):
            refused += [parent for parent in parents if parent not in (*held, *refused)]
        return nodes

    def with_room(self, children: Sequence[int]) -> list[int]:
        """Return the first so many children as there is room to give the reserved parent."""
        n_cells = np.array(_n_cells(self._schema, self._held))[list(children)]
        is_afforded = n_cells.cumsum() * (self._reserved_states - 1) <= self._room(self._held)
        return list(compress(children, is_afforded))

    def refused_arcs(self, nodes: Sequence[HasParents]) -> list[Arc]:
        """Return the arcs that were refused, and that these final nodes lack."""
        return [
            (self._schema.names[parent], self._schema.names[child])
            for child, node in enumerate(nodes)
            for parent in self._refused[child]
            if parent not in node.parents
        ]

    def _grant(self, nodes: list[N], learner: NodeLearner[N]) -> None:
        """Go through the claims, the best first, and replace the nodes that are refused one."""
        held, room, n_states = self._held.copy(), self._room(self._held), self._schema.n_states

        def claims(child: int) -> list[_Claim]:
            own = learner.gains(child, nodes[child])
            return sorted(_Claim(-own[p], child, p) for p in own if p not in held[child])

        waiting = [claims(child) for child in range(len(nodes))]
        cliques = self._cliques(sorted(claim for own in waiting for claim in own))
        queue, still_open = sorted(own.pop(0) for own in waiting if own), dict[int, Ints]()
        while queue:
            _, child, parent = heapq.heappop(queue)
            n_cells = self._schema.n_configurations(family := (child, *held[child]))
            if n_cells * (n_states.item(parent) - 1) <= room and cliques.add((*family, parent)):
                held[child] += (parent,)
            else:
                others = still_open[child] if child in still_open else learner.candidates(child)
                fits = cliques.fit(family, others) & (n_cells * (n_states[others] - 1) <= room)
                still_open[child] = others[fits | np.isin(others, family)]
                nodes[child] = learner.learn(child, still_open[child])
                held[child] = tuple(p for p in held[child] if p in nodes[child].parents)
                waiting[child] = claims(child)
            room -= self._schema.n_configurations((child, *held[child])) - n_cells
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
        return self._max_network_cells - sum(_n_cells(self._schema, parents))

    def _plan(self, parents: Sequence[Parents]) -> Plan:
        if self._max_cells == math.inf:
            return Plan(list(range(len(parents))), 0, {})
        families = [(child, *own) for child, own in enumerate(parents)]
        return plan_elimination(families, self._sizes, self._max_cells)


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


@kernel
def _pass_on(
    members: Ints, n_states: Floats, max_cells: float, family: Ints, candidates: Ints, keep: bool
) -> Bools:
    """Follow the family with each candidate along its chain. Sets are sorted, and end in `_END`."""
    fits, room = np.empty(len(candidates), np.bool_), 2 * members.shape[1] + len(family)
    passed, clique, one = np.empty(room, np.intp), np.empty(room, np.intp), np.full(2, _END)
    for i, candidate in enumerate(candidates):
        one[0], fits[i] = candidate, True
        _unite(family, one, passed)
        while passed[0] != _END:
            first = passed[0]
            size, n_cells = _unite(members[first], passed, clique), 1.0
            for place in range(size):
                n_cells *= n_states[clique[place]]
            fits[i] = n_cells <= max_cells
            if not fits[i] or members[first, size - 1] != _END:
                break
            for place in range(size):
                passed[place] = clique[place + 1]
                if keep:
                    members[first, place] = clique[place]
    return fits


@kernel
def _unite(first: Ints, second: Ints, union: Ints) -> int:
    """Write the union of two sets, and return its size."""
    i = j = size = 0
    while min(first[i], second[j]) != _END:
        union[size] = least = min(first[i], second[j])
        i, j, size = i + (first[i] == least), j + (second[j] == least), size + 1
    union[size] = _END
    return size
