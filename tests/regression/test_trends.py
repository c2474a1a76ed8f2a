"""The warning about trends. Any warning that a test does not expect makes it fail."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from pgmpy_local import RegressionSearch
from tests.examples import blank


def walks(seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(300, 4)).cumsum(axis=0))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "form",
    [
        lambda table: table,
        lambda table: table.set_axis(pd.date_range("2020", periods=300)),
        lambda table: table.set_axis([f"day {i}" for i in range(300)]),
        lambda table: table.assign(day=pd.date_range("2020", periods=300)),
        lambda table: table * 1e-3 + 1e9,
        lambda table: blank(table, 0.2, 1),
        lambda table: table[::-1],
    ],
    ids=["row numbers", "dates", "labels", "a column of dates", "offset", "gaps", "newest first"],
)
def test_unrelated_random_walks_get_a_warning(form, seed):
    with pytest.warns(UserWarning, match="change slowly") as caught:
        RegressionSearch().fit(form(walks(seed)))
    assert caught[0].filename == __file__


def test_a_shared_trend_gets_a_warning_under_weights_too():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 3)) + np.arange(300)[:, None] / 25)
    with pytest.warns(UserWarning, match="change slowly"):
        RegressionSearch().fit(table, sample_weight=rng.uniform(0.5, 1.5, 300))


@pytest.mark.parametrize("noise", [0.01, 0.5, 1])
@pytest.mark.parametrize("key", ["x", "y", "z"])
def test_sorted_independent_rows_get_none(key, noise):
    x, first, second = np.random.default_rng(0).normal(size=(3, 500))
    table = pd.DataFrame({"x": x, "y": x + noise * first, "z": x + noise * second})
    table = table.assign(grown=np.exp(x)).sort_values(key, ignore_index=True)
    assert RegressionSearch().fit(table).causal_graph_.edges


def test_shuffled_grouped_and_tied_series_get_none():
    RegressionSearch().fit(walks(0).sample(frac=1, random_state=0, ignore_index=True))
    iris = load_iris(as_frame=True).frame.astype({"target": "category"})
    RegressionSearch().fit(iris)
    tied = walks(0)[[0]].assign(near=lambda t: t[0] + np.random.default_rng(1).normal(size=300))
    assert RegressionSearch().fit(tied).causal_graph_.edges


def test_unrelated_running_totals_get_a_warning_though_they_are_sorted():
    totals = pd.DataFrame(np.random.default_rng(0).exponential(size=(300, 2)).cumsum(axis=0))
    with pytest.warns(UserWarning, match="change slowly"):
        RegressionSearch().fit(totals)
