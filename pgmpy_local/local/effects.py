"""Keeping the effects of the parents that the user gave.

Leaves are chosen and smoothed to predict well. That shrinks every effect, and drops one that is
modest in each context, however clear it is over all of them. But a user who names a parent means
to ask about its effect. So the child is regressed on its parents, with the leaves as offsets, and
the leaves are shifted by what they had missed. Where a given parent's shift matters within leaves,
they are split by that parent's states.
"""

import math
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import Counter, Counts
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.local.estimation import estimate, pool_leaves, sum_by
from pgmpy_local.local.node_search import NodeSearch
from pgmpy_local.local.rivals import Limits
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
    is_bend
        Whether it is only what an ordered parent adds to its trend.
    """

    axis: int
    log_factors: Floats
    n_parameters: int
    is_bend: bool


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
    whole given graph has many of those, and would have over twice the parameters. Where
    `limits` leave too little room, the strongest effects get it.
    """
    if not given:
        return graph
    observed = counter.tabulate(graph.child, graph.parents)
    leaves = _leaves(graph.leaf_of, observed)
    fitted, effects = _regress(graph, observed, counter.schema.is_ordered)

    paying = []
    for effect in effects:
        # One number must pass its standard error. Many, as between nominal variables, must do more.
        price = effect.n_parameters * (1 + math.log(effect.n_parameters))
        if however_weak and not effect.is_bend:
            price = SETTLED
        # No row adds more than the factors' squared range, which spares most large effects the sum.
        most = observed.table.sum() * np.ptp(effect.log_factors) ** 2
        if graph.parents[effect.axis] in given and most > price:
            by_configuration = effect.log_factors[observed.configurations[:, effect.axis]]
            chi_square = _chi_square_within(leaves, by_configuration, fitted, observed.table)
            if chi_square > price:
                paying.append((chi_square, effect))

    # Each split leaf remembers the leaf that it came from, and what its parents' states add to it.
    leaf_of = graph.leaf_of
    origins = np.arange(len(graph.values))
    added = np.zeros_like(graph.values)
    unsplit = fitted  # The fitted distributions, less the effects that splits take over.
    for _, effect in sorted(paying, key=itemgetter(0), reverse=True):
        finer, old_leaves, log_factors = _split(leaf_of, effect, observed, limits.min_samples_leaf)
        if len(old_leaves) > limits.max_leaves:
            continue
        leaf_of = finer
        origins = origins[old_leaves]
        added = added[old_leaves] + log_factors
        by_configuration = effect.log_factors[observed.configurations[:, effect.axis]]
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

    terms = []
    for axis, parent in enumerate(graph.parents):
        n_states = graph.leaf_of.shape[axis]
        totals = np.bincount(configurations[:, axis], sizes, n_states).astype(float)
        terms.append((axis, Scores.of_states(totals, is_ordered[parent]), False))
        if is_ordered[parent] and n_states > 2:  # A trend alone would miss the shape of a U.
            terms.append((axis, Scores.of_states(totals, is_ordered=False), True))
    terms.sort(key=itemgetter(2))  # Trends come first, and so take all that they can explain.

    intercept = Scores.nominal(np.zeros(len(counts), dtype=np.intp), 1)
    predictors = [scores.take(configurations[:, axis]) for axis, scores, _ in terms]
    fitted = graph.values[_leaves(graph.leaf_of, observed)]
    _, *shifts = fit_shifts(fitted, counts, child, [intercept, *predictors])
    effects = [
        _Effect(axis, scores.log_factors(own, child), scores.n_free * child.n_free, is_bend)
        for (axis, scores, is_bend), own in zip(terms, shifts, strict=True)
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


def _split(
    leaf_of: Ints, effect: _Effect, observed: Counts, min_rows: float
) -> tuple[Ints, Ints, Floats]:
    """Split every leaf by one parent. Also return each new leaf's old leaf and its log factors."""
    n_states = leaf_of.shape[effect.axis]
    n_pairs = (int(leaf_of.max()) + 1) * n_states
    # Number the pairs of a leaf and a state, and count the rows of those that occur.
    pair_of = leaf_of.astype(np.intp) * n_states
    pair_of += np.indices(leaf_of.shape, sparse=True)[effect.axis]
    sizes = np.bincount(_leaves(pair_of, observed), observed.table.sum(axis=1), n_pairs)
    pairs = np.flatnonzero(np.bincount(pair_of.ravel()))
    old_leaves, states = np.divmod(pairs, n_states)

    # A pair with too few rows stays with its leaf's commonest state.
    commonest = sizes.reshape(-1, n_states).argmax(axis=1)
    homes = np.where(sizes[pairs] < min_rows, old_leaves * n_states + commonest[old_leaves], pairs)
    homes, new_leaves = np.unique(homes, return_inverse=True)
    # A leaf without rows still has its state's factors.
    weights = sizes[pairs, None].astype(float) + ROUNDING
    log_factors = sum_by(new_leaves, weights * effect.log_factors[states])
    log_factors /= sum_by(new_leaves, weights)

    leaf_of_pair = np.zeros(n_pairs, dtype=np.intp)
    leaf_of_pair[pairs] = new_leaves
    return leaf_of_pair[pair_of], homes // n_states, log_factors


def _leaves(leaf_of: Ints, observed: Counts) -> Ints:
    """Return the leaf of each observed configuration."""
    return leaf_of[tuple(observed.configurations.T)].astype(np.intp)


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum(axis=1, keepdims=True)
