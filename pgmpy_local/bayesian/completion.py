"""Structural EM, by drawing the missing cells.

A *step* draws every row's gaps from their posterior, and estimates the leaves again from the
completed rows. A *round* learns the structure from one completion, and takes enough steps to forget
where they began. The last completions are stacked, with their weights shared out, so that a learner
of complete rows sees the expected counts. That is unbiased if cells are missing at random: if the
chance of a gap depends on observed cells alone.

EM is slow where most of a column is missing, and dependence that a completion lacks is slow to come
back. So the first completion is made with care, from the cells that each column does have.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Bools, Ints, Parents
from pgmpy_local.bayesian.families import Conditional
from pgmpy_local.bayesian.local_search import Limits, LocalSearch
from pgmpy_local.data import Dataset
from pgmpy_local.elimination import Table
from pgmpy_local.local.priors import posterior_means
from pgmpy_local.prediction import Propagator
from pgmpy_local.structure.threads import progress

_MAX_ROUNDS = 10
_REMEMBERED = 0.1  # Of a round's starting point, after its steps.
_STEPS, _CELLS_PER_ROUND = (4, 100), 2**22
_MAX_COMPLETIONS = 16
_ENOUGH_ROWS = 2**16  # More drawn rows than this would hardly lessen the noise.
_FEW_ROWS = 0.005  # If a smaller share has gaps, one completion will do.


def complete(
    data: Dataset,
    learn: Callable[[Dataset], Sequence[Conditional]],
    *,
    start: Sequence[Parents] = (),
    random_state: int | None,
    is_late: Callable[[], bool] = lambda: False,
    show_progress: bool = False,
) -> Dataset:
    """Return complete rows that have the counts to be expected of `data`.

    `learn` returns a network for complete rows. If `start` gives each node's parents, the first
    steps are taken under plain tables over those.
    """
    if (gaps := (data := _spread_out(data)).gaps) is None:
        return data
    rng = np.random.default_rng(random_state)
    data = _first_completion(replace(data, gaps=None), gaps, rng, is_late)
    chain = _Chain(data, gaps, rng, is_late)
    if start:
        chain.settle([_plain_table(data, *family) for family in enumerate(start)])
    share_missing = np.average(gaps.mean(axis=0), weights=data.weights)
    n_rounds = min(math.ceil(12 * math.sqrt(share_missing)), _MAX_ROUNDS)
    for _ in progress(range(n_rounds), "round", show_progress):
        if is_late():
            return chain.data
        chain.settle(learn(chain.data))
    return chain.averaged()


def _first_completion(
    data: Dataset, gaps: Bools, rng: np.random.Generator, is_late: Callable[[], bool]
) -> Dataset:
    """Draw the columns in turn, the fullest first, each given earlier ones where it is observed."""
    data = replace(data, codes=data.codes.copy())
    order = (gaps * data.row_weights).sum(axis=1).argsort(kind="stable")
    for place, child in enumerate(order.tolist()):
        if not len(rows := np.flatnonzero(gaps[child])):
            continue
        is_few = data.row_weights[rows].sum() < _FEW_ROWS * data.n_rows
        # The first step draws a few gaps again anyway, so they are not worth a search.
        given = [] if is_few or is_late() else order[:place].tolist()
        observed = data.select([*given, child]).take(np.flatnonzero(~gaps[child]))
        search = LocalSearch(observed, Limits())
        node = search.estimate(search.best(len(given), (), (), np.arange(len(given))))
        cells = data.codes[[given[parent] for parent in node.parents]].take(rows, axis=1)
        bounds = node.distributions[:, :-1].cumsum(axis=1)[node.leaves(cells)]
        data.codes[child, rows] = (rng.random((len(rows), 1)) >= bounds).sum(axis=1)
    return data


class _Chain:
    """The current completion, and the network that it was drawn from."""

    def __init__(
        self, data: Dataset, gaps: Bools, rng: np.random.Generator, is_late: Callable[[], bool]
    ) -> None:
        self.data, self._rng, self._is_late = data, rng, is_late
        self._incomplete = np.flatnonzero(gaps.any(axis=0))
        self._gaps = gaps.take(self._incomplete, axis=1)
        self._nodes: list[Conditional] = []

    def settle(self, nodes: Sequence[Conditional]) -> None:
        """Take steps under a new structure: as many as its slowest leaf needs, within bounds."""
        self._nodes = list(nodes)
        needed = math.log(_REMEMBERED) / math.log(max(0.1, *map(self._most_hidden, nodes)))
        affordable = np.clip(_CELLS_PER_ROUND // self._gaps.size, *_STEPS)
        for step in range(min(math.ceil(needed), affordable)):
            if step and self._is_late():
                break
            self._step()

    def averaged(self) -> Dataset:
        """Return the complete rows, and further completions of the others."""
        rows, weights = self._incomplete, self.data.row_weights
        if weights[rows].sum() < _FEW_ROWS * weights.sum() or self._is_late():
            return self.data
        n_completions = _MAX_COMPLETIONS  # A power of two keeps sums of weights exact.
        while n_completions > 2 and n_completions * len(rows) > _ENOUGH_ROWS:
            n_completions //= 2
        codes, shares = [np.delete(self.data.codes, rows, axis=1)], [np.delete(weights, rows)]
        for _ in range(n_completions):
            self._step()
            codes.append(self.data.codes.take(rows, axis=1))
            shares.append(weights[rows] / n_completions)
        return replace(self.data, codes=np.hstack(codes), weights=np.concatenate(shares)).distinct()

    def _most_hidden(self, node: Conditional) -> float:
        """Return the greatest share of a leaf's rows that hide part of the family.

        A step keeps at most that much of the leaf's last estimate. Tiny leaves count for less.
        """
        leaves, weights = self._leaves(node), self.data.row_weights
        rows = self._incomplete[self._gaps[[node.child, *node.parents]].any(axis=0)]
        sizes = np.bincount(leaves, weights)
        shares = np.bincount(leaves[rows], weights[rows], len(sizes)) / (sizes + 10)
        return min(shares.max(), 0.999)

    def _step(self) -> None:
        self._nodes = [self._estimated(node) for node in self._nodes]
        tables = [Table((node.child, *node.parents), node.table()) for node in self._nodes]
        propagator = Propagator(tables, np.logical_or.reduce(self._gaps, axis=1))
        before = self.data.codes.take(self._incomplete, axis=1).astype(np.int32)
        codes = self.data.codes.copy()
        codes[:, self._incomplete] = propagator.draw(before, self._gaps, self._rng)
        self.data = replace(self.data, codes=codes)

    def _estimated(self, node: Conditional) -> Conditional:
        n_leaves, n_states = node.distributions.shape
        cells = self._leaves(node) * n_states + self.data.codes[node.child]
        counts = np.bincount(cells, self.data.weights, n_leaves * n_states).astype(float)
        return node._replace(distributions=posterior_means(counts.reshape(n_leaves, n_states)))

    def _leaves(self, node: Conditional) -> Ints:
        return node.leaves(self.data.codes[list(node.parents)])


def _spread_out(data: Dataset) -> Dataset:
    """Repeat heavy incomplete rows, so that a weight of k gets k draws, within a bound."""
    if data.weights is None or data.gaps is None:
        return data
    heavy = data.weights * data.gaps.any(axis=0)
    n_copies = np.ceil(heavy / max(1, heavy.sum() / _ENOUGH_ROWS)).astype(np.intp).clip(1)
    shared = replace(data, weights=data.weights / n_copies)
    return shared.take(np.arange(len(n_copies)).repeat(n_copies))


def _plain_table(data: Dataset, child: int, parents: Parents) -> Conditional:
    n_states, *shape = (len(data.states[variable]) for variable in (child, *parents))
    leaf_of = np.arange(math.prod(shape)).reshape(shape)
    return Conditional(child, parents, np.full((leaf_of.size, n_states), 1 / n_states), leaf_of)
