"""DecisionGraphSearch beside its peers on five known networks: fit, speed and growth.

uv run --group benchmarks python -m tests.benchmarks.search [fit] [speed] [threads] [growth]
"""

import math
import sys
from functools import partial
from statistics import geometric_mean, median

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import DecisionGraphEstimator, DecisionGraphSearch, measures
from tests.benchmarks import peers
from tests.benchmarks.timing import timed, timed_within
from tests.examples import (
    blank,
    density_data,
    example_network,
    independent_columns,
    mean_log_likelihood,
    n_parameters,
    sample,
    shuffled,
)

NETWORKS = ["child", "alarm", "hailfinder", "hepar2", "win95pts"]
SEEDS, TIME_LIMIT = range(10, 13), 15
SMOOTHINGS = [measures.BDeu(1), measures.BDeu(10), measures.K2()]


def ours(data, **options):
    return DecisionGraphSearch(show_progress=False, **options).fit(data).model_


def peer_runs(data):
    """Return each peer's arcs and seconds, or None if it ran out of time."""
    runs = {
        "pyAgrum BIC": timed_within(TIME_LIMIT, peers.pyagrum_arcs, data, False),
        "pyAgrum tabu": timed_within(TIME_LIMIT, peers.pyagrum_arcs, data, True),
    }
    if peers.has_bnlearn():
        runs["bnlearn BIC"] = peers.bnlearn_arcs(data, "hc")
        runs["bnlearn tabu"] = peers.bnlearn_arcs(data, "tabu")
    return runs


def smoothed(arcs, data, test):
    """Fit a peer's graph with whichever of three priors does best on the test rows."""
    graph = DiscreteBayesianNetwork(arcs)
    graph.add_nodes_from(data)
    estimators = (DecisionGraphEstimator(measure=m, merging=None) for m in SMOOTHINGS)
    models = (graph.copy().fit(data, estimator) for estimator in estimators)
    return max(models, key=partial(mean_log_likelihood, frame=test))


def fit_case(name, n_rows):
    """Return each learner's mean excess loss, parameters and skeleton errors."""
    truth, rows = example_network(name), []
    test = sample(truth, 20_000, seed=1_000)
    best, skeleton = mean_log_likelihood(truth, test), set(map(frozenset, truth.edges))
    for seed in SEEDS:
        data = shuffled(truth, n_rows, seed)
        runs = peer_runs(data)
        if seed == SEEDS[0] or any(row[0] == "pgmpy" for row in rows):
            runs["pgmpy"] = timed_within(TIME_LIMIT, peers.pgmpy_arcs, data)
        models = {peer: smoothed(run[0], data, test) for peer, run in runs.items() if run}
        for learner, model in {"ours": ours(data), **models}.items():
            errors = len(set(map(frozenset, model.edges)) ^ skeleton)
            rows.append(
                (learner, best - mean_log_likelihood(model, test), n_parameters(model), errors)
            )
    by_learner = pd.DataFrame(rows, columns=["learner", "loss", "size", "errors"]).groupby(
        "learner"
    )
    return by_learner.mean()[by_learner.size() == len(SEEDS)]


def fit():
    print(
        "| Network | Rows | Best peer | Our loss | Peer's loss | Our parameters "
        "| Peer's parameters | Our errors | Fewest errors of a peer |"
    )
    print("|---" * 9 + "|")
    ratios, errors = [], []
    for name in NETWORKS:
        for n_rows in 1_000, 10_000:
            results = fit_case(name, n_rows)
            own, others = results.loc["ours"], results.drop("ours")
            peer = others.loc[others["loss"].idxmin()]
            ratios.append((own["loss"] / peer["loss"], own["size"] / peer["size"]))
            errors.append((own["errors"], others["errors"].min()))
            print(
                f"| {name} | {n_rows:,} | {peer.name} | {own['loss']:.4f} | {peer['loss']:.4f} "
                f"| {own['size']:.0f} | {peer['size']:.0f} "
                f"| {errors[-1][0]:.1f} | {errors[-1][1]:.1f} |",
                flush=True,
            )
    (loss, size), (own, fewest) = map(geometric_mean, zip(*ratios, strict=True)), np.sum(errors, 0)
    print(f"| All | | | {loss:.2f} times | | {size:.2f} times | | {own:.0f} | {fewest:.0f} |\n")


