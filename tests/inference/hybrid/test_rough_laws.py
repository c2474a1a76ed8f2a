"""Thresholds, steps, spikes, bounds and formulas, against sums and integrals written out here."""

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import cauchy, kstest, norm
from scipy.stats import logistic as logistic_law

import pgmpy_local as pl
from pgmpy_local.inference.densities import log_densities
from pgmpy_local.inference.hybrid import drawn_again
from pgmpy_local.model.hybrid import Bound, MixedNetwork, ShapedNoise, Split, Warp
from tests.hybrid.builders import (
    continuous,
    formula,
    logistic,
    network,
    nominal,
    ordered,
    regression,
)


def moments(numbers, weights):
    """Return the log of the total weight, the mean and the standard deviation."""
    total = weights.sum()
    mean = (weights * numbers).sum() / total
    return np.log(total), mean, np.sqrt((weights * (numbers - mean) ** 2).sum() / total)


def answers(model, evidence, target):
    """Return the same three from the network."""
    row = pd.DataFrame([evidence])
    filled, stds = pl.impute(model, row.assign(**{target: np.nan}), return_std=True)
    return pl.log_likelihood(model, row).item(), filled[target].item(), stds[target].item()


def thresholded():
    x = regression(continuous("x"), noise=ShapedNoise())
    leaves = [(0, [1], 0.5), (4, [-1], 0.8)]
    y = regression(continuous("y"), [x], leaves, [Split(0, 0.7, ~0, ~1)])
    flag = logistic(nominal("flag", [False, True]), [x, y], [(-1, [[[2]], [[-1]]])])
    grade = regression(ordered("grade", [0, 1, 2]), [y], [(0.5, [0.6], 0.5)])
    return network(x, y, flag, grade)


def thresholded_density(x, y):
    """The density of x and y, with the flag set and the top grade."""
    own = np.where(x <= 0.7, norm.pdf(y, x, 0.5), norm.pdf(y, 4 - x, 0.8))
    return logistic_law.pdf(x) * own * expit(2 * x - y - 1) * norm.sf(1.5, 0.5 + 0.6 * y, 0.5)


@pytest.mark.parametrize("y", [-1.0, 1.2, 3.0])
def test_one_number_under_a_threshold(y):
    def integral(power, end=30):
        return quad(lambda x: x**power * thresholded_density(x, y), -30, end, points=[0.7])[0]

    total = integral(0)
    mean = integral(1) / total
    expected = np.log(total), mean, np.sqrt(integral(2) / total - mean**2)
    evidence = {"y": y, "flag": True, "grade": 2}
    np.testing.assert_allclose(answers(thresholded(), evidence, "x"), expected, atol=2e-3)
    top = pl.predict_quantiles(thresholded(), pd.DataFrame([evidence]), "x", 0.9).iloc[0, 0]
    assert integral(0, top) / total == pytest.approx(0.9, abs=1e-3)


@pytest.mark.parametrize("decimals", [None, 2, 0])
@pytest.mark.parametrize("gap", [0, 5])
def test_the_moments_of_a_number_without_children(decimals, gap):
    """Its warp may leave a gap between two modes, and its step may be coarse."""
    warp = Warp(np.array([-1, 0, 0.01 + gap, 1 + gap]), np.array([-1, 0, 0.01, 1.0]))
    x = regression(continuous("x"))
    y = regression(
        continuous("y", decimals), [x], [(0, [1], 0.7)], warp=warp, bounds=[Bound(False, -1.0)]
    )
    rows = pd.DataFrame({"x": np.linspace(-1.5, 2, 40)})
    means, stds = network(x, y).predict(rows, return_std=True)

    responses = rows.to_numpy() + 0.7 * norm.ppf((np.arange(50_000) + 0.5) / 50_000)
    numbers = np.maximum(responses + gap * (responses / 0.01).clip(0, 1), -1)
    if decimals is not None:
        numbers = numbers.round(decimals)
    expected = numbers.std(axis=1)
    assert (np.abs(means["y"] - numbers.mean(axis=1)) < 0.002 * expected).all()
    np.testing.assert_allclose(stds["y"], expected, rtol=0.002)


