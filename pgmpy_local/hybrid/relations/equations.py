"""Propose sums and products that may be exact.

A product is a sum of logarithms, so one search finds both. A column is proposed if a regression on
the others leaves nothing of it, or no more than its own rounding would.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.hybrid.relations.rows import Rows, complete, varies
from pgmpy_local.hybrid.relations.simplest import simplest
from pgmpy_local.linear.limits import ROWS_PER_REGRESSOR
from pgmpy_local.linear.qr import QR

_STANDARD_ERRORS = 4
"""A slope is this near to the true factor in all but 1 of 15,000 cases."""

_ARITHMETIC = 1e-11
"""The error that a fit itself may leave, as a share of a column's spread."""

_MOST_ROUNDED_TERMS = 30
"""In a smooth spectrum every column looks rounded. Fitting each on all 200 took five seconds."""

_NEIGHBOURS = 5
"""A column has had its chance once it has shared a block with so many of its nearest columns."""


class Equation(NamedTuple):
    """The `members` times their `factors` have a constant sum, or their powers a constant product.

    Attributes
    ----------
    rounded
        The member that was rounded after it was computed, if any. Only that can be the child.
    """

    members: Parents
    factors: tuple[float, ...]
    is_product: bool = False
    rounded: int | None = None


def propose_equations(rows: Rows) -> list[Equation]:
    """Return what may hold. Those that leave the least choice of a child come first."""
    proposals = [*_proposals(rows, is_product=True), *_proposals(rows, is_product=False)]
    return sorted(proposals, key=lambda equation: equation.rounded is None)


def _proposals(rows: Rows, is_product: bool) -> Iterator[Equation]:
    """Yield the sums, or the products, in every block of columns."""
    columns = rows.sample
    # How far rounding may have moved each number.
    errors = np.outer([axis.resolution / 2 for axis in rows.axes], np.ones(columns.shape[1]))
    if is_product:
        # A zero says nothing of the powers, and a sign is left to the constant.
        sizes = np.where(columns == 0, np.nan, np.abs(columns))
        columns = np.log(sizes)
        errors = np.log1p(errors / np.maximum(sizes - errors, errors))

    seen = set()
    for block in _blocks(columns, rows.variables[varies(columns)[rows.variables]]):
        for child, terms, is_rounded in _explained(columns, errors, block):
            equation = _fitted(columns, child, terms)
            key = frozenset(equation.members), is_rounded and child
            if len(equation.members) > 1 and key not in seen:
                seen.add(key)
                yield equation._replace(
                    is_product=is_product, rounded=child if is_rounded else None
                )


def _blocks(columns: Floats, variables: Ints) -> Iterator[Ints]:
    """Yield sets of variables that have enough complete rows for a regression.

    That is mostly one set of all. With many gaps or few rows, each variable gathers those that are
    most correlated with it.
    """
    if len(variables) < 2:
        return
    own = columns[variables]
    is_known = ~np.isnan(own)
    if is_known.all(axis=0).sum() >= ROWS_PER_REGRESSOR * len(variables):
        yield variables
        return

    centred = np.where(is_known, own - np.nanmean(own, axis=1, keepdims=True), 0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    by_nearness = np.argsort(-np.abs(centred @ centred.T), axis=1, kind="stable")
    known_rows = [int.from_bytes(bits.tobytes()) for bits in np.packbits(is_known, axis=1)]
    blocks: list[set[int]] = []
    for nearest in by_nearness.tolist():
        if any(block.issuperset(nearest[: 1 + _NEIGHBOURS]) for block in blocks):
            continue
        block: set[int] = set()
        shared_rows = known_rows[nearest[0]]
        for place in nearest:
            fewer_rows = shared_rows & known_rows[place]
            if fewer_rows.bit_count() >= ROWS_PER_REGRESSOR * (len(block) + 1):
                block.add(place)
                shared_rows = fewer_rows
        if len(block) > 1 and block not in blocks:
            blocks.append(block)
            yield variables[sorted(block)]


def _explained(columns: Floats, errors: Floats, block: Ints) -> Iterator[tuple[int, Ints, bool]]:
    """Yield each variable that others of a block explain, those others, and if it was rounded."""
    own = columns[block]
    is_complete = ~np.isnan(own).any(axis=0)
    centred = _centred(own.compress(is_complete, axis=1))
    lengths = np.linalg.norm(centred, axis=1)
    qr = QR(centred)
    if not qr.is_full_rank:
        for place in np.setdiff1d(np.flatnonzero(lengths), qr.kept):
            parts = np.abs(qr.slopes(centred[place])) * lengths
            yield int(block[place]), block[parts > _ARITHMETIC * lengths[place]], False

    kept = block[qr.kept]
    precision = qr.inverse[qr.kept] @ qr.inverse[qr.kept].T
    rounding = np.square(errors[kept].compress(is_complete, axis=1)).sum(axis=1)
    fullness = 1 / precision.diagonal() / rounding  # What the others leave, as a share of that.
    # Whole degrees Celsius and Fahrenheit each round to the other. The residuals of the one that
    # was computed fill more of its cells, so it goes first.
    for place in sorted(np.flatnonzero(fullness <= 1), key=lambda place: -fullness[place]):
        # These are in proportion to the partial correlations, so the column itself leads.
        links = np.abs(precision[place]) / np.sqrt(precision.diagonal())
        terms = np.sort(np.argsort(-links)[: 1 + _MOST_ROUNDED_TERMS])
        terms = terms[terms != place]
        # Another computed column could stand in for a true term, and be wrong in a few rows.
        is_computed = (fullness[place] / 2 <= fullness[terms]) & (fullness[terms] <= 1)
        if is_computed.any():
            yield int(kept[place]), kept[terms[~is_computed]], True
        yield int(kept[place]), kept[terms], True


def _fitted(columns: Floats, child: int, terms: Ints) -> Equation:
    """Regress the child on the terms that it needs, and guess the factors behind the slopes."""
    while len(terms):
        centred = _centred(complete(columns, [child, *terms]))
        qr = QR(centred[1:])
        slopes = qr.slopes(centred[0])
        squares = np.square(qr.residuals(centred[0]))
        # The logarithm of a small number has a large rounding error, so each row brings its own.
        squares = np.maximum(squares, max(squares.mean(), _ARITHMETIC**2 * centred[0].var()))
        margins = _STANDARD_ERRORS * np.sqrt(np.square(qr.estimators) @ squares)

        n_idle = np.count_nonzero(np.abs(slopes) <= margins)
        if not n_idle and np.isfinite(slopes).all():
            factors = map(simplest, slopes.tolist(), margins.tolist())
            return Equation((child, *terms.tolist()), (-1.0, *factors))
        # Of two similar terms both may seem idle, until one has gone.
        by_need = np.argsort(np.nan_to_num(np.abs(slopes) / margins), kind="stable")
        terms = terms[np.sort(by_need[max(1, math.ceil(n_idle / 2)) :])]
    return Equation((child,), (-1.0,))


def _centred(columns: Floats) -> Floats:
    """Subtract the means. Starting from the first row leaves a constant column at exactly 0."""
    shifted = columns - columns[:, :1]
    return np.asarray(shifted - shifted.mean(axis=1, keepdims=True))
