"""From a document to its network, checking all sizes before any table is built."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from pgmpy.base import DAG
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

from pgmpy_local._pgmpy import Arc, CPDFactory, add_arcs, as_digraph, parents_of, set_cpds
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.bayesian import DecisionGraphCPD, DecisionGraphNetwork
from pgmpy_local.data import Schema
from pgmpy_local.data.cells import read_markers
from pgmpy_local.data.limits import MAX_NETWORK_CELLS
from pgmpy_local.data.state_sets import CodeBooks
from pgmpy_local.hybrid import HybridCPD, HybridNetwork
from pgmpy_local.linear.moments import Moments
from pgmpy_local.local.distilled import Distilled
from pgmpy_local.model import DecisionGraph
from pgmpy_local.model.directions import KnownDirections
from pgmpy_local.model.hybrid import Axis
from pgmpy_local.model.network import SUM_TOLERANCE
from pgmpy_local.possibilistic import PossibilisticFactor, PossibilisticNetwork
from pgmpy_local.possibilistic.factor import build_factor
from pgmpy_local.regression.gaussian import GaussianNetwork
from pgmpy_local.regression.moments import FittedGaussianCPD
from pgmpy_local.storage.axes import read_axis
from pgmpy_local.storage.columns import COLUMN_FIELDS, read_column
from pgmpy_local.storage.format import (
    COUNT_FIELDS,
    CPDS,
    FORMAT,
    NETWORKS,
    VERSION,
    VERSION_WITHOUT_COUNTS,
    VERSION_WITHOUT_HYBRIDS,
)
from pgmpy_local.storage.labels import encode
from pgmpy_local.storage.laws import LAW_FIELDS, NamedParents, read_law
from pgmpy_local.storage.moments import read_moments
from pgmpy_local.storage.parts import Part
from pgmpy_local.storage.text import excerpt

_MAX_PARENTS = 63  # A NumPy array has at most 64 axes.
_MAX_COUNT = 1e100  # Sums and squares of counts must still be floats.
_NETWORK_FIELDS = "format", "version", "class", "name", "nodes", "edges"
_TABLE_FIELDS = "variable", "parents", "states", "parent_states", "leaves", "diagram"


class _Family(NamedTuple):
    """An entry of "cpds" or "factors" whose parents agree with the edges."""

    entry: Part
    variable: Hashable
    parents: list[Hashable]


class _StoredTable(NamedTuple):
    """A checked table that is not yet expanded. `states` has the node first, then its parents."""

    entry: Part
    states: dict[Hashable, list[Hashable]]
    leaves: Floats
    diagram: list[Ints]

    def graph(self) -> DecisionGraph:
        """Follow the diagram from every parent configuration at once, to its leaf."""
        _, *shape = map(len, self.states.values())
        targets = np.arange(len(self.diagram[0] if self.diagram else self.leaves))
        for level in self.diagram:
            targets = level[targets].ravel()
        parents = tuple(range(1, len(self.states)))
        return DecisionGraph(0, parents, targets.reshape(shape), self.leaves)


def from_document(form: Any) -> DAG:
    """Return the network, or raise a `ModelFileError`."""
    document = Part(form)
    _check_version(document)
    kind = document.field("class").choice(NETWORKS)
    model = DecisionGraphNetwork() if kind is DiscreteBayesianNetwork else kind()
    if isinstance(model, HybridNetwork):
        _read_hybrid(document, model)
        return model
    may_be_unrolled = isinstance(model, DecisionGraphNetwork | GaussianNetwork)
    of_order = _from_version_5(document, "unordered_with") if may_be_unrolled else ()
    schema = _read_graph(document, model, *of_order)
    _read_order(document, model)
    if isinstance(model, PossibilisticNetwork):
        _read_factors(document, model, schema)
    elif isinstance(model, LinearGaussianBayesianNetwork):
        _read_regressions(document, model, schema)
    else:
        _read_cpds(document, model, schema)
    return model


def _from_version_5(document: Part, *fields: str) -> tuple[str, ...]:
    """Return some fields that version 5 added, if the document's version has them."""
    return fields if document.form["version"] > VERSION_WITHOUT_COUNTS else ()


