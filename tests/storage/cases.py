"""Labels and networks to save, and a comparison that misses nothing."""

import datetime as dt
from dataclasses import astuple, is_dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

from pgmpy_local import (
    DecisionGraphCPD,
    DecisionGraphNetwork,
    HybridNetwork,
    PossibilisticFactor,
    PossibilisticNetwork,
)
from pgmpy_local.data import Variable
from pgmpy_local.model import kept_schema
from pgmpy_local.model.keeping import kept_directions
from pgmpy_local.regression.gaussian import GaussianNetwork

VERSION_1 = Path(__file__).parent / "version_1"
VERSION_2 = Path(__file__).parent / "version_2"
VERSION_3 = Path(__file__).parent / "version_3"
VERSION_4 = Path(__file__).parent / "version_4"
VERSION_5 = Path(__file__).parent / "version_5"
KINDS = [
    DiscreteBayesianNetwork,
    PossibilisticNetwork,
    LinearGaussianBayesianNetwork,
    GaussianNetwork,
]

# The states in version_1/labels.json, so this list must stay as it is. No two are equal.
LABELS = [
    *["missing", "", "1", "größe", "天気", "مطر", "🌧", '"[{\\\n\0', "\ud800", "\ud83c\udf27"],
    *[None, True, -7, 2**53 - 1, 2**53 + 1, -(10**30), -0.0, 2.0, 0.1, 5e-324, np.inf, -np.inf],
    *[(), ("a", (1, None)), frozenset(["x"]), b"\0\xff", Decimal("1.10")],
    *[np.int8(-3), np.int64(3), np.uint64(2**64 - 1), np.float16(0.3), np.float32(0.1)],
    *[np.float64(0.7), np.str_("text")],
    pd.Interval(-np.inf, 30.0),
    pd.Interval(30.0, np.inf, "neither"),
    pd.Interval(0, 5, "left"),
    pd.Interval(pd.Timestamp("2020-01-01").as_unit("s"), pd.Timestamp("2021").as_unit("s"), "both"),
    pd.Timestamp("2020-02-29 12:00:00.123456789"),
    pd.Timestamp("2020-10-25 01:30", tz="UTC").as_unit("ms").tz_convert("Europe/Berlin"),
    pd.Timestamp("2020-01-01 00:00+05:30").as_unit("us"),
    pd.Timedelta(90, "min").as_unit("s"),
    pd.Period("2020-03", "M"),
    *[dt.date(2020, 2, 29), dt.time(8, 30), dt.datetime(2020, 2, 29, 8), dt.timedelta(-1, 2, 3)],
]


def typed(value):
    """Spell out a value, so that only the same types and bits compare equal."""
    match value:
        case list() | tuple():
            content = list(map(typed, value))
        case set() | frozenset():
            content = sorted(map(typed, value), key=str)
        case dict():
            content = typed(list(value.items()))
        case pd.Interval():
            content = typed([value.left, value.right, value.closed])
        case pd.Timestamp():
            content = value, value.unit, str(value.tz)
        case pd.Timedelta():
            content = value, value.unit
        case np.ndarray():
            content = value.dtype, value.shape, value.tobytes()
        case int():
            content = value
        case _:
            content = repr(value)
    return type(value), content


def contents(model):
    """Return all that a file must keep."""
    graph = [(n, list(model.pred[n]), list(model.succ[n]), model.nodes[n]) for n in model]
    graph = [(*family, attributes.get("roles")) for *family, attributes in graph]
    if isinstance(model, LinearGaussianBayesianNetwork):
        rest = [(c.variables, c.evidence, c.beta, float(c.std)) for c in model.cpds]
    elif isinstance(model, HybridNetwork):
        rest = [(cpd.variables, cpd.schema.states, _plain(cpd.law)) for cpd in model.cpds]
    elif isinstance(model, PossibilisticNetwork):
        rest = [model.missing_values, model.state_sets, *map(_table, model.get_factors())]
    else:
        rest = list(map(_table, model.cpds))
    columns = [_column(variable) for variable in kept_schema(model).variables]
    rest.append([column for column in columns if column[1:] != _column(Variable(0))[1:]])
    kind = DecisionGraphNetwork if type(model) is DiscreteBayesianNetwork else type(model)
    rest.append([kept_directions(model).unordered.get(node) for node in model])
    return kind, typed([model.name, graph, rest])


def _column(variable):
    dtype, scale = variable.dtype, variable.scale
    zero = scale.zero if scale.is_time else None
    markers = sorted(variable.markers, key=str)
    return variable.name, str(dtype), markers, zero, scale.step, variable.histogram, variable.skip


def _plain(part):
    """Return a hybrid law as nested lists, in which only the numbers count and not their types."""
    if is_dataclass(part):
        return _plain(astuple(part))
    if isinstance(part, dict):
        return _plain(list(part.items()))
    if isinstance(part, list | tuple | np.ndarray):
        return list(map(_plain, part))
    return part if part is None else float(part)


def _table(table):
    states = [list(table.state_names[variable]) for variable in table.variables]
    return type(table), table.variables, states, table.values


def one_node(states, name="x"):
    model = DiscreteBayesianNetwork()
    model.add_node(name)
    values = np.eye(len(states), 1)
    model.add_cpds(TabularCPD(name, len(states), values, state_names={name: states}))
    return model


def random_network(kind, rng):
    """Draw a network with odd labels, everything in any order, and some CPDs absent."""

    def some(items, n=None):
        return [items[i] for i in rng.permutation(len(items))[:n]]

    nodes = some([label for label in LABELS if label is not None], rng.integers(7))
    # NumPy scalars would meet tuples in pgmpy's comparisons of nodes, and broadcast.
    nodes = [node for node in nodes if not isinstance(node, np.generic)]
    states = {node: some(LABELS, rng.integers(1, 5)) for node in nodes}
    model = kind()
    model.add_nodes_from(some(nodes))
    arcs = [(u, v) for i, v in enumerate(nodes) for u in nodes[:i] if rng.random() < 0.6]
    model.add_edges_from(some(arcs))
    for role in "latents", "exposures", "my role":
        model.with_role(role, some(nodes, rng.integers(3)), inplace=True)
    for node in some([node for node in nodes if rng.random() < 0.85]):
        parents = some(list(model.pred[node]))
        if issubclass(kind, LinearGaussianBayesianNetwork):
            size = len(parents) + 2
            std, *beta = rng.normal(size=size) * 10.0 ** rng.integers(-300, 300, size)
            model.add_cpds(LinearGaussianCPD(node, beta, abs(std), parents))
            continue
        n_states, shape = len(states[node]), [len(states[parent]) for parent in parents]
        leaves = rng.dirichlet(np.full(n_states, 0.1), rng.choice([1, 3, 1000]))
        values = leaves[rng.integers(len(leaves), size=np.prod(shape, dtype=int))].T
        arguments = node, n_states, values, parents, shape, states
        if kind is PossibilisticNetwork:
            model.add_factors(PossibilisticFactor(*arguments))
        else:
            model.add_cpds(rng.choice([TabularCPD, DecisionGraphCPD])(*arguments))
    return model
