"""The columns of a regression that can bend: dummies, natural splines, and some products."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.interpolate import CubicSpline, PPoly

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.causal.sample import Sample
from pgmpy_local.linear.design import dummies

Product = tuple[int, int]
"""The positions of two factors among the `straight` columns."""

_TAIL = 0.02
"""The share of the rows beyond either outer knot, where a spline goes on as a straight line."""

_ROWS_PER_COLUMN = 10
"""The customary number of rows, or of events, for each column that a regression can do without."""


class _States:
    """A centred dummy for each state that occurs, but the commonest."""

    def __init__(self, codes: Floats, weights: Floats) -> None:
        shares = np.bincount(codes.astype(np.intp), weights) / weights.sum()
        self._states = by_frequency(shares)[1:]
        self._shares = shares[self._states, None]
        self.width = len(self._states)
        self.n_straight = self.width
        self.key = self._states.tobytes(), self._shares.tobytes()

    def straight(self, codes: Floats) -> Floats:
        return dummies(codes, self._states) - self._shares

    def columns(self, codes: Floats) -> Floats:
        return self.straight(codes)


class _Spline:
    """A natural cubic spline. Each column is 1 at its own knot and 0 at the others."""

    n_straight = 1

    def __init__(self, numbers: Floats, weights: Floats, n_knots: int) -> None:
        shares = np.linspace(_TAIL, 1 - _TAIL, n_knots)
        uneven = weights if np.ptp(weights) else None  # Weights make quantiles far slower.
        knots = np.unique(np.quantile(numbers, shares, weights=uneven, method="inverted_cdf"))
        if len(knots) == 1:  # Nearly all rows have one value, so there is no bend to find.
            knots = np.append(knots, knots + 1)
        self.width = len(knots) - 1
        self._mean = np.average(numbers, weights=weights)
        self.key = knots.tobytes(), self._mean

        cubic = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
        # Each end gets a straight piece of length 1, which `PPoly` extends.
        heights = cubic(knots[[0, -1]])
        slopes = cubic(knots[[0, -1]], nu=1)
        pieces = np.pad(cubic.c, ((0, 0), (1, 1), (0, 0)))  # (n_powers, n_pieces, width)
        pieces[2:, 0] = slopes[0], heights[0] - slopes[0]
        pieces[2:, -1] = slopes[1], heights[1]
        self._curves = PPoly(pieces, np.r_[knots[0] - 1, knots, knots[-1] + 1])

    def straight(self, numbers: Floats) -> Floats:
        return numbers[None] - self._mean

    def columns(self, numbers: Floats) -> Floats:
        return self._curves(numbers).T


_Block = _States | _Spline
"""The columns of one feature. Two blocks with the same ``key`` give the same columns."""


class Expansion:
    """Some rows, whose blocks are evaluated once for all the regressions that have them.

    Attributes
    ----------
    values : array of shape (n_features, n_rows)
        Only `put` may change them.
    """

    def __init__(self, values: Floats) -> None:
        self.values = values
        self._found: list[dict[object, tuple[_Block, Floats]]] = [{} for _ in values]

    def of(self, feature: int, block: _Block) -> Floats:
        """Return a block's columns."""
        found = self._found[feature]
        if block.key not in found:
            found[block.key] = block, np.ascontiguousarray(block.columns(self.values[feature]))
        return found[block.key][1]

    def take(self, rows: Ints) -> "Expansion":
        """Return a copy of some rows."""
        taken = Expansion(self.values.take(rows, axis=1))
        for own, found in zip(taken._found, self._found, strict=True):
            for key, (block, columns) in found.items():
                own[key] = block, columns.take(rows, axis=1)
        return taken

    def put(self, feature: int, rows: Ints | slice, values: Floats) -> None:
        """Change some cells of a feature."""
        self.values[feature, rows] = values
        for block, columns in self._found[feature].values():
            columns[:, rows] = block.columns(values)


@dataclass(frozen=True, eq=False)
class Terms:
    """Turns the first features of some rows into a constant, the blocks, and the products."""

    blocks: Sequence[_Block]
    products: tuple[Product, ...] = ()

    @classmethod
    def of(cls, sample: Sample, n_informative: float) -> Self:
        """Return a block for each feature of complete rows, with more knots if there are many."""
        n_numbers = sum(not feature.states for feature in sample.features)
        affordable = 2 + n_informative / _ROWS_PER_COLUMN / max(1, n_numbers)
        n_knots = max(2, int(min(math.log2(4 * n_informative) / 2, affordable)))
        return cls(
            [
                _States(own, sample.weights)
                if feature.states
                else _Spline(own, sample.weights, n_knots)
                for feature, own in zip(sample.features, sample.values, strict=True)
            ]
        )

    @property
    def n_main(self) -> int:
        """The number of columns before the products."""
        return 1 + sum(block.width for block in self.blocks)

    @property
    def n_columns(self) -> int:
        """The number of all columns."""
        return self.n_main + len(self.products)

    @cached_property
    def owners(self) -> Ints:
        """The feature of each `straight` column."""
        return np.arange(len(self.blocks)).repeat([block.n_straight for block in self.blocks])

    def straight(self, rows: Expansion) -> Floats:
        """Return the centred dummies and numbers, of which products are made."""
        blocks = [block.straight(own) for block, own in zip(self.blocks, rows.values, strict=False)]
        return np.concatenate([np.empty((0, rows.values.shape[1])), *blocks])

    def columns(self, rows: Expansion) -> Floats:
        """Return all columns, of shape (n_columns, n_rows)."""
        return np.concatenate([np.ones((1, rows.values.shape[1])), *self._parts(rows)])

    def times(self, slopes: Floats, rows: Expansion) -> Floats:
        """Return ``slopes @ columns`` for some equations, without gathering the columns."""
        sums = slopes[:, :1].repeat(rows.values.shape[1], axis=1)
        start = 1
        for part in self._parts(rows):
            sums += slopes[:, start : start + len(part)].dot(part)
            start += len(part)
        return sums

    def _parts(self, rows: Expansion) -> Iterator[Floats]:
        """Yield the columns of each block, and then the products."""
        for feature, block in enumerate(self.blocks):
            yield rows.of(feature, block)
        if self.products:
            straight = self.straight(rows)
            products = np.empty((len(self.products), straight.shape[1]))
            for column, (first, second) in zip(products, self.products, strict=True):
                np.multiply(straight[first], straight[second], out=column)
            yield products

    def with_products(self, products: Iterable[Product]) -> Self:
        """Return the terms with these products too."""
        return replace(self, products=tuple(dict.fromkeys([*self.products, *products])))

    def crossing(self, first: int, second: int) -> Self:
        """Return the terms with all products of two features."""
        earlier, later = (
            np.flatnonzero(self.owners == f).tolist() for f in sorted([first, second])
        )
        return self.with_products((a, b) for a in earlier for b in later)


def can_afford(sample: Sample) -> bool:
    """Say whether the rows suffice for a regression of the last feature on all the others."""
    given = sample.head(-1)
    n_columns = sum(max(1, len(feature.states) - 1) for feature in given.features)
    seen = sample.take(~np.isnan(sample.values[-1]))
    return n_columns * _ROWS_PER_COLUMN <= n_informative(seen, -1)


def n_informative(sample: Sample, feature: int) -> float:
    """Return the weight of the rows, or if a feature has states, of those not in its commonest."""
    if not sample.features[feature].states:
        return sample.weights.sum()
    counts = sample.counts(feature)
    return max(1, counts.sum() - counts.max())


def by_frequency(counts: Floats) -> Ints:
    """Return the states that occur, the commonest first, so that their names change nothing."""
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
