"""Finding the states of one column, and refusing columns that have none."""

import datetime
import numbers
import unicodedata
from collections.abc import Collection, Hashable, Iterable
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from pgmpy_local._warn import warn
from pgmpy_local.data.labels import first_positions, quoted, sorted_labels

MISSING, UNSEEN = -1, -2
MAX_STATES = 1_000
GAP_STATE = "_missing_"
"""The state of missing cells under ``missing="state"``. No ordinary column is likely to have it."""

_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, pd.Period)


def encode_column(
    name: Hashable,
    cells: ExtensionArray,
    *,
    declared: Iterable[Hashable] | None,
    missing_values: Collection[Hashable],
    most_values: float,
    allows_fractions: bool = False,
) -> tuple[NDArray[np.integer], list[Hashable]]:
    """Return each cell's position among the column's states, or `MISSING`, and those states.

    The states are the `declared` ones, else a categorical's categories, else the sorted values.
    """
    if declared is not None:
        states = [state for state in listed_states(name, declared) if state not in missing_values]
        _check_n_states(name, states)
        codes, unknown = match_states(name, cells, states, missing_values)
        if unknown:
            raise unknown_states(
                name, unknown, states, "list every state in state_names when you fit"
            )
        return codes, states

    is_categorical = isinstance(cells, pd.Categorical)
    codes, values = factorize(name, cells)
    states = [value for value in values if not _is_gap(value, missing_values)]
    are_numbers = allows_fractions and all(isinstance(state, numbers.Number) for state in states)
    if not is_categorical and not are_numbers:
        _check_discrete(name, states)
    _check_repeated(name, codes, len(states), most_values)
    _check_n_states(name, states)
    if not is_categorical:
        _check_spelling(name, states)
        states = sorted_labels(states)
    return _recode(codes, values, states), states


def has_order(cells: ExtensionArray, states: list[Hashable]) -> bool:
    """Say whether a column's states are in an order that means something.

    >>> has_order(pd.array([3, 1]), [1, 3]), has_order(pd.Categorical([3, 1]), [1, 3])
    (True, False)
    """
    if not all(isinstance(state, pd.Interval) for state in states):
        if isinstance(cells, pd.Categorical):
            return bool(cells.ordered)
        if not all(isinstance(state, numbers.Real) for state in states):
            return False
    return states == sorted_labels(states)


def is_bin(state: object) -> TypeGuard[pd.Interval]:
    """Say whether a state is an interval of numbers."""
    return isinstance(state, pd.Interval) and isinstance(state.left, numbers.Real)


def match_states(
    name: Hashable, cells: ExtensionArray, states: list[Hashable], markers: Collection[Hashable]
) -> tuple[NDArray[np.integer], list[Hashable]]:
    """Return each cell's position among known states, `MISSING` or `UNSEEN`, and those unseen."""
    codes, values = factorize_binned(name, cells, states, markers)
    known = set(states)
    unknown = [i for i, v in enumerate(values) if v not in known and not _is_gap(v, markers)]
    if unknown:  # A category that no cell has is no fault.
        unknown = np.intersect1d(unknown, codes).tolist()
    if markers:
        values = [None if value in markers else value for value in values]
    positions = _recode(codes, values, states)
    if unknown:
        positions[np.isin(codes, unknown)] = UNSEEN
    return positions, [values[code] for code in unknown]


def unknown_states(
    name: Hashable, unknown: list[Hashable], states: list[Hashable], remedy: str
) -> ValueError:
    """Return the error for values that are no states."""
    return ValueError(
        f"Column {name!r} holds {quoted(unknown)}, which is not among its states "
        f"({quoted(states)}). Correct the value, list it in missing_values if it marks a gap, or "
        f"{remedy}."
    )


def factorize_binned(
    name: Hashable, cells: ExtensionArray, states: list[Hashable], markers: Collection[Hashable]
) -> tuple[NDArray[np.integer], list[Hashable]]:
    """Do as `factorize`, but take a number for the interval among `states` that holds it."""
    intervals = sorted(filter(is_bin, states))
    if not intervals:
        return factorize(name, cells)
    if cells.dtype.kind in "iuf":  # These are mostly distinct, so too many to list.
        return _in_intervals(name, pd.Series(cells), intervals, [*states, *markers])
    codes, values = factorize(name, cells)
    distinct = pd.Series(values, dtype=object)
    placed, values = _in_intervals(name, distinct, intervals, [*states, *markers])
    return np.append(placed, MISSING).take(codes), values


