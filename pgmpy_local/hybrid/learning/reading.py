"""From a table to the rows that a hybrid network is learned from."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local import _options as options
from pgmpy_local._typing import StateNames, StateSets
from pgmpy_local.data import Dataset, Missing, WeightType
from pgmpy_local.data.cells import read_markers
from pgmpy_local.data.frames import select_rows
from pgmpy_local.data.mixed import VariableTypes, fit_mixed, types_by_column
from pgmpy_local.data.reading import MISSING_RULE, with_gaps_settled
from pgmpy_local.data.skips import warn_of_skips


def read_rows(
    frame: pd.DataFrame,
    sample_weight: ArrayLike | None = None,
    *,
    columns: Collection[Hashable] | None = None,
    weight_type: WeightType = "auto",
    missing: Missing = "auto",
    variable_types: VariableTypes | None = None,
    state_names: StateNames | None = None,
    missing_values: Collection[Hashable] | None = None,
    state_sets: StateSets | None = None,
) -> Dataset:
    """Encode the `columns`, by default all, under the options that `HybridSearch` documents."""
    options.check("missing", missing, MISSING_RULE)
    rows = select_rows(frame, columns, read_markers(missing_values), sample_weight, weight_type)
    fit = partial(
        fit_mixed,
        rows.frame,
        rows.weights,
        state_names=state_names,
        missing_values=missing_values,
        state_sets=state_sets,
    )
    types = types_by_column(variable_types, rows.frame)
    data, undecided = fit(variable_types=types)
    if endless := [data.names[place] for place in undecided if _goes_on(data, place)]:
        data, _ = fit(variable_types={**types, **dict.fromkeys(endless, "continuous")})
    data = replace(data, positions=rows.positions)
    data = with_gaps_settled(with_labels(data, variable_types), missing)
    if missing == "auto":
        remedy = "If the question did not apply, use fillna. If it did, pass missing='em'."
        warn_of_skips(data, data.schema.continuous, remedy)
    return data


def _goes_on(data: Dataset, place: int) -> bool:
    """Say whether a few numbers are not all that a column can have, as with "5 or more"."""
    if place not in data.sets:
        return False
    sets = data.sets[place]
    variable = data.schema.variables[place]
    seen = variable.scale.numbers(variable.states)[data.codes[place, ~data.is_missing[place]]]
    if len(np.unique(seen)) < 2:  # "None" and "some" show no distribution that could go on.
        return False
    is_above = np.isposinf(sets.highs) & (sets.lows > seen.max())
    is_below = np.isneginf(sets.lows) & (sets.highs < seen.min())
    return bool((is_above | is_below).any())


def with_labels(data: Dataset, variable_types: VariableTypes | None) -> Dataset:
    """Take the order from numbers that the user calls nominal. They are only labels."""
    if not isinstance(variable_types, Mapping):
        variable_types = dict.fromkeys(data.names, variable_types) if variable_types else {}
    labelled = {
        position: replace(variable, dtype=pd.CategoricalDtype(variable.states))
        for position, variable in enumerate(data.schema.variables)
        if variable_types.get(variable.name) == "nominal" and variable.is_ordered
    }
    return replace(data, schema=data.schema.updated(labelled))
