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
from scipy.special import comb

from pgmpy_local._options import Choice, check
from pgmpy_local._typing import Floats
from pgmpy_local.data.labels import label_tuples, quoted

WeightType = Literal["auto", "frequency", "relative"]

_SMALL_COUNT = 10
_FEW_CELLS = 200
_TELLING_REPEATS = 3  # With this many expected, 95% of samples have one.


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


def as_counts(weights: Floats, frame: pd.DataFrame, weight_type: WeightType) -> Floats:
    """Return how many observations each row of `frame` stands for.

    >>> towns = pd.DataFrame({"town": ["Ayr", "Ely", "Rye"]})
    >>> as_counts(np.array([20.0, 20, 10]), towns, "auto").tolist()
    [20.0, 20.0, 10.0]
    >>> as_counts(np.array([0.4, 0.4, 0.2]), towns, "auto").round(2).tolist()
    [1.11, 1.11, 0.56]
    """
    if type_of_weights(weights, frame, weight_type) == "frequency":
        return weights
    shares = weights / weights.max()
    return shares * (shares.sum() / (shares @ shares))


def type_of_weights(weights: Floats, frame: pd.DataFrame, weight_type: WeightType) -> WeightType:
    """Return the `weight_type`, or for "auto" the one that the weights show."""
    check("weight_type", weight_type, Choice(get_args(WeightType)))
    if weight_type != "auto":
        return weight_type
    if not np.allclose(weights, weights.round(), rtol=1e-12, atol=0):
        return "relative"
    typical = np.average(weights, weights=weights / weights.max())  # That of a typical observation.
    if typical <= _SMALL_COUNT or frame.size <= _FEW_CELLS or _is_tabulated(frame, weights):
        return "frequency"
    raise ValueError(
        f"sample_weight holds whole numbers around {typical:,.0f}, which may be frequencies or "
        "survey weights. Pass weight_type='frequency' if each row was really seen that often, or "
        "weight_type='relative' if it was seen once and stands for that many."
    )


def _is_tabulated(frame: pd.DataFrame, weights: Floats) -> bool:
    """Say whether no row repeats, and the table is sparse in the way of counts, or else dense.

    In a sparse table most counts are 1, and some are 2. In a dense one, the rows of so many
    individuals would repeat.
    """
    others = (
        column
        for _, column in frame.items()
        if not (column.dtype.kind in "iuf" and (column == weights).all())
    )
    columns = [column.astype(str).factorize(use_na_sentinel=False)[0] for column in others]
    if not columns or label_tuples(columns).max() + 1 < len(frame):
        return False
    counts, n_rows = np.unique(weights[weights > 0], return_counts=True)
    if counts[:2].tolist() == [1, 2] and n_rows.argmax() == 0:
        return True
    n_pairs = comb(len(frame), 2)
    agreements = [comb(np.bincount(codes), 2).sum() / n_pairs for codes in columns]
    return len(columns) == 1 or bool(n_pairs * np.prod(agreements) >= _TELLING_REPEATS)


def _matched(weights: pd.Series, frame: pd.DataFrame) -> pd.Series:
    index, keys = frame.index, weights.index.names
    if keys != index.names and all(key in frame.columns for key in keys):  # As value_counts has it.
        index = pd.MultiIndex.from_frame(frame[keys])
        weights = weights.set_axis(pd.MultiIndex.from_frame(weights.index.to_frame()))
    if not weights.index.is_unique:
        problem = "repeats labels"
    elif absent := index[weights.index.get_indexer(index) < 0].tolist():
        problem = f"lacks {quoted(absent)}"
    else:
        return weights.reindex(index)
    raise ValueError(
        f"sample_weight is matched to the rows by its index, which {problem}. Give it the data's "
        "index, or pass sample_weight.to_numpy() to match by position."
    )
