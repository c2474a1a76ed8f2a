"""Refits, causal effects and multiple imputation."""

from functools import cache

import networkx as nx
import numpy as np
from pgmpy.base import DAG

from pgmpy_local import (
    DecisionGraphSearch,
    NetworkImputer,
    causal_effect,
    confidence_interval,
    edge_confidence,
    pool_results,
    predict_proba,
    refit,
)
from tests.benchmarks.interfaces.cases import Job, case, cases_of_methods, floor, peer
from tests.benchmarks.interfaces.continuous import for_hybrid
from tests.benchmarks.interfaces.inputs import TARGET, arcs, number_table, table
from tests.benchmarks.interfaces.learning import greedy_search

N_REFITS = 20


def refitted_table(size):
    return table(size.less(rows=10, columns=2))


def first_row_risk(data):
    row = data.head(1).drop(columns=TARGET)
    return lambda model: predict_proba(model, row, TARGET)


REFITTING = {
    "refit": lambda learner, data: refit(learner, data, n_resamples=N_REFITS),
    "edge_confidence": lambda learner, data: edge_confidence(learner, data, n_replicates=N_REFITS),
    "confidence_interval": lambda learner, data: confidence_interval(
        learner, data, first_row_risk(data), level=0.5, n_resamples=N_REFITS
    ),
}
for name, call in REFITTING.items():

    @case(name, note=f"{N_REFITS} refits")
    def refitting(size, call=call):
        data = refitted_table(size)
        searches = Job(greedy_search(data).job, times=N_REFITS)
        return lambda: call(DecisionGraphSearch(), data), peer("pyAgrum's searches", searches)


@cache
def refits(size):
    return REFITTING["refit"](DecisionGraphSearch(), refitted_table(size))


@case("Refits.confidence_interval")
def interval_of_refits(size):
    made, question = refits(size), first_row_risk(refitted_table(size))
    asked = floor("asking each network", lambda: list(map(question, made.models)))
    return lambda: made.confidence_interval(question, level=0.5), asked


def copying_graphs(size):
    models = refits(size).models
    return floor("networkx copies the graphs", lambda: [nx.DiGraph(m.edges) for m in models])


@case("Refits.edge_confidence")
def arcs_of_refits(size):
    made = refits(size)
    return lambda: made.edge_confidence(repeats=True), copying_graphs(size)


@case("EdgeConfidence.consensus")
def consensus(size):
    return refits(size).edge_confidence(repeats=True).consensus, copying_graphs(size)


def regression(data, terms):
    from statsmodels.formula.api import ols

    return ols(f"v8 ~ {' + '.join(terms)}", data).fit(cov_type="HC3")


@case("causal_effect", "CausalEffect", over=["numbers", "mixed", "gaps"])
def effect(size, kind):
    size = for_hybrid(size)
    graph, data = DAG(arcs(size.n_columns)), number_table(size, kind)
    treatment = graph.get_parents("v8")[0]
    terms = [treatment, *graph.get_parents(treatment)]
    one_fit = floor("statsmodels fits one regression", lambda: regression(data, terms).conf_int())
    return lambda: causal_effect(graph, data, treatment, "v8"), one_fit


@case("pool_results")
def pooling(size):
    data = number_table(size.less(rows=100))
    terms = list(data.columns.drop("v8"))
    results = [regression(data.sample(frac=0.9, random_state=i), terms) for i in range(N_REFITS)]
    means = Job(lambda: np.mean([(r.params, r.bse) for r in results], axis=0))
    return lambda: pool_results(results), floor("NumPy averages the results", means)


@cache
def imputers(size):
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    data = number_table(size.less(rows=10, columns=2), "gaps")
    return NetworkImputer().fit(data), IterativeImputer(random_state=0).fit(data), data


IMPUTING = {"fit": lambda model, X: model.fit(X), "transform": lambda model, X: model.transform(X)}


@cases_of_methods("NetworkImputer", IMPUTING)
def imputer(size, call):
    ours, theirs, data = imputers(size)
    rival = peer("scikit-learn's IterativeImputer", lambda: call(theirs, data))
    return lambda: call(ours, data), rival
