"""From a test for each pair of series to the links between them, and their graphs.

Many pairs are tested at once, so the p-values are adjusted, by default as in Benjamini and
Hochberg, "Controlling the false discovery rate" (1995). The *summary graph* has a node for each
series, and may have cycles. The *unrolled* graph has a node for each series and step, and has none.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import networkx as nx
import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import quoted
from pgmpy_local.series.lagging import Series
from pgmpy_local.structure import Constraints

Method = Literal["conditional", "pairwise", "stepwise"]
Map = Callable[[Callable[[int], Any], int], list[Any]]
"""Runs a job for each effect, as `map_nodes` does."""

Correction = Literal["fdr_bh", "fdr_by", "holm", "bonferroni"]


_RARE = 5  # Events.


@dataclass(frozen=True, eq=False)
class Pairs:
    """Which series may drive which, and which must, as matrices by effect and cause."""

    allowed: Bools
    required: Bools

    @classmethod
    def of(cls, constraints: Constraints) -> "Pairs":
        """Read the constraints. Required pairs are allowed too."""
        allowed, required = np.zeros((2, *[len(constraints.required)] * 2), dtype=bool)
        for effect, causes in enumerate(constraints.required):
            required[effect, list(causes)] = allowed[effect, constraints.candidates(effect)] = True
        return cls(allowed | required, required)

    def among(self, owners: Ints) -> "Pairs":
        """Return the pairs of variables, given their series. Those of one require each other."""
        are_kin = (owners[:, None] == owners) & ~np.eye(len(owners), dtype=bool)
        return Pairs(
            *(own[np.ix_(owners, owners)] | are_kin for own in (self.allowed, self.required))
        )

    def order(self, names: Sequence[Hashable]) -> Ints:
        """Order the series by what is known of which drives which, and otherwise by their names."""
        leads = (self.allowed & ~self.allowed.T) | (self.required & ~self.required.T)
        groups = nx.condensation(nx.DiGraph(leads.T))
        members = {
            group: sorted((str(names[series]), series) for series in own)
            for group, own in groups.nodes(data="members")
        }
        ordered = nx.lexicographical_topological_sort(groups, key=members.get)
        return np.array([series for group in ordered for _, series in members[group]])


def pooled(tests: Floats, owners: Ints, n_series: int) -> Floats:
    """Give each pair of series the best test among its variables', with Bonferroni's correction.

    A series that has no variable gets NaN.
    """
    effects, causes = np.indices(tests.shape[:2]).reshape(2, -1)
    pairs, flat = owners[effects] * n_series + owners[causes], tests.reshape(len(effects), -1)
    by_p_value = flat[:, -1].argsort(kind="stable")
    found, firsts, sizes = np.unique(pairs[by_p_value], return_index=True, return_counts=True)
    result = np.full((n_series**2, flat.shape[1]), np.nan)
    result[found] = flat[by_p_value[firsts]]
    result[found, -1] = np.minimum(result[found, -1] * sizes, 1)
    return result.reshape(n_series, n_series, -1)


def tabulate(
    tests: Floats,
    wanted: Bools,
    names: Sequence[Hashable],
    labels: list[str],
    correction: Correction | None,
) -> pd.DataFrame:
    """Return a row for each wanted pair that has a test, indexed by the positions of its series.

    The `labels` are those of the two series, and then of all that a test holds before its p-value.
    """
    from statsmodels.stats.multitest import multipletests  # Slow to import.

    firsts, seconds = np.nonzero((wanted & ~np.isnan(tests[..., -1])).T)
    *others, p_values = tests[seconds, firsts].T
    adjusted = (
        multipletests(p_values, method=correction)[1] if correction and len(firsts) else p_values
    )
    series = pd.Series(list(names)).array
    columns = dict(zip(labels, [series[firsts], series[seconds], *others], strict=True))
    columns |= {"p_value": p_values, "adjusted_p_value": adjusted}
    return pd.DataFrame(columns, firsts * len(names) + seconds)


def least_p_values(series: Series, n_lags: int) -> Floats:
    """Return by effect and cause the chance that their rare events would meet by luck alone.

    Two alarms that each ring once fit perfectly if one follows the other, which among so many steps
    has a chance of one in so many for each lag. Series that vary more often get 0.
    """
    values = series.data.values
    # A value that nearly all rows have is their median.
    n_events = (values != np.median(values, axis=1, keepdims=True)).sum(axis=1)
    most, fewest = np.maximum.outer(n_events, n_events), np.minimum.outer(n_events, n_events)
    return np.minimum(n_lags * (most / values.shape[1]) ** fewest, 1) * (fewest <= _RARE)


def node_names(series: Sequence[Hashable], n_lags: int, horizon: int) -> list[str]:
    """Return the nodes step by step, from the oldest lag to the last step ahead.

    >>> node_names(["x"], n_lags=2, horizon=2)
    ['x_lag2', 'x_lag1', 'x', 'x_lead1']
    """
    suffixes = [f"_lag{lag}" for lag in range(n_lags, 0, -1)]
    suffixes += ["", *(f"_lead{lead}" for lead in range(1, horizon))]
    nodes = pd.Index([f"{name}{suffix}" for suffix in suffixes for name in series])
    if nodes.has_duplicates:
        raise ValueError(
            f"Two nodes would be named {quoted(nodes[nodes.duplicated()])}, since lags and leads "
            "are named after their series. Rename that column."
        )
    return nodes.tolist()


def step_by_step(order: Ints, n_steps: int) -> Ints:
    """Return the nodes of so many steps, with those of each in an order of the series."""
    return np.add.outer(len(order) * np.arange(n_steps), order).ravel()


def by_node(has_term: Bools) -> Bools:
    """Turn marks by effect, cause and lag less one into marks by effect and lag node."""
    return has_term[:, :, ::-1].swapaxes(1, 2).reshape(len(has_term), -1)


def lag_parents(has_term: Bools) -> list[Parents]:
    """Return the parents that these marks give each node of one step and its lags."""
    terms = by_node(has_term)
    return [()] * terms.shape[1] + [tuple(np.flatnonzero(row).tolist()) for row in terms]
