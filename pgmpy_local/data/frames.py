"""Choosing the rows and columns of a table, before its cells are read."""

from collections.abc import Collection, Container, Hashable, Iterable, Mapping
from itertools import groupby
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._typing import Bools, Floats, Ints, StateNames, StateSets
from pgmpy_local.data.cells import Markers, find_gaps
from pgmpy_local.data.labels import quoted, sorted_labels
from pgmpy_local.data.state_sets import CodeBooks
from pgmpy_local.data.weights import WeightType, as_counts, read_weights

# Integers with a null would otherwise become floats, which mix up 64-bit codes.
_INTEGERS = {"int64": pd.Int64Dtype(), "uint64": pd.UInt64Dtype()}


class Rows(NamedTuple):
    """The wanted columns of the rows that count.

    Attributes
    ----------
    weights
        A positive weight for each, or None if every row counts once.
    positions
        Where each is in the whole table.
    """

    frame: pd.DataFrame
    weights: Floats | None
    positions: Ints


def is_table(data: object) -> bool:
    """Say whether this is a table of pandas, polars, Arrow or another library in narwhals."""
    return nw.dependencies.is_into_dataframe(data)


def to_pandas(table: Any) -> pd.DataFrame:
    """Return any such table as a DataFrame of pandas."""
    if isinstance(table, pd.DataFrame):
        return table
    if not is_table(table):
        raise TypeError(f"The data must be a DataFrame, not {type(table).__name__}.")
    arrow = nw.from_native(table, eager_only=True).to_arrow()
    return arrow.to_pandas(types_mapper=lambda kind: _INTEGERS.get(str(kind)), date_as_object=False)


def select_rows(
    frame: pd.DataFrame,
    columns: Collection[Hashable] | None,
    markers: Markers,
    sample_weight: ArrayLike | None = None,
    weight_type: WeightType = "frequency",
) -> Rows:
    """Select the `columns`, by default all, of the rows that are not blank and do not weigh 0."""
    frame = to_pandas(frame)
    selected = select(frame, columns)
    is_counted = ~blank_rows(frame, markers)
    weights = None
    if sample_weight is not None:
        weights = read_weights(sample_weight, frame)
        is_counted &= weights > 0

    positions = np.flatnonzero(is_counted)
    if not len(positions):
        raise ValueError(f"The data is empty: there are no values in column {quoted(selected)}.")
    if len(positions) < len(frame):
        selected = selected.iloc[positions]
    if weights is not None:
        weights = as_counts(weights[positions], weight_type)
    return Rows(selected, weights, positions)


def select(frame: pd.DataFrame, columns: Collection[Hashable] | None) -> pd.DataFrame:
    """Return those columns in that order, or all. Refuse labels that are missing or repeated."""
    frame = to_pandas(frame)
    check_split(frame, () if columns is None else columns)
    if columns is not None and frame.columns.tolist() != list(columns):
        frame = frame.iloc[:, _places(frame.columns.tolist(), columns)]
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()].unique().tolist()
        raise ValueError(
            f"Several columns are named {quoted(repeated)}. Rename or drop the copies."
        )
    if frame.columns.to_flat_index().hasnans:
        raise ValueError("A column's label is missing. Give every column a name.")
    if frame.empty:
        raise ValueError(f"The data is empty: {len(frame)} rows of {frame.shape[1]} columns.")
    return frame


def _places(labels: list[Hashable], wanted: Collection[Hashable]) -> list[int]:
    """Return every place where the wanted labels stand, in their order.

    pandas's own look-up would take a tuple for several labels, and booleans for a mask.
    """
    places_of: dict[Hashable, list[int]] = {name: [] for name in wanted}
    for place, label in enumerate(labels):
        if label in places_of:
            places_of[label].append(place)
    absent = [name for name, places in places_of.items() if not places]
    if absent:
        raise ValueError(f"The data has no column for {quoted(absent)}.")
    return [place for places in places_of.values() for place in places]


def columns_among(frame: pd.DataFrame, nodes: Collection[Hashable]) -> dict[Hashable, pd.Series]:
    """Return the columns that are nodes. One that is surely misnamed is an error."""
    labels = frame.columns.tolist()
    present = set(labels)
    absent = {_letters(name): name for name in nodes if name not in present}
    for label in labels:
        if label not in nodes and _letters(label) in absent:
            raise ValueError(
                f"The data has a column {label!r}, but the network calls it "
                f"{absent[_letters(label)]!r}. Rename it."
            )
    if present.isdisjoint(nodes):
        check_split(frame)
        raise ValueError(f"The data has none of the network's columns: {quoted(nodes)}.")
    return dict(select(frame, [label for label in labels if label in nodes]).items())


def _letters(label: Hashable) -> str:
    return str(label).strip().casefold()


def check_split(frame: pd.DataFrame, nodes: Container[Hashable] = ()) -> None:
    """Refuse a file that was read as one column, unless that is a known node."""
    if frame.shape[1] != 1:
        return
    label = frame.columns[0]
    if not isinstance(label, str) or label in nodes:
        return
    separators = ";\t|"
    # Names have commas of their own, as in "weight, kg", so the cells must have them too.
    if "," in str(frame.iloc[:1, 0].to_numpy()):
        separators += ","
    for separator in separators:
        if separator in label:
            raise ValueError(
                f"The data has a single column, {label!r:.80}. If it comes from a file, read "
                f"that with sep={separator!r}."
            )


def declared_states(
    state_names: StateNames | None,
    used: Iterable[Hashable] = (),
    columns: Container[Hashable] = (),
) -> StateNames:
    """Return the option ``state_names`` as a mapping, for a table with those `columns`.

    An entry for an absent column is taken for a misspelling, unless every `used` column has one of
    its own. So the states of a larger network serve, and those that `DiscreteEM` passes.
    """
    if state_names is not None and not isinstance(state_names, Mapping):
        raise TypeError("state_names must map column labels to lists of states.")
    if state_names and any(name not in state_names for name in used):
        check_columns("state_names", state_names, columns)
    return state_names or {}


def check_state_sets(
    state_sets: StateSets | None,
    declared: StateNames,
    used: Iterable[Hashable],
    columns: Container[Hashable],
) -> None:
    """Refuse codes for an absent column. If all states are `declared`, reading does that."""
    if any(name not in declared for name in used):
        check_columns("state_sets", CodeBooks(state_sets).by_column, columns)


def check_columns(option: str, names: Iterable[Hashable], columns: Container[Hashable]) -> None:
    """Refuse an option that names what is no column."""
    unknown = [name for name in names if not isinstance(name, Hashable) or name not in columns]
    if unknown:
        # A set could not drop the repeats, since a name may be unhashable.
        listed = quoted(name for name, _ in groupby(sorted_labels(unknown)))
        raise ValueError(f"{option} names {listed}, but the data has no such column.")


def blank_rows(frame: pd.DataFrame, markers: Markers) -> Bools:
    """Say in which rows every cell is missing."""
    is_blank = np.ones(len(frame), dtype=bool)
    for _, column in frame.items():
        is_blank &= find_gaps(column, markers)
        if not is_blank.any():  # Mostly the first column shows that.
            break
    return is_blank
