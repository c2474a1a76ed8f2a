"""Greedy leaf merging: Borgelt and Kruse's way to learn a decision graph.

Start with one leaf for each observed parent configuration. Merge the two leaves whose merger raises
the measure most, until none raises it. Two leaves with equal distributions also merge if the
measure does not fall. Among mergers that are equally good up to rounding, the first in
lexicographic order wins. The data is never read again.

*Unrestricted* merging considers any two leaves. *Levelwise* merging starts with leaves that differ
in the last parent only, and climbs one parent up whenever no merger is left.
"""

from typing import Literal, get_args

import numpy as np

from pgmpy_local._typing import Ints
from pgmpy_local.data import Counts
from pgmpy_local.leaves import dirichlet
from pgmpy_local.leaves.mergers import merger_for
from pgmpy_local.leaves.partition import Leaves
from pgmpy_local.measures import Family, Measure

Merging = Literal["unrestricted", "levelwise"]
MERGING_ORDERS = get_args(Merging)


def merge_leaves(
    observed: Counts, measure: Measure, family: Family, merging: Merging, n_apart: int = 0
) -> Leaves:
    """Pool observed configurations into leaves, but none that differ in the first `n_apart`."""
    levels = _levels(observed.configurations, merging, n_apart)
    if type(measure) in dirichlet.COMPILED and len(observed.table) <= dirichlet.MAX_LEAVES:
        return dirichlet.merge(observed.table, levels, measure, family)
    merger = merger_for(measure, observed.table, family)
    for groups in levels:
        merger.merge_within(groups)
    return merger.leaves()


def _levels(configurations: Ints, merging: Merging, n_apart: int) -> Ints:
    """Return a row for each round of merging, which numbers the groups that may merge within."""
    n_observed, n_parents = configurations.shape
    n_shared = range(n_parents - 1, n_apart - 1, -1) if merging == "levelwise" else [n_apart]
    levels = np.zeros((len(n_shared), n_observed), dtype=np.intp)
    for groups, n in zip(levels, n_shared, strict=True):
        if n:
            groups[1:] = np.diff(configurations[:, :n], axis=0).any(axis=1).cumsum()
    return levels