def _read_order(document: Part, model: DAG) -> None:
    """Keep the nodes whose order within a time step is unknown."""
    unordered = {
        node: entry.field("unordered_with").labels()
        for node, entry in zip(model, document.field("nodes").items(), strict=True)
        if entry.has("unordered_with")
    }
    if unordered:
        model.known_directions = KnownDirections(unordered=unordered)


def _read_cpds(document: Part, model: DecisionGraphNetwork, schema: Schema) -> None:
    document.allow(*_NETWORK_FIELDS, "cpds")
    of_counts = _from_version_5(document, "counts", "pseudo_counts", "distilled")
    families = _families(document.field("cpds"), model, "class", *_TABLE_FIELDS, *of_counts)
    cpds = [_cpd(table) for table in _tables(families, most=1 + SUM_TOLERANCE)]
    set_cpds(model, cpds)
    _keep(schema, model, cpds)


def _read_regressions(document: Part, model: LinearGaussianBayesianNetwork, schema: Schema) -> None:
    document.allow(*_NETWORK_FIELDS, "cpds")
    fields = "variable", "parents", "beta", "std", *_from_version_5(document, "moments")
    families = _families(document.field("cpds"), model, *fields)
    set_cpds(model, map(_regression, families))
    model.schema = schema


def _read_factors(document: Part, model: PossibilisticNetwork, schema: Schema) -> None:
    document.allow(*_NETWORK_FIELDS, "missing_values", "state_sets", "factors")
    _read_options(document, model)
    of_votes = _from_version_5(document, "counts")
    families = _families(document.field("factors"), model, *_TABLE_FIELDS, *of_votes)
    factors = [_factor(table) for table in _tables(families, most=1)]
    model.add_factors(*factors)
    _keep(schema.with_state_sets(model.state_sets), model, factors)


def _read_hybrid(document: Part, model: HybridNetwork) -> None:
    version = document.field("version")
    version.expect(version.form > VERSION_WITHOUT_HYBRIDS, "4 or more for a HybridNetwork")
    document.allow(*_NETWORK_FIELDS, "cpds")
    schema = _read_graph(document, model, "states", "axis")
    fields = *LAW_FIELDS, *_from_version_5(document, "moments")
    families = _families(document.field("cpds"), model, *fields)
    in_cpds = {node for family in families for node in (family.variable, *family.parents)}

    states = schema.state_names
    axes = {}
    for node, entry in zip(schema.names, document.field("nodes").items(), strict=True):
        if node in in_cpds:
            if entry.has("states"):
                states[node] = _states(entry.field("states"))
            axes[node] = read_axis(entry.field("axis"), len(states[node]))
        elif entry.has("states") or entry.has("axis"):
            entry.fail("has states or an axis, but is in no CPD")
    model.schema = schema.restated(states)
    set_cpds(model, (_hybrid_cpd(family, model.schema, axes) for family in families))


def _hybrid_cpd(family: _Family, schema: Schema, axes: Mapping[Hashable, Axis]) -> HybridCPD:
    entry, variable, parents = family
    places = {parent: place for place, parent in enumerate(parents)}
    parent_axes = [axes[parent] for parent in parents]
    law = read_law(entry, axes[variable], NamedParents(places, parent_axes))
    members = schema.select(schema.positions([variable, *parents]))
    return HybridCPD(members, [law.axis, *parent_axes], law)


def _keep(schema: Schema, model: DAG, tables: list[Any]) -> None:
    """Give the schema its states, and leave it with the network and its tables, as a fit does."""
    own = {table.variable: table.state_names[table.variable] for table in tables}
    model.schema = schema.restated(schema.state_names | own)
    for table in tables:
        table.schema = model.schema


