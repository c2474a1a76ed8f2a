"""Directing arcs by Granger's test.

A regression finds that two variables are related, but not which drives the other. If the rows are
in time order, the arc can point from the variable whose past says more about the other's present.
See Santana, Francês and Costa, "Algorithm for graphical Bayesian modeling based on multiple
regressions", section 3.3.
"""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import networkx as nx
import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local._warn import warn
from pgmpy_local.data import Dataset, quoted
from pgmpy_local.data.standardising import standardised
from pgmpy_local.regression.design import Coding
from pgmpy_local.regression.gram import Gram
from pgmpy_local.series.lagging import Series
from pgmpy_local.structure import Constraints

_SERIAL_LEVEL = 0.01
_HIGH_AUTOCORRELATION = 0.9


class Directions(NamedTuple):
    """F and p of the classical pairwise test, by cause and effect."""

    statistics: Floats
    p_values: Floats


def granger_tests(series: Series, n_lags: int, coding: Coding) -> Directions:
    """Test every variable's past for every other.

    Rows without serial dependence are refused, since the tests would be coin tosses.
    """
    series.require_rows(n_lags, 2 * n_lags + 2)
    n_variables = len(series.data.names)
    by_series = np.arange((n_lags + 1) * n_variables).reshape(-1, n_variables).T
    lagged = series.lagged(n_lags).select(by_series.ravel().tolist())
    gram = Gram.of(lagged, coding).joined([1, n_lags] * n_variables)
    pasts = 2 * np.arange(n_variables) + 1
    statistics, p_values = np.empty((2, n_variables, n_variables))
    strongest = 1.0
    for effect, past in enumerate(pasts.tolist()):
        tests = gram.f_tests(past - 1, (past,), pasts)
        statistics[:, effect], p_values[:, effect] = tests.statistic, tests.p_value
        strongest = min(strongest, gram.f_tests(past - 1, (), pasts).p_value.min())
    if strongest * n_variables**2 > _SERIAL_LEVEL:
        raise ValueError(
            "The rows show no serial dependence, so orientation='granger' would direct arcs by "
            "chance. Use it only for rows in time order; otherwise leave orientation at 'order'."
        )
    return Directions(statistics, p_values)


def warn_if_persistent(data: Dataset) -> None:
    """Warn if rows in time order follow trends, between which regressions are spurious."""
    is_persistent = np.zeros(len(data.names), dtype=bool)
    for variable, gaps in enumerate(data.is_missing):
        changes = np.diff(scores := standardised(data.values_of(variable)[~gaps]))
        is_persistent[variable] = (
            changes @ changes < 2 * (1 - _HIGH_AUTOCORRELATION) * scores @ scores
        )
    if is_persistent.sum() > 1:
        warn(
            f"The columns {quoted(compress(data.names, is_persistent))} change slowly from row to "
            "row, so regressions will link them even if they are unrelated. Use their differences, "
            "or GrangerSearch."
        )


def orient(
    pairs: Iterable[tuple[int, int]], directions: Directions, constraints: Constraints
) -> list[int]:
    """Return an order in which the pairs point the way of their stronger test, where they can.

    The clearest pairs go first. One that would close a cycle is left to point the other way.
    """

    def evidence(arc: tuple[int, int]) -> tuple[float, float]:
        # F decides where p has run out of digits.
        return -directions.p_values[arc], directions.statistics[arc]

    graph, arcs = constraints.precedence(), []
    for a, b in pairs:
        if options := [arc for arc in ((a, b), (b, a)) if constraints.allows(*arc)]:
            arcs.append(max(options, key=evidence))
    for cause, effect in sorted(arcs, key=evidence, reverse=True):
        if not nx.has_path(graph, effect, cause):
            graph.add_edge(cause, effect)
    return list(nx.lexicographical_topological_sort(graph))
