"""Greedy leaf merging: Borgelt and Kruse's way to learn a decision graph.

Start with one leaf for each observed parent configuration. Merge the two leaves whose merger raises
the measure most, until none raises it. Two leaves with equal distributions also merge if the
measure does not fall. Among mergers that are equally good up to rounding, the first in
lexicographic order wins. A merger adds counts, or takes the maximum of degrees, so the data is
never read again. See Borgelt and Kruse, "Local structure learning in graphical models".

*Unrestricted* merging considers any two leaves. *Levelwise* merging starts with leaves that differ
in the last parent only, and climbs one parent up whenever no merger is left. The parents are in the
order in which they were chosen. *Annealing* goes on from the result of unrestricted merging.
"""

from typing import Literal, get_args

import numpy as np

from pgmpy_local._options import Choice
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Counts, first_positions
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.local.annealing import anneal
from pgmpy_local.local.cost_classes import merger_for
from pgmpy_local.local.dirichlet import best_alpha
from pgmpy_local.local.merge_kernels import is_compiled, merge_in_kernel
from pgmpy_local.local.partition import Leaves
from pgmpy_local.measures import AdaptiveDirichlet, Family, Measure, PenalizedDirichlet
from pgmpy_local.measures.base import rounding_error
from pgmpy_local.measures.dirichlet import FlatDirichlet

Merging = Literal["unrestricted", "levelwise", "annealing"]
MERGING_RULE = Choice([*get_args(Merging), None])

_MOST_LEAVES_FOR_ONE_START = 32
"""Up to here a second start gains less than a nat on average, and would double the time."""


def merge_leaves(
    observed: Counts, measure: Measure, family: Family, merging: Merging, n_apart: int = 0
) -> Leaves:
    """Pool observed configurations into leaves, but none that differ in the first `n_apart`."""
    table = observed.table
    levels = _levels(observed.configurations, merging, n_apart)
    if isinstance(measure, AdaptiveDirichlet):
        # Under the one prior that explains the plain table best, mergers are independent.
        measure = PenalizedDirichlet(best_alpha(table))

    if merging == "annealing":
        greedy = merge_leaves(observed, measure, family, "unrestricted", n_apart)
        annealed = anneal(observed, greedy, levels[0], measure, family)
        return _merge_further(annealed, levels, measure, family)

    sizes = np.ones(len(table))
    leaves = _merge(table, sizes, levels, measure, family)
    if not isinstance(measure, PenalizedDirichlet) or merging != "unrestricted":
        return leaves
    if len(table) <= _MOST_LEAVES_FOR_ONE_START or len(leaves.counts) == len(table):
        return leaves

    # The partition prior favours large leaves, so among many small ones an early leaf can swallow
    # all the rest, however they differ. A second start lets the counts alone form leaves first.
    rough = _merge(table, sizes, levels, FlatDirichlet(measure.alpha), family)
    second = _merge_further(rough, levels, measure, family)
    value = measure.value(leaves.counts, leaves.sizes, family)
    second_value = measure.value(second.counts, second.sizes, family)
    return second if second_value - value > rounding_error(value) else leaves


def _merge_further(leaves: Leaves, levels: Ints, measure: Measure, family: Family) -> Leaves:
    """Go on from leaves that pool several configurations already."""
    levels_of_leaves = levels.take(first_positions(leaves.leaf_of), axis=1)
    merged = _merge(leaves.counts, leaves.sizes, levels_of_leaves, measure, family)
    return merged._replace(leaf_of=merged.leaf_of[leaves.leaf_of])


def _merge(counts: Floats, sizes: Floats, levels: Ints, measure: Measure, family: Family) -> Leaves:
    # The kernel keeps the gain of every pair of leaves.
    if is_compiled(measure) and len(counts) ** 2 <= BATCH_CELLS:
        return merge_in_kernel(counts, sizes, levels, measure, family)
    return merger_for(measure, counts, sizes, family).merge(levels)


def _levels(configurations: Ints, merging: Merging, n_apart: int) -> Ints:
    """Return the group of each configuration in each round, of shape (n_rounds, n_observed).

    Only leaves of one group may merge. A group shares the states of some first parents, and the
    configurations are sorted, so its members are neighbours.
    """
    n_observed, n_parents = configurations.shape
    most_shared = n_parents - 1 if merging == "levelwise" else n_apart
    levels = np.zeros((most_shared - n_apart + 1, n_observed), dtype=np.intp)
    for level, groups in enumerate(levels):
        n_shared = most_shared - level
        if n_shared:
            starts_group = np.diff(configurations[:, :n_shared], axis=0).any(axis=1)
            groups[1:] = starts_group.cumsum()
    return levels
