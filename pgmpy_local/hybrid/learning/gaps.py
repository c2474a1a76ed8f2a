"""Learning a hybrid network from rows with gaps, by the structural EM of `bayesian.em`.

The first completion comes from a normal distribution of all the scores. It keeps every linear
relation, also between columns that are nearly collinear, where drawn cells would take many rounds
to come close. The rounds then add what is not linear. Imprecise cells begin with the values that
`first_draws` has given them.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.bayesian.em import Chain, Round
from pgmpy_local.bayesian.normal_em import NormalEM
from pgmpy_local.data import Dataset
from pgmpy_local.hybrid.learning.linear import as_linear
from pgmpy_local.hybrid.learning.profiles import as_drawn
from pgmpy_local.inference.hybrid import drawn_again
from pgmpy_local.inference.hybrid.forward import random_shares
from pgmpy_local.inference.hybrid.posterior import picked
from pgmpy_local.linear.design import Design
from pgmpy_local.model.hybrid import Axis, MixedNetwork
from pgmpy_local.model.hybrid.allowed import Allowed
from pgmpy_local.model.hybrid.network import numbers_of, split_numbers

_LEAPS = 4  # With 2, a mean under heavy gaps keeps twice the bias. More change nothing.
# Times the root of a column's share of sets. With 6, two states that are told apart in half of
# their rows lose 5% of the difference between their means. With 12 they lose 1%, as with 24.
_ROUNDS_OF_SETS = 12


class HybridChain(Chain[MixedNetwork]):
    """Completions under a hybrid network, whose variables have these axes."""

    max_completions = 2

    def __init__(self, data: Dataset, axes: Sequence[Axis], random_state: int | None) -> None:
        self._axes = axes
        super().__init__(data, random_state)
        self._allowed = Allowed.of(self.marked, axes)

    def completed(self, learn: Callable[[Round], MixedNetwork], show_progress: bool) -> Dataset:
        """Return weighted rows to learn from, whose `gaps` have been drawn."""
        share_missing = np.average(self._gaps.mean(axis=0), weights=self.rows.weights)
        # A fifth of the cells takes two rounds. Six fill gaps no better, in twice the time.
        n_rounds = math.ceil(4 * math.sqrt(share_missing))
        # Sets mostly gather in a few columns and a few of their values, where they hide much.
        # Ranges do too, but their first draws have heeded the other columns already.
        for variable in self._sets.keys() - self.rows.schema.continuous:
            share = np.average(self._sets[variable].has_set, weights=self.rows.weights)
            n_rounds = max(n_rounds, math.ceil(_ROUNDS_OF_SETS * math.sqrt(share)))
        return self.run(learn, n_rounds, 0, show_progress)

    def first_completion(self, data: Dataset) -> Dataset:
        numbers = numbers_of(as_drawn(data), self._axes)
        if data.is_blank.any():
            numbers = drawn_linearly(numbers, self._axes, data.row_weights, self._rng)
        return self._with(data, numbers)

    def step(self, model: MixedNetwork) -> None:
        numbers = numbers_of(self.rows, self._axes)
        self.rows = self._with(
            self.rows, drawn_again(model, numbers, self._gaps, self._rng, self._allowed)
        )

    def settle(self, model: MixedNetwork) -> None:
        """Take no steps, since only a round estimates the network again."""

    def _with(self, data: Dataset, numbers: Floats) -> Dataset:
        codes, measured = split_numbers(numbers, self._axes)
        return replace(data, codes=codes, numbers=measured, gaps=None)


def drawn_linearly(
    numbers: Floats, axes: Sequence[Axis], weights: Floats, rng: np.random.Generator
) -> Floats:
    """Fill the gaps with draws from a normal distribution of the scores and the dummies."""
    # A dummy's expectation is a chance, where a rounded score would seldom give a rare state.
    axes = [replace(axis, is_nominal=True) if len(axis.points) == 2 else axis for axis in axes]
    pairs = zip(axes, numbers, strict=True)
    scores = np.array([a.codes(own) if a.is_nominal else a.scores(own) for a, own in pairs], float)
    scores[np.isnan(numbers)] = np.nan
    linear = as_linear(scores, axes, weights)
    em = NormalEM(Design(linear))
    n_columns = len(em.design.owners)
    # Independence counts as one more row for each column, or a wide table could not be inverted.
    em.settle([()] * len(axes), n_columns / (n_columns + weights.sum()), _LEAPS)
    noise = em.noise(rng)

    filled = numbers.copy()
    for variable, axis in enumerate(axes):
        is_seen = em.is_seen[variable]
        rows = np.flatnonzero(~is_seen)
        seen = numbers[variable, is_seen]
        expected = em.columns(rows, [variable])
        if not np.ptp(seen):
            filled[variable, rows] = seen[0]
        elif axis.is_nominal:
            donors = _donors(linear.codes[variable, is_seen], weights[is_seen], expected, rng)
            filled[variable, rows] = seen[donors]
        else:
            drawn = expected[0] + noise[em.design.places([variable]).item(), rows]
            filled[variable, rows] = axis.rounded(axis.numbers(drawn.clip(*axis.reach)))
    return filled


def _donors(groups: Ints, weights: Floats, dummies: Floats, rng: np.random.Generator) -> Ints:
    """Draw a group of states for each gap by its centred dummies, and an observed row of that."""
    shares = np.bincount(groups, weights, len(dummies) + 1) / weights.sum()
    chances = (shares + np.vstack([-dummies.sum(axis=0), dummies]).T).clip(0) * (shares > 0)
    drawn = picked(chances, random_shares(rng, (len(chances), 1)))[:, 0]
    sizes = np.bincount(groups)
    return groups.argsort(kind="stable")[sizes.cumsum()[drawn] - 1 - rng.integers(sizes[drawn])]
