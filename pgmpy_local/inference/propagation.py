"""Likelihoods, posteriors and random completions of rows of codes."""

import copy
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import MISSING, first_positions, label_tuples
from pgmpy_local.data.limits import BATCH_CELLS, MAX_TABLE_CELLS
from pgmpy_local.inference.kernels import answers
from pgmpy_local.inference.kernels.arrays import (
    DRAW,
    LIKELIHOOD,
    MAXIMUM,
    POSTERIOR,
    Blocks,
    Task,
    Workspace,
    flatten,
)
from pgmpy_local.inference.kernels.arrays import RowCodes as RowCodes
from pgmpy_local.inference.kernels.messages import propagate_messages
from pgmpy_local.inference.kernels.tables import propagate_tables
from pgmpy_local.inference.planning import best_plan, plan_elimination
from pgmpy_local.model import Table
from pgmpy_local.model.network import with_ancestors

_NO_TARGETS = np.empty(0, dtype=np.intp)
_NOTHING = np.empty(0)
# States clash if they are together less likely than this times their product. Choosing every
# gap in turn would avoid that too, but would cost a pass for each gap of a row.
_CLASH = 0.01
# Up to this many cells in a row's cliques, keeping their tables is about as fast as using blocks.
_MANY_CELLS = 5_000