def speed():
    print("| Network | Rows | Ours | pyAgrum | bnlearn | Times pyAgrum | Times the faster peer |")
    print("|---" * 7 + "|")
    ratios = {}
    for n_rows, rounds in (1_000, 7), (10_000, 3), (100_000, 1):
        for name in NETWORKS:
            data = shuffled(example_network(name), n_rows, SEEDS[0])
            jobs = partial(ours, data), partial(peers.pyagrum_arcs, data, False)
            seconds, pyagrum = in_turns(jobs, repeats=(3, 1), rounds=rounds)
            bnlearn = peers.bnlearn_arcs(data, "hc")[1] if peers.has_bnlearn() else math.inf
            ratios[n_rows, name] = pyagrum / seconds, min(pyagrum, bnlearn) / seconds
            times = " | ".join(f"{1e3 * own:,.0f} ms" for own in (seconds, pyagrum, bnlearn))
            shown = " | ".join(f"{ratio:.1f}" for ratio in ratios[n_rows, name])
            print(f"| {name} | {n_rows:,} | {times} | {shown} |", flush=True)
    means = " | ".join(f"{geometric_mean(own):.1f}" for own in zip(*ratios.values(), strict=True))
    print(f"| Geometric mean | | | | | {means} |\n")

    print("| Alarm | Ours | pgmpy's HillClimbSearch | Speed-up |\n" + "|---" * 4 + "|")
    data = shuffled(example_network("alarm"), 10_000, SEEDS[0])
    seconds, peer = median(timed(ours, data)[1] for _ in range(3)), timed(peers.pgmpy_arcs, data)[1]
    print(f"| 10,000 rows | {seconds:.2f} s | {peer:.1f} s | {peer / seconds:.0f} |\n")


def in_turns(jobs, repeats, rounds):
    """Return each job's median seconds. They take turns, so that all meet the same machine."""
    seconds = [[] for _ in jobs]
    for _ in range(rounds):
        for job, n_repeats, own in zip(jobs, repeats, seconds, strict=True):
            own += [timed(job)[1] for _ in range(n_repeats)]
    return map(median, seconds)


def copies_of_alarm(n_copies, n_rows):
    alarm = example_network("alarm")
    copies = [sample(alarm, n_rows, seed).add_suffix(seed) for seed in range(n_copies)]
    return pd.concat(copies, axis=1).sample(frac=1, axis=1, random_state=0)


def threads():
    hailfinder = example_network("hailfinder")
    cases = {
        "Alarm, 1,000,000 rows": lambda: copies_of_alarm(1, 10**6),
        "Hailfinder, 300,000 rows": lambda: shuffled(hailfinder, 300_000, seed=0),
        "Ten copies of Alarm, 10,000 rows": lambda: copies_of_alarm(10, 10_000),
        "Alarm, 20,000 rows with 20% gaps": lambda: blank(copies_of_alarm(1, 20_000), 0.2, 0),
        "Plants, 17,412 rows": lambda: density_data("plants", "train"),
    }
    print("| Table | One thread | Two threads | Speed-up | Same network |\n" + "|---" * 5 + "|")
    for case, make in cases.items():
        jobs = [partial(ours, make(), n_jobs=n_jobs) for n_jobs in (1, 2)]
        first, second = (job().cpds for job in jobs)
        is_same = all(
            a.variables == b.variables and np.array_equal(a.values, b.values)
            for a, b in zip(first, second, strict=True)
        )
        one, two = in_turns(jobs, repeats=(1, 1), rounds=3)
        same = "yes" if is_same else "no"
        print(f"| {case} | {one:.2f} s | {two:.2f} s | {one / two:.2f} | {same} |", flush=True)
    print()


def growth():
    print("| Copies of Alarm | Columns | Rows | Time |\n" + "|---" * 4 + "|")
    for n_copies, n_rows in (
        (1, 10**5),
        (1, 10**6),
        (1, 10**4),
        (4, 10**4),
        (10, 10**4),
        (40, 10**4),
    ):
        data = copies_of_alarm(n_copies, n_rows)
        print(f"| {n_copies} | {data.shape[1]:,} | {n_rows:,} | {timed(ours, data)[1]:.2f} s |")

    arcs = [
        np.mean([len(ours(independent_columns(p, s)).edges) for s in range(20)])
        for p in (0.5, 0.05)
    ]
    print(f"\nArcs among 20 independent columns: {arcs[0]:.2f} if balanced, {arcs[1]:.2f} if rare")
    spreads = []
    for network in map(example_network, NETWORKS):
        data, test = sample(network, 1_000, seed=0), sample(network, 20_000, seed=1_000)
        variants = [data, *(reordered(data, seed) for seed in range(4))]
        losses = [-mean_log_likelihood(ours(variant), test) for variant in variants]
        spreads.append(np.ptp(losses) / min(losses))
    print(f"Greatest spread of the held-out loss under reordering: {max(spreads):.2%}")


def reordered(data, seed):
    """Shuffle the columns, and each column's states."""
    rng = np.random.default_rng(seed)
    columns = data.sample(frac=1, axis=1, random_state=seed)
    return columns.apply(lambda c: c.cat.reorder_categories(rng.permutation(c.cat.categories)))


if __name__ == "__main__":
    ours(shuffled(example_network("child"), 1_000, seed=0))  # Load the kernels.
    for part in sys.argv[1:] or ["fit", "speed", "threads", "growth"]:
        {"fit": fit, "speed": speed, "threads": threads, "growth": growth}[part]()
