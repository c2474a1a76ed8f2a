"""The held-out evidence for PossibilisticSearch's defaults.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.possibilistic_defaults
"""

import warnings

import pandas as pd
from sklearn.model_selection import KFold

from pgmpy_local import PossibilisticInference, PossibilisticSearch, measures
from tests.examples import blur, example_network, public_table, sample

N_ROWS = 2_000
PAPER = {"measure": "specificity_gain", "merging": "unrestricted", "projection": "exact"}
CHANGES = [
    {},
    *({"max_indegree": limit} for limit in (0, 1, 3)),
    {"merging": "unrestricted"},
    {"projection": "exact"},
    *({"measure": measure} for measure in measures.names("possibilistic")),
    PAPER,
]


def data_sets():
    """Yield each table with its states, which every fold has to know."""
    for name in "house_votes_84", "soybean_large", "mushroom", "college_plans":
        table = public_table(name).replace("?", None).astype("category")
        yield table.sample(min(len(table), N_ROWS), random_state=0), None
    for network in map(example_network, ["asia", "child", "alarm"]):
        yield blur(sample(network, N_ROWS, seed=0), 0.1, seed=0), network.states


def most_possible(model, rows):
    """Return the share of precise cells that are the most possible state. Ties share the credit."""
    inference = PossibilisticInference(model)
    credits = []
    for target, column in rows.items():
        degrees = inference.predict_possibility(rows, target)
        is_best = degrees.eq(degrees.max(axis=1), axis=0).to_numpy()
        is_true = column.to_numpy(object)[:, None] == degrees.columns.to_numpy(object)
        credits.extend((is_best / is_best.sum(axis=1, keepdims=True))[is_true])
    return sum(credits) / len(credits)


def folds(options):
    for table, states in data_sets():
        for train, test in KFold(4, shuffle=True, random_state=0).split(table):
            search = PossibilisticSearch(state_names=states, show_progress=False, **options)
            model, held_out = search.fit(table.iloc[train]).model_, table.iloc[test]
            yield (
                len(model.edges),
                sum(factor.n_parameters for factor in model.get_factors()),
                search.score(held_out),
                most_possible(model, held_out),
                (model.possibility(held_out) == 0).mean(),
            )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "To keep inference within")
    print("| Options | Arcs | Parameters | Predicted | Most possible | Rows ruled out |")
    print("|---" * 6 + "|")
    for options in CHANGES:
        name = ", ".join(f"{option}={value!r}" for option, value in options.items())
        name = "`" + name.replace("'", '"') + "`" if name else "defaults"
        arcs, parameters, *shares = pd.DataFrame(folds(options)).mean()
        shares = " | ".join(f"{share:.1%}" for share in shares)
        print(f"| {name} | {arcs:.1f} | {parameters:,.0f} | {shares} |", flush=True)
