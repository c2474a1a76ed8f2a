"""Every regression among some variables, from one matrix of their covariances.

The rows are read once. Each variable is a block of columns: one for a number, and one for each
state but the first under dummy coding. A block is made orthonormal, so no result depends on units.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.special import fdtrc, stdtrit

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Dataset, TooLargeError
from pgmpy_local.data.numeric import standardised
from pgmpy_local.regression import gram_kernels as kernels

Coding = Literal["dummy", "ordinal"]

MAX_COLUMNS = 8_192
_CHUNK_CELLS = 2**21
_NONE = np.array([kernels.NO_CANDIDATE])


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
        self._gram = gram = np.ascontiguousarray(covariance * scales * scales[:, None])
        for start, stop in pairwise(self._first_column.tolist()):
            if stop - start > 1:
                block = slice(start, stop)
                factor = np.linalg.cholesky(gram[block, block])
                gram[block] = solve_triangular(factor, gram[block], lower=True)
                gram[:, block] = solve_triangular(factor, gram[:, block].T, lower=True).T

    @classmethod
    def of(cls, data: Dataset, coding: Coding = "dummy") -> Self:
        """Read complete rows."""
        design = _Design(data, coding)
        weights = data.row_weights
        covariance = np.zeros((design.n_columns,) * 2)
        for rows, columns in design.chunks():
            columns *= np.sqrt(weights[rows] / data.n_rows)
            covariance += columns @ columns.T
        return cls(covariance, design.widths, data.n_rows)

    @classmethod
    def of_columns(cls, columns: Floats, n_rows: float) -> Self:
        """Take each row of `columns`, which are centred, for a variable of its own."""
        return cls(columns @ columns.T, [1] * len(columns), n_rows)

    def f_tests(self, child: int, parents: Parents, candidates: Ints) -> FTests:
        """Test each candidate as one more parent. For a child of several columns, by Pillai."""
        statistic, df1, df2, gain = self._run(kernels.f_tests, child, parents, candidates)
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
        return self._run(kernels.scores, child, parents, candidates)

    def forward(self, child: int, candidates: range, level: float) -> Ints:
        """Select forward at that level, all in one kernel. Every variable must be one column."""
        least_f = stdtrit(max(self.n_rows - 2, 1), level / 2) ** 2
        most = min(len(candidates), max(1, int(self.n_rows) // 4))
        return kernels.select_columns(
            self._gram, child, candidates.start, candidates.stop, self.n_rows, least_f, most
        )

    def backward(self, child: int, chosen: Ints, level: float) -> Ints:
        """Drop the weakest of some independent single columns, until all are significant."""
        inverse = np.linalg.inv(self._gram[np.ix_(chosen, chosen)])
        while len(chosen):
            covariances, df = self._gram[child, chosen], self.n_rows - 1 - len(chosen)
            slopes = inverse @ covariances
            losses = slopes**2 / inverse.diagonal()
            weakest = losses.argmin()
            if losses[weakest] * df >= stdtrit(df, level / 2) ** 2 * (1 - slopes @ covariances):
                break
            kept, row = np.arange(len(chosen)) != weakest, inverse[weakest]
            inverse = (inverse - np.outer(row, row) / row[weakest])[np.ix_(kept, kept)]
            chosen = chosen[kept]
        return chosen

    def rank(self, variables: Parents) -> int:
        """Return the number of independent columns among the variables'."""
        given = np.array(variables, dtype=np.intp)
        fit = kernels.regress(self._gram, self._first_column, variables[0], given, _NONE)
        return int(fit[kernels.N_REGRESSORS, 0])

    def joined(self, sizes: Sequence[int]) -> Self:
        """Treat runs of that many variables as one. Only single ones can then be a child."""
        joined = copy.copy(self)
        joined._first_column = self._first_column[np.cumsum([0, *sizes])]
        return joined

    def _run(
        self, kernel: Callable[..., Floats], child: int, parents: Parents, candidates: Ints
    ) -> Floats:
        given = np.array(parents, dtype=np.intp)
        return kernel(self._gram, self._first_column, child, given, candidates, self.n_rows)


def triangle(columns: Floats) -> Floats:
    """Return R of the QR factorisation of columns that are given as rows, or of a stack of such."""
    return np.asarray(np.linalg.qr(columns.swapaxes(-1, -2), mode="r"))


class _Design:
    """The centred columns of the variables, made a few rows at a time."""

    def __init__(self, data: Dataset, coding: Coding) -> None:
        self._n_rows = data.values.shape[1]
        self._variables: list[tuple[Floats | Ints, Floats | None]] = []
        for values, states in zip(data.values, data.schema.states, strict=True):
            if not states or coding == "ordinal":
                self._variables.append((standardised(values, data.weights), None))
            else:  # States are numbered by first appearance, so not even rounding sees their names.
                codes = pd.factorize(values)[0]
                shares = np.bincount(codes, data.weights) / data.n_rows
                self._variables.append((codes, np.delete(shares, 0)))
        self.widths = [1 if shares is None else len(shares) for _, shares in self._variables]
        self.n_columns = sum(self.widths)
        if self.n_columns > MAX_COLUMNS:
            raise TooLargeError(
                f"The regressions need {self.n_columns:,} columns, past the limit of "
                f"{MAX_COLUMNS:,}. Use fewer variables, or fewer states."
            )

    def chunks(self) -> Iterator[tuple[slice, Floats]]:
        step = max(256, _CHUNK_CELLS // max(1, self.n_columns))
        for first in range(0, self._n_rows, step):
            rows = slice(first, first + step)
            blocks = [
                values[None, rows]
                if shares is None
                else (values[rows] == np.arange(1, len(shares) + 1)[:, None]) - shares[:, None]
                for values, shares in self._variables
            ]
            yield rows, np.concatenate(blocks)
