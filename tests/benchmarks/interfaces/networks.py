"""Editing, refitting and converting a discrete network, beside pgmpy's own class."""

from pgmpy.factors.discrete import JointProbabilityDistribution

from pgmpy_local import DecisionGraphNetwork, JunctionTreeInference
from tests.benchmarks.interfaces.cases import (
    SMALL,
    Job,
    case,
    cases_of_methods,
    floor,
    on_copy,
    peer,
)
from tests.benchmarks.interfaces.inputs import (
    TARGET,
    agrum_network,
    arcs,
    network,
    plain_network,
    table,
)

EDITS = {
    "add_cpds": lambda model: model.add_cpds(*model.cpds),
    "clear": lambda model: model.clear(),
    "copy": lambda model: model.copy(),
    "do": lambda model: model.do([TARGET]),
    "edge_subgraph": lambda model: model.edge_subgraph(list(model.edges)[::2]).copy(),
    "get_random_cpds": lambda model: model.get_random_cpds(n_states=3, seed=0),
    "remove_node": lambda model: model.remove_node(TARGET),
    "remove_nodes_from": lambda model: model.remove_nodes_from(["v2", TARGET]),
    "reverse": lambda model: model.reverse(),
    "subgraph": lambda model: model.subgraph(list(model)[::2]).copy(),
}


@cases_of_methods("DecisionGraphNetwork", EDITS)
def edit(size, call):
    return on_copy(network(size), call), peer("pgmpy", on_copy(plain_network(size), call))


FITS = {
    "fit": lambda model, data: model.fit(data),
    "fit_update": lambda model, data: model.fit_update(data, n_prev_samples=1_000),
    "edge_strength": lambda model, data: model.edge_strength(data, list(model.edges)[:3]),
}


@cases_of_methods("DecisionGraphNetwork", FITS)
def fit(size, call):
    data = table(size)
    ours = on_copy(network(size), lambda model: call(model, data))
    return ours, peer("pgmpy", on_copy(plain_network(size), lambda model: call(model, data)))


@case("DecisionGraphNetwork.fit_update", note="one row")
def update_with_one_row(size):
    def update(model):
        model.fit_update(row, n_prev_samples=1_000)

    row = table(size).head(1)
    return on_copy(network(size), update), peer("pgmpy", on_copy(plain_network(size), update))


@case("DecisionGraphNetwork", note="from arcs")
def construct(size):
    edges, plain = arcs(size.n_columns), type(plain_network(size))
    return lambda: DecisionGraphNetwork(edges), peer("pgmpy", lambda: plain(edges))


@case("DecisionGraphNetwork.to_junction_tree")
def junction_tree(size):
    import pyagrum

    twin = agrum_network(size)
    cliques = Job(lambda: pyagrum.JunctionTreeGenerator().junctionTree(twin))
    return network(size).to_junction_tree, floor("pyAgrum's cliques, without tables", cliques)


@case("DecisionGraphNetwork.is_imap", sizes=[SMALL])
def is_imap(size):
    model, plain = network(size), plain_network(size)
    joint = JunctionTreeInference(model).query(list(model))
    given = JointProbabilityDistribution(joint.variables, joint.cardinality, joint.values)
    return lambda: model.is_imap(given), peer("pgmpy", lambda: plain.is_imap(given))
