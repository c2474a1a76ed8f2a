"""A decision graph with the user's names, to be read as rules, sentences or a diagram."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property

from pgmpy_local.data import Schema
from pgmpy_local.graphs.boxes import Box, fewer_boxes
from pgmpy_local.graphs.conditions import Conditions, Wording, describe, text, texts
from pgmpy_local.graphs.diagram import Diagram, reduce_table
from pgmpy_local.graphs.independence import Independence, idle_contexts
from pgmpy_local.graphs.rules import Notation, Rule, Rules, check_selection
from pgmpy_local.model import DecisionGraph


class NamedGraph:
    """A graph, the schema that names its variables and states, and what its values are.

    Attributes
    ----------
    child, states
        The child's name and states.
    distributions
        A row for each leaf, and a column for each of those states.
    """

    def __init__(self, graph: DecisionGraph, schema: Schema, notation: Notation) -> None:
        self.child, *self._parents = schema.select(graph.variables).names
        self._state_names, self.states = schema.state_names, schema.states[graph.child]
        self._leaf_of, self.distributions, self.notation = graph.leaf_of, graph.values, notation

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return len(self.distributions)

    def rules(
        self,
        support: Callable[[Box], float] | None,
        top: int | None = None,
        min_support: float | None = None,
    ) -> Rules:
        """Return the diagram's paths, joined where one rule can say what several do.

        With a function that gives a box's `support`, `top` and `min_support` select among them.
        """
        check_selection(top, min_support, has_data=support is not None)
        boxes_by_leaf: dict[int, list[Box]] = {}
        axes_by_leaf: dict[int, tuple[int, ...]] = {}  # In the order in which they are tested.
        for box, leaf, tested in self.diagram.paths():
            boxes_by_leaf.setdefault(leaf, []).append(box)
            axes_by_leaf[leaf] = tuple(dict.fromkeys(axes_by_leaf.get(leaf, ()) + tested))
        distributions = self.distributions.tolist()
        rules = [
            Rule(
                conditions=self._conditions(box, axes_by_leaf[leaf]),
                leaf=number,
                distribution=dict(zip(self.states, distributions[leaf], strict=True)),
                support=None if support is None else float(support(box)),
            )
            for number, (leaf, boxes) in enumerate(boxes_by_leaf.items())
            for box in fewer_boxes(boxes, axes_by_leaf[leaf][::-1])
        ]
        return Rules(
            rules,
            title=self.title,
            notation=self.notation,
            variable=self.child,
            states=self.states,
            wordings=self._wordings,
            top=top,
            min_support=min_support,
        )

    def independencies(self) -> list[Independence]:
        """Return the contexts in which parents do not matter, the most general first."""
        parents_by_context: dict[Box, list[Hashable]] = {}
        for axis, box in idle_contexts(self._leaf_of):
            parents_by_context.setdefault(box, []).append(self._parents[axis])
        statements = []
        for box in sorted(parents_by_context, key=lambda box: -math.prod(map(len, box))):
            parents, context = parents_by_context[box], self._conditions(box, range(len(box)))
            where = f"when {describe(context, self._wordings)}" if context else "in every context"
            sentence = (
                f"{text(self.child)} is independent of {', '.join(map(text, parents))} {where}"
            )
            statements.append(Independence(self.child, tuple(parents), context, sentence))
        return statements

    def labelled_tests(self) -> dict[int, tuple[str, dict[int, str]]]:
        """Return the diagram's tests in words, root first: the parent, and each branch's clause."""
        names, tests = texts(self._parents, in_list=False), {}
        for node, (axis, branches) in reversed(self.diagram.tests.items()):
            parent = self._parents[axis]
            wording, states = self._wordings[parent], self._state_names[parent]
            clauses = {to: wording.clause([states[c] for c in on]) for to, on in branches.items()}
            tests[node] = (names[axis], clauses)
        return tests

    def to_dot(self) -> str:
        """Return the diagram in Graphviz's DOT language."""
        lines = [f"label={_quote(self.title)}", "labelloc=t"]
        for node, (parent, branches) in self.labelled_tests().items():
            lines.append(f"n{node} [label={_quote(parent)}]")
            for target, label in branches.items():
                lines.append(f"n{node} -> n{target} [label={_quote(label)}]")
        states = texts(self.states)
        for leaf, distribution in enumerate(self.distributions.tolist()):
            values = map(self.notation.format, distribution)
            label = "\n".join(map("{}: {}".format, states, values))
            lines.append(f"n{leaf} [shape=box, label={_quote(label)}]")
        return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"

    @cached_property
    def diagram(self) -> Diagram:
        """The reduced decision diagram."""
        return reduce_table(self._leaf_of)

    @property
    def title(self) -> str:
        """What the table is of, and how far its leaves shorten it."""
        symbol, given, _ = self.notation
        if not self._parents:
            return f"{symbol}({text(self.child)})"
        return (
            f"{symbol}({text(self.child)}{given}{', '.join(texts(self._parents))}): "
            f"{self.n_leaves:,} {'leaf' if self.n_leaves == 1 else 'leaves'} "
            f"for {self._leaf_of.size:,} parent configurations"
        )

    @cached_property
    def _wordings(self) -> dict[Hashable, Wording]:
        return {parent: Wording(parent, self._state_names[parent]) for parent in self._parents}

    def _conditions(self, box: Box, axes: Sequence[int]) -> Conditions:
        conditions = {}
        for axis in axes:
            states = self._state_names[parent := self._parents[axis]]
            if len(box[axis]) < len(states):
                conditions[parent] = tuple([states[code] for code in box[axis]])
        return conditions


def _quote(label: str) -> str:
    """Make a DOT string that Graphviz shows literally: it also expands escapes and entities."""
    escapes = {"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"}
    return f'"{label.translate(str.maketrans(escapes))}"'
