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


def merge_leaves(observed: Counts, measure: Measure, family: Family, merging: Merging) -> Leaves:
    """Pool a family's observed configurations into leaves."""
    levels = _levels(observed.configurations, merging)
    if type(measure) in dirichlet.COMPILED and len(observed.table) <= dirichlet.MAX_LEAVES:
        return dirichlet.merge(observed.table, levels, measure, family)
    merger = merger_for(measure, observed.table, family)
    for groups in levels:
        merger.merge_within(groups)
    return merger.leaves()


def _levels(configurations: Ints, merging: Merging) -> Ints:
    """Return a row for each round of merging, which numbers the groups that may merge within."""
    n_observed, n_parents = configurations.shape
    if merging == "unrestricted":
        return np.zeros((1, n_observed), dtype=np.intp)
    levels = np.zeros((n_parents, n_observed), dtype=np.intp)
    prefix_changes = np.logical_or.accumulate(configurations[1:] != configurations[:-1], axis=1)
    levels[:-1, 1:] = prefix_changes.cumsum(axis=0).T[:-1][::-1]
    return levels
