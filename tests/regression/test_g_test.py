import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from pgmpy_local.data import Counter, read_table
from pgmpy_local.regression.g_test import g_test
from tests.examples import random_frame


@pytest.mark.parametrize("seed", range(8))
def test_g_adds_up_over_strata_with_their_observed_margins(seed):
    frame = random_frame(np.random.default_rng(seed), [3, 3, 4, 3], 120)
    by_stratum = [
        chi2_contingency(pd.crosstab(rows["v2"], rows["v3"]), False, "log-likelihood")
        for _, rows in frame.groupby(["v0", "v1"])
    ]
    found = g_test(Counter(read_table(frame)), 3, (0, 1), (2,))
    assert found.statistic == pytest.approx(sum(test.statistic for test in by_stratum))
    assert found.df == sum(test.dof for test in by_stratum)
