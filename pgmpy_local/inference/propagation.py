"""Likelihoods, posteriors and random completions of rows of codes."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import strides
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.data.states import MISSING
from pgmpy_local.inference import kernels
from pgmpy_local.inference.planning import plan_elimination
from pgmpy_local.inference.tables import Table

Codes = NDArray[np.int32]

_CLASH = 0.01  # States clash if they are together less likely than this times their product.


class RowError(ValueError):
    """A row has no answer. It is raised where labels are unknown, for the caller to complete."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


class Propagator:
    """Answers for rows whose gaps are `MISSING`.

    Parameters
    ----------
    tables
        Each variable's CPD, with its own axis first.
    has_gaps
        The variables that any row may lack.
    quick_cells
        The most cells to spend on a joint draw, or on seeing whether a row is impossible.
    """

    def __init__(self, tables: Sequence[Table], has_gaps: Bools, quick_cells: int = 2**11) -> None:
        self._quick_cells = quick_cells
        n_states = [len(table.values) for table in tables]
        scopes = ([v for v in table.variables if has_gaps[v]] for table in tables)
        plan = plan_elimination(scopes, n_states, MAX_TABLE_CELLS)
        # One order serves all rows: a row's cliques are then parts of those planned for.
        order = [
            *plan.order,
            *sorted(plan.core, key=plan.core.__getitem__),
            *np.flatnonzero(~has_gaps),
        ]
        self._n_cells = MAX_TABLE_CELLS if plan.core else min(plan.n_cells, MAX_TABLE_CELLS)
        self._network = _flatten(tables, np.array(order))
        self._n_states = np.array(n_states)

    def log_likelihoods(self, codes: Codes) -> Floats:
        """Return the log probability of each row's observed cells."""
        results, nothing = _results(codes), np.zeros(len(codes), dtype=bool)
        for rows in self._run(codes, kernels.LIKELIHOOD, nothing, results):
            _check_size(results.n_passed_over[rows] > 0, rows)
        return results.log_likelihoods

    def posteriors(self, codes: Codes, target: int) -> Floats:
        """Return the distribution, in each row, of a variable that is a gap in all, and fill it."""
        results = _results(codes, self._n_states[target])
        self._fill(codes, np.arange(len(codes)) == target, results)
        # Rounding could leave a probability just over 1, which scikit-learn's metrics refuse.
        return results.posteriors / results.posteriors.sum(axis=1, keepdims=True)

    def most_probable(self, codes: Codes, is_wanted: Bools) -> Codes:
        """Return the codes with each wanted variable's gaps at their most probable states.

        States that are each the most probable can all but exclude one another. Then the row's first
        gap is settled, and the others are chosen again given it.
        """
        filled, rows = codes.copy(), np.arange(codes.shape[1])
        while len(rows):
            self._fill(best := codes.copy(), is_wanted, results := _results(codes))
            filled[:, rows], gaps = best, (codes == MISSING) & is_wanted[:, None]
            some = np.flatnonzero(gaps.sum(axis=0) > 1)
            before, after = (self._rough_likelihoods(c.take(some, axis=1)) for c in (codes, best))
            some = some[after - before - results.log_modes[some] < math.log(_CLASH)]
            firsts, codes, rows = gaps[:, some].argmax(axis=0), codes.take(some, axis=1), rows[some]
            codes[firsts, np.arange(len(some))] = best[firsts, some]
        return filled

    def draw(self, codes: Codes, gaps: Bools, rng: np.random.Generator) -> Codes:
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
            list(self._run(after, kernels.DRAW, everything, _results(after), rng))
            is_open = after == MISSING
            drawn[:, rows] = np.where(is_open, before, after)
            if len(left := np.flatnonzero(is_open.any(axis=0))):
                is_open = is_open.take(left, axis=1)
                half = is_open & (rng.random(is_open.shape, dtype=np.float32) < 0.5)
                pending += [(rows[left], half), (rows[left], is_open & ~half)]
        return drawn

    def _rough_likelihoods(self, codes: Codes) -> Floats:
        """Return the log-likelihoods, or NaN for rows with too many gaps."""
        results = _results(codes)
        list(self._run(codes, kernels.LIKELIHOOD, np.zeros(len(codes), dtype=bool), results))
        return np.where(results.n_passed_over, np.nan, results.log_likelihoods)

    def _fill(self, codes: Codes, is_wanted: Bools, results: kernels.Results) -> None:
        codes[self._n_states == 1] = 0
        for rows in self._run(codes, kernels.POSTERIOR, is_wanted, results):
            if (impossible := results.log_likelihoods[rows] == -math.inf).any():
                raise RowError(
                    rows.start + int(impossible.argmax()),
                    "is impossible: the network gives its cells probability 0. Correct them, or "
                    "fit CPDs that have no zeros, as DecisionGraphEstimator does",
                )
            _check_size((codes[is_wanted, rows] == MISSING).any(axis=0), rows)

    def _run(
        self,
        codes: Codes,
        task: int,
        is_wanted: Bools,
        results: kernels.Results,
        rng: np.random.Generator | None = None,
    ) -> Iterator[slice]:
        """Run the kernel, and yield the rows after each call."""
        limits = (
            (0, self._quick_cells) if task == kernels.DRAW else (MAX_TABLE_CELLS, MAX_TABLE_CELLS)
        )
        if task == kernels.POSTERIOR:  # Other trees matter only if they make the row impossible.
            has_zeros = self._network.logs.min() == -math.inf
            limits = (self._quick_cells if has_zeros else 0, MAX_TABLE_CELLS)
        forest, first = _forest(len(codes), self._n_cells + 1), 0
        is_wanted, rng = is_wanted[self._network.columns], np.random.default_rng(rng)
        while first < codes.shape[1]:
            last = kernels.propagate(
                self._network, forest, codes, first, task, is_wanted, limits, results, rng
            )
            yield slice(first, last)
            first = last


