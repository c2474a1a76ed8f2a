"""A decision graph as rules, for a terminal, a notebook or a DataFrame."""

import html
import math
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple, overload

import pandas as pd

from pgmpy_local.graphs.conditions import Conditions, Wording, describe, texts

_MAX_SHOWN = 100


class Notation(NamedTuple):
    """The table's symbol, what stands between the child and its parents, and a value's text."""

    symbol: str
    given: str
    format: Callable[[float], str]


def _format_probability(probability: float) -> str:
    """Write three decimals, but never show the merely unlikely as impossible.

    >>> [_format_probability(p) for p in (0.25, 0.0, 0.00004)]
    ['0.250', '0.000', '4e-05']
    """
    return f"{probability:.0e}" if 0 < probability < 0.0005 else f"{probability:.3f}"


def _format_degree(degree: float) -> str:
    """Write three significant digits, since learned degrees are all small.

    >>> [_format_degree(degree) for degree in (1.0, 0.0, 1 / 435)]
    ['1.00', '0', '0.00230']
    """
    return f"{degree:#.3g}" if degree else "0"


PROBABILITY = Notation("P", " | ", _format_probability)
POSSIBILITY = Notation("Poss", ", ", _format_degree)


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
    """The rules of one node, leaf by leaf. Every parent configuration meets exactly one.

    With `top` or `min_support`, it holds only the selected rules, and prints what was left out.
    """

    def __init__(
        self,
        rules: Sequence[Rule],
        *,
        title: str,
        notation: Notation,
        variable: Hashable,
        states: Sequence[Hashable],
        wordings: Mapping[Hashable, Wording],
        top: int | None = None,
        min_support: float | None = None,
    ) -> None:
        self._title = title
        self._notation = notation
        self._variable = variable
        self._states = states
        self._wordings = wordings
        self._has_support = rules[0].support is not None
        self._is_selection = top is not None or min_support is not None
        if top is not None:
            rules = sorted(rules, key=lambda rule: -(rule.support or 0))
        self._rules: list[Rule] = []
        self._left_out: list[float] = []
        for rule in rules:
            if len(self._rules) != top and (rule.support or 0) >= (min_support or 0):
                self._rules.append(rule)
            else:
                self._left_out.append(rule.support or 0)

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
        headings = [f"{self._notation.symbol}({self._variable}={state})" for state in self._states]
        frame = pd.DataFrame(
            [(r.leaf, self._condition(r), *r.distribution.values(), r.support) for r in self],
            columns=["leaf", "when", *headings, "support"],
        )
        if not self:  # There are no values to tell the types from.
            frame = frame.astype(float).astype({"leaf": int, "when": str})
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

    def _condition(self, rule: Rule) -> str:
        return describe(rule.conditions, self._wordings)

    def _cells(self, max_rules: int | None) -> Iterator[list[str]]:
        """Yield the header and each rule. In a whole list, a leaf shows its distribution once."""
        states = texts(self._states)
        yield [*states, *["rows"] * self._has_support, "when"]
        previous_leaf = None
        for rule in self[:max_rules]:
            support = [] if rule.support is None else [format_support(rule.support)]
            if rule.leaf == previous_leaf and not self._is_selection:
                yield [*[""] * len(states), *support, f"or {self._condition(rule)}"]
            else:
                values = map(self._notation.format, rule.distribution.values())
                yield [*values, *support, self._condition(rule)]
            previous_leaf = rule.leaf

    def _remainder(self, max_rules: int | None) -> list[str]:
        notes = []
        if max_rules is not None and len(self) > max_rules:
            notes.append(
                f"... and {len(self) - max_rules:,} more; to_string() and to_frame() show all."
            )
        if n_rules := len(self._left_out):
            rows = format_support(math.fsum(self._left_out))
            notes.append(
                f"Left out: {n_rules:,} {'rule' if n_rules == 1 else 'rules'} "
                f"with {rows} {'row' if rows == '1' else 'rows'}."
            )
        return notes


def check_selection(top: int | None, min_support: float | None, *, has_data: bool) -> None:
    """Refuse options that cannot select rules."""
    if top is not None and (isinstance(top, bool) or not isinstance(top, Integral) or top < 1):
        raise ValueError(f"top must be a whole number of rules, 1 or more, not {top!r}.")
    is_number = isinstance(min_support, Real) and not isinstance(min_support, bool)
    if min_support is not None and not (is_number and min_support >= 0):
        raise ValueError(f"min_support must be a number of rows, 0 or more, not {min_support!r}.")
    for option, value in ("top", top), ("min_support", min_support):
        if value is not None and not has_data:
            raise ValueError(
                f"{option} selects rules by their rows, so it needs data: "
                f"rules(data, {option}={value})."
            )


def _escape(content: str) -> str:
    """Escape HTML, and put each character that could start a formula in an element of its own.

    Not every notebook heeds MathJax's classes, but it seeks no formula across elements.
    """
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(content))


def format_support(support: float) -> str:
    """Write a number of rows, or their weight."""
    return f"{support:,.0f}" if support.is_integer() else f"{support:,.6g}"
