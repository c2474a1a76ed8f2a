"""Cutting a network's tables down to what each row of evidence leaves open.

A precise cell is looked up, and only the *open* variables of a row are eliminated. They fall into
*components* that share no table, most of them tiny. Rows that have the same component are handled
as one batch. How rows are batched changes time and memory, but no result.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import TooLargeError, quoted
from pgmpy_local.data.limits import BATCH_CELLS, MAX_TABLE_CELLS
from pgmpy_local.inference.planning import Plan, plan_elimination
from pgmpy_local.model import Table
from pgmpy_local.possibilistic.elimination import Semiring, eliminate
from pgmpy_local.possibilistic.records import Records

# NumPy handles about this many entries in the time that Python needs to steer one elimination.
_ENTRIES_PER_STEP = 20_000

_Component = frozenset[int]


class RowBatch(NamedTuple):
    """Some tables, cut down for some rows, which are their last axis.

    Attributes
    ----------
    rows
        The positions of the rows in the evidence.
    tables
        The tables, over the open variables alone.
    allowed
        For each open variable, the states that each row allows, in the shape `(n_states, n_rows)`.
    plan
        How to eliminate the open variables that are not to be kept.
    """

    rows: Ints
    tables: list[Table]
    allowed: list[Table]
    plan: Plan

    def with_evidence(self, semiring: Semiring) -> list[Table]:
        """Return the tables, and one more for each open variable that rules out other states."""
        masks = [
            Table(variables, np.where(is_allowed, semiring.one, semiring.zero))
            for variables, is_allowed in self.allowed
        ]
        return masks + self.tables


def marginals(
    tables: Sequence[Table], evidence: Records, semiring: Semiring, keep: Sequence[int] = ()
) -> Floats:
    """Eliminate all variables but `keep`. The result has an axis for each, and one for the rows."""
    shape = evidence.schema.shape(keep)
    if math.prod(shape) > MAX_TABLE_CELLS:
        raise _too_large(math.prod(shape), keep, evidence)
    result = np.full((*shape, len(evidence.row_weights)), semiring.one)
    for batch in row_batches(tables, evidence, keep):
        values = eliminate(batch.with_evidence(semiring), batch.plan.order, semiring, keep)
        result[..., batch.rows] = semiring.combine(result[..., batch.rows], values)
    return result


def row_batches(
    tables: Sequence[Table], evidence: Records, keep: Sequence[int] = (), n_passes: int = 1
) -> Iterator[RowBatch]:
    """Yield each table once for each row. A row's batches share no open variable.

    The variables of `keep` are open in every row. `n_passes` says how often the caller will
    eliminate each batch, which decides only how they are cut.
    """
    planner = _Planner(tables, evidence, keep)
    rows_of = planner.rows_by_component(n_passes)
    # All are planned first, so that a query that is too large is refused before any work.
    plans = {component: planner.plan(component) for component in rows_of}
    for plan in plans.values():
        if plan.core:
            raise _too_large(min(plan.core.values()), plan.core, evidence)

    is_waiting = np.ones((len(tables), len(evidence.row_weights)), dtype=bool)
    for component, rows in rows_of.items():
        numbers = planner.tables_with(component)
        is_waiting[np.ix_(np.array(numbers), rows)] = False

        plan = plans[component]
        size = plan.n_cells + evidence.schema.n_configurations(component.intersection(keep))
        for some in in_parts(rows, size):
            cut = [_look_up(tables[number], component, evidence, some) for number in numbers]
            allowed = [_allowed_states(variable, evidence, some) for variable in component]
            yield RowBatch(some, cut, allowed, plan)

    # What is left are tables without an open variable, which are only looked up.
    for table, is_precise in zip(tables, is_waiting, strict=True):
        rows = np.flatnonzero(is_precise)
        if len(rows):
            entries = _look_up(table, frozenset(), evidence, rows)
            yield RowBatch(rows, [entries], [], Plan([], 0, {}))


def in_parts(positions: Ints, entries_each: float) -> list[Ints]:
    """Split positions evenly into parts that need about `BATCH_CELLS` entries each."""
    n_parts = math.ceil(len(positions) * entries_each / BATCH_CELLS)
    return np.array_split(positions, min(n_parts, len(positions)))


class _Planner:
    """Finds the components of the rows of one query, and how to eliminate each."""

    def __init__(self, tables: Sequence[Table], evidence: Records, keep: Sequence[int]) -> None:
        self._tables = tables
        self._evidence = evidence
        self._keep = keep
        self._n_states = evidence.schema.n_states.tolist()
        self._tables_of: dict[int, list[int]] = defaultdict(list)
        self._neighbours: dict[int, set[int]] = defaultdict(set)
        for number, table in enumerate(tables):
            for variable in table.variables:
                self._tables_of[variable].append(number)
                self._neighbours[variable].update(table.variables)

    def tables_with(self, component: _Component) -> list[int]:
        """Return the positions of the tables that have any of these variables."""
        return sorted({number for variable in component for number in self._tables_of[variable]})

    def plan(self, component: _Component) -> Plan:
        """Plan the elimination of a component, given that all other variables are looked up."""
        tables = (self._tables[number] for number in self.tables_with(component))
        scopes = (component.intersection(table.variables) for table in tables)
        return plan_elimination(scopes, self._n_states, MAX_TABLE_CELLS, self._keep)

    def rows_by_component(self, n_passes: int) -> dict[_Component, Ints]:
        """Return the sets of variables that are to be eliminated together, and the rows of each."""
        variables = np.array(sorted(self._tables_of))
        is_open = self._evidence.is_imprecise()[variables]  # (n_variables, n_rows)
        is_open[np.isin(variables, self._keep)] = True

        groups: dict[_Component, list[Ints]] = defaultdict(list)
        for rows in _rows_with_equal_patterns(is_open):
            open_variables = variables[is_open[:, rows[0]]]
            for component in self._components(set(open_variables.tolist())):
                groups[component].append(rows)

        # If few rows share a component, Python's steps take most of the time. In a small network it
        # is up to ten times quicker to treat a variable that is open in any row as open in all.
        if len(groups) > 1:
            n_rows = is_open.shape[1]
            union = frozenset().union(*groups)
            plan = self.plan(union)
            n_steps_saved = sum(map(len, groups)) - len(union)
            n_entries = plan.n_cells * n_rows * n_passes
            if not plan.core and n_entries < n_steps_saved * _ENTRIES_PER_STEP:
                return {union: np.arange(n_rows)}
        return {component: np.concatenate(group) for component, group in groups.items()}

    def _components(self, unvisited: set[int]) -> Iterator[_Component]:
        """Split variables into those that tables connect, by breadth-first search."""
        while unvisited:
            component = [unvisited.pop()]
            for variable in component:  # The list grows while it is read.
                reached = self._neighbours[variable] & unvisited
                component += reached
                unvisited -= reached
            yield frozenset(component)


def _rows_with_equal_patterns(is_open: Bools) -> list[Ints]:
    """Group the rows that have the same open variables. Rows without any are left out."""
    rows = np.flatnonzero(is_open.any(axis=0))
    if not len(rows):
        return []
    patterns = np.packbits(is_open[:, rows], axis=0)
    order = np.lexsort(patterns)
    differs_from_next = np.diff(patterns[:, order]).any(axis=0)
    return np.split(rows[order], np.flatnonzero(differs_from_next) + 1)


def _allowed_states(variable: int, evidence: Records, rows: Ints) -> Table:
    return Table((variable,), evidence.sets[variable].T[:, evidence.codes[variable, rows]])


def _look_up(table: Table, component: _Component, evidence: Records, rows: Ints) -> Table:
    """Fix the table's variables outside `component` at each row's states."""
    variables = table.variables
    free = [axis for axis, variable in enumerate(variables) if variable in component]
    fixed = [axis for axis, variable in enumerate(variables) if variable not in component]
    values = table.values.transpose(free + fixed)
    if fixed:
        codes = [evidence.codes[variables[axis], rows] for axis in fixed]
        values = values[..., *codes]
    else:
        values = np.broadcast_to(values[..., None], (*values.shape, len(rows)))
    return Table(tuple(variables[axis] for axis in free), values)


def _too_large(n_cells: int, variables: Iterable[int], evidence: Records) -> TooLargeError:
    return TooLargeError(
        f"Elimination needs a table of {n_cells:,} cells, past the limit of {MAX_TABLE_CELLS:,}, "
        f"among {quoted(evidence.names[variable] for variable in variables)}. Give precise "
        "evidence for more of these, query fewer together, or use a network with fewer arcs."
    )
