"""Likelihoods, posteriors and random completions of rows of codes."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import MISSING, first_positions, label_tuples
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.inference import kernels
from pgmpy_local.inference.planning import plan_elimination
from pgmpy_local.model.network import Table, ancestral_order

RowCodes = NDArray[np.int32]
"""States of shape (n_variables, n_rows), with `MISSING` for a gap."""
Codes = RowCodes

_NO_TARGETS = np.empty(0, dtype=np.intp)
_NO_DRAWS = np.random.default_rng(0)  # Making one would take as long as a small query.
_CLASH = 0.01  # States clash if they are together less likely than this times their product.


class RowError(ValueError):
    """A row has no answer. It is raised where labels are unknown, for the caller to complete."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


class Propagator:
    """Answers for rows whose gaps are `MISSING`. Threads may share it.

    Parameters
    ----------
    tables
        Each variable's CPD, with its own axis first.
    has_gaps
        The variables that any row may lack.
    quick_cells
        The most cells to spend on a joint draw, or on seeing whether a row is impossible.
    last
        The variables to eliminate last, as `joint` and `maximum` need of those that they give.
    weighted
        The variables whose tables hold soft evidence.

    Attributes
    ----------
    plan
        The elimination of all that may be gaps. A row's cliques are parts of those planned for.
    """

    def __init__(
        self,
        tables: Sequence[Table],
        has_gaps: Bools,
        quick_cells: int = 2**11,
        *,
        last: Collection[int] = (),
        weighted: Collection[int] = (),
    ) -> None:
        n_states, is_gap = [len(table.values) for table in tables], has_gaps.tolist()
        scopes = ([v for v in table.variables if is_gap[v]] for table in tables)
        self.plan = plan = plan_elimination(scopes, n_states, MAX_TABLE_CELLS, last=set(last))
        core = sorted(plan.core, key=lambda variable: (variable in last, plan.core[variable]))
        order = np.array([*plan.order, *core, *np.flatnonzero(~has_gaps).tolist()])
        self._n_cells = MAX_TABLE_CELLS if plan.core else min(plan.n_cells, MAX_TABLE_CELLS)
        self._network = _flatten(tables, order, weighted)
        self._n_states, self._quick_cells = np.array(n_states), quick_cells
        self._has_zeros = self._network.logs.min() == -math.inf

    def log_likelihoods(self, codes: RowCodes) -> Floats:
        """Return the log probability of each row's observed cells."""
        results, nothing = self._results(codes), np.zeros(len(codes), dtype=bool)
        for rows in self._run(codes, kernels.LIKELIHOOD, nothing, results):
            _check_size(results.n_passed_over[rows] > 0, rows)
        return results.log_likelihoods

    def posteriors(self, codes: RowCodes, targets: Ints) -> Floats:
        """Return the distributions of some variables in each row, side by side. Fill their gaps."""
        results = self._results(codes, targets)
        self._fill(codes, kernels.POSTERIOR, self._marks(targets), results)
        return results.posteriors

    def conditionals(self, codes: RowCodes, targets: list[int]) -> list[Table]:
        """Return the posterior of some variables in a single row, by the chain rule.

        Each table is the distribution of its first variable, given some of those before it: its
        clique after the pass up. The targets must be `last`, or all the gaps that the row needs.
        """
        forest, columns = self._forest(), self._network.columns
        self._fill(codes, kernels.LIKELIHOOD, self._marks(targets), self._results(codes), forest)
        is_drawn = self._marks(targets)[columns] & (self._network.n_states > 1)
        _check_size((forest.starts[is_drawn] == kernels.NONE).any(keepdims=True), slice(0, 1))
        tables = []
        for v in np.flatnonzero(is_drawn)[::-1]:
            members = columns[forest.cliques[v, : forest.widths[v]]]
            cells = forest.cells[forest.starts[v] :][: self._n_states[members].prod()]
            tables.append(Table(tuple(members), cells.reshape(self._n_states[members], order="F")))
        return tables

    def joint(self, codes: RowCodes, targets: list[int]) -> Floats:
        """Return the distribution of the `last` variables together, in a single row."""
        joint = np.ones(self._n_states[targets])
        for table in self.conditionals(codes, targets):
            joint *= table.aligned(targets)
        return joint

    def maximum(self, codes: RowCodes, targets: Ints) -> RowCodes:
        """Give the `last` variables, or all gaps, the states that are most probable together."""
        self._fill(codes, kernels.MAXIMUM, self._marks(targets), self._results(codes))
        return codes

    def sample(self, codes: RowCodes, rng: np.random.Generator) -> RowCodes:
        """Fill all gaps with a draw from their joint posterior."""
        everything = np.ones(len(codes), dtype=bool)
        self._fill(codes, kernels.DRAW, everything, self._results(codes), rng=rng)
        return codes

    def most_probable(self, codes: RowCodes, is_wanted: Bools) -> RowCodes:
        """Return the codes with each wanted variable's gaps at their most probable states.

        States that are each the most probable can all but exclude one another. Then the row's first
        gap is settled, and the others are chosen again given it.
        """
        filled, rows = codes.copy(), np.arange(codes.shape[1])
        while len(rows):
            best, results = codes.copy(), self._results(codes)
            self._fill(best, kernels.POSTERIOR, is_wanted, results)
            filled[:, rows], gaps = best, (codes == MISSING) & is_wanted[:, None]
            some = np.flatnonzero(gaps.sum(axis=0) > 1)
            before, after = (self._rough_likelihoods(c.take(some, axis=1)) for c in (codes, best))
            some = some[after - before - results.log_modes[some] < math.log(_CLASH)]
            firsts, codes, rows = gaps[:, some].argmax(axis=0), codes.take(some, axis=1), rows[some]
            codes[firsts, np.arange(len(some))] = best[firsts, some]
        return filled

    def draw(self, codes: RowCodes, gaps: Bools, rng: np.random.Generator) -> RowCodes:
        """Return completed codes with their `gaps` drawn again.

        Where a joint draw would be slow, a random half is drawn given the rest, and then the other
        half. That is a step of Gibbs sampling, so repeated draws still tend to the posterior.
        """
        drawn, everything = codes.copy(), np.ones(len(codes), dtype=bool)
        pending = [(np.arange(codes.shape[1]), gaps)]
        while pending:
            rows, is_open = pending.pop()
            before = drawn.take(rows, axis=1)
            after = np.where(is_open & (self._n_states[:, None] > 1), MISSING, before)
            results, limits = self._results(after), (0, self._quick_cells)
            list(self._run(after, kernels.DRAW, everything, results, limits, rng=rng))
            is_open = after == MISSING
            drawn[:, rows] = np.where(is_open, before, after)
            if len(left := np.flatnonzero(is_open.any(axis=0))):
                is_open = is_open.take(left, axis=1)
                half = is_open & (rng.random(is_open.shape, dtype=np.float32) < 0.5)
                pending += [(rows[left], half), (rows[left], is_open & ~half)]
        return drawn

    def _rough_likelihoods(self, codes: RowCodes) -> Floats:
        """Return the log-likelihoods, or NaN for rows with too many gaps."""
        results = self._results(codes)
        list(self._run(codes, kernels.LIKELIHOOD, np.zeros(len(codes), dtype=bool), results))
        return np.where(results.n_passed_over, np.nan, results.log_likelihoods)

    def _fill(
        self,
        codes: RowCodes,
        task: int,
        is_wanted: Bools,
        results: kernels.Results,
        forest: kernels.Forest | None = None,
        rng: np.random.Generator = _NO_DRAWS,
    ) -> None:
        """Run a task that has to succeed for every wanted gap."""
        codes[self._n_states == 1] = 0
        # Other trees matter only if they make the row impossible.
        limits = self._quick_cells if self._has_zeros else 0, MAX_TABLE_CELLS
        for rows in self._run(codes, task, is_wanted, results, limits, forest, rng):
            if (impossible := results.log_likelihoods[rows] == -math.inf).any():
                raise RowError(
                    rows.start + int(impossible.argmax()),
                    "is impossible: the network gives it probability 0. Correct it, or fit CPDs "
                    "that have no zeros, as DecisionGraphEstimator does",
                )
            if task != kernels.LIKELIHOOD:
                _check_size((codes[is_wanted, rows] == MISSING).any(axis=0), rows)

    def _run(
        self,
        codes: RowCodes,
        task: int,
        is_wanted: Bools,
        results: kernels.Results,
        limits: tuple[int, int] = (MAX_TABLE_CELLS, MAX_TABLE_CELLS),
        forest: kernels.Forest | None = None,
        rng: np.random.Generator = _NO_DRAWS,
    ) -> Iterator[slice]:
        """Run the kernel, and yield the rows after each call."""
        forest, is_wanted, first = forest or self._forest(), is_wanted[self._network.columns], 0
        while first < codes.shape[1]:
            last = kernels.propagate(
                self._network, forest, codes, first, task, is_wanted, limits, results, rng
            )
            yield slice(first, last)
            first = last

    def _marks(self, variables: Ints | list[int]) -> Bools:
        marks = np.zeros(len(self._n_states), dtype=bool)
        marks[variables] = True
        return marks

    def _forest(self) -> kernels.Forest:
        """Return room for one row. Pages that no row needs are never touched, and cost nothing."""
        n_variables, n_cells = len(self._n_states), self._n_cells + 1
        widths, above, starts, homes, offsets, steps = np.zeros((6, n_variables), dtype=np.intp)
        cliques = np.empty((n_variables, kernels.MAX_WIDTH), dtype=np.intp)
        cells, message, positions = (
            np.empty(n_cells),
            np.empty(n_cells),
            np.empty(n_cells, np.int32),
        )
        return kernels.Forest(
            cliques, widths, above, starts, homes, offsets, cells, message, positions, steps
        )

    def _results(self, codes: RowCodes, targets: Ints = _NO_TARGETS) -> kernels.Results:
        n_rows, sizes = codes.shape[1], self._n_states[targets]
        places = np.full(len(codes), kernels.NONE)
        places[targets] = sizes.cumsum() - sizes
        return kernels.Results(
            np.zeros(n_rows),
            np.zeros(n_rows, np.intp),
            np.zeros(n_rows),
            np.zeros((n_rows, sizes.sum())),
            places[self._network.columns],
        )


