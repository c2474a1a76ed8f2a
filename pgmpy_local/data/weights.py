"""Reading ``sample_weight``, and finding how many observations the weights stand for.

A *frequency* says how often a row was seen, so a table of frequencies holds as much evidence as its
rows would. A *relative* weight, as in a survey or in boosting, says how much a row should matter
beside the others. Its scale means nothing, and unequal weights hold less evidence than equal ones.
So relative weights are scaled to their effective sample size. See Kish, "Survey sampling" (1965).
"""

from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._options import Choice, check
from pgmpy_local._typing import Floats
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.steps import LARGEST_EXACT

WeightType = Literal["auto", "frequency", "relative"]

_MAX_MEAN_OF_WHOLE = 1.25
"""Whole weights with a greater mean may well be counts, so "auto" asks what they are."""

_MAX_MEAN_OF_FRACTIONS = 10
"""Fractions are seldom counts, and inverse probabilities mostly have a mean of a few."""


def read_weights(sample_weight: ArrayLike, frame: pd.DataFrame) -> Floats:
    """Return a weight for each row. A Series is matched by its index, and all else by position."""
    if isinstance(sample_weight, pd.Series) and not sample_weight.index.equals(frame.index):
        sample_weight = _matched(sample_weight, frame)
    try:
        weights = np.array(sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError("sample_weight must hold one number for each row.") from error
    if weights.shape != frame.index.shape:
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but the data has {len(frame)} rows."
        )
    invalid = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(invalid):
        raise ValueError(
            f"sample_weight must be finite and not negative, but is {weights[invalid[0]]} "
            f"at position {invalid[0]}."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero for every row.")
    return weights


def as_counts(weights: Floats, weight_type: WeightType) -> Floats:
    """Return how many observations each row stands for.

    >>> as_counts(np.array([20.0, 20, 10]), "frequency").tolist()
    [20.0, 20.0, 10.0]
    >>> as_counts(np.array([0.4, 0.4, 0.2]), "auto").round(2).tolist()
    [1.11, 1.11, 0.56]
    """
    if type_of_weights(weights, weight_type) == "frequency":
        return weights
    shares = weights / weights.max()  # Squares of the weights themselves could overflow.
    return shares * (shares.sum() / (shares @ shares))


def type_of_weights(weights: Floats, weight_type: WeightType) -> WeightType:
    """Return the `weight_type`, or refuse to guess it.

    "auto" takes weights as relative, which never claims more evidence than there are rows. If they
    add up to clearly more, frequencies would give a very different network, so the user must say.
    """
    check("weight_type", weight_type, Choice(get_args(WeightType)))
    if weight_type != "auto":
        return weight_type
    n_rows = np.count_nonzero(weights)
    are_mostly_whole = np.count_nonzero(weights % 1) < n_rows / 2
    max_mean = _MAX_MEAN_OF_WHOLE if are_mostly_whole else _MAX_MEAN_OF_FRACTIONS
    if weights.sum() <= max_mean * n_rows:
        return "relative"
    raise ValueError(
        f"sample_weight adds up to {weights.sum():,.0f} in {n_rows:,} rows, so say what it means. "
        "Pass weight_type='frequency' if each row was really seen that often, as in a table of "
        "counts. Pass weight_type='relative' if it was seen once, as in a survey."
    )


def copies(weights: Floats) -> Floats:
    """Return how many rows each row is: its weight if all are whole, and otherwise one."""
    if (weights == weights.round()).all():
        return weights
    return np.ones(len(weights))


def thinned(weights: Floats, share: float, rng: np.random.Generator) -> Floats:
    """Keep each copy of a row by that chance. A weight's fraction counts as one more copy."""
    n_copies = np.floor(np.minimum(weights, LARGEST_EXACT))
    is_rest_kept = rng.random(len(weights)) < share
    n_kept = rng.binomial(n_copies.astype(np.int64), share)
    return n_kept + is_rest_kept * (weights - n_copies)


def _matched(weights: pd.Series, frame: pd.DataFrame) -> pd.Series:
    """Return the weights in the order of the rows.

    If the levels of their index are named after columns, as `value_counts` names them, they are
    matched to those columns. Otherwise they are matched to the frame's index.
    """
    index = frame.index
    keys = weights.index.names
    if keys != index.names and all(key in frame.columns for key in keys):
        index = pd.MultiIndex.from_frame(frame[keys])
        weights = weights.set_axis(pd.MultiIndex.from_frame(weights.index.to_frame()))

    if weights.index.is_unique:
        absent = index[weights.index.get_indexer(index) < 0].tolist()
        if not absent:
            return weights.reindex(index)
        problem = f"lacks {quoted(absent)}"
    else:
        problem = "repeats labels"
    raise ValueError(
        f"sample_weight is matched to the rows by its index, which {problem}. Give it the data's "
        "index, or pass sample_weight.to_numpy() to match by position."
    )