def test_two_numbers_under_a_threshold():
    x, y = np.meshgrid(*[np.arange(-12, 12, 0.02) + 0.01] * 2)
    weights = thresholded_density(x, y) * 0.02**2
    row = pd.DataFrame([{"flag": True, "grade": 2}])
    means = thresholded().predict(row)
    drawn = pl.sample(thresholded(), 4_000, row.iloc[0], random_state=0)
    for name, grid in ("x", x), ("y", y):
        log_total, mean, std = moments(grid, weights)
        assert means[name].item() == pytest.approx(mean, abs=std / 16)
        assert drawn[name].mean() == pytest.approx(mean, abs=std / 16)
    assert pl.log_likelihood(thresholded(), row).item() == pytest.approx(log_total, abs=1 / 16)


@pytest.mark.parametrize("spread", [0.4, 3, 300])
@pytest.mark.parametrize("noise", [0.01, 2, 100])
def test_whole_numbers_that_are_clipped_at_zero(spread, noise):
    count = regression(continuous("n", 0), leaves=[(1, [], spread)], bounds=[Bound(False, 0)])
    model = network(count, regression(continuous("y"), [count], [(0, [1], noise)]))
    counts = np.arange(5_000)
    prior = np.diff(norm.cdf(counts + 0.5, 1, spread), prepend=0)
    weights = prior * norm.pdf(2.01, counts, noise)
    log_total, mean, std = moments(counts, weights)
    row = pd.DataFrame({"y": [2.01]})
    found = [frame["n"].item() for frame in model.predict(row, return_std=True)]
    np.testing.assert_allclose(found, [mean, std], atol=2e-3 * std + 1e-6)
    assert pl.log_likelihood(model, row).item() == pytest.approx(log_total, abs=2e-3)
    shares = [0.1, 0.6, 0.9]
    quantiles = (weights.cumsum() / weights.sum()).searchsorted(shares)
    assert pl.predict_quantiles(model, row, "n", shares).iloc[0].tolist() == quantiles.tolist()


def test_a_spike_without_a_step():
    # The responses from 0 to 1 all give 0, and those above are 1 more than their numbers.
    warp = Warp(np.array([-1, -5e-10, 5e-10, 1]), np.array([-1.0, 0, 1, 2]))
    x = regression(continuous("x", spikes=np.zeros(1)), warp=warp)
    model = network(x, regression(continuous("y"), [x], [(0, [1], 1)]))
    grid = np.arange(-9, 9, 1e-3) + 5e-4
    prior = np.append(norm.pdf(grid + (grid > 0)) * 1e-3, norm.cdf(1) - 0.5)
    grid = np.append(grid, 0)
    weights = prior * norm.pdf(0.8, grid)
    np.testing.assert_allclose(answers(model, {"y": 0.8}, "x"), moments(grid, weights), atol=1e-3)
    drawn = pl.sample(model, 10_000, {"y": 0.8}, random_state=0)["x"]
    assert (drawn == 0).mean() == pytest.approx(weights[-1] / weights.sum(), abs=0.015)


def test_a_mean_on_a_log_scale():
    model = network(regression(continuous("x", log_shift=0.0), leaves=[(1, [], 1)]))
    row = pd.DataFrame(index=[0])
    assert model.predict(row)["x"].item() == pytest.approx(np.exp(1.5), rel=3e-3)
    quantiles = pl.predict_quantiles(model, row, "x", [0.001, 0.7]).iloc[0]
    np.testing.assert_allclose(quantiles, np.exp(1 + norm.ppf([0.001, 0.7])), rtol=1e-12)


def totals(decimals=None):
    a = regression(continuous("a", decimals), leaves=[(10, [], 2)])
    b = regression(continuous("b", decimals), leaves=[(5, [], 1)])
    c = regression(continuous("c", decimals), leaves=[(0, [], 2)])
    return network(a, b, c, formula(continuous("total", decimals), [a, b, c], [1, 1, -1]))


