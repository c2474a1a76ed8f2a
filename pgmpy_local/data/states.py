"""Finding the states of one column, and refusing columns that have none."""

import datetime
import numbers
from collections.abc import Collection, Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from pgmpy_local.data.labels import first_positions, quoted, sorted_labels

MISSING = -1
MAX_STATES = 1_000

# A column with this few values is never taken for an identifier, however short the frame.
_FEW_STATES = 20
_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, pd.Period)


def encode_column(
    name: Hashable,
    cells: ExtensionArray,
    *,
    declared: Iterable[Hashable] | None,
    missing_values: Collection[Hashable],
    n_observations: float,
) -> tuple[NDArray[np.integer], list[Hashable]]:
    """Return each cell's position among the column's states, or `MISSING`, and those states.

    The states are the `declared` ones, else a categorical's categories, else the sorted values.
    """
    is_categorical = isinstance(cells, pd.Categorical)
    codes, values = factorize(name, cells)
    # Arrow and masked floats can hold NaN beside their own marker, and NaN equals nothing.
    states = [value for value in values if value not in missing_values and value == value]

    if declared is not None:
        found = set(states)
        states = [state for state in listed_states(name, declared) if state not in missing_values]
        if undeclared := found.difference(states):
            _check_unused(name, codes, values, undeclared, states)
    else:
        if not is_categorical:
            _check_discrete(name, states)
        _check_repeated(name, codes, len(states), n_observations)
    if len(states) > MAX_STATES:
        raise ValueError(
            f"Column {name!r} has {len(states):,} states, past the limit of {MAX_STATES:,}. "
            "Group its values, or drop the column."
        )
    if declared is None and not is_categorical:
        _check_spelling(name, states)
        states = sorted_labels(states)

    if states != values:
        position = {state: i for i, state in enumerate(states)}
        # The extra last entry is where the code of a missing cell, -1, points.
        recoded = [*(position.get(value, MISSING) for value in values), MISSING]
        codes = np.array(recoded, dtype=np.int16).take(codes)
    return codes, states


def factorize(name: Hashable, cells: ExtensionArray) -> tuple[NDArray[np.integer], list[Hashable]]:
    """Return each cell's position among the column's values, or `MISSING`, and those values."""
    if isinstance(cells, pd.Categorical):
        return cells.codes, list(cells.categories)
    try:
        if isinstance(cells, pd.arrays.NumpyExtensionArray) and np.asarray(cells).dtype == object:
            # Equal cells mostly are one object, and addresses are much quicker to hash than text.
            objects, _ = pd.factorize(np.frombuffer(np.asarray(cells).tobytes(), dtype=np.intp))
            codes, values = cells[first_positions(objects)].factorize()
            codes = codes.take(objects)
        else:
            codes, values = cells.factorize()
    except (TypeError, NotImplementedError) as error:
        raise _not_states(name) from error
    return codes, _python_values(values.tolist())


def _not_states(name: Hashable) -> ValueError:
    return ValueError(
        f"Column {name!r} holds cells that cannot be states, such as lists or sets. Give each cell "
        "one value. Only possibilistic networks take cells that are sets of states."
    )


def _python_values(values: Iterable[Any]) -> list[Hashable]:
    """Unwrap the NumPy scalars that object columns and arrays of names can hold."""
    return [v.item() if isinstance(v, np.number | np.bool_ | np.str_) else v for v in values]


def listed_states(name: Hashable, declared: Iterable[Hashable]) -> list[Hashable]:
    """Return one entry of ``state_names`` as a list of Python values."""
    if isinstance(declared, str) or not isinstance(declared, Iterable):
        raise TypeError(f"state_names[{name!r}] must be a list of states, not {declared!r}.")
    if isinstance(declared, set | frozenset):
        declared = sorted_labels(declared)
    states = _python_values(declared)
    if len(set(states)) < len(states):
        raise ValueError(f"state_names[{name!r}] must list each state once, but is {declared!r}.")
    return states


def _check_unused(
    name: Hashable,
    codes: NDArray[np.integer],
    values: list[Hashable],
    undeclared: set[Hashable],
    states: list[Hashable],
) -> None:
    """Allow an undeclared value only as a category that no cell has."""
    used = (values[code] for code in np.unique(codes) if code != MISSING)
    if unknown := [value for value in used if value in undeclared]:
        raise ValueError(
            f"Column {name!r} holds {quoted(unknown)}, which is not among its states "
            f"({quoted(states)}). Correct the value, list it in missing_values if it marks a "
            "gap, or list every state in state_names when you fit."
        )


def _check_discrete(name: Hashable, states: list[Any]) -> None:
    for state in states:
        if isinstance(state, str | int):
            continue
        if isinstance(state, frozenset):
            raise _not_states(name)
        if isinstance(state, _TIMES):
            raise ValueError(
                f"Column {name!r} holds dates or times, such as {state}. Replace it with a part "
                "that repeats, such as the month or the weekday, or drop it."
            )
        if isinstance(state, numbers.Number) and not _is_whole(state):
            raise ValueError(
                f"Column {name!r} holds numbers that are not whole, such as {state}. Bin it with "
                "pandas.cut or pandas.qcut, or use astype('category') if each value is a state."
            )


def _is_whole(number: Any) -> bool:
    return not isinstance(number, complex) and float(number).is_integer()


def _check_repeated(
    name: Hashable, codes: NDArray[np.integer], n_states: int, n_observations: float
) -> None:
    most = max(_FEW_STATES, n_observations / 2)
    if n_states > most and (n_used := len(np.unique(codes[codes != MISSING]))) > most:
        raise ValueError(
            f"Column {name!r} looks like an identifier or a measurement: it has {n_used:,} "
            f"different values in {n_observations:,.0f} rows. Drop it, bin it, or list its states "
            "in state_names."
        )


def _check_spelling(name: Hashable, states: list[Hashable]) -> None:
    """Refuse to split what is surely one state, such as 1 and "1", or "yes" and "yes "."""
    by_text: dict[str, Hashable] = {}
    for state in states:
        first = by_text.setdefault(str(state).strip(), state)
        if first is not state:
            raise ValueError(
                f"Column {name!r} holds both {first!r} and {state!r}. Spell them alike, for "
                "example with astype(str).str.strip(), or use astype('category') if they differ."
            )
