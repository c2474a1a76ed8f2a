"""Drawing one replicate's rows: independently, or in blocks of consecutive steps.

A bootstrap sample holds some rows twice, and a learner takes each repeat for evidence of
dependence. So by default a sample has the same share of the rows, but each of them once.

Steps in time depend on their neighbours, and blocks keep that dependence. See Künsch, "The
jackknife and the bootstrap for general stationary observations" (1989).
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.base import Learner
from pgmpy_local.data.cells import find_gaps, read_markers
from pgmpy_local.data.weights import thinned
from pgmpy_local.granger import GrangerSearch
from pgmpy_local.series.lagging import split_runs

_SHARE_DRAWN = 1 - 1 / math.e


def refit(
    learner: Learner,
    data: pd.DataFrame,
    weights: Floats | None,
    block_length: int | None,
    repeats: bool,
    rng: np.random.Generator,
) -> Any:
    """Return a copy of the learner, fitted to one replicate."""
    learner = clone(learner)
    if block_length and isinstance(learner, GrangerSearch):
        frame, runs = split_runs(data, learner.groups)
        labels = np.zeros(len(frame), dtype=np.intp) if runs is None else runs.factorize()[0]
        by_run = labels.argsort(kind="stable")
        # A block begins with the lags of its first step, and one more for integrated series.
        rows, blocks = _blocks(
            len(frame), block_length, np.max(learner.lags or 0) + 1, repeats, rng
        )
        rows = by_run[rows]
        return learner.fit(frame.iloc[rows], groups=blocks * (labels.max() + 1) + labels[rows])

    data = data.reset_index(drop=True)
    if block_length:
        n_lags = learner.lags if is_in_time_order(learner) else 0
        rows, blocks = _blocks(len(data), block_length, n_lags, repeats, rng)
        spaced = data.iloc[rows].set_axis(np.arange(len(rows)) + blocks)
        # No lag crosses the blank row between two blocks.
        return learner.fit(spaced.reindex(range(spaced.index[-1] + 1)))

    markers = read_markers(learner.missing_values)
    is_seen = ~np.array([find_gaps(column, markers) for _, column in data.items()])
    # A row with a relative weight was seen once, so it is drawn as one row, and keeps its weight.
    given = np.ones(len(data)) if weights is None else weights
    counts, scales = (given > 0, given) if learner.weight_type == "relative" else (given, 1.0)
    amounts = np.where(is_seen.any(axis=0), counts, 0.0)
    drawn = _redrawn(amounts, rng) if repeats else thinned(amounts, _SHARE_DRAWN, rng)
    for is_known in is_seen & (amounts > 0):
        if not drawn[is_known].any():  # An empty column would be an error.
            row = rng.choice(np.flatnonzero(is_known))
            drawn[row] = min(amounts[row], 1)
    if weights is None:
        return learner.fit(data.iloc[np.arange(len(data)).repeat(drawn.astype(np.intp))])
    return learner.fit(data, sample_weight=drawn * scales)


def is_in_time_order(learner: Learner) -> bool:
    """Say whether the learner reads its rows as steps in time."""
    return isinstance(learner, GrangerSearch) or getattr(learner, "orientation", None) == "granger"


def _redrawn(weights: Floats, rng: np.random.Generator) -> Floats:
    """Draw as many rows as there are, with replacement."""
    n_draws = np.clip(round(weights.sum()), np.count_nonzero(weights), 2**53)
    return rng.multinomial(n_draws, weights / weights.sum()) * (weights.sum() / n_draws)


def _blocks(
    n_rows: int, length: int, n_lags: int, repeats: bool, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return the rows of random blocks, and the block of each.

    Blocks may overhang either end and are cut short, so that every row is as likely as any other.
    """
    if repeats:
        firsts = rng.integers(1 - length, n_rows, size=round((n_rows + length - 1) / length))
    else:
        grid = np.arange(-rng.integers(length), n_rows, length)
        firsts = rng.choice(grid, round(_SHARE_DRAWN * len(grid)), replace=False)
    rows = firsts[:, None] + np.arange(-n_lags, length)
    blocks, places = np.nonzero((rows >= 0) & (rows < n_rows))
    return rows[blocks, places], blocks
