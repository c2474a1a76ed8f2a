"""Greedy leaf merging: Borgelt and Kruse's way to learn a decision graph.

Start with one leaf for each observed parent configuration. Merge the two leaves whose merger raises
the measure most, until none raises it. Two leaves with equal distributions also merge if the
measure does not fall. Among mergers that are equally good up to rounding, the first in
lexicographic order wins. A merger adds counts, or takes the maximum of degrees, so the data is
never read again. See Borgelt and Kruse, "Local structure learning in graphical models".

*Unrestricted* merging considers any two leaves. *Levelwise* merging starts with leaves that differ
in the last parent only, and climbs one parent up whenever no merger is left. *Annealing* goes on
from the result of unrestricted merging.
"""

from typing import Literal, get_args

import numpy as np

from pgmpy_local._options import Choice
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Counts, first_positions
from pgmpy_local.local import merge_kernels as kernels
from pgmpy_local.local.annealing import anneal
from pgmpy_local.local.cost_classes import merger_for
from pgmpy_local.local.partition import Leaves
from pgmpy_local.local.scoring import best_alpha
from pgmpy_local.measures import AdaptiveDirichlet, Family, Measure, PenalizedDirichlet
from pgmpy_local.measures.base import ROUNDING, has_formula, rounding_error
from pgmpy_local.measures.dirichlet import FlatDirichlet

Merging = Literal["unrestricted", "levelwise", "annealing"]
MERGING_RULE = Choice([*get_args(Merging), None])

_MOST_LEAVES_FOR_ONE_START = 32


def merge_leaves(
    observed: Counts, measure: Measure, family: Family, merging: Merging, n_apart: int = 0
) -> Leaves:
    """Pool observed configurations into leaves, but none that differ in the first `n_apart`."""
    table, levels = observed.table, _levels(observed.configurations, merging, n_apart)
    if isinstance(measure, AdaptiveDirichlet):  # Under one prior, mergers are independent.
        measure = PenalizedDirichlet(best_alpha(table))
    if merging == "annealing":
        greedy = merge_leaves(observed, measure, family, "unrestricted", n_apart)
        return _merge_further(
            anneal(observed, greedy, levels[0], measure, family), levels, measure, family
        )
    leaves = _merge(table, np.ones(len(table)), levels, measure, family)
    if (
        not isinstance(measure, PenalizedDirichlet)
        or merging != "unrestricted"
        or len(table) <= _MOST_LEAVES_FOR_ONE_START
        or len(leaves.counts) == len(table)
    ):
        return leaves

    # The partition prior favours large leaves, so among many small ones an early leaf can swallow
    # all the rest, however they differ. A second start lets the counts alone form leaves first.
    rough = _merge(table, np.ones(len(table)), levels, FlatDirichlet(measure.alpha), family)
    rival = _merge_further(rough, levels, measure, family)
    to_beat, value = (measure.value(x.counts, x.sizes, family) for x in (leaves, rival))
    return rival if value - to_beat > rounding_error(to_beat) else leaves


def _merge_further(leaves: Leaves, levels: Ints, measure: Measure, family: Family) -> Leaves:
    groups = levels.take(first_positions(leaves.leaf_of), axis=1)
    merged = _merge(leaves.counts, leaves.sizes, groups, measure, family)
    return merged._replace(leaf_of=merged.leaf_of[leaves.leaf_of])


def _merge(counts: Floats, sizes: Floats, levels: Ints, measure: Measure, family: Family) -> Leaves:
    if has_formula(measure, *kernels.COMPILED) and len(counts) <= kernels.MAX_KERNEL_LEAVES:
        prior = kernels.prior_of(measure, family)
        return Leaves(*kernels.merge(counts.copy(), sizes.copy(), levels, ROUNDING, *prior))
    return merger_for(measure, counts, sizes, family).merge(levels)


def _levels(configurations: Ints, merging: Merging, n_apart: int) -> Ints:
    """Return a row for each round of merging, which numbers the groups that may merge within."""
    n_observed, n_parents = configurations.shape
    n_shared = range(n_parents - 1, n_apart - 1, -1) if merging == "levelwise" else [n_apart]
    levels = np.zeros((len(n_shared), n_observed), dtype=np.intp)
    for groups, n in zip(levels, n_shared, strict=True):
        if n:
            groups[1:] = np.diff(configurations[:, :n], axis=0).any(axis=1).cumsum()
    return levels
