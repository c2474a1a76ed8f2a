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
    """Sends the configurations of `leaves` to new leaves: ``targets[state]`` for the `axis`."""

    leaves: tuple[int, ...]
    axis: int
    targets: Ints


class _Trial(NamedTuple):
    """An operation whose new leaves are still numbered from 0, with their counts and sizes."""

    operation: Operation
    table: Floats  # The sizes are the last column.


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

    No split is made that would give more than `max_leaves`.
    """
    configurations = observed.configurations
    sized = np.column_stack([observed.table, np.ones(len(configurations))])
    leaf_of, operations = np.zeros(len(sized), dtype=np.intp), []
    leaves = {0: sized.sum(axis=0)}
    splits, n_made = {0: _splits(0, configurations, sized, shape)}, 1
    while True:
        room = max_leaves - len(leaves) + 1
        trials = [trial for own in splits.values() for trial in own if len(trial.table) <= room]
        for pair in combinations(leaves, 2) if merges else ():
            pooled = (leaves[pair[0]] + leaves[pair[1]])[None]
            trials.append(_Trial(Operation(pair, 0, np.zeros(shape[0], dtype=np.intp)), pooled))
        table = np.array(list(leaves.values()))
        value = finite_value(measure, table[:, :-1], table[:, -1], family)
        values = _values(trials, leaves, measure, family)
        if values.max(initial=-np.inf) <= value + rounding_error(value):
            break
        best = np.argmax(values >= values.max() - rounding_error(value))
        (gone, axis, targets), made = trials[best]
        operations.append(Operation(gone, axis, targets + n_made))
        _apply(operations[-1], leaf_of, configurations[:, axis])
        for leaf in gone:
            del leaves[leaf], splits[leaf]
        for leaf, row in enumerate(made, n_made):
            leaves[leaf], own = row, leaf_of == leaf
            splits[leaf] = _splits(leaf, configurations[own], sized[own], shape)
        n_made += len(made)
    numbers, made_as = pd.factorize(leaf_of)
    table = np.array([leaves[leaf] for leaf in made_as])
    return Leaves(numbers, table[:, :-1].copy(), table[:, -1].copy()), operations


def replay(operations: Sequence[Operation], shape: Sequence[int]) -> Ints:
    """Return the leaf that the operations give every configuration, under its number as made."""
    leaf_of = np.zeros(shape, dtype=np.intp)
    states = np.indices(shape, sparse=True)
    for operation in operations:
        _apply(operation, leaf_of, np.broadcast_to(states[operation.axis], shape))
    return leaf_of.ravel()


def n_passes(operations: Sequence[Operation]) -> int:
    """Count the leaves whose splits had to be counted. A merged leaf's follow from its parts'."""
    return 1 + sum(len(set(targets.tolist())) for gone, _, targets in operations if len(gone) == 1)


def _apply(operation: Operation, leaf_of: Ints, states: Ints) -> None:
    is_moved = np.isin(leaf_of, operation.leaves)
    leaf_of[is_moved] = operation.targets[states[is_moved]]


def _splits(leaf: int, configurations: Ints, sized: Floats, shape: Sequence[int]) -> list[_Trial]:
    """List a leaf's splits. In the original algorithm, this is a pass over the data."""
    trials = []
    for axis, n_states in enumerate(shape):
        by_state = np.zeros((n_states, sized.shape[1]))
        np.add.at(by_state, configurations[:, axis], sized)
        if len(seen := np.flatnonzero(by_state[:, -1])) < 2:
            continue
        # States without rows go with the commonest.
        targets = np.full(n_states, by_state[seen, :-1].sum(axis=1).argmax())
        targets[seen] = np.arange(len(seen))
        trials.append(_Trial(Operation((leaf,), axis, targets), by_state[seen]))
        for state in seen if len(seen) > 2 else ():
            is_state = np.arange(n_states) == state
            halves = np.array([by_state[~is_state].sum(axis=0), by_state[state]])
            trials.append(_Trial(Operation((leaf,), axis, is_state.astype(np.intp)), halves))
    return trials


def _values(
    trials: list[_Trial], leaves: dict[int, Floats], measure: Measure, family: Family
) -> Floats:
    """Return the measure after each trial."""
    if not (trials and isinstance(measure, SummedMeasure)):
        tables = (
            np.vstack(
                [made, *(row for leaf, row in leaves.items() if leaf not in operation.leaves)]
            )
            for operation, made in trials
        )
        return np.array([measure.value(table[:, :-1], table[:, -1], family) for table in tables])

    def terms(table: Floats) -> Floats:
        return np.array(measure.leaf_terms(table[:, :-1], table[:, -1], family))

    def by_trial(values: Floats, lengths: list[int]) -> Floats:
        return np.add.reduceat(values, np.cumsum([0, *lengths[:-1]]), axis=1)

    now, position = terms(np.array(list(leaves.values()))), {v: i for i, v in enumerate(leaves)}
    gone = [position[leaf] for operation, _ in trials for leaf in operation.leaves]
    lost = by_trial(now[:, gone], [len(operation.leaves) for operation, _ in trials])
    won = by_trial(terms(np.vstack([t.table for t in trials])), [len(t.table) for t in trials])
    return measure.combine(now.sum(axis=1, keepdims=True) - lost + won, family)
