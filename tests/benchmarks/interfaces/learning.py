"""The discrete learners, the estimator, the score and the classifier."""

from functools import cache

import numpy as np
from pgmpy.base import DAG
from pgmpy.structure_score import BIC
from scipy.special import gammaln
from sklearn.ensemble import HistGradientBoostingClassifier

from pgmpy_local import (
    DecisionGraphClassifier,
    DecisionGraphEstimator,
    DecisionGraphScore,
    DecisionGraphSearch,
    K2Search,
    class_profiles,
    measures,
)
from pgmpy_local.bayesian.summary import Summary
from tests.benchmarks.interfaces.cases import Job, case, cases_of_methods, floor, peer
from tests.benchmarks.interfaces.inputs import (
    agrum_network,
    arcs,
    count_families,
    features_and_target,
    network,
    number_table,
    table,
    weights,
)
from tests.benchmarks.peers import pyagrum_arcs


def greedy_search(data):
    return peer("pyAgrum's greedy search", lambda: pyagrum_arcs(data, tabu=False))


def counting(size):
    return floor("NumPy counts the families", lambda: count_families(table(size), network(size)))


@cache
def fitted(learner, size):
    return learner().fit(table(size))


@case("DecisionGraphSearch.fit", over=["categories", "text", "objects", "Arrow", "integers"])
def search(size, kind):
    data = table(size, kind)
    return lambda: DecisionGraphSearch().fit(data), greedy_search(data)


@case("DecisionGraphSearch.fit", note="many states")
def search_with_many_states(size):
    return search(size.less(rows=2, columns=2), "many states")


@case("DecisionGraphSearch.fit", note="gaps")
def search_with_gaps(size):
    size = size.less(rows=5)
    data = table(size, "gaps")
    rival = greedy_search(table(size))
    return lambda: DecisionGraphSearch().fit(data), floor(f"{rival.label}, no gaps", rival.job)


@case("DecisionGraphSearch.fit", note="weights")
def search_with_weights(size):
    learner = DecisionGraphSearch(weight_type="relative")
    data, row_weights = table(size), weights(size)
    return lambda: learner.fit(data, sample_weight=row_weights), greedy_search(data)


@case("DecisionGraphSearch.fit", note="numbers")
def search_with_numbers(size):
    data = number_table(size.less(rows=5, columns=2))
    rival = greedy_search((data.rank(pct=True) * 4.999).astype(int))
    return lambda: DecisionGraphSearch().fit(data), floor(f"{rival.label}, binned", rival.job)


@case("DecisionGraphSearch.fit", over=[{"n_estimators": 5}, {"latent_classes": 3}])
def richer_search(size, options):
    data = table(size.less(rows=10, columns=2))
    rival = greedy_search(data)
    return lambda: DecisionGraphSearch(**options).fit(data), floor(rival.label, rival.job)


@case("K2Search.fit")
def k2_search(size):
    import pyagrum

    def theirs():
        learner = pyagrum.BNLearner(data)  # Its methods return it, but do not keep it alive.
        learner.useK2(list(range(size.n_columns)))
        return learner.useScoreK2().learnBN()

    data = table(size)
    return lambda: K2Search(order=list(data)).fit(data), peer("pyAgrum's K2", theirs)


for learner in DecisionGraphSearch, K2Search:

    @case(f"{learner.__name__}.score", f"{learner.__name__}.score_samples")
    def score(size, learner=learner):
        search, data = fitted(learner, size), table(size)
        both = Job(lambda: (search.score(data), search.score_samples(data)), times=1 / 2)
        return both, counting(size)


@case("DecisionGraphSearch.summary", "Summary.of")
def summary(size):
    search = fitted(DecisionGraphSearch, size)
    assert isinstance(search.summary(), Summary)
    tables = [cpd.get_values() for cpd in search.model_.cpds]
    distinct = floor("NumPy's distinct columns", lambda: [np.unique(t, axis=1) for t in tables])
    return search.summary, distinct


@case("class_profiles")
def profiles(size):
    data = table(size.less(rows=100))
    model = DecisionGraphSearch(latent_classes=3).fit(data).model_
    shares = floor("pandas counts states", lambda: [c.value_counts() for _, c in data.items()])
    return lambda: class_profiles(model), shares


@case("DecisionGraphEstimator.fit", over=["categories", "text", "gaps"])
def estimator(size, kind):
    import pyagrum

    def theirs():
        learner = pyagrum.BNLearner(marked, twin, ["?"])
        learner.useSmoothingPrior()
        if kind == "gaps":
            learner.useEM(1e-3)
        return learner.learnParameters(twin.dag())

    size = size.less(rows=100, columns=2) if kind == "gaps" else size
    data, graph, twin = table(size, kind), DAG(arcs(size.n_columns)), agrum_network(size)
    marked = data.astype(object).fillna("?") if kind == "gaps" else data
    return lambda: DecisionGraphEstimator().fit(graph, data), peer("pyAgrum's estimator", theirs)


@case("DecisionGraphScore.local_score", note="50 families")
def local_scores(size):
    def score_all(kind):
        scorer = kind(data)
        return [scorer.local_score(child, tuple(parents)) for child, *parents in families]

    data = table(size)
    rng = np.random.default_rng(0)
    families = [rng.permutation(list(data))[: 2 + i % 3].tolist() for i in range(50)]
    return lambda: score_all(DecisionGraphScore), peer("pgmpy's BIC", lambda: score_all(BIC))


@case("measures", note="each evaluates a table")
def all_measures(size):
    counts = np.random.default_rng(0).integers(1, 50, size=(size.n_rows // 50, 4))
    names = measures.names()
    ours = Job(lambda: [measures.get(n).evaluate(counts) for n in names], times=1 / len(names))
    return ours, floor("SciPy's log-gamma", lambda: gammaln(counts).sum() - gammaln(counts.sum(1)))


def boosting():
    return HistGradientBoostingClassifier(max_iter=30, random_state=0)


@cache
def classifiers(kind, size):
    """Return our classifier and scikit-learn's boosting, both fitted, and their table."""
    X, y = features_and_target(table(size.less(rows=5)))
    return kind().fit(X, y), boosting().fit(X, y), X, y


CLASSIFYING = {
    "fit": lambda model, X, y: model.fit(X, y),
    "predict": lambda model, X, y: model.predict(X),
    "predict_proba": lambda model, X, y: model.predict_proba(X),
    "score": lambda model, X, y: model.score(X, y),
}


def beside_boosting(call, ours, theirs, X, y):
    return lambda: call(ours, X, y), peer("scikit-learn's boosting", lambda: call(theirs, X, y))


@cases_of_methods("DecisionGraphClassifier", CLASSIFYING)
def classifier(size, call):
    return beside_boosting(call, *classifiers(DecisionGraphClassifier, size))


@case("DecisionGraphClassifier.predict", note="one row")
def classify_one_row(size):
    ours, theirs, X, y = classifiers(DecisionGraphClassifier, size)
    return beside_boosting(CLASSIFYING["predict"], ours, theirs, X.head(1), y)
