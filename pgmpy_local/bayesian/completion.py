"""Structural EM, by drawing the missing cells.

A *step* draws every row's gaps from their posterior, and estimates the leaves again from the
completed rows. A *round* learns the structure from one completion, and takes enough steps to forget
where they began. The last completions are stacked, with their weights shared out, so that a learner
of complete rows sees the expected counts. That is unbiased if cells are missing at random: if the
chance of a gap depends on observed cells alone.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.bayesian.families import Conditional
from pgmpy_local.bayesian.priors import posterior_means
from pgmpy_local.data import Dataset, strides
from pgmpy_local.elimination import Table
from pgmpy_local.prediction import Propagator
from pgmpy_local.search.threads import progress

_MIN_ROUNDS, _MAX_ROUNDS = 3, 10
_MIN_STEPS, _MAX_STEPS = 2, 25
_REMEMBERED = 0.1  # Of a round's starting point, after its steps.
_MAX_COMPLETIONS = 16
_ENOUGH_ROWS = 2**16  # More drawn rows than this would hardly lessen the noise.


def complete(
    data: Dataset,
    learn: Callable[[Dataset], Sequence[Conditional]],
    *,
    start: Sequence[Sequence[int]] | None = None,
    rng: np.random.Generator,
    is_late: Callable[[], bool] = lambda: False,
    show_progress: bool = False,
) -> Dataset:
    """Return complete rows that have the counts to be expected of `data`.

    Parameters
    ----------
    learn
        Returns a network for complete rows.
    start
        The parents of plain tables to begin with. By default there are none.
    """
    if data.gaps is None:
        return data
    chain = _Chain(data, rng)
    chain.settle([_plain_table(data, v, start[v] if start else ()) for v in range(len(data.names))])
    n_rounds = min(_MIN_ROUNDS + int(20 * chain.share_missing), _MAX_ROUNDS)
    for _ in progress(range(n_rounds), "round", show_progress):
        if is_late():
            break
        chain.settle(learn(chain.data))
    return chain.averaged()


class _Chain:
    """The current completion, and the network that it was drawn from."""

    def __init__(self, data: Dataset, rng: np.random.Generator) -> None:
        data = _spread_out(data)
        assert data.gaps is not None
        self._incomplete = np.flatnonzero(data.gaps.any(axis=0))
        self._gaps = data.gaps.take(self._incomplete, axis=1)
        self._rng = rng
        self.data = replace(data, gaps=None)
        self.share_missing = np.average(data.gaps.mean(axis=0), weights=data.weights)
        # The first draw is from what is observed of each column.
        self._nodes = [
            _plain_table(data, v, ())._replace(distributions=_observed_shares(data, v))
            for v in range(len(data.names))
        ]
        self._draw()

    def settle(self, nodes: Sequence[Conditional]) -> None:
        """Take steps under a new structure. Each forgets the share of rows that shows a family."""
        self._nodes = list(nodes)
        is_hidden = (self._gaps[[node.child, *node.parents]].any(axis=0) for node in nodes)
        weights = self.data.row_weights[self._incomplete] / self.data.n_rows
        slowest = min(max(float(weights @ hidden) for hidden in is_hidden), 0.999)
        n_steps = math.ceil(math.log(_REMEMBERED) / math.log(slowest))
        for _ in range(min(max(n_steps, _MIN_STEPS), _MAX_STEPS)):
            self._step()

    def averaged(self) -> Dataset:
        """Return the complete rows, and further completions of the others."""
        rows = self._incomplete
        n_completions = _MAX_COMPLETIONS  # A power of two keeps sums of weights exact.
        while n_completions > 2 and n_completions * len(rows) > _ENOUGH_ROWS:
            n_completions //= 2
        codes, weights = (
            [np.delete(self.data.codes, rows, 1)],
            [np.delete(self.data.row_weights, rows)],
        )
        for _ in range(n_completions):
            self._step()
            codes.append(self.data.codes.take(rows, axis=1))
            weights.append(self.data.row_weights[rows] / n_completions)
        stacked = np.ascontiguousarray(np.hstack(codes))
        return replace(self.data, codes=stacked, weights=np.concatenate(weights)).distinct()

    def _step(self) -> None:
        self._nodes = [self._estimated(node) for node in self._nodes]
        self._draw()

    def _estimated(self, node: Conditional) -> Conditional:
        codes, (n_leaves, n_states) = self.data.codes, node.distributions.shape
        configurations = strides(node.leaf_of.shape) @ codes[list(node.parents)]
        cells = node.leaf_of.take(configurations) * n_states + codes[node.child]
        counts = np.bincount(cells, self.data.weights, n_leaves * n_states).astype(float)
        return node._replace(distributions=posterior_means(counts.reshape(n_leaves, n_states)))

    def _draw(self) -> None:
        tables = [Table((node.child, *node.parents), node.table()) for node in self._nodes]
        propagator = Propagator(tables, np.logical_or.reduce(self._gaps, axis=1))
        before = self.data.codes.take(self._incomplete, axis=1).astype(np.int32)
        codes = self.data.codes.copy()
        codes[:, self._incomplete] = propagator.draw(before, self._gaps, self._rng)
        self.data = replace(self.data, codes=codes)


def _spread_out(data: Dataset) -> Dataset:
    """Repeat heavy incomplete rows, so that a weight of k gets k draws, within a bound."""
    if data.weights is None or data.gaps is None:
        return data
    heavy = data.weights * data.gaps.any(axis=0)
    n_copies: Ints = np.ceil(heavy / max(1, heavy.sum() / _ENOUGH_ROWS)).astype(np.intp).clip(1)
    shared = replace(data, weights=data.weights / n_copies)
    return shared.take(np.arange(len(n_copies)).repeat(n_copies))


def _observed_shares(data: Dataset, variable: int) -> Floats:
    assert data.gaps is not None
    weights = ~data.gaps[variable] * data.row_weights
    counts = np.bincount(data.codes[variable], weights, data.n_states[variable])
    return counts[None] / counts.sum()


def _plain_table(data: Dataset, child: int, parents: Sequence[int]) -> Conditional:
    n_states, *shape = (len(data.states[variable]) for variable in (child, *parents))
    leaf_of = np.arange(math.prod(shape)).reshape(shape)
    return Conditional(
        child, tuple(parents), np.full((leaf_of.size, n_states), 1 / n_states), leaf_of
    )
