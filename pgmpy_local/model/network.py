"""Reading the tables of a network, and checking that they fit together."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pgmpy.base import DAG
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

from pgmpy_local._pgmpy import parents_of, states_of, values_of
from pgmpy_local.data import Schema, quoted

_ROUNDING = 0.01  # What pgmpy allows in a column's sum.


class Table(NamedTuple):
    """Values with an axis for each variable, and then any axes of a batch."""

    variables: tuple[int, ...]
    values: NDArray[Any]

    def aligned(self, variables: Sequence[int]) -> NDArray[Any]:
        """Return the values with an axis for each of `variables`, which include the table's."""
        places = [variables.index(variable) for variable in self.variables]
        axes = tuple(slice(None) if place in places else None for place in range(len(variables)))
        return self.values.transpose(np.argsort(places))[axes]


def ancestral_order(tables: Sequence[Table]) -> list[int]:
    """Return the variables with parents before their children, given each one's CPD."""
    parents = {child: table.variables[1:] for child, table in enumerate(tables)}
    return list(TopologicalSorter(parents).static_order())


def observed_nodes(model: DAG) -> list[Hashable]:
    """Return the nodes that are not latent, in the network's order."""
    latents = model.latents
    return [node for node in model.nodes() if node not in latents]


def kept_schema(model: DAG) -> Schema:
    """Return what a network keeps of the table that it was learned from, whatever its states.

    A node's CPD has the last word, since it may have been learned later, or for a plain network.
    """
    own = getattr(model, "schema", Schema([]))
    sources = dict.fromkeys(model.nodes(), own)
    for cpd in getattr(model, "cpds", ()):
        schema = getattr(cpd, "schema", own)
        if schema is not own and cpd.variable in schema.position and cpd.variable in sources:
            sources[cpd.variable] = schema
    known = ((schema, schema.position.get(node)) for node, schema in sources.items())
    return Schema([schema.variables[place] for schema, place in known if place is not None])


def read_network(
    model: DiscreteBayesianNetwork, missing_values: Collection[Hashable] | None = None
) -> tuple[Schema, list[Table]]:
    """Return a Bayesian network's schema and tables.

    It makes the checks of pgmpy's `check_model`, which would take quadratic time.
    """
    if not isinstance(model, DiscreteBayesianNetwork):
        hint = " Pass the learner's model_." if hasattr(model, "model_") else ""
        if isinstance(model, LinearGaussianBayesianNetwork):
            hint = (
                " A Gaussian network has no states to give probabilities of. For means and standard"
                " deviations, use its predict method, or impute with return_std=True."
            )
        raise TypeError(
            f"model must be a DiscreteBayesianNetwork, not {type(model).__name__}.{hint}"
        )
    schema, tables = read_tables(model, model.cpds, "CPD", missing_values)
    # All tables are checked at once, since a call into NumPy takes longer than a small one does.
    sums = [np.add.reduce(table.values).ravel() for table in tables]
    is_valid = np.logical_and.reduceat(
        np.abs(np.concatenate(sums) - 1) <= _ROUNDING, np.cumsum([0, *map(len, sums[:-1])])
    )
    is_valid &= [np.minimum.reduce(table.values, axis=None) >= 0 for table in tables]
    if not is_valid.all():
        node = schema.names[is_valid.argmin()]
        raise ValueError(f"The CPD of {node!r} has a column that is no distribution.")
    return schema, tables


def read_tables(
    model: DAG, owned: Iterable[Any], kind: str, missing_values: Collection[Hashable] | None
) -> tuple[Schema, list[Table]]:
    """Return a network's schema and tables, given what it owns of that `kind`: CPDs or factors."""
    nodes, by_node = list(model.nodes()), owned_by_node(model, owned, kind)
    states = {node: states_of(by_node[node]) for node in nodes}
    own_states = {node: states[node][node] for node in nodes}
    schema, tables = kept_schema(model).restated(own_states, missing_values), []
    for node in nodes:
        variables = by_node[node].variables
        check_parents(model, node, variables[1:], kind)
        if unlike := [v for v, listed in states[node].items() if listed != states[v][v]]:
            raise ValueError(
                f"The {kind} of {node!r} lists other states for {quoted(unlike)} than that node's "
                f"own {kind}, or lists them in another order."
            )
        tables.append(
            Table(tuple(map(schema.position.__getitem__, variables)), values_of(by_node[node]))
        )
    return schema, tables


def owned_by_node(model: DAG, owned: Iterable[Any], kind: str) -> dict[Hashable, Any]:
    """Return each node's CPD or factor. A node without one is an error."""
    if not (nodes := list(model.nodes())):
        raise ValueError("The network has no nodes.")
    by_node = {table.variable: table for table in owned}
    if lacking := [node for node in nodes if node not in by_node]:
        raise ValueError(f"Node {quoted(lacking)} has no {kind}. Use fit or add_{kind.lower()}s.")
    return by_node


def check_parents(model: DAG, node: Hashable, listed: Sequence[Hashable], kind: str) -> None:
    """Refuse a CPD or factor that lists other parents than the arcs give its node."""
    if set(listed) != set(parents := parents_of(model, node)):
        raise ValueError(
            f"Node {node!r} has the parents [{quoted(parents)}], but its {kind} has "
            f"[{quoted(listed)}]. Fit again, or replace the {kind}."
        )
