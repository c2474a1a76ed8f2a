"""The rows that regressions use, and which of their columns count as numbers."""

from collections.abc import Collection, Hashable, Mapping
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints, StateNames
from pgmpy_local._warn import warn
from pgmpy_local.data import Dataset, Schema, Variable, quoted
from pgmpy_local.data.frames import WeightedRows, missing_cells
from pgmpy_local.data.numeric import LARGEST_EXACT, VariableTypes

Missing = Literal["em", "drop"]


class Rows(NamedTuple):
    """Some rows, their weights and positions, and how many others had any values."""

    frame: pd.DataFrame
    weights: Floats | None
    positions: Ints
    n_dropped: int


def usable_rows(
    selection: WeightedRows, missing: Missing, missing_values: Collection[Hashable] | None
) -> Rows:
    """Return the rows that have any value, or under "drop" those that have all."""
    frame, _, weights = selection
    gaps = missing_cells(frame, missing_values)
    is_blank = gaps.all(axis=1)
    rows = np.flatnonzero(~(gaps.any(axis=1) if missing == "drop" else is_blank))
    if n_dropped := int(np.count_nonzero(~is_blank)) - len(rows):
        worst = frame.columns.tolist()[gaps.sum(axis=0).argmax()]
        problem = f"{n_dropped:,} of {n_dropped + len(rows):,} rows have missing cells"
        if not len(rows):
            raise ValueError(f"{problem}, most often in column {worst!r}. Drop or fill it.")
        warn(f"{problem}, most often in {worst!r}, and are left out.")
    frame = frame if len(rows) == len(frame) else frame.iloc[rows]
    return Rows(frame, None if weights is None else weights[rows], rows, n_dropped)


def with_whole_numbers_settled(
    data: Dataset, chosen: VariableTypes | None, declared: StateNames | None
) -> Dataset:
    """Take columns of a few whole numbers for continuous, if that leaves a Gaussian network.

    Beside measurements they are mostly counts, grades and flags. Where they outnumber those, they
    are more likely the codes of a survey, which a straight line would misread.
    """
    nominal = [variable for variable in data.schema.variables if variable.states]
    said = {*(chosen if isinstance(chosen, Mapping) else ()), *(declared or ())}
    is_measured = data.schema.n_states == 0
    is_measured[data.constant_variables()] = False
    if not (nominal and is_measured.any()) or any(
        v.name in said or not _is_whole(v) for v in nominal
    ):
        return data
    names = quoted(variable.name for variable in nominal)
    if len(nominal) > is_measured.sum():
        warn(
            f"Most columns hold a few whole numbers, which are taken for states: {names}. So "
            "model_ is a discrete network. For a Gaussian one, pass variable_types='continuous'."
        )
        return data
    warn(
        f"The few whole numbers in {names} are taken for quantities, so that model_ is a Gaussian "
        "network. To confirm that, pass variable_types='continuous'. If a column holds the codes "
        "of categories, map it to 'nominal' there."
    )
    values = data.values.copy()
    for variable in nominal:
        codes = values[data.schema.position[variable.name]]
        codes[codes >= 0] = np.array(variable.states, dtype=float)[codes[codes >= 0].astype(int)]
    variables = [Variable(v.name, [], dtype=v.dtype) for v in data.schema.variables]
    return Dataset(Schema(variables, data.schema.markers), values, data.weights)


def _is_whole(variable: Variable) -> bool:
    return not isinstance(variable.dtype, pd.CategoricalDtype) and all(
        isinstance(state, Real) and not isinstance(state, bool) and abs(state) < LARGEST_EXACT
        for state in variable.states
    )
