"""Matching a table of inputs that are known in advance to the steps of some series."""

from collections.abc import Collection, Hashable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from pgmpy_local.data.frames import is_table, select, to_pandas
from pgmpy_local.series.clock import time_index
from pgmpy_local.series.lagging import split_runs

Exog: TypeAlias = Hashable | Collection[Hashable] | pd.DataFrame | pd.Series
"""The columns that are known in advance, or a table of them."""


def joined(frame: pd.DataFrame, exog: Exog) -> tuple[pd.DataFrame, list[Hashable]]:
    """Return the frame with the columns of `exog`, and their labels."""
    if exog is None:
        return frame, []
    if is_table(exog):
        exog = to_pandas(exog)
    if not isinstance(exog, pd.Series | pd.DataFrame | Mapping):
        return frame, [exog] if isinstance(exog, Hashable) else list(exog)

    frame = select(frame, None)
    table = pd.DataFrame(exog, frame.index if isinstance(exog, Mapping) else None)
    if not table.index.equals(frame.index):
        table = _matched(table, frame.index)
    others = frame.drop(columns=table.columns, errors="ignore")
    return pd.concat([others, table], axis=1), table.columns.tolist()


def future_rows(
    table: pd.DataFrame, run: Hashable, labels: pd.Index, group_label: Hashable
) -> pd.DataFrame:
    """Return the rows of a table of inputs for the next steps of a run: by label, else in order."""
    if group_label is not None and (group_label in table or group_label in table.index.names):
        table, runs = split_runs(table, group_label)
        table = table[np.asarray(runs) == run]
    table = table.set_axis(time_index(table.index))
    if table.index.is_unique and labels.isin(table.index).all():
        return table.loc[labels]

    # If the times are numbers too, only pandas' default index is taken for row numbers.
    is_numbered = table.index.dtype.kind in "iu" and (
        labels.dtype.kind not in "iuf" or (table.index.name is None and table.index.min() == 0)
    )
    if len(table) == len(labels) and is_numbered:
        return table
    raise ValueError(
        f"exog must have a row for each step from {labels[0]} to {labels[-1]}, with those labels "
        f"or numbered, but has {len(table):,} others."
    )


def _matched(table: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """Return a table's row for each label of an index, of which it may have only some levels."""
    labels = index
    if set(table.index.names) <= set(index.names) - {None}:  # Such as the times of a panel.
        labels = index.to_frame().set_index(table.index.names).index
    is_alike = labels.nlevels == table.index.nlevels and table.index.is_unique
    if not (is_alike and labels.isin(table.index).any()):
        raise ValueError(
            "exog is matched to the rows by its index, which repeats labels or has none of "
            "theirs. Give it the data's index, or some of its levels with their names."
        )
    return table.reindex(labels).set_axis(index)
