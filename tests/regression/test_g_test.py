import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, chi2_contingency

from pgmpy_local.data import read_table
from pgmpy_local.regression.g_test import g_test, g_tests
from tests.examples import random_frame


@pytest.mark.parametrize("seed", range(8))
def test_g_adds_up_over_strata_with_their_observed_margins(seed):
    frame = random_frame(np.random.default_rng(seed), [3, 3, 4, 3], 120)
    by_stratum = [
        chi2_contingency(pd.crosstab(rows["v2"], rows["v3"]), False, "log-likelihood")
        for _, rows in frame.groupby(["v0", "v1"])
    ]
    found = g_test(read_table(frame), 3, (0, 1), (2,))
    assert found.statistic == pytest.approx(sum(test.statistic for test in by_stratum))
    assert found.df == sum(test.dof for test in by_stratum)


@pytest.mark.parametrize("n_given", [0, 3, 5, 70])
@pytest.mark.parametrize("batch_cells", [1, 10**6])
def test_several_sets_in_thin_strata_have_scipys_figures(monkeypatch, n_given, batch_cells):
    monkeypatch.setattr("pgmpy_local.regression.g_test.BATCH_CELLS", batch_cells)
    rng = np.random.default_rng(0)
    contexts = rng.integers(3, size=(60, n_given))[rng.integers(60, size=150)]
    frame = pd.DataFrame(np.column_stack([rng.integers(3, size=(150, 3)), contexts]))
    given = tuple(range(3, 3 + n_given))
    strata = [rows for _, rows in frame.groupby([*given])] if given else [frame]

    sets = [(1,), (2,), (1, 2)]
    for tested, found in zip(sets, g_tests(read_table(frame), 0, given, sets), strict=True):
        tables = [pd.crosstab([rows[v] for v in tested], rows[0]) for rows in strata]
        ratios = [chi2_contingency(table, False, "log-likelihood") for table in tables]
        statistic = sum(test.statistic for test in ratios)
        df = sum(test.dof for test in ratios)
        pearson = sum(
            chi2_contingency(t, False).statistic * (1 - 1 / t.sum().sum()) for t in tables
        )
        assert found == pytest.approx((statistic, df, chi2.sf(min(statistic, pearson), df)))


def test_a_child_that_the_strata_determine_leaves_nothing_to_test():
    frame = random_frame(np.random.default_rng(0), [3, 3], 50)
    assert g_test(read_table(frame.assign(copy=frame["v0"])), 2, (0,), (1,)) == (0, 0, 1)
