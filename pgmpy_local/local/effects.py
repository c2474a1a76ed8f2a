"""Keeping the effects of the parents that the user gave.

Leaves are chosen and smoothed to predict well. That shrinks every effect, and drops one that is
modest in each context, however clear it is over all of them. But a user who names a parent means
to ask about its effect. So the child is regressed on its parents, with the leaves as offsets, and
the leaves are shifted by what they had missed. Where a given parent's shift matters within leaves,
they are split by that parent's states.
"""

import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import Counter, Counts
from pgmpy_local.local.estimation import estimate, pool_leaves, sum_by
from pgmpy_local.local.grower import MAX_TREE_LEAVES
from pgmpy_local.local.node_search import Limits, NodeSearch
from pgmpy_local.local.shifts import SETTLED, Scores, fit_shifts
from pgmpy_local.model import DecisionGraph

# For pooling, in place of estimation's 0.2. It can be bolder where lost effects are restored after.
_TOLERANCE = 0.5


class _Effect(NamedTuple):
    """What the leaves had missed of one parent's effect.

    Attributes
    ----------
    axis
        The parent's place among the graph's.
    log_factors
        What it adds to the log probabilities, of shape (n_parent_states, n_child_states).
    n_parameters
        The free numbers in that.
    """

    axis: int
    log_factors: Floats
    n_parameters: int


def fit_given(counter: Counter, child: int, parents: Parents) -> DecisionGraph:
    """Return the default's graph for given parents: a table or a tree, with their effects kept."""
    node = NodeSearch(counter, Limits(), parent_price=0).given(child, parents)
    smoothed = estimate(node.graph, is_ordered=counter.schema.is_ordered[child], merge=False)
    pooled = pool_leaves(smoothed, node.graph.values, _TOLERANCE)
    return keep_effects(pooled, counter, parents, Limits(), however_weak=False)


def keep_effects(
    graph: DecisionGraph,
    counter: Counter,
    given: Parents,
    limits: Limits,
    *,
    however_weak: bool = True,
) -> DecisionGraph:
    """Return an estimated graph in which the `given` parents act as they do in the rows.

    Unless `however_weak`, leaves are not split for an effect that is within its standard error. A
    whole given graph has many of those, and would have over twice the parameters.
    """
    if not given:
        return graph
    observed = counter.tabulate(graph.child, graph.parents)
    leaves = _leaves(graph.leaf_of, observed)
    fitted, effects = _regress(graph, observed, counter.schema.is_ordered)
    effects = [effect for effect in effects if graph.parents[effect.axis] in given]

    # Each split leaf remembers the leaf that it came from, and what its parents' states add to it.
    leaf_of = graph.leaf_of
    origins = np.arange(len(graph.values))
    added = np.zeros_like(graph.values)
    unsplit = fitted  # The fitted distributions, less the effects that splits take over.
    for effect in sorted(effects, key=lambda effect: len(effect.log_factors)):
        by_configuration = effect.log_factors[observed.configurations[:, effect.axis]]
        chi_square = _chi_square_within(leaves, by_configuration, fitted, observed.table)
        # One number must pass its standard error. Many, as between nominal variables, must do more.
        price = effect.n_parameters * (1 + math.log(effect.n_parameters))
        if chi_square <= (SETTLED if however_weak else price):
            continue
        finer, coarse_leaves, states = _split(leaf_of, effect.axis)
        if not _is_allowed(finer, len(states), observed, limits):
            continue
        leaf_of = finer
        origins = origins[coarse_leaves]
        added = added[coarse_leaves] + effect.log_factors[states]
        unsplit = _normalised(unsplit * np.exp(-by_configuration))

    # The effects that stay within leaves are averaged over their rows. Empty leaves stay the same.
    sizes = observed.table.sum(axis=1, keepdims=True)
    averages = sum_by(leaves, sizes * unsplit, len(graph.values))
    averages = np.where(averages.any(axis=1, keepdims=True), averages, graph.values)
    values = _normalised(averages[origins] * np.exp(added))
    counts = sum_by(_leaves(leaf_of, observed), observed.table, len(values))
    return DecisionGraph(graph.child, graph.parents, leaf_of, values, counts)


def _regress(
    graph: DecisionGraph, observed: Counts, is_ordered: Bools
) -> tuple[Floats, list[_Effect]]:
    """Fit all parents at once, so that each effect is adjusted for the others.

    Returns the distribution of each observed configuration, and the effects.
    """
    configurations, counts = observed
    sizes = counts.sum(axis=1)
    child = Scores.of_states(counts.sum(axis=0), is_ordered[graph.child])

    parents = []
    predictors = [Scores.nominal(np.zeros(len(counts), dtype=np.intp), 1)]  # The intercept.
    for axis, parent in enumerate(graph.parents):
        states = configurations[:, axis]
        totals = np.bincount(states, sizes, graph.leaf_of.shape[axis]).astype(float)
        scores = Scores.of_states(totals, is_ordered[parent])
        parents.append(scores)
        predictors.append(scores.take(states))

    fitted = graph.values[_leaves(graph.leaf_of, observed)]
    _, *shifts = fit_shifts(fitted, counts, child, predictors)
    effects = [
        _Effect(axis, parent.log_factors(shifts[axis], child), parent.n_free * child.n_free)
        for axis, parent in enumerate(parents)
    ]
    return fitted, effects


def _chi_square_within(leaves: Ints, log_factors: Floats, fitted: Floats, counts: Floats) -> float:
    """Return about twice the log-likelihood that is lost by averaging factors within each leaf.

    All arrays have a row for each observed configuration.
    """
    sizes = counts.sum(axis=1, keepdims=True)
    means = sum_by(leaves, sizes * log_factors)[leaves] / sum_by(leaves, sizes)[leaves]
    deviations = log_factors - means
    # What all states have in common is lost in normalising.
    deviations -= (fitted * deviations).sum(axis=1, keepdims=True)
    return (sizes * fitted * deviations**2).sum()


def _split(leaf_of: Ints, axis: int) -> tuple[Ints, Ints, Ints]:
    """Split every leaf by one parent. Also return each new leaf's old leaf and that state.

    >>> _split(np.array([[0, 0], [0, 1]]), axis=1)
    (array([[0, 1],
           [0, 2]]), array([0, 0, 1]), array([0, 1, 1]))
    """
    n_states = leaf_of.shape[axis]
    pairs = leaf_of.astype(np.intp) * n_states + np.indices(leaf_of.shape, sparse=True)[axis]
    occurs = np.bincount(pairs.ravel()) > 0
    old_leaves, states = np.divmod(np.flatnonzero(occurs), n_states)
    return (occurs.cumsum() - 1)[pairs], old_leaves, states


def _is_allowed(leaf_of: Ints, n_leaves: int, observed: Counts, limits: Limits) -> bool:
    sizes = np.bincount(_leaves(leaf_of, observed), observed.table.sum(axis=1), n_leaves)
    return (
        n_leaves <= min(limits.max_leaves, MAX_TREE_LEAVES)
        and sizes.min() >= limits.min_samples_leaf
    )


def _leaves(leaf_of: Ints, observed: Counts) -> Ints:
    """Return the leaf of each observed configuration."""
    return leaf_of[tuple(observed.configurations.T)].astype(np.intp)


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum(axis=1, keepdims=True)
