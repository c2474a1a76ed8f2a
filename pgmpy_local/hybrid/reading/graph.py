"""A hybrid node as a decision diagram with a sentence in each leaf.

The cuts of a continuous parent make bins. With those for its states, the splits are a diagram like
any other, and share its conditions, its count of rows and its picture.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats
from pgmpy_local.data import Schema
from pgmpy_local.graphs import PROBABILITY, Rule, Rules
from pgmpy_local.graphs.boxes import Box, States, whole_box, with_states
from pgmpy_local.graphs.diagram import Diagram, Test
from pgmpy_local.graphs.named import NamedDiagram
from pgmpy_local.graphs.rules import check_selection
from pgmpy_local.graphs.support import Support
from pgmpy_local.graphs.text import counted, write_labels
from pgmpy_local.hybrid.reading.equations import write_exact_sum
from pgmpy_local.hybrid.reading.quantity import Quantity, quantities_of
from pgmpy_local.hybrid.reading.rules import HybridRule, HybridRules
from pgmpy_local.hybrid.reading.sentences import Sentence, sentences_of
from pgmpy_local.hybrid.reading.size import n_leaves
from pgmpy_local.model.hybrid import Axis, Formula, Law, Regression
from pgmpy_local.model.hybrid.laws import axes_as_read

# The characters in a line of a leaf's box. Leaves lie side by side, so they are narrow.
_LEAF_WIDTH = 30


class HybridGraph(NamedDiagram):
    """A law, and the schema and axes of its family.

    Attributes
    ----------
    family
        The states of the node and of its parents, with bins for those that are continuous.
    """

    def __init__(self, schema: Schema, axes: Sequence[Axis], law: Law) -> None:
        self._law = law
        self._quantities = quantities_of(schema, axes_as_read(law, axes))
        self._splits = [] if isinstance(law, Formula) else law.leaves.splits
        self.n_leaves = n_leaves(law)

        self.family: dict[Hashable, list[Hashable]] = {}
        self._numbers: list[Floats] = []  # For each member, its points, or the tops of its bins.
        for member, quantity in enumerate(self._quantities):
            tests = [split.test for split in self._splits if split.place == member - 1]
            states, numbers = _states_of(quantity, tests)
            self.family[quantity.variable.name] = states
            self._numbers.append(numbers)
        child, *parents = self.family
        super().__init__(child, {parent: self.family[parent] for parent in parents})

    @cached_property
    def sentences(self) -> list[Sentence]:
        """What each leaf says."""
        boxes: list[list[Box]] = [[] for _ in range(self.n_leaves)]
        for path in self.diagram.paths():
            boxes[path.leaf].append(path.box)
        allowed = [self._allowed(own or [whole_box(self.diagram.shape)]) for own in boxes]
        return sentences_of(self._law, self._quantities, allowed)

    @property
    def is_plain(self) -> bool:
        """Whether the node has states, and each leaf just a distribution over them."""
        law = self._law
        if isinstance(law, Formula) or law.axis.is_continuous:
            return False
        has_slopes = any(slopes.any() for slopes in law.leaves.slopes.values())
        return not has_slopes and not any(bound.terms for bound in law.bounds)

    @property
    def title(self) -> str:
        """The node, its parents and its number of leaves."""
        child, *parents = write_labels(self.family)
        if not parents:
            return f"P({child})"
        return f"P({child} | {', '.join(parents)}): {counted(self.n_leaves, 'leaf', 'leaves')}"

    @cached_property
    def diagram(self) -> Diagram:
        """The splits. Those of one parent in a row are one test, and equal tests are shared."""
        shape = tuple(map(len, self._parent_states))
        numbers: dict[tuple[int, tuple[tuple[int, States], ...]], int] = {}

        def node_at(position: int, box: Box) -> int:
            if position < 0:
                return ~position
            place = self._splits[position].place
            branches: dict[int, States] = {}
            for end, states in self._ends(position, place, box[place]):
                target = node_at(end, with_states(box, place, states))
                branches[target] = tuple(sorted(branches.get(target, ()) + states))
            if len(branches) == 1:
                return next(iter(branches))
            in_order = tuple(sorted(branches.items(), key=lambda branch: branch[1]))
            return numbers.setdefault((place, in_order), self.n_leaves + len(numbers))

        root = node_at(0 if self._splits else ~0, whole_box(shape))
        tests = {node: Test(place, dict(branches)) for (place, branches), node in numbers.items()}
        return Diagram(shape, self.n_leaves, tests, root)

    def rules(
        self, support: Support | None, top: int | None = None, min_support: float | None = None
    ) -> Rules | HybridRules:
        """Return the rules: as a table of probabilities if that says all, or else as sentences."""
        check_selection(top, min_support, has_data=support is not None)
        states = self.family[self.child]
        if self.is_plain:
            chances = [dict(zip(states, own.distribution, strict=True)) for own in self.sentences]
            return Rules(
                [Rule(when, n, chances[leaf], rows) for when, leaf, n, rows in self.cases(support)],
                title=self.title,
                notation=PROBABILITY,
                variable=self.child,
                states=states,
                wordings=self.wordings,
                top=top,
                min_support=min_support,
            )
        cases = self.cases(support)
        rules = [HybridRule(when, n, self.sentences[leaf], rows) for when, leaf, n, rows in cases]
        return HybridRules(rules, self.title, self.wordings, top, min_support, self.notes())

    def leaf_texts(self) -> list[str]:
        """Return each leaf's sentence, in short lines."""
        return ["\n".join(own.lines(_LEAF_WIDTH, is_brief=True)) for own in self.sentences]

    def notes(self) -> list[str]:
        """Say what holds in every leaf, and how the sentences are to be read."""
        law = self._law
        child, *parents = self._quantities
        notes = []
        counted_labels = []
        if isinstance(law, Formula):
            counted_labels = self._quantities if parents else []
        elif limits := list(self._limits()):
            notes.append(f"{child.name} is always {' and '.join(limits)}.")
            terms = [parents[place] for bound in law.bounds for place, _ in bound.terms]
            counted_labels = [child, *terms] if terms else []

        if isinstance(law, Regression) and law.axis.is_continuous:
            notes.append('Each rule gives the median. "Give or take" covers two rows in three.')
        elif isinstance(law, Regression) and len(law.axis.points) > 2:
            notes.append("Each rule gives the mean, give or take a standard deviation.")
            counted_labels = [child, *counted_labels]
        if not all(sentence.is_exact for sentence in self.sentences):
            notes.append('"About" marks a curve. This is its line near the leaf\'s typical row.')

        for quantity in dict.fromkeys(counted_labels):
            if quantity.is_label:
                pairs = zip(quantity.states, quantity.axis.points, strict=True)
                listed = ", ".join(f"{state} as {point:g}" for state, point in pairs)
                notes.append(f"{quantity.name} counts {listed}.")
        units = {quantity.unit_name for quantity in self._quantities} - {None}
        return notes + [f"Times are counted in {unit}." for unit in units]

    def _allowed(self, boxes: list[Box]) -> list[Floats]:
        """Return each parent's points in some boxes, or the ends of its range there."""
        allowed = []
        for member, states in enumerate(zip(*boxes, strict=True), start=1):
            axis = self._quantities[member].axis
            numbers = self._numbers[member]
            codes = np.unique(np.concatenate(states))
            if axis.is_continuous:
                bottoms = np.append(-np.inf, np.nextafter(numbers, np.inf))
                low, high = bottoms[codes[:1]], numbers[codes[-1:]]
                with np.errstate(invalid="ignore"):  # An infinite end has no step.
                    allowed.append(np.sort(np.append(axis.step.up(low), axis.step.down(high))))
            else:
                allowed.append(numbers[codes])
        return allowed

    def _limits(self) -> Iterator[str]:
        """Write each bound, the lower ones first."""
        assert not isinstance(self._law, Formula)
        child, *parents = self._quantities
        for bound in sorted(self._law.bounds, key=lambda bound: bound.is_upper):
            terms = [(parents[place], factor) for place, factor in bound.terms]
            if child.is_log and not (bound.is_upper or terms) and bound.constant <= -child.shift:
                continue  # A product never gets there.
            limit = " ".join(write_exact_sum(child, bound.constant, terms))
            yield f"at {'most' if bound.is_upper else 'least'} {limit}"

    def _ends(self, position: int, place: int, states: States) -> Iterator[tuple[int, States]]:
        """Follow the splits of one parent. Yield where they end, and the states that get there."""
        if position < 0 or self._splits[position].place != place:
            yield position, states
            return
        split = self._splits[position]
        passes = split.passes(self._numbers[1 + place])
        for following, outcome in (split.passed, True), (split.failed, False):
            if remaining := tuple(state for state in states if passes[state] == outcome):
                yield from self._ends(following, place, remaining)


def _states_of(
    quantity: Quantity, tests: list[float | tuple[int, ...]]
) -> tuple[list[Hashable], Floats]:
    """Return a variable's states, or the bins between its cuts, and a number in each."""
    if not quantity.axis.is_continuous:
        return quantity.variable.states, quantity.axis.points
    cuts = np.unique(np.array(tests, dtype=float)).tolist()
    tops = np.array([*cuts, math.inf])
    if quantity.variable.scale.is_time:
        return quantity.variable.scale.bins(cuts), tops
    ends = [-math.inf, *(int(cut) if cut.is_integer() else cut for cut in cuts), math.inf]
    return [pd.Interval(low, high) for low, high in pairwise(ends)], tops
