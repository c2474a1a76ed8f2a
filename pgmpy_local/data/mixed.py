"""Reading a table for regressions, in which measurements stay continuous."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, StateNames, StateSets
from pgmpy_local.data.cells import read_markers
from pgmpy_local.data.frames import check_columns, check_state_sets, declared_states
from pgmpy_local.data.schema import Dataset, Schema
from pgmpy_local.data.steps import LARGEST_EXACT, Step
from pgmpy_local.data.variable import Variable, VariableType

VariableTypes = VariableType | Mapping[Hashable, VariableType]


def fit_mixed(
    frame: pd.DataFrame,
    weights: Floats | None = None,
    *,
    variable_types: VariableTypes | None = None,
    state_names: StateNames | None = None,
    missing_values: Collection[Hashable] | None = None,
    state_sets: StateSets | None = None,
) -> tuple[Dataset, list[int]]:
    """Return every row under a new schema, and the variables that may as well be quantities.

    Those have a few numbers or dates for their states, and the options do not say what they are.

    >>> data, undecided = fit_mixed(pd.DataFrame({"rooms": [2, 3, 2], "area": [41.5, 70.0, None]}))
    >>> data.values.tolist(), as_quantities(data, undecided).values.tolist()
    ([[0.0, 1.0, 0.0], [41.5, 70.0, nan]], [[2.0, 3.0, 2.0], [41.5, 70.0, nan]])
    """
    types = types_by_column(variable_types, frame)
    declared = declared_states(state_names, frame, frame)
    markers = read_markers(missing_values)
    check_state_sets(state_sets, declared, frame, frame)
    data = Schema.fit(
        frame, weights, types=types, declared=declared, markers=markers, state_sets=state_sets
    )
    undecided = [
        place
        for place, variable in enumerate(data.schema.variables)
        if variable.name not in types
        and variable.name not in declared
        and _has_plain_numbers(variable, frame, data.is_missing[place])
    ]
    if not data.schema.continuous:
        return data, undecided
    # A constant takes the type of the rest, so that it does not make the data mixed.
    constants = [place for place in undecided if data.schema.n_states[place] == 1]
    return as_quantities(data, constants), [place for place in undecided if place not in constants]


def as_quantities(data: Dataset, variables: list[int]) -> Dataset:
    """Return the rows with some variables continuous, whose states are numbers."""
    if not variables:
        return data
    codes = data.codes.copy()
    numbers = dict(data.numbers)
    changed = {}
    for place in variables:
        variable = data.schema.variables[place]
        points = variable.scale.numbers(variable.states)
        numbers[place] = np.where(data.is_missing[place], np.nan, points[codes[place]])
        codes[place] = 0
        scale = variable.scale._replace(step=Step.of(points))
        changed[place] = replace(variable, states=[], scale=scale)
    return replace(data, schema=data.schema.updated(changed), codes=codes, numbers=numbers)


def types_by_column(
    types: VariableTypes | None, frame: pd.DataFrame
) -> Mapping[Hashable, VariableType]:
    """Check the option ``variable_types``, and return it as a mapping."""
    if types is None:
        return {}
    if not isinstance(types, Mapping):
        types = dict.fromkeys(frame.columns.tolist(), types)
    check_columns("variable_types", types, frame)
    for kind in types.values():
        if kind not in get_args(VariableType):
            raise ValueError(
                "variable_types must be 'continuous' or 'nominal', or map columns to those, not "
                f"{kind!r}."
            )
    return types


def _has_plain_numbers(variable: Variable, frame: pd.DataFrame, gaps: Bools) -> bool:
    """Say whether states are plain numbers. Bools, categories and text are meant as labels."""
    states = variable.states
    if not states or isinstance(states[0], bool) or not variable.is_ordered:
        return False
    if isinstance(variable.dtype, pd.CategoricalDtype):
        return False
    # But a marker such as "?" makes text of any column that it is in.
    if isinstance(states[0], str) and gaps.sum() == frame[variable.name].isna().sum():
        return False
    return bool((np.abs(variable.scale.numbers(states)) < LARGEST_EXACT).all())
