"""Structural EM, by drawing the missing cells.

A *step* estimates the leaves from the completed rows, and draws every row's gaps again from their
posterior. A *round* learns the structure from the current completion, and takes one step. After the
last round, steps go on until the leaves have forgotten where they began. Several more completions
are then stacked, with their weights shared out, so that a learner of complete rows sees the
expected counts. That is unbiased if cells are missing at random: if the chance of a gap depends on
observed cells alone. See Friedman, "The Bayesian structural EM algorithm" (1998).

An imprecise cell is a gap that is drawn within its set. That is unbiased if cells are coarsened at
random: if a set is as likely to be noted whichever of its values is the true one. See Heitjan and
Rubin, "Ignorability and coarse data" (1991).

EM is slow where most of a column is missing, and dependence that a completion lacks is slow to come
back. So the first completion is made with care, from the cells that each column does have.
A `Chain` leaves that completion and the steps to its subclasses, so hybrid networks use it too.

Drawn cells also confirm the network that they were drawn from: its order of the variables, and
every arc that makes up for a wrong order. So a search for an order *anneals*. It takes more rounds,
and sees only a sample of each completion: at first so small that it holds little evidence for the
last order, and then ever larger. The rounds on all rows search afresh, since an order that was
found on a poor completion is a local optimum that a brief search does not leave.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from pgmpy_local._threads import has_passed, progress
from pgmpy_local._typing import Parents
from pgmpy_local.data import MISSING, Counter, Dataset
from pgmpy_local.data.arrangement import by_content
from pgmpy_local.data.weights import thinned
from pgmpy_local.inference import Propagator
from pgmpy_local.inference.reports import with_reports
from pgmpy_local.local import Limits, NodeSearch, estimate
from pgmpy_local.local.effects import keep_effects
from pgmpy_local.local.estimation import smooth
from pgmpy_local.model import DecisionGraph, Table

_COOLING = 0.95  # The size of a sample, relative to the next.
_MAX_SAMPLED_ROUNDS = 90  # The first sample then has a hundredth of the rows.
_REMEMBERED = 0.1  # What a leaf may keep of where it began, in the stacked completions.
_ENOUGH_ROWS = 2**16  # Past so many drawn rows, further draws are spared where they can be.
# The draws' noise is a fixed share of the sampling error, however many the rows are. With fewer
# completions than this, it is a large part of what gaps cost.
_ENOUGH_COMPLETIONS = 8
_MAX_STACKED_CELLS = 2**25  # This bounds the memory.
_FEW_ROWS = 0.005  # If a smaller share has gaps, one completion will do.
_ROUNDS_OF_ONE_COLUMN = 20  # These are only a start, from which the steps go on.

Model = TypeVar("Model")


class Round(NamedTuple):
    """What a learner sees in one round.

    Attributes
    ----------
    rows
        The current completion, with the cells that were drawn marked as `gaps`.
    sample
        The part of it on which to search for an order.
    is_annealing
        Whether that search is to go on from the last round's order.
    """

    number: int
    rows: Dataset
    sample: Dataset
    is_annealing: bool


class Completed(NamedTuple):
    """The result of EM.

    Attributes
    ----------
    expected
        Weighted rows without gaps, whose counts are the expected counts.
    last
        The last completion, with the cells that were drawn marked as `gaps`.
    """

    expected: Dataset
    last: Dataset


class Chain(ABC, Generic[Model]):
    """A Markov chain of completions of the same rows, under some kind of network.

    Attributes
    ----------
    rows
        The current completion.
    max_completions
        The most that are stacked. A power of two keeps sums of weights exact.
    """

    max_completions: ClassVar[int]

    def __init__(self, data: Dataset, random_state: int | None, deadline: float = math.inf) -> None:
        data = _spread_out(by_content(data))
        self._gaps = data.is_missing
        self._sets = data.sets
        self._incomplete = np.flatnonzero(self._gaps.any(axis=0))
        self._rng = np.random.default_rng(random_state)
        self._deadline = deadline
        self.rows = self.first_completion(data)

    @abstractmethod
    def first_completion(self, data: Dataset) -> Dataset:
        """Return the rows with their gaps drawn, before there is any network."""

    @abstractmethod
    def step(self, model: Model) -> None:
        """Draw the gaps of the current rows again."""

    @abstractmethod
    def settle(self, model: Model) -> None:
        """Take the steps that come between the last round and the completions that are kept."""

    @property
    def marked(self) -> Dataset:
        """The current completion, with the cells that were drawn marked as `gaps`."""
        return replace(self.rows, gaps=self._gaps, sets=self._sets)

    def run(
        self, learn: Callable[[Round], Model], n_whole: int, n_sampled: int, show_progress: bool
    ) -> Dataset:
        """Take rounds that see samples, and then some that see all rows. Return stacked rows.

        The cells that were drawn are marked as `gaps` there.
        """
        for number in progress(range(n_sampled + n_whole), "round", show_progress):
            if has_passed(self._deadline):
                return self.marked
            share_seen = _COOLING ** max(0, n_sampled - number)
            sample = _sample(self.rows, share_seen, self._rng)
            model = learn(Round(number, self.marked, sample, is_annealing=number < n_sampled))
            self.step(model)
        self.settle(model)
        return self._stacked(model)

    def _n_completions(self) -> int:
        """Return how many completions to stack."""
        n_completions = self.max_completions
        n_rows = len(self._incomplete)
        if n_completions * n_rows > _ENOUGH_ROWS:
            n_completions = min(n_completions, _ENOUGH_COMPLETIONS)
        while n_completions > 2 and n_completions * n_rows * len(self._gaps) > _MAX_STACKED_CELLS:
            n_completions //= 2
        return n_completions

    def _stacked(self, model: Model) -> Dataset:
        """Return the complete rows, and several more completions of the others."""
        incomplete = self._incomplete
        weights = self.rows.row_weights
        if has_passed(self._deadline) or weights[incomplete].sum() < _FEW_ROWS * weights.sum():
            return self.marked

        n_completions = self._n_completions()
        complete = self.marked.take(self.marked.complete_rows())
        completions = []
        shares = weights[incomplete] / n_completions
        for _ in range(n_completions):
            self.step(model)
            completions.append(replace(self.marked.take(incomplete), weights=shares))
        return complete.followed_by(completions)


def complete(
    data: Dataset,
    learn: Callable[[Round], Sequence[DecisionGraph]],
    random_state: int | None,
    *,
    given: Sequence[Parents] = (),
    anneal: bool = False,
    deadline: float = math.inf,
    show_progress: bool = False,
) -> Completed:
    """Infer the missing cells, under the graphs that `learn` finds for each round's rows.

    Only the graphs' leaves matter, not their values. Each variable's `given` parents keep their
    effects in what is drawn, or the drawn cells would dilute them. Rows without gaps pass through.
    """
    data = data.discrete()
    if data.gaps is None:
        return Completed(data, data)
    chain = _DiscreteChain(data, dict(enumerate(given)), random_state, deadline)

    # The more is missing, the less one step moves. A fifth of the cells takes 6 rounds on all rows,
    # and 2 on samples. Where nearly half is missing, it takes some 60 of those, or the excess loss
    # is a third higher.
    share_missing = float(np.average(data.gaps.mean(axis=0), weights=data.weights))
    n_whole = math.ceil(12 * math.sqrt(share_missing))
    n_sampled = min(int(1500 * share_missing**4), _MAX_SAMPLED_ROUNDS) if anneal else 0

    stacked = replace(chain.run(learn, n_whole, n_sampled, show_progress), gaps=None)
    is_stacked = stacked.codes.shape != chain.rows.codes.shape
    return Completed(stacked.distinct() if is_stacked else stacked, chain.marked)


def complete_under(data: Dataset, parents: Sequence[Parents], random_state: int | None) -> Dataset:
    """Return the expected rows under a given structure.

    Its tables stay plain, since merging would erase any dependence that a completion has missed.
    """

    def tables(_: Round) -> list[DecisionGraph]:
        return [_plain_table(data, child, own) for child, own in enumerate(parents)]

    return complete(data, tables, random_state, given=parents).expected


class _DiscreteChain(Chain[Sequence[DecisionGraph]]):
    """Completions under decision graphs, whose leaves are estimated again in every step."""

    max_completions = 16  # With 4, the excess loss at a fifth of the cells missing is 8% higher.

    def __init__(
        self, data: Dataset, given: dict[int, Parents], random_state: int | None, deadline: float
    ) -> None:
        self._given = given
        super().__init__(data, random_state, deadline)

    def first_completion(self, data: Dataset) -> Dataset:
        return _first_completion(data, self._rng, self._deadline)

    def step(self, graphs: Sequence[DecisionGraph]) -> None:
        """Estimate the graphs' leaves from the current rows, and draw the gaps again."""
        rows = self.rows
        counter = Counter(rows) if any(self._given.values()) else None
        estimated = []
        for graph in graphs:
            counts = graph.counts(rows.codes, rows.weights)
            graph = graph._replace(values=smooth(counts, rows.schema.is_ordered[graph.child]))
            if counter:
                graph = keep_effects(graph, counter, self._given[graph.child], Limits())
            estimated.append(graph)
        self.rows = replace(drawn_again(self.marked, estimated, self._rng), gaps=None)

    def settle(self, graphs: Sequence[DecisionGraph]) -> None:
        """Take as many steps as the slowest leaf needs, within bounds."""
        most_hidden = max(_REMEMBERED, *map(self._most_hidden, graphs))
        # Each stacked completion takes a step too, so only their mean has to have forgotten.
        kept = np.mean(most_hidden ** np.arange(self._n_completions()))
        n_needed = math.ceil(math.log(_REMEMBERED / kept) / math.log(most_hidden))
        n_affordable = math.ceil(2 * _ENOUGH_ROWS / len(self._incomplete))
        for _ in range(min(n_needed, n_affordable)):
            if has_passed(self._deadline):
                break
            self.step(graphs)

    def _most_hidden(self, graph: DecisionGraph) -> float:
        """Return the greatest share of a leaf's rows that hide part of the family.

        A step keeps at most that much of the leaf's last estimate.
        """
        leaves = graph.leaves(self.rows.codes)
        weights = self.rows.row_weights
        is_hidden = self._gaps[list(graph.variables)].any(axis=0)
        # Tiny leaves lean on their prior, so they are counted with ten rows more.
        sizes = np.bincount(leaves, weights) + 10
        return float((np.bincount(leaves, weights * is_hidden) / sizes).max())


