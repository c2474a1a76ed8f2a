"""The held-out evidence for PossibilisticSearch's defaults.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.possibilistic_defaults
"""

import warnings

import pandas as pd
from sklearn.model_selection import KFold

from pgmpy_local import PossibilisticSearch, measures
from tests.examples import blur, example_network, public_table, sample

N_ROWS = 2_000
OTHER_MEASURES = [m for m in measures.names("possibilistic") if m != PossibilisticSearch().measure]
CHANGES = [
    {},
    *({"measure": measure} for measure in OTHER_MEASURES),
    *({"max_indegree": limit} for limit in (0, 1, 3)),
    {"merging": None},
    # Without a limit, tables grow too large to merge.
    {"merging": None, "max_indegree": None},
    {"merging": None, "max_indegree": None, "min_improvement": 0.001},
    {"merging": "levelwise"},
    {"local_structure": "joint"},
    {"projection": "upper"},
]


def data_sets():
    """Yield each table with its states, which every fold has to know."""
    for name in "house_votes_84", "soybean_large", "mushroom", "college_plans":
        table = public_table(name).replace("?", None).astype("category")
        yield table.sample(min(len(table), N_ROWS), random_state=0), None
    for network in map(example_network, ["asia", "child", "alarm"]):
        yield blur(sample(network, N_ROWS, seed=0), 0.1, seed=0), network.states


def folds(options):
    for table, states in data_sets():
        for train, test in KFold(4, shuffle=True, random_state=0).split(table):
            search = PossibilisticSearch(state_names=states, show_progress=False, **options)
            model, held_out = search.fit(table.iloc[train]).model_, table.iloc[test]
            yield (
                len(model.edges),
                sum(factor.n_parameters for factor in model.get_factors()),
                search.score(held_out),
                (model.possibility(held_out) == 0).mean(),
            )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The degrees are flat|To keep inference within")
    print("| Options | Arcs | Parameters | Cells predicted | Rows ruled out |\n" + "|---" * 5 + "|")
    for options in CHANGES:
        name = ", ".join(f"{option}={value!r}" for option, value in options.items())
        name = "`" + name.replace("'", '"') + "`" if name else "defaults"
        arcs, parameters, right, lost = pd.DataFrame(folds(options)).mean()
        print(f"| {name} | {arcs:.1f} | {parameters:,.0f} | {right:.1%} | {lost:.1%} |", flush=True)
