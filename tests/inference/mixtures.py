"""Networks with a latent class, built by hand."""

import numpy as np

from pgmpy_local import DecisionGraphCPD, DecisionGraphNetwork

CLASS = "latent_class"
STATES = {"a": ["no", "yes"], "b": ["p", "q", "r"], "c": [1, 2, 3, 4, 5], "d": [False, True]}


def network(states, tables, latents=(CLASS,)):
    """Build a network from each node's parents and table."""
    model = DecisionGraphNetwork()
    model.add_nodes_from(list(states))
    for node, (parents, values) in tables.items():
        model.add_edges_from([(parent, node) for parent in parents])
        sizes, names = [len(states[p]) for p in parents], {n: states[n] for n in [node, *parents]}
        model.add_cpds(DecisionGraphCPD(node, len(values), values, parents, sizes, names))
    model.latents = set(latents)
    return model


def mixture(n_classes=3, seed=0):
    """Return a network with arcs within its classes. A single class has no arcs of its own."""
    rng, states = np.random.default_rng(seed), STATES | {CLASS: list(range(n_classes))}
    hidden = [CLASS] * (n_classes > 1)
    parents = {"a": hidden, "b": ["a", *hidden], "c": [*hidden, "b"], "d": ["c"], CLASS: []}
    tables = {}
    for node, own in parents.items():
        n_columns = np.prod([len(states[parent]) for parent in own], dtype=int)
        tables[node] = own, rng.dirichlet(np.ones(len(states[node])), n_columns).T
    return network(states, tables)
