"""Directing arcs by Granger's test.

A regression finds that two variables are related, but not which drives the other. If the rows are
in time order, the arc can point from the variable whose past says more about the other's present.
See Santana, Francês and Costa, "Algorithm for graphical Bayesian modeling based on multiple
regressions", section 3.3.
"""

from collections.abc import Iterable
from typing import NamedTuple

import networkx as nx
import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.linear.design import Coding
from pgmpy_local.linear.gram import Gram
from pgmpy_local.linear.limits import DIAGNOSTIC_LEVEL
from pgmpy_local.series.lagging import Series
from pgmpy_local.structure import Constraints


class Directions(NamedTuple):
    """F and p of the classical pairwise test, each of shape (n_causes, n_effects)."""

    statistics: Floats
    p_values: Floats


def granger_tests(series: Series, n_lags: int, coding: Coding) -> Directions:
    """Test every variable's past for every other.

    Rows without serial dependence are refused, since the tests would be coin tosses.
    """
    series.require_rows(n_lags, 2 * n_lags + 2)
    n_variables = len(series.data.names)

    # In the Gram matrix, each variable's present is followed by its whole past as one block.
    by_variable = np.arange((n_lags + 1) * n_variables).reshape(-1, n_variables).T
    lagged = series.lagged(n_lags).select(by_variable.ravel().tolist())
    gram = Gram.of(lagged, coding).joined([1, n_lags] * n_variables)
    pasts = 2 * np.arange(n_variables) + 1

    shape = n_variables, n_variables
    directions = Directions(np.empty(shape), np.empty(shape))
    least_p_value = 1.0
    for effect in range(n_variables):
        present = 2 * effect
        tests = gram.f_tests(present, (present + 1,), pasts)
        directions.statistics[:, effect] = tests.statistic
        directions.p_values[:, effect] = tests.p_value
        least_p_value = min(least_p_value, gram.f_tests(present, (), pasts).p_value.min())

    if least_p_value > DIAGNOSTIC_LEVEL / n_variables**2:
        raise ValueError(
            "The rows show no serial dependence, so orientation='granger' would direct arcs by "
            "chance. Use it only for rows in time order; otherwise leave orientation at 'order'."
        )
    return directions


def orient(
    pairs: Iterable[tuple[int, int]], directions: Directions, constraints: Constraints
) -> list[int]:
    """Return an order in which the pairs point the way of their stronger test, where they can.

    The clearest pairs go first. One that would close a cycle is left to point the other way.
    """

    def evidence(arc: tuple[int, int]) -> tuple[float, float]:
        # F decides where p has run out of digits.
        return -directions.p_values[arc], directions.statistics[arc]

    arcs = []
    for a, b in pairs:
        allowed = [arc for arc in ((a, b), (b, a)) if constraints.allows(*arc)]
        if allowed:
            arcs.append(max(allowed, key=evidence))

    graph = constraints.precedence()
    for cause, effect in sorted(arcs, key=evidence, reverse=True):
        if not nx.has_path(graph, effect, cause):
            graph.add_edge(cause, effect)
    return list(nx.lexicographical_topological_sort(graph))