def drawn_again(
    data: Dataset, graphs: Sequence[DecisionGraph], rng: np.random.Generator
) -> Dataset:
    """Return the rows with their gaps drawn from a network's posterior, and still marked."""
    incomplete = np.flatnonzero(data.is_missing.any(axis=0))
    rows = data.take(incomplete)
    tables, before = with_reports([Table(g.variables, g.table()) for g in graphs], rows)
    n_variables = len(graphs)
    is_open = before == MISSING
    is_open[n_variables:] = False  # A report is never drawn.
    propagator = Propagator(tables, np.logical_or.reduce(is_open, axis=1))
    before[:n_variables] = rows.codes
    codes = data.codes.copy()
    codes[:, incomplete] = propagator.draw(before, is_open, rng)[:n_variables]
    return replace(data, codes=codes)


def drawn_within_sets(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Return the rows with each set drawn from its own column's distribution, and no gap there."""
    codes = data.codes.copy()
    for variable, sets in data.sets.items():
        shares = sets.shares(data.schema.variables[variable])
        is_seen = ~data.is_missing[variable]
        counts = np.bincount(codes[variable, is_seen], data.row_weights[is_seen], shares.shape[1])
        n_rows = sets.totals(data.weights)
        chances = shares / shares.sum(axis=1, keepdims=True)  # (n_sets, n_states)
        for _ in range(_ROUNDS_OF_ONE_COLUMN):
            chances = shares * (counts + n_rows @ chances + 1)
            chances /= chances.sum(axis=1, keepdims=True)
        by_set = DecisionGraph(1, (0,), np.arange(sets.n_sets), chances)
        codes[variable, sets.has_set] = by_set.draw(sets.of_row[None, sets.has_set], rng)
    return replace(data, codes=codes, gaps=data.is_blank, sets={})


def _first_completion(data: Dataset, rng: np.random.Generator, deadline: float) -> Dataset:
    """Draw the columns in turn, the fullest first, each given earlier ones where it is observed."""
    gaps = data.is_blank
    data = replace(drawn_within_sets(data, rng), gaps=None)
    n_missing = (gaps * data.row_weights).sum(axis=1)
    order = n_missing.argsort(kind="stable").tolist()
    for place, child in enumerate(order):
        if not gaps[child].any():
            continue
        earlier = order[:place]
        # The first step draws a few gaps again anyway, so they are not worth a search.
        if n_missing[child] < _FEW_ROWS * data.n_rows or has_passed(deadline):
            earlier = []

        family = data.select([*earlier, child])
        observed = family.take(np.flatnonzero(~gaps[child]))
        search = NodeSearch(Counter(observed), Limits(), parent_price=math.log(len(earlier) + 1))
        node = search.best(len(earlier), (), (), np.arange(len(earlier)))
        graph = estimate(node.graph, is_ordered=data.schema.is_ordered[child])
        missing = np.flatnonzero(gaps[child])
        data.codes[child, missing] = graph.draw(family.codes.take(missing, axis=1), rng)
    return data


def _sample(data: Dataset, share: float, rng: np.random.Generator) -> Dataset:
    """Keep each copy of a row by that chance, or all if that would leave none."""
    weights = thinned(data.row_weights, share, rng)
    rows = np.flatnonzero(weights)
    if not len(rows):
        return data
    if data.weights is None:
        return data.take(rows)
    return replace(data.take(rows), weights=weights[rows])


def _spread_out(data: Dataset) -> Dataset:
    """Repeat heavy incomplete rows, so that a weight of k gets k draws, within a bound."""
    if data.weights is None:
        return data
    incomplete_weights = data.weights * data.is_missing.any(axis=0)
    weight_per_draw = max(1, incomplete_weights.sum() / _ENOUGH_ROWS)
    n_copies = np.ceil(incomplete_weights / weight_per_draw).astype(np.intp).clip(1)
    shared = replace(data, weights=data.weights / n_copies)
    return shared.take(np.arange(len(n_copies)).repeat(n_copies))


def _plain_table(data: Dataset, child: int, parents: Parents) -> DecisionGraph:
    n_states, *shape = data.schema.shape((child, *parents))
    leaf_of = np.arange(math.prod(shape)).reshape(shape)
    return DecisionGraph(child, parents, leaf_of, np.zeros((leaf_of.size, n_states)))
