"""Which arcs a search may, and must, choose."""

import copy
import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import compress, groupby, pairwise, product
from typing import Self

import networkx as nx
import numpy as np
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge
from scipy.sparse.csgraph import connected_components

from pgmpy_local._pgmpy import Arc, Knowledge, read_knowledge
from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data import quoted
from pgmpy_local.data.binning import Aims
from pgmpy_local.data.frames import check_columns
from pgmpy_local.structure.budget import MaxCliqueCells, most_cells
from pgmpy_local.structure.start import Arcs, order_along, read_start


class Constraints:
    """pgmpy's `ExpertKnowledge` and perhaps an order, checked and turned into column positions.

    The `isolated` variables get no arcs other than required ones. If the names end in a hidden
    class, that gets no parents, and a search space that does not name it leaves its arcs open.
    The `root_nodes` join any that the knowledge has. A `start_dag` binds no search, but is kept
    here since every stage that chooses arcs should hear of it.

    Attributes
    ----------
    required
        Each variable's required parents, in the variables' order.
    max_indegree
        The most parents of a node, which may be infinite.
    """

    def __init__(
        self,
        names: Sequence[Hashable],
        expert_knowledge: ExpertKnowledge | None = None,
        max_indegree: int | None = None,
        isolated: Iterable[int] = (),
        ends_in_class: bool = False,
        *,
        root_nodes: Collection[Hashable] = (),
        start_dag: DAG | None = None,
    ) -> None:
        self._names = names
        self._position = {name: position for position, name in enumerate(names)}
        self._order = np.arange(len(names))
        self._allowed = ~np.eye(len(names), dtype=bool)  # Indexed [child, parent].
        self._tier_of: dict[int, int] = {}
        self._precedences: Sequence[tuple[int, int]] = ()
        self._roots: list[int] = []
        self._start = [] if start_dag is None else read_start(start_dag, self._position)
        self.required: list[Parents] = [()] * len(names)
        self.max_indegree = math.inf if max_indegree is None else max_indegree
        if expert_knowledge is not None or root_nodes:
            knowledge = read_knowledge(
                ExpertKnowledge() if expert_knowledge is None else expert_knowledge
            )
            knowledge = knowledge._replace(root_nodes=[*knowledge.root_nodes, *root_nodes])
            _check_tiers(knowledge, names)
            self._apply(_around_class(knowledge, names) if ends_in_class else knowledge)
        if ends_in_class:
            self._allowed[-1] = False
        for variable in isolated:
            self._allowed[variable, :] = self._allowed[:, variable] = False

    @property
    def order(self) -> list[Hashable]:
        """The columns, in the order that the arcs follow if there is one."""
        return [self._names[variable] for variable in self._order.tolist()]

    def start_arcs(self) -> Arcs:
        """Return the arcs of the `start_dag` that are candidates."""
        return [(tail, head) for tail, head in self._start if self._allowed[head, tail]]

    def candidates(self, child: int) -> Ints:
        """Return the parents that `child` may have but need not, in order."""
        return self._order[self._allowed[child][self._order]]

    def allows(self, parent: int, child: int) -> bool:
        """Say whether an arc is a candidate or required."""
        return bool(self._allowed[child, parent]) or parent in self.required[child]

    def along(self, order: Iterable[Hashable] | None) -> Self:
        """Return a copy that allows only arcs along an order, by default `_default_order`."""
        if isinstance(order, str | set | frozenset | Iterator):  # An iterator would be used up.
            kind = "an iterator" if isinstance(order, Iterator) else f"a {type(order).__name__}"
            raise TypeError(f"order must be a list of the columns, not {kind}.")
        along = copy.copy(self)
        along._order = np.array(self._checked_order(order), dtype=np.intp)
        rank = np.argsort(along._order)
        self._refuse(
            {(tail, head) for tail, head in self.required_arcs() if rank[tail] > rank[head]},
            "run against the variable order, which is set by order, temporal_order or else the "
            "columns",
        )
        along._allowed = self._allowed & (rank[:, None] > rank)
        along.required = [tuple(sorted(parents, key=rank.item)) for parents in self.required]
        return along

    def along_positions(self, order: Iterable[int]) -> Self:
        """Return a copy that allows only arcs along an order of the variables' positions."""
        return self.along([self._names[variable] for variable in order])

    def with_precedences(self, pairs: Sequence[tuple[int, int]]) -> Self:
        """Return a copy whose orders have the first of each pair before the second."""
        ordered = copy.copy(self)
        ordered._precedences = pairs
        ordered._allowed = self._allowed.copy()
        for earlier, later in pairs:
            ordered._allowed[earlier, later] = False
        return ordered

    def among(self, pairs: Iterable[tuple[int, int]]) -> Self:
        """Return a copy that allows no optional arcs but between these pairs."""
        is_pair = np.zeros_like(self._allowed)
        for a, b in pairs:
            is_pair[a, b] = is_pair[b, a] = True
        among = copy.copy(self)
        among._allowed = self._allowed & is_pair
        return among

    def without_last(self) -> Self:
        """Return the constraints among all variables but the last."""
        last = len(self._names) - 1
        fewer = copy.copy(self)
        fewer._names = self._names[:-1]
        fewer._allowed = self._allowed[:-1, :-1]
        fewer._position = {name: position for position, name in enumerate(fewer._names)}
        fewer._order = self._order[self._order != last]
        fewer._tier_of = {v: tier for v, tier in self._tier_of.items() if v != last}
        fewer._roots = [root for root in self._roots if root != last]
        fewer._start = [arc for arc in self._start if last not in arc]
        fewer.required = [tuple(p for p in own if p != last) for own in self.required[:-1]]
        return fewer

    def precedence(self) -> nx.DiGraph:
        """Return a graph with an arc wherever one variable has to come before another.

        That includes each allowed arc that lies on no cycle, since an order gains nothing by
        running against it.
        """
        graph = nx.DiGraph()
        graph.add_edges_from([*self.required_arcs(), *self._precedences])
        graph.add_nodes_from(range(len(self._names)))
        tiers = groupby(sorted(self._tier_of, key=self._tier_of.__getitem__), self._tier_of.get)
        for earlier, later in pairwise([list(tier) for _, tier in tiers]):
            graph.add_edges_from(product(earlier, later))
        arcs = list(graph.edges)
        if arcs and not nx.is_directed_acyclic_graph(graph):
            cycle = quoted(self._names[tail] for tail, _ in nx.find_cycle(graph))
            raise ValueError(f"required_edges and temporal_order form a cycle through {cycle}.")
        is_arc = self._allowed.T.copy()
        for arc in arcs:
            is_arc[arc] = True
        if (is_arc != is_arc.T).any():
            _, component = connected_components(is_arc, connection="strong")
            graph.add_edges_from(np.argwhere(is_arc & (component[:, None] != component)).tolist())
        return graph

    def required_arcs(self) -> list[tuple[int, int]]:
        """Return the positions of each required arc's tail and head."""
        return [(tail, head) for head, tails in enumerate(self.required) for tail in tails]

    def _refuse(self, required: set[tuple[int, int]], problem: str) -> None:
        if required:
            listed = quoted((self._names[a], self._names[b]) for a, b in sorted(required))
            raise ValueError(f"The required edges {listed} {problem}.")

    def _positions(self, names: Iterable[Hashable], source: str) -> list[int]:
        names = list(names)
        check_columns(source, names, self._position)
        return [self._position[name] for name in names]

    def _arcs(self, edges: Iterable[Arc], source: str) -> set[tuple[int, int]]:
        ends = self._positions((end for tail, head in edges for end in (tail, head)), source)
        return set(zip(ends[::2], ends[1::2], strict=True))

    def _default_order(self) -> list[int]:
        """Return the columns' order, changed as tiers, roots and the start ask."""
        tier_of = self._tier_of
        # Columns in no tier keep their places, and the others share the rest.
        by_tier = iter(sorted(tier_of, key=lambda variable: (tier_of[variable], variable)))
        order = [next(by_tier) if v in tier_of else v for v in range(len(self._names))]

        # A root could be joined to nothing that came before it, so it goes as early as it may.
        for root in sorted(set(self._roots), reverse=True):
            order.remove(root)
            own_tier = tier_of.get(root, -math.inf)
            earlier = [
                place for place, v in enumerate(order) if tier_of.get(v, math.inf) < own_tier
            ]
            order.insert(max(earlier, default=-1) + 1, root)
        if self._start:
            return order_along(self.precedence(), self.start_arcs(), near=order)
        return order

    def _checked_order(self, names: Iterable[Hashable] | None) -> list[int]:
        if names is None:
            return self._default_order()
        variables = range(len(self._names))
        tier_of = self._tier_of

        order = self._positions(names, "order")
        uses = np.bincount(np.array(order, dtype=np.intp), minlength=len(variables))
        for problem, culprits in ("repeats", uses > 1), ("leaves out", uses == 0):
            if culprits.any():
                listed = quoted(compress(self._names, culprits))
                raise ValueError(f"order must list every column once, but {problem} {listed}.")
        for early, late in pairwise(variable for variable in order if variable in tier_of):
            if tier_of[early] > tier_of[late]:
                raise ValueError(
                    f"order puts {self._names[early]!r} before {self._names[late]!r}, but "
                    "temporal_order puts it after. Change one of them."
                )
        return order

    def _apply(self, knowledge: Knowledge) -> None:
        required = self._arcs(knowledge.required_edges, "required_edges")
        forbidden = self._arcs(knowledge.forbidden_edges, "forbidden_edges")
        space = self._arcs(knowledge.search_space, "search_space")
        roots = self._positions(knowledge.root_nodes, "root_nodes")
        in_tiers = self._positions(knowledge.tiers, "temporal_order")
        self._tier_of = dict(zip(in_tiers, knowledge.tiers.values(), strict=True))
        tiers = np.array([self._tier_of.get(variable, np.nan) for variable in self._order.tolist()])
        # A column in no tier has NaN, which is neither before nor after any other.
        self._allowed &= ~(tiers[:, None] < tiers)

        self._refuse(required & forbidden, "are also in forbidden_edges")
        self._refuse(required - space if space else set(), "are not in search_space")
        self._refuse({(tail, head) for tail, head in required if tail == head}, "are loops")
        backward = {(tail, head) for tail, head in required if not self._allowed[head, tail]}
        self._refuse(backward, "run against temporal_order")
        self._refuse({(tail, head) for tail, head in required if head in roots}, "enter root_nodes")

        self._roots = roots
        self._allowed[roots] = False
        if space:
            in_space = np.zeros_like(self._allowed)
            for tail, head in space:
                in_space[head, tail] = True
            self._allowed &= in_space
        for tail, head in required | forbidden:
            self._allowed[head, tail] = False
        for tail, head in sorted(required):
            self.required[head] += (tail,)
        for name, parents in zip(self._names, self.required, strict=True):
            if len(parents) > self.max_indegree:
                raise ValueError(
                    f"required_edges gives {name!r} {len(parents)} parents, but max_indegree "
                    f"is {self.max_indegree}."
                )


