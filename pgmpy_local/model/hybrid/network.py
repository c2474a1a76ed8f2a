"""A hybrid network as queries, files and pictures see it, and its cells as numbers."""

from collections.abc import Sequence
from functools import cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pgmpy.base import DAG

from pgmpy_local._typing import Floats
from pgmpy_local.data import Dataset, Schema, quoted
from pgmpy_local.data.labels import sorted_labels
from pgmpy_local.model.hybrid.axis import Axis, Values
from pgmpy_local.model.hybrid.laws import Chances, Formula, Law, Responses, Results
from pgmpy_local.model.keeping import KeepsSchema, kept_schema
from pgmpy_local.model.network import (
    MissingValues,
    Network,
    by_node,
    check_acyclic,
    check_parents,
)


class HybridModel(KeepsSchema, DAG):
    """The base of `HybridNetwork`, by which the layers above that class know one."""


class HybridNode(NamedTuple):
    """A law, and the variables that it is about: its own, and then its parents by place."""

    variables: tuple[int, ...]
    law: Law

    def given(self, values: Sequence[Values], n_rows: int) -> Responses | Chances | Results:
        """Return the node's distribution in each row, given the values of all variables."""
        return self.law.given([values[parent] for parent in self.variables[1:]], n_rows)


class MixedNetwork(Network[HybridNode]):
    """A hybrid network. Some of its variables may have states, and others none."""

    @classmethod
    def of(cls, model: HybridModel, missing_values: MissingValues = None) -> Self:
        """Convert a model, and check that its CPDs fit its arcs and one another."""
        cpd_of = by_node(model, model.cpds, "CPD")
        check_acyclic(model)
        states = {name: cpd.schema.states[0] for name, cpd in cpd_of.items()}
        schema = kept_schema(model).restated(states, missing_values)
        nodes = []
        for name, cpd in cpd_of.items():
            check_parents(model, name, cpd.variables[1:], "CPD")
            members = zip(cpd.variables, cpd.axes, strict=True)
            if unlike := [member for member, axis in members if axis != cpd_of[member].law.axis]:
                raise ValueError(
                    f"The CPD of {name!r} has {quoted(unlike)} on another scale than that node's "
                    "own CPD, so they come from different fits. Fit the network again."
                )
            nodes.append(HybridNode(tuple(schema.positions(cpd.variables)), cpd.law))
        return cls(schema, nodes, model.latents)

    @cached_property
    def axes(self) -> list[Axis]:
        """Each variable's axis."""
        return [node.law.axis for node in self.nodes]

    @cached_property
    def sizes(self) -> list[float | None]:
        """The weight of the rows that each node was learned from. A formula keeps none."""
        laws = (node.law for node in self.nodes)
        return [None if isinstance(law, Formula) else float(law.leaves.sizes.sum()) for law in laws]

    @cached_property
    def order(self) -> list[int]:
        """The variables with parents first. Labels break ties, so columns may come in any order."""
        variables = self.schema.positions(sorted_labels(self.schema.names))
        parents = {variable: self.nodes[variable].variables[1:] for variable in variables}
        return list(TopologicalSorter(parents).static_order())

    def in_order(self) -> Self:
        """Return the same network with its variables in that order."""
        new = {variable: place for place, variable in enumerate(self.order)}
        nodes = [self.nodes[variable] for variable in self.order]
        nodes = [HybridNode(tuple(new[v] for v in family), law) for family, law in nodes]
        return type(self)(self.schema.select(self.order), nodes, self.latents)

    @cached_property
    def children(self) -> list[list[int]]:
        """Each variable's children."""
        children: list[list[int]] = [[] for _ in self.nodes]
        for child, *parents in (node.variables for node in self.nodes):
            for parent in parents:
                children[parent].append(child)
        return children


def numbers_of(data: Dataset, axes: Sequence[Axis]) -> Floats:
    """Return the cells as numbers of shape (n_variables, n_rows), with NaN for a gap.

    The code after the last state's, which marks an unseen value, is a gap too. Where the states are
    numbers, a new one stays as it is, so that slopes and formulas follow it. Rows with sets are
    refused, until they are `blanked` by a caller that heeds what is `Allowed`.
    """
    data.check_precise()
    numbers = np.empty(data.codes.shape)
    for variable, axis in enumerate(axes):
        if axis.is_continuous:
            numbers[variable] = data.values_of(variable)
        else:
            numbers[variable] = np.append(axis.points, np.nan)[data.codes[variable]]
            own = data.schema.variables[variable]
            new = data.numbers.get(variable)
            if new is not None and np.array_equal(axis.points, own.scale.numbers(own.states)):
                np.copyto(numbers[variable], new, where=np.isfinite(new))
    if data.gaps is not None:
        numbers[data.gaps] = np.nan
    return numbers


def split_numbers(numbers: Floats, axes: Sequence[Axis]) -> tuple[np.ndarray, dict[int, Floats]]:
    """Undo `numbers_of`: return the codes, and by position the numbers that are no states."""
    codes = np.zeros(numbers.shape, dtype=np.int32)
    measured = {}
    for variable, axis in enumerate(axes):
        if axis.is_continuous:
            measured[variable] = numbers[variable]
        else:
            codes[variable] = axis.codes(numbers[variable])
            is_new = np.abs(numbers[variable] - axis.points[codes[variable]]) > 0
            if is_new.any():
                measured[variable] = np.where(is_new, numbers[variable], np.nan)
    return codes, measured


def table_of(
    numbers: Floats, schema: Schema, axes: Sequence[Axis], index: pd.Index | None = None
) -> pd.DataFrame:
    """Return the table that has these numbers, which have no gaps."""
    return schema.decode(*split_numbers(numbers, axes), index)
