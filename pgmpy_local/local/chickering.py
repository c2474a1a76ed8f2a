"""Chickering, Heckerman and Meek's way to learn a decision graph over given parents.

Start with one leaf. Make the operation that raises the measure most, until none does: a *full
split* of a leaf by a parent's states, a *binary split* of one state from the rest, or a *merge* of
two leaves. Ties go to splits, and then by position. See their "A Bayesian approach to learning
Bayesian networks with local structure" (1997).
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Counts
from pgmpy_local.local.partition import Leaves
from pgmpy_local.measures import Family, Measure, SummedMeasure
from pgmpy_local.measures.base import finite_value, rounding_error


class Operation(NamedTuple):
    """A split or a merger. Leaves are numbered as they are made, and no number is used again.

    Attributes
    ----------
    leaves
        The one leaf that is split, or the two that are merged.
    axis
        The parent that is tested. For a merger, any will do.
    targets
        The new leaf for each state of that parent.
    """

    leaves: tuple[int, ...]
    axis: int
    targets: Ints


class _Trial(NamedTuple):
    """An operation whose new leaves are still numbered from 0, and the table of those leaves.

    In this file, a *table* has the shape (n_leaves, n_states + 1). Its last column is the number of
    observed configurations in each leaf, which adds up as the counts do.
    """

    operation: Operation
    table: Floats


def split_leaves(
    observed: Counts,
    shape: Sequence[int],
    measure: Measure,
    family: Family,
    *,
    merges: bool,
    max_leaves: int = 256,
) -> tuple[Leaves, list[Operation]]:
    """Return the leaves, and the operations that `replay` makes them from.

    No split is made that would give more than `max_leaves`. Some measures gain from every split,
    and each step tries all pairs of leaves.
    """
    configurations = observed.configurations
    full_table = np.column_stack([observed.table, np.ones(len(configurations))])
    leaf_of = np.zeros(len(configurations), dtype=np.intp)
    leaves = {0: full_table.sum(axis=0)}
    splits_of = {0: _splits(0, configurations, full_table, shape)}
    n_made = 1
    operations = []

    while True:
        room = max_leaves - len(leaves) + 1
        trials = [t for splits in splits_of.values() for t in splits if len(t.table) <= room]
        if merges:
            trials += _mergers(leaves, shape)
        best = _best_trial(trials, leaves, measure, family)
        if best is None:
            break

        operation = best.operation._replace(targets=best.operation.targets + n_made)
        operations.append(operation)
        _apply(operation, leaf_of, configurations[:, operation.axis])
        for leaf in operation.leaves:
            del leaves[leaf]
            del splits_of[leaf]
        for leaf, row in enumerate(best.table, n_made):
            is_inside = leaf_of == leaf
            leaves[leaf] = row
            splits_of[leaf] = _splits(leaf, configurations[is_inside], full_table[is_inside], shape)
        n_made += len(best.table)

    renumbered, old_numbers = pd.factorize(leaf_of)
    counts, sizes = _counts_and_sizes(np.array([leaves[leaf] for leaf in old_numbers]))
    return Leaves(renumbered, counts.copy(), sizes.copy()), operations


def replay(operations: Sequence[Operation], shape: Sequence[int]) -> Ints:
    """Return the leaf that the operations give every configuration, under its number as made."""
    leaf_of = np.zeros(shape, dtype=np.intp)
    states = np.indices(shape, sparse=True)
    for operation in operations:
        _apply(operation, leaf_of, np.broadcast_to(states[operation.axis], shape))
    return leaf_of.ravel()


def n_passes(operations: Sequence[Operation]) -> int:
    """Count the leaves whose splits had to be counted. A merged leaf's follow from its parts'."""
    splits = [operation for operation in operations if len(operation.leaves) == 1]
    return 1 + sum(len(np.unique(split.targets)) for split in splits)


def _apply(operation: Operation, leaf_of: Ints, states: Ints) -> None:
    """Move configurations in place, given the state of the tested parent in each."""
    is_moved = np.isin(leaf_of, operation.leaves)
    leaf_of[is_moved] = operation.targets[states[is_moved]]


def _counts_and_sizes(table: Floats) -> tuple[Floats, Floats]:
    return table[:, :-1], table[:, -1]


def _splits(leaf: int, configurations: Ints, table: Floats, shape: Sequence[int]) -> list[_Trial]:
    """List a leaf's splits. In the original algorithm, this is a pass over the data."""
    trials = []
    for axis, n_states in enumerate(shape):
        by_state = np.zeros((n_states, table.shape[1]))
        np.add.at(by_state, configurations[:, axis], table)
        counts, sizes = _counts_and_sizes(by_state)
        seen = np.flatnonzero(sizes)
        if len(seen) < 2:
            continue

        # The full split. States without rows go with the commonest.
        targets = np.full(n_states, counts[seen].sum(axis=1).argmax())
        targets[seen] = np.arange(len(seen))
        trials.append(_Trial(Operation((leaf,), axis, targets), by_state[seen]))
        if len(seen) == 2:  # That was the only binary split too.
            continue

        for state in seen:
            is_state = np.arange(n_states) == state
            halves = np.array([by_state[~is_state].sum(axis=0), by_state[state]])
            trials.append(_Trial(Operation((leaf,), axis, is_state.astype(np.intp)), halves))
    return trials


