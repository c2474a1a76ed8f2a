"""What `fit_update` means for every kind of network: which rows count, and for how much."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local import _options as options
from pgmpy_local._typing import Bools
from pgmpy_local._warn import warn
from pgmpy_local.data import Dataset, Schema, WeightType, to_pandas
from pgmpy_local.data.frames import columns_among, select_rows
from pgmpy_local.data.new_states import with_new_states
from pgmpy_local.data.skips import with_likely_skips
from pgmpy_local.model.network import HasFamily, ancestral_order

_POSITIVE = options.Number(0, math.inf, closed="neither")
_REMEMBERED = 0.01  # What EM may keep of where it began.


def read_batch(
    schema: Schema, data: pd.DataFrame, sample_weight: ArrayLike | None, weight_type: WeightType
) -> Dataset:
    """Return further rows, under a schema that also has any new states."""
    frame = to_pandas(data)
    if sample_weight is not None and weight_type == "auto":
        raise ValueError(
            "In an update, weights also say how much these rows count beside the earlier ones. "
            "Pass weight_type='frequency' if each is a number of rows, or 'relative' if they only "
            "compare the rows of this batch with each other."
        )
    present = columns_among(frame, schema.position)
    series = _series_of(schema)
    for variable in schema.variables:
        name = variable.name
        if name in series and name in present and f"{name}_lag1" not in present:
            raise ValueError(
                f"The data has {name!r} but not '{name}_lag1', so it says nothing of how one step "
                "follows another. Add a column for each lag, with shift."
            )
        # Its blanks would count as nothing, and its answers as rows that were not skipped.
        if variable.skip and name in present and variable.skip.name not in present:
            raise ValueError(
                f"Whether a blank in column {name!r} is a skipped question depends on "
                f"{variable.skip.name!r}, which the data lacks. Give both columns, or neither."
            )
    rows = select_rows(frame, list(present), schema.markers, sample_weight, weight_type)
    encoded = with_new_states(schema, rows.frame).encode(rows.frame)
    return with_likely_skips(replace(encoded, weights=rows.weights))


def _series_of(schema: Schema) -> set[Hashable]:
    """Return the series, if the nodes are nothing but those, each with the same lags."""
    series = {name for name in schema.names if f"{name}_lag1" in schema.position}
    n_steps = len(schema.names) // max(1, len(series))
    lags = {f"{name}_lag{lag}" for name in series for lag in range(1, n_steps)}
    return series if series | lags == set(schema.names) else set()


def kept_weights(
    nodes: Sequence[HasFamily],
    counted: Sequence[float | None],
    rows: Dataset,
    n_prev_samples: float | None,
    forget: float,
) -> list[float]:
    """Return how many rows each node stands for in an update, given how many it has counted.

    A node forgets only as far as the new rows tell of it, since nothing else would replace its own.
    """
    options.check("forget", forget, options.Number(0, 1, closed="left"))
    if n_prev_samples is not None:
        options.check("n_prev_samples", n_prev_samples, _POSITIVE)
    n_counted = max(own or 0 for own in counted)
    n_old = n_prev_samples or n_counted
    if not n_old:
        n_old = rows.n_rows
        warn(
            "The CPDs do not say how many rows they stand for, so they count as much as the "
            f"{n_old:,.0f} new ones. Pass n_prev_samples to choose their weight."
        )
    scale = n_old / (n_counted or n_old)
    weights = np.array([n_old if own is None else own * scale for own in counted])
    shares_told = np.average(tells_of(nodes, rows.is_blank), axis=1, weights=rows.weights)
    return (weights * (1 - forget * shares_told)).tolist()


def rounds_of_em(n_new: float, n_old: float, max_rounds: int) -> float:
    """Return after how many rounds EM on the new rows has all but forgotten where it began.

    A round keeps about the share of the last one's error that the new rows have of all rows. The
    complete ones count too, since they may say little of the leaves where the gaps are.

    >>> round(rounds_of_em(n_new=100, n_old=900, max_rounds=50), 9)
    2.0
    """
    share_new = min(n_new / (n_new + n_old), _REMEMBERED ** (1 / max_rounds))
    return math.log(_REMEMBERED) / math.log(share_new)


def tells_of(nodes: Sequence[HasFamily], gaps: Bools) -> Bools:
    """Say for each node which rows have a value for it, or for any of its descendants.

    The other rows would only count the node's own guesses, and make it sure of itself.
    """
    tells = ~gaps
    for child in reversed(ancestral_order(nodes)):
        tells[list(nodes[child].variables[1:])] |= tells[child]
    return tells
