"""Networks and data that tests and benchmarks share."""

import gzip
import math
import os
from functools import cache
from importlib.resources import files
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.base import DAG
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork
from pgmpy.readwrite import BIFReader

from pgmpy_local import log_likelihood
from pgmpy_local.data import read_table
from pgmpy_local.data.mixed import fit_mixed

# Borgelt and Kruse's Tables 2 to 4: the leaf of (a1, b1), (a1, b2), (a2, b1) and so on.
PAPER_TABLES = {2: [0, 0, 2, 3, 1, 1], 3: [0, 0, 1, 2, 1, 3], 4: [0, 0, 1, 2, 2, 3]}
# The splice data's codes for uncertain bases.
BASES = {"D": set("AGT"), "N": set("ACGT"), "S": set("CG"), "R": set("AG")}


def paper_cpd(number):
    p = np.array([0.1, 0.35, 0.6, 0.85])[PAPER_TABLES[number]]
    states = {"C": ["c1", "c2"], "A": ["a1", "a2", "a3"], "B": ["b1", "b2"]}
    return TabularCPD("C", 2, [p, 1 - p], ["A", "B"], [3, 2], state_names=states)


class QuickBIFReader(BIFReader):
    """pgmpy builds the same grammar for each file, in a quarter of a second. This does it once."""

    get_variable_grammar = staticmethod(cache(lambda: BIFReader.get_variable_grammar(None)))
    get_probability_grammar = staticmethod(cache(lambda: BIFReader.get_probability_grammar(None)))


@cache
def example_network(name):
    """Read one of the networks that pgmpy's package holds, without a download."""
    packed = (files("pgmpy") / "utils" / "example_models" / f"{name}.bif.gz").read_bytes()
    return QuickBIFReader(string=gzip.decompress(packed).decode()).get_model()


@cache
def gaussian_network(name):
    """Read one of the linear Gaussian networks that pgmpy's package holds."""
    path = files("pgmpy") / "utils" / "example_models" / f"{name}.json"
    return LinearGaussianBayesianNetwork.load(str(path))


def gaussian_sample(model, n_rows, seed):
    """Draw continuous columns in a true order."""
    rng, columns = np.random.default_rng(seed), {}
    for node in nx.lexicographical_topological_sort(model):
        cpd = model.get_cpds(node)
        mean = cpd.beta @ [np.ones(n_rows), *(columns[parent] for parent in cpd.evidence)]
        columns[node] = rng.normal(mean, cpd.std)
    return pd.DataFrame(columns)


def cpdag_edges(dag):
    """Return `pdag_edges` of a DAG's equivalence class."""
    return pdag_edges(DAG(dag.edges).to_pdag())


def pdag_edges(pdag):
    """Map each adjacent pair to its arc, or to None if it is undirected."""
    undirected = {frozenset(edge): None for edge in pdag.undirected_edges}
    return undirected | {frozenset(edge): edge for edge in pdag.directed_edges}


def cpdag_errors(found, truth):
    """Count the pairs on which two results of `cpdag_edges` differ."""
    return sum(found.get(pair, 0) != truth.get(pair, 0) for pair in found.keys() | truth.keys())


def sample(model, n_rows, seed):
    """Draw categorical columns in a true order, as `model.simulate` does, but much sooner."""
    rng, codes = np.random.default_rng(seed), {}
    for node in nx.lexicographical_topological_sort(model):
        cpd = model.get_cpds(node)
        thresholds = np.moveaxis(cpd.values.cumsum(axis=0)[:-1], 0, -1)
        by_row = thresholds[tuple(codes[parent] for parent in cpd.variables[1:])]
        codes[node] = (rng.random((n_rows, 1)) >= by_row).sum(axis=1, dtype=np.int8)
    states = model.states
    return pd.DataFrame({n: pd.Categorical.from_codes(codes[n], states[n]) for n in codes})


def shuffled(model, n_rows, seed):
    """Draw as `sample` does, but with the columns in a random order."""
    return sample(model, n_rows, seed).sample(frac=1, axis=1, random_state=seed)


def random_frame(rng, n_states, n_rows):
    """Draw skewed integer columns, each partly a function of up to two earlier ones."""
    columns = []
    for n in n_states:
        column = rng.choice(n, n_rows, p=rng.dirichlet(np.ones(n)))
        if columns:
            first, second = (columns[i] for i in rng.integers(len(columns), size=2))
            table = rng.integers(n, size=(max(n_states),) * 2)
            column = np.where(rng.random(n_rows) < 0.7, table[first, second], column)
        columns.append(column)
    return pd.DataFrame({f"v{i}": column for i, column in enumerate(columns)})


