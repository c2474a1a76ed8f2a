"""Which arcs a search may, and must, choose."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import compress, groupby, pairwise

import numpy as np
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data import quoted, sorted_labels


class Constraints:
    """A variable order and pgmpy's `ExpertKnowledge`, checked and turned into column positions.

    Attributes
    ----------
    required
        Each variable's required parents, in the variables' order.
    """

    def __init__(
        self,
        names: Sequence[Hashable],
        *,
        order: Iterable[Hashable] | None,
        expert_knowledge: ExpertKnowledge | None,
        max_indegree: int | None,
    ) -> None:
        if not isinstance(expert_knowledge, ExpertKnowledge | None):
            raise TypeError("expert_knowledge must be a pgmpy.causal_discovery.ExpertKnowledge.")
        if isinstance(order, str | set | frozenset):
            raise TypeError(f"order must be a list of the columns, not a {type(order).__name__}.")
        self._names = names
        self._position = {name: position for position, name in enumerate(names)}
        tier_of = self._tiers([] if expert_knowledge is None else expert_knowledge.temporal_order)
        self._order = np.array(self._checked_order(order, tier_of), dtype=np.intp)
        self._rank = np.argsort(self._order)
        self._allowed = self._rank[:, None] > self._rank  # By child, then parent.
        self.required: list[Parents] = [()] * len(names)
        if expert_knowledge is not None:
            self._apply(expert_knowledge, max_indegree)

    def candidates(self, child: int) -> Ints:
        """Return the parents that `child` may have but need not, in order."""
        return self._order[self._allowed[child][self._order]]

    def isolate(self, variables: Ints) -> None:
        """Allow no arcs to or from `variables`, other than required ones."""
        self._allowed[variables, :] = self._allowed[:, variables] = False

    def _positions(self, names: Iterable[Hashable], source: str) -> list[int]:
        names = list(names)
        if unknown := [n for n in names if not (isinstance(n, Hashable) and n in self._position)]:
            listed = quoted(name for name, _ in groupby(sorted_labels(unknown)))
            raise ValueError(f"{source} names {listed}, but the data has no such column.")
        return [self._position[name] for name in names]

    def _arcs(
        self, edges: Iterable[tuple[Hashable, Hashable]], source: str
    ) -> set[tuple[int, int]]:
        ends = self._positions((end for tail, head in edges for end in (tail, head)), source)
        return set(zip(ends[::2], ends[1::2], strict=True))

    def _tiers(self, temporal_order: Iterable[Iterable[Hashable]]) -> dict[int, int]:
        return {
            variable: tier
            for tier, names in enumerate(temporal_order)
            for variable in self._positions(names, "temporal_order")
        }

    def _checked_order(
        self, names: Iterable[Hashable] | None, tier_of: dict[int, int]
    ) -> list[int]:
        variables = range(len(self._names))
        if names is None:
            by_tier = iter(sorted(tier_of, key=lambda variable: (tier_of[variable], variable)))
            return [next(by_tier) if variable in tier_of else variable for variable in variables]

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

    def _apply(self, knowledge: ExpertKnowledge, max_indegree: int | None) -> None:
        required = self._arcs(knowledge.required_edges, "required_edges")
        forbidden = self._arcs(knowledge.forbidden_edges, "forbidden_edges")
        space = self._arcs(knowledge.search_space, "search_space")
        conflicts = {
            "are also in forbidden_edges": required & forbidden,
            "are not in search_space": required - space if space else set(),
            "run against the variable order, which is set by order, temporal_order or else the "
            "columns": {(tail, head) for tail, head in required if not self._allowed[head, tail]},
        }
        for problem, arcs in conflicts.items():
            if arcs:
                listed = quoted(
                    (self._names[tail], self._names[head]) for tail, head in sorted(arcs)
                )
                raise ValueError(f"The required edges {listed} {problem}.")

        if space:
            in_space = np.zeros_like(self._allowed)
            for tail, head in space:
                in_space[head, tail] = True
            self._allowed &= in_space
        for tail, head in required | forbidden:
            self._allowed[head, tail] = False
        for tail, head in sorted(required, key=lambda arc: self._rank[arc[0]]):
            self.required[head] += (tail,)
        for name, parents in zip(self._names, self.required, strict=True):
            if max_indegree is not None and len(parents) > max_indegree:
                raise ValueError(
                    f"required_edges gives {name!r} {len(parents)} parents, but max_indegree "
                    f"is {max_indegree}."
                )
