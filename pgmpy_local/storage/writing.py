"""From a network to its document."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.base import DAG
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import LinearGaussianBayesianNetwork

from pgmpy_local._pgmpy import as_digraph, states_of, values_of
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.bayesian import DecisionGraphCPD
from pgmpy_local.data import Schema, first_positions, label_tuples
from pgmpy_local.data.steps import LARGEST_EXACT
from pgmpy_local.graphs.from_table import from_table
from pgmpy_local.hybrid import HybridNetwork
from pgmpy_local.local.distilled import Distilled
from pgmpy_local.model import DecisionGraph, kept_schema
from pgmpy_local.model.keeping import kept_directions
from pgmpy_local.possibilistic import PossibilisticFactor, PossibilisticNetwork
from pgmpy_local.regression.moments import as_fitted
from pgmpy_local.storage.axes import write_axis
from pgmpy_local.storage.columns import write_column
from pgmpy_local.storage.format import (
    COUNT_FIELDS,
    CPDS,
    FORMAT,
    NETWORKS,
    NEW_NODE_FIELDS,
    VERSION,
    VERSION_WITHOUT_COUNTS,
    VERSION_WITHOUT_HYBRIDS,
)
from pgmpy_local.storage.labels import encode
from pgmpy_local.storage.laws import write_law
from pgmpy_local.storage.moments import write_moments
from pgmpy_local.storage.text import NumberRows, one_line

Fields = dict[str, Any]


def to_document(model: DAG, counts: bool = True) -> Fields:
    """Return the document. Whether it is valid is left for the reader to say."""
    fields = _network(model, counts)
    version = VERSION_WITHOUT_HYBRIDS
    tables = fields.get("cpds") or fields.get("factors", [])
    has_counts = any(field in table for table in tables for field in COUNT_FIELDS)
    if has_counts or any(field in node for node in fields["nodes"] for field in NEW_NODE_FIELDS):
        version = VERSION
    elif isinstance(model, HybridNetwork):
        version = VERSION_WITHOUT_COUNTS
    return {"format": FORMAT, "version": version} | fields


def _network(model: DAG, counts: bool) -> Fields:
    document: Fields = {"class": _class(model, NETWORKS)}
    if "name" in model.graph:
        document["name"] = _encode(model.name, "the name of", type(model).__name__)
    if isinstance(model, HybridNetwork):
        return document | _hybrid(model, counts)
    schema = kept_schema(model)
    if isinstance(model, PossibilisticNetwork):  # Its own option holds the codes.
        schema = schema.with_state_sets(None)
    document |= _graph(model, schema)
    if isinstance(model, LinearGaussianBayesianNetwork):
        return document | {"cpds": [_regression(cpd, counts) for cpd in model.cpds]}
    if isinstance(model, PossibilisticNetwork):
        for option in "missing_values", "state_sets":
            document[option] = _encode(_plain(getattr(model, option)), "the option", option)
        return document | {"factors": _tables(model.get_factors(), counts)}
    classes = [_class(cpd, CPDS) for cpd in model.cpds]
    entries = zip(classes, _tables(model.cpds, counts), strict=True)
    return document | {"cpds": [{"class": name} | fields for name, fields in entries]}


def _class(instance: object, classes: Mapping[str, type]) -> str:
    for name, kind in classes.items():
        if isinstance(instance, kind):
            return name
    raise TypeError(f"The model cannot be saved: {instance!r} is no {' or '.join(classes)}.")


def _encode(value: Any, place: str, owner: Hashable, encoder: Callable[[Any], Any] = encode) -> Any:
    """Encode a value, or say in which `place` of which `owner` it fails."""
    try:
        return encoder(value)
    except TypeError as error:
        raise ValueError(
            f"The model cannot be saved: in {place} {owner!r}, {error}. Use text or a number."
        ) from None


def _graph(model: DAG, schema: Schema) -> Fields:
    return {
        "nodes": [_node(model, schema, node) for node in model.nodes()],
        "edges": encode(_ordered_edges(as_digraph(model))),
    }


def _node(model: DAG, schema: Schema, node: Hashable) -> Fields:
    fields = {"name": _encode(node, "the name of node", node)}
    if roles := model.nodes[node].get("roles"):
        fields["roles"] = sorted(_encode(list(roles), "the roles of", node), key=one_line)
    if others := kept_directions(model).unordered.get(node):
        fields["unordered_with"] = _encode(list(others), "the nodes beside", node)
    if node in schema.position:
        variable = schema.variables[schema.position[node]]
        fields |= _encode(variable, "the column of", node, write_column)
    return fields


def _ordered_edges(model: nx.DiGraph) -> list[list[Hashable]]:
    """List the arcs so that adding them in turn restores the order of parents and of children.

    The children's order sets the topological one, and with it what a seed simulates.
    """
    nodes = list(model)
    position = {node: i for i, node in enumerate(nodes)}
    # Its nodes are our arcs, as (child, parent), and each points to one that must come after it.
    precedence = nx.DiGraph()
    for i, node in enumerate(nodes):
        nx.add_path(precedence, [(i, position[parent]) for parent in model.pred[node]])
        nx.add_path(precedence, [(position[child], i) for child in model.succ[node]])
    arcs = nx.lexicographical_topological_sort(precedence)
    return [[nodes[parent], nodes[child]] for child, parent in arcs]


def _plain(option: Any) -> Any:
    """Turn an option's arrays, ranges and the like into lists, and its mappings into dicts."""
    if isinstance(option, Mapping):
        return {key: _plain(value) for key, value in option.items()}
    is_plain = isinstance(option, str | bytes | tuple | set | frozenset)
    return list(option) if isinstance(option, Collection) and not is_plain else option


