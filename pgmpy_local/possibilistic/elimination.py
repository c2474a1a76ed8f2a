"""Variable elimination in any semiring, for many rows of evidence at once.

Every table is given its axes in the order of elimination, and the rows as its last axis. So the
variable to eliminate is always the first axis, tables line up by reshaping alone, and NumPy's inner
loop runs along the rows. See Dechter, "Bucket elimination: a unifying framework for reasoning"
(1999).
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.model import Table


class Semiring(NamedTuple):
    """How tables combine, how a variable is eliminated, and the neutral element of each."""

    combine: np.ufunc
    eliminate: np.ufunc
    one: float
    zero: float


MAX_MIN = Semiring(combine=np.minimum, eliminate=np.maximum, one=1.0, zero=0.0)
MIN_MAX = Semiring(combine=np.maximum, eliminate=np.minimum, one=0.0, zero=1.0)
SUM_PRODUCT = Semiring(combine=np.multiply, eliminate=np.add, one=1.0, zero=0.0)
LOG_SUM_PRODUCT = Semiring(combine=np.add, eliminate=np.logaddexp, one=0.0, zero=-np.inf)


def eliminate(
    tables: Iterable[Table], order: Sequence[int], semiring: Semiring, keep: Sequence[int] = ()
) -> Floats:
    """Eliminate the variables of `order`. The result has an axis for each of `keep`.

    >>> sky = Table((0,), np.array([[1], [0.6]]))
    >>> road = Table((1, 0), np.array([[[1], [0]], [[0.2], [1]]]))
    >>> eliminate([sky, road], order=[0], semiring=MAX_MIN, keep=[1]).tolist()
    [[1.0], [0.6]]
    """
    remaining: list[Table] = []
    for bucket in _buckets(tables, order, semiring, keep):
        remaining = bucket  # Only the last is needed, so the others' memory is freed at once.
    return _combine(remaining, keep, semiring)


def best_states(
    tables: Iterable[Table], order: Sequence[int], semiring: Semiring
) -> dict[int, Ints]:
    """Return each row's states with the greatest value, if `semiring` eliminates by maximum."""
    *buckets, remaining = _buckets(tables, order, semiring, ())
    rows = np.arange(remaining[0].values.shape[-1])

    # Going backward, all the other variables of a bucket already have their states.
    states: dict[int, Ints] = {}
    for variable, bucket in zip(reversed(order), reversed(buckets), strict=True):
        by_state = []  # Each has the shape (n_states, n_rows).
        for table in bucket:
            given = [states[other] for other in table.variables[1:]]
            by_state.append(table.values[:, *given, rows])
        states[variable] = reduce(semiring.combine, by_state).argmax(axis=0)
    return states


def _buckets(
    tables: Iterable[Table], order: Sequence[int], semiring: Semiring, keep: Sequence[int]
) -> Iterator[list[Table]]:
    """Yield the tables that meet at each elimination, and at last those that are left."""
    rank = {variable: position for position, variable in enumerate([*order, *keep])}
    last = len(order)
    buckets: dict[int, list[Table]] = defaultdict(list)

    def put_in_bucket(table: Table) -> None:
        position = rank[table.variables[0]] if table.variables else last
        buckets[min(position, last)].append(table)

    for table in tables:
        put_in_bucket(_sorted_by(rank, table))
    for position in range(last):
        bucket = buckets.pop(position)
        yield bucket
        variables = {variable for table in bucket for variable in table.variables}
        clique = sorted(variables, key=rank.__getitem__)
        message = semiring.eliminate.reduce(_combine(bucket, clique, semiring))
        put_in_bucket(Table(tuple(clique[1:]), message))
    yield buckets[last]


def _sorted_by(rank: dict[int, int], table: Table) -> Table:
    """Return a table with its variables in order. Any axes after theirs stay where they are."""
    variables = table.variables
    axes = sorted(range(len(variables)), key=lambda axis: rank[variables[axis]])
    values = table.values.transpose(*axes, *range(len(axes), table.values.ndim))
    return Table(tuple(variables[axis] for axis in axes), values)


def _combine(tables: list[Table], variables: Sequence[int], semiring: Semiring) -> Floats:
    """Combine tables, the smallest first. A variable that none has gets an axis of length 1."""
    aligned = []
    for table in sorted(tables, key=lambda table: table.values.size):
        axes = tuple(slice(None) if variable in table.variables else None for variable in variables)
        aligned.append(table.values[axes])
    return reduce(lambda product, values: semiring.combine(product, values, order="C"), aligned)
