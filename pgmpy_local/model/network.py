"""A network as the package sees it: a schema, and a node for each of its variables.

Users hold pgmpy models, which have labels, and which they may edit at any time. So each public
function converts the model once, with `as_network` or the `of` of one kind. That checks it, and
gives a `Network` in which variables are positions. No later step looks at the pgmpy model.
"""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pgmpy.base import DAG
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

from pgmpy_local._pgmpy import as_digraph, parents_of, states_of, values_of
from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data import Schema, quoted
from pgmpy_local.model.keeping import kept_schema

SUM_TOLERANCE = 0.02
"""How far a distribution's sum may be from 1, since published tables are rounded.

pgmpy allows a little over 0.01. Saved files rely on this limit, so it can only rise.
"""

Evidence = Mapping[Hashable, object]
MissingValues = Collection[Hashable] | None


class HasFamily(Protocol):
    """Any kind of node."""

    @property
    def variables(self) -> tuple[int, ...]:
        """The node's own variable, and then its parents."""


class Table(NamedTuple):
    """Values with an axis for each variable, and then any axes of a batch.

    As a node, it has its own variable first.
    """

    variables: tuple[int, ...]
    values: NDArray[Any]

    def aligned(self, variables: Sequence[int]) -> NDArray[Any]:
        """Return the values with an axis for each of `variables`, which include the table's."""
        places = [variables.index(variable) for variable in self.variables]
        axes = tuple(slice(None) if place in places else None for place in range(len(variables)))
        return self.values.transpose(np.argsort(places))[axes]


class Equation(NamedTuple):
    """A node that is a linear function of its parents, plus normal noise."""

    variables: tuple[int, ...]
    intercept: float
    slopes: Floats
    std: float


NodeType = TypeVar("NodeType", bound=HasFamily)


@dataclass(frozen=True, eq=False)
class Network(Generic[NodeType]):
    """A schema and nodes. Each kind of network is a subclass.

    Attributes
    ----------
    nodes
        One for each variable of the schema. Both are in the order of the model's nodes.
    latents
        The labels of the variables that are never observed.
    """

    schema: Schema
    nodes: list[NodeType]
    latents: Collection[Hashable] = ()

    @property
    def observed(self) -> list[Hashable]:
        """The labels of the variables that are not latent."""
        return [name for name in self.schema.names if name not in self.latents]


class TableNetwork(Network[Table]):
    """A network whose nodes are tables, of probabilities or of degrees of possibility."""

    @classmethod
    def of_tables(
        cls, model: DAG, tables: Iterable[Any], noun: str, missing_values: MissingValues = None
    ) -> Self:
        """Convert a model that has these `tables`. Errors call each a "CPD" or a "factor"."""
        table_of = by_node(model, tables, noun)
        listed_states = {name: states_of(table) for name, table in table_of.items()}
        own_states = {name: listed[name] for name, listed in listed_states.items()}
        schema = kept_schema(model).restated(own_states, missing_values)
        nodes = []
        for name, table in table_of.items():
            check_parents(model, name, table.variables[1:], noun)
            unlike = [v for v, states in listed_states[name].items() if states != own_states[v]]
            if unlike:
                raise ValueError(
                    f"The {noun} of {name!r} lists other states for {quoted(unlike)} than that "
                    f"node's own {noun}, or lists them in another order."
                )
            variables = tuple(map(schema.position.__getitem__, table.variables))
            nodes.append(Table(variables, values_of(table)))
        return cls(schema, nodes, model.latents)


class DiscreteNetwork(TableNetwork):
    """A Bayesian network whose nodes are tables of conditional probabilities."""

    @classmethod
    def of(cls, model: DiscreteBayesianNetwork, missing_values: MissingValues = None) -> Self:
        """Convert a model, with the checks of pgmpy's `check_model` but not its quadratic time."""
        if not isinstance(model, DiscreteBayesianNetwork):
            raise TypeError(
                f"model must be a DiscreteBayesianNetwork, not {type(model).__name__}."
                + _advice_on(model)
            )
        network = cls.of_tables(model, model.cpds, "CPD", missing_values)
        network._check_distributions()
        return network

    def _check_distributions(self) -> None:
        # All sums are checked at once, since a call into NumPy costs more than a small table does.
        sums = [np.add.reduce(table.values).ravel() for table in self.nodes]
        starts = np.cumsum([0, *map(len, sums[:-1])])
        is_one = np.abs(np.concatenate(sums) - 1) <= SUM_TOLERANCE
        is_valid = np.logical_and.reduceat(is_one, starts)
        is_valid &= [np.minimum.reduce(table.values, axis=None) >= 0 for table in self.nodes]
        if not is_valid.all():
            name = self.schema.names[is_valid.argmin()]
            raise ValueError(f"The CPD of {name!r} has a column that is no distribution.")


