"""A conditional table read as a decision graph, with the user's names."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from itertools import chain

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import first_positions
from pgmpy_local.graphs.boxes import Box, fewer_boxes
from pgmpy_local.graphs.conditions import Conditions, describe, shorter_side, text, texts
from pgmpy_local.graphs.from_table import Diagram, reduce_table
from pgmpy_local.graphs.independence import Independence, idle_contexts
from pgmpy_local.graphs.labelling import label_columns
from pgmpy_local.graphs.notation import Notation
from pgmpy_local.graphs.rules import Rule, Rules


class DecisionGraph:
    """A snapshot of a table whose leaves are its distinct columns.

    Parameters
    ----------
    variables
        The child, and then its parents.
    values
        One axis for each of the `variables`.
    state_names
        The states of each.
    notation
        What the values are.

    Attributes
    ----------
    states
        The child's states.
    distributions
        A row for each leaf, and a column for each of those states.
    """

    def __init__(
        self,
        variables: Sequence[Hashable],
        values: Floats,
        state_names: Mapping[Hashable, Sequence[Hashable]],
        notation: Notation,
    ) -> None:
        self.notation = notation
        self._child, *self._parents = variables
        self._state_names = {variable: list(state_names[variable]) for variable in variables}
        self.states = self._state_names[self._child]
        table = values.reshape(len(values), -1)
        labels = label_columns(table)
        self._leaf_of: Ints = labels.reshape(values.shape[1:])
        self.distributions = table.T[first_positions(labels)]

    @property
    def n_leaves(self) -> int:
        """The number of distinct columns."""
        return len(self.distributions)

    def rules(self, support: Callable[[Box], float] | None) -> Rules:
        """Return the diagram's paths, joined where one rule can say what several do."""
        paths_by_leaf: dict[int, list[tuple[Box, tuple[int, ...]]]] = {}
        for box, leaf, tested in self.diagram.paths():
            paths_by_leaf.setdefault(leaf, []).append((box, tested))
        rules = []
        for number, (leaf, paths) in enumerate(paths_by_leaf.items()):
            boxes, tests = zip(*paths, strict=True)
            axes = list(dict.fromkeys(chain.from_iterable(tests)))
            rules += [
                Rule(
                    conditions=self._conditions(box, axes),
                    leaf=number,
                    distribution=self._distribution(leaf),
                    support=None if support is None else float(support(box)),
                )
                for box in fewer_boxes(list(boxes), axes[::-1])
            ]
        return Rules(
            rules,
            title=self.title,
            notation=self.notation,
            variable=self._child,
            state_names=self._state_names,
        )

    def independencies(self) -> list[Independence]:
        """Return the contexts in which parents do not matter, the most general first."""
        parents_by_context: dict[Box, list[Hashable]] = {}
        for axis, box in idle_contexts(self._leaf_of):
            parents_by_context.setdefault(box, []).append(self._parents[axis])
        statements = []
        for box in sorted(parents_by_context, key=lambda box: -math.prod(map(len, box))):
            parents, context = parents_by_context[box], self._conditions(box, range(len(box)))
            where = (
                f"when {describe(context, self._state_names)}" if context else "in every context"
            )
            sentence = (
                f"{text(self._child)} is independent of {', '.join(map(text, parents))} {where}"
            )
            statements.append(Independence(self._child, tuple(parents), context, sentence))
        return statements

    def labelled_tests(self) -> dict[int, tuple[str, dict[int, str]]]:
        """Return the diagram's tests in words, root first: the parent, and each branch's states."""
        names = texts(self._parents, in_list=False)
        return {
            node: (
                names[axis],
                {to: self._branch_label(self._parents[axis], c) for to, c in branches.items()},
            )
            for node, (axis, branches) in reversed(self.diagram.tests.items())
        }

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
            return f"{symbol}({text(self._child)})"
        return (
            f"{symbol}({text(self._child)}{given}{', '.join(texts(self._parents))}): "
            f"{self.n_leaves:,} {'leaf' if self.n_leaves == 1 else 'leaves'} "
            f"for {self._leaf_of.size:,} parent configurations"
        )

    def _distribution(self, leaf: int) -> dict[Hashable, float]:
        return dict(zip(self.states, self.distributions[leaf].tolist(), strict=True))

    def _states(self, parent: Hashable, codes: Sequence[int]) -> tuple[Hashable, ...]:
        return tuple(self._state_names[parent][code] for code in codes)

    def _conditions(self, box: Box, axes: Sequence[int]) -> Conditions:
        return {
            self._parents[axis]: self._states(self._parents[axis], box[axis])
            for axis in axes
            if len(box[axis]) < self._leaf_of.shape[axis]
        }

    def _branch_label(self, parent: Hashable, codes: Sequence[int]) -> str:
        known = self._state_names[parent]
        negated, states = shorter_side(self._states(parent, codes), known)
        return ("all but " if negated else "") + ", ".join(texts(states, among=known))


def _quote(label: str) -> str:
    """Make a DOT string that Graphviz shows literally: it also expands escapes and entities."""
    escapes = {"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"}
    return f'"{label.translate(str.maketrans(escapes))}"'
