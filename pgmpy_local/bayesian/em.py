"""Structural EM, by drawing the missing cells.

A *step* draws every row's gaps from their posterior, and estimates the leaves again from the
completed rows. A *round* learns the structure from one completion, and takes enough steps to forget
where they began. The last completions are stacked, with their weights shared out, so that a learner
of complete rows sees the expected counts. That is unbiased if cells are missing at random: if the
chance of a gap depends on observed cells alone. See Friedman, "The Bayesian structural EM
algorithm" (1998).

EM is slow where most of a column is missing, and dependence that a completion lacks is slow to come
back. So the first completion is made with care, from the cells that each column does have.

Drawn cells also confirm the network that they were drawn from: its order of the variables, and
every arc that makes up for a wrong order. So a search for an order *anneals*. It takes many rounds
of one step each, and sees only a sample of each completion: at first so small that it holds little
evidence for the last order, and then ever larger.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pgmpy_local._threads import has_passed, progress
from pgmpy_local._typing import Bools, Parents
from pgmpy_local.data import Counter, Dataset
from pgmpy_local.data.arrangement import by_content
from pgmpy_local.data.weights import thinned
from pgmpy_local.inference import Propagator, Table
from pgmpy_local.local import Limits, NodeSearch, estimate
from pgmpy_local.local.priors import posterior_means
from pgmpy_local.model import DecisionGraph

_MAX_ROUNDS, _MAX_SAMPLED_ROUNDS = 10, 90
_COOLING = 0.95  # The size of a sample, relative to the next.
_REMEMBERED = 0.1  # Of a round's starting point, after its steps.
_STEPS, _CELLS_PER_ROUND = (4, 100), 2**22
_MAX_COMPLETIONS = 16
_ENOUGH_ROWS = 2**16  # More drawn rows than this would hardly lessen the noise.
_FEW_ROWS = 0.005  # If a smaller share has gaps, one completion will do.


class StructuralEM:
    """The current completion of some rows, and the network that it was drawn from.

    A learner takes each of `rounds`, and gives `settle` the network that it learns from those rows.
    One that searches for an order takes `annealing_rounds` and `step` instead. Either then learns
    its result from `expected_rows`. Rows without gaps have no rounds.
    """

    def __init__(self, data: Dataset, random_state: int | None, deadline: float = math.inf) -> None:
        data = data.discrete()
        self._data = data = data if data.gaps is None else _spread_out(by_content(data))
        self._rng, self._deadline = np.random.default_rng(random_state), deadline
        self._graphs: list[DecisionGraph] = []
        self._n_rounds, self._share_missing = 0, 0.0
        self._drawn = gaps = data.gaps
        if gaps is not None:
            self._data = _first_completion(replace(data, gaps=None), gaps, self._rng, deadline)
            self._incomplete = np.flatnonzero(gaps.any(axis=0))
            self._gaps = gaps.take(self._incomplete, axis=1)
            self._share_missing = np.average(gaps.mean(axis=0), weights=data.weights)
            self._n_rounds = min(math.ceil(12 * math.sqrt(self._share_missing)), _MAX_ROUNDS)

    def rounds(self, show_progress: bool = False) -> Iterator[Dataset]:
        """Yield the completion at the start of each round."""
        for _ in progress(range(self._n_rounds), "round", show_progress and self._n_rounds > 0):
            if has_passed(self._deadline):
                return
            yield self._data

    def annealing_rounds(self, show_progress: bool = False) -> Iterator[tuple[Dataset, Dataset]]:
        """Yield each round's completion, with its `gaps` marked, and a sample to find an order on.

        Where many cells are missing, further rounds come first, whose samples grow toward all rows.
        After the last round, the leaves settle under the last structure.
        """
        n_sampled = min(int(300 * self._share_missing**2), _MAX_SAMPLED_ROUNDS)
        n_rounds = n_sampled + self._n_rounds
        for number in progress(range(n_rounds), "round", show_progress and n_rounds > 0):
            if has_passed(self._deadline):
                return
            share = _COOLING ** max(0, n_sampled - number)
            yield self.completion, _sample(self._data, share, self._rng)
        if n_rounds:
            self.settle(self._graphs)

    @property
    def completion(self) -> Dataset:
        """The current rows, with the cells that were drawn marked as `gaps`."""
        return replace(self._data, gaps=self._drawn)

    def step(self, graphs: Sequence[DecisionGraph]) -> None:
        """Take a single step under a new structure."""
        self._graphs = list(graphs)
        self._step()

    def settle(self, graphs: Sequence[DecisionGraph]) -> None:
        """Take steps under a new structure: as many as its slowest leaf needs, within bounds."""
        self._graphs = list(graphs)
        needed = math.log(_REMEMBERED) / math.log(max(0.1, *map(self._most_hidden, graphs)))
        affordable = np.clip(_CELLS_PER_ROUND // self._gaps.size, *_STEPS)
        for step in range(min(math.ceil(needed), affordable)):
            if step and has_passed(self._deadline):
                break
            self._step()

    def settle_tables(self, parents: Sequence[Parents]) -> None:
        """Take steps under plain tables with these parents, if there are gaps."""
        if self._n_rounds:
            self.settle([_plain_table(self._data, *family) for family in enumerate(parents)])

    def expected_rows(self) -> Dataset:
        """Return the complete rows and further completions of the others: the expected counts."""
        if not self._n_rounds or has_passed(self._deadline):
            return self._data
        rows, weights = self._incomplete, self._data.row_weights
        if weights[rows].sum() < _FEW_ROWS * weights.sum():
            return self._data
        n_completions = _MAX_COMPLETIONS  # A power of two keeps sums of weights exact.
        while n_completions > 2 and n_completions * len(rows) > _ENOUGH_ROWS:
            n_completions //= 2
        codes, shares = [np.delete(self._data.codes, rows, axis=1)], [np.delete(weights, rows)]
        for _ in range(n_completions):
            self._step()
            codes.append(self._data.codes.take(rows, axis=1))
            shares.append(weights[rows] / n_completions)
        return replace(
            self._data, codes=np.hstack(codes), weights=np.concatenate(shares)
        ).distinct()

    def _most_hidden(self, graph: DecisionGraph) -> float:
        """Return the greatest share of a leaf's rows that hide part of the family.

        A step keeps at most that much of the leaf's last estimate. Tiny leaves count for less.
        """
        leaves, weights = graph.leaves(self._data.codes), self._data.row_weights
        rows = self._incomplete[self._gaps[list(graph.variables)].any(axis=0)]
        sizes = np.bincount(leaves, weights)
        shares = np.bincount(leaves[rows], weights[rows], len(sizes)) / (sizes + 10)
        return min(shares.max(), 0.999)

    def _step(self) -> None:
        codes, weights = self._data.codes, self._data.weights
        graphs = [
            g._replace(values=posterior_means(g.counts(codes, weights))) for g in self._graphs
        ]
        assert self._drawn is not None
        self._data = drawn_again(self._data, self._drawn, graphs, self._rng)


def drawn_again(
    data: Dataset, gaps: Bools, graphs: Sequence[DecisionGraph], rng: np.random.Generator
) -> Dataset:
    """Return completed rows with their `gaps` drawn from a network's posterior."""
    codes, rows = data.codes.copy(), np.flatnonzero(gaps.any(axis=0))
    propagator = Propagator(
        [Table(g.variables, g.table()) for g in graphs], np.logical_or.reduce(gaps, axis=1)
    )
    before = codes.take(rows, axis=1).astype(np.int32)
    codes[:, rows] = propagator.draw(before, gaps.take(rows, axis=1), rng)
    return replace(data, codes=codes)


