"""Queries of a discrete network."""

import numpy as np

from pgmpy_local import (
    JunctionTreeInference,
    impute,
    influence,
    log_likelihood,
    predict_proba,
    sample,
)
from tests.benchmarks.interfaces.cases import case, floor, peer, row_by_row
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

    def answer(row):
        engine.eraseAllEvidence()  # Or else it would keep the messages of the same row.
        engine.setEvidence({node: cell for node, cell in row.items() if isinstance(cell, str)})
        return ask(engine)

    return answer


def half_a_row(size):
    """Return evidence for a most probable completion. With less of it, pyAgrum fails."""
    return table(size).iloc[0, ::2].to_dict()


def agrum_query(size, ask, cells=None):
    answer, cells = lazy_propagation(size, ask), cells or evidence(size)
    return peer("pyAgrum's LazyPropagation", lambda: answer(cells))


def agrum_rows(size, ask, rows):
    return peer("pyAgrum, row by row", row_by_row(lazy_propagation(size, ask), rows))


def all_posteriors(engine):
    return [engine.posterior(node) for node in engine.BN().nodes()]


def target_posterior(engine):
    return engine.posterior(TARGET)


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
    engine, cells = JunctionTreeInference(network(size)), evidence(size)
    return lambda: engine.posteriors(cells), agrum_query(size, all_posteriors)


@case("JunctionTreeInference.query")
def query(size):
    engine, cells = JunctionTreeInference(network(size)), evidence(size)
    return lambda: engine.query([TARGET], cells), agrum_query(size, target_posterior)


@case("JunctionTreeInference.map_query")
def map_query(size):
    engine, cells = JunctionTreeInference(network(size)), half_a_row(size)
    return lambda: engine.map_query(evidence=cells), agrum_query(size, best_completion, cells)


@case("JunctionTreeInference.evidence_probability")
def evidence_probability(size):
    engine, cells = JunctionTreeInference(network(size)), evidence(size)
    theirs = agrum_query(size, lambda engine: engine.evidenceProbability())
    return lambda: engine.evidence_probability(cells), theirs


@case("DecisionGraphNetwork.get_state_probability")
def state_probability(size):
    def theirs():
        return lazy_propagation(size, lambda engine: engine.evidenceProbability())(cells)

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
    return lambda: predict_proba(model, row, TARGET), agrum_rows(size, target_posterior, row)


@case("log_likelihood", over=["categories", "text", "objects", "Arrow"])
def likelihoods(size, kind):
    model, rows = network(size), table(size, kind)
    return lambda: log_likelihood(model, rows), floor("pandas factorises", lambda: factorize(rows))


@case("log_likelihood", note="gaps")
def likelihoods_with_gaps(size):
    model, rows = network(size), table(size, "gaps")
    theirs = agrum_rows(size, lambda engine: engine.evidenceProbability(), rows)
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
