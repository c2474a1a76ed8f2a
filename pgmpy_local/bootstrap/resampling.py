"""Drawing one replicate's rows: independently, or in blocks of consecutive steps.

A bootstrap sample holds some rows twice, and a learner takes each repeat for evidence of
dependence. So by default a sample has the same share of the rows, but each of them once.

Steps in time depend on their neighbours, and blocks keep that dependence. See Künsch, "The
jackknife and the bootstrap for general stationary observations" (1989).
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.base import Learner
from pgmpy_local.data.cells import find_gaps, read_markers
from pgmpy_local.data.steps import LARGEST_EXACT
from pgmpy_local.data.weights import thinned
from pgmpy_local.granger import GrangerSearch
from pgmpy_local.series.lagging import split_runs

_SHARE_DRAWN = 1 - 1 / math.e  # The share of the rows that a classical bootstrap sample holds.


class Resampling(NamedTuple):
    """How a replicate's rows are drawn. See `edge_confidence`."""

    block_length: int | None
    repeats: bool


def refit(
    learner: Learner,
    data: pd.DataFrame,
    weights: Floats | None,
    resampling: Resampling,
    rng: np.random.Generator,
) -> Any:
    """Return a copy of the learner, fitted to one replicate."""
    learner = clone(learner)
    length, repeats = resampling
    if length is None:
        return _fit_to_rows(learner, data.reset_index(drop=True), weights, repeats, rng)
    if isinstance(learner, GrangerSearch):
        return _fit_to_runs(learner, data, length, repeats, rng)
    return _fit_to_blocks(learner, data, length, repeats, rng)


def is_in_time_order(learner: Learner) -> bool:
    """Say whether the learner reads its rows as steps in time."""
    return isinstance(learner, GrangerSearch) or getattr(learner, "orientation", None) == "granger"


def _fit_to_rows(
    learner: Learner,
    data: pd.DataFrame,
    weights: Floats | None,
    repeats: bool,
    rng: np.random.Generator,
) -> Learner:
    """Fit to rows that are drawn independently."""
    markers = read_markers(learner.missing_values)
    # (n_columns, n_rows)
    is_known = ~np.array([find_gaps(column, markers) for _, column in data.items()])

    # A row with a relative weight was seen once, so it is drawn as one row, and keeps its weight.
    n_copies = np.ones(len(data))
    weight_of_copy = np.ones(len(data))
    if weights is not None and getattr(learner, "weight_type", None) == "relative":
        n_copies = (weights > 0).astype(float)
        weight_of_copy = weights
    elif weights is not None:
        n_copies = weights
    n_copies = np.where(is_known.any(axis=0), n_copies, 0.0)  # A blank row is no observation.

    n_drawn = _redrawn(n_copies, rng) if repeats else thinned(n_copies, _SHARE_DRAWN, rng)
    # An empty column would be an error, so each keeps a row in which it has a value.
    for has_value in is_known & (n_copies > 0):
        if not n_drawn[has_value].any():
            row = rng.choice(np.flatnonzero(has_value))
            n_drawn[row] = min(n_copies[row], 1)

    if weights is None:
        rows = np.arange(len(data)).repeat(n_drawn.astype(np.intp))
        return learner.fit(data.iloc[rows])
    return learner.fit(data, sample_weight=n_drawn * weight_of_copy)


def _fit_to_runs(
    learner: GrangerSearch, data: pd.DataFrame, length: int, repeats: bool, rng: np.random.Generator
) -> Learner:
    """Fit to blocks of steps, of which each is a run of its own, so that no lag leaves it."""
    frame, runs = split_runs(data, learner.groups)
    run_of = np.zeros(len(frame), dtype=np.intp)
    if runs is not None:
        run_of, _ = runs.factorize()

    # A block begins with the lags of its first step, and one more for integrated series.
    n_lags = np.max(learner.lags or 0) + 1
    places, block_of = _blocks(len(frame), length, n_lags, repeats, rng)
    rows = run_of.argsort(kind="stable")[places]
    # A block that spans two of the user's runs is cut between them.
    groups = block_of * (run_of.max() + 1) + run_of[rows]
    return learner.fit(frame.iloc[rows], groups=groups)


def _fit_to_blocks(
    learner: Learner, data: pd.DataFrame, length: int, repeats: bool, rng: np.random.Generator
) -> Learner:
    """Fit to blocks of rows with a blank row between them, which no lag crosses."""
    n_lags = learner.lags if is_in_time_order(learner) else 0
    rows, block_of = _blocks(len(data), length, n_lags, repeats, rng)
    places = np.arange(len(rows)) + block_of
    spaced = data.iloc[rows].set_axis(places).reindex(range(places[-1] + 1))
    return learner.fit(spaced)


def _redrawn(n_copies: Floats, rng: np.random.Generator) -> Floats:
    """Draw as many rows as there are, with replacement, and return the weight that each gets."""
    total = n_copies.sum()
    # Weights that add up to less than the rows still get a draw for each row.
    n_draws = int(np.clip(round(total), np.count_nonzero(n_copies), LARGEST_EXACT))
    return rng.multinomial(n_draws, n_copies / total) * (total / n_draws)


def _blocks(
    n_rows: int, length: int, n_lags: int, repeats: bool, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return the rows of random blocks, each after `n_lags` earlier rows, and the block of each.

    Blocks may overhang either end and are cut short, so that every row is as likely as any other.
    """
    if repeats:
        n_blocks = round((n_rows + length - 1) / length)
        starts = rng.integers(1 - length, n_rows, size=n_blocks)
    else:
        grid = np.arange(-rng.integers(length), n_rows, length)
        starts = rng.choice(grid, round(_SHARE_DRAWN * len(grid)), replace=False)
    rows = starts[:, None] + np.arange(-n_lags, length)  # (n_blocks, n_lags + length)
    block_of, places = np.nonzero((rows >= 0) & (rows < n_rows))
    return rows[block_of, places], block_of
