"""Estimating a node again from its leaves' counts alone.

The distributions are a function of the counts, which only add up. So the same rows give the same
node, in whatever batches they come.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import first_positions, label_tuples
from pgmpy_local.data.evidence import dirichlet_evidence
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.local.distilled import Distilled
from pgmpy_local.local.estimation import smooth
from pgmpy_local.local.shifts import Scores, fit_shifts
from pgmpy_local.model import DecisionGraph

_NEW_STATE_SHARE = 0.001
"""What a new state gets of each leaf's prior, so that it is not impossible where it is unseen."""
_BORROWED_ROWS = 4.0 ** np.arange(1, 7)
"""What a distilled leaf may be worth, beyond its own rows."""


def from_counts(node: DecisionGraph, counts: Floats, is_ordered: Bools) -> DecisionGraph:
    """Return the node with other counts, and with the distributions that follow from them.

    Those are the posterior means under its pseudo-counts, or else under a prior that they choose.

    >>> expert = DecisionGraph.root(0, np.array([0.5, 0.5]))
    >>> expert = expert._replace(pseudo_counts=np.array([[5.0, 5]]))
    >>> from_counts(expert, np.array([[10.0, 0]]), np.array([False])).values
    array([[0.75, 0.25]])
    """
    if node.pseudo_counts is None:
        values = smooth(counts, is_ordered[node.child])
        # Smoothing shrinks effects, which `keep_effects` undoes for a parent that the user gave.
        if effects := _tested_parents(node, counts, is_ordered):
            _shift(values, counts, is_ordered[node.child], effects)
    elif isinstance(node, Distilled):
        values = _beyond_distilled(node, node.pseudo_counts, counts, is_ordered)
    else:
        weights = counts + node.pseudo_counts
        sizes = weights.sum(axis=1, keepdims=True)
        values = np.divide(weights, sizes, out=node.values.copy(), where=sizes > 0)
    return node._replace(values=values, leaf_counts=counts)


def _beyond_distilled(node: Distilled, old: Floats, new: Floats, is_ordered: Bools) -> Floats:
    """Return the distributions that follow from the `old` expected counts and the `new` ones.

    The whole table is shifted to agree with all rows together. Then each leaf departs from it, as
    far as the new rows give evidence that leaves do.
    """
    sizes = old.sum(axis=1, keepdims=True)
    shifted = np.divide(old, sizes, out=node.values.copy(), where=sizes > 0)
    pooled = old + new
    _shift(shifted, pooled, is_ordered[node.child], _tested_parents(node, pooled, is_ordered))

    priors = [old + n_rows * shifted + ROUNDING for n_rows in _BORROWED_ROWS]
    has_rows = new.any(axis=1)
    shares = softmax([dirichlet_evidence(new[has_rows], p[has_rows]).sum() for p in priors])
    values = np.zeros_like(old)
    for share, prior in zip(shares, priors, strict=True):
        posterior = prior + new
        values += share * posterior / posterior.sum(axis=1, keepdims=True)
    return values


def _shift(values: Floats, counts: Floats, is_ordered: bool, effects: list[Scores]) -> None:
    """Shift the leaves in place, until they have the marginal and the effects of the counts."""
    child = Scores.of_states(counts.sum(axis=0), is_ordered)
    intercept = Scores.nominal(np.zeros(len(counts), dtype=np.intp), 1)
    fit_shifts(values, counts, child, [intercept, *effects])


def _tested_parents(node: DecisionGraph, counts: Floats, is_ordered: Bools) -> list[Scores]:
    """Score the leaves by their state of each parent that they all test."""
    leaves = node.leaf_of.ravel()
    sizes = counts.sum(axis=1)
    predictors = []
    for axis, parent in enumerate(node.parents):
        along_axis: Ints = np.indices(node.leaf_of.shape, sparse=True)[axis]
        states = np.broadcast_to(along_axis, node.leaf_of.shape).ravel()
        state_of = np.zeros(len(counts), dtype=np.intp)
        state_of[leaves] = states
        if (state_of[leaves] == states).all():
            totals = np.bincount(state_of, sizes, node.leaf_of.shape[axis]).astype(float)
            predictors.append(Scores.of_states(totals, is_ordered[parent]).take(state_of))
    return predictors


def by_configuration(table: DecisionGraph) -> DecisionGraph:
    """Part the one leaf that a plain table's configurations without rows share, for later rows."""
    assert table.leaf_counts is not None
    leaves = table.leaf_of.ravel()
    return table._replace(
        leaf_of=np.arange(len(leaves)).reshape(table.leaf_of.shape),
        values=table.values[leaves],
        leaf_counts=table.leaf_counts[leaves],
    )


def with_more_states(node: DecisionGraph, old_codes: Sequence[Ints]) -> DecisionGraph:
    """Return a node with counts over more states.

    Parameters
    ----------
    old_codes
        For each variable of the network, the code that each of its states had, or -1 if it is new.
    """
    for axis, parent in enumerate(node.parents):
        if (old_codes[parent] < 0).any():
            node = _with_parent_states(node, axis, old_codes[parent])

    own = old_codes[node.child]
    if (own >= 0).all():
        return node
    assert node.leaf_counts is not None

    def widened(table: Floats, share: float) -> Floats:
        return np.where(own < 0, share * table.sum(axis=1, keepdims=True), table[:, own])

    values = widened(node.values, _NEW_STATE_SHARE)
    prior = node.pseudo_counts
    return node._replace(
        values=values / values.sum(axis=1, keepdims=True),
        leaf_counts=widened(node.leaf_counts, 0),
        pseudo_counts=None if prior is None else widened(prior, _NEW_STATE_SHARE),
    )


def _with_parent_states(node: DecisionGraph, axis: int, old_codes: Ints) -> DecisionGraph:
    """Give a new state the old leaf wherever the parent did not matter, and elsewhere new ones."""
    assert node.leaf_counts is not None
    by_state = np.moveaxis(node.leaf_of, axis, 0).astype(np.intp)
    contexts = by_state.reshape(len(by_state), -1)  # (n_old_states, n_contexts)
    matters = (contexts != contexts[0]).any(axis=0)
    # Contexts that agree for every old state also share their new leaf.
    kinds = label_tuples(contexts[:, matters])
    means = node.values[contexts[:, matters][:, first_positions(kinds)]].mean(axis=0)

    leaf_of = contexts[old_codes.clip(0)]
    new_states = np.flatnonzero(old_codes < 0)
    for place, state in enumerate(new_states):
        leaf_of[state, matters] = len(node.values) + place * len(means) + kinds
    added = np.tile(means, (len(new_states), 1))
    prior = node.pseudo_counts
    n_rows = ROUNDING if isinstance(node, Distilled) else 1  # A distilled leaf borrows its weight.
    return node._replace(
        leaf_of=np.moveaxis(leaf_of.reshape(len(old_codes), *by_state.shape[1:]), 0, axis),
        values=np.vstack([node.values, added]),
        leaf_counts=np.vstack([node.leaf_counts, np.zeros_like(added)]),
        pseudo_counts=None if prior is None else np.vstack([prior, n_rows * added]),
    )
