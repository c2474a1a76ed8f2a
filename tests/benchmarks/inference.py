"""JunctionTreeInference beside pyAgrum, and pgmpy's engines on our networks under a memory cap.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.inference [posteriors] [engines]
"""

import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import pyagrum
from pgmpy import config
from pgmpy.inference import BeliefPropagation, VariableElimination

from pgmpy_local import DecisionGraphSearch, JunctionTreeInference, export, predict_proba
from tests.benchmarks.queries import cap_memory
from tests.benchmarks.timing import timed
from tests.examples import density_data, example_network, public_table, sample


def as_pyagrum(model):
    with tempfile.TemporaryDirectory() as folder:
        export(model, path := Path(folder, "model.bif"))
        return pyagrum.loadBN(str(path))


def posteriors_of(name):
    """Return both medians in seconds, and our greatest difference from pgmpy."""
    model = example_network(name)
    network = as_pyagrum(model)
    ours, lazy = JunctionTreeInference(model), pyagrum.LazyPropagation(network)
    number, states = {node: network.idFromName(node) for node in model}, model.states

    def theirs(evidence):
        lazy.setEvidence(evidence)
        lazy.makeInference()
        return [lazy.posterior(node) for node in number.values()]

    times, rng = [], np.random.default_rng(0)
    for _, row in sample(model, 200, seed=0).iterrows():
        evidence = row.sample(5, random_state=rng).to_dict()
        codes = {number[node]: states[node].index(state) for node, state in evidence.items()}
        times.append((timed(ours.posteriors, evidence)[1], timed(theirs, codes)[1]))
    found, exact = ours.posteriors(evidence), VariableElimination(model)
    others = (node for node in model if node not in evidence)
    error = max(np.abs(found[n] - exact.query([n], evidence).values).max() for n in others)
    return *np.median(times, axis=0), error


def posteriors_given_sets(name):
    """Return both medians in seconds, if each of five nodes is known to have one of two states."""
    model = example_network(name)
    network = as_pyagrum(model)
    ours, lazy = JunctionTreeInference(model), pyagrum.LazyPropagation(network)
    states = model.states

    def theirs(likelihoods):
        lazy.setEvidence(likelihoods)
        lazy.makeInference()
        return [lazy.posterior(node) for node in network.nodes()]

    times, rng = [], np.random.default_rng(0)
    wide = [node for node in model if len(states[node]) > 2]
    for _, row in sample(model, 200, seed=0)[wide].iterrows():
        sets = {
            node: {state, states[node][states[node].index(state) - 1]}
            for node, state in row.sample(5, random_state=rng).items()
        }
        likelihoods = {n: [float(state in own) for state in states[n]] for n, own in sets.items()}
        times.append((timed(ours.posteriors, sets)[1], timed(theirs, likelihoods)[1]))
    return np.median(times, axis=0)


def posteriors():
    print("| Network | Ours | pyAgrum | Ratio | Difference from pgmpy |\n" + "|---" * 5 + "|")
    ratios = []
    for name in "alarm", "hailfinder", "win95pts", "hepar2":
        ours, theirs, error = posteriors_of(name)
        ratios.append(theirs / ours)
        times = f"{ours * 1e3:.2f} ms | {theirs * 1e3:.2f} ms"
        print(f"| {name} | {times} | {ratios[-1]:.1f} | {error:.0e} |")
    print(f"| Geometric mean | | | {geometric_mean(ratios):.1f} | |\n")
    ours, theirs = posteriors_given_sets("alarm")
    print(f"Given five sets on Alarm: {ours * 1e3:.2f} ms, and pyAgrum {theirs * 1e3:.2f} ms\n")
    row = sample(alarm := example_network("alarm"), 1, seed=0)
    seconds = median(timed(predict_proba, alarm, row, "HR")[1] for _ in range(200))
    print(f"predict_proba on one row of Alarm: {seconds * 1e3:.1f} ms\n")


def time_engines(name, data):
    model = DecisionGraphSearch(bins=5).fit(data).model_
    cap_memory()
    first, *_, last = data
    evidence = {last: model.states[last][0]}
    answer, propagation = timed(lambda: BeliefPropagation(model).query([first], evidence))
    assert answer == VariableElimination(model).query([first], evidence)
    times = [
        propagation,
        timed(model.predict, data.iloc[:100, ::2])[1],
        timed(model.simulate, 100)[1],
        timed(lambda: JunctionTreeInference(model).map_query(evidence=evidence))[1],
    ]
    largest = max(factor.values.size for factor in model.to_junction_tree().get_factors())
    print(f"| {name} | {largest:,} | {' | '.join(f'{t:.2f} s' for t in times)} |", flush=True)


def engines():
    tables = {name: public_table(name) for name in ("mushroom", "soybean_large", "splice")}
    tables |= {name: density_data(name, "train") for name in ("plants", "dna")}
    tables["telco"] = public_table("telco", na_values=" ").drop(columns="customerID").dropna()
    print("| Data | Largest clique | `BeliefPropagation` | `predict` | `simulate` | `map_query` |")
    print("|---" * 6 + "|")
    for name, data in tables.items():
        time_engines(name, data)


if __name__ == "__main__":
    config.set_show_progress(False)
    for part in sys.argv[1:] or ["posteriors", "engines"]:
        {"posteriors": posteriors, "engines": engines}[part]()
