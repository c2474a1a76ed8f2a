"""Find a table's relations, and turn them into formulas and bounds."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Parents
from pgmpy_local.data import Schema
from pgmpy_local.model.hybrid import Axis, Bound, Formula
from pgmpy_local.structure.constraints import Constraints


class Relations(NamedTuple):
    """The formulas by child, and the pairs of a lesser and a greater variable."""

    formulas: dict[int, tuple[Parents, Formula]]
    orders: list[tuple[int, int]]

    @property
    def precedences(self) -> list[tuple[int, int]]:
        """The pairs of an earlier and a later variable that the order must keep."""
        return [(term, child) for child, (terms, _) in self.formulas.items() for term in terms]

    def bounds(self, child: int, along: Constraints) -> list[Bound]:
        """Return a node's bounds in the final order. Their terms name variables, not places."""
        return [
            Bound(child == lesser, 0.0, ((other, 1.0),))
            for lesser, greater in self.orders
            for own, other in ((lesser, greater), (greater, lesser))
            if own == child and along.allows(other, child)
        ]


def find_relations(
    numbers: Floats,
    weights: Floats | None,
    axes: Sequence[Axis],
    schema: Schema,
    constraints: Constraints,
) -> Relations:
    """Find what all rows keep, in `numbers` of shape (n_variables, n_rows) with NaN for gaps."""
    continuous = [variable for variable, axis in enumerate(axes) if axis.is_continuous]
    orders = [
        (lesser, greater)
        for lesser, greater in permutations(continuous, 2)
        if not (numbers[lesser] > numbers[greater]).any()
        and (numbers[lesser] > np.roll(numbers[greater], numbers.shape[1] // 2)).sum() > 20
    ]
    return Relations({}, orders)