@pytest.mark.parametrize("decimals", [None, 2])
def test_a_total_pins_its_last_term(decimals):
    model = totals(decimals)
    rows = pl.sample(model, 20, random_state=0)
    for name in rows:
        gappy = rows.assign(**{name: np.nan})
        np.testing.assert_allclose(pl.impute(model, gappy), rows, atol=1e-8)
        logs = pl.log_likelihood(model, gappy)
        np.testing.assert_allclose(logs, pl.log_likelihood(model, rows), atol=1e-4)


@pytest.mark.parametrize("decimals", [None, 2])
def test_a_total_is_shared_out_among_its_terms(decimals):
    model = totals(decimals)
    row = pd.DataFrame({"a": np.nan, "b": np.nan, "c": np.nan, "total": [24.0]})
    filled = pl.impute(model, row).iloc[0]
    np.testing.assert_allclose(filled, [14, 6, -4, 24], atol=0.15)
    assert filled["a"] + filled["b"] - filled["c"] == pytest.approx(24, abs=1e-8)
    assert pl.log_likelihood(model, row).item() == pytest.approx(norm.logpdf(24, 15, 3), abs=0.03)
    drawn = pl.sample(model, 3_000, {"total": 24}, random_state=0)
    np.testing.assert_allclose(drawn["a"] + drawn["b"] - drawn["c"], 24, atol=1e-8)
    assert kstest(drawn["b"], norm(6, np.sqrt(8 / 9)).cdf).pvalue > 0.001


@pytest.mark.parametrize("decimals", [None, 2])
def test_formulas_that_pin_gaps_together(decimals):
    a, b, c, total = totals(decimals).cpds
    difference = formula(continuous("difference", decimals), [a, b], [1, -1])
    model = network(a, b, c, total, difference)
    row = pd.DataFrame({"c": [1.0], "total": 17.0, "difference": 4.5})
    np.testing.assert_allclose(model.predict(row), [[11.25, 6.75]], atol=1e-2)


@pytest.mark.parametrize("decimals", [None, 2])
def test_a_total_pins_a_term_through_a_subtotal(decimals):
    a, b, c, _ = totals(decimals).cpds
    subtotal = formula(continuous("subtotal", decimals), [a, b], [1, 1])
    model = network(
        a, b, c, subtotal, formula(continuous("total", decimals), [subtotal, c], [1, 1])
    )
    row = pd.DataFrame({"b": [5.0], "c": 1.0, "total": 17.25})
    np.testing.assert_allclose(model.predict(row), [[11.25, 16.25]], atol=1e-6)
    expected = norm.logpdf([11.25, 5, 1], [10, 5, 0], [2, 1, 2]).sum()
    assert pl.log_likelihood(model, row).item() == pytest.approx(expected, abs=0.05)


def test_a_product_with_two_unknown_factors():
    price = regression(continuous("price", log_shift=0.0), leaves=[(1, [], 0.3)])
    size = regression(continuous("size", log_shift=0.0), leaves=[(2, [], 0.4)])
    model = network(price, size, formula(continuous("ratio"), [price, size], [1, -1], 1, True))
    row = pd.DataFrame({"ratio": [1.0]})
    mean, variance = 1 + 0.09 / 0.25, 0.09 * 0.16 / 0.25
    np.testing.assert_allclose(model.predict(row), np.exp(mean + variance / 2), rtol=0.01)
    assert pl.log_likelihood(model, row).item() == pytest.approx(norm.logpdf(0, -1, 0.5), abs=0.03)


def bills(decimals=None):
    """Nobody pays more than the bill, and many pay just that."""
    size = regression(continuous("size"))
    bill = regression(continuous("bill", decimals), [size], [(100, [6], 8)])
    cap = Bound(True, 0, ((0, 1.0),))
    paid = regression(continuous("paid", decimals), [bill], [(20, [0.8], 5)], bounds=[cap])
    return network(size, bill, paid)


