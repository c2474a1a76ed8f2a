"""One series' equation: its rows, its lags, and their slopes by least squares.

Nodes are numbered as in `unrolled_names`: step by step from the oldest lag, with the present last.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.granger.links import by_node
from pgmpy_local.granger.terms import Detrender, Terms
from pgmpy_local.linear.qr import QR, triangular_factor
from pgmpy_local.series.lagging import Series


class Lagged:
    """Each node of one step and its lags, on the rows that have them, without the terms.

    Attributes
    ----------
    series, n_lags, terms
    past, present
        A short column for each node. These have the same products as its values have.
    baseline
        What the terms give for each node.
    n_rows, df
        The number of those rows, and the degrees of freedom that the terms leave.
    """

    _latest: "tuple[Regressors, QR] | None" = None

    def __init__(self, series: Series, n_lags: int, terms: Terms) -> None:
        self.series = series
        self.n_lags = n_lags
        self.terms = terms
        detrend = self.detrender()
        values = self._values()
        self.baseline = detrend.baseline(values)
        self.n_rows = values.shape[1]
        self.df = self.n_rows - detrend.n_terms
        short_columns = triangular_factor(self._detrended(values, detrend)).T
        self.past, self.present = np.split(short_columns, [-len(series.data.names)])

    def factorised(self, regressors: "Regressors") -> QR:
        """Factorise their short columns. Equations in a row often have the same ones."""
        latest = self._latest
        if latest is None or latest[0].key != regressors.key:
            latest = self._latest = regressors, QR(regressors.columns(self.past))
        return latest[1]

    def detrender(self) -> Detrender:
        """Return what removes the terms from these rows."""
        return Detrender(self.terms, self.series, self.series.windows(self.n_lags))

    def long_columns(self) -> Floats:
        """Return what the terms leave of the nodes, of shape (n_nodes, n_rows)."""
        return self._detrended(self._values(), self.detrender())

    def _values(self) -> Floats:
        oldest_first = self.series.windows(self.n_lags)[::-1]
        return np.vstack([self.series.at(rows) for rows in oldest_first])

    def _detrended(self, values: Floats, detrend: Detrender) -> Floats:
        data = self.series.data
        detrended = detrend(values)
        for constant in data.constant_variables():
            detrended[constant :: len(data.names)] = 0  # Rounding must not pass for noise.
        return detrended


def lagged_by_effect(series: Series, whole: Lagged) -> list[Lagged]:
    """Return what each series is explained on: the `whole` rows, or if it is sparse its own."""
    by_effect = [whole] * len(whole.present)
    for _, rows in series.equations():
        if rows.effect is not None and rows.windows(whole.n_lags).size:
            by_effect[rows.effect] = Lagged(rows, whole.n_lags, whole.terms)
    return by_effect


@dataclass(frozen=True, eq=False)
class Regressors:
    """Some lags, of which each may count by its difference to another lag of its series.

    A series that is *in changes* acts only through such differences, so its level does not matter.

    Attributes
    ----------
    nodes
        The node of each regressor.
    bases
        The node that is taken from each, or -1 for none.
    """

    nodes: Ints
    bases: Ints

    @classmethod
    def of(cls, is_parent: Bools, in_changes: Bools) -> Self:
        """Take the marked lag nodes. A series in changes has its latest for the others' base."""
        nodes = is_parent.nonzero()[0]
        if not np.count_nonzero(in_changes):
            return cls(nodes, np.full(len(nodes), -1))
        series = nodes % len(in_changes)
        latest = np.full(len(in_changes), -1)
        np.maximum.at(latest, series, nodes)
        bases = np.where(in_changes, latest, -1)[series]
        return cls(nodes[nodes != bases], bases[nodes != bases])

    @property
    def key(self) -> bytes:
        """What is equal for the same regressors."""
        return self.nodes.tobytes() + self.bases.tobytes()

    def columns(self, past: Floats) -> Floats:
        """Make them from a column for each lag node."""
        columns = past[self.nodes]
        has_base = self.bases >= 0
        columns[has_base] -= past[self.bases[has_base]]
        return columns

    def by_node(self, slopes: Floats, n_nodes: int) -> Floats:
        """Restate slopes, which go along the first axis, as those of all lag nodes."""
        restated = np.zeros((n_nodes, *slopes.shape[1:]))
        restated[self.nodes] = slopes
        has_base = self.bases >= 0
        np.subtract.at(restated, self.bases[has_base], slopes[has_base])
        return restated


@dataclass(frozen=True, eq=False)
class Equation:
    """The regression of one series on some lags.

    Attributes
    ----------
    is_parent : array of shape (n_lag_nodes,)
    in_changes : array of shape (n_series,)
        The series whose level does not matter. If the effect is among them, it is a random walk.
    slopes : array of shape (n_lag_nodes,)
    """

    effect: int
    rows: Lagged
    is_parent: Bools
    in_changes: Bools
    slopes: Floats

    @classmethod
    def fit(
        cls, effect: int, rows: Lagged, is_parent: Bools, in_changes: Bools | None = None
    ) -> Self:
        """Estimate the slopes. By default every series is in levels."""
        n_series = len(rows.present)
        if in_changes is None:
            in_changes = np.zeros(n_series, dtype=bool)

        slopes = np.zeros(len(is_parent))
        if in_changes[effect]:  # A walk starts from where it last was.
            own_lags = effect + n_series * np.flatnonzero(is_parent[effect::n_series])
            slopes[own_lags[-1]] = 1
        regressors = Regressors.of(is_parent, in_changes)
        target = rows.present[effect] - slopes @ rows.past
        found = rows.factorised(regressors).slopes(target)
        slopes += regressors.by_node(found, len(slopes))
        return cls(effect, rows, is_parent, in_changes, slopes)

    def on(self, rows: Lagged) -> Self:
        """Fit the same lags on other rows, which may have other terms and further lags."""
        if rows is self.rows:
            return self
        return self.fit(self.effect, rows, self.parents_among(rows), self.in_changes)

    def parents_among(self, rows: Lagged) -> Bools:
        """Mark the parents among the lag nodes of rows that may have further lags."""
        return np.pad(self.is_parent, (len(rows.past) - len(self.is_parent), 0))

    @cached_property
    def regressors(self) -> Regressors:
        """What the slopes were estimated for."""
        return Regressors.of(self.is_parent, self.in_changes)

    @property
    def df(self) -> int:
        """The residuals' degrees of freedom."""
        return max(1, self.rows.df - len(self.regressors.nodes))

    @property
    def squares(self) -> float:
        """The sum of the residuals' squares."""
        residuals = self.rows.present[self.effect] - self.slopes @ self.rows.past
        return float(residuals @ residuals)


def fit_equations(by_effect: Sequence[Lagged], has_lag: Bools) -> list[Equation]:
    """Fit each series in levels, on its own rows and the lags that `has_lag` marks."""
    is_parent = by_node(has_lag)
    return [Equation.fit(effect, rows, is_parent[effect]) for effect, rows in enumerate(by_effect)]


def by_rows(equations: Sequence[Equation]) -> dict[Lagged, list[int]]:
    """Return the effects that share their rows and terms."""
    effects: dict[Lagged, list[int]] = {}
    for equation in equations:
        effects.setdefault(equation.rows, []).append(equation.effect)
    return effects


def regress(columns: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Return the slopes and the residual."""
    if not len(columns):
        return np.empty(0), target
    slopes = QR(columns).slopes(target)
    return slopes, target - slopes @ columns
