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


class GTest(NamedTuple):
    """The statistic, its degrees of freedom, and its p-value under the χ² distribution."""

    statistic: float
    df: float
    p_value: float


def g_test(counter: Counter, child: int, given: Parents, tested: Parents) -> GTest:
    """Test whether `tested` says more about the child, within each stratum of `given`.

    Degrees of freedom count only the states that occur in each stratum. Counting all would hide
    real dependence wherever some combinations are impossible. In a thin table G is larger than its
    χ² distribution allows, so the p-value is no less than that of Pearson's test.
    """
    # The table has a row for each configuration that occurs, so a stratum is a run of rows.
    configurations, table = counter.tabulate(child, (*given, *tested))
    contexts = configurations[:, : len(given)]
    is_new = (contexts[1:] != contexts[:-1]).any(axis=1)
    bounds = np.flatnonzero(np.concatenate([[True], is_new, [True]]))
    starts = bounds[:-1]
    heights = bounds[1:] - starts
    strata = np.add.reduceat(table, starts)

    gain = float(log_likelihoods(table).sum() - log_likelihoods(strata).sum())
    statistic = max(0.0, 2 * gain)
    df = float((heights - 1) @ (np.count_nonzero(strata, axis=1) - 1))
    if not df:
        return GTest(statistic, df, 1.0)

    weaker = min(statistic, _pearson(table, strata.repeat(heights, axis=0)))
    return GTest(statistic, df, float(chdtrc(df, weaker)))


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


def _pearson(table: Floats, margins: Floats) -> float:
    """Return Pearson's statistic, scaled in each stratum so that its mean is exactly the df.

    `margins` has the counts of the stratum that each row of the table is in.
    """
    sizes = margins.sum(axis=1, keepdims=True)
    expected = table.sum(axis=1, keepdims=True) * margins / sizes
    terms = (table - expected) ** 2 / np.where(expected > 0, expected, 1)
    return float((terms * np.maximum(1 - 1 / sizes, 0)).sum())
