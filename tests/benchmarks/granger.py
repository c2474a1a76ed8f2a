"""GrangerSearch on simulated and public series, beside tigramite's PCMCI and statsmodels' VAR.

PGMPY_LOCAL_DATA=... uv run --group benchmarks python -m tests.benchmarks.granger [part ...]
"""

import sys
import tracemalloc
import warnings
from functools import cache
from itertools import compress

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, gmean
from statsmodels.api import OLS, add_constant
from statsmodels.tsa.api import VAR
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

from pgmpy_local import GrangerSearch
from tests.benchmarks.timing import timed
from tests.examples import public_table
from tests.simulated_series import f1, simulate_system
from tests.unrelated_series import NULLS, REVERSED, shift_in_a_system, table

MISSING = 1e9
PAPER = {"method": "pairwise", "test": "classical", "correction": None}


def ours(data, options=None):
    return set(GrangerSearch(show_progress=False, **options or {}).fit(data).summary_graph_.edges)


def pcmci(runs, n_lags):
    """Run PCMCI with partial correlations and Benjamini and Hochberg's correction."""
    # Rows of missing values keep the runs apart. That is much faster than a data set for each.
    padded = [np.pad(run, [(1, 0), (0, 0)], constant_values=MISSING) for run in runs]
    if len(runs) == 1:
        frame = DataFrame(runs[0].to_numpy())
    else:
        frame = DataFrame(np.vstack(padded), missing_flag=MISSING)
    graph = PCMCI(frame, ParCorr()).run_pcmci(
        tau_min=1, tau_max=n_lags, pc_alpha=0.05, alpha_level=0.05, fdr_method="fdr_bh"
    )["graph"]
    names = runs[0].columns
    return {(names[a], names[b]) for a, b, _ in np.argwhere(graph == "-->") if a != b}


def simulated():
    print(
        "| Series | Kind | F1, default | F1, stepwise | F1, the paper's test "
        "| F1, PCMCI | Our time | PCMCI's time | Speed-up | With `model_` |"
    )
    print("|---" * 10 + "|")
    for n_series, n_samples in (10, 50), (30, 5):
        for integrated in False, True:
            rows = []
            for seed in range(n_samples):
                data, truth = simulate_system(n_series, 500, seed, integrated=integrated)
                n_lags = 3 + integrated  # The true order, which our default has to find.
                others = [ours(data, o) for o in ({"method": "stepwise"}, PAPER | {"lags": n_lags})]
                search, seconds = timed(GrangerSearch(show_progress=False).fit, data)
                _, more_seconds = timed(getattr, search, "model_")
                peer, peer_seconds = timed(pcmci, [data], n_lags)
                scores = [f1(x, truth) for x in (search.summary_graph_.edges, *others, peer)]
                rows.append([*scores, seconds, seconds + more_seconds, peer_seconds])
            scores = np.mean(rows, axis=0)[:-3]
            # A kernel is compiled once it has had enough work, which may be in any one fit.
            seconds, with_model, peer_seconds = np.median(rows, axis=0)[-3:]
            print(
                f"| {n_series} | {'integrated' if integrated else 'stationary'} | "
                + " | ".join(f"{score:.3f}" for score in scores)
                + f" | {seconds:.3f} s | {peer_seconds:.1f} s | {peer_seconds / seconds:.0f}"
                + f" | {peer_seconds / with_model:.0f} |",
                flush=True,
            )


def with_link(values, link):
    """Let the changes of the first of some real series drive those of the second."""
    spreads = np.diff(values, axis=1).std(axis=1, keepdims=True)
    driven = values[:, 1:].copy()
    driven[..., 1] += link * values[:, :-1, 0] * spreads[..., 1] / spreads[..., 0]
    return table(driven)


@cache
def real_series():
    names = "canada", "lutkepohl_e1", "elecdaily"
    tables = [public_table(name, "series", index_col=0) for name in names]
    return [own.drop(columns="WorkDay", errors="ignore") for own in [*tables, daily_weather()]]


def real_windows(rng, link):
    """Take 70 steps of one column from each of four public data sets."""
    columns = []
    for place in rng.permutation(4):
        column = rng.choice(real_series()[place].to_numpy().T)
        columns.append(column[rng.integers(len(column) - 70) :][:71])
    return with_link(np.column_stack(columns)[None], link)


