"""Queries of a discrete network."""

from functools import partial

import numpy as np

from pgmpy_local import (
    JunctionTreeInference,
    impute,
    influence,
    log_likelihood,
    predict_proba,
    sample,
)
from tests.benchmarks.interfaces.cases import Job, case, floor, peer, row_by_row
from tests.benchmarks.interfaces.inputs import (
    TARGET,
    agrum_network,
    evidence,
    factorize,
    network,
    plain_network,
    table,
)


def lazy_propagation(size, ask):
    """Return a function that gives pyAgrum's engine a row's cells, and asks it something."""
    import pyagrum

    engine = pyagrum.LazyPropagation(agrum_network(size))
    if ask is target_posterior:
        engine.addTarget(TARGET)
    observed = set()

    def answer(row):
        nonlocal observed
        cells = {node: cell for node, cell in row.items() if isinstance(cell, str)}
        # While the same nodes are observed, an update keeps its junction tree.
        (engine.updateEvidence if cells.keys() == observed else engine.setEvidence)(cells)
        observed = cells.keys()
        return ask(engine)

    return answer


def half_the_nodes(size):
    """Return the nodes to observe for a most probable completion. With fewer, pyAgrum fails."""
    return table(size).columns[::2]


def per_row(answer, size, nodes):
    """Return the job of answering one row. The rows vary, or an engine could keep its answer."""
    rows = table(size)[list(nodes)].head(20).to_dict("records")
    return Job(lambda: [answer(row) for row in rows], times=1 / len(rows))


def beside_lazy_propagation(size, ours, ask, nodes):
    theirs = per_row(lazy_propagation(size, ask), size, nodes)
    return per_row(ours, size, nodes), peer("pyAgrum's LazyPropagation", theirs)


def agrum_rows(size, ask, rows):
    return peer("pyAgrum, row by row", row_by_row(lazy_propagation(size, ask), rows))


def all_posteriors(engine):
    return [engine.posterior(node) for node in engine.BN().nodes()]


def target_posterior(engine):
    return engine.posterior(TARGET)


def probability_of_evidence(engine):
    return engine.evidenceProbability()


def best_completion(engine):
    return engine.mpe()


@case("JunctionTreeInference", note="a new engine's first posteriors")
def new_engine(size):
    model, cells = network(size), evidence(size)
    theirs = peer(
        "pyAgrum's LazyPropagation", lambda: lazy_propagation(size, all_posteriors)(cells)
    )
    return lambda: JunctionTreeInference(model).posteriors(cells), theirs


@case("JunctionTreeInference.posteriors")
def posteriors(size):
    engine = JunctionTreeInference(network(size))
    return beside_lazy_propagation(size, engine.posteriors, all_posteriors, evidence(size))


@case("JunctionTreeInference.query")
def query(size):
    ours = partial(JunctionTreeInference(network(size)).query, [TARGET])
    return beside_lazy_propagation(size, ours, target_posterior, evidence(size))


@case("JunctionTreeInference.map_query")
def map_query(size):
    def ours(cells):
        return engine.map_query(evidence=cells)

    engine = JunctionTreeInference(network(size))
    return beside_lazy_propagation(size, ours, best_completion, half_the_nodes(size))


@case("JunctionTreeInference.evidence_probability")
def evidence_probability(size):
    ours = JunctionTreeInference(network(size)).evidence_probability
    return beside_lazy_propagation(size, ours, probability_of_evidence, evidence(size))


@case("DecisionGraphNetwork.get_state_probability")
def state_probability(size):
    def theirs():
        return lazy_propagation(size, probability_of_evidence)(cells)

    model, cells = network(size), evidence(size)
    return lambda: model.get_state_probability(cells), peer("pyAgrum, with a new engine", theirs)


@case("influence")
def influences(size):
    import pyagrum

    def theirs():
        engine = pyagrum.LazyPropagation(agrum_network(size))
        return [engine.jointMutualInformation([TARGET, node]) for node in model if node != TARGET]

    model = network(size)
    return lambda: influence(model, TARGET), peer("pyAgrum's mutual information", theirs)


@case("predict_proba", over=["categories", "text", "Arrow", "gaps"])
def probabilities(size, kind):
    model, rows = network(size), table(size, kind).drop(columns=TARGET)
    return lambda: predict_proba(model, rows, TARGET), agrum_rows(size, target_posterior, rows)


@case("predict_proba", note="one row", over=["categories", "text"])
def probabilities_of_one_row(size, kind):
    model, row = network(size), table(size, kind).drop(columns=TARGET).head(1)
    theirs = per_row(lazy_propagation(size, target_posterior), size, row)
    return lambda: predict_proba(model, row, TARGET), peer("pyAgrum, row by row", theirs)


@case("log_likelihood", over=["categories", "text", "objects", "Arrow"])
def likelihoods(size, kind):
    model, rows = network(size), table(size, kind)
    return lambda: log_likelihood(model, rows), floor("pandas factorises", lambda: factorize(rows))


@case("log_likelihood", note="gaps")
def likelihoods_with_gaps(size):
    model, rows = network(size), table(size, "gaps")
    theirs = agrum_rows(size, probability_of_evidence, rows)
    return lambda: log_likelihood(model, rows), theirs


@case("impute", over=["best", "draw"])
def imputed(size, method):
    model, rows = network(size), table(size, "gaps")
    return lambda: impute(model, rows, method=method), agrum_rows(size, best_completion, rows)


@case("DecisionGraphNetwork.predict")
def predict(size):
    model, rows = network(size), table(size).drop(columns=TARGET)
    return lambda: model.predict(rows), agrum_rows(size, best_completion, rows)


@case("DecisionGraphNetwork.predict_probability")
def predict_probability(size):
    model, rows = network(size), table(size).drop(columns=TARGET)
    return lambda: model.predict_probability(rows), agrum_rows(size, target_posterior, rows)


def agrum_draws(size):
    import pyagrum

    generator = pyagrum.BNDatabaseGenerator(agrum_network(size))
    return peer("pyAgrum's generator", lambda: generator.drawSamples(size.n_rows))


@case("sample")
def draws(size):
    model = network(size)
    return lambda: sample(model, size.n_rows, random_state=0), agrum_draws(size)


@case("sample", note="evidence")
def draws_given_evidence(size):
    model, cells = plain_network(size), evidence(size)
    rng = np.random.default_rng(0)
    uniform = floor("NumPy draws as many", lambda: rng.random((size.n_columns, size.n_rows)))
    return lambda: sample(model, size.n_rows, evidence=cells, random_state=0), uniform


@case("DecisionGraphNetwork.simulate")
def simulate(size):
    model = network(size)
    return lambda: model.simulate(size.n_rows, seed=0), agrum_draws(size)
