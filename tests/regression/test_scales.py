"""Relations that are far finer than the spread of their columns, or are exact."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from pgmpy_local import RegressionSearch
from tests.examples import blank

YEAR = 3e7


def jobs(seed, span=YEAR):
    """The load sets how long a job takes, which is a millionth of the spread of its times."""
    rng = np.random.default_rng(seed)
    start = 1.7e9 + rng.uniform(0, span, 1_000)
    load = rng.normal(size=1_000)
    end = start + 100 + 30 * load + rng.normal(0, 5, 1_000)
    return pd.DataFrame({"start": start, "load": load, "end": end})


def as_dates(table):
    return table.assign(**{c: pd.to_datetime(table[c], unit="s") for c in ("start", "end")})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "draw",
    [
        jobs,
        lambda seed: jobs(seed, 10 * YEAR),
        lambda seed: jobs(seed) * [1e3, 1e-6, 1e3],
        lambda seed: as_dates(jobs(seed)),
        lambda seed: jobs(seed).astype({"load": "float32"}),
        lambda seed: blank(jobs(seed), 0.15, seed + 50),
    ],
    ids=["seconds", "ten years", "milliseconds", "dates", "float32 load", "gaps"],
)
def test_an_arc_among_unix_times_is_found(draw, seed):
    graph = RegressionSearch().fit(draw(seed)).causal_graph_
    assert (len(graph.edges), graph.degree("load")) == (2, 1)
    assert graph.to_undirected().has_edge("start", "end")


def test_its_test_and_its_fit_are_those_of_the_duration():
    table = jobs(0)
    weights = np.resize([1, 2, 3], 1_000)
    search = RegressionSearch(order=list(table), weight_type="frequency")
    search.fit(table, sample_weight=weights)
    copies = table.loc[table.index.repeat(weights)].eval("taken = end - start")
    right = smf.ols("taken ~ load + standardize(start)", copies).fit()

    statistic = search.tests_.set_index("cause").loc["load", "statistic"]
    assert statistic == pytest.approx(right.tvalues["load"] ** 2, rel=0.01)
    cpd = search.model_.get_cpds("end")
    assert cpd.beta[1 + cpd.evidence.index("load")] == pytest.approx(right.params["load"])
    assert cpd.std == pytest.approx(right.scale**0.5)
    assert search.regressions_["end"].bse["load"] == pytest.approx(right.bse["load"])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("gap_rate", [0, 0.1])
def test_sums_that_share_a_term_do_not_share_its_rounding(dtype, gap_rate):
    terms = pd.DataFrame(np.random.default_rng(0).normal(500, 10, (1_000, 4)), columns=[*"abcd"])
    table = terms.eval("t = a + b").eval("u = a + c + d").astype(dtype)
    tests = RegressionSearch(order=list(table)).fit(blank(table, gap_rate, 1)).tests_
    assert sorted(tests["cause"] + tests["effect"]) == ["at", "au", "bt", "cu", "du"]
    assert gap_rate or np.isinf(tests["statistic"]).all()