def _first_completion(
    data: Dataset, gaps: Bools, rng: np.random.Generator, deadline: float
) -> Dataset:
    """Draw the columns in turn, the fullest first, each given earlier ones where it is observed."""
    data = replace(data, codes=data.codes.copy())
    order = (gaps * data.row_weights).sum(axis=1).argsort(kind="stable")
    for place, child in enumerate(order.tolist()):
        if not len(rows := np.flatnonzero(gaps[child])):
            continue
        is_few = data.row_weights[rows].sum() < _FEW_ROWS * data.n_rows
        # The first step draws a few gaps again anyway, so they are not worth a search.
        given = [] if is_few or has_passed(deadline) else order[:place].tolist()
        family = data.select([*given, child])
        counter = Counter(family.take(np.flatnonzero(~gaps[child])))
        search = NodeSearch(counter, Limits(), parent_price=math.log(len(given) + 1))
        graph = estimate(search.best(len(given), (), (), np.arange(len(given))).graph)
        data.codes[child, rows] = graph.draw(family.codes.take(rows, axis=1), rng)
    return data


def _sample(data: Dataset, share: float, rng: np.random.Generator) -> Dataset:
    """Keep each copy of a row by that chance, or all if that would leave none."""
    weights = thinned(data.row_weights, share, rng)
    if not len(rows := np.flatnonzero(weights)):
        return data
    return replace(data.take(rows), weights=None if data.weights is None else weights[rows])


def _spread_out(data: Dataset) -> Dataset:
    """Repeat heavy incomplete rows, so that a weight of k gets k draws, within a bound."""
    if data.weights is None:
        return data
    heavy = data.weights * data.is_missing.any(axis=0)
    n_copies = np.ceil(heavy / max(1, heavy.sum() / _ENOUGH_ROWS)).astype(np.intp).clip(1)
    shared = replace(data, weights=data.weights / n_copies)
    return shared.take(np.arange(len(n_copies)).repeat(n_copies))


def _plain_table(data: Dataset, child: int, parents: Parents) -> DecisionGraph:
    n_states, *shape = data.schema.shape((child, *parents))
    leaf_of = np.arange(math.prod(shape)).reshape(shape)
    return DecisionGraph(child, parents, leaf_of, np.zeros((leaf_of.size, n_states)))
