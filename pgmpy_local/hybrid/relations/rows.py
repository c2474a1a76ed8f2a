"""The rows that relations are judged on, and how much evidence one needs."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.model.hybrid import Axis
from pgmpy_local.model.hybrid.allowed import PRECISE, Allowed

_SAMPLE_SIZE = 2_048
"""A relation that chance would break in under 1 row of 100 still shows among so many."""

_ROWS_PER_COLUMN = 8
"""A very wide table gets a larger sample, so that one regression can take in all its columns."""

_LEVEL = 0.001
"""The chance of an accident among the relations of one kind and size. There are dozens of those."""


class Rows:
    """A table's numbers, and a sample of them in which relations are sought.

    The sample proposes a relation and gives the evidence for it. All rows then have to keep it.

    Attributes
    ----------
    numbers : (n_variables, n_rows)
        With NaN for a gap.
    lows, highs : (n_variables, n_rows)
        The same, but with the ends of each imprecise cell. Those propose no relation, but can
        refute one: the precise numbers of a censored column keep an order with its limit.
    sample : (n_variables, n_sampled)
        Rows that count once each, whatever the weights were.
    size
        The number of rows, or their weight.
    variables
        Those that can be in a relation: they are neither nominal nor constant.
    """

    def __init__(
        self,
        numbers: Floats,
        weights: Floats | None,
        axes: Sequence[Axis],
        allowed: Allowed = PRECISE,
    ) -> None:
        self.numbers = numbers
        self.lows, self.highs = allowed.ends(numbers)
        self.weights = weights
        self.axes = axes
        self.size = float(numbers.shape[1] if weights is None else weights.sum())
        sample = _sampled(numbers, weights, self.size)

        # A rare dummy may be set in no row of the sample, and yet belong in a sum.
        ordered = np.flatnonzero([not axis.is_nominal for axis in axes])
        for variable in ordered[~varies(sample)[ordered]]:
            if varies(numbers[variable]):
                ends = [np.nanargmin(numbers[variable]), np.nanargmax(numbers[variable])]
                sample = np.hstack([sample, numbers[:, ends]])
        self.sample = sample
        self.variables = ordered[varies(sample)[ordered]]

    @cached_property
    def has_gaps(self) -> Bools:
        """Whether each variable has any."""
        return np.isnan(self.numbers.min(axis=1))

    def least_evidence(self, n_members: int) -> float:
        """Return how unlikely, in nats, a relation among so many variables must be by chance.

        It was picked from all sets of that size, and each member could have had either sign.
        """
        n_choices = math.comb(len(self.variables), n_members) * 2 ** (n_members - 1)
        return math.log(n_choices) - math.log(_LEVEL)


def complete(numbers: Floats, variables: Iterable[int]) -> Floats:
    """Return the numbers of some variables, in the rows that have them all."""
    own = numbers[list(variables)]
    has_gap = np.isnan(own).any(axis=0)
    return own.compress(~has_gap, axis=1) if has_gap.any() else own


def varies(numbers: Floats) -> Bools:
    """Say whether each variable has two different numbers."""
    lows = np.fmin.reduce(numbers, axis=-1, initial=np.inf)
    return np.asarray(lows < np.fmax.reduce(numbers, axis=-1, initial=-np.inf))


def _sampled(numbers: Floats, weights: Floats | None, size: float) -> Floats:
    """Take one row at random from each of many stretches of equal weight."""
    n_sampled = min(round(size), max(_SAMPLE_SIZE, _ROWS_PER_COLUMN * len(numbers)))
    if weights is None and n_sampled == size:
        return numbers
    marks = np.arange(n_sampled) + np.random.default_rng(0).random(n_sampled)
    marks *= size / max(n_sampled, 1)
    if weights is None:
        return numbers.take(marks.astype(np.intp), axis=1)
    return numbers.take(weights.cumsum()[:-1].searchsorted(marks), axis=1)
