"""What was known of the arcs' directions before any row was seen.

Rows alone cannot tell `a -> b` from `b -> a`. A learned graph therefore remembers which directions
it was given, so that its other arcs can be told from those. A network of time steps also remembers
which nodes it had to order by their names, so that no intervention rests on that.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local._pgmpy import Arc, read_knowledge
from pgmpy_local.data import quoted


@dataclass(frozen=True, eq=False)
class KnownDirections:
    """Expert knowledge, an order or time, by the nodes' labels. It never changes.

    Attributes
    ----------
    tiers
        The tier of some nodes. No arc leads to an earlier tier.
    search_space
        The only arcs that are allowed, unless it is empty.
    unordered
        For some nodes, those of their time step that move with them, and may come before or after.
        One that was summed out stays listed, since its effects are still in the network.
    """

    tiers: Mapping[Hashable, int] = field(default_factory=dict)
    required: frozenset[Arc] = frozenset()
    forbidden: frozenset[Arc] = frozenset()
    search_space: frozenset[Arc] = frozenset()
    roots: frozenset[Hashable] = frozenset()
    unordered: Mapping[Hashable, Sequence[Hashable]] = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"unordered": {}} | state)  # A pickle of release 0.4.0 lacks it.

    @classmethod
    def of(cls, expert_knowledge: ExpertKnowledge | None) -> Self:
        """Take a copy of pgmpy's knowledge, which its owner may change later."""
        if expert_knowledge is None:
            return cls()
        knowledge = read_knowledge(expert_knowledge)
        return cls(
            tiers=dict(knowledge.tiers),
            required=_as_arcs(knowledge.required_edges),
            forbidden=_as_arcs(knowledge.forbidden_edges),
            search_space=_as_arcs(knowledge.search_space),
            roots=frozenset(knowledge.root_nodes),
        )

    def along(self, order: Iterable[Hashable]) -> Self:
        """Return a copy in which each node has a tier of its own."""
        return replace(self, tiers={node: place for place, node in enumerate(order)})

    def with_roots(self, nodes: Iterable[Hashable]) -> Self:
        """Return a copy in which these nodes have no parents either."""
        return replace(self, roots=self.roots.union(nodes))

    def after_setting(self, nodes: Collection[Hashable]) -> Self:
        """Return what holds once the arcs into some nodes are cut, if that can be answered."""
        self.check_intervention(nodes)
        # They now have no parents, so their order no longer matters.
        rest = {node: others for node, others in self.unordered.items() if node not in nodes}
        return self if len(rest) == len(self.unordered) else replace(self, unordered=rest)

    def check_intervention(self, nodes: Collection[Hashable]) -> None:
        """Refuse to set nodes if the effect depends on an order that nobody gave."""
        chosen = set(nodes)
        for node in nodes:
            if others := [other for other in self.unordered.get(node, ()) if other not in chosen]:
                raise ValueError(
                    f"The effect of setting {node!r} depends on whether it comes before or after "
                    f"{quoted(others)} within a step, which data cannot tell. Give GrangerSearch "
                    "the same_step_order, or set those nodes too."
                )

    def rules_out(self, tail: Hashable, head: Hashable) -> bool:
        """Say whether there can be no arc from `tail` to `head`."""
        if (head, tail) in self.required or (tail, head) in self.forbidden or head in self.roots:
            return True
        if self.search_space and (tail, head) not in self.search_space:
            return True
        return self.is_later(tail, head)

    def is_later(self, node: Hashable, other: Hashable) -> bool:
        """Say whether a node comes after another: by their tiers, or else since that is a root."""
        tiers = self.tiers
        if node in tiers and other in tiers and tiers[node] != tiers[other]:
            return tiers[node] > tiers[other]
        return other in self.roots and node not in self.roots


def _as_arcs(edges: Iterable[Arc]) -> frozenset[Arc]:
    return frozenset((tail, head) for tail, head in edges)
