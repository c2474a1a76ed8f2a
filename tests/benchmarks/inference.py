"""JunctionTreeInference beside pyAgrum, and pgmpy's engines on our networks under a memory cap.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.inference [posteriors] [sets] [influence]
    [huge] [engines]
"""

import sys
from functools import reduce
from statistics import geometric_mean, median

import numpy as np
import pyagrum
from pgmpy import config
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import BeliefPropagation, VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import DecisionGraphSearch, JunctionTreeInference, influence, predict_proba
from tests.benchmarks.queries import cap_memory
from tests.benchmarks.timing import timed
from tests.examples import density_data, example_network, public_table, sample

NETWORKS = [
    *("cancer", "earthquake", "survey", "asia", "sachs", "child", "insurance", "water", "mildew"),
    *("alarm", "barley", "hailfinder", "hepar2", "win95pts", "pathfinder", "andes", "diabetes"),
    *("pigs", "munin2", "munin4", "munin", "munin3"),
]
HUGE_NETWORKS = ["munin1", "link"]  # For these pyAgrum can need over 8 GB, or half a minute.


def as_pyagrum(model):
    """Return the network with its nodes numbered in the same order, and every digit kept."""
    network = pyagrum.BayesNet()
    for node in model:
        network.add(pyagrum.RangeVariable(node, node, 0, int(model.get_cardinality(node)) - 1))
    for cpd in model.cpds:
        for parent in cpd.variables[1:]:
            network.addArc(parent, cpd.variable)
        network.cpt(cpd.variable).fillWith(cpd.values.ravel(order="F").tolist())
    return network


def questions(model, nodes):
    """Return 200 random rows, each cut to five of the nodes, or to half of them if that is less."""
    rng, rows = np.random.default_rng(0), sample(model, 200, seed=0)
    chosen = (rng.permutation(nodes)[: min(5, len(nodes) // 2)].tolist() for _ in rows.index)
    return [{node: rows.at[row, node] for node in own} for row, own in enumerate(chosen)]


def race(model, our_questions, their_questions):
    """Return both times to build, both medians for a question, and the greatest difference.

    pyAgrum answers questions for a second, but at least five, and we answer the same ones. Its time
    is the better of those with one thread and with two.
    """
    network = as_pyagrum(model)
    nodes = sorted(network.nodes())
    lazy, their_build = timed(pyagrum.LazyPropagation, network)
    ours, our_build = timed(JunctionTreeInference, model)

    def theirs(evidence):
        lazy.setEvidence(evidence)
        lazy.makeInference()
        return [lazy.posterior(node) for node in nodes]

    expected, their_times = [], []
    for evidence in their_questions:
        tensors, seconds = timed(theirs, evidence)
        expected.append(np.concatenate([tensor.toarray() for tensor in tensors]))
        their_times.append(seconds)
        if sum(their_times) > 1 and len(their_times) >= 5:
            break
    lazy.setNumberOfThreads(2)
    on_two_threads = [timed(theirs, evidence)[1] for evidence in their_questions[: len(expected)]]
    their_time = min(median(their_times), median(on_two_threads))
    answers = [timed(ours.posteriors, own) for own in our_questions[: len(expected)]]
    found, our_times = zip(*answers, strict=True)
    difference = np.abs(np.array(found) - expected).max()
    return our_build, their_build, median(our_times), their_time, difference


def race_given_states(name):
    model = example_network(name)
    number, states = {node: i for i, node in enumerate(model)}, model.states
    asked = questions(model, list(model))
    coded = [{number[n]: states[n].index(state) for n, state in own.items()} for own in asked]
    return race(model, asked, coded)


def race_given_sets(name):
    """Each node of the evidence is known to have one of two states."""
    model = example_network(name)
    number, states = {node: i for i, node in enumerate(model)}, model.states
    asked = [
        {n: {state, states[n][states[n].index(state) - 1]} for n, state in own.items()}
        for own in questions(model, [node for node in model if len(states[node]) > 2])
    ]
    likelihoods = [
        {number[n]: [float(state in allowed) for state in states[n]] for n, allowed in own.items()}
        for own in asked
    ]
    return race(model, asked, likelihoods)


def print_races(run, names):
    pyagrum.setNumberOfThreads(1)
    # That compiles the kernel for large cliques, and then the one for small cliques.
    JunctionTreeInference(example_network("pigs")).posteriors()
    predict_proba(alarm := example_network("alarm"), sample(alarm, 10_000, seed=0), "HR")
    print("| Network | Nodes | Build | pyAgrum's | Question | pyAgrum's | Ratio | Difference |")
    print("|---" * 8 + "|")
    ratios = []
    for name in names:
        *times, difference = run(name)
        ratios.append(times[3] / times[2])
        shown = " | ".join(f"{float(f'{seconds * 1e3:.3g}'):,g}" for seconds in times)
        row = f"{name} | {len(example_network(name)):,} | {shown} | {ratios[-1]:.1f}"
        print(f"| {row} | {difference:.0e} |", flush=True)
    extremes = f"from {min(ratios):.1f} to {max(ratios):.1f}"
    print(f"\nTimes are in ms. Geometric mean {geometric_mean(ratios):.1f}, {extremes}\n")


def posteriors():
    print_races(race_given_states, NETWORKS)
    row = sample(alarm := example_network("alarm"), 1, seed=0)
    seconds = median(timed(predict_proba, alarm, row, "HR")[1] for _ in range(200))
    print(f"predict_proba on one row of Alarm: {seconds * 1e3:.1f} ms\n")


def sets():
    print_races(race_given_sets, ["child", "alarm", "hailfinder", "pathfinder"])


def huge():
    """Time us alone, and check a few posteriors against pgmpy's."""
    for name in HUGE_NETWORKS:
        model = example_network(name)
        engine, asked = JunctionTreeInference(model), questions(model, list(model))[:5]
        found, times = zip(*(timed(engine.posteriors, own) for own in asked), strict=True)
        exact = VariableElimination(model)
        difference = max(
            np.abs(found[0][node] - exact.query([node], asked[0]).values).max()
            for node in [node for node in model if node not in asked[0]][::40]
        )
        print(f"{name}: {median(times):.2f} s, and a difference from pgmpy of {difference:.0e}")


def influence_on_a_chain(n_nodes=5, n_states=400):
    rng = np.random.default_rng(0)
    steps = [rng.dirichlet(np.ones(n_states), n_states).T for _ in range(1, n_nodes)]
    model = DiscreteBayesianNetwork([(f"x{i}", f"x{i + 1}") for i in range(n_nodes - 1)])
    model.add_cpds(TabularCPD("x0", n_states, np.full((n_states, 1), 1 / n_states)))
    for i, step in enumerate(steps):
        model.add_cpds(TabularCPD(f"x{i + 1}", n_states, step, [f"x{i}"], [n_states]))

    def products():
        return reduce(lambda joint, step: step @ joint, steps, np.eye(n_states) / n_states)

    floor = median(timed(products)[1] for _ in range(5))
    for target in "x0", "x2", "x4":
        seconds = median(timed(influence, model, target)[1] for _ in range(5))
        print(f"influence on {target}: {seconds:.3f} s, and the matrix products {floor:.3f} s")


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
    parts = {"posteriors": posteriors, "sets": sets, "influence": influence_on_a_chain}
    parts |= {"huge": huge, "engines": engines}
    for part in sys.argv[1:] or parts:
        parts[part]()
