"""Rules that end in sentences, for a terminal, a notebook or a DataFrame."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import pandas as pd

from pgmpy_local.graphs.conditions import Conditions, Wording
from pgmpy_local.graphs.rules import RuleList
from pgmpy_local.graphs.text import counted, write_amount
from pgmpy_local.hybrid.reading.sentences import INDENT, Sentence

_WIDTH = 100


@dataclass(frozen=True)
class HybridRule:
    """When the parents meet `conditions`, the child is as the `sentence` says.

    Attributes
    ----------
    conditions
        For each parent that is tested here, the states that it may have, or the intervals.
    leaf
        The leaf's number. Rules with one leaf share their sentence.
    sentence
        Its `str` is the text, and its `is_exact` says whether that holds throughout the leaf.
    support
        The rows, or their weight, that meet the conditions. None if no data was given.
    """

    conditions: Conditions
    leaf: int
    sentence: Sentence = field(repr=False)
    support: float | None = None


class HybridRules(RuleList[HybridRule]):
    """The rules of a node whose leaves are equations. Every row meets exactly one.

    With `top` or `min_support`, this holds only the selected rules, and prints what was left out.
    Printing shows the first 100 rules, and about 20 lines of each.
    """

    _N_WORDED = 2

    def __init__(
        self,
        rules: Sequence[HybridRule],
        title: str,
        wordings: Mapping[Hashable, Wording],
        top: int | None,
        min_support: float | None,
        notes: list[str],
    ) -> None:
        super().__init__(rules, title, wordings, top, min_support)
        self._how_to_read = notes

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each rule.

        The columns are "leaf", "when", "then", "is_exact", and "support" if data was given.
        """
        rows = [
            (r.leaf, self._condition(r), str(r.sentence), r.sentence.is_exact, r.support)
            for r in self
        ]
        types = {"leaf": int, "when": str, "then": str, "is_exact": bool, "support": float}
        frame = pd.DataFrame(rows, columns=list(types)).astype(types)
        return frame if self._has_support else frame.drop(columns="support")

    def to_string(self, max_rules: int | None = None) -> str:
        """Return the rules as text: all of them, or the first `max_rules`."""
        leaves = []
        for _, group in groupby(self[:max_rules], key=lambda rule: rule.leaf):
            rules = list(group)
            leaves.append((self._heading(rules), rules[0].sentence))

        lines = []
        for heading, sentence in leaves:
            lines += [*heading[:-1], " ".join([*heading[-1:], str(sentence)])]
        has_several = any(len(sentence.statements) > 1 for _, sentence in leaves)
        if has_several or any(len(line) > _WIDTH for line in lines):
            lines = [line for leaf in leaves for line in _paragraph(*leaf, max_rules is not None)]
        return "\n".join([self._title, *lines, *self._notes(max_rules)])

    def _heading(self, rules: list[HybridRule]) -> list[str]:
        """Return a line for each rule of one leaf. A sole leaf needs none."""
        if not (rules[0].conditions or self._has_support):
            return []
        lines: list[str] = []
        for rule in rules:
            line = f"{'or ' if lines else ''}{self._condition(rule)}"
            if rule.support is not None:
                line += f" ({counted(rule.support, 'row', 'rows')})"
            lines.append(line)
        lines[-1] += ":"
        return lines

    def _header(self) -> list[str]:
        return ["rows", "when", "then"] if self._has_support else ["when", "then"]

    def _body(self, max_rules: int | None) -> Iterator[list[str]]:
        previous_leaf = None
        for rule in self[:max_rules]:
            texts = [self._condition(rule), str(rule.sentence)]
            if rule.leaf == previous_leaf:
                texts = [f"or {texts[0]}", ""]
            yield texts if rule.support is None else [write_amount(rule.support), *texts]
            previous_leaf = rule.leaf

    def _notes(self, max_rules: int | None) -> list[str]:
        return [*super()._notes(max_rules), *self._how_to_read]


def _paragraph(heading: list[str], sentence: Sentence, is_brief: bool) -> Iterator[str]:
    """Yield the lines of a leaf's conditions, and then those of its sentence."""
    yield from heading
    margin = INDENT if heading else ""
    for line in sentence.lines(_WIDTH - len(margin), is_brief=is_brief):
        yield margin + line
