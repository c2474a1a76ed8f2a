"""Counting the rows that meet a rule."""

from collections.abc import Callable, Collection, Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._typing import Bools, StateNames
from pgmpy_local.data import Dataset, Schema, first_positions, label_tuples, quoted, to_pandas
from pgmpy_local.graphs.boxes import Box, States

Support = Callable[[Box], float]
"""Gives the rows, or their weight, that meet the rule whose condition is a box."""


def optional_support(
    data: pd.DataFrame | None,
    schema: Schema,
    family: StateNames,
    sample_weight: ArrayLike | None,
    missing_values: Collection[Hashable] | None,
) -> Support | None:
    """Return `support_in` the data, or None if there is none."""
    if data is not None:
        return support_in(data, schema, family, sample_weight, missing_values)
    if sample_weight is not None:
        raise ValueError("sample_weight needs the data that it weighs.")
    return None


def support_in(
    data: pd.DataFrame,
    schema: Schema,
    family: StateNames,
    sample_weight: ArrayLike | None,
    missing_values: Collection[Hashable] | None,
) -> Support:
    """Read rows as the `schema` of a fit did, and return what counts them for a node's rules.

    `family` holds the states of the node, and then those of its parents.
    """
    data = to_pandas(data)
    child, *parents = family
    absent = [name for name in parents if name not in data.columns]
    # Only a Bayesian network has latent nodes. Any other lack gets the schema's own message.
    if absent and child in data.columns and not schema.set_reader:
        raise ValueError(
            f"The data has no column for {quoted(absent)}. For a latent node, add each row's "
            f"most probable state: data[{absent[0]!r}] = predict_proba(model, data, "
            f"{absent[0]!r}).idxmax(axis=1)."
        )

    # Other columns are read too if they decide which gaps are a state.
    states = dict(family)
    for other in schema.deciders(family, data.columns):
        states[other.name] = other.states
    rows = schema.restated(states, missing_values).encode_sample(data, sample_weight)
    return _RowCounter(rows, len(parents)).count


class _RowCounter:
    """Counts the rows, or their weight, in boxes of a node's parent configurations.

    Parameters
    ----------
    rows
        The node is variable 0, and its parents follow. Any further variables are ignored.
    n_parents
        The number of parents.

    A row with a gap is counted only where it is known to lie, so in a box that leaves that parent
    free. But if cells are read as sets of states, a row is counted wherever it may lie.
    """

    def __init__(self, rows: Dataset, n_parents: int) -> None:
        self._sets = rows.sets[1:]
        self._n_states = rows.schema.n_states[1:]
        codes = rows.codes if rows.sets else rows.evidence()
        codes = codes[: 1 + n_parents]  # (1 + n_parents, n_rows), with -1 for a gap.

        # Equal rows are looked at once.
        labels = label_tuples(codes + 1)
        self._codes = codes[1:, first_positions(labels)]
        self._weights = np.bincount(labels, rows.weights).astype(float)

    def count(self, box: Box) -> float:
        """Return the support of the rule that has this box as its condition."""
        is_met = np.ones(len(self._weights), dtype=bool)
        for parent, states in enumerate(box):
            if len(states) < self._n_states[parent]:
                is_met &= self._meets(parent, states)[self._codes[parent]]
        return float(self._weights.sum(where=is_met))

    def _meets(self, parent: int, states: States) -> Bools:
        """Say, for each code of a parent, whether it counts for some of the parent's states."""
        if self._sets:
            return np.logical_or.reduce(self._sets[parent][:, states], axis=1)
        meets = np.zeros(self._n_states[parent] + 1, dtype=bool)  # The last is for the code -1.
        meets[list(states)] = True
        return meets
