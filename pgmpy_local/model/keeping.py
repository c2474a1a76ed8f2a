"""How a pgmpy network remembers the table and the knowledge that it was learned from."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, Self

from pgmpy.base import DAG

from pgmpy_local._pgmpy import copy_graph, set_cpds, states_of
from pgmpy_local.data import Schema
from pgmpy_local.model.directions import KnownDirections


class KeepsSchema:
    """A base of our network classes, which comes before pgmpy's class among their bases."""

    schema = Schema([])
    known_directions = KnownDirections()

    def copy(self) -> Self:
        """Return an independent copy of the same class, with its name, roles and columns."""
        copy = copy_graph(self)
        copy.schema = self.schema  # A schema never changes, so copies share it.
        copy.known_directions = self.known_directions
        copy._copy_parameters_from(self)
        return copy

    def _copy_parameters_from(self, original: Any) -> None:
        """Take copies of another network's CPDs. A class that holds other things overrides this."""
        set_cpds(self, (cpd.copy() for cpd in original.cpds))


class LearnedDAG(DAG):
    """A pgmpy `DAG` whose copies also remember what was known of its arcs' directions."""

    known_directions = KnownDirections()

    def copy(self) -> Self:
        """Return an independent copy of the same class."""
        copy = copy_graph(self)
        copy.known_directions = self.known_directions
        return copy


def kept_directions(graph: object) -> KnownDirections:
    """Return what was known when a graph was learned. Of any other graph, nothing is known."""
    return getattr(graph, "known_directions", LearnedDAG.known_directions)


def kept_schema(model: DAG) -> Schema:
    """Return what a network keeps of the table that it was learned from, whatever its states.

    A node's CPD has the last word, since it may have been learned later, or for a plain network.
    """
    own = getattr(model, "schema", KeepsSchema.schema)
    source_of = dict.fromkeys(model.nodes(), own)
    for cpd in getattr(model, "cpds", ()):
        schema = getattr(cpd, "schema", own)
        if schema is not own and cpd.variable in schema.position and cpd.variable in source_of:
            source_of[cpd.variable] = schema
    return own.with_variables(
        [
            schema.variables[schema.position[node]]
            for node, schema in source_of.items()
            if node in schema.position
        ]
    )


def own_states(cpds: Iterable[Any]) -> dict[Hashable, list[Hashable]]:
    """Return the states that each CPD gives its own node."""
    return {cpd.variable: states_of(cpd)[cpd.variable] for cpd in cpds}


def known_schema(model: DAG) -> Schema:
    """Return the nodes whose states are known: from their CPDs, or else from an earlier fit.

    Once the node that decided where a question is skipped is gone, every blank counts as skipped.
    Or else a fit would infer answers for all those who were never asked.
    """
    kept = kept_schema(model)
    states = kept.state_names | own_states(model.cpds)
    known = kept.restated({node: states[node] for node in model.nodes() if states.get(node)})
    return Schema(
        [
            replace(v, skip=None) if v.skip and v.skip.name not in model else v
            for v in known.variables
        ]
    )


def keep_schema(model: DAG, schema: Schema) -> None:
    """Give a network a schema, and also those of its CPDs that would have the last word."""
    model.schema = schema
    for cpd in model.cpds:
        if "schema" in vars(cpd):
            cpd.schema = schema