def _mergers(leaves: dict[int, Floats], shape: Sequence[int]) -> list[_Trial]:
    """List the mergers of any two leaves, as tests of the first parent that have one outcome."""
    targets = np.zeros(shape[0], dtype=np.intp)
    return [
        _Trial(Operation((first, second), 0, targets), (leaves[first] + leaves[second])[None])
        for first, second in combinations(leaves, 2)
    ]


def _best_trial(
    trials: list[_Trial], leaves: dict[int, Floats], measure: Measure, family: Family
) -> _Trial | None:
    """Return the first of the trials that raise the measure most, if any raises it."""
    table = np.array(list(leaves.values()))
    value = finite_value(measure, *_counts_and_sizes(table), family)
    if not trials:
        return None
    if isinstance(measure, SummedMeasure):
        values = _values_from_sums(trials, leaves, measure, family)
    else:
        values = np.array([_value_after(trial, leaves, measure, family) for trial in trials])
    tolerance = rounding_error(value)
    if values.max() <= value + tolerance:
        return None
    return trials[np.argmax(values >= values.max() - tolerance)]


def _value_after(
    trial: _Trial, leaves: dict[int, Floats], measure: Measure, family: Family
) -> float:
    """Return the measure after a trial, from the whole table."""
    kept = [row for leaf, row in leaves.items() if leaf not in trial.operation.leaves]
    return measure.value(*_counts_and_sizes(np.vstack([trial.table, *kept])), family)


def _values_from_sums(
    trials: list[_Trial], leaves: dict[int, Floats], measure: SummedMeasure, family: Family
) -> Floats:
    """Return the measure after each trial, from the leaves that it removes and makes."""

    def terms_of(table: Floats) -> Floats:
        """Return an array of shape (n_sums, n_leaves)."""
        return np.array(measure.leaf_terms(*_counts_and_sizes(table), family))

    def sums_by_trial(terms: Floats, n_leaves: list[int]) -> Floats:
        return np.add.reduceat(terms, np.cumsum([0, *n_leaves[:-1]]), axis=1)

    terms = terms_of(np.array(list(leaves.values())))
    position = {leaf: place for place, leaf in enumerate(leaves)}
    removed = [position[leaf] for trial in trials for leaf in trial.operation.leaves]
    lost = sums_by_trial(terms[:, removed], [len(trial.operation.leaves) for trial in trials])
    made = np.vstack([trial.table for trial in trials])
    won = sums_by_trial(terms_of(made), [len(trial.table) for trial in trials])
    return measure.combine(terms.sum(axis=1, keepdims=True) - lost + won, family)
