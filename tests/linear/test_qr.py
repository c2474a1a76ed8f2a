import numpy as np
import pytest
from numpy.testing import assert_allclose

from pgmpy_local.linear.qr import QR, triangular_factor


@pytest.mark.parametrize(("n_columns", "n_rows"), [(0, 5), (4, 30), (12, 7), (20, 500)])
@pytest.mark.parametrize("seed", range(3))
def test_keeps_each_column_that_raises_the_rank(seed, n_columns, n_rows):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(n_columns, n_rows))
    if n_columns:
        columns[2] = columns[0] - 3 * columns[1]
        columns[seed] *= seed > 0
    ranks = [np.linalg.matrix_rank(columns[: k + 1]) for k in range(n_columns)]
    units = 10.0 ** rng.integers(-9, 9, size=(n_columns, 1))
    qr = QR(columns * units)
    assert qr.kept.tolist() == np.flatnonzero(np.diff(ranks, prepend=0)).tolist()

    target = rng.normal(size=n_rows)
    hat = columns.T @ np.linalg.pinv(columns.T, 1e-10)
    assert_allclose(qr.slopes(target) @ (columns * units), hat @ target, atol=1e-9)
    assert_allclose(qr.residuals(target), target - hat @ target, atol=1e-9)
    assert_allclose(qr.leverage, hat.diagonal(), atol=1e-9)


@pytest.mark.parametrize("shape", [(1, 5), (4, 30), (12, 7), (20, 500), (3, 4, 30)])
def test_the_triangular_factor_keeps_the_products_of_the_columns(shape):
    columns = np.random.default_rng(0).normal(size=shape)
    factor = triangular_factor(columns)
    assert not np.tril(factor, -1).any()
    assert_allclose(factor.mT @ factor, columns @ columns.mT, atol=1e-9)