@pytest.mark.parametrize("decimals", [None, 2])
@pytest.mark.parametrize("size", [0.0, np.nan])
def test_a_child_may_lie_on_its_bound(decimals, size):
    std = 10 if np.isnan(size) else 8
    grid = np.append(95, np.arange(95, 200, 1e-3) + 5e-4)
    chances = np.where(grid > 95, norm.pdf(95, 20 + 0.8 * grid, 5) * 1e-3, norm.sf(95, 96, 5))
    weights = norm.pdf(grid, 100, std) * chances
    evidence = {"size": size, "paid": 95.0}
    log_total, mean, spread = moments(grid, weights)
    log_total += np.nan_to_num(norm.logpdf(size))
    found = answers(bills(decimals), evidence, "bill")
    tolerance = 0.06 if np.isnan(size) else 0.002
    np.testing.assert_allclose(found, [log_total, mean, spread], atol=tolerance * spread)
    drawn = pl.sample(bills(decimals), 5_000, evidence, random_state=0)["bill"]
    assert drawn.min() > 95 - 1e-8
    assert (drawn < 95 + 1e-8).mean() == pytest.approx(weights[0] / weights.sum(), abs=0.025)


@pytest.mark.parametrize("model", [bills(), bills(2), totals(), totals(1), thresholded()])
def test_a_move_keeps_rows_distributed_as_the_network(model):
    mixed = MixedNetwork.of(model)
    rng = np.random.default_rng(0)
    before, fresh = (pl.sample(model, 3_000, random_state=rng).to_numpy(float).T for _ in range(2))
    gaps = rng.random(before.shape) < 0.6
    numbers = before
    for _ in range(4):
        numbers = drawn_again(mixed, numbers, gaps, rng)
    assert (numbers == before)[~gaps].all()
    assert (numbers != before)[gaps].mean() > 0.5
    logs = [pl.log_likelihood(model, pd.DataFrame(n.T, columns=[*model])) for n in (numbers, fresh)]
    for moved, reference in zip([*numbers, logs[0]], [*fresh, logs[1]], strict=True):
        assert kstest(moved, reference).pvalue > 0.001


def test_a_row_beyond_a_bound_is_still_answered():
    x = regression(continuous("x"))
    y = regression(continuous("y"), [x], [(0, [1], 0.5)], bounds=[Bound(True, 1.5)])
    model = network(x, y)
    rows = pd.DataFrame({"y": [1.5, 1.6]})
    on, beyond = model.predict(rows)["x"]
    assert on > 1
    assert beyond == pytest.approx(on, abs=1e-5)
    for table in rows.assign(x=np.nan), rows.assign(x=1.0):
        on, beyond = pl.log_likelihood(model, table)
        assert beyond == -np.inf
        # Among 99 rows, a cell is a stray once in 200.
        strays = cauchy.logpdf(rows["y"]) - np.log(200)
        if table["x"].notna().all():
            x_alone = np.logaddexp(norm.logpdf(1) + np.log(0.995), cauchy.logpdf(1) - np.log(200))
            strays += x_alone
        assert log_densities(model, table, 99)[1] == pytest.approx(strays[1])
        assert log_densities(model, table, 99)[0] == pytest.approx(on, abs=0.02)
    with pytest.raises(ValueError, match="rules out the value of 'y'"):
        pl.sample(model, 1, {"y": 1.6})


def test_a_formula_that_cannot_hold_comes_as_near_as_it_can():
    a = regression(continuous("a", 1), leaves=[(10, [], 4)], bounds=[Bound(False, 0)])
    b = regression(continuous("b", 1))
    model = network(a, b, formula(continuous("total", 1), [a, b], [1, 1]))
    rows = pd.DataFrame({"b": [1.0], "total": 0.9})
    assert 0 <= model.predict(rows)["a"].item() < 0.5
    assert pl.log_likelihood(model, rows).item() == -np.inf
    assert np.isfinite(log_densities(model, rows.assign(a=np.nan), 99)).all()
    assert np.isfinite(log_densities(model, rows.assign(a=3.0), 99)).all()
