"""From a DataFrame to a `Dataset`: the first stage of every fit."""

import math
from collections.abc import Collection, Hashable
from dataclasses import replace
from itertools import compress
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._options import Choice
from pgmpy_local._typing import Floats, StateNames
from pgmpy_local.data.binning import Bins, bin_columns, check_bins, wanted_cuts
from pgmpy_local.data.dataset import Dataset
from pgmpy_local.data.frames import WeightedRows, declared_states, missing_markers, select_weighted
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.numeric import VariableTypes, find_types, read_numbers
from pgmpy_local.data.schema import Schema
from pgmpy_local.data.states import GAP_STATE, MISSING
from pgmpy_local.data.weights import WeightType

Missing = Literal["em", "state", "drop"]
MISSING_RULE = Choice(get_args(Missing))


def encode(
    frame: pd.DataFrame,
    *,
    columns: Collection[Hashable] | None = None,
    state_names: StateNames | None = None,
    sample_weight: ArrayLike | None = None,
    weight_type: WeightType = "frequency",
    missing_values: Collection[Hashable] | None = None,
    missing: Missing = "em",
    bins: Bins | None = None,
    target: Hashable | None = None,
) -> Dataset:
    """Encode the `columns` of `frame`, by default all, without rows that are empty or weigh 0.

    A `target` is a class, which learned bins are to keep apart. Its features may be row numbers.

    >>> data = encode(pd.DataFrame({"sky": ["rain", None, "clear"], "wet": [True, None, False]}))
    >>> data.schema.states, data.values.tolist()
    ([['clear', 'rain'], [False, True]], [[1, 0], [1, 0]])
    """
    selection = select_weighted(frame, columns, sample_weight, weight_type)
    declared, markers = declared_states(state_names, selection), missing_markers(missing_values)
    check_bins(bins, frame, declared)
    most_values = selection.most_values if target is None else math.inf
    wanted, numbers = {}, {}
    for name, column in () if bins is None else selection.frame.items():
        cuts = None if name in declared else wanted_cuts(bins, column, markers, most_values)
        if cuts is not None:
            wanted[name], numbers[name] = cuts, read_numbers(column, markers)
    schema, codes = Schema.fit_transform(selection, declared, markers, continuous=wanted)
    schema = bin_columns(schema, codes, numbers, wanted, selection.weights, target)

    data = Dataset(schema, codes.view(np.uint16), selection.weights)
    if codes.min() != MISSING:
        return data
    if empty := list(compress(schema.names, codes.max(axis=1) == MISSING)):
        raise ValueError(f"There are no values in column {quoted(empty)}. Drop it.")
    filled = selection.filled_rows(codes.max(axis=0) != MISSING, markers)
    return _with_gaps(data.take(np.flatnonzero(filled)), missing)


def encode_mixed(
    frame: pd.DataFrame,
    *,
    variable_types: VariableTypes | None = None,
    state_names: StateNames | None = None,
    missing_values: Collection[Hashable] | None = None,
    weights: Floats | None = None,
) -> Dataset:
    """Encode every row of a frame that `select` has checked, and keep measurements continuous.

    >>> data = encode_mixed(pd.DataFrame({"rooms": [2, 3, 2], "area": [41.5, 70.0, None]}))
    >>> data.schema.types, data.values.tolist()
    ({'rooms': 'nominal', 'area': 'continuous'}, [[0.0, 1.0, 0.0], [41.5, 70.0, nan]])
    """
    selection = WeightedRows(frame, frame, weights)
    declared, markers = declared_states(state_names, selection), missing_markers(missing_values)
    types = find_types(frame, variable_types, declared, markers)
    continuous = [name for name, kind in types.items() if kind == "continuous"]
    schema, codes = Schema.fit_transform(
        selection, declared, markers, continuous, allows_fractions=True
    )
    return Dataset(schema, schema.with_numbers(codes, frame), weights)


def _with_gaps(data: Dataset, missing: Missing) -> Dataset:
    """Deal with the codes that are `MISSING`, in place."""
    codes = data.values.view(np.int16)
    if not (gaps := codes == MISSING).any():
        return data
    if missing == "drop":
        if not len(complete := np.flatnonzero(~gaps.any(axis=0))):
            raise ValueError(
                "missing='drop' leaves no rows. Cells are most often missing in column "
                f"{data.names[gaps.sum(axis=1).argmax()]!r}. Drop it, or use missing='em'."
            )
        return data.take(complete)
    if missing == "state":
        variables = data.schema.variables.copy()
        for place in np.flatnonzero(gaps.any(axis=1)):
            states = list(dict.fromkeys([*variables[place].states, GAP_STATE]))
            variables[place] = variables[place]._replace(states=states)
            codes[place, gaps[place]] = states.index(GAP_STATE)
        return replace(data, schema=replace(data.schema, variables=variables))
    np.copyto(codes, codes.max(axis=1, keepdims=True), where=gaps)  # Constants stay constant.
    return replace(data, gaps=gaps)
