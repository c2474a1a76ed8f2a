"""What a CPD and a possibilistic factor have in common: both can be read as a decision graph."""

from collections.abc import Hashable
from typing import ClassVar

from pgmpy_local._pgmpy import states_of, values_of
from pgmpy_local.data import Schema, naming
from pgmpy_local.graphs.from_table import from_table
from pgmpy_local.graphs.labels import Labels, labelled
from pgmpy_local.graphs.named import NamedGraph
from pgmpy_local.graphs.rules import PROBABILITY, Notation, Rules
from pgmpy_local.graphs.support import Support


class ReadableTable:
    """Gives leaves, rules and a diagram to a class that has the attributes of a `TabularCPD`.

    All are derived from the values each time, so they stay right when the values are changed.
    """

    variable: Hashable

    schema = Schema([])
    """How the table that the values were learned from was read. It is empty if there was none."""

    _notation: ClassVar[Notation] = PROBABILITY

    @property
    def n_leaves(self) -> int:
        """The number of distinct columns. Those that differ only by rounding count as one."""
        return len(from_table(values_of(self)).values)

    def to_dot(self, *, labels: Labels | None = None, probabilities: bool = False) -> str:
        """Return the reduced decision diagram in Graphviz's DOT language.

        `labels` is as in `plot`, and `probabilities` as in `DecisionGraphCPD.rules`.
        """
        with naming(self.variable):
            return self._graph(probabilities, labels).to_dot()

    def _rules(
        self,
        support: Support | None,
        top: int | None,
        min_support: float | None,
        probabilities: bool = False,
    ) -> Rules:
        with naming(self.variable):
            rules = self._graph(probabilities).rules(support, top, min_support)
        rules.schema = self.schema
        return rules

    def _graph(self, probabilities: bool = False, labels: Labels | None = None) -> NamedGraph:
        family = labelled(self.schema.restated(states_of(self)), labels)
        return NamedGraph(from_table(values_of(self)), family, self._notation, probabilities)
