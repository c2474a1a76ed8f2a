"""Hybrid and Gaussian networks, and their learners."""

from functools import cache

from pgmpy.models import LinearGaussianBayesianNetwork
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from pgmpy_local import (
    DecisionGraphEstimator,
    DecisionGraphNetwork,
    HybridClassifier,
    HybridNetwork,
    HybridRegressor,
    HybridSearch,
    JunctionTreeInference,
    RegressionSearch,
    impute,
    log_likelihood,
    predict_mean,
    predict_proba,
    predict_quantiles,
    sample,
)
from pgmpy_local.model.conversion import as_network
from pgmpy_local.regression.gaussian import GaussianNetwork
from tests.benchmarks.interfaces.cases import Job, case, cases_of_methods, floor, on_copy, peer
from tests.benchmarks.interfaces.inputs import (
    TARGET,
    arcs,
    features_and_target,
    least_squares,
    number_table,
)
from tests.benchmarks.interfaces.learning import CLASSIFYING, beside_boosting, boosting
from tests.examples import blank


def for_hybrid(size):
    return size.less(rows=5, columns=2)


def regressions(size):
    data = number_table(size)
    return floor("NumPy fits the true regressions", lambda: least_squares(data))


def gaussian_search(size):
    """Return pgmpy's hill climbing. It would take minutes on a large table, which gets a floor."""
    from pgmpy.causal_discovery import HillClimbSearch

    if size.name == "large":
        return regressions(size)
    search = HillClimbSearch("bic-g", return_type="dag")
    return peer("pgmpy's hill climbing", lambda: search.fit(number_table(size)))


@cache
def hybrid_search(size):
    return HybridSearch().fit(number_table(for_hybrid(size), "mixed"))


@cache
def hybrid(size):
    size = for_hybrid(size)
    return HybridNetwork(arcs(size.n_columns)).fit(number_table(size, "mixed"))


@cache
def gaussian(size):
    return GaussianNetwork(arcs(size.n_columns)).fit(number_table(size))


@cache
def plain_gaussian(size):
    model = LinearGaussianBayesianNetwork(arcs(size.n_columns))
    model.add_cpds(*(cpd.copy() for cpd in gaussian(size).cpds))
    return model


def all_numbers(size, call):
    """Return the same call on pgmpy's Gaussian network, with the same arcs as the hybrid one."""
    size = for_hybrid(size)
    data = number_table(size)
    job = on_copy(plain_gaussian(size), lambda model: call(model, data))
    return floor("pgmpy's Gaussian network", job)


@case("HybridSearch.fit", over=["numbers", "mixed", "gaps"])
def search(size, kind):
    size = for_hybrid(size)
    data = number_table(size, kind)
    return lambda: HybridSearch().fit(data), regressions(size)


@case("HybridSearch.score", "HybridSearch.score_samples")
def score(size):
    learner, data = hybrid_search(size), number_table(for_hybrid(size), "mixed")
    both = Job(lambda: (learner.score(data), learner.score_samples(data)), times=1 / 2)
    return both, all_numbers(size, lambda model, data: model.log_likelihood(data))


@case("HybridSearch.summary")
def summary(size):
    return hybrid_search(size).summary, all_numbers(
        size, lambda model, _: list(map(str, model.cpds))
    )


def without_target(data):
    return data.drop(columns=TARGET)


SHARED_METHODS = {
    "add_edge": lambda model, data: model.add_edge("v0", "v9"),
    "check_model": lambda model, data: model.check_model(),
    "clear": lambda model, data: model.clear(),
    "copy": lambda model, data: model.copy(),
    "do": lambda model, data: model.do([TARGET]),
    "fit": lambda model, data: model.fit(data),
    "predict": lambda model, data: model.predict(without_target(data)),
    "remove_node": lambda model, data: model.remove_node(data.columns[-1]),
    "remove_nodes_from": lambda model, data: model.remove_nodes_from(data.columns[-2:]),
    "simulate": lambda model, data: model.simulate(len(data), seed=0),
}
HYBRID_METHODS = SHARED_METHODS | {
    "add_cpds": lambda model, data: model.add_cpds(*model.cpds),
    "get_cpds": lambda model, data: model.get_cpds(TARGET),
    "remove_cpds": lambda model, data: model.remove_cpds(model.get_cpds(TARGET)),
}
GAUSSIAN_METHODS = SHARED_METHODS | {
    "log_likelihood": lambda model, data: model.log_likelihood(data),
    "predict_probability": lambda model, data: model.predict_probability(without_target(data)),
    "to_joint_gaussian": lambda model, data: model.to_joint_gaussian(),
}


