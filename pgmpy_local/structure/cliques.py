"""Keeping a network small enough for exact inference.

Variable elimination builds one table for each variable that it sums out, over a *clique*: that
variable and its neighbours at the time. Small CPDs can still add up to cliques that no memory
holds. So we simulate elimination, smallest clique first. If it gets stuck at a *core* of variables
whose cliques are all too large, the weakest arcs that tie the core together go, and we try again.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache

from pgmpy_local._typing import Parents
from pgmpy_local._warn import warn
from pgmpy_local.elimination import plan_elimination
from pgmpy_local.structure.greedy import without

DEFAULT_MAX_CLIQUE_CELLS = 2**22

# Dropping a share of the core's arcs at once keeps the rounds few on wide data.
_SHARE_DROPPED = 0.02


def bound_cliques(
    parents: Sequence[Parents],
    *,
    required: Sequence[Parents],
    score: Callable[[int, Parents], float],
    names: Sequence[Hashable],
    n_states: Sequence[int],
    max_cells: int | None,
) -> list[Parents]:
    """Return each node's parents, less those that make a clique larger than `max_cells`."""
    if max_cells is None:
        return list(parents)
    score = cache(score)

    def loss(arc: tuple[int, int]) -> float:
        parent, child = arc
        return score(child, kept[child]) - score(child, without(kept[child], parent))

    kept = list(parents)
    core = stuck_core(kept, n_states, max_cells)
    if core and (required_core := stuck_core(required, n_states, max_cells)):
        node = max(required_core, key=lambda node: len(required[node]))
        raise ValueError(
            f"Node {names[node]!r} is too large: even with no optional arcs, inference needs a "
            f"table of {required_core[node]:,} cells for it, past max_clique_cells={max_cells:,}. "
            f"Raise that bound{', or require fewer edges' if any(required) else ''}."
        )
    while core:
        optional = [(p, c) for c in range(len(kept)) for p in kept[c] if p not in required[c]]
        binding = [
            (p, c) for p, c in optional if p in core and core.keys() & {c, *without(kept[c], p)}
        ]
        arcs = sorted(binding or optional, key=loss)
        weakest = arcs[: math.ceil(len(arcs) * _SHARE_DROPPED)]
        # One parent can stand in for another, so a node loses only its weakest in a round.
        for child, parent in {child: parent for parent, child in reversed(weakest)}.items():
            kept[child] = without(kept[child], parent)
        core = stuck_core(kept, n_states, max_cells)
    return kept


def report_removed(
    before: Sequence[Parents],
    after: Sequence[Parents],
    names: Sequence[Hashable],
    max_cells: int | None,
) -> list[tuple[Hashable, Hashable]]:
    """Return the arcs that the bound cost, and warn if there are any."""
    removed = [
        (names[parent], names[child])
        for child, parents in enumerate(before)
        for parent in parents
        if parent not in after[child]
    ]
    if removed:
        warn(
            f"To keep inference within max_clique_cells={max_cells:,}, the search removed "
            f"{len(removed):,} of {sum(map(len, before)):,} arcs; see removed_edges_. Pass "
            "max_clique_cells=None to keep them."
        )
    return removed


def stuck_core(
    parents: Sequence[Parents], n_states: Sequence[int], max_cells: int
) -> dict[int, int]:
    """Eliminate what fits in `max_cells`; return the variables left, with their cliques' cells."""
    families = [(child, *family) for child, family in enumerate(parents)]
    return plan_elimination(families, n_states, max_cells).core
