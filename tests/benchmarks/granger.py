"""GrangerSearch on simulated and public series, beside tigramite's PCMCI.

PGMPY_LOCAL_DATA=... uv run --group benchmarks python -m tests.benchmarks.granger
"""

import tracemalloc

import numpy as np
import pandas as pd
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


if __name__ == "__main__":
    ours(pd.DataFrame(np.random.default_rng(0).normal(size=(99, 2))))  # Load the kernels.
    simulated()
    traps()
    large()
    public()
