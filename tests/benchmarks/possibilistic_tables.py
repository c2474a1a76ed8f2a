"""Borgelt and Kruse's Tables 10 to 14, on the house votes and on a blurred sample of Child.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.possibilistic_tables
"""

from pgmpy_local import PossibilisticNetwork, PossibilisticSearch, measures
from tests.examples import blur, example_network, public_table, sample


def fit(data, arcs, **options):
    model = PossibilisticNetwork()
    model.add_nodes_from(data)
    model.add_edges_from(arcs)
    return model.fit(data, projection="exact", **options)


def learn(data, **options):
    search = PossibilisticSearch(projection="exact", max_clique_cells=None, show_progress=False)
    return search.set_params(**options).fit(data).model_


def report(table, name, model, data, merged):
    factors = model.get_factors()
    n_parameters = sum(f.n_parameters if merged else f.values.size for f in factors)
    sums = " | ".join(f"{value:.3f}" for value in model.degree_sums(data).values())
    print(f"| {table} | {name} | {len(model.edges)} | {n_parameters} | {sums} |")


def tables(data, truth=None):
    print("| Table | Measure | Arcs | Parameters | avg | min | max |\n" + "|---" * 7 + "|")
    report("10: reference", "no arcs", fit(data, [], merging=None), data, merged=False)
    if truth:
        report("", "true arcs", fit(data, truth.edges, merging=None), data, merged=False)

    plain = {m: learn(data, measure=m, merging=None) for m in measures.names("possibilistic")}

    def joint(merging):
        return {m: learn(data, measure=m, merging=merging, local_structure="joint") for m in plain}

    def same_arcs(model):
        return [(parent, node) for node in model for parent in model.get_parents(node)]

    for table, models in {
        "11: plain tables": plain,
        "12: joint, unrestricted": joint("unrestricted"),
        "13: joint, levelwise": joint("levelwise"),
        "14: Table 11's arcs, merged": {
            m: fit(data, same_arcs(plain[m]), measure=m, merging="unrestricted") for m in plain
        },
    }.items():
        for row, (measure, model) in enumerate(models.items()):
            report("" if row else table, f"`{measure}`", model, data, merged=models is not plain)


if __name__ == "__main__":
    print("House votes\n")
    tables(public_table("house_votes_84").replace("?", None))
    print("\nChild, 500 rows, 30% of cells blurred\n")
    child = example_network("child")
    tables(blur(sample(child, 500, seed=0), 0.3, seed=0), child)