def _check_version(document: Part) -> None:
    if not isinstance(document.form, dict) or document.form.get("format") != FORMAT:
        document.fail(f'does not say "format": "{FORMAT}", so pgmpy_local.save did not write it')
    version = document.field("version")
    version.expect(type(version.form) is int and version.form > 0, "a whole number from 1 up")
    if version.form > VERSION:
        document.fail(
            f"has version {excerpt(version.form)} of the format, and this release reads up to "
            f"version {VERSION}. Upgrade pgmpy-local"
        )


def _read_graph(document: Part, model: DAG, *node_fields: str) -> Schema:
    """Add the nodes and arcs, and return what is known of the nodes' columns."""
    version = document.form["version"]
    variables = []
    if "name" in document.form:
        model.name = document.field("name").label()
    for entry in document.field("nodes").items():
        entry.allow("name", "roles", *COLUMN_FIELDS[version], *node_fields)
        name = entry.field("name")
        name.expect(name.form is not None, "a label")
        node = name.new_label(model)
        model.add_node(node)
        if "roles" in entry.form:
            for role in entry.field("roles").labels():
                model.with_role(role, [node], inplace=True)
        variables.append(read_column(entry, node, version))
    edges = document.field("edges")
    arcs: dict[Arc, None] = {}
    for edge in edges.items():
        parent, child = (_node(end, model) for end in edge.items(2))
        if (parent, child) in arcs:
            edge.fail(f"repeats {excerpt(edge.form)}")
        arcs[parent, child] = None
    add_arcs(model, arcs)
    # Unlike find_cycle, this takes linear time.
    for nodes in nx.strongly_connected_components(as_digraph(model)):
        if len(nodes) > 1 or any(model.has_edge(node, node) for node in nodes):
            edges.fail(f"form a cycle among {excerpt(encode([n for n in model if n in nodes]))}")
    return Schema(variables)


def _node(part: Part, model: DAG) -> Hashable:
    node = part.label()
    part.expect(node in model, "one of the nodes")
    return node


def _read_options(document: Part, model: PossibilisticNetwork) -> None:
    model.missing_values = document.field("missing_values").value()
    model.state_sets = document.field("state_sets").value()
    try:
        read_markers(model.missing_values)
        CodeBooks(model.state_sets)
    except (TypeError, ValueError, ArithmeticError) as error:
        document.fail(f"has unusable missing_values or state_sets ({error})")


def _families(entries: Part, model: DAG, *fields: str) -> list[_Family]:
    families: dict[Hashable, _Family] = {}
    for entry in entries.items():
        name = entry.field("variable")
        name.new_label(families)
        variable = _node(name, model)
        # From here on, errors name the entry by its node and not by its position.
        entry = Part(entry.form, f"{entries.place}[{excerpt(name.form)}]")
        entry.allow(*fields)
        parents = entry.field("parents").labels()
        if set(parents) != set(parents_of(model, variable)):
            entry.fail(
                f"has the parents {excerpt(entry.form['parents'])}, but the edges give it "
                f"{excerpt(encode(parents_of(model, variable)))}"
            )
        families[variable] = _Family(entry, variable, parents)
    return list(families.values())


def _regression(family: _Family) -> LinearGaussianCPD:
    beta = family.entry.field("beta").numbers(1 + len(family.parents))
    std = family.entry.field("std")
    std.expect(std.number() >= 0, "0 or more")
    arguments = family.variable, beta, std.number(), family.parents
    if not family.entry.has("moments"):
        return LinearGaussianCPD(*arguments)
    return FittedGaussianCPD(*arguments, *_moments(family.entry.field("moments"), len(beta) - 1))


def _moments(part: Part, n_parents: int) -> tuple[Moments, float]:
    """Return the parents' moments, and the degrees of freedom that the fit took."""
    means, root = read_moments(part, n_parents, "weight", "ddof")
    weight = part.field("weight")
    weight.expect(0 < weight.number() <= _MAX_COUNT, f"above 0, and at most {_MAX_COUNT}")
    ddof = part.field("ddof")
    ddof.expect(ddof.number() >= 0, "0 or more")
    return Moments(weight.number(), means, root), ddof.number()


