"""From a table to the states of a discrete network: the first stage of its fit.

The rows are selected, the schema is fitted, measurements are binned, and gaps are dealt with.
"""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._options import Choice
from pgmpy_local._typing import StateNames, StateSets
from pgmpy_local.data.binning import NO_AIMS, Aims, Bins, binned, check_bins
from pgmpy_local.data.cells import read_markers
from pgmpy_local.data.columns import Wanted
from pgmpy_local.data.frames import check_state_sets, declared_states, select_rows, to_pandas
from pgmpy_local.data.schema import Dataset, Schema
from pgmpy_local.data.skips import with_gap_states, with_skips
from pgmpy_local.data.weights import WeightType

Missing = Literal["auto", "em", "state", "drop"]
MISSING_RULE = Choice(get_args(Missing))


def read_table(
    frame: pd.DataFrame,
    *,
    columns: Collection[Hashable] | None = None,
    state_names: StateNames | None = None,
    sample_weight: ArrayLike | None = None,
    weight_type: WeightType = "frequency",
    missing_values: Collection[Hashable] | None = None,
    missing: Missing = "em",
    bins: Bins | None = None,
    aims: Aims = NO_AIMS,
    state_sets: StateSets | None = None,
    may_be_blank: bool = False,
) -> Dataset:
    """Encode the `columns` of `frame`, by default all, without rows that are blank or weigh 0.

    >>> data = read_table(pd.DataFrame({"sky": ["rain", None, "sun"], "wet": [True, None, False]}))
    >>> data.schema.states, data.codes.tolist()
    ([['rain', 'sun'], [False, True]], [[0, 1], [1, 0]])
    """
    frame = to_pandas(frame)
    markers = read_markers(missing_values)
    rows = select_rows(frame, columns, markers, sample_weight, weight_type)
    declared = declared_states(state_names, rows.frame, frame)
    check_bins(bins, frame, declared)
    check_state_sets(state_sets, declared, rows.frame, frame)

    types = {name: wanted_type(name, bins) for name in rows.frame}
    data = Schema.fit(
        rows.frame,
        rows.weights,
        types=types,
        declared=declared,
        markers=markers,
        state_sets=state_sets,
        may_be_blank=may_be_blank,
    )
    if data.schema.of_type("continuous"):
        assert bins is not None
        data = binned(data, bins, aims)
    return with_gaps_settled(replace(data, positions=rows.positions), missing, aims.target)


def wanted_type(name: Hashable, bins: Bins | None) -> Wanted:
    """Return what `bins` asks a column of numbers to be, or None if its values are to decide."""
    if isinstance(bins, Mapping) and name in bins:
        return "whole" if bins[name] is None else "continuous"
    return "whole" if bins is None else None


def with_gaps_settled(data: Dataset, missing: Missing, target: Hashable | None = None) -> Dataset:
    """Return the rows with only those gaps left that are to be inferred. Imprecise ones all are."""
    if data.gaps is None or missing == "em":
        return data
    if missing == "drop":
        complete = np.flatnonzero(~data.is_blank.any(axis=0))
        if not len(complete):
            raise ValueError(
                "missing='drop' leaves no rows. Cells are most often missing in column "
                f"{data.names[data.is_blank.sum(axis=1).argmax()]!r}. Drop it, or use missing='em'."
            )
        kept = data.take(complete)
        return kept if kept.is_missing.any() else replace(kept, gaps=None)
    if missing == "auto":
        return with_skips(data, target)
    has_state = data.is_blank.any(axis=1) & (data.schema.n_states > 0)
    rows = {v: data.is_blank[v] for v in np.flatnonzero(has_state).tolist()}
    return with_gap_states(data, rows)