_IMPOSSIBLE = (
    "is impossible: the network gives it probability 0. Correct it, or fit CPDs that have no "
    "zeros, as DecisionGraphEstimator does"
)
_TOO_MANY_GAPS = (
    f"has too many gaps: summing them out needs more than {MAX_TABLE_CELLS:,} cells. Give more of "
    "its columns, or learn the network with a lower max_clique_cells"
)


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
    is_thorough
        Whether to look for a better plan, and to take large cliques in blocks. That pays if rows
        lack most of what they may lack.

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
        is_thorough: bool = False,
    ) -> None:
        n_states = [len(table.values) for table in tables]
        is_gap = has_gaps.tolist()
        scopes = [[v for v in table.variables if is_gap[v]] for table in tables]
        if is_thorough:
            self.plan = best_plan(scopes, n_states, set(last))
        else:
            self.plan = plan_elimination(scopes, n_states, MAX_TABLE_CELLS, last=set(last))
        # Variables at which the plan got stuck still get a turn, for rows that observe enough.
        core = self.plan.core
        stuck = sorted(core, key=lambda variable: (variable in last, core[variable]))
        order = np.array([*self.plan.order, *stuck, *np.flatnonzero(~has_gaps).tolist()])
        self._network, self._nodes = flatten(tables, order)
        self._n_states = np.array(n_states)
        self._n_all_states = sum(n_states)
        self._first_states = self._nodes["first_state"][self._nodes["turn"]]
        self._n_cells = MAX_TABLE_CELLS if core else min(self.plan.n_cells, MAX_TABLE_CELLS)
        self._quick_cells = quick_cells
        self._log_weights = _NOTHING
        self._has_zeros = self._nodes["table_density"].min() < 1
        self._is_large = is_thorough and self._n_cells > _MANY_CELLS
        self._idle = _Workspaces()

    def weighted(self, likelihoods: Sequence[Table]) -> Self:
        """Return a twin that has some soft evidence in every row, each over one variable.

        That ties no variables together, so the plan holds.
        """
        if not likelihoods:
            return self
        log_weights = np.zeros(self._n_all_states)
        with np.errstate(divide="ignore"):
            for (variable,), values in likelihoods:
                start = self._first_states[variable]
                log_weights[start : start + len(values)] += np.log(values)
        twin = copy.copy(self)
        twin._log_weights = log_weights
        twin._has_zeros = self._has_zeros or log_weights.min() == -math.inf
        return twin

    def log_likelihoods(self, codes: RowCodes) -> Floats:
        """Return the log probability of each row's observed cells."""
        log_likelihoods = self._rough_likelihoods(codes)
        is_unanswered = np.isnan(log_likelihoods)
        if is_unanswered.any():
            raise RowError(int(is_unanswered.argmax()), _TOO_MANY_GAPS)
        return log_likelihoods

    def posteriors(self, codes: RowCodes, targets: Ints) -> Floats:
        """Return the distributions of some variables in each row, side by side. Fill their gaps."""
        n_states = sum(self._n_states[targets].tolist())
        results = self._run(self._task(POSTERIOR, targets), codes, n_states)
        return results[:, answers.POSTERIORS :]

    def conditionals(self, codes: RowCodes, targets: Ints) -> list[Table]:
        """Return the posterior of some variables in a single row, by the chain rule.

        Each table is the distribution of its first variable, given some of those before it. The
        targets must be `last`, or all the row's needed gaps.
        """
        space = Workspace.empty(self._nodes, self._n_cells)
        self._run(self._task(LIKELIHOOD, targets), codes, own_space=space)
        nodes = space.nodes
        columns = np.argsort(nodes["turn"])
        tables = []
        for v in np.flatnonzero(nodes["is_wanted"] & (nodes["state"] < 0))[::-1]:
            members = columns[space.cliques[v, : nodes["width"][v]]].tolist()
            shape = self._n_states[members]
            cells = space.cells[nodes["start"][v] + nodes["n_contexts"][v] : nodes["answer"][v]]
            tables.append(Table(tuple(members), cells.reshape(shape, order="F")))
        return tables

    def joint(self, codes: RowCodes, targets: Ints) -> Floats:
        """Return the distribution of the `last` variables together, in a single row."""
        joint = np.ones(self._n_states[targets])
        for table in self.conditionals(codes, targets):
            joint *= table.aligned(targets.tolist())
        return joint

    def maximum(self, codes: RowCodes, targets: Ints) -> RowCodes:
        """Give the `last` variables, or all gaps, the states that are most probable together."""
        self._run(self._task(MAXIMUM, targets), codes)
        return codes

    def sample(self, codes: RowCodes, is_wanted: Bools, rng: np.random.Generator) -> RowCodes:
        """Fill the wanted variables' gaps, and perhaps others, with one joint draw for each row."""
        codes[self._n_states == 1] = 0
        task = self._task(DRAW, np.flatnonzero(is_wanted), _chances(codes, rng))
        self._run(task, codes)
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
            results = self._run(self._task(POSTERIOR, np.flatnonzero(is_wanted)), best)
            filled[:, rows] = best

            gaps = (codes == MISSING) & is_wanted[:, None]
            several = np.flatnonzero(gaps.sum(axis=0) > 1)
            before = self._rough_likelihoods(codes.take(several, axis=1))
            after = self._rough_likelihoods(best.take(several, axis=1))
            apart = results[several, answers.LOG_MODES]
            clashing = several[after - before - apart < math.log(_CLASH)]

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
        targets = np.flatnonzero(gaps.any(axis=1))  # A report without a set stays `MISSING`.
        pending = [(np.arange(codes.shape[1]), gaps)]
        while pending:
            rows, is_open = pending.pop()
            before = drawn.take(rows, axis=1)
            after = np.where(is_open & (self._n_states[:, None] > 1), MISSING, before)
            task = self._task(DRAW, targets, _chances(after, rng))
            task = task._replace(max_cells=self._quick_cells, max_other_cells=MAX_TABLE_CELLS)
            self._run(task, after, must_succeed=False)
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
        task = self._task(LIKELIHOOD, _NO_TARGETS)._replace(max_other_cells=MAX_TABLE_CELLS)
        return self._run(task, codes, must_succeed=False)[:, answers.LOG_LIKELIHOOD]

    def _task(self, kind: int, targets: Ints, chances: Floats = _NOTHING) -> Task:
        # A tree of cliques without a wanted gap matters only if it makes the row impossible.
        max_other_cells = self._quick_cells if self._has_zeros else 0
        return Task(kind, targets, self._log_weights, MAX_TABLE_CELLS, max_other_cells, chances)

    def _run(
        self,
        task: Task,
        codes: RowCodes,
        n_posteriors: int = 0,
        own_space: Workspace | None = None,
        must_succeed: bool = True,
    ) -> Floats:
        """Run a kernel in pieces, so that errors come early. Fill `codes`, and return results.

        A caller who brings a workspace finds the last row's tables in it.
        """
        results = np.zeros((codes.shape[1], answers.POSTERIORS + n_posteriors))
        space, blocks = (own_space, None) if own_space else self._take_room()
        is_in_blocks = task.kind in (LIKELIHOOD, POSTERIOR)
        row = 0
        n_drawn = 0
        while row < codes.shape[1]:
            if blocks and is_in_blocks:
                row, is_in_blocks, is_well = propagate_messages(
                    self._network, task, space, blocks, codes, results, row, BATCH_CELLS
                )
            else:
                row, n_drawn, is_well = propagate_tables(
                    self._network, task, space, codes, results, row, n_drawn, BATCH_CELLS
                )
            if must_succeed and not is_well:
                worst = int(results[:, answers.PROBLEM].argmax())
                is_impossible = results[worst, answers.PROBLEM] == answers.IMPOSSIBLE
                raise RowError(worst, _IMPOSSIBLE if is_impossible else _TOO_MANY_GAPS)
        if own_space is None:
            self._idle.append((space, blocks))
        return results

    def _take_room(self) -> tuple[Workspace, Blocks | None]:
        try:
            return self._idle.pop()
        except IndexError:
            blocks = Blocks.empty(self._nodes) if self._is_large else None
            return Workspace.empty(self._nodes, self._n_cells), blocks