@cases_of_methods("HybridNetwork", HYBRID_METHODS)
def hybrid_method(size, call):
    data = number_table(for_hybrid(size), "mixed")
    return on_copy(hybrid(size), lambda model: call(model, data)), all_numbers(size, call)


@cases_of_methods("GaussianNetwork", GAUSSIAN_METHODS)
def gaussian_method(size, call):
    data = number_table(size)
    theirs = on_copy(plain_gaussian(size), lambda model: call(model, data))
    return on_copy(gaussian(size), lambda model: call(model, data)), peer("pgmpy", theirs)


@case("HybridNetwork.fit_update")
def update_hybrid(size):
    data = number_table(for_hybrid(size), "mixed")
    return on_copy(hybrid(size), lambda m: m.fit_update(data)), regressions(for_hybrid(size))


@case("GaussianNetwork.fit_update")
def update_gaussian(size):
    data = number_table(size)
    return on_copy(gaussian(size), lambda model: model.fit_update(data)), regressions(size)


@case("GaussianNetwork.from_cpds")
def from_cpds(size):
    plain = plain_gaussian(size)
    return lambda: GaussianNetwork.from_cpds(plain.cpds), floor("pgmpy copies it", plain.copy)


@case("HybridNetwork.of")
def from_inner_network(size):
    inner = as_network(hybrid(size))
    return lambda: HybridNetwork.of(inner), all_numbers(size, SHARED_METHODS["copy"])


@case("HybridNetwork.to_discrete")
def to_discrete(size):
    return hybrid(size).to_discrete, all_numbers(size, lambda model, _: model.simulate(100_000))


HYBRID_QUERIES = {
    "HybridNetwork.predict_probability": lambda m, x: m.predict_probability(x.drop(columns="v3")),
    "predict_proba": lambda model, data: predict_proba(model, data.drop(columns="v3"), "v3"),
    "predict_mean": lambda model, data: predict_mean(model, without_target(data), TARGET),
    "predict_quantiles": lambda model, data: predict_quantiles(model, without_target(data), TARGET),
    "log_likelihood": log_likelihood,
    "sample": lambda model, data: sample(model, len(data), random_state=0),
}
for name, call in HYBRID_QUERIES.items():

    @case(name, note="hybrid")
    def hybrid_query(size, call=call):
        model, data = hybrid(size), number_table(for_hybrid(size), "mixed")
        return lambda: call(model, data), all_numbers(size, SHARED_METHODS["predict"])


@case("predict_mean", note="one row", over=["hybrid", "Gaussian"])
def mean_of_one_row(size, kind):
    small = for_hybrid(size)
    model = hybrid(size) if kind == "hybrid" else gaussian(small)
    row = without_target(number_table(small, "mixed" if kind == "hybrid" else "numbers")).head(1)
    plain, numbers = plain_gaussian(small), without_target(number_table(small)).head(1)
    theirs = floor("pgmpy's Gaussian network", lambda: plain.predict(numbers))
    return lambda: predict_mean(model, row, TARGET), theirs


@case("impute", over=["hybrid", "Gaussian"])
def imputed(size, kind):
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    small = for_hybrid(size)
    numbers = number_table(small, "gaps")
    model = hybrid(size) if kind == "hybrid" else gaussian(small)
    rows = blank(number_table(small, "mixed"), 0.1, seed=0) if kind == "hybrid" else numbers
    imputer = IterativeImputer(random_state=0).fit(numbers.head(500))
    theirs = peer("scikit-learn's IterativeImputer", lambda: imputer.transform(numbers))
    return lambda: impute(model, rows), theirs


