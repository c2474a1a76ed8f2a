"""Generated networks and tables. Each is made once, so no case may change it."""

from functools import cache

import numpy as np
import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import DecisionGraphCPD, DecisionGraphEstimator, DecisionGraphNetwork
from tests.examples import blank, sample
from tests.graphs.trees import random_tree

TARGET = "v5"


@cache
def arcs(n_nodes):
    """Give each node one to three parents among the six before it, which keeps cliques small."""
    rng = np.random.default_rng(0)
    found = []
    for child in range(1, n_nodes):
        candidates = rng.permutation(range(max(0, child - 6), child))
        found += [(f"v{parent}", f"v{child}") for parent in candidates[: rng.integers(1, 4)]]
    return sorted(found)


@cache
def plain_network(size, most_states=4):
    """Return a pgmpy network whose tables have up to six distinct columns."""
    rng = np.random.default_rng(1)
    model = DiscreteBayesianNetwork(arcs(size.n_columns))
    states = {node: [f"s{i}" for i in range(rng.integers(2, most_states + 1))] for node in model}
    for node in model:
        parents = sorted(model.get_parents(node))
        shape = [len(states[parent]) for parent in parents]
        leaves = rng.dirichlet(np.full(len(states[node]), 0.7), size=6)
        values = leaves[rng.integers(6, size=int(np.prod(shape)))].T
        named = {member: states[member] for member in (node, *parents)}
        model.add_cpds(TabularCPD(node, len(values), values, parents, shape, named))
    return model


@cache
def table(size, kind="categories"):
    """Return rows of `plain_network`."""
    if kind == "categories":
        return sample(plain_network(size), size.n_rows, seed=0)
    if kind == "many states":
        return sample(plain_network(size, most_states=40), size.n_rows, seed=0)
    if kind == "gaps":
        return blank(table(size), 0.1, seed=0)
    if kind == "integers":
        return table(size).apply(lambda column: column.cat.codes.astype(int))
    if kind == "Arrow":
        return table(size, "text").convert_dtypes(dtype_backend="pyarrow")
    return table(size).astype({"text": "str", "objects": object}[kind])


def weights(size):
    return np.random.default_rng(0).uniform(0.5, 1.5, size.n_rows)


@cache
def network(size):
    """Return `plain_network` as it is learned from its rows, given the arcs."""
    return DecisionGraphNetwork(arcs(size.n_columns)).fit(table(size), DecisionGraphEstimator())


@cache
def agrum_network(size):
    import pyagrum

    model = plain_network(size)
    twin = pyagrum.BayesNet()
    for node, states in model.states.items():
        twin.add(pyagrum.LabelizedVariable(node, node, states))
    for cpd in model.cpds:
        for parent in cpd.variables[1:]:
            twin.addArc(parent, cpd.variable)
        twin.cpt(cpd.variable).fillWith(cpd.values.ravel(order="F").tolist())
    return twin


def evidence(size):
    """Return three cells of the first row."""
    return table(size).iloc[0][["v1", "v7", f"v{size.n_columns - 1}"]].to_dict()


@cache
def tree_cpd(size):
    """Return a tree of 6 leaves over 3 parents, or of 60 over 10. Each has three states."""
    n_parents, n_leaves = (3, 6) if size.name == "small" else (10, 60)
    leaf_of = random_tree((3,) * n_parents, n_leaves, seed=0)
    values = np.random.default_rng(0).dirichlet([1, 1, 1], n_leaves)[leaf_of.ravel()].T
    parents = [f"x{i}" for i in range(n_parents)]
    states = {name: ["a", "b", "c"] for name in ("y", *parents)}
    return DecisionGraphCPD("y", 3, values, parents, leaf_of.shape, states)


def as_plain(cpd):
    parents = cpd.variables[1:]
    return TabularCPD(
        cpd.variable,
        len(cpd.values),
        cpd.get_values(),
        parents,
        cpd.cardinality[1:],
        cpd.state_names,
    )


@cache
def number_table(size, kind="numbers"):
    """Return a linear system on `arcs`. In a "mixed" one, every third column is text."""
    if kind == "gaps":
        return blank(number_table(size), 0.1, seed=0)
    rng = np.random.default_rng(2)
    columns = {f"v{i}": rng.normal(size=size.n_rows) for i in range(size.n_columns)}
    for parent, child in sorted(arcs(size.n_columns), key=lambda arc: int(arc[1][1:])):
        columns[child] += rng.choice([-0.6, 0.5]) * columns[parent]
    if kind == "mixed":
        for name in list(columns)[::3]:
            columns[name] = np.where(columns[name] > 0, "high", "low")
    return pd.DataFrame(columns)


def features_and_target(data, target=TARGET):
    return data.drop(columns=target), data[target]


def factorize(data):
    """Read every cell of a table once."""
    return [pd.factorize(column) for _, column in data.items()]


def count_families(data, model):
    """Count each family of a network in a table of categories, with NumPy."""
    codes = {name: column.array.codes for name, column in data.items()}
    for cpd in model.cpds:
        family = [codes[name] for name in cpd.variables]
        np.bincount(np.ravel_multi_index(family, cpd.values.shape, mode="clip"))


def least_squares(data):
    """Regress each column of numbers on its true parents, with NumPy."""
    for child in data.columns[1:]:
        parents = [tail for tail, head in arcs(data.shape[1]) if head == child]
        np.linalg.lstsq(data[parents].to_numpy(), data[child].to_numpy())
