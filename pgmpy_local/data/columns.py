"""Finding what a column is: a measurement, or a variable with states.

What a column is follows from its distinct values, and not from how often they occur. So blank and
repeated rows change nothing, and what is accepted in a table is accepted in any part of it, such as
a fold of cross-validation. Text is never taken for a date or an amount: the user is asked to
convert it.
"""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, StateNames
from pgmpy_local._warn import warn
from pgmpy_local.data.cells import (
    MISSING,
    NUMBER,
    Markers,
    factorize,
    is_gap,
    is_zero_padded,
    python_value,
)
from pgmpy_local.data.imprecise import check_no_disguised_sets, split, with_frozen_sets
from pgmpy_local.data.labels import quoted, sorted_labels
from pgmpy_local.data.limits import MAX_STATES
from pgmpy_local.data.ranges import histogram_of
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.state_sets import CodeBook, CodeBooks
from pgmpy_local.data.steps import HEAD, LARGEST_EXACT, Step
from pgmpy_local.data.variable import Column, Variable, VariableType
from pgmpy_local.data.weights import copies

Wanted = VariableType | Literal["whole"] | None
"""A type; or "whole" for states that may not be fractions; or None to go by the values."""

FEW_NUMBERS = 10
"""A column with more different numbers is a measurement. Ratings and small counts have no more."""

MAX_CATEGORIES = 100
"""Text with more different values is mostly names, notes, dates or amounts, and is refused."""

_FEW_STATES = 20
"""No more states draw no warning. Small tables mean a value to a row, and age bands are labels."""