@cache
def binned(size):
    size = for_hybrid(size)
    model = DecisionGraphNetwork(arcs(size.n_columns))
    return model.fit(number_table(size), DecisionGraphEstimator(bins=5))


@case("predict_quantiles", note="bins")
def binned_quantiles(size):
    model, rows = binned(size), without_target(number_table(for_hybrid(size)))
    theirs = all_numbers(size, SHARED_METHODS["predict"])
    return lambda: predict_quantiles(model, rows, TARGET), theirs


@case("JunctionTreeInference.describe")
def describe(size):
    engine = JunctionTreeInference(binned(size))
    rows = number_table(for_hybrid(size)).head(100)
    return lambda: engine.describe(evidence={"v1": 0.5}), floor("pandas describes", rows.describe)


CPD_METHODS = {
    "copy": lambda cpd, data: cpd.copy(),
    "log_likelihood": lambda cpd, data: cpd.log_likelihood(data),
    "rules": lambda cpd, data: str(cpd.rules(data)),
    "sample": lambda cpd, data: cpd.sample(data, random_state=0),
    "to_dot": lambda cpd, data: cpd.to_dot(),
}


def one_regression(size):
    X, y = features_and_target(number_table(for_hybrid(size)))
    X = X[hybrid(size).get_cpds(TARGET).evidence]
    regression = LinearRegression().fit(X, y)
    return floor("scikit-learn's regression predicts", lambda: regression.predict(X))


@cases_of_methods("HybridCPD", CPD_METHODS)
def hybrid_cpd(size, call):
    cpd, data = hybrid(size).get_cpds(TARGET), number_table(for_hybrid(size), "mixed")
    return lambda: call(cpd, data), one_regression(size)


@case("HybridCPD.predict_proba")
def hybrid_cpd_probabilities(size):
    cpd, data = hybrid(size).get_cpds("v3"), number_table(for_hybrid(size), "mixed")
    return lambda: cpd.predict_proba(data), one_regression(size)


@cache
def predictors(kind, size):
    """Return our predictor and scikit-learn's boosting, both fitted, and their table."""
    X, y = features_and_target(number_table(for_hybrid(size)))
    if kind is HybridClassifier:
        return kind().fit(X, y > 0), boosting().fit(X, y > 0), X, y > 0
    return kind().fit(X, y), HistGradientBoostingRegressor(max_iter=30).fit(X, y), X, y


@cases_of_methods("HybridClassifier", CLASSIFYING)
def classifier(size, call):
    return beside_boosting(call, *predictors(HybridClassifier, size))


@cases_of_methods("HybridRegressor", {m: CLASSIFYING[m] for m in ("fit", "predict", "score")})
def regressor(size, call):
    return beside_boosting(call, *predictors(HybridRegressor, size))


@case("HybridRegressor.predict_quantiles")
def regressor_quantiles(size):
    ours, theirs, X, _ = predictors(HybridRegressor, size)
    thrice = peer("scikit-learn's boosting, thrice", Job(lambda: theirs.predict(X), times=3))
    return lambda: ours.predict_quantiles(X), thrice


@case("RegressionSearch.fit")
def regression_search(size):
    data = number_table(size)
    return lambda: RegressionSearch().fit(data).model_, gaussian_search(size)


@case("RegressionSearch.fit", over=["gaps", "mixed"])
def harder_regression_search(size, kind):
    size = for_hybrid(size)
    data = number_table(size, kind)
    return lambda: RegressionSearch().fit(data), regressions(size)


@case("RegressionSearch.score")
def regression_score(size):
    data, plain = number_table(size), plain_gaussian(size)
    learner = RegressionSearch().fit(data)
    return lambda: learner.score(data), peer("pgmpy", lambda: plain.log_likelihood(data))