def _flatten(tables: Sequence[Table], order: Ints) -> kernels.Network:
    tables, rank = [tables[variable] for variable in order], np.argsort(order)
    families = [rank[list(table.variables)].tolist() for table in tables]
    graph = nx.DiGraph({child: parents for child, *parents in families})
    with np.errstate(divide="ignore"):
        logs = np.concatenate([table.values for table in tables], axis=None, dtype=np.float64)
        np.log(logs, out=logs)
    return kernels.Network(
        columns=order,
        n_states=np.array([len(table.values) for table in tables]),
        families=np.cumsum([0, *map(len, families)]),
        members=np.array(list(chain(*families))),
        strides=np.concatenate([strides(table.values.shape) for table in tables]),
        logs=logs,
        origins=np.cumsum([0, *(table.values.size for table in tables)]),
        upward=np.array(list(nx.topological_sort(graph))),
    )


def _forest(n_variables: int, n_cells: int) -> kernels.Forest:
    """Return room for one row. Pages that no row needs are never touched, and cost nothing."""
    widths, above, starts, homes, offsets, steps = np.zeros((6, n_variables), dtype=np.intp)
    cliques = np.empty((n_variables, kernels.MAX_WIDTH), dtype=np.intp)
    cells, message, positions = np.empty(n_cells), np.empty(n_cells), np.empty(n_cells, np.int32)
    return kernels.Forest(
        cliques, widths, above, starts, homes, offsets, cells, message, positions, steps
    )


def _results(codes: Codes, n_states: int = 0) -> kernels.Results:
    n_rows = codes.shape[1]
    certain = np.ones((n_rows, n_states))  # What a variable with one state keeps.
    return kernels.Results(np.zeros(n_rows), np.zeros(n_rows, np.intp), np.zeros(n_rows), certain)


def _check_size(is_unanswered: Bools, rows: slice) -> None:
    if is_unanswered.any():
        raise RowError(
            rows.start + int(is_unanswered.argmax()),
            f"has too many gaps: summing them out needs more than {MAX_TABLE_CELLS:,} cells. Give "
            "more of its columns, or learn the network with a lower max_clique_cells",
        )
