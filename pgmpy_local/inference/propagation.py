"""Likelihoods, posteriors and random completions of rows of codes."""

import copy
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import MISSING, first_positions, label_tuples
from pgmpy_local.data.limits import BATCH_CELLS, MAX_TABLE_CELLS
from pgmpy_local.inference import kernels
from pgmpy_local.inference.arrays import FlatNetwork, Results, Task, Workspace
from pgmpy_local.inference.planning import plan_elimination
from pgmpy_local.model import Table

RowCodes = NDArray[np.int32]
"""States of shape (n_variables, n_rows), with `MISSING` for a gap."""

_NO_TARGETS = np.empty(0, dtype=np.intp)
_NO_CHANCES = np.empty(0)
# States clash if they are together less likely than this times their product. Choosing every
# gap in turn would avoid that too, but would cost a pass for each gap of a row.
_CLASH = 0.01


class RowError(ValueError):
    """A row has no answer. It is raised where labels are unknown, for the caller to complete."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


class Report(Table):
    """The table of a leaf that no question asks about, so that it is never eliminated."""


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
    ) -> None:
        n_states = [len(table.values) for table in tables]
        is_gap = has_gaps.tolist()
        scopes = ([v for v in table.variables if is_gap[v]] for table in tables)
        self.plan = plan_elimination(scopes, n_states, MAX_TABLE_CELLS, last=set(last))
        # Variables at which the plan got stuck still get a turn, for rows that observe enough.
        core = self.plan.core
        stuck = sorted(core, key=lambda variable: (variable in last, core[variable]))
        order = np.array([*self.plan.order, *stuck, *np.flatnonzero(~has_gaps).tolist()])
        self._network = FlatNetwork.of(tables, order)
        self._n_states = np.array(n_states)
        self._n_cells = MAX_TABLE_CELLS if core else min(self.plan.n_cells, MAX_TABLE_CELLS)
        self._quick_cells = quick_cells
        self._is_weighted = self._marks([])
        self._has_zeros = self._network.logs.min() == -math.inf

    def weighted(self, likelihoods: Sequence[Table]) -> Self:
        """Return a twin that has some soft evidence in every row, each over one variable.

        That ties no variables together, so the plan holds.
        """
        if not likelihoods:
            return self
        network = self._network
        logs = network.logs.copy()
        turns = np.argsort(network.columns)
        for (variable,), values in likelihoods:
            start, stop = network.origins[turns[variable] :][:2]
            own = logs[start:stop].reshape(len(values), -1)
            with np.errstate(divide="ignore"):
                own += np.log(values)[:, None]
        twin = copy.copy(self)
        twin._network = network._replace(logs=logs)
        twin._is_weighted = self._is_weighted | self._marks([t.variables[0] for t in likelihoods])
        twin._has_zeros = logs.min() == -math.inf
        return twin

    def log_likelihoods(self, codes: RowCodes) -> Floats:
        """Return the log probability of each row's observed cells."""
        results = self._results(codes)
        for rows in self._run(self._task(kernels.LIKELIHOOD), codes, results):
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
        space = self._workspace()
        is_target = self._marks(targets)
        self._fill(codes, kernels.LIKELIHOOD, is_target, self._results(codes), space)
        columns = self._network.columns
        has_clique = is_target[columns] & (self._network.n_states > 1)
        _check_size((space.starts[has_clique] == kernels.NONE).any(keepdims=True), slice(0, 1))
        tables = []
        for v in np.flatnonzero(has_clique)[::-1]:
            members = columns[space.cliques[v, : space.widths[v]]]
            cells = space.cells[space.starts[v] :][: space.sizes[v]]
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

    def sample(self, codes: RowCodes, is_wanted: Bools, rng: np.random.Generator) -> RowCodes:
        """Fill the wanted variables' gaps, and perhaps others, with one joint draw for each row."""
        self._fill(codes, kernels.DRAW, is_wanted, self._results(codes), rng=rng)
        return codes

    def most_probable(self, codes: RowCodes, is_wanted: Bools) -> RowCodes:
        """Return the codes with each wanted variable's gaps at their most probable states.

        States that are each the most probable can all but exclude one another. Then the row's first
        gap is settled, and the others are chosen again given it.
        """
        filled = codes.copy()
        rows = np.arange(codes.shape[1])
        while len(rows):
            best = codes.copy()
            results = self._results(codes)
            self._fill(best, kernels.POSTERIOR, is_wanted, results)
            filled[:, rows] = best

            gaps = (codes == MISSING) & is_wanted[:, None]
            several = np.flatnonzero(gaps.sum(axis=0) > 1)
            before = self._rough_likelihoods(codes.take(several, axis=1))
            after = self._rough_likelihoods(best.take(several, axis=1))
            clashing = several[after - before - results.log_modes[several] < math.log(_CLASH)]

            rows = rows[clashing]
            codes = codes.take(clashing, axis=1)
            first_gaps = gaps[:, clashing].argmax(axis=0)
            codes[first_gaps, np.arange(len(rows))] = best[first_gaps, clashing]
        return filled

    def draw(self, codes: RowCodes, gaps: Bools, rng: np.random.Generator) -> RowCodes:
        """Return completed codes with their `gaps` drawn again.

        Where a joint draw would be slow, a random half is drawn given the rest, and then the other
        half. That is a step of Gibbs sampling, so repeated draws still tend to the posterior.
        """
        drawn = codes.copy()
        is_wanted = np.logical_or.reduce(gaps, axis=1)  # A report without a set stays `MISSING`.
        pending = [(np.arange(codes.shape[1]), gaps)]
        while pending:
            rows, is_open = pending.pop()
            before = drawn.take(rows, axis=1)
            after = np.where(is_open & (self._n_states[:, None] > 1), MISSING, before)
            task = self._task(kernels.DRAW, is_wanted)._replace(
                max_cells=self._quick_cells, chances=_chances(after, rng)
            )
            list(self._run(task, after, self._results(after)))  # It fills `after` in place.
            is_open = is_open & (after == MISSING)
            drawn[:, rows] = np.where(is_open, before, after)

            unfinished = np.flatnonzero(is_open.any(axis=0))
            if len(unfinished):
                is_open = is_open.take(unfinished, axis=1)
                half = is_open & (rng.random(is_open.shape, dtype=np.float32) < 0.5)
                pending += [(rows[unfinished], half), (rows[unfinished], is_open & ~half)]
        return drawn

    def _rough_likelihoods(self, codes: RowCodes) -> Floats:
        """Return the log-likelihoods, or NaN for rows with too many gaps."""
        results = self._results(codes)
        list(self._run(self._task(kernels.LIKELIHOOD), codes, results))
        return np.where(results.n_passed_over, np.nan, results.log_likelihoods)

    def _fill(
        self,
        codes: RowCodes,
        kind: int,
        is_wanted: Bools,
        results: Results,
        space: Workspace | None = None,
        rng: np.random.Generator | None = None,
    ) -> None:
        """Run a task that has to succeed for every wanted gap."""
        codes[self._n_states == 1] = 0
        # A tree of cliques without a wanted gap matters only if it makes the row impossible.
        max_other_cells = self._quick_cells if self._has_zeros else 0
        task = self._task(kind, is_wanted, max_other_cells)
        if rng is not None:
            task = task._replace(chances=_chances(codes, rng))
        for rows in self._run(task, codes, results, space):
            is_impossible = results.log_likelihoods[rows] == -math.inf
            if is_impossible.any():
                raise RowError(
                    rows.start + int(is_impossible.argmax()),
                    "is impossible: the network gives it probability 0. Correct it, or fit CPDs "
                    "that have no zeros, as DecisionGraphEstimator does",
                )
            if kind != kernels.LIKELIHOOD:
                _check_size((codes[is_wanted, rows] == MISSING).any(axis=0), rows)

    def _run(
        self,
        task: Task,
        codes: RowCodes,
        results: Results,
        space: Workspace | None = None,
    ) -> Iterator[slice]:
        """Run the kernel, and yield the rows after each call, so that errors come early."""
        space = space or self._workspace()
        first_row = 0
        n_drawn = 0
        while first_row < codes.shape[1]:
            next_row, n_drawn = kernels.propagate(
                self._network, task, space, codes, results, first_row, n_drawn, BATCH_CELLS
            )
            yield slice(first_row, next_row)
            first_row = next_row

    def _marks(self, variables: Ints | list[int]) -> Bools:
        marks = np.zeros(len(self._n_states), dtype=bool)
        marks[variables] = True
        return marks

    def _task(
        self, kind: int, is_wanted: Bools | None = None, max_other_cells: int = MAX_TABLE_CELLS
    ) -> Task:
        if is_wanted is None:
            is_wanted = np.zeros(len(self._n_states), dtype=bool)
        # A table with soft evidence does not sum to one, so it is never left out.
        is_kept = is_wanted | self._is_weighted
        order = self._network.columns
        return Task(
            kind, is_wanted[order], is_kept[order], MAX_TABLE_CELLS, max_other_cells, _NO_CHANCES
        )

    def _workspace(self) -> Workspace:
        return Workspace.empty(len(self._n_states), self._n_cells + 1)

    def _results(self, codes: RowCodes, targets: Ints = _NO_TARGETS) -> Results:
        n_rows = codes.shape[1]
        sizes = self._n_states[targets]
        places = np.full(len(codes), kernels.NONE)
        places[targets] = sizes.cumsum() - sizes
        return Results(
            log_likelihoods=np.zeros(n_rows),
            n_passed_over=np.zeros(n_rows, np.intp),
            log_modes=np.zeros(n_rows),
            posteriors=np.zeros((n_rows, sizes.sum())),
            places=places[self._network.columns],
        )


