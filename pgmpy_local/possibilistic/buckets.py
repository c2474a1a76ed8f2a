"""Bucket elimination on NumPy arrays.

Every table has its axes in the order of elimination. So the variable to eliminate is always the
first axis, tables line up by reshaping alone, and NumPy's inner loop runs along the batch.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.inference import Table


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
