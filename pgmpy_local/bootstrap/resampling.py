"""Drawing one replicate's rows: independently, or in blocks of consecutive steps."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.frames import blank_rows, missing_cells
from pgmpy_local.granger import GrangerSearch
from pgmpy_local.granger.reading import split_runs
from pgmpy_local.search import Learner


def refit(
    learner: Learner,
    data: pd.DataFrame,
    weights: Floats | None,
    block_length: int | None,
    rng: np.random.Generator,
) -> Any:
    """Return a copy of the learner, fitted to one replicate."""
    learner = clone(learner)
    if block_length and isinstance(learner, GrangerSearch):
        frame, runs = split_runs(data, learner.groups)
        labels = np.zeros(len(frame), dtype=np.intp) if runs is None else runs.factorize()[0]
        by_run = labels.argsort(kind="stable")
        # A block begins with the lags of its first step, and one more for integrated series.
        rows, blocks = _blocks(len(frame), block_length, (learner.lags or 0) + 1, rng)
        rows = by_run[rows]
        return learner.fit(frame.iloc[rows], groups=blocks * (labels.max() + 1) + labels[rows])

    data = data.reset_index(drop=True)
    if block_length:
        n_lags = learner.lags if is_in_time_order(learner) else 0
        rows, blocks = _blocks(len(data), block_length, n_lags, rng)
        spaced = data.iloc[rows].set_axis(np.arange(len(rows)) + blocks)
        # No lag crosses the blank row between two blocks.
        return learner.fit(spaced.reindex(range(spaced.index[-1] + 1)))

    amounts = ~blank_rows(data, learner.missing_values) * (1.0 if weights is None else weights)
    n_draws = np.clip(round(amounts.sum()), np.count_nonzero(amounts), 2**53)
    counts = rng.multinomial(n_draws, amounts / amounts.sum())
    for is_known in ~missing_cells(data, learner.missing_values).T & (amounts > 0):
        if not counts[is_known].any():  # An empty column would be an error.
            counts[rng.choice(np.flatnonzero(is_known))] = 1
    if weights is None:
        return learner.fit(data.iloc[np.arange(len(data)).repeat(counts)])
    return learner.fit(data, sample_weight=counts * (amounts.sum() / n_draws))


def is_in_time_order(learner: Learner) -> bool:
    """Say whether the learner reads its rows as steps in time."""
    return isinstance(learner, GrangerSearch) or getattr(learner, "orientation", None) == "granger"


def _blocks(n_rows: int, length: int, n_lags: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Return the rows of random blocks, and the block of each.

    Blocks may overhang either end and are cut short, so that every row is as likely as any other.
    """
    firsts = rng.integers(1 - length, n_rows, size=round((n_rows + length - 1) / length))
    rows = firsts[:, None] + np.arange(-n_lags, length)
    blocks, places = np.nonzero((rows >= 0) & (rows < n_rows))
    return rows[blocks, places], blocks
