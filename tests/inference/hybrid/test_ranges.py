"""Sets and ranges in hybrid networks, against closed forms and against rejection sampling."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import kstest, logistic, norm, truncnorm

import pgmpy_local as pl
from pgmpy_local.inference.densities import log_densities
from pgmpy_local.model.hybrid import Bound, ShapedNoise, Warp
from tests.hybrid.builders import continuous, formula, network, nominal, plain, regression
from tests.inference.hybrid.networks import NAMES, closed_form, conditional_gaussian
from tests.inference.hybrid.test_rough_laws import thresholded


def over(low):
    return pd.Interval(low, np.inf, closed="neither")


def under(high):
    return pd.Interval(-np.inf, high, closed="neither")


def row_of(evidence, n_rows=1):
    return pd.DataFrame([evidence] * n_rows)


def holds(column, cell):
    """Say which values of a column are in a cell."""
    if isinstance(cell, set):
        return np.any([holds(column, member) for member in cell], axis=0)
    if not isinstance(cell, pd.Interval):
        return column == cell
    above = column >= cell.left if cell.closed_left else column > cell.left
    return above & (column <= cell.right if cell.closed_right else column < cell.right)


def chain():
    """Three standard normal numbers, of which each has a correlation of 0.8 with the last."""
    x = regression(continuous("x"))
    y = regression(continuous("y"), [x], [(0, [0.8], 0.6)])
    return network(x, y, regression(continuous("z"), [y], [(0, [0.8], 0.6)]))


def sums():
    a = regression(continuous("a", 0), leaves=[(20, [], 6)], bounds=[Bound(False, 0)])
    b = regression(continuous("b", 0), [a], [(5, [0.5], 4)])
    c = regression(continuous("c", 0), leaves=[(10, [], 3)])
    total = formula(continuous("total", 0), [a, b], [1, 1])
    rest = formula(continuous("rest", 0), [total, c], [1, -1])
    ratio = formula(continuous("ratio", resolution=1e-6), [b, c], [1, -1], is_product=True)
    return network(a, b, c, total, rest, ratio)


def spiked():
    # The responses from 0 to 1 all give 0.
    warp = Warp(np.array([-1, -5e-10, 5e-10, 1]), np.array([-1.0, 0, 1, 2]))
    x = regression(continuous("x", spikes=np.zeros(1)), warp=warp)
    y = regression(continuous("y", log_shift=0.0), [x], [(0, [0.5], 0.5)])
    z = regression(continuous("z"), [y], [(0.3, [1], 1)], bounds=[Bound(False, 0)])
    return network(x, y, z)


@cache
def many_rows(build):
    return pl.sample(build(), 300_000, random_state=0)


CASES = [
    (conditional_gaussian, {"kind": {"q", "r"}}),
    (conditional_gaussian, {"kind": {"p", "r"}, "d": over(4)}),
    (conditional_gaussian, {"a": pd.Interval(0, 1), "b": under(0), "c": over(0.5), "d": over(2)}),
    (conditional_gaussian, {"b": {under(-1.5), over(2.5)}, "d": under(3)}),
    (thresholded, {"grade": {0, 2}, "flag": True}),
    (thresholded, {"grade": over(0), "x": pd.Interval(-1, 1)}),
    (sums, {"total": over(55)}),
    (sums, {"rest": under(5), "a": range(5, 15)}),
    (sums, {"total": 40, "a": over(25)}),
    (sums, {"total": {20, 50}, "c": 10}),
    (sums, {"ratio": under(0.8), "c": over(0)}),
    (spiked, {"x": over(0)}),
    (spiked, {"x": pd.Interval(0, 1, closed="left"), "y": under(1)}),
    (spiked, {"z": over(0), "y": under(0.5)}),
    (spiked, {"z": pd.Interval(0, 0.2, closed="both")}),
]


@pytest.mark.parametrize(("build", "evidence"), CASES)
def test_every_query_agrees_with_rejection(build, evidence):
    model = build()
    rows = many_rows(build)
    kept = rows[np.all([holds(rows[n], as_set(cell)) for n, cell in evidence.items()], axis=0)]
    row = row_of(evidence)
    total = pl.log_likelihood(model, row).item()
    assert total == pytest.approx(np.log(len(kept) / len(rows)), abs=0.1)
    assert pl.log_likelihood(model, row, by_node=True).sum(axis=1).item() == pytest.approx(total)

    sampled = pl.sample(model, 2_000, evidence, random_state=0)
    blanks = row_of(evidence, 400).reindex(columns=rows.columns)
    drawn = pl.impute(model, blanks, method="draw", random_state=0)
    best = pl.impute(model, blanks[:1])
    for name, cell in evidence.items():
        assert all(holds(table[name], as_set(cell)).all() for table in (sampled, drawn, best))
    for name in rows.columns.drop("ratio", errors="ignore"):  # A ratio has no mean.
        truth, *found = (
            table[name] == "r" if name == "kind" else table[name].astype(float)
            for table in (kept, sampled, drawn)
        )
        for own, error in zip(found, (0.1, 0.2), strict=True):
            assert own.mean() == pytest.approx(truth.mean(), abs=error * truth.std())
        if name not in evidence and name not in ("kind", "flag"):
            mean = pl.predict_mean(model, row, name).item()
            assert mean == pytest.approx(truth.mean(), abs=0.1 * truth.std())


def as_set(cell):
    return set(cell) if isinstance(cell, range) else cell


@pytest.mark.parametrize("low", [-1, 1.5, 4, 8])
def test_a_range_however_rare(low):
    tail = truncnorm(low, np.inf)
    for name, target, slope in ("x", "z", 0.64), ("z", "x", 0.64), ("y", "x", 0.8):
        row = row_of({name: over(low)})
        std = np.sqrt(1 - slope**2 + slope**2 * tail.var())
        assert pl.log_likelihood(chain(), row).item() == pytest.approx(norm.logsf(low), abs=0.06)
        found, stds = chain().predict(row, return_std=True)
        assert found[target].item() == pytest.approx(slope * tail.mean(), abs=0.06 * std)
        assert stds[target].item() == pytest.approx(std, rel=0.08)
    drawn = pl.sample(chain(), 2_000, {"y": over(low)}, random_state=0)
    assert kstest(drawn["y"], tail.cdf).pvalue > 0.001


@pytest.mark.parametrize(("low", "high"), [(-np.inf, 0.2), (0.5, 0.6), (5, np.inf), (-9, -8)])
def test_one_range_among_precise_cells_is_integrated(low, high):
    # Given x and z, y is normal.
    std = 0.6 / np.sqrt(1.64)
    mean = 0.8 * (1.0 - 0.5) / 1.64
    truth = truncnorm((low - mean) / std, (high - mean) / std, mean, std)
    row = row_of({"x": 1.0, "y": pd.Interval(low, high), "z": -0.5})
    filled, stds = pl.impute(chain(), row, return_std=True)
    assert filled["y"].item() == pytest.approx(truth.mean(), abs=0.01 * truth.std())
    assert stds["y"].item() == pytest.approx(truth.std(), rel=0.02)
    inside = np.clip(mean, low, high)
    log_chance = norm.logpdf(inside, mean, std) - truth.logpdf(inside)
    expected = norm.logpdf(1) + norm.logpdf(-0.5, 0.64, 0.6 * np.sqrt(1.64)) + log_chance
    assert pl.log_likelihood(chain(), row).item() == pytest.approx(expected, abs=0.005)


def test_a_range_with_known_parents_is_exact():
    model = chain()
    rows = pd.DataFrame({"x": [1.0, 1.0], "y": [over(20), 0.3]})
    expected = [norm.logsf(20, 0.8, 0.6), norm.logpdf(0.3, 0.8, 0.6)]
    np.testing.assert_allclose(pl.log_likelihood(model, rows, by_node=True)["y"], expected, 1e-6)
    np.testing.assert_allclose(model.get_cpds("y").log_likelihood(rows), expected, 1e-6)
    with pytest.raises(ValueError, match=r"'y'.*a parent's set or range"):
        model.get_cpds("z").sample(rows)


def test_a_far_range_under_shaped_noise():
    model = network(regression(continuous("x"), noise=ShapedNoise()))
    drawn = pl.sample(model, 2_000, {"x": over(100)}, random_state=0)["x"]
    assert kstest(drawn - 100, "expon").pvalue > 0.001
    found = pl.log_likelihood(model, row_of({"x": over(100)})).item()
    assert found == pytest.approx(logistic.logsf(100))


def test_a_set_of_states_or_numbers_is_the_sum_of_its_members():
    model = conditional_gaussian()
    numbers = dict(zip(NAMES, [0.5, 1.0, -0.3, 2.0], strict=True))
    rows = row_of(numbers | {"kind": {"p", "r"}})
    logs = [closed_form(pd.Series(numbers | {"kind": kind}))[0] for kind in "pr"]
    assert pl.log_likelihood(model, rows).item() == pytest.approx(logsumexp(logs))

    rows = row_of(numbers | {"kind": "q", "b": {0.2, 1.1}})
    logs = [closed_form(pd.Series(numbers | {"kind": "q", "b": b}))[0] for b in (0.2, 1.1)]
    assert pl.log_likelihood(model, rows).item() == pytest.approx(logsumexp(logs), abs=1e-5)
    assert pl.impute(model, rows)["b"].item() == [0.2, 1.1][np.argmax(logs)]


def test_a_range_that_cuts_a_bin_counts_its_share():
    bins = [pd.Interval(0.0, 10.0), pd.Interval(10.0, 20.0), pd.Interval(20.0, 30.0)]
    age = plain(nominal("age", bins), [0.5, 0.3, 0.2])
    model = network(age, regression(continuous("y"), [age], [(0, [[0, 1, 2]], 1)]))
    row = row_of({"age": over(15)})
    assert pl.log_likelihood(model, row).item() == pytest.approx(np.log(0.35))
    assert model.predict(row)["y"].item() == pytest.approx(0.55 / 0.35, abs=0.02)


def test_a_row_gets_its_answer_whatever_the_others_are():
    model = conditional_gaussian()
    rows = pd.DataFrame([evidence for build, evidence in CASES[:4]] + [{"d": 3.0}, {"b": 1.0}])
    alone = [pl.predict_mean(model, rows[i : i + 1], "c").item() for i in range(len(rows))]
    np.testing.assert_allclose(pl.predict_mean(model, rows, "c"), alone, atol=1e-6)


def test_a_range_beyond_a_bound():
    model = sums()
    with pytest.raises(ValueError, match=r"impossible.*'a'"):
        pl.sample(model, 1, {"a": under(0)})
    rows = pd.DataFrame({"a": [under(0)] * 3, "b": [3, 3, None], "total": [None, over(0), 9]})
    assert (pl.log_likelihood(model, rows) == -np.inf).all()
    assert (pl.impute(model, rows)["a"] < 0).all()
    assert (pl.impute(model, rows, method="draw")["a"] < 0).all()
    assert np.isfinite(log_densities(model, rows.reindex(columns=list(model)), 100)).all()


def test_a_score_counts_sets_as_the_likelihood_does():
    model = conditional_gaussian()
    rows = pd.DataFrame([evidence for _, evidence in CASES[:4]])
    np.testing.assert_allclose(
        log_densities(model, rows, 1e7), pl.log_likelihood(model, rows), 1e-4
    )


def test_a_range_links_the_parents_of_its_node():
    x, y = regression(continuous("x")), regression(continuous("y"))
    model = network(x, y, regression(continuous("z"), [x, y], [(0, [1, 1], 0.3)]))
    ranking = pl.influence(model, "x", {"z": over(2)})
    assert set(ranking.index) == {"y", "z"}
    assert ranking.loc["y", "mutual_information"] > 0.2


def test_simulate_takes_a_range_as_evidence_and_not_as_a_setting():
    rows = chain().simulate(2_000, do={"x": 0.0}, evidence={"y": over(1)}, seed=0)
    assert rows["z"].mean() == pytest.approx(
        0.8 * truncnorm.mean(1 / 0.6, np.inf, 0, 0.6), abs=0.05
    )
    with pytest.raises(ValueError, match="'x'"):
        chain().simulate(do={"x": over(1)})
