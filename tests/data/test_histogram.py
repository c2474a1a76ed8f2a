import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from pgmpy_local.data.histogram import Histogram

DRAWS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.lognormal(0, 2, n),
    "two groups": lambda rng, n: rng.normal(size=n) + 50 * (rng.random(n) < 0.1),
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.2),
    "counts": lambda rng, n: rng.poisson(20, n).astype(float),
    "cents": lambda rng, n: rng.gamma(2, 1, n).round(2),
}


@pytest.mark.parametrize("kind", DRAWS)
def test_quantiles_are_those_of_the_numbers(kind):
    numbers = DRAWS[kind](np.random.default_rng(0), 4_000)
    histogram = Histogram.of(numbers)
    found = histogram.quantiles((np.arange(4_000) + 0.5) / 4_000)
    assert stats.ks_2samp(found, numbers, method="asymp").statistic < 0.015
    assert numbers.min() <= found.min()
    assert found.max() <= numbers.max()
    assert np.mean(found == 0) == pytest.approx(np.mean(numbers == 0), abs=0.002)
    if kind in ("counts", "cents"):
        assert (found.round(2 * (kind == "cents")) == found).all()


@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.parametrize("closed", ["left", "right", "both", "neither"])
@pytest.mark.parametrize("ends", [(-np.inf, 0), (0, 1.005), (15, 18), (1e9, np.inf), (3.2, 3.3)])
def test_numbers_lie_within_their_bin(kind, closed, ends):
    histogram = Histogram.of(DRAWS[kind](np.random.default_rng(0), 500))
    interval = pd.Interval(*ends, closed)
    numbers = histogram.within(interval).quantiles([1e-12, 0.3, 0.5, 1])
    assert all(np.isfinite(number) and number in interval for number in numbers)


@pytest.mark.parametrize("ends", [(-3, 0.3), (0.3, 9), (7, 9)])
def test_the_density_within_a_bin_integrates_to_one(ends):
    histogram, grid = (
        Histogram.of(np.random.default_rng(0).normal(size=300)),
        np.linspace(*ends, 10**5),
    )
    densities = np.exp(histogram.log_densities(grid, pd.Interval(*ends)))
    assert integrate.trapezoid(densities, grid) == pytest.approx(1, abs=1e-3)


def test_whole_numbers_have_probabilities():
    histogram = Histogram.of(DRAWS["counts"](np.random.default_rng(0), 3_000))
    logs = histogram.log_densities(np.arange(16.0, 26), pd.Interval(15, 25.5))
    assert np.exp(logs).sum() == pytest.approx(1, abs=1e-3)


def test_weights_are_copies():
    rng = np.random.default_rng(0)
    numbers, weights = rng.normal(size=200), rng.integers(1, 9, 200)
    assert Histogram.of(numbers, weights.astype(float)) == Histogram.of(numbers.repeat(weights))


def test_multiples_share_the_probability_of_the_numbers_between_them():
    histogram = Histogram.of(25 * DRAWS["counts"](np.random.default_rng(0), 3_000))
    chances = np.exp(histogram.log_densities(np.arange(400.0, 626), pd.Interval(375, 625)))
    assert chances[::25].sum() == pytest.approx(1, abs=1e-3)
    assert chances.sum() == pytest.approx(1, abs=1e-3)
