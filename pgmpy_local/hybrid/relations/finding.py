"""Find a table's relations, and turn them into formulas and bounds."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import networkx as nx
import numpy as np

from pgmpy_local._typing import Floats, Parents
from pgmpy_local.data import Schema
from pgmpy_local.hybrid.relations.dummies import find_groups
from pgmpy_local.hybrid.relations.equations import Equation, propose_equations
from pgmpy_local.hybrid.relations.formulas import Solution, confirmed, solutions_of
from pgmpy_local.hybrid.relations.inequalities import Inequality, Ranges, room_for
from pgmpy_local.hybrid.relations.orders import find_orders
from pgmpy_local.hybrid.relations.rows import Rows
from pgmpy_local.model.hybrid import Axis, Bound, Formula
from pgmpy_local.model.hybrid.allowed import PRECISE, Allowed
from pgmpy_local.structure.constraints import Constraints


class Relations:
    """What all rows of a table keep, as far as the constraints let a network keep it too.

    Attributes
    ----------
    formulas
        By child, its parents and its formula.
    precedences
        The pairs of an earlier and a later variable that the order must keep.
    """

    def __init__(self, rows: Rows, constraints: Constraints) -> None:
        self.formulas: dict[int, tuple[Parents, Formula]] = {}
        self.precedences: list[tuple[int, int]] = []
        self._rows = rows
        self._constraints = constraints
        self._ranges = Ranges(rows)
        self._inequalities: list[Inequality] = []
        self._is_order = np.zeros((len(rows.axes),) * 2, dtype=bool)  # Indexed [lesser, greater].

    def bounds(self, child: int, along: Constraints) -> list[Bound]:
        """Return a node's bounds in the final order. Their terms name variables, not places."""
        if child in self.formulas:
            return []
        family = {child, *along.required[child]}
        bounds = []
        for whole in [*self._inequalities, *self._orders_of(child, along)]:
            if child not in whole.factors:
                continue
            earlier = [other for other in whole.factors if along.allows(other, child)]
            members = {child, *earlier}
            if len(family | members) - 1 > along.max_indegree:
                members &= family
            part = whole.among(members, self._ranges)
            if part.is_idle(self._ranges):
                continue
            # Rows that lack one of the later variables have had no say so far.
            has_new_rows = self._rows.has_gaps[list(whole.factors.keys() - members)].any()
            if not has_new_rows or part.is_kept(self._rows):
                family |= members
                bounds.append(part.bound_on(child))
        return _tightest(bounds)

    def add_equation(self, equation: Equation) -> None:
        """Make a formula of an equation that all rows keep, for the best child that can have it."""
        if self.formulas.keys() >= set(equation.members):
            return
        solutions = solutions_of(equation, self._rows)
        solution = next(filter(self._is_allowed, solutions), None)
        formula = solution and confirmed(solution, self._rows)
        if solution and formula:
            self.formulas[solution.child] = solution.parents, formula
            for parent in solution.parents:
                self._put_before(parent, solution.child)

    def add_inequalities(self, groups: Iterable[Parents]) -> None:
        """Add the room for each formula, and that at most one dummy of each group is set."""
        found = [
            Inequality({dummy: 1.0 for dummy in group if dummy not in self.formulas}, 1.0)
            for group in groups
        ]
        for child, (parents, formula) in self.formulas.items():
            found += room_for(Solution(child, parents, formula), self._rows, self._ranges)
        for inequality in found:
            if not inequality.is_idle(self._ranges):
                self._inequalities.append(inequality)
                self._put_formulas_first(list(inequality.factors))

    def add_orders(self) -> None:
        """Add the orders. What one of two states implies is left to splits."""
        copies = {
            child
            for child, (_, formula) in self.formulas.items()
            if formula.factors == (1,) and not formula.constant
        }
        variables = [
            variable
            for variable in self._rows.variables.tolist()
            if len(self._rows.axes[variable].points) != 2 and variable not in copies
        ]
        self._is_order = find_orders(self._rows, np.array(variables, np.intp))
        for pair in np.argwhere(self._is_order).tolist():
            self._put_formulas_first(pair)

    def _orders_of(self, child: int, along: Constraints) -> Iterator[Inequality]:
        """Yield a node's orders, but for those that pass through one of its earlier variables."""
        for sign, is_beyond in (1.0, self._is_order), (-1.0, self._is_order.T):
            others = np.flatnonzero(is_beyond[child]).tolist()
            earlier = [other for other in others if along.allows(other, child)]
            is_implied = np.logical_or.reduce(is_beyond[earlier])
            for other in others:
                if not is_implied[other]:
                    order = Inequality({child: sign, other: -sign}, 0.0)
                    yield order.tightened(self._rows) if other in earlier else order

    def _is_allowed(self, solution: Solution) -> bool:
        """Say whether a child is still free, and may have these parents and no others."""
        child, parents, _ = solution
        constraints = self._constraints
        return (
            child not in self.formulas
            and len(parents) <= constraints.max_indegree
            and set(constraints.required[child]) <= set(parents)
            and all(constraints.allows(parent, child) for parent in parents)
            and nx.descendants(self._precedence, child).isdisjoint(parents)
        )

    def _put_formulas_first(self, members: Sequence[int]) -> None:
        """Leave it to the other members to keep an inequality, as a formula takes no bounds."""
        free = [member for member in members if member not in self.formulas]
        for child in sorted(self.formulas.keys() & members):
            ancestors = nx.ancestors(self._precedence, child)
            for member in free:
                if member not in ancestors and self._constraints.allows(child, member):
                    self._put_before(child, member)

    def _put_before(self, earlier: int, later: int) -> None:
        self.precedences.append((earlier, later))
        self._precedence.add_edge(earlier, later)

    @cached_property
    def _precedence(self) -> nx.DiGraph:
        return self._constraints.precedence()


def find_relations(
    numbers: Floats,
    weights: Floats | None,
    axes: Sequence[Axis],
    schema: Schema,
    constraints: Constraints,
    allowed: Allowed = PRECISE,
) -> Relations:
    """Find what all rows keep, in `numbers` of shape (n_variables, n_rows) with NaN for gaps."""
    rows = Rows(numbers, weights, axes, allowed)
    relations = Relations(rows, constraints)
    # A gap, an overflow or a division by zero gives NaN or infinity, which fails every check.
    with np.errstate(all="ignore"):
        groups = find_groups(rows)
        exactly_one = [Equation(group, (1.0,) * len(group)) for group in groups]
        for equation in [*exactly_one, *propose_equations(rows)]:
            relations.add_equation(equation)
        relations.add_inequalities(groups)
        relations.add_orders()
    return relations


def _tightest(bounds: Iterable[Bound]) -> list[Bound]:
    """Of the bounds that differ only in their constants, keep the one that decides."""
    loosest_first = sorted(bounds, key=lambda bound: bound.constant * (-1) ** bound.is_upper)
    return list({(bound.is_upper, bound.terms): bound for bound in loosest_first}.values())