class LinearNetwork(Network[Equation]):
    """A Gaussian network. Its variables have no states."""

    @classmethod
    def of(cls, model: LinearGaussianBayesianNetwork, missing_values: MissingValues = None) -> Self:
        """Convert a model, and check that its CPDs fit its arcs."""
        cpd_of = by_node(model, model.cpds, "CPD")
        check_acyclic(model)
        schema = kept_schema(model).restated(dict.fromkeys(cpd_of, ()), missing_values)
        nodes = []
        for name, cpd in cpd_of.items():
            check_parents(model, name, cpd.evidence, "CPD")
            _check_numbers(cpd)
            variables = tuple(schema.position[member] for member in (name, *cpd.evidence))
            nodes.append(Equation(variables, cpd.beta[0], cpd.beta[1:], cpd.std))
        return cls(schema, nodes, model.latents)


def as_evidence(cells: Evidence | None, option: str = "evidence") -> dict[Hashable, object]:
    """Return the cells of one row by node, which a user passed as that `option`."""
    if cells is None:
        return {}
    if not isinstance(cells, Mapping | pd.Series):
        raise TypeError(f"{option} must be a dict from nodes to states, not {cells!r:.60}.")
    return dict(cells)


def check_acyclic(model: DAG) -> None:
    """Refuse a cycle, which `add_edge` lets through in most of pgmpy's classes."""
    graph = as_digraph(model)
    if not nx.is_directed_acyclic_graph(graph):
        cycle = quoted(tail for tail, _ in nx.find_cycle(graph))
        raise ValueError(f"The arcs between {cycle} form a cycle. Remove one of them.")


def ancestral_order(nodes: Sequence[HasFamily]) -> list[int]:
    """Return the variables with parents before their children, given each one's node."""
    # This is the order of graphlib, on which seeded draws depend, in a fraction of its time.
    children: dict[int, list[int]] = {}
    for child, node in enumerate(nodes):
        children.setdefault(child, [])
        for parent in node.variables[1:]:
            children.setdefault(parent, []).append(child)
    n_waiting = [len(node.variables) - 1 for node in nodes]
    order = [variable for variable in children if not n_waiting[variable]]
    for parent in order:  # The list grows.
        for child in children[parent]:
            n_waiting[child] -= 1
            if not n_waiting[child]:
                order.append(child)
    if len(order) < len(nodes):
        raise ValueError("The network's arcs form a cycle. Remove one of them.")
    return order


def with_ancestors(nodes: Sequence[HasFamily], is_marked: Bools) -> Bools:
    """Mark the ancestors of some variables too."""
    is_marked = is_marked.copy()
    pending = np.flatnonzero(is_marked).tolist()
    while pending:
        for parent in nodes[pending.pop()].variables[1:]:
            if not is_marked[parent]:
                is_marked[parent] = True
                pending.append(parent)
    return is_marked


def observed_nodes(model: DAG) -> list[Hashable]:
    """Return the nodes of a pgmpy model that are not latent, in its order."""
    latents = model.latents
    return [node for node in model.nodes() if node not in latents]


def _advice_on(model: object) -> str:
    """Say what to do with something that was passed in the place of a discrete network."""
    if isinstance(model, LinearGaussianBayesianNetwork):
        return (
            " A Gaussian network has no states to give probabilities of. For means and standard"
            " deviations, use its predict method, or impute with return_std=True."
        )
    if hasattr(model, "possibility"):
        return (
            " It holds degrees of possibility, which are no probabilities. Query it with"
            " PossibilisticInference, or pass it to impute or plot."
        )
    if hasattr(model, "to_discrete"):
        return " Its numbers have no states. Pass its to_discrete(), which cuts them into bins."
    if hasattr(model, "models"):
        return " Of refits, pass their model, or each of their models in turn."
    return " Pass the learner's model_." if hasattr(model, "model_") else ""


def by_node(model: DAG, tables: Iterable[Any], noun: str) -> dict[Hashable, Any]:
    """Return each node's CPD or factor, in the order of the nodes."""
    names = list(model.nodes())
    if not names:
        raise ValueError("The network has no nodes.")
    table_of = {table.variable: table for table in tables}
    if lacking := [name for name in names if name not in table_of]:
        raise ValueError(f"Node {quoted(lacking)} has no {noun}. Use fit or add_{noun.lower()}s.")
    return {name: table_of[name] for name in names}


def check_parents(model: DAG, name: Hashable, listed: Sequence[Hashable], noun: str) -> None:
    """Refuse a CPD or factor that lists other parents than the arcs give its node."""
    parents = parents_of(model, name)
    if set(listed) != set(parents):
        raise ValueError(
            f"Node {name!r} has the parents [{quoted(parents)}], but its {noun} has "
            f"[{quoted(listed)}]. Fit again, or replace the {noun}."
        )


def _check_numbers(cpd: LinearGaussianCPD) -> None:
    has_shape = np.shape(cpd.beta) == (1 + len(cpd.evidence),)
    if not (has_shape and np.isfinite(cpd.beta).all() and 0 <= cpd.std < math.inf):
        raise ValueError(
            f"The CPD of {cpd.variable!r} has beta={cpd.beta} and std={cpd.std}. It needs a finite "
            "intercept, a finite slope for each parent, and a finite std of 0 or more."
        )