class _Workspaces(list[tuple[Workspace, Blocks | None]]):
    """Those that no thread is using. A new one takes longer than a small question does."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()  # They are not worth pickling.


def rescaled(tables: Sequence[Table]) -> list[Table]:
    """Return copies whose columns sum to one, as those of a published CPD may not quite do.

    Otherwise an answer would depend on which of the variables without bearing are left out.
    """
    return [Table(own, values / np.add.reduce(values, dtype=float)) for own, values in tables]


def joint_without_evidence(tables: Sequence[Table], variables: list[int]) -> Floats:
    """Return the distribution of some variables together, with an axis for each."""
    propagator = Propagator(tables, np.ones(len(tables), bool), last=variables)
    return propagator.joint(
        np.full((len(tables), 1), MISSING, np.int32), np.array(variables, np.intp)
    )


def answer_rows(
    question: Callable[[Propagator, RowCodes], NDArray[Any]],
    tables: list[Table],
    codes: RowCodes,
    index: pd.Index,
    *,
    is_random: bool = False,
    targets: Sequence[int] | None = None,
) -> NDArray[Any]:
    """Return a question's answer for each row. Errors name a row by its `index`.

    A question that has `targets` wants no other gaps.
    """
    gaps = codes == MISSING
    has_gaps = gaps.any(axis=1)
    is_blank = gaps.all(axis=1)
    if targets is not None:
        is_blank[list(targets)] = False
        if is_blank.any():  # Those with nothing known or wanted below them need no plan.
            has_gaps &= with_ancestors(tables, ~is_blank)
    # A report can have a state for each row, which would mislead the plan.
    has_gaps &= [not isinstance(table, Report) for table in tables]
    asked = np.arange(len(index))
    answer_of = asked
    # With one gap, a row takes less time to answer than to compare with the others.
    if has_gaps.sum() > 1 and len(index) > 1 and not is_random:
        # Equal rows are asked once. Adding 1 turns `MISSING` into a code that is not negative.
        answer_of = label_tuples(codes + 1)
        asked = first_positions(answer_of)
        codes = codes.take(asked, axis=1)
    # Where most that may be missing is, the rows' cliques are as large as those of the plan.
    is_thorough = bool(2 * np.count_nonzero(gaps[has_gaps]) > has_gaps.sum() * len(index))
    try:
        propagator = Propagator(tables, has_gaps, is_thorough=is_thorough)
        return question(propagator, codes).take(answer_of, axis=0)
    except RowError as error:
        [label] = index[[asked[error.row]]].tolist()  # As a Python object, which prints plainly.
        raise ValueError(f"Row {label!r} {error}.") from None


def _chances(codes: RowCodes, rng: np.random.Generator) -> Floats:
    """Draw a number for each gap. A kernel that drew them itself would be slower to compile."""
    return rng.random(np.count_nonzero(codes == MISSING))
