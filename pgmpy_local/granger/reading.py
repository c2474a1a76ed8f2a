"""Finding the series, the time and the runs in a DataFrame."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local.data.frames import select

Groups = Hashable | ArrayLike
"""The column or index level that tells runs apart, or each row's run."""

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def split_runs(frame: pd.DataFrame, groups: Groups) -> tuple[pd.DataFrame, pd.Index | None]:
    """Return the series, indexed by time alone, and each row's run if there are `groups`."""
    frame, runs = select(frame, None), None
    if groups is None:
        pass
    elif not isinstance(groups, Hashable) or isinstance(groups, range):
        if np.ndim(groups) != 1 or len(runs := pd.Index(groups)) != len(frame):
            raise ValueError(
                f"groups must name a column, or give each of the {len(frame):,} rows a run."
            )
    elif groups in frame.columns:
        frame, runs = select(frame.drop(columns=[groups]), None), pd.Index(frame[groups])
    elif groups in frame.index.names:
        runs = frame.index.get_level_values(groups)
        frame = frame.droplevel(groups) if frame.index.nlevels > 1 else frame.reset_index(drop=True)
    else:
        raise ValueError(
            f"groups names {groups!r}, but the data has no such column or index level."
        )
    if times := [name for name, column in frame.items() if _is_time(column)]:
        raise ValueError(f"Column {times[0]!r} holds times. Make it the index, with set_index.")
    if frame.index.nlevels > 1:
        raise ValueError(
            f"The index has the levels {list(frame.index.names)}, but only one can be the time. "
            "Name the one that tells runs apart in groups, or join them into one."
        )
    return frame, runs


def _is_time(column: pd.Series) -> bool:
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    return all(isinstance(cell, str) and _DATE.match(cell) for cell in column.iloc[:3])
