"""One node of a hybrid network, with labels."""

from collections.abc import Hashable, Sequence
from typing import Self

from pgmpy_local.data import Schema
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

    def copy(self) -> Self:
        """Return the CPD itself, since it never changes."""
        return self
