"""Least squares on the rows themselves, by a QR factorisation that reveals the rank.

It keeps twice as many digits as a Gram matrix does, so it makes the final fits. As everywhere in
this package, an array of columns has the shape (n_columns, n_rows).
"""

import math
from functools import cache, cached_property

import numpy as np
from scipy.linalg.lapack import dgeqrf, dorgqr, dtrtri

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.linear.limits import NEGLIGIBLE

# Up to this many numbers, NumPy takes longer to set up a factorisation than LAPACK to make it.
# Larger ones would start SciPy's threads, which compete with NumPy's.
_SMALL = 8192


class QR:
    """Regresses on some columns, less each that those before it explain.

    Parameters
    ----------
    columns : array of shape (n_columns, n_rows)
        The regressors. No constant is added.
    noise
        A column is explained if the squares of its residual add up to no more than this. By
        default that is a `NEGLIGIBLE` share of its own squares, as in a sweep.

    Attributes
    ----------
    kept
        The columns that are not explained.
    basis : array of shape (n_kept, n_rows)
        Orthonormal columns, of which the first k span the first k that were kept.

    Examples
    --------
    >>> qr = QR(np.array([[1.0, 1, 1], [0, 1, 2], [5, 7, 9]]))
    >>> qr.kept.tolist(), qr.slopes(np.array([1.0, 4, 7])).round(9).tolist()
    ([0, 1], [1.0, 3.0, 0.0])
    """

    def __init__(self, columns: Floats, noise: Floats | float | None = None) -> None:
        self._n_columns = len(columns)
        basis, factor = _factorise(columns)
        if noise is None:
            noise = NEGLIGIBLE * np.vecdot(factor.T, factor.T)

        # The diagonal holds the length of each residual, up to the first column that has none.
        self.kept = np.arange(len(columns))
        if len(factor) < len(columns) or np.count_nonzero(factor.diagonal() ** 2 <= noise):
            self.kept = _unexplained(factor, np.broadcast_to(noise, len(columns)))
            rotation, factor = np.linalg.qr(factor[:, self.kept])
            basis = basis @ rotation
        self.basis: Floats = basis.T
        self._factor = factor

    @property
    def is_full_rank(self) -> bool:
        """Whether every column was kept."""
        return len(self.kept) == self._n_columns

    @cached_property
    def inverse(self) -> Floats:
        """What turns the products with the `basis` into slopes, of shape (n_columns, n_kept).

        Times its own transpose, it is the covariance of the slopes for errors of variance 1.
        """
        inverse = np.zeros((self._n_columns, len(self.kept)))
        if len(self.kept):
            inverse[self.kept] = dtrtri(self._factor)[0]
        return inverse

    @property
    def estimators(self) -> Floats:
        """The weights of the rows in each slope, of shape (n_columns, n_rows).

        They are in proportion to what all other columns leave of that slope's column.
        """
        return self.inverse @ self.basis

    @cached_property
    def leverage(self) -> Floats:
        """The weight of each row in its own fitted value."""
        return np.einsum("kr,kr->r", self.basis, self.basis)

    def slopes(self, targets: Floats) -> Floats:
        """Return the slopes of one target or several. A column that was not kept gets 0."""
        return targets @ self.basis.T @ self.inverse.T

    def fitted(self, targets: Floats) -> Floats:
        """Return what the columns explain of one target or several."""
        # With a single column, the operator would not use BLAS, and take five times as long.
        return np.dot(targets @ self.basis.T, self.basis)

    def residuals(self, targets: Floats) -> Floats:
        """Return what the columns leave of one target or several."""
        return targets - self.fitted(targets)


def triangular_factor(columns: Floats) -> Floats:
    """Return R of the QR factorisation of some columns, or of each set in a stack of them.

    ``R[:, j]`` is column j in a few coordinates that keep all lengths and angles. ``R[k:, j]`` is
    what the first k columns leave of it.
    """
    if _is_small(columns):
        return _upper(dgeqrf(columns.T)[0])
    return np.asarray(np.linalg.qr(columns.mT, mode="r"))


def _factorise(columns: Floats) -> tuple[Floats, Floats]:
    """Return Q and R."""
    n_columns = len(columns)
    if n_columns <= 1:
        length = math.sqrt(np.vdot(columns, columns))
        return columns.T / (length or 1), np.full((n_columns, n_columns), length)
    if not _is_small(columns):
        return np.linalg.qr(columns.T)
    packed, scales, _, _ = dgeqrf(columns.T)
    return dorgqr(packed, scales)[0], _upper(packed)


def _is_small(columns: Floats) -> bool:
    """Say whether to call LAPACK directly, which takes one set of no more columns than rows."""
    return columns.ndim == 2 and 0 < columns.size <= _SMALL and len(columns) <= columns.shape[1]


def _upper(packed: Floats) -> Floats:
    """Return R, from what LAPACK has made of some columns."""
    size = packed.shape[1]
    return np.where(_upper_triangle(size), packed[:size], 0.0)


@cache
def _upper_triangle(size: int) -> Bools:
    return np.tri(size, dtype=bool).T


def _unexplained(factor: Floats, noise: Floats) -> Ints:
    """Return the columns of a triangular factor that the earlier ones do not explain."""
    residuals = factor.T.copy()
    kept: list[int] = []
    for column, residual in enumerate(residuals):
        squares = residual @ residual
        if squares > noise[column] and len(kept) < len(factor):
            kept.append(column)
            later = residuals[column + 1 :]
            later -= np.outer(later @ residual / squares, residual)
    return np.array(kept, dtype=np.intp)