def _in_intervals(
    name: Hashable, cells: pd.Series, intervals: list[pd.Interval], exempt: list[Hashable]
) -> tuple[NDArray[np.integer], list[Hashable]]:
    points = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    lows = np.array(
        [i.left if i.closed_left else np.nextafter(i.left, np.inf) for i in intervals], float
    )
    highs = np.array(
        [np.nextafter(i.right, -np.inf) if i.open_right else i.right for i in intervals]
    )
    lows[lows == np.finfo(float).min] = -np.inf
    codes = lows.searchsorted(points, side="right") - 1
    kind = Hashable if cells.dtype == object else numbers.Real  # Arrow's numbers refuse text.
    is_exempt = cells.isin([value for value in exempt if isinstance(value, kind)])
    is_other = (codes < 0) | ~(points <= highs[codes]) | is_exempt.to_numpy(bool)
    others, values = factorize(name, cells[is_other].array)
    codes[is_other] = np.where(others == MISSING, MISSING, others + len(intervals))
    return codes, [*intervals, *values]


def factorize(name: Hashable, cells: ExtensionArray) -> tuple[NDArray[np.integer], list[Hashable]]:
    """Return each cell's position among the column's values, or `MISSING`, and those values."""
    if isinstance(cells, pd.Categorical):
        return cells.codes, cells.categories.tolist()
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


def _is_gap(value: Hashable, markers: Collection[Hashable]) -> bool:
    # Arrow and masked floats can hold NaN beside their own marker, and NaN equals nothing.
    return value in markers or value != value


def _recode(
    codes: NDArray[np.integer], values: list[Hashable], states: list[Hashable]
) -> NDArray[np.integer]:
    if states == values:
        return codes
    position = {state: i for i, state in enumerate(states)}
    # The extra last entry is where the code of a missing cell, -1, points.
    recoded = [*(position.get(value, MISSING) for value in values), MISSING]
    return np.array(recoded, dtype=np.int32).take(codes)


def _check_n_states(name: Hashable, states: list[Hashable]) -> None:
    if len(states) > MAX_STATES:
        raise ValueError(
            f"Column {name!r} has {len(states):,} states, past the limit of {MAX_STATES:,}. "
            "Group its values, or drop the column."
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
            remedy = "Give it bins, as in bins='auto'"
            if texts := [other for other in states if isinstance(other, str)]:
                remedy = f"To bin it, list {quoted(texts)} in missing_values"
            raise ValueError(
                f"Column {name!r} holds numbers that are not whole, such as {state}. {remedy}, or "
                "use astype('category') if each value is a state."
            )


def _is_whole(number: Any) -> bool:
    return not isinstance(number, complex) and float(number).is_integer()


def _check_repeated(
    name: Hashable, codes: NDArray[np.integer], n_states: int, most_values: float
) -> None:
    if n_states > most_values and (n_used := len(np.unique(codes[codes != MISSING]))) > most_values:
        raise ValueError(
            f"Column {name!r} looks like an identifier or a measurement: it has {n_used:,} "
            f"different values in {len(codes):,} rows. Drop it or group its values, or if they are "
            "numbers, name it in bins. If each is a state, a search takes them as state_names."
        )


def _check_spelling(name: Hashable, states: list[Hashable]) -> None:
    """Refuse to split what is surely one state, such as 1 and "1". Warn of "yes" and "Yes"."""
    by_text: dict[str, Hashable] = {}
    for state in states:
        first = by_text.setdefault(str(state).strip(), state)
        if first is not state:
            raise ValueError(
                f"Column {name!r} holds both {first!r} and {state!r}. Spell them alike, for "
                "example with astype(str).str.strip(), or use astype('category') if they differ."
            )
    by_letters: dict[str, list[str]] = {}
    for state in states:
        if isinstance(state, str):
            letters = unicodedata.normalize("NFKC", state).strip().casefold()
            by_letters.setdefault(letters, []).append(state)
    if twins := [state for alike in by_letters.values() if len(alike) > 1 for state in alike]:
        warn(
            f"Column {name!r} holds {quoted(twins)}, which differ only in case or Unicode form, "
            "but count as different states. Spell them alike, for example with "
            "str.normalize('NFKC').str.casefold(), or use astype('category') if they differ."
        )
