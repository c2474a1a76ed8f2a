"""GrangerSearch on simulated and public series, beside tigramite's PCMCI and statsmodels' VAR.

PGMPY_LOCAL_DATA=... uv run --group benchmarks python -m tests.benchmarks.granger [part ...]
"""

import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
from scipy.stats import gmean
from statsmodels.tsa.api import VAR
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

from pgmpy_local import GrangerSearch
from tests.benchmarks.timing import timed
from tests.examples import public_table
from tests.simulated_series import TRAPS, f1, simulate_system, trap

PAPER = {"method": "pairwise", "test": "classical", "correction": None}


def ours(data, options=None):
    return set(GrangerSearch(show_progress=False, **options or {}).fit(data).summary_graph_.edges)


def pcmci(runs, n_lags):
    """Run PCMCI with partial correlations and Benjamini and Hochberg's correction."""
    mode = "multiple" if len(runs) > 1 else "single"
    frame = DataFrame({i: run.to_numpy() for i, run in enumerate(runs)}, analysis_mode=mode)
    graph = PCMCI(frame, ParCorr()).run_pcmci(
        tau_min=1, tau_max=n_lags, pc_alpha=0.05, alpha_level=0.05, fdr_method="fdr_bh"
    )["graph"]
    names = runs[0].columns
    return {(names[a], names[b]) for a, b, _ in np.argwhere(graph == "-->") if a != b}


def simulated():
    print(
        "| Series | Kind | F1, default | F1, stepwise | F1, the paper's test "
        "| F1, PCMCI | Our time | PCMCI's time | Speed-up |"
    )
    print("|---" * 9 + "|")
    for n_series, n_samples in (10, 20), (30, 5):
        for integrated in False, True:
            rows = []
            for seed in range(n_samples):
                data, truth = simulate_system(n_series, 500, seed, integrated=integrated)
                n_lags = 3 + integrated  # The true order, which our default has to find.
                others = [ours(data, o) for o in ({"method": "stepwise"}, PAPER | {"lags": n_lags})]
                found, seconds = timed(ours, data)
                peer, peer_seconds = timed(pcmci, [data], n_lags)
                rows.append(
                    [*(f1(x, truth) for x in (found, *others, peer)), seconds, peer_seconds]
                )
            *scores, seconds, peer_seconds = np.mean(rows, axis=0)
            print(
                f"| {n_series} | {'integrated' if integrated else 'stationary'} | "
                + " | ".join(f"{score:.3f}" for score in scores)
                + f" | {seconds:.3f} s | {peer_seconds:.1f} s | {peer_seconds / seconds:.0f} |",
                flush=True,
            )


def traps():
    print("\n| Ten unrelated series with | Default | Classical, conditional | The paper's test |")
    print("|---" * 4 + "|")
    for name in TRAPS:
        frames = [trap(name, 500, 10, seed) for seed in range(200)]
        options = {}, {"test": "classical", "lags": 1}, PAPER | {"lags": 1}
        means = (np.mean([len(ours(data, o)) for data in frames]) for o in options)
        print(f"| {name} | {' | '.join(f'{mean:.2f}' for mean in means)} |", flush=True)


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


def nulls():
    states = public_table("produc", "series", index_col=["state", "year"]).drop(columns="region")
    print("\n| Produc, each column from another state | Links |\n|---|---|")
    for name, panel in {"As published": states, "Logarithms": np.log(states)}.items():
        counts, rng = [], np.random.default_rng(0)
        for _ in range(100):
            mixed = panel.apply(
                lambda own, rng=rng: rng.permutation(own.to_numpy().reshape(48, -1)).ravel()
            )
            counts.append(len(ours(mixed, {"groups": "state"})))
        print(f"| {name} | {np.mean(counts):.2f} |")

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
    parts = simulated, traps, large, public, nulls, forecasts
    for part in parts:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
