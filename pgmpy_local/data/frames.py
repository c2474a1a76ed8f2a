"""Choosing the rows and columns of a DataFrame, before its cells are read."""

from collections.abc import Collection, Container, Hashable, Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._typing import Bools, Floats, StateNames
from pgmpy_local.data.labels import quoted, sorted_labels
from pgmpy_local.data.weights import WeightType, as_counts, read_weights

_FEW_VALUES = 20  # A column with no more is never taken for an identifier.


class WeightedRows(NamedTuple):
    """The rows that have weight.

    Attributes
    ----------
    frame
        Their wanted columns.
    whole
        All their columns.
    weights
        A positive weight for each, or None if every row counts once.
    """

    frame: pd.DataFrame
    whole: pd.DataFrame
    weights: Floats | None

    @property
    def most_values(self) -> float:
        """The most different values that a column can have without looking like an identifier.

        A table of frequencies has fewer rows than it stands for, so it may have more. But a column
        that tells apart nearly all rows of other columns is an identifier, whatever their weights.
        """
        n_rows, n_columns = self.whole.shape
        most = n_rows if n_columns == 1 else 0.9 * n_rows
        return max(_FEW_VALUES, np.clip(self.row_weights.sum() / 2, n_rows / 2, most))

    @property
    def row_weights(self) -> Floats:
        """The weights, even if all are 1."""
        return np.ones(len(self.frame)) if self.weights is None else self.weights

    def filled_rows(self, has_value: Bools, markers: frozenset[Hashable]) -> Bools:
        """Add to the rows with a value in `frame` those that have one in any other column."""
        if self.whole.shape == self.frame.shape:
            return has_value
        filled = has_value.copy()
        filled[~has_value] = ~blank_rows(self.whole[~has_value], markers)
        return filled


def select_weighted(
    frame: pd.DataFrame,
    columns: Collection[Hashable] | None,
    sample_weight: ArrayLike | None,
    weight_type: WeightType = "frequency",
) -> WeightedRows:
    """Select the `columns`, by default all, of the rows whose weight is not 0."""
    selected = select(frame, columns)
    if sample_weight is None:
        return WeightedRows(selected, frame, None)
    weights = as_counts(read_weights(sample_weight, frame), frame, weight_type)
    if weights.all():
        return WeightedRows(selected, frame, weights)
    return WeightedRows(selected[weights > 0], frame[weights > 0], weights[weights > 0])


def declared_states(
    state_names: StateNames | None, selection: WeightedRows | None = None
) -> StateNames:
    """Return the option ``state_names`` as a mapping.

    An entry for an absent column is taken for a misspelling, unless every column has one of its
    own. So the states of a larger network serve, and those that `DiscreteEM` passes.
    """
    if state_names is not None and not isinstance(state_names, Mapping):
        raise TypeError("state_names must map column labels to lists of states.")
    if state_names and selection and any(name not in state_names for name in selection.frame):
        check_columns("state_names", state_names, selection.whole)
    return state_names or {}


def check_columns(option: str, names: Iterable[Hashable], columns: Container[Hashable]) -> None:
    """Refuse an option that names what is no column."""
    if unknown := [name for name in names if not isinstance(name, Hashable) or name not in columns]:
        listed = quoted(name for name, _ in groupby(sorted_labels(unknown)))
        raise ValueError(f"{option} names {listed}, but the data has no such column.")


def check_frame(frame: object) -> None:
    """Refuse data that is no DataFrame."""
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"The data must be a pandas DataFrame, not {type(frame).__name__}.")


def check_split(frame: pd.DataFrame, nodes: Container[Hashable] = ()) -> None:
    """Refuse a file that was read as one column, unless that is a known node."""
    if frame.shape[1] == 1 and isinstance(label := frame.columns[0], str) and label not in nodes:
        for separator in ";\t":
            if separator in label:
                raise ValueError(
                    f"The data has a single column, {label!r:.80}. If it comes from a file, read "
                    f"that with sep={separator!r}."
                )


def select(frame: pd.DataFrame, columns: Collection[Hashable] | None) -> pd.DataFrame:
    """Return those columns, or all, in the frame's order and with usable labels."""
    check_frame(frame)
    check_split(frame, () if columns is None else columns)
    if columns is not None:
        wanted, labels = dict.fromkeys(columns), frame.columns.tolist()
        present = set(labels)
        if absent := [name for name in wanted if name not in present]:
            raise ValueError(f"The data has no column for {quoted(absent)}.")
        if len(wanted) < len(labels):
            frame = frame.iloc[:, [i for i, label in enumerate(labels) if label in wanted]]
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


def missing_markers(missing_values: Collection[Hashable] | None) -> frozenset[Hashable]:
    """Return the option ``missing_values`` as a set."""
    if missing_values is None:
        return frozenset()
    if isinstance(missing_values, str) or not isinstance(missing_values, Iterable):
        return frozenset([missing_values])
    # A mapping's keys are not markers, and an iterator would be empty at the second fit.
    if isinstance(missing_values, Mapping) or not isinstance(missing_values, Collection):
        raise TypeError("missing_values must be a list of markers, which hold for every column.")
    return frozenset(missing_values)


def blank_rows(frame: pd.DataFrame, missing_values: Collection[Hashable] | None) -> Bools:
    """Say in which rows every cell is missing."""
    missing, markers = frame.isna(), missing_markers(missing_values)
    return (missing | frame.isin(markers) if markers else missing).to_numpy(bool).all(axis=1)


def scored_weights(
    frame: pd.DataFrame, weights: Floats, missing_values: Collection[Hashable] | None
) -> Floats:
    """Return the weights for a mean score, in which blank rows do not count."""
    if (is_blank := blank_rows(frame, missing_values)).all():
        raise ValueError("The data is empty: every cell is missing.")
    return weights * ~is_blank


def is_missing(column: pd.Series, markers: frozenset[Hashable]) -> Bools:
    """Say which cells of a column are missing."""
    if column.dtype.kind == "f":  # Arrow and masked floats can hold NaN beside their own marker.
        missing = np.isnan(column.to_numpy(float, na_value=np.nan))
    else:
        missing = np.asarray(column.array.isna())
    return missing | column.astype(object).isin(markers).to_numpy() if markers else missing


def missing_cells(frame: pd.DataFrame, missing_values: Collection[Hashable] | None) -> Bools:
    """Say, by row and column, which cells are missing. A wholly empty column is an error."""
    missing, markers = frame.isna().to_numpy(bool, copy=True), missing_markers(missing_values)
    for variable, dtype in enumerate(frame.dtypes):
        if markers or (dtype.kind == "f" and not isinstance(dtype, np.dtype)):
            missing[:, variable] = is_missing(frame.iloc[:, variable], markers)
    if empty := frame.columns[missing.all(axis=0)].tolist():
        raise ValueError(f"There are no values in column {quoted(empty)}. Drop it.")
    return missing
