"""A decision graph as rules, for a terminal, a notebook or a DataFrame."""

import html
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import overload

import pandas as pd

from pgmpy_local.graphs.conditions import Conditions, describe, texts
from pgmpy_local.graphs.notation import Notation

_MAX_SHOWN = 100


@dataclass(frozen=True)
class Rule:
    """When the parents meet `conditions`, the child has `distribution`.

    Attributes
    ----------
    conditions
        For each parent that matters here, the states that it may have.
    leaf
        The leaf's number. Rules with one leaf share their distribution.
    distribution
        The probability, or the degree of possibility, of each state of the child.
    support
        The rows, or their weight, that meet the conditions. None if no data was given.
    """

    conditions: Conditions
    leaf: int
    distribution: dict[Hashable, float]
    support: float | None = None


class Rules(Sequence[Rule]):
    """The rules of one node, leaf by leaf. Every parent configuration meets exactly one."""

    def __init__(
        self,
        rules: Sequence[Rule],
        *,
        title: str,
        notation: Notation,
        variable: Hashable,
        state_names: Mapping[Hashable, Sequence[Hashable]],
    ) -> None:
        self._rules = list(rules)
        self._title = title
        self._notation = notation
        self._variable = variable
        self._state_names = state_names

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> list[Rule]: ...
    def __getitem__(self, index: int | slice) -> Rule | list[Rule]:
        return self._rules[index]

    def __len__(self) -> int:
        return len(self._rules)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each rule: its leaf, condition, distribution and, if known, support."""
        symbol, states = self._notation.symbol, self._state_names[self._variable]
        headings = [f"{symbol}({self._variable}={state})" for state in states]
        frame = pd.DataFrame(
            [(r.leaf, self._condition(r), *r.distribution.values(), r.support) for r in self],
            columns=["leaf", "when", *headings, "support"],
        )
        return frame if self._has_support else frame.drop(columns="support")

    def to_string(self, max_rules: int | None = None) -> str:
        """Return the rules as aligned text: all of them, or the first `max_rules`."""
        rows = list(self._cells(max_rules))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([*map(str.rjust, numbers, widths), condition]) for *numbers, condition in rows
        ]
        return "\n".join([self._title, *lines, *self._remainder(max_rules)])

    def __repr__(self) -> str:
        return self.to_string(_MAX_SHOWN)

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            *numbers, condition = map(_escape, cells)
            left = f'<{tag} style="text-align: left">{condition}</{tag}>'
            return f"<tr>{''.join(f'<{tag}>{number}</{tag}>' for number in numbers)}{left}</tr>"

        header, *body = self._cells(_MAX_SHOWN)
        caption = _escape(" ".join([self._title, *self._remainder(_MAX_SHOWN)]))
        # The classes ask MathJax to leave the table alone.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f'<caption style="caption-side: top; text-align: left">{caption}</caption>'
            f"<thead>{row(header, 'th')}</thead>"
            f"<tbody>{''.join(row(cells, 'td') for cells in body)}</tbody></table>"
        )

    @property
    def _has_support(self) -> bool:
        return self[0].support is not None

    def _condition(self, rule: Rule) -> str:
        return describe(rule.conditions, self._state_names)

    def _cells(self, max_rules: int | None) -> Iterator[list[str]]:
        """Yield the header and each rule. Only a leaf's first rule shows its distribution."""
        states = texts(self._state_names[self._variable])
        yield [*states, *["rows"] * self._has_support, "when"]
        previous_leaf = None
        for rule in self[:max_rules]:
            support = [] if rule.support is None else [_format_support(rule.support)]
            if rule.leaf == previous_leaf:
                yield [*[""] * len(states), *support, f"or {self._condition(rule)}"]
            else:
                values = map(self._notation.format, rule.distribution.values())
                yield [*values, *support, self._condition(rule)]
            previous_leaf = rule.leaf

    def _remainder(self, max_rules: int | None) -> list[str]:
        if max_rules is None or len(self) <= max_rules:
            return []
        return [f"... and {len(self) - max_rules:,} more; to_string() and to_frame() show all."]


def _escape(content: str) -> str:
    """Escape HTML, and put each character that could start a formula in an element of its own.

    Not every notebook heeds MathJax's classes, but it seeks no formula across elements.
    """
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(content))


def _format_support(support: float) -> str:
    return f"{support:,.0f}" if support.is_integer() else f"{support:,.6g}"