_FIGURE = re.compile(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")  # Also "3,940" and "1.234,5".
_AMOUNT = re.compile(r"\W*\d")  # The start of "$17", "17 kg" or "2024-03-01".
_SAVED_INDEX = "Unnamed: 0"  # What read_csv calls the index that to_csv wrote.
_ADVICE = (
    "Drop identifiers and free text, convert dates with pandas.to_datetime and amounts with "
    "pandas.to_numeric, list text that marks a gap in missing_values, and a range such as '<5' in "
    "state_sets. If each value really is a category, use astype('category')."
)


class _NotCategories(Exception):
    """A column has too many different values to be categories."""


def fit_columns(
    frame: pd.DataFrame,
    weights: Floats | None,
    types: Mapping[Hashable, Wanted],
    declared: StateNames,
    markers: Markers,
    books: CodeBooks,
) -> list[tuple[Variable, Column, Sets | None]]:
    """Return the variable that each column holds, its cells encoded, and what its gaps allow.

    One message names all the columns that cannot be categories, so that they are mended at once.
    """
    found = []
    refused = []
    suspect = []
    for name, (_, column) in zip(frame.columns.tolist(), frame.items(), strict=True):
        if isinstance(name, int):  # The index may have given NumPy's integer.
            column.name = name
        wanted = types.get(name)
        is_declared = name in declared and wanted != "continuous"
        states = listed_states(name, declared[name]) if is_declared else None
        try:
            variable, encoded, sets = _fit_cells(column, weights, wanted, states, markers, books)
        except _NotCategories as finding:
            refused.append(str(finding))
            continue
        found.append((variable, encoded, sets))

        if is_declared or isinstance(column.dtype, pd.CategoricalDtype) or wanted == "nominal":
            continue  # The user has said that these are states.
        check_no_disguised_sets(name, variable.states)
        if _is_suspect(variable, encoded, sets, weights):
            suspect.append(_describe_values(name, variable.states))

    advice = _ADVICE
    if frame.shape[1] == 1:
        advice += " If they are whole lines, pass sep to read_csv."
    if refused:
        raise ValueError(f"{' '.join(refused + suspect)} {advice}")
    if suspect:  # It is no error, since a part of a table can repeat less than the whole.
        warn(f"{' '.join(suspect)} Each value is taken for a state. {advice}")
    return found


def _fit_cells(
    column: pd.Series,
    weights: Floats | None,
    wanted: Wanted,
    states: list[Hashable] | None,
    markers: Markers,
    books: CodeBooks,
) -> tuple[Variable, Column, Sets | None]:
    """Find one column's variable. If cells are imprecise, it is that of their members."""
    book: CodeBook = {}
    if books:
        _, values = factorize(with_frozen_sets(column))
        book = books.of_column(column.name, values, states or (), markers)
    # A measurement has no states, so its intervals are ranges even if they lie apart.
    cells = split(column, book, markers, () if wanted == "continuous" else states)
    if cells:
        # A wide range that holds no other number is enough to make the column a measurement.
        column = cells.plain(FEW_NUMBERS + 1 if states is None else 0)

    if states is not None:
        variable, encoded = _fit_declared(column, markers, states)
    elif cells and cells.ranges and not cells.values:
        variable, encoded = _fit_ranges(column, markers, wanted)
    else:
        variable, encoded = _fit_column(column, markers, wanted)
    sets = None
    if cells:
        encoded, sets = cells.read(variable, "error", "use astype('category') if it is a state")

    if book:
        variable = replace(variable, state_sets=book)
    if encoded.numbers is not None and variable.bins and np.isfinite(encoded.numbers).any():
        variable = replace(
            variable, histogram=histogram_of(variable, encoded.numbers, sets, weights)
        )
    return variable, encoded, sets


def _fit_ranges(stand_ins: pd.Series, markers: Markers, wanted: Wanted) -> tuple[Variable, Column]:
    """Find the variable of a column that has nothing but ranges, and so no states."""
    if wanted not in (None, "continuous"):
        raise ValueError(
            f"Column {stand_ins.name!r} holds intervals that overlap. If they are ranges of a "
            "number, give it bins, as in bins='auto'. If they are states, use astype('category')."
        )
    variable, encoded = _fit_column(stand_ins, markers, "continuous")
    # Ranges mostly end on round numbers, which says nothing of a step between the numbers.
    return replace(variable, scale=variable.scale._replace(step=Step())), encoded


def _fit_column(column: pd.Series, markers: Markers, wanted: Wanted) -> tuple[Variable, Column]:
    """Find the variable of a column whose states are not declared."""
    if column.name == _SAVED_INDEX and wanted in (None, "whole"):
        raise _NotCategories(f"Column {_SAVED_INDEX!r} looks like an identifier: a saved index.")
    if wanted in (None, "continuous"):
        scale = _plain_measurement(column, markers)
        if scale is not None:
            return _fit_continuous(column, markers, scale)

    positions, distinct = factorize(column)
    values = distinct
    if markers:
        values = [value for value in distinct if not is_gap(value, markers)]
    scale = Scale.of(values)
    if wanted == "continuous":
        return _fit_continuous(column, markers, scale)

    if isinstance(column.dtype, pd.CategoricalDtype):
        states = values
    else:
        numbers = _as_numbers(values, scale)
        if numbers is None:
            states = _labels(column.name, values, wanted)
        elif wanted is None and _are_measurements(numbers, scale):
            return _fit_continuous(column, markers, scale)
        else:
            states = _ordered_states(column.name, values, numbers, scale, wanted)
    check_count(column.name, states)

    variable = Variable(column.name, states, column.dtype, markers, scale)
    codes = positions if states == distinct else variable.encode_values(positions, distinct).codes
    # Until they are put together, wide codes of a large table would take most of its memory.
    if codes.itemsize > 2:
        codes = codes.astype(np.int16)
    return variable, Column(codes)


def _fit_continuous(column: pd.Series, markers: Markers, scale: Scale) -> tuple[Variable, Column]:
    variable = Variable(column.name, [], column.dtype, markers, scale)
    codes, numbers = variable.read(column, "error", remedy="")
    assert numbers is not None
    step = Step.of(numbers)
    return replace(variable, scale=scale._replace(step=step)), Column(codes, step.cleaned(numbers))


def _fit_declared(
    column: pd.Series, markers: Markers, declared: list[Hashable]
) -> tuple[Variable, Column]:
    """Find the variable of a column whose states are given. They may be bins of its numbers."""
    states = [state for state in declared if not is_gap(state, markers)]
    check_count(column.name, states)

    # Until it has its dtype, a variable moves no number to the nearest state.
    variable = Variable(column.name, states, None, markers, Scale.of(states))
    numbers = variable.encode(column).numbers if variable.is_measured else None
    if numbers is not None and np.isfinite(numbers).any():
        # With its step, the variable reads the numbers without their rounding noise.
        variable = replace(variable, scale=variable.scale._replace(step=Step.of(numbers)))
    encoded = variable.read(column, "error", "list every state in state_names when you fit")
    return replace(variable, dtype=column.dtype), encoded


def _is_suspect(
    variable: Variable, encoded: Column, sets: Sets | None, weights: Floats | None
) -> bool:
    """Say whether many states never repeat, or all begin as dates and amounts do."""
    if len(variable.states) <= _FEW_STATES:
        return False
    if all(map(_is_date_or_amount, variable.states)):
        return True
    is_seen = (encoded.codes != MISSING) | (sets.has_set if sets else False)
    n_cells = is_seen.sum() if weights is None else copies(weights) @ is_seen
    return bool(len(variable.states) >= n_cells)


def _is_date_or_amount(state: Hashable) -> bool:
    return isinstance(state, str) and bool(_AMOUNT.match(state)) and not NUMBER.fullmatch(state)


def listed_states(name: Hashable, declared: Iterable[Hashable]) -> list[Hashable]:
    """Return one entry of ``state_names`` as a list of Python values."""
    if isinstance(declared, str) or not isinstance(declared, Iterable):
        raise TypeError(f"state_names[{name!r}] must be a list of states, not {declared!r}.")
    if isinstance(declared, set | frozenset):
        declared = sorted_labels(declared)
    states = list(map(python_value, declared))
    if len(set(states)) < len(states):
        raise ValueError(f"state_names[{name!r}] must list each state once, but is {declared!r}.")
    return states


def _describe_values(name: Hashable, values: Sequence[Hashable]) -> str:
    examples = ", ".join(f"{value!r:.40}" for value in values[:3])
    return (
        f"Column {name!r} looks like an identifier or a measurement: it has {len(values):,} "
        f"different values, such as {examples}."
    )


def _plain_measurement(column: pd.Series, markers: Markers) -> Scale | None:
    """Return the scale of a column whose first rows already show a measurement.

    That spares listing its values, which are mostly distinct. The list would take 40 times as long.
    """
    if column.dtype.kind not in "iufmM":
        return None
    head = column.iloc[:HEAD]
    scale = Scale.of(head.dropna()) if column.dtype.kind in "mM" else Scale()
    numbers = scale.read(head)
    if numbers is None:
        return None
    numbers = numbers[np.abs(numbers) < LARGEST_EXACT]
    # Numbers that differ only by noise are equal in fewer bits.
    n_values = len(set(numbers.astype(np.float32).tolist()))
    return scale if n_values > FEW_NUMBERS + len(markers) else None


def _as_numbers(values: list[Hashable], scale: Scale) -> Floats | None:
    """Return the number of each value, unless some are labels or codes."""
    if not values or isinstance(values[0], bool) or math.isnan(scale.number(values[0])):
        return None
    numbers = scale.numbers(values)
    largest = np.abs(numbers).max()
    if math.isnan(largest) or any(map(is_zero_padded, values)):
        return None
    # 64-bit codes are kept whole if they can be states, since floats would mix them up.
    is_huge = largest >= LARGEST_EXACT and not isinstance(values[0], float)
    if is_huge and len(values) <= MAX_STATES:
        return None
    if _has_fractions(numbers):
        return Step.of(numbers).cleaned(numbers)
    return numbers


def _are_measurements(numbers: Floats, scale: Scale) -> bool:
    """Say whether numbers are many, or have fractions. A constant is no measurement."""
    n_values = len(set(numbers.tolist()))
    if n_values > FEW_NUMBERS:
        return True
    return n_values > 1 and not scale.is_time and _has_fractions(numbers)


def _has_fractions(numbers: Floats) -> bool:
    return not all(map(float.is_integer, numbers.tolist()))


def _ordered_states(
    name: Hashable, values: list[Hashable], numbers: Floats, scale: Scale, wanted: Wanted
) -> list[Hashable]:
    """Return values that stand for numbers in their order, and floats without their noise."""
    if wanted == "whole":
        _check_whole(name, values, numbers, scale)
    number_of = {}
    for value, number in zip(values, numbers.tolist(), strict=True):
        state = number if isinstance(value, float) else value
        number_of[state] = number
    if any(isinstance(state, str) for state in number_of):
        check_spelling(name, list(number_of))
    return sorted(number_of, key=number_of.__getitem__)


def _check_whole(name: Hashable, values: list[Hashable], numbers: Floats, scale: Scale) -> None:
    """Refuse measurements that would need bins. A few values of text can always be labels."""
    is_few_texts = isinstance(scale.zero, str) and len(values) <= FEW_NUMBERS
    if is_few_texts or not _are_measurements(numbers, scale):
        return
    if scale.is_time or _has_fractions(numbers):
        kind = "many dates or durations" if scale.is_time else "numbers that are not whole"
        example = values[np.argmax(numbers != numbers.round())]
        raise ValueError(
            f"Column {name!r} holds {kind}, such as {example}. Give it bins, as in bins='auto', "
            "or use astype('category') if each value is a state."
        )


def _labels(name: Hashable, values: list[Hashable], wanted: Wanted) -> list[Hashable]:
    """Return the values in order, unless there are too many to be categories."""
    if len(values) > FEW_NUMBERS and wanted != "nominal":
        _check_categories(name, values, wanted)
    fractions = [value for value in values if isinstance(value, float | Decimal) and value % 1]
    if fractions and wanted != "nominal":
        texts = quoted(value for value in values if isinstance(value, str))
        raise ValueError(
            f"Column {name!r} holds numbers that are not whole, such as {fractions[0]}. To bin it, "
            f"list {texts} in missing_values, or use astype('category') if each value is a state."
        )
    check_spelling(name, values)
    return sorted_labels(values)


def _check_categories(name: Hashable, values: list[Hashable], wanted: Wanted) -> None:
    """Refuse too many values. Where numbers would be binned, far fewer of those are too many."""
    texts = list(map(str, values))
    n_figures = sum(bool(_FIGURE.fullmatch(text)) and not is_zero_padded(text) for text in texts)
    are_codes = all(map(NUMBER.fullmatch, texts))  # They are labels for their zeros or their size.
    if wanted is None and n_figures > FEW_NUMBERS and not are_codes:
        raise _NotCategories(_describe_mixture(name, values))
    if len(values) > MAX_CATEGORIES and not isinstance(values[0], int):
        raise _NotCategories(_describe_values(name, values))


def _describe_mixture(name: Hashable, values: list[Hashable]) -> str:
    is_number = ~np.isnan(Scale().numbers(values))
    others = quoted(compress(values, ~is_number))
    if not is_number.any():
        return f"Column {name!r} holds numbers as text, with separators: {others}."
    example = values[is_number.argmax()]
    return f"Column {name!r} holds numbers as text, such as {example!r}, beside {others}."


def check_count(name: Hashable, states: list[Hashable]) -> None:
    """Refuse more states than a variable may have."""
    if len(states) > MAX_STATES:
        raise ValueError(
            f"Column {name!r} has {len(states):,} states, past the limit of {MAX_STATES:,}. "
            "Group its values, give it bins if they are numbers, or drop the column."
        )


def check_spelling(name: Hashable, states: list[Hashable]) -> None:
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
    twins = [state for alike in by_letters.values() if len(alike) > 1 for state in alike]
    if twins:
        warn(
            f"Column {name!r} holds {quoted(twins)}, which differ only in case or Unicode form, "
            "but count as different states. Spell them alike, for example with "
            "str.normalize('NFKC').str.casefold(), or use astype('category') if they differ."
        )
