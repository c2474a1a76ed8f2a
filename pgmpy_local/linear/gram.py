"""Every regression among some variables, from one matrix of their covariances.

The rows are read once. Each variable's block of columns is made orthonormal, so that neither units
nor the names of states matter. A regression then only has to `sweep` a few blocks.
"""

import copy
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import fdtrc, stdtrit

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Dataset
from pgmpy_local.linear import sweep
from pgmpy_local.linear.design import Coding, Design
from pgmpy_local.linear.limits import NEGLIGIBLE, ROWS_PER_REGRESSOR


class FTests(NamedTuple):
    """For each candidate, the partial F test of adding it, and its gain in adjusted R²."""

    statistic: Floats
    df1: Floats
    df2: Floats
    p_value: Floats
    gain: Floats


class Gram:
    """Regressions with a constant, and their tests.

    As a `FamilyScorer` it gives the Gaussian log-likelihood, less ln(rows) for each coefficient.
    That is twice the penalty of BIC.

    Parameters
    ----------
    covariance : array of shape (n_columns, n_columns)
        The covariances of all columns.
    widths
        The number of columns of each variable.
    n_rows
        The number of rows behind the covariances.
    rounding
        The share of each column's variance that was rounding before any arithmetic.
    """

    def __init__(
        self,
        covariance: Floats,
        widths: Sequence[int],
        n_rows: float,
        rounding: Floats | float = 0.0,
    ) -> None:
        self.n_rows = float(n_rows)
        self._first_column = np.cumsum([0, *widths], dtype=np.intp)
        self._rounding = np.full(len(covariance), NEGLIGIBLE) + rounding

        # A constant column is scaled to 0.
        variances = covariance.diagonal()
        scales = 1 / np.sqrt(np.where(variances > 0, variances, np.inf))
        gram = np.ascontiguousarray(covariance * scales)
        gram *= scales[:, None]
        for start, stop in pairwise(self._first_column.tolist()):
            if stop - start > 1:
                block = slice(start, stop)
                factor = np.linalg.cholesky(gram[block, block])
                gram[block] = solve_triangular(factor, gram[block], lower=True)
                gram[:, block] = solve_triangular(factor, gram[:, block].T, lower=True).T
        self._gram = gram

    @classmethod
    def of(cls, data: Dataset, coding: Coding = "dummy") -> Self:
        """Read rows that have no gaps."""
        design = Design(data, coding)
        _, covariance = design.moments(np.arange(data.codes.shape[1]))
        return cls(covariance, design.widths, data.n_rows, design.rounding)

    @classmethod
    def of_columns(cls, columns: Floats, n_rows: float) -> Self:
        """Take each of some centred columns, of shape (n_columns, length), for a variable."""
        return cls(columns @ columns.T, [1] * len(columns), n_rows)

    def joined(self, sizes: Sequence[int]) -> Self:
        """Treat consecutive variables as one, in groups of these sizes.

        A group of several is not orthonormal, so it must not be a child.
        """
        joined = copy.copy(self)
        joined._first_column = self._first_column[np.cumsum([0, *sizes])]
        return joined

    def score(self, child: int, parents: Parents) -> float:
        """Score one family."""
        return self._regress(child, parents, np.empty(0, dtype=np.intp)).item(0)

    def score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        """Score the family with each candidate as one more parent."""
        return self._regress(child, parents, candidates)[0, 1:]

    def f_tests(
        self,
        child: int,
        parents: Parents,
        candidates: Ints,
        n_rows: Floats | float | None = None,
        shares: Floats | None = None,
    ) -> FTests:
        """Test each candidate as one more parent.

        The test is Pillai's, which for a child of one column is the partial F test. Where nothing
        can be tested the p-value is 1, and all else is 0. Gaps can leave each test its own
        `n_rows`, and only one of the `shares` of its statistic.
        """
        if n_rows is None:
            n_rows = self.n_rows
        fits = self._regress(child, parents, candidates, wants_pillai=True)
        _, n_given, unexplained_before, child_rank, _ = fits[:, 0].tolist()
        n_regressors = fits[1, 1:]
        unexplained = fits[2, 1:]
        pillai = fits[4, 1:]

        n_added = n_regressors - n_given
        n_correlations = np.minimum(n_added, child_rank)
        df = (n_rows - 1) - n_regressors
        df1 = n_added * child_rank
        df2 = n_correlations * (df - child_rank + n_correlations)
        rest = n_correlations - pillai
        n_outputs = self._first_column.item(child + 1) - self._first_column.item(child)

        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = np.abs(df2 * pillai / (df1 * rest))
            if shares is not None:
                statistic *= shares
            statistic[np.minimum(rest, unexplained) < NEGLIGIBLE] = np.inf
            drop = unexplained_before / (df + n_added) - unexplained / df
            gain = drop * ((n_rows - 1) / n_outputs)
        tests = FTests(statistic, df1, df2, fdtrc(df1, np.maximum(df2, 1), statistic), gain)

        is_untestable = (df1 == 0) | (df < child_rank)
        if np.count_nonzero(is_untestable):
            for figures in tests:
                figures[is_untestable] = 0
            tests.p_value[is_untestable] = 1
        return tests

    def gains_and_p_values(
        self, child: int, parents: Parents, candidates: Ints, level: float
    ) -> tuple[Floats, Floats]:
        """Act as a `Tester`."""
        tests = self.f_tests(child, parents, candidates)
        return tests.gain, tests.p_value

    def forward(
        self,
        child: int,
        candidates: Ints,
        level: float,
        required: Parents = (),
        most: int | None = None,
    ) -> Ints:
        """Make the `forward` selection among variables of one column."""
        return forward(
            self._gram, self._rounding, self.n_rows, child, candidates, level, required, most
        )

    def _regress(
        self, child: int, parents: Parents, candidates: Ints, wants_pillai: bool = False
    ) -> Floats:
        return sweep.regress(
            self._gram,
            self._rounding,
            self._first_column,
            child,
            np.array(parents, dtype=np.intp),
            candidates,
            self.n_rows,
            wants_pillai,
        )


def forward(
    products: Floats,
    rounding: Floats,
    n_rows: float,
    child: int,
    candidates: Ints,
    level: float,
    required: Parents = (),
    most: int | None = None,
) -> Ints:
    """Return the required columns, and then those that forward selection adds at that level.

    This is the forward step of `Selection`, from the `products` of centred columns, and the part of
    each one's squares that is `rounding`. It keeps its sweeps from step to step, so it is fast
    enough for hundreds of lags.
    """
    if most is None:
        most = max(1, int(n_rows) // ROWS_PER_REGRESSOR)
    least_f = stdtrit(max(n_rows - 2, 1), level / 2) ** 2
    given = np.array(required, dtype=np.intp)
    chosen = np.empty(min(len(required) + len(candidates), most), dtype=np.intp)
    n_chosen = sweep.select_forward(
        products, rounding, child, given, candidates, float(n_rows), least_f, chosen
    )
    return chosen[:n_chosen]
