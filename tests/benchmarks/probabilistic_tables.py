"""Borgelt and Kruse's Tables 5 to 9, on Child and Alarm.

uv run python -m tests.benchmarks.probabilistic_tables
"""

import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import DecisionGraphEstimator, K2Search, log_likelihood
from tests.examples import example_network, n_parameters, sample

N_SAMPLES, N_ROWS = 10, 1_000
MEASURES = [
    "information_gain",
    "information_gain_ratio",
    "symmetric_information_gain_ratio",
    "gini",
    "chi_square",
    "k2",
    "bdeu",
    "mdl_relative",
    "penalized_dirichlet",
]
# The network, the most parents, and the measures to learn jointly, which is slow with four parents.
SETTINGS = [
    ("child", 2, MEASURES),
    ("alarm", 2, MEASURES),
    ("alarm", 4, ["information_gain_ratio", "k2", "bdeu", "penalized_dirichlet"]),
]
TITLES = {
    5: "Table 5: references",
    6: "Table 6: plain tables",
    7: "Table 7: joint, unrestricted",
    8: "Table 8: joint, levelwise",
    9: "Table 9: Table 6's arcs, merged",
    "split": "Table 6's arcs, grown by splitting",
}


def fit(data, arcs, **options):
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(data)
    model.add_edges_from(arcs)
    estimator = DecisionGraphEstimator(**options).fit(model, data)
    model.add_cpds(*estimator.parameters_)
    return model, estimator.n_passes_


def networks(data, truth, max_indegree, joint):
    """Yield a table, a row, its network and, where the arcs were given, the passes it took."""

    def learn(**options):
        search = K2Search(max_indegree=max_indegree, max_clique_cells=None, show_progress=False)
        return search.set_params(**options).fit(data).model_

    for row, arcs in ("no arcs", []), ("true arcs", truth.edges):
        yield 5, row, *fit(data, arcs, measure="k2", merging=None)
    for measure in MEASURES:
        row, plain = f"`{measure}`", learn(measure=measure, merging=None)
        arcs = [(parent, node) for node in plain for parent in plain.get_parents(node)]
        yield 6, row, plain, None
        yield 9, row, *fit(data, arcs, measure=measure)
        yield "split", row, *fit(data, arcs, measure=measure, splitting=True)
        if measure in joint:
            for table, merging in (7, "unrestricted"), (8, "levelwise"):
                model = learn(measure=measure, merging=merging, local_structure="joint")
                yield table, row, model, None


def evaluate(truth, max_indegree, joint):
    """Return each table's figures, by row and sample."""
    figures = {table: {} for table in TITLES}
    for seed in range(N_SAMPLES):
        train, test = sample(truth, N_ROWS, seed), sample(truth, N_ROWS, N_SAMPLES + seed)
        for table, row, model, n_passes in networks(train, truth, max_indegree, joint):
            figures[table][row, seed] = {
                "Arcs": len(model.edges),
                "Added": len(model.edges - truth.edges),
                "Missing": len(truth.edges - model.edges),
                "Parameters": n_parameters(model),
                "Train": log_likelihood(model, train).sum(),
                "Test": log_likelihood(model, test).sum(),
                "Passes": n_passes,
            }
    return {table: pd.DataFrame(rows, dtype=float).T for table, rows in figures.items()}


def report(title, figures):
    means = figures.dropna(axis=1).groupby(level=0, sort=False).mean()
    print(f"\n{title}\n\n| Measure | {' | '.join(means)} |\n|---{'|---' * means.shape[1]}|")
    for row, values in means.iterrows():
        print(f"| {row} | {' | '.join(f'{value:,.1f}' for value in values)} |")


def compare(tables, new, old):
    change = (tables[new] - tables[old].loc[tables[new].index])[["Arcs", "Parameters", "Test"]]
    better = 100 * (change["Test"].round(6) > 0)
    report(f"Table {new} minus Table {old}", change.assign(**{"Test is better, %": better}))


if __name__ == "__main__":
    for name, max_indegree, joint in SETTINGS:
        print(f"\n## {name.title()}, at most {max_indegree} parents")
        tables = evaluate(example_network(name), max_indegree, joint)
        for table, title in TITLES.items():
            report(title, tables[table])
        for new, old in (9, 6), (7, 6), (7, 9), (8, 7):
            compare(tables, new, old)
