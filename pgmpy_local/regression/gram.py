"""Every regression among some variables, from one matrix of their covariances.

The rows are read once. Each variable's block of columns is made orthonormal, so that units do not
matter. It runs from ``first_column[variable]`` to the next variable's first column. A regression is
then a Cholesky factorisation of a few blocks, which is compiled.
"""

import copy
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import fdtrc, stdtrit

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Dataset
from pgmpy_local.regression.design import Coding, Design

NEGLIGIBLE = 1e-10
"""A column with less than this share of its variance left is taken to have none."""

N_REGRESSORS, RANK, CHILD_RANK, UNEXPLAINED, LOG_DETERMINANT, PILLAI = range(6)
NO_CANDIDATE = -1
_NONE = np.array([NO_CANDIDATE])


class FTests(NamedTuple):
    """For each candidate, the partial F test of adding it, and its gain in adjusted R²."""

    statistic: Floats
    df1: Floats
    df2: Floats
    p_value: Floats
    gain: Floats


class Gram:
    """Regressions with a constant, and their tests.

    As a `FamilyScorer` it gives the Gaussian log-likelihood, less ln(rows) for each coefficient:
    twice the penalty of BIC.

    Parameters
    ----------
    covariance
        Of all columns.
    widths
        The number of columns of each variable.
    n_rows
        The rows behind it.
    """

    def __init__(self, covariance: Floats, widths: Sequence[int], n_rows: float) -> None:
        self.n_rows = float(n_rows)
        self._first_column = np.cumsum([0, *widths], dtype=np.intp)
        variances = covariance.diagonal()
        scales = 1 / np.sqrt(np.where(variances > 0, variances, np.inf))
        self._gram = gram = np.ascontiguousarray(covariance * scales)
        gram *= scales[:, None]
        for start, stop in pairwise(self._first_column.tolist()):
            if stop - start > 1:
                block = slice(start, stop)
                factor = np.linalg.cholesky(gram[block, block])
                gram[block] = solve_triangular(factor, gram[block], lower=True)
                gram[:, block] = solve_triangular(factor, gram[:, block].T, lower=True).T

    @classmethod
    def of(cls, data: Dataset, coding: Coding = "dummy") -> Self:
        """Read complete rows."""
        design = Design(data, coding)
        _, covariance = design.moments(np.arange(data.codes.shape[1]))
        return cls(covariance, design.widths, data.n_rows)

    @classmethod
    def of_columns(cls, columns: Floats, n_rows: float) -> Self:
        """Take each row of `columns`, which are centred, for a variable of its own."""
        return cls(columns @ columns.T, [1] * len(columns), n_rows)

    def f_tests(
        self,
        child: int,
        parents: Parents,
        candidates: Ints,
        n_rows: Floats | None = None,
        shares: Floats | float = 1.0,
    ) -> FTests:
        """Test each candidate as one more parent, perhaps on its own rows and with a share of F.

        For a child of several columns, the test is Pillai's.
        """
        n_rows = np.full(len(candidates), self.n_rows) if n_rows is None else n_rows
        given = np.array(parents, dtype=np.intp)
        statistic, df1, df2, gain = _f_tests(
            self._gram, self._first_column, child, given, candidates, n_rows
        )
        statistic = statistic * np.maximum(shares, 1e-300)
        p_value = fdtrc(np.maximum(df1, 1), np.maximum(df2, 1), statistic)
        return FTests(statistic, df1, df2, p_value, gain)

    def gains_and_p_values(
        self, child: int, parents: Parents, candidates: Ints, level: float
    ) -> tuple[Floats, Floats]:
        """Act as a `Tester`."""
        tests = self.f_tests(child, parents, candidates)
        return tests.gain, tests.p_value

    def score(self, child: int, parents: Parents) -> float:
        """Score one family."""
        return self.score_additions(child, parents, _NONE).item()

    def score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        """Score the family with each candidate as one more parent."""
        given = np.array(parents, dtype=np.intp)
        return _scores(self._gram, self._first_column, child, given, candidates, self.n_rows)

    def forward(self, child: int, candidates: range, level: float) -> Ints:
        """Select forward at that level, all in one kernel. Every variable must be one column."""
        least_f = stdtrit(max(self.n_rows - 2, 1), level / 2) ** 2
        most = min(len(candidates), max(1, int(self.n_rows) // 4))
        return _select_columns(
            self._gram, child, candidates.start, candidates.stop, self.n_rows, least_f, most
        )

    def rank(self, variables: Parents) -> int:
        """Return the number of independent columns among the variables'."""
        given = np.array(variables, dtype=np.intp)
        fit = _regress(self._gram, self._first_column, variables[0], given, _NONE)
        return int(fit[N_REGRESSORS, 0])

    def blurred(self) -> Self:
        """Give every column a trace of noise, so that an exact relation scores alike every way."""
        blurred = copy.copy(self)
        blurred._gram = self._gram + np.diag(10 * NEGLIGIBLE * self._gram.diagonal())
        return blurred

    def joined(self, sizes: Sequence[int]) -> Self:
        """Treat runs of that many variables as one. Only single ones can then be a child."""
        joined = copy.copy(self)
        joined._first_column = self._first_column[np.cumsum([0, *sizes])]
        return joined


def qr_factor(columns: Floats) -> Floats:
    """Return R of the QR factorisation of columns that are given as rows, or of a stack of such."""
    return np.asarray(np.linalg.qr(columns.swapaxes(-1, -2), mode="r"))


@kernel
def _regress(
    gram: Floats, first_column: Ints, child: int, parents: Ints, candidates: Ints
) -> Floats:
    """Regress the child on its parents and each candidate in turn, which may be `NO_CANDIDATE`.

    The result has a column for each candidate. Its rows are: the independent columns of the parents
    and the candidate; those of the candidate alone; those that the parents leave of the child; the
    trace and the log-determinant of the child's residual covariance; and Pillai's trace, the sum of
    the squared partial canonical correlations between candidate and child.
    """
    first, n_outputs = first_column[child], first_column[child + 1] - first_column[child]
    n_rows, widest = n_outputs, 0
    for parent in parents:
        n_rows += first_column[parent + 1] - first_column[parent]
    for candidate in candidates:
        widest = max(widest, first_column[candidate + 1] - first_column[candidate])

    # Each row holds the covariances of one orthonormal direction with every column.
    basis, n_given = np.empty((n_rows, len(gram))), 0
    for parent in parents:
        n_given = _extend(gram, basis, n_given, first_column[parent], first_column[parent + 1])
    child_rank = _extend(gram, basis, n_given, first, first + n_outputs) - n_given

    def partial(a: int, b: int) -> float:
        covariance = gram[a, b]
        for row in range(n_given):
            covariance -= basis[row, a] * basis[row, b]
        return covariance

    results = np.zeros((6, len(candidates)))
    # The candidate's covariances with itself, the child, and what is left of the child, whitened.
    cross = np.empty((widest, widest + n_outputs + child_rank))
    residual = np.empty((n_outputs, n_outputs))
    for i, candidate in enumerate(candidates):
        start = first_column[candidate]
        width = 0 if candidate == NO_CANDIDATE else first_column[candidate + 1] - start
        for a in range(width):
            for b in range(width):
                cross[a, b] = partial(start + a, start + b)
            for b in range(n_outputs):
                cross[a, width + b] = partial(start + a, first + b)
            for b in range(child_rank):
                cross[a, width + n_outputs + b] = basis[n_given + b, start + a]
        results[RANK, i] = _whiten(cross, width, width + n_outputs + child_rank)
        for a in range(n_outputs):
            for b in range(n_outputs):
                residual[a, b] = partial(first + a, first + b)
                for row in range(width):
                    residual[a, b] -= cross[row, width + a] * cross[row, width + b]
            results[UNEXPLAINED, i] += residual[a, a] if residual[a, a] > NEGLIGIBLE else 0.0
        for row in range(width):
            for b in range(child_rank):
                results[PILLAI, i] += cross[row, width + n_outputs + b] ** 2
        _whiten(residual, n_outputs, n_outputs)
        for a in range(n_outputs):
            results[LOG_DETERMINANT, i] += math.log(max(residual[a, a] ** 2, NEGLIGIBLE))
        results[N_REGRESSORS, i], results[CHILD_RANK, i] = n_given + results[RANK, i], child_rank
    return results


@kernel
def _scores(
    gram: Floats, first_column: Ints, child: int, parents: Ints, candidates: Ints, n_rows: float
) -> Floats:
    """Return the log-likelihood of each fit of `_regress`, less ln(rows) for each coefficient."""
    fits = _regress(gram, first_column, child, parents, candidates)
    result = np.empty(len(candidates))
    price = (first_column[child + 1] - first_column[child]) * math.log(n_rows)
    for i in range(len(result)):
        result[i] = -n_rows / 2 * fits[LOG_DETERMINANT, i] - price * fits[N_REGRESSORS, i]
        if fits[RANK, i] and fits[N_REGRESSORS, i] > n_rows / 2:
            result[i] = -np.inf  # With nearly as many regressors as rows, any fit is perfect.
    return result


@kernel
def _f_tests(
    gram: Floats, first_column: Ints, child: int, parents: Ints, candidates: Ints, sizes: Floats
) -> Floats:
    """Return rows with Pillai's F, its two degrees of freedom, and the gain in adjusted R².

    For a child of one column, that F is the partial F. All four are 0 where nothing can be tested.
    """
    fits = _regress(gram, first_column, child, parents, candidates)
    before = _regress(gram, first_column, child, parents, np.full(1, NO_CANDIDATE))
    n_outputs, child_rank = first_column[child + 1] - first_column[child], before[CHILD_RANK, 0]
    results = np.zeros((4, len(candidates)))
    for i, n_rows in enumerate(sizes):
        variance = before[UNEXPLAINED, 0] / (n_rows - 1 - before[N_REGRESSORS, 0])
        df, pillai = n_rows - 1 - fits[N_REGRESSORS, i], fits[PILLAI, i]
        n_correlations = min(fits[RANK, i], child_rank)
        if n_correlations and df >= child_rank:
            df1 = fits[RANK, i] * child_rank
            df2 = n_correlations * (df - child_rank + n_correlations)
            rest = n_correlations - pillai
            is_perfect = rest < NEGLIGIBLE or fits[UNEXPLAINED, i] == 0
            results[0, i] = np.inf if is_perfect else df2 / df1 * pillai / rest
            results[1, i], results[2, i] = df1, df2
            results[3, i] = (variance - fits[UNEXPLAINED, i] / df) * (n_rows - 1) / n_outputs
    return results


@kernel
def _select_columns(
    gram: Floats, child: int, start: int, stop: int, n_rows: float, least_f: float, most: int
) -> Ints:
    """Add the best of the columns from `start` to `stop`, while its partial F reaches `least_f`."""
    chosen, basis = np.empty(most, dtype=np.intp), np.empty((most, len(gram)))
    variances, covariances = np.empty(len(gram)), gram[child].copy()  # Given those chosen.
    for column in range(len(gram)):
        variances[column] = gram[column, column]
    for step in range(most):
        best, explained = start, 0.0
        for column in range(start, stop):
            if variances[column] > NEGLIGIBLE:
                gain = covariances[column] ** 2 / variances[column]
                if gain > explained * (1 + 1e-9):
                    best, explained = column, gain
        left = variances[child] - explained
        is_weak = explained * (n_rows - 2 - step) <= least_f * max(left, 0)
        if is_weak or variances[child] <= NEGLIGIBLE:
            return chosen[:step]
        chosen[step] = best
        _extend(gram, basis, step, best, best + 1)
        for column in range(len(gram)):
            variances[column] -= basis[step, column] ** 2
            covariances[column] -= basis[step, column] * basis[step, child]
    return chosen


@kernel
def _extend(gram: Floats, basis: Floats, n_rows: int, start: int, stop: int) -> int:
    """Add what is new in some columns to the first `n_rows` of `basis`; return its new rows."""
    for new in range(start, stop):
        for column in range(len(gram)):
            basis[n_rows, column] = gram[new, column]
        for row in range(n_rows):
            share = basis[row, new]
            for column in range(len(gram)):
                basis[n_rows, column] -= share * basis[row, column]
        if basis[n_rows, new] > NEGLIGIBLE:
            scale = 1 / math.sqrt(basis[n_rows, new])
            for column in range(len(gram)):
                basis[n_rows, column] *= scale
            n_rows += 1
    return n_rows


@kernel
def _whiten(matrix: Floats, n_rows: int, n_columns: int) -> int:
    """Replace the top rows by their Cholesky factor, with 0 for collinear ones; return the rank."""
    rank = 0
    for row in range(n_rows):
        for above in range(row):
            for column in range(row, n_columns):
                matrix[row, column] -= matrix[above, row] * matrix[above, column]
        scale = 1 / math.sqrt(matrix[row, row]) if matrix[row, row] > NEGLIGIBLE else 0.0
        rank += scale > 0
        for column in range(row, n_columns):
            matrix[row, column] *= scale
    return rank