def shuffled_states(rng, link):
    """Take the logarithms of four of Produc's series, each from another state."""
    states = public_table("produc", "series", index_col=["state", "year"])
    columns = np.log(states[["gsp", "emp", "pc", "pcap"]].to_numpy().T.reshape(4, 48, -1))
    return with_link(np.dstack([rng.permutation(own) for own in rng.permutation(columns)]), link)


def as_numbers(data):
    """Give the peers carried values, and panels without the means of their runs and steps."""
    data = data.ffill().astype(float)
    if data.index.nlevels == 1:
        return [data]
    for level in "run", "step":
        data = data - data.groupby(level).transform("mean")
    return [run for _, run in data.groupby("run")]


def by_default(data):
    return ours(data, {"groups": "run"} if data.index.nlevels > 1 else None)


def by_statsmodels(data):
    """Make the F tests of `VAR.test_causality` on two lags, none of which crosses a run."""
    values = np.array(as_numbers(data))
    n_series = values.shape[2]
    present = values[:, 2:].reshape(-1, n_series)
    past = np.dstack([values[:, 1:-1], values[:, :-2]]).reshape(len(present), -1)
    p_values = {}
    for effect, name in enumerate(data):
        result = OLS(present[:, effect], add_constant(past, prepend=False)).fit()
        for cause in set(range(n_series)) - {effect}:
            lags = np.eye(2 * n_series + 1)[[cause, cause + n_series]]
            p_values[data.columns[cause], name] = result.f_test(lags).pvalue
    return set(compress(p_values, false_discovery_control([*p_values.values()]) <= 0.05))


def by_pcmci(data):
    return pcmci(as_numbers(data), 2)


