"""Giving a schema the states that later rows bring, such as a new ward or a higher count."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pgmpy_local._typing import Ints
from pgmpy_local.data.columns import FEW_NUMBERS, check_count, check_spelling
from pgmpy_local.data.frames import columns_among
from pgmpy_local.data.imprecise import split
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.schema import Schema
from pgmpy_local.data.variable import GAP_STATE, UNSEEN, Variable

_SAME_NUMBER = 1e-6  # Relative. A narrow float moves a number by less.


def with_new_states(schema: Schema, frame: pd.DataFrame) -> Schema:
    """Return the schema with a state for each new value. Bins and measurements stay as they are.

    >>> schema = Schema.fit(pd.DataFrame({"ward": ["b", "c"], "visits": [1, 4]})).schema
    >>> with_new_states(schema, pd.DataFrame({"ward": ["a"], "visits": [2]})).state_names
    {'ward': ['b', 'c', 'a'], 'visits': [1, 2, 4]}
    """
    changed = {}
    for name, column in columns_among(frame, schema.position).items():
        variable = schema.variables[schema.position[name]]
        if variable.is_measured:
            continue
        if cells := split(column, variable.state_sets, variable.markers, variable.states):
            column = cells.plain(FEW_NUMBERS, [s for s in variable.states if s != GAP_STATE])
        if new := _new_values(variable, column):
            changed[schema.position[name]] = _extended(variable, new, column.dtype)
    return schema.updated(changed) if changed else schema


def old_codes(old: Sequence[Hashable], new: Sequence[Hashable]) -> Ints:
    """Return the code that each of the `new` states had among the `old`, or -1."""
    code_of = {state: code for code, state in enumerate(old)}
    return np.array([code_of.get(state, -1) for state in new], dtype=np.intp)


def _new_values(variable: Variable, column: pd.Series) -> list[Hashable]:
    codes, numbers = variable.encode(column)
    if numbers is None:
        is_new = codes == UNSEEN
        return column[is_new].unique().tolist() if is_new.any() else []

    # These numbers were moved to the nearest state. Text among them is left for reading to refuse.
    is_moved = np.isfinite(numbers)
    nearest = variable.state_moments[0][codes[is_moved]]
    tolerance = 0 if variable.scale.is_time or column.dtype.kind in "iu" else _SAME_NUMBER
    moved = numbers[is_moved]
    new = np.unique(moved[~np.isclose(moved, nearest, rtol=tolerance, atol=0)])
    plain = [int(number) if number.is_integer() else number for number in new.tolist()]
    match variable.states[0]:  # The new states are written like the old.
        case int():
            return plain
        case float():
            return new.tolist()
        case str():
            return list(map(str, plain))
        case _:
            return variable.scale.write(new).tolist()


def _extended(variable: Variable, new: list[Hashable], new_dtype: object) -> Variable:
    known = [state for state in variable.states if state != GAP_STATE]
    kinds = set(map(_kind, known))
    if "floating" in kinds:
        kinds.add("integer")
    if odd := [value for value in new if _kind(value) not in kinds]:
        raise ValueError(
            f"Column {variable.name!r} holds {quoted(odd)}, which is of another kind than its "
            f"states ({quoted(known)}). Convert the column to what it was for fitting."
        )
    states = [*known, *new]
    dtype = variable.dtype
    if variable.is_numeric and not any(map(math.isnan, variable.scale.numbers(states))):
        states.sort(key=variable.scale.number)
    elif isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        states = _in_declared_order(variable.name, known, new, new_dtype)
    check_count(variable.name, states)
    check_spelling(variable.name, states)

    if isinstance(dtype, pd.CategoricalDtype):
        dtype = pd.CategoricalDtype(states, dtype.ordered)
    gap_state = [] if variable.gap_code is None else [GAP_STATE]
    return replace(variable, states=[*states, *gap_state], dtype=dtype)


def _kind(value: Hashable) -> str:
    """Tell text, flags, whole numbers and fractions apart, however they are stored."""
    is_whole = isinstance(value, float) and value.is_integer()
    return "integer" if is_whole else pd.api.types.infer_dtype([value])


def _in_declared_order(
    name: Hashable, known: list[Hashable], new: list[Hashable], dtype: object
) -> list[Hashable]:
    """Return all states in the order of the new column's categories, if that keeps the old one."""
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        declared = dtype.categories.tolist()
        if [state for state in declared if state in known] == known:
            return [state for state in declared if state in known or state in new]
    raise ValueError(
        f"Column {name!r} holds {quoted(new)}, whose place among the ordered states "
        f"{quoted(known)} is not known. Make the column an ordered Categorical that lists them all."
    )
