"""Variable elimination in any semiring, for many rows of evidence at once.

A precise cell is looked up, and only the *open* variables of a row are eliminated. They fall into
components that share no table, most of them tiny. Rows that have the same component are handled as
one batch. If a row's components are rarely those of another, but the network is small, it is
quicker to treat a variable that is open in any row as open in all.

Every table has its axes in the order of elimination. So the variable to eliminate is always the
first axis, tables line up by reshaping alone, and NumPy's inner loop runs along the batch. See
Dechter, "Bucket elimination: a unifying framework for reasoning" (1999).
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Dataset, TooLargeError, quoted
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.inference import Table
from pgmpy_local.inference.planning import Plan, plan_elimination

_Component = frozenset[int]


class Batching(NamedTuple):
    """How rows are cut into batches. It changes time and memory, but no result.

    Attributes
    ----------
    max_cells
        About the most cells in one batch's elimination.
    step_cells
        Python's overhead for eliminating one variable, in cells that NumPy handles in that time.
    """

    max_cells: int = 2**20
    step_cells: int = 20_000


BATCHING = Batching()


class Semiring(NamedTuple):
    """How tables combine, how a variable is eliminated, and the neutral element of each."""

    combine: np.ufunc
    eliminate: np.ufunc
    one: float
    zero: float


def eliminate(
    tables: Iterable[Table], order: Sequence[int], semiring: Semiring, keep: Sequence[int] = ()
) -> Floats:
    """Eliminate the variables of `order`. The result has an axis for each of `keep`."""
    rest = deque(_buckets(tables, order, semiring, keep), maxlen=1).pop()
    return _combine(rest, keep, semiring)


def best_states(
    tables: Iterable[Table], order: Sequence[int], semiring: Semiring
) -> dict[int, Ints]:
    """Return each row's states with the greatest value, if `semiring` eliminates by maximum."""
    *buckets, rest = _buckets(tables, order, semiring, ())
    rows = np.arange(rest[0].values.shape[-1])
    states: dict[int, Ints] = {}
    for variable, bucket in zip(reversed(order), reversed(buckets), strict=True):
        given = [values[:, *(states[v] for v in scope[1:]), rows] for scope, values in bucket]
        states[variable] = reduce(semiring.combine, given).argmax(axis=0)
    return states


def _buckets(
    tables: Iterable[Table], order: Sequence[int], semiring: Semiring, keep: Sequence[int]
) -> Iterator[list[Table]]:
    """Yield the tables that meet at each elimination, and at last those that are left."""
    rank = {variable: position for position, variable in enumerate([*order, *keep])}
    buckets: dict[int, list[Table]] = defaultdict(list)

    def file(table: Table) -> None:
        buckets[min([len(order), *map(rank.__getitem__, table.variables[:1])])].append(table)

    for variables, values in tables:
        axes = sorted(range(len(variables)), key=lambda axis: rank[variables[axis]])
        ordered = values.transpose(*axes, *range(len(axes), values.ndim))
        file(Table(tuple(variables[axis] for axis in axes), ordered))
    for position in range(len(order)):
        bucket = buckets.pop(position)
        yield bucket
        clique = sorted({v for table in bucket for v in table.variables}, key=rank.__getitem__)
        file(
            Table(tuple(clique[1:]), semiring.eliminate.reduce(_combine(bucket, clique, semiring)))
        )
    yield buckets[len(order)]


def _combine(tables: list[Table], variables: Sequence[int], semiring: Semiring) -> Floats:
    """Combine tables, the smallest first. A variable that none has gets an axis of length 1."""
    aligned = [
        values[tuple(slice(None) if variable in scope else None for variable in variables)]
        for scope, values in sorted(tables, key=lambda table: table.values.size)
    ]
    return reduce(lambda a, b: semiring.combine(a, b, order="C"), aligned)


class Batch(NamedTuple):
    """Some tables, cut down for some rows, which are their last axis.

    Attributes
    ----------
    rows
        The positions of the rows in the evidence.
    tables
        The tables, over the open variables alone.
    allowed
        For each open variable, the states that each row allows.
    plan
        How to eliminate the open variables that are not to be kept.
    """

    rows: Ints
    tables: list[Table]
    allowed: list[Table]
    plan: Plan

    def with_evidence(self, semiring: Semiring) -> list[Table]:
        """Return the tables, and one more for each open variable that rules out other states."""
        masks = [Table(v, np.where(ok, semiring.one, semiring.zero)) for v, ok in self.allowed]
        return masks + self.tables


def marginals(
    tables: Sequence[Table],
    evidence: Dataset,
    semiring: Semiring,
    keep: Sequence[int] = (),
    batching: Batching = BATCHING,
) -> Floats:
    """Eliminate all variables but `keep`. The result has an axis for each, and one for the rows."""
    shape = [len(evidence.schema.states[variable]) for variable in keep]
    if math.prod(shape) > MAX_TABLE_CELLS:
        raise _too_large(math.prod(shape), keep, evidence)
    result = np.full((*shape, len(evidence.row_weights)), semiring.one)
    for batch in batches(tables, evidence, keep, batching=batching):
        values = eliminate(batch.with_evidence(semiring), batch.plan.order, semiring, keep)
        result[..., batch.rows] = semiring.combine(result[..., batch.rows], values)
    return result


