"""Counting the rows that meet a rule."""

from collections.abc import Callable, Collection, Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._typing import Bools, StateNames
from pgmpy_local.data import Dataset, Schema, first_positions, label_tuples, quoted, to_pandas
from pgmpy_local.data.set_views import allowed_states
from pgmpy_local.graphs.boxes import Box, States

Support = Callable[[Box], float]
"""Gives the rows, or their weight, that meet the rule whose condition is a box."""


def optional_support(
    data: pd.DataFrame | None,
    schema: Schema,
    family: StateNames,
    sample_weight: ArrayLike | None,
    missing_values: Collection[Hashable] | None,
    *,
    is_possibilistic: bool = False,
) -> Support | None:
    """Return `support_in` the data, or None if there is none."""
    if data is not None:
        return support_in(
            data, schema, family, sample_weight, missing_values, is_possibilistic=is_possibilistic
        )
    if sample_weight is not None:
        raise ValueError("sample_weight needs the data that it weighs.")
    return None


def support_in(
    data: pd.DataFrame,
    schema: Schema,
    family: StateNames,
    sample_weight: ArrayLike | None,
    missing_values: Collection[Hashable] | None,
    *,
    is_possibilistic: bool = False,
) -> Support:
    """Read rows as the `schema` of a fit did, and return what counts them for a node's rules.

    `family` holds the states of the node, and then those of its parents.
    """
    data = to_pandas(data)
    child, *parents = family
    absent = [name for name in parents if name not in data.columns]
    # Only a Bayesian network has latent nodes. Any other lack gets the schema's own message.
    if absent and child in data.columns and not is_possibilistic:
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
    return _RowCounter(rows, len(parents), is_possibilistic).count


class _RowCounter:
    """Counts the rows, or their weight, in boxes of a node's parent configurations.

    Parameters
    ----------
    rows
        The node is variable 0, and its parents follow. Any further variables are ignored.
    n_parents
        The number of parents.
    is_possibilistic
        Whether a row with gaps counts wherever it may lie, or only where it is known to lie.
    """

    def __init__(self, rows: Dataset, n_parents: int, is_possibilistic: bool) -> None:
        self._is_possibilistic = is_possibilistic
        family = [allowed_states(rows, variable) for variable in range(1 + n_parents)]
        self._allowed = [allowed for _, allowed in family[1:]]
        codes = np.array([own for own, _ in family])

        # Equal rows are looked at once.
        labels = label_tuples(codes)
        self._codes = codes[1:, first_positions(labels)]
        self._weights = np.bincount(labels, rows.weights).astype(float)

    def count(self, box: Box) -> float:
        """Return the support of the rule that has this box as its condition."""
        is_met = np.ones(len(self._weights), dtype=bool)
        for parent, states in enumerate(box):
            if len(states) < self._allowed[parent].shape[1]:
                is_met &= self._meets(parent, states)[self._codes[parent]]
        return float(self._weights.sum(where=is_met))

    def _meets(self, parent: int, states: States) -> Bools:
        """Say, for each code of a parent, whether it counts for some of the parent's states."""
        allowed = self._allowed[parent]
        n_within = allowed[:, states].sum(axis=1)
        return n_within > 0 if self._is_possibilistic else n_within == allowed.sum(axis=1)
