"""One node of a hybrid network, with labels."""

from collections.abc import Collection, Hashable, Sequence
from typing import Self

import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local.data import Schema
from pgmpy_local.graphs import Rules
from pgmpy_local.graphs.support import optional_support
from pgmpy_local.hybrid.reading import size
from pgmpy_local.hybrid.reading.graph import HybridGraph
from pgmpy_local.hybrid.reading.rules import HybridRules
from pgmpy_local.model.hybrid import Axis, Law


class HybridCPD:
    """A node's distribution given its parents. It never changes, and only a fit makes one.

    Attributes
    ----------
    variable, evidence, variables
        The node, its parents, and both together, as in pgmpy's CPDs.
    schema, axes
        How those columns are read, and the scale of each.
    law
        The distribution itself.
    """

    def __init__(self, schema: Schema, axes: Sequence[Axis], law: Law) -> None:
        self.schema = schema
        self.axes = list(axes)
        self.law = law

    @property
    def variables(self) -> list[Hashable]:
        return list(self.schema.names)

    @property
    def variable(self) -> Hashable:
        return self.schema.names[0]

    @property
    def evidence(self) -> list[Hashable]:
        return self.schema.names[1:]

    @property
    def n_leaves(self) -> int:
        """The number of leaves. A formula has one."""
        return size.n_leaves(self.law)

    @property
    def n_parameters(self) -> int:
        """The free parameters: intercepts, spreads, slopes, and the bends of scale and noise.

        What several leaves share counts once. Cuts, bounds and exact formulas do not count.
        """
        return size.n_parameters(self.law)

    def rules(
        self,
        data: pd.DataFrame | None = None,
        *,
        top: int | None = None,
        min_support: float | None = None,
        sample_weight: ArrayLike | None = None,
        missing_values: Collection[Hashable] | None = None,
    ) -> Rules | HybridRules:
        """Return the node as rules in the columns' own units. Every row meets exactly one.

        A number's rule gives its median, and how far two rows in three lie from that. Ordered
        states get their mean, and other states their odds. A node whose leaves are all plain
        distributions is a table, as a `DecisionGraphCPD` is.

        An equation with "=" is exact, up to its digits, in the range of the parents that was
        learned from. Beyond that range a parent's effect stays level. Where a scale is curved, the
        rule says "is about", and gives the line near the leaf's typical row: the row in which all
        its terms vanish.

        Parameters
        ----------
        data, top, min_support, sample_weight, missing_values
            As in `DecisionGraphCPD.rules`.
        """
        graph = HybridGraph(self.schema, self.axes, self.law)
        support = optional_support(data, self.schema, graph.family, sample_weight, missing_values)
        return graph.rules(support, top, min_support)

    def to_dot(self) -> str:
        """Return the decision diagram in Graphviz's DOT language."""
        return HybridGraph(self.schema, self.axes, self.law).to_dot()

    def __str__(self) -> str:
        return str(self.rules())

    def copy(self) -> Self:
        """Return the CPD itself, since it never changes."""
        return self