def blur(frame, rate, seed):
    """Give each cell that chance to become imprecise: missing, or joined by one other state."""
    rng, columns = np.random.default_rng(seed), {}
    for name, column in frame.items():
        states, codes = list(column.cat.categories), column.cat.codes.to_numpy()
        cells, draws = column.to_numpy(dtype=object, copy=True), rng.random(len(column))
        for row in np.flatnonzero(draws < rate):
            other = states[(codes[row] + rng.integers(1, len(states))) % len(states)]
            cells[row] = None if draws[row] < rate / 2 else {cells[row], other}
        columns[name] = cells
    return pd.DataFrame(columns, dtype=object)


def widened(frame, states, rate, seed):
    """Give each cell that chance to be joined by one other state. Also say which cells are."""
    rng = np.random.default_rng(seed)
    is_widened = rng.random(frame.shape) < rate
    cells = frame.to_numpy(dtype=object, copy=True)
    for row, place in np.argwhere(is_widened):
        others = [state for state in states[frame.columns[place]] if state != cells[row, place]]
        cells[row, place] = {cells[row, place], others[rng.integers(len(others))]}
    return pd.DataFrame(cells, columns=frame.columns), is_widened


def blank(frame, rate, seed):
    """Give each cell that chance to be missing."""
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < rate)


def independent_columns(rate, seed):
    """Draw 2,000 rows of 20 unrelated columns, each true at that rate."""
    return pd.DataFrame(np.random.default_rng(seed).random((2_000, 20)) < rate)


def wide_family(n_parents, n_rows, n_child_states=2, seed=0):
    """Draw a child, "y", and its parents of 20 states each."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(20, size=(n_rows, n_parents))).add_prefix("p")
    frame["y"] = (frame["p0"] // 5 + (rng.random(n_rows) < 0.2)) % n_child_states
    if n_child_states > 5:
        frame["y"] = rng.integers(n_child_states, size=n_rows)
    return frame


def public_table(name, folder="tables", **options):
    """Read a public data set from the folder that PGMPY_LOCAL_DATA names."""
    if "PGMPY_LOCAL_DATA" not in os.environ:
        pytest.skip("PGMPY_LOCAL_DATA does not name a folder of public data sets")
    [path] = Path(os.environ["PGMPY_LOCAL_DATA"], folder).glob(f"{name}.csv*")
    return pd.read_csv(path, **options)


def density_data(name, part):
    """Read "train", "valid" or "test" of a binary data set from that folder."""
    if "PGMPY_LOCAL_DATA" not in os.environ:
        pytest.skip("PGMPY_LOCAL_DATA does not name a folder of public data sets")
    path = Path(os.environ["PGMPY_LOCAL_DATA"], "density", f"{name}.{part}.data.gz")
    return pd.read_csv(path, header=None).astype(pd.CategoricalDtype([0, 1]))


def n_parameters(model):
    """Count free parameters: by leaf in a decision graph, by column in a plain table."""
    return sum(getattr(cpd, "n_parameters", cpd.values[1:].size) for cpd in model.get_cpds())


def assert_same_network(first, second, rtol=1e-12):
    assert list(first.nodes) == list(second.nodes)
    assert set(first.edges) == set(second.edges)
    for node in first:
        a, b = first.get_cpds(node), second.get_cpds(node)
        assert (a.variables, a.state_names) == (b.variables, b.state_names)
        np.testing.assert_allclose(a.values, b.values, rtol=rtol)


def random_network(rng, n_nodes, density=0.4, most_states=3, zeros=0.0):
    """Draw a network whose nodes and parents are in no useful order."""
    names = [f"v{i}" for i in rng.permutation(n_nodes)]
    states = {name: list("abcdefgh"[: rng.integers(1, most_states) + 1]) for name in names}
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(sorted(names))
    for i, name in enumerate(names):
        parents = [names[j] for j in rng.permutation(i) if rng.random() < density][:4]
        shape = [len(states[v]) for v in (name, *parents)]
        values = rng.dirichlet(np.ones(shape[0]), math.prod(shape[1:])).T
        values[1:] *= rng.random(values[1:].shape) >= zeros
        model.add_edges_from((parent, name) for parent in parents)
        own = {v: states[v] for v in (name, *parents)}
        model.add_cpds(TabularCPD(name, shape[0], values / values.sum(0), parents, shape[1:], own))
    return model


def mean_log_likelihood(model, frame):
    return log_likelihood(model, frame).mean()


def read_mixed(frame, weights=None, **options):
    return fit_mixed(frame, weights, **options)[0]


def read_imprecise(frame, state_sets=None, **options):
    return read_table(frame, state_sets=state_sets, may_be_blank=True, **options)