def batches(
    tables: Sequence[Table],
    evidence: Dataset,
    keep: Sequence[int] = (),
    n_passes: int = 1,
    batching: Batching = BATCHING,
) -> Iterator[Batch]:
    """Yield each table once for each row. A row's batches share no open variable.

    The variables of `keep` are open in every row. `n_passes` says how often the caller will
    eliminate each batch, which decides only how they are cut.
    """
    n_states, n_rows = evidence.schema.n_states.tolist(), len(evidence.row_weights)
    tables_of: dict[int, list[int]] = defaultdict(list)
    for number, table in enumerate(tables):
        for variable in table.variables:
            tables_of[variable].append(number)
    variables = sorted(tables_of)
    is_open = evidence.is_imprecise()[variables] | np.isin(variables, keep)[:, None]

    def touching(component: _Component) -> list[int]:
        return sorted({number for variable in component for number in tables_of[variable]})

    def plan_for(component: _Component) -> Plan:
        scopes = (component.intersection(tables[n].variables) for n in touching(component))
        return plan_elimination(scopes, n_states, MAX_TABLE_CELLS, keep)

    neighbours = {v: {u for n in tables_of[v] for u in tables[n].variables} for v in variables}
    rows_of = _rows_by_component(variables, is_open, neighbours)
    if len(rows_of) > 1:
        union = frozenset().union(*rows_of)
        plan, n_steps_saved = plan_for(union), sum(map(len, rows_of)) - len(union)
        if not plan.core and plan.n_cells * n_rows * n_passes < n_steps_saved * batching.step_cells:
            rows_of = {union: np.arange(n_rows)}
    plans = {component: plan_for(component) for component in rows_of}
    for plan in plans.values():
        if plan.core:
            raise _too_large(min(plan.core.values()), plan.core, evidence)

    is_closed = np.ones((len(tables), n_rows), dtype=bool)
    for component, rows in rows_of.items():
        numbers, plan = touching(component), plans[component]
        is_closed[np.c_[numbers], rows] = False
        n_cells = plan.n_cells + math.prod(n_states[v] for v in keep if v in component)
        n_batches = min(len(rows), -(-len(rows) * n_cells // batching.max_cells))
        for some in np.array_split(rows, n_batches):
            cut = [_look_up(tables[number], component, evidence, some) for number in numbers]
            allowed = [
                Table((v,), evidence.sets[v].T[:, evidence.codes[v, some]]) for v in component
            ]
            yield Batch(some, cut, allowed, plan)
    for table, rows in zip(tables, map(np.flatnonzero, is_closed), strict=True):
        if len(rows):
            yield Batch(rows, [_look_up(table, frozenset(), evidence, rows)], [], Plan([], 0, {}))


def _rows_by_component(
    variables: list[int], is_open: Bools, neighbours: dict[int, set[int]]
) -> dict[_Component, Ints]:
    """Find the connected sets of open variables, and the rows that have each."""
    rows = np.flatnonzero(is_open.any(axis=0))
    if not len(rows):
        return {}
    patterns = np.packbits(is_open[:, rows], axis=0)
    by_pattern = np.lexsort(patterns)
    starts = np.flatnonzero(np.diff(patterns[:, by_pattern]).any(axis=0)) + 1
    groups: dict[_Component, list[Ints]] = defaultdict(list)
    names = np.array(variables)
    for alike in np.split(rows[by_pattern], starts):
        for component in _components(set(names[is_open[:, alike[0]]].tolist()), neighbours):
            groups[component].append(alike)
    return {component: np.concatenate(group) for component, group in groups.items()}


def _components(unvisited: set[int], neighbours: dict[int, set[int]]) -> Iterator[_Component]:
    while unvisited:
        component = [unvisited.pop()]
        for variable in component:
            reached = neighbours[variable] & unvisited
            component += reached
            unvisited -= reached
        yield frozenset(component)


def _look_up(table: Table, component: _Component, evidence: Dataset, rows: Ints) -> Table:
    """Fix the table's variables outside `component` at each row's states."""
    variables = table.variables
    free = [axis for axis, variable in enumerate(variables) if variable in component]
    fixed = [axis for axis, variable in enumerate(variables) if variable not in component]
    values = table.values.transpose(free + fixed)
    if fixed:
        values = values[..., *(evidence.codes[variables[axis], rows] for axis in fixed)]
    else:
        values = np.broadcast_to(values[..., None], (*values.shape, len(rows)))
    return Table(tuple(variables[axis] for axis in free), values)


def _too_large(n_cells: int, variables: Iterable[int], evidence: Dataset) -> TooLargeError:
    return TooLargeError(
        f"Elimination needs a table of {n_cells:,} cells, past the limit of {MAX_TABLE_CELLS:,}, "
        f"among {quoted(evidence.names[variable] for variable in variables)}. Give precise "
        "evidence for more of these, query fewer together, or use a network with fewer arcs."
    )
