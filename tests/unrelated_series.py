"""Ways in which unrelated series can seem linked, for the tests and the benchmarks.

Each function draws series "a", "b" and so on. With a `link` other than 0, "a" drives "b" with that
slope. Arrays have the shape (n_runs, n_steps, n_series).
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from tests.simulated_series import TRAPS

STEPS = np.arange(200)[:, None]


def with_memory(shocks, link, root=0.5):
    values = lfilter([1], [1, -root], shocks, axis=1)
    values[..., 1] += lfilter([0, link], [1, -root], values[..., 0], axis=1)
    return values


def table(values):
    """Return one run as it is, and several with the index levels "run" and "step"."""
    n_runs, n_steps, n_series = values.shape
    frame = pd.DataFrame(values.reshape(-1, n_series), columns=list("abcdef")[:n_series])
    if n_runs > 1:
        frame.index = pd.MultiIndex.from_product(
            [range(n_runs), range(n_steps)], names=["run", "step"]
        )
    return frame


def noise(rng):
    return rng.normal(size=(1, 200, 4))


def correlated(rng, shape, share):
    common = rng.normal(size=(*shape[:2], 1))
    return (1 - share) ** 0.5 * rng.normal(size=shape) + share**0.5 * common


def with_levels(rng, values):
    return table(values + rng.normal(0, 3, (len(values), 1, values.shape[2])))


def plain(rng, link):
    return table(with_memory(noise(rng), link))


def one_shift(rng, link):
    return plain(rng, link) + 3 * (rng.integers(40, 160) <= STEPS)


def two_shifts(rng, link):
    dates = rng.integers(30, 90), rng.integers(110, 170)
    return plain(rng, link) + sum(rng.choice([-3, 3]) * (date <= STEPS) for date in dates)


def shift_in_a_system(rng, link):
    """Here "c" always drives "d"."""
    pairs = with_memory(rng.normal(size=(1, 200, 2)), link), with_memory(noise(rng)[..., :2], 0.5)
    return table(np.dstack(pairs) + 3 * (rng.integers(40, 160) <= STEPS))


def in_months(name):
    def draw(rng, link):
        values = TRAPS[name](with_memory(noise(rng), link), STEPS)
        return table(values).set_axis(pd.period_range("1980-01", periods=200, freq="M"))

    return draw


def outlying_dates(rng, link):
    return plain(rng, link) + 8 * np.isin(STEPS, rng.choice(200, 4))


def shared_garch(rng, link):
    shocks = noise(rng)
    variance = 1
    for step in shocks[0]:
        step *= variance**0.5
        variance = 0.05 + 0.35 * (step**2).mean() + 0.6 * variance
    return table(with_memory(shocks, link))


def break_in_variance(rng, link):
    return table(with_memory(noise(rng) * np.where(rng.integers(40, 160) <= STEPS, 1, 4), link))


def walks(rng, link):
    return table(with_memory(noise(rng), link, root=0).cumsum(axis=1))


def twice_integrated(rng, link):
    return walks(rng, link).cumsum()


def noisy_walks(rng, link):
    steps = with_memory(correlated(rng, (1, 200, 4), 0.5), link, root=0)
    return table(steps.cumsum(axis=1) + noise(rng))


def seen_quarterly(name):
    def draw(rng, link):
        data = table(with_memory(rng.normal(size=(1, 600, 3)), link, root=0.8))
        return data.assign(**{name: data[name][::3]})

    return draw


def weekly_flags(rng, link):
    days = pd.date_range("2020-01-06", periods=700)
    is_weekend = (days.day_of_week >= 5)[:, None]
    flags = table(with_memory(rng.normal(size=(1, 700, 3)), link)) + 2.5 * is_weekend > 1.25
    return flags.set_axis(days)


def unequal_loadings(rng, link):
    shock = rng.normal(1, 1, (30, 1, 1)) * rng.normal(size=(30, 1))
    return table(with_memory(rng.normal(size=(30, 30, 3)), link) + shock)


def regional_walks(rng, link):
    by_region = correlated(rng, (5, 20, 3), 0.5).repeat(8, axis=0)
    steps = with_memory(rng.normal(size=(40, 20, 3)), link, root=0)
    return with_levels(rng, (steps + with_memory(by_region, 0)).cumsum(axis=1))


def short_panel(rng, link):
    shocks = correlated(rng, (800, 10, 3), 0.7)
    values = with_memory(shocks, link, root=0).cumsum(axis=1)
    values[..., 2] = with_memory(shocks, 0, root=0.3)[..., 2]
    return with_levels(rng, values)


def short_stationary_panel(rng, link):
    return with_levels(rng, with_memory(rng.normal(size=(500, 30, 3)), link)[:, 20:])


def ordinary_panel(rng, link):
    return with_levels(rng, with_memory(rng.normal(size=(30, 40, 3)), link)[:, 20:])


def correlated_panel(rng, link):
    return with_levels(rng, with_memory(correlated(rng, (30, 40, 3), 0.3), link)[:, 20:])


def panel_of_walks(rng, link):
    return with_levels(rng, with_memory(rng.normal(size=(30, 20, 3)), link, root=0).cumsum(axis=1))


# Each comes with a link that a good test finds in most samples, but not in all.
NULLS = {
    "Plain autoregressions": (plain, 0.25),
    "A shared trend": (in_months("a shared trend"), 0.25),
    "A shared season": (in_months("a shared season"), 0.25),
    "One shared shift": (one_shift, 0.25),
    "Two shared shifts": (two_shifts, 0.25),
    "A true link and a shift": (shift_in_a_system, 0.25),
    "Shared outlying dates": (outlying_dates, 0.25),
    "Shared GARCH": (shared_garch, 0.25),
    "A break in variance": (break_in_variance, 0.25),
    "Random walks": (walks, 0.3),
    "Twice integrated": (twice_integrated, 0.3),
    "Correlated walks with measurement noise": (noisy_walks, 0.5),
    "A sparse cause": (seen_quarterly("a"), 1.0),
    "A sparse effect": (seen_quarterly("b"), 0.2),
    "Flags that follow the week": (weekly_flags, 0.3),
    "Panel, unequal loadings on a shock": (unequal_loadings, 0.12),
    "Panel of walks, shocks by region": (regional_walks, 0.15),
    "Short panel of walks, correlated shocks": (short_panel, 0.1),
    "Short stationary panel": (short_stationary_panel, 0.3),
    "Ordinary panel, stationary": (ordinary_panel, 0.12),
    "Ordinary panel, correlated shocks": (correlated_panel, 0.17),
    "Ordinary panel, integrated": (panel_of_walks, 0.15),
}

# These mislead only where there is a link, by making its reverse.
REVERSED = {"A sparse cause", "A sparse effect", "Short stationary panel"}