def aims_of(expert_knowledge: ExpertKnowledge | None, max_clique_cells: MaxCliqueCells) -> Aims:
    """Have the ends of required arcs get enough bins to carry an effect, within the budget."""
    arcs = [] if expert_knowledge is None else list(read_knowledge(expert_knowledge).required_edges)
    return Aims(arcs=arcs, max_cells=most_cells(max_clique_cells))


def _check_tiers(knowledge: Knowledge, names: Sequence[Hashable]) -> None:
    """Refuse a lone tier. It could mean causes or outcomes, and by itself it orders nothing."""
    tiers = knowledge.tiers
    check_columns("temporal_order", list(tiers), set(names))
    if len(set(tiers.values())) == 1 and len(tiers) < len(names):
        raise ValueError(
            f"temporal_order has only the tier of {quoted(tiers)}, so it orders nothing: a column "
            "that is in no tier may come before or after it. List the other columns in a tier too, "
            "as in temporal_order=[first, [name for name in data if name not in first]]."
        )


def _around_class(knowledge: Knowledge, names: Sequence[Hashable]) -> Knowledge:
    """Take the last variable out of any tiers, and open any search space to its arcs."""
    *columns, latent = names
    space = list(knowledge.search_space)
    if space and not any(latent in arc for arc in space):
        space += [(latent, name) for name in columns]
    tiers = {name: tier for name, tier in knowledge.tiers.items() if name != latent}
    into = [arc for arc in knowledge.required_edges if arc[1] == latent]
    if into:
        raise ValueError(
            f"The class has no parents, so the edges {quoted(into)} cannot be required."
        )
    return knowledge._replace(search_space=space, tiers=tiers)