def _family(variable: Hashable, parents: Sequence[Hashable]) -> Fields:
    variable_form, *parent_forms = _encode([variable, *parents], "the family of", variable)
    return {"variable": variable_form, "parents": parent_forms}


def _regression(cpd: LinearGaussianCPD, counts: bool) -> Fields:
    beta = np.asarray(cpd.beta, np.float64).tolist()
    fields = _family(cpd.variable, cpd.evidence) | {"beta": beta, "std": float(cpd.std)}
    if counts and (fitted := as_fitted(cpd)):
        weight, means, root = fitted.moments
        sizes = {"weight": float(weight), "ddof": float(fitted.ddof)}
        fields["moments"] = sizes | write_moments(means, root)
    return fields


def _hybrid(model: HybridNetwork, counts: bool) -> Fields:
    """Return the nodes, arcs and CPDs. A node holds the states and the axis that CPDs share."""
    variables = {variable.name: variable for variable in kept_schema(model).variables}
    axes = {cpd.variable: cpd.law.axis for cpd in model.cpds}
    entries = []
    for cpd in model.cpds:
        for variable, axis in zip(cpd.schema.variables, cpd.axes, strict=True):
            name = variable.name
            if name not in axes:  # A parent that has no CPD itself.
                variables[name] = variable
                axes[name] = axis
            if axis != axes[name] or variable.states != variables[name].states:
                raise ValueError(
                    f"The model cannot be saved: the CPD of {cpd.variable!r} has other states or "
                    f"another scale for {name!r} than another CPD has. Fit the network again."
                )
        family = _family(cpd.variable, cpd.evidence)
        entries.append(family | write_law(cpd.law, family["parents"], counts))

    graph = _graph(model, Schema(list(variables.values())))
    for node, fields in zip(model.nodes(), graph["nodes"], strict=True):
        if node in axes:
            if states := variables[node].states:
                fields["states"] = _encode(states, "the states of", node)
            fields["axis"] = write_axis(axes[node])
    return graph | {"cpds": entries}


def _tables(tables: Sequence[TabularCPD | PossibilisticFactor], counts: bool) -> list[Fields]:
    listed = list(map(_states, tables))
    # States are compared as text, in which 1, 1.0 and True differ.
    own_states = {t.variable: one_line(own[0]) for t, own in zip(tables, listed, strict=True)}
    entries = []
    for table, (states, *parent_states) in zip(tables, listed, strict=True):
        parents = table.variables[1:]
        fields = _family(table.variable, parents) | {"states": states}
        if list(map(one_line, parent_states)) != list(map(own_states.get, parents)):
            fields["parent_states"] = parent_states
        graph = _graph_of(table, counts)
        fields["leaves"] = NumberRows(graph.values.tolist())
        if graph.leaf_counts is not None:
            fields["counts"] = _whole_if_possible(graph.leaf_counts)
        if graph.pseudo_counts is not None:
            fields["pseudo_counts"] = _whole_if_possible(graph.pseudo_counts)
        if isinstance(graph, Distilled):
            fields["distilled"] = True
        if diagram := _diagram(graph):
            fields["diagram"] = [level.tolist() for level in diagram]
        entries.append(fields)
    return entries


def _graph_of(table: TabularCPD | PossibilisticFactor, counts: bool) -> DecisionGraph:
    """Return the leaves in the order of their first columns. Counted leaves may look alike."""
    values = np.ascontiguousarray(values_of(table), np.float64)
    votes = table._votes() if counts and isinstance(table, PossibilisticFactor) else None
    if votes is not None:
        both = from_table(np.concatenate([values, votes]), exact=True)
        degrees, leaf_votes = np.hsplit(both.values, 2)
        return both._replace(values=degrees, leaf_counts=leaf_votes)
    node = table._counted_node() if counts and isinstance(table, DecisionGraphCPD) else None
    if node is None:
        return from_table(values, exact=True)
    leaf_of, leaves = pd.factorize(node.leaf_of.ravel())
    distributions = values.reshape(len(values), -1).T[first_positions(leaf_of)]
    tables = (
        None if own is None else own[leaves] for own in (node.leaf_counts, node.pseudo_counts)
    )
    leaf_of = leaf_of.reshape(node.leaf_of.shape)
    return type(node)(node.child, node.parents, leaf_of, distributions, *tables)


def _whole_if_possible(counts: Floats) -> NumberRows:
    is_whole = (counts == np.floor(counts)) & (counts < LARGEST_EXACT)
    numbers = counts.astype(object)
    numbers[is_whole] = counts[is_whole].astype(np.int64)
    return NumberRows(numbers.tolist())


def _diagram(graph: DecisionGraph) -> list[Ints]:
    """Return the diagram of a graph, unless every configuration has a leaf of its own.

    >>> graph = DecisionGraph(0, (1, 2), np.array([[0, 1], [2, 2]]), np.eye(3))
    >>> [level.tolist() for level in _diagram(graph)]
    [[[0, 1]], [[0, 1], [2, 2]]]
    """
    targets = graph.leaf_of.ravel()
    diagram: list[Ints] = []
    if len(graph.values) < len(targets):
        for n_states in reversed(graph.leaf_of.shape):
            branches = targets.reshape(-1, n_states)
            targets = label_tuples(branches.T)
            diagram.insert(0, branches[first_positions(targets)])
    return diagram


def _states(table: TabularCPD | PossibilisticFactor) -> list[Any]:
    """Return the states of a table's own variable, and then those of each parent."""
    return [_encode(states, "the states of", name) for name, states in states_of(table).items()]
