"""Decision-graph CPDs for a structure that tests have chosen."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._typing import Parents
from pgmpy_local._warn import warn
from pgmpy_local.bayesian.families import CountFamilies
from pgmpy_local.data import Dataset
from pgmpy_local.measures import AdaptiveDirichlet
from pgmpy_local.structure import Budget, MaxCliqueCells, forward_gains, refused_arcs


class _Node(NamedTuple):
    parents: Parents


def fit_discrete(
    data: Dataset,
    parents: list[Parents],
    required: Sequence[Parents],
    score: Callable[[int, Parents], float],
    max_clique_cells: MaxCliqueCells,
) -> tuple[DiscreteBayesianNetwork, list[Parents], list[tuple[Hashable, Hashable]]]:
    """Return the network within the clique bound, its parents, and the arcs that the bound cost."""
    nodes = Budget(data.names, data.n_states, required, max_clique_cells).share(
        [_Node(own) for own in parents],
        candidates=lambda c: np.array([p for p in parents[c] if p not in required[c]], np.intp),
        gains=lambda child, node: forward_gains(score, child, required[child], node.parents),
        relearn=lambda c, left: _Node(tuple(p for p in parents[c] if p in (*required[c], *left))),
    )
    # These arcs passed a test, so to leave one out changes a finding and not only the fit.
    if removed := refused_arcs(data.names, parents, nodes):
        warn(
            f"To keep inference within max_clique_cells={max_clique_cells!r}, the search removed "
            f"{len(removed):,} of {sum(map(len, parents)):,} arcs; see removed_edges_. Pass "
            "max_clique_cells=None to keep them."
        )
    families = CountFamilies(data, AdaptiveDirichlet(), "unrestricted")
    kept = [node.parents for node in nodes]
    families.check_sizes(kept)
    fitted = (families.fit_chosen(*family) for family in enumerate(kept))
    return families.network([families.conditional(family) for family in fitted]), kept, removed