def answer_rows(
    question: Callable[[Propagator, RowCodes], NDArray[Any]],
    tables: list[Table],
    codes: RowCodes,
    index: pd.Index,
    *,
    is_random: bool = False,
) -> NDArray[Any]:
    """Return a question's answer for each row. Errors name a row by its `index`."""
    has_gaps = (codes == MISSING).any(axis=1)
    asked = np.arange(len(index))
    answer_of = asked
    # With one gap, a row takes less time to answer than to compare with the others.
    if has_gaps.sum() > 1 and not is_random:
        answer_of = label_tuples(codes + 1)
        asked = first_positions(answer_of)
        codes = codes.take(asked, axis=1)
    try:
        return question(Propagator(tables, has_gaps), codes).take(answer_of, axis=0)
    except RowError as error:
        [label] = index[[asked[error.row]]].tolist()  # As a Python object, which prints plainly.
        raise ValueError(f"Row {label!r} {error}.") from None


def _flatten(tables: Sequence[Table], order: Ints, weighted: Collection[int]) -> kernels.Network:
    rank = np.argsort(order)
    upward = rank[ancestral_order(tables)[::-1]]
    tables = [tables[variable] for variable in order.tolist()]
    with np.errstate(divide="ignore"):
        logs = np.concatenate([table.values for table in tables], axis=None, dtype=np.float64)
        np.log(logs, out=logs)
    shapes = [table.values.shape for table in tables]
    return kernels.Network(
        columns=order,
        n_states=np.array([shape[0] for shape in shapes]),
        families=np.cumsum([0, *map(len, shapes)]),
        members=rank[[variable for table in tables for variable in table.variables]],
        strides=np.array([math.prod(s[axis + 1 :]) for s in shapes for axis in range(len(s))]),
        logs=logs,
        origins=np.cumsum([0, *map(math.prod, shapes)]),
        upward=upward,
        is_weighted=np.array([variable in weighted for variable in order.tolist()]),
    )


def _check_size(is_unanswered: Bools, rows: slice) -> None:
    if is_unanswered.any():
        raise RowError(
            rows.start + int(is_unanswered.argmax()),
            f"has too many gaps: summing them out needs more than {MAX_TABLE_CELLS:,} cells. Give "
            "more of its columns, or learn the network with a lower max_clique_cells",
        )