def joint_without_evidence(tables: Sequence[Table], variables: list[int]) -> Floats:
    """Return the distribution of some variables together, with an axis for each."""
    propagator = Propagator(tables, np.ones(len(tables), bool), last=variables)
    return propagator.joint(np.full((len(tables), 1), MISSING, np.int32), variables)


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
    # A report can have a state for each row, which would mislead the plan.
    has_gaps &= [not isinstance(table, Report) for table in tables]
    asked = np.arange(len(index))
    answer_of = asked
    # With one gap, a row takes less time to answer than to compare with the others.
    if has_gaps.sum() > 1 and not is_random:
        # Equal rows are asked once. Adding 1 turns `MISSING` into a code that is not negative.
        answer_of = label_tuples(codes + 1)
        asked = first_positions(answer_of)
        codes = codes.take(asked, axis=1)
    try:
        return question(Propagator(tables, has_gaps), codes).take(answer_of, axis=0)
    except RowError as error:
        [label] = index[[asked[error.row]]].tolist()  # As a Python object, which prints plainly.
        raise ValueError(f"Row {label!r} {error}.") from None


def _chances(codes: RowCodes, rng: np.random.Generator) -> Floats:
    """Draw a number for each gap. A kernel that drew them itself would be slower to compile."""
    return rng.random(np.count_nonzero(codes == MISSING))


def _check_size(is_unanswered: Bools, rows: slice) -> None:
    if is_unanswered.any():
        raise RowError(
            rows.start + int(is_unanswered.argmax()),
            f"has too many gaps: summing them out needs more than {MAX_TABLE_CELLS:,} cells. Give "
            "more of its columns, or learn the network with a lower max_clique_cells",
        )
