"""From a test for each pair of series to the links between them, and their graphs.

The *summary graph* has a node for each series, and may have cycles. The *unrolled* graph has a node
for each series and step, and has none. Arrays over pairs have the effect first. `has_lag` has the
shape (n_effects, n_causes, n_lags), with lag 1 first, and marks the lags in each equation.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import networkx as nx
import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import quoted
from pgmpy_local.structure import Constraints

Method = Literal["conditional", "pairwise", "stepwise"]
Correction = Literal["fdr_bh", "fdr_by", "holm", "bonferroni"]

MapEffects = Callable[[Callable[[int], Any], int], list[Any]]
"""Runs a job for each of so many effects, as `map_nodes` does."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """Which series may drive which, and which must, each of shape (n_effects, n_causes)."""

    allowed: Bools
    required: Bools

    @classmethod
    def of(cls, constraints: Constraints) -> Self:
        """Read the constraints. Required pairs are allowed too."""
        n_series = len(constraints.required)
        allowed = np.zeros((n_series, n_series), dtype=bool)
        required = np.zeros_like(allowed)
        for effect, causes in enumerate(constraints.required):
            allowed[effect, constraints.candidates(effect)] = True
            required[effect, list(causes)] = True
        return cls(allowed | required, required)

    def among(self, owners: Ints) -> "Pairs":
        """Return the pairs of variables, given their series. Those of one require each other."""
        by_variable = np.ix_(owners, owners)
        share_a_series = (owners[:, None] == owners) & ~np.eye(len(owners), dtype=bool)
        allowed = self.allowed[by_variable] | share_a_series
        required = self.required[by_variable] | share_a_series
        return Pairs(allowed, required)

    def order(self, names: Sequence[Hashable]) -> Ints:
        """Order the series by what is known of which drives which, and otherwise by their names."""
        is_one_way = (self.allowed & ~self.allowed.T) | (self.required & ~self.required.T)
        if not is_one_way.any():
            return np.array(sorted(range(len(names)), key=lambda series: str(names[series])))
        # Series that form a cycle stay together.
        groups = nx.condensation(nx.DiGraph(is_one_way.T))
        members = {
            group: sorted((str(names[series]), series) for series in own)
            for group, own in groups.nodes(data="members")
        }
        ordered = nx.lexicographical_topological_sort(groups, key=members.get)
        return np.array([series for group in ordered for _, series in members[group]])


class PairTests(NamedTuple):
    """A test for each pair of variables, or NaN.

    Attributes
    ----------
    figures : array of shape (n_effects, n_causes, 4)
        The statistic, its two degrees of freedom, and the p-value.
    n_rows : array of shape (n_effects, n_causes)
    """

    figures: Floats
    n_rows: Floats

    @classmethod
    def empty(cls, n_variables: int) -> Self:
        """Return no test for any pair."""
        shape = n_variables, n_variables
        return cls(np.full((*shape, 4), np.nan), np.full(shape, np.nan))

    @property
    def p_values(self) -> Floats:
        """A view of the last of the figures."""
        return self.figures[..., -1]


def pooled(tests: Floats, owners: Ints, n_series: int) -> Floats:
    """Give each pair of series the best test among its variables', with Bonferroni's correction.

    The last axis holds the figures of a test, and ends in its p-value. A series that has no
    variable gets NaN.
    """
    pairs = np.add.outer(owners * n_series, owners).ravel()
    tests = tests.reshape(len(pairs), -1)
    by_p_value = tests[:, -1].argsort(kind="stable")
    found, best, n_tests = np.unique(pairs[by_p_value], return_index=True, return_counts=True)

    result = np.full((n_series**2, tests.shape[1]), np.nan)
    result[found] = tests[by_p_value[best]]
    result[found, -1] = np.minimum(result[found, -1] * n_tests, 1)
    return result.reshape(n_series, n_series, -1)


class PairTable(NamedTuple):
    """A row for each pair of series that has a test, with its effect, its cause and more."""

    effects: Ints
    causes: Ints
    columns: dict[str, Any]

    @classmethod
    def of(
        cls, tests: Floats, wanted: Bools, labels: list[str], correction: Correction | None
    ) -> Self:
        """Take the wanted pairs. The `labels` are those of a test's figures before its p-value."""
        from statsmodels.stats.multitest import multipletests  # Slow to import.

        causes, effects = np.nonzero((wanted & ~np.isnan(tests[..., -1])).T)
        *figures, p_values = tests[effects, causes].T.copy()
        adjusted = p_values.copy()
        if correction and len(p_values):
            adjusted = multipletests(p_values, method=correction)[1]
        columns = dict(zip(labels, figures, strict=True))
        return cls(effects, causes, columns | {"p_value": p_values, "adjusted_p_value": adjusted})

    @property
    def pairs(self) -> tuple[Ints, Ints]:
        """Where the rows are in an array over pairs."""
        return self.effects, self.causes

    def frame(self, names: Sequence[Hashable], cause: str, effect: str) -> pd.DataFrame:
        """Return the columns, after two with these labels for the names of the series."""
        series = pd.Series(list(names)).array
        named = {cause: series.take(self.causes), effect: series.take(self.effects)}
        return pd.DataFrame(named | self.columns, copy=False)


def unrolled_names(series: Sequence[Hashable], n_lags: int, horizon: int) -> list[str]:
    """Return the nodes step by step, from the oldest lag to the last step ahead.

    >>> unrolled_names(["x"], n_lags=2, horizon=2)
    ['x_lag2', 'x_lag1', 'x', 'x_lead1']
    """
    suffixes = [f"_lag{lag}" for lag in range(n_lags, 0, -1)]
    suffixes += ["", *(f"_lead{lead}" for lead in range(1, horizon))]
    nodes = [f"{name}{suffix}" for suffix in suffixes for name in series]
    if repeated := [node for node, count in Counter(nodes).items() if count > 1]:
        raise ValueError(
            f"Two nodes would be named {quoted(repeated)}, since lags and leads are named after "
            "their series. Rename that column."
        )
    return nodes


def step_by_step(order: Ints, n_steps: int) -> Ints:
    """Return the nodes of so many steps, with those of each in an order of the series."""
    return np.add.outer(len(order) * np.arange(n_steps), order).ravel()


def by_node(has_lag: Bools) -> Bools:
    """Return the marks in the order of `unrolled_names`, of shape (n_effects, n_lag_nodes)."""
    return has_lag[:, :, ::-1].swapaxes(1, 2).reshape(len(has_lag), -1)


def lag_parents(has_lag: Bools) -> list[Parents]:
    """Return the parents that these marks give each node of one step and its lags."""
    is_parent = by_node(has_lag)
    lag_nodes: list[Parents] = [()] * is_parent.shape[1]
    return lag_nodes + [tuple(np.flatnonzero(row).tolist()) for row in is_parent]
