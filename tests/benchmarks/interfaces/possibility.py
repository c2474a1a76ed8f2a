"""Possibilistic networks. No library has them, so their floors are the probabilistic jobs."""

from contextlib import suppress
from functools import cache, partial

from pgmpy_local import (
    PossibilisticClassifier,
    PossibilisticInference,
    PossibilisticNetwork,
    PossibilisticSearch,
)
from tests.benchmarks.interfaces.cases import case, cases_of_methods, floor, on_copy
from tests.benchmarks.interfaces.inputs import TARGET, arcs, evidence, plain_network, table
from tests.benchmarks.interfaces.learning import (
    CLASSIFYING,
    beside_boosting,
    classifiers,
    counting,
    greedy_search,
)
from tests.benchmarks.interfaces.queries import (
    agrum_rows,
    beside_lazy_propagation,
    best_completion,
    half_the_nodes,
    target_posterior,
)


def as_floor(rival):
    return floor(rival.label, rival.job)


def fewer(size):
    return size.less(rows=5)


@cache
def possibilistic(size):
    return PossibilisticNetwork(arcs(size.n_columns)).fit(table(fewer(size)))


@case("PossibilisticSearch.fit", over=["categories", "gaps"])
def search(size, kind):
    data = table(fewer(size), kind)
    return lambda: PossibilisticSearch().fit(data), as_floor(greedy_search(table(fewer(size))))


@case("PossibilisticSearch.score")
def score(size):
    data = table(fewer(size))
    learner = PossibilisticSearch().fit(data)
    return lambda: learner.score(data), counting(fewer(size))


ON_ROWS = {
    "fit": lambda model, data: model.fit(data),
    "degree_sums": lambda model, data: model.degree_sums(data),
    "possibility": lambda model, data: model.possibility(data),
}


@cases_of_methods("PossibilisticNetwork", ON_ROWS)
def on_rows(size, call):
    data = table(fewer(size))
    return on_copy(possibilistic(size), lambda model: call(model, data)), counting(fewer(size))


def refused_check(model):
    with suppress(TypeError):  # That keeps pgmpy's engines from summing its degrees.
        model.check_model()


UPKEEP = {
    "add_factors": lambda model: model.add_factors(*model.get_factors()),
    "check_model": refused_check,
    "copy": lambda model: model.copy(),
    "get_factors": lambda model: model.get_factors(TARGET),
    "validate": lambda model: model.validate(),
}


@cases_of_methods("PossibilisticNetwork", UPKEEP)
def upkeep(size, call):
    checked = floor("pgmpy checks a network", plain_network(size).check_model)
    return on_copy(possibilistic(size), call), checked


FACTOR_METHODS = {
    "copy": lambda factor: factor.copy(),
    "get_values": lambda factor: factor.get_values(),
    "rules": lambda factor: str(factor.rules()),
    "to_dot": lambda factor: factor.to_dot(),
    "validate": lambda factor: factor.validate(),
}


@cases_of_methods("PossibilisticFactor", FACTOR_METHODS, note="a whole network")
def factor_method(size, call):
    factors, cpds = possibilistic(size).get_factors(), plain_network(size).cpds
    printed = floor("pgmpy prints the tables", lambda: list(map(str, cpds)))
    return lambda: list(map(call, factors)), printed


QUERIES = {
    "query": lambda engine, cells: engine.query([TARGET], cells),
    "necessity": lambda engine, cells: engine.necessity({TARGET: "s0"}, cells),
}


@cases_of_methods("PossibilisticInference", QUERIES)
def query(size, call):
    answer = partial(call, PossibilisticInference(possibilistic(size)))
    ours, theirs = beside_lazy_propagation(size, answer, target_posterior, evidence(size))
    return ours, as_floor(theirs)


@case("PossibilisticInference.map_query")
def map_query(size):
    def answer(cells):
        return engine.map_query(evidence=cells)

    engine = PossibilisticInference(possibilistic(size))
    ours, theirs = beside_lazy_propagation(size, answer, best_completion, half_the_nodes(size))
    return ours, as_floor(theirs)


PREDICTIONS = {
    "predict": lambda engine, rows: engine.predict(rows, TARGET),
    "predict_possibility": lambda engine, rows: engine.predict_possibility(rows, TARGET),
}


@cases_of_methods("PossibilisticInference", PREDICTIONS, note="gaps")
def predict(size, call):
    engine = PossibilisticInference(possibilistic(size))
    rows = table(fewer(size), "gaps").drop(columns=TARGET)
    return lambda: call(engine, rows), as_floor(agrum_rows(size, target_posterior, rows))


@cases_of_methods("PossibilisticClassifier", CLASSIFYING)
def classifier(size, call):
    return beside_boosting(call, *classifiers(PossibilisticClassifier, size))


@case("PossibilisticClassifier.predict_set")
def predict_set(size):
    ours, theirs, X, _ = classifiers(PossibilisticClassifier, size)
    return lambda: ours.predict_set(X), floor("scikit-learn's boosting", lambda: theirs.predict(X))
