"""The likelihood-ratio (G) test of conditional independence between nominal variables.

G is twice the log-likelihood that the child gains from the tested variables. Under independence it
is about χ² distributed. See Agresti, "Categorical data analysis".
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Counter
from pgmpy_local.measures.description_length import log_likelihoods

_ROWS_PER_DF = 10


class GTest(NamedTuple):
    """The statistic, its degrees of freedom, and its p-value under the χ² distribution."""

    statistic: float
    df: float
    p_value: float


def g_test(counter: Counter, child: int, given: Parents, tested: Parents) -> GTest:
    """Test whether `tested` says more about the child, within each stratum of `given`.

    Degrees of freedom count only the states that occur in each stratum. Counting all would hide
    real dependence wherever some combinations are impossible. With under ten rows for each, G is
    larger than its χ² distribution allows, so the p-value is no less than that of Pearson's test.
    """
    configurations, table = counter.tabulate(child, (*given, *tested))
    changes = np.diff(configurations[:, : len(given)], axis=0).any(axis=1)
    starts = np.flatnonzero(np.append(True, changes))
    strata = np.add.reduceat(table, starts)
    statistic = max(0.0, 2 * float(log_likelihoods(table).sum() - log_likelihoods(strata).sum()))
    df = float((np.diff(starts, append=len(table)) - 1) @ (np.count_nonzero(strata, axis=1) - 1))
    weaker = statistic
    if table.sum() < _ROWS_PER_DF * df:
        weaker = min(statistic, _pearson(table, strata, starts))
    return GTest(statistic, df, float(chdtrc(df, weaker)) if df else 1.0)


class GTester:
    """A `Tester` by G tests alone. A candidate's gain is how far G exceeds its mean."""

    def __init__(self, counter: Counter) -> None:
        self._counter = counter

    def __call__(
        self, child: int, parents: Parents, candidates: Ints, level: float
    ) -> tuple[Floats, Floats]:
        """Return each candidate's gain and p-value."""
        tests = [g_test(self._counter, child, parents, (c,)) for c in candidates.tolist()]
        statistics, df, p_values = np.array(tests).T
        return (statistics - df) / np.sqrt(np.maximum(df, 1)), p_values

    def score(self, child: int, parents: Parents) -> float:
        """Return a family's log-likelihood, less its parameters."""
        table = self._counter.tabulate(child, parents).table
        return float(log_likelihoods(table).sum()) - table[:, 1:].size


def _pearson(table: Floats, strata: Floats, starts: Ints) -> float:
    """Return Pearson's statistic, scaled in each stratum so that its mean is exactly the df."""
    margins = strata.repeat(np.diff(starts, append=len(table)), axis=0)
    sizes = margins.sum(axis=1, keepdims=True)
    expected = table.sum(axis=1, keepdims=True) * margins / sizes
    terms = (table - expected) ** 2 / np.where(expected > 0, expected, 1)
    return float((terms * np.maximum(1 - 1 / sizes, 0)).sum())