def false_links():
    print("\n| Series | Default | statsmodels | PCMCI |\n" + "|---" * 4 + "|")
    real = {"Real series": (real_windows, 0.5), "Real panel": (shuffled_states, 0.2)}
    for name, (draw, link) in (NULLS | real).items():
        true = {("c", "d")} if draw is shift_in_a_system else set()
        null_link = 0
        if name in REVERSED:
            true = {("a", "b")}
            null_link = link
        cells = []
        for learner, n_samples in (by_default, 300), (by_statsmodels, 100), (by_pcmci, 40):
            rngs = [np.random.default_rng([2, seed]) for seed in range(n_samples)]
            false = [bool(learner(draw(rng, null_link)) - true) for rng in rngs]
            found = [("a", "b") in learner(draw(rng, link)) for rng in rngs[: n_samples // 2]]
            cells.append(f"{np.mean(false):.0%} / {np.mean(found):.0%}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def large():
    print("\n| 200 series of 5,000 rows | F1 | Time | Peak memory |\n|---|---|---|---|")
    for kind in "stationary", "integrated":
        data, truth = simulate_system(200, 5_000, seed=0, integrated=kind == "integrated")
        found, seconds = timed(ours, data)
        tracemalloc.start()
        ours(data)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {kind} | {f1(found, truth):.3f} | {seconds:.1f} s | {peak / 1e6:.0f} MB |")


def sizes():
    """Time the first call of each method, on inputs that are large in different ways."""
    many = simulate_system(100, 1_000, seed=0)[0]
    long = simulate_system(5, 35_000, seed=0)[0]
    hours = np.arange(len(long))[:, None]
    cycles = np.sin(hours * np.pi / 12) + np.sin(hours * np.pi / 4_383) + (hours // 24 % 7 > 4)
    hourly = (long + cycles).set_axis(pd.date_range("2020", periods=len(long), freq="h"))
    panel = table(long.to_numpy()[:20_000, :4].reshape(1_000, 20, 4))
    cases = {
        "100 series of 1,000 steps": (many, {}),
        "The same, integrated": (many.cumsum(), {}),
        "5 series of 35,000 hours": (hourly, {}),
        "The same, nominal": (hourly, {"bins": 3}),
        "4 series in 1,000 runs of 20 steps": (panel, {"groups": "run"}),
    }
    print("\n| Data | `fit` | `forecast(12)` | `impulse_response(12)` |\n" + "|---" * 4 + "|")
    for name, (data, options) in cases.items():
        search, seconds = timed(GrangerSearch(show_progress=False, **options).fit, data)
        forecast = f"{timed(search.forecast, 12)[1]:.2f} s"
        responses = "" if "bins" in options else f"{timed(search.impulse_response, 12)[1]:.2f} s"
        print(f"| {name} | {seconds:.2f} s | {forecast} | {responses} |", flush=True)


def public():
    print("\n| Data | Learner | Links found | True links found | F1 |\n" + "|---" * 5 + "|")
    for name in "fmri_feedback1", "gnw_yeast10":
        data = public_table(name, "series")
        data = data.set_index("Time") if "Time" in data else data
        edges = public_table(f"{name}_edges", "series").itertuples(index=False, name=None)
        truth = {(cause, effect) for cause, effect in edges if cause != effect}
        n_lags = GrangerSearch(groups="run", show_progress=False).fit(data).lags_
        runs = [run.drop(columns="run") for _, run in data.groupby("run")]
        for learner, found in {
            "default": ours(data, {"groups": "run"}),
            "stepwise": ours(data, {"groups": "run", "method": "stepwise"}),
            "the paper's": ours(data, PAPER | {"groups": "run", "lags": n_lags}),
            "PCMCI": pcmci(runs, n_lags),
        }.items():
            counts = f"{len(found)} | {len(found & truth)} of {len(truth)}"
            print(f"| {name} | {learner} | {counts} | {f1(found, truth):.2f} |")


def daily_weather():
    hours = public_table("beijing", "series", parse_dates=["time"], index_col="time")
    return hours[["TEMP", "DEWP", "PRES"]].resample("D").mean()


def years():
    print("\n| Year | Temperatures seen | Forecast for 180 days |\n" + "|---" * 3 + "|")
    for year, days in daily_weather().groupby(lambda day: day.year):
        forecast = GrangerSearch(show_progress=False).fit(days).forecast(180)["mean"]
        spans = (f"{t['TEMP'].min():.0f} to {t['TEMP'].max():.0f} °C" for t in (days, forecast))
        print(f"| {year} | {' | '.join(spans)} |")


def forecasts():
    def read(name, **options):
        return public_table(name, "series", index_col=0, **options)

    cases = {name: (read(name), 4) for name in ("canada", "chickegg", "lutkepohl_e1")}
    cases["elecdaily"] = read("elecdaily", parse_dates=True).drop(columns="WorkDay"), 7
    cases["beijing, daily"] = daily_weather(), 7
    cases["fmri_feedback1"] = public_table("fmri_feedback1", "series")[:500].drop(columns="run"), 4
    print("\n| Data | Error over VAR's, by AIC | By BIC | Our coverage | VAR's, by AIC |")
    print("|---" * 5 + "|")
    rows = {}
    for name, (data, horizon) in cases.items():
        errors, covered = [], []
        for end in np.linspace(0.6 * len(data), len(data) - horizon, 20).astype(int):
            past, actual = data.to_numpy()[:end], data.to_numpy()[end : end + horizon]
            found = GrangerSearch(show_progress=False).fit(data[:end]).forecast(horizon)
            parts = [[found[part].to_numpy() for part in ("mean", "lower", "upper")]]
            for criterion in "aic", "bic":
                order = VAR(past).select_order(min(8, end // 12)).selected_orders[criterion]
                parts.append(VAR(past).fit(max(order, 1)).forecast_interval(past, horizon))
            errors.append([(mean - actual) ** 2 for mean, _, _ in parts])
            covered.append([(low <= actual) & (actual <= high) for _, low, high in parts])
        own, *peers = np.sqrt(np.mean(errors, axis=(0, 2)))
        rows[name] = [*gmean(own / peers, axis=1), *np.mean(covered, axis=(0, 2, 3))[:2]]
    table = np.array([*rows.values()])
    rows["Mean"] = [*gmean(table[:, :2]), *table[:, 2:].mean(axis=0)]
    for name, (aic, bic, our_share, its_share) in rows.items():
        print(f"| {name} | {aic:.2f} | {bic:.2f} | {our_share:.0%} | {its_share:.0%} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    ours(pd.DataFrame(np.random.default_rng(0).normal(size=(99, 2))))  # Load the kernels.
    parts = simulated, false_links, large, sizes, public, years, forecasts
    for part in parts:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