def _tables(families: list[_Family], most: float) -> list[_StoredTable]:
    """Check all tables, whose values may be at `most` that, before any is expanded."""
    own_states = {family.variable: _states(family.entry.field("states")) for family in families}
    tables = []
    n_cells = 0
    for entry, variable, parents in families:
        if len(parents) > _MAX_PARENTS:
            entry.fail(f"has {len(parents):,} parents, past the limit of {_MAX_PARENTS}")
        if "parent_states" in entry.form or any(parent not in own_states for parent in parents):
            parent_states = list(map(_states, entry.field("parent_states").items(len(parents))))
        else:
            parent_states = [own_states[parent] for parent in parents]
        states = {variable: own_states[variable]} | dict(zip(parents, parent_states, strict=True))
        n_cells += math.prod(map(len, states.values()))
        if n_cells > MAX_NETWORK_CELLS:
            entry.fail(
                f"takes the tables to {n_cells:,} cells, past the limit of {MAX_NETWORK_CELLS:,}"
            )
        leaves = entry.field("leaves").matrix(len(states[variable]), whole=False, most=most)
        diagram = _diagram(entry, list(map(len, parent_states)), len(leaves))
        tables.append(_StoredTable(entry, states, leaves, diagram))
    return tables


def _states(part: Part) -> list[Hashable]:
    states = part.labels()
    part.expect(states, "a list of one or more states")
    return states


def _diagram(entry: Part, shape: list[int], n_leaves: int) -> list[Ints]:
    if "diagram" not in entry.form:
        if n_leaves != math.prod(shape):
            entry.fail(f"has {n_leaves:,} leaves for {math.prod(shape):,} parent configurations")
        return []
    levels = entry.field("diagram").items(len(shape))
    if not levels:
        entry.fail("has a diagram but no parents")
    levels[0].items(1)
    # From the leaves up, each level must lead to all that the one below it has, and to no more.
    diagram: list[Ints] = []
    n_targets = n_leaves
    for level, n_states in zip(levels[::-1], shape[::-1], strict=True):
        branches = level.matrix(n_states, whole=True, most=n_targets - 1)
        n_ways = np.bincount(branches.ravel(), minlength=n_targets)
        if not n_ways.all():
            level.fail(f"never leads to {'branch' if diagram else 'leaf'} {n_ways.argmin()}")
        diagram.insert(0, branches)
        n_targets = len(branches)
    return diagram


def _cpd(table: _StoredTable) -> TabularCPD:
    kind = table.entry.field("class").choice(CPDS)
    errors = np.abs(table.leaves.sum(axis=1) - 1)
    worst = table.entry.field("leaves").item(int(errors.argmax()))
    worst.expect(errors.max() <= SUM_TOLERANCE, "probabilities that sum to 1")
    graph = table.graph()
    cpd = CPDFactory(table.states).make(kind, list(table.states), graph.table())
    if table.entry.has("distilled"):
        mark = table.entry.field("distilled")
        mark.expect(mark.form is True and table.entry.has("pseudo_counts"), "true, with a prior")
        graph = Distilled(*graph)
    if any(map(table.entry.has, COUNT_FIELDS)):
        table.entry.field("class").expect(kind is DecisionGraphCPD, "DecisionGraphCPD, for counts")
        prior = _counts(table, "pseudo_counts") if table.entry.has("pseudo_counts") else None
        cpd._keep_counts(graph._replace(leaf_counts=_counts(table, "counts"), pseudo_counts=prior))
    return cpd


def _counts(table: _StoredTable, field: str) -> Floats:
    n_leaves, n_states = table.leaves.shape
    part = table.entry.field(field)
    part.expect_list(n_leaves)
    return part.matrix(n_states, whole=False, most=_MAX_COUNT)


def _factor(table: _StoredTable) -> PossibilisticFactor:
    graph = table.graph()
    votes = None
    if table.entry.has("counts"):
        votes = graph._replace(values=_counts(table, "counts")).table()
    return build_factor(Schema.of(table.states), graph, votes)
