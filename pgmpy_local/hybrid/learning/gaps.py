"""Learning a hybrid network from rows with gaps, by the structural EM of `bayesian.em`.

The first completion comes from a normal distribution of all the scores. It keeps every linear
relation, also between columns that are nearly collinear, where drawn cells would take many rounds
to come close. The rounds then add what is not linear.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.bayesian.em import Chain, Round
from pgmpy_local.bayesian.normal_em import NormalEM
from pgmpy_local.data import Dataset
from pgmpy_local.hybrid.learning.linear import as_linear
from pgmpy_local.inference.hybrid import drawn_again
from pgmpy_local.inference.hybrid.forward import random_shares
from pgmpy_local.linear.design import Design
from pgmpy_local.model.hybrid import Axis, MixedNetwork
from pgmpy_local.model.hybrid.laws import Chances
from pgmpy_local.model.hybrid.network import numbers_of, split_numbers

ROUNDS = 6.0
LEAPS = 4


class HybridChain(Chain[MixedNetwork]):
    """Completions under a hybrid network, whose variables have these axes."""

    max_completions = 2

    def __init__(self, data: Dataset, axes: Sequence[Axis], random_state: int | None) -> None:
        self._axes = axes
        super().__init__(data, random_state)

    def completed(self, learn: Callable[[Round], MixedNetwork], show_progress: bool) -> Dataset:
        """Return weighted rows to learn from, whose `gaps` have been drawn."""
        share_missing = np.average(self._gaps.mean(axis=0), weights=self.rows.weights)
        return self.run(learn, math.ceil(ROUNDS * math.sqrt(share_missing)), 0, show_progress)

    def first_completion(self, data: Dataset) -> Dataset:
        numbers = numbers_of(data, self._axes)
        return self._with(data, _drawn_linearly(numbers, self._axes, data.row_weights, self._rng))

    def step(self, model: MixedNetwork) -> None:
        numbers = numbers_of(self.rows, self._axes)
        self.rows = self._with(self.rows, drawn_again(model, numbers, self._gaps, self._rng))

    def settle(self, model: MixedNetwork) -> None:
        """Take no steps, since only a round estimates the network again."""

    def _with(self, data: Dataset, numbers: Floats) -> Dataset:
        codes, measured = split_numbers(numbers, self._axes)
        return replace(data, codes=codes, numbers=measured, gaps=None)


def _drawn_linearly(
    numbers: Floats, axes: Sequence[Axis], weights: Floats, rng: np.random.Generator
) -> Floats:
    """Fill the gaps with draws from a normal distribution of the scores and the dummies."""
    # A dummy's expectation is a chance, where a rounded score would seldom give a rare state.
    axes = [replace(axis, is_nominal=True) if len(axis.points) == 2 else axis for axis in axes]
    scores = np.empty(numbers.shape)
    for variable, axis in enumerate(axes):
        own = numbers[variable]
        scores[variable] = (
            np.where(np.isnan(own), np.nan, axis.codes(own))
            if axis.is_nominal
            else axis.scores(own)
        )
    linear = as_linear(scores, axes, weights)
    design = Design(linear)
    em = NormalEM(design)
    n_columns = len(design.owners)
    em.settle([()] * len(axes), n_columns / (n_columns + weights.sum()) * SHARE, LEAPS)
    noise = em.noise(rng)

    filled = numbers.copy()
    for variable, axis in enumerate(axes):
        is_seen = em.is_seen[variable]
        rows = np.flatnonzero(~is_seen)
        expected = em.columns(rows, [variable])
        seen_weights = weights[is_seen]
        if axis.is_nominal:
            groups = linear.codes[variable, is_seen]
            shares = np.bincount(groups, seen_weights) / seen_weights.sum()
            chances = shares + np.vstack([-expected.sum(axis=0), expected]).T
            drawn = Chances(Axis(np.arange(len(shares))), chances.clip(0)).quantiles(
                random_shares(rng, len(rows))
            )
            # Any row of the group gives the state, since the last one holds all rare states.
            counts = np.bincount(groups)
            places = (counts.cumsum() - counts)[drawn] + rng.integers(counts[drawn])
            filled[variable, rows] = numbers[variable, is_seen][
                groups.argsort(kind="stable")[places]
            ]
        else:
            drawn = expected[0] + noise[design.places([variable]).item(), rows]
            seen = numbers[variable, is_seen]
            if np.ptp(seen):
                filled[variable, rows] = axis.rounded(axis.numbers(drawn.clip(*axis.reach)))
            else:
                filled[variable, rows] = seen[0]
    return filled


SHARE = 1.0
