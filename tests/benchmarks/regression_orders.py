"""RegressionSearch without an order, beside causal-learn's BOSS and pgmpy's GES and PC.

PGMPY_LOCAL_DATA=... uv run --group benchmarks python -m tests.benchmarks.regression_orders
"""

import random

import networkx as nx
import numpy as np
from causallearn.search.PermutationBased.BOSS import boss
from pgmpy import config
from pgmpy.causal_discovery import GES, PC

from pgmpy_local import RegressionSearch
from tests.benchmarks.timing import timed, timed_within
from tests.examples import (
    cpdag_edges,
    cpdag_errors,
    gaussian_network,
    gaussian_sample,
    pdag_edges,
    public_table,
)

N_SAMPLES, N_SAMPLES_FOR_PGMPY, TIME_LIMIT = 30, 2, 30


def ours(data):
    return cpdag_edges(RegressionSearch(show_progress=False).fit(data).causal_graph_)


def causal_learn(data):
    random.seed(0)
    # It charges lambda ln(rows) for a coefficient, so 1 is our penalty: twice that of BIC.
    marks = boss(data.to_numpy(), parameters={"lambda_value": 1}, verbose=False).graph
    names = list(data)
    return {
        frozenset((names[a], names[b])): (names[a], names[b]) if marks[b, a] == 1 else None
        for a, b in np.argwhere(marks == -1)
    }


def ges(data):
    return pdag_edges(GES(scoring_method="bic-g", return_type="pdag").fit(data).causal_graph_)


def pc(data):
    search = PC(ci_test="pearsonr", return_type="pdag", n_jobs=1, show_progress=False)
    return pdag_edges(search.fit(data).causal_graph_)


LEARNERS = {"RegressionSearch": ours, "BOSS": causal_learn, "GES": ges, "PC": pc}


def simulated(name):
    network = gaussian_network(name)
    plain = {node: node.replace(".", "_") for node in network}  # GES cannot take dots in names.
    truth = cpdag_edges(nx.DiGraph((plain[a], plain[b]) for a, b in network.edges))
    samples = [
        gaussian_sample(network, 1_000, seed)
        .rename(columns=plain)
        .sample(frac=1, axis=1, random_state=seed)
        for seed in range(N_SAMPLES)
    ]
    ours(samples[0])  # Load the kernels.
    # The first two take turns, so that they meet the same load on the machine.
    runs = zip(
        *[[timed(job, data) for job in (ours, causal_learn)] for data in samples], strict=True
    )
    few = samples[:N_SAMPLES_FOR_PGMPY]
    runs = [*runs, *([timed_within(TIME_LIMIT, job, data) for data in few] for job in (ges, pc))]
    our_time = np.mean([seconds for _, seconds in runs[0]])
    for learner, results in zip(LEARNERS, runs, strict=True):
        if not all(results):
            print(f"| {name} | {learner} | | over {TIME_LIMIT} s | |", flush=True)
            continue
        errors, seconds = np.mean([(cpdag_errors(found, truth), s) for found, s in results], axis=0)
        print(f"| {name} | {learner} | {errors:.1f} | {seconds:.3f} s | {seconds / our_time:.1f} |")


def sachs():
    truth = set(public_table("sachs_edges").itertuples(index=False, name=None))
    raw, adjacent = public_table("sachs_continuous"), set(map(frozenset, truth))
    print(f"\n{len(truth)} accepted arcs\n")
    print(
        "| Values | Learner | Edges | Accepted pairs | Accepted directions |\n" + "|---" * 5 + "|"
    )
    for values, data in ("raw", raw), ("logarithms", np.log(raw)):
        for learner, job in LEARNERS.items():
            found = job(data)
            right = len(adjacent & found.keys()), len(truth & set(found.values()))
            print(f"| {values} | {learner} | {len(found)} | {right[0]} | {right[1]} |")


if __name__ == "__main__":
    config.set_show_progress(False)
    print("| Network | Learner | CPDAG errors | Time | Ratio to our time |\n" + "|---" * 5 + "|")
    simulated("ecoli70")
    simulated("magic-niab")
    sachs()
