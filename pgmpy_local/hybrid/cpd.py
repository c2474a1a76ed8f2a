"""One node of a hybrid network, with labels."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._typing import Floats
from pgmpy_local.data import Schema, label_index, quoted, to_pandas
from pgmpy_local.graphs import Rules
from pgmpy_local.graphs.labels import Labels, labelled
from pgmpy_local.graphs.support import optional_support
from pgmpy_local.hybrid.reading import size
from pgmpy_local.hybrid.reading.graph import HybridGraph
from pgmpy_local.hybrid.reading.rules import HybridRules
from pgmpy_local.inference.hybrid.forward import random_shares
from pgmpy_local.inference.hybrid.truncation import Given, Truncated
from pgmpy_local.model.hybrid import Axis, Formula, Law
from pgmpy_local.model.hybrid.allowed import Allowed
from pgmpy_local.model.hybrid.network import numbers_of, table_of


class HybridCPD:
    """A node's distribution given its parents. It never changes, so an update makes a new one.

    Attributes
    ----------
    variable, evidence, variables
        The node, its parents, and both together, as in pgmpy's CPDs.
    schema, axes
        How those columns are read, and the scale of each.
    law
        The distribution itself.
    """

    def __init__(self, schema: Schema, axes: Sequence[Axis], law: Law) -> None:
        self.schema = schema
        self.axes = list(axes)
        self.law = law

    @property
    def variables(self) -> list[Hashable]:
        return list(self.schema.names)

    @property
    def variable(self) -> Hashable:
        return self.schema.names[0]

    @property
    def evidence(self) -> list[Hashable]:
        return self.schema.names[1:]

    @property
    def n_leaves(self) -> int:
        """The number of leaves. A formula has one."""
        return size.n_leaves(self.law)

    @property
    def n_parameters(self) -> int:
        """The free parameters: intercepts, spreads, slopes, and the bends of scale and noise.

        What several leaves share counts once. Cuts, bounds and exact formulas do not count.
        """
        return size.n_parameters(self.law)

    def rules(
        self,
        data: pd.DataFrame | None = None,
        *,
        top: int | None = None,
        min_support: float | None = None,
        sample_weight: ArrayLike | None = None,
        missing_values: Collection[Hashable] | None = None,
    ) -> Rules | HybridRules:
        """Return the node as rules in the columns' own units. Every row meets exactly one.

        A number's rule gives its median, and how far two rows in three lie from that. Ordered
        states get their mean, and other states their odds. A node whose leaves are all plain
        distributions is a table, as a `DecisionGraphCPD` is.

        An equation with "=" is exact, up to its digits, in the range of the parents that was
        learned from. Beyond that range a parent's effect stays level. Where a scale is curved, the
        rule says "is about", and gives the line near the leaf's typical row: the row in which all
        its terms vanish. A term is left out if it is under both a twentieth of the noise and the
        standard error of its leaf's mean.

        Parameters
        ----------
        data, top, min_support, sample_weight, missing_values
            As in `DecisionGraphCPD.rules`.
        """
        graph = HybridGraph(self.schema, self.axes, self.law)
        support = optional_support(data, self.schema, graph.family, sample_weight, missing_values)
        return graph.rules(support, top, min_support)

    def to_dot(self, *, labels: Labels | None = None) -> str:
        """Return the decision diagram in Graphviz's DOT language. `labels` is as in `plot`."""
        return HybridGraph(labelled(self.schema, labels), self.axes, self.law).to_dot()

    def __str__(self) -> str:
        return str(self.rules())

    def predict_proba(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return each row's probability of each state. `X` needs every parent, without gaps."""
        states = self.schema.states[0]
        if not states:
            raise ValueError(
                f"Node {self.variable!r} is continuous, so it has no states to give probabilities "
                "of. Use pgmpy_local.predict_quantiles on the network."
            )
        X = to_pandas(X)
        given, *_ = self._given(X, with_own=False)
        logs = [given.log_chances(np.full(len(X), point)) for point in self.law.axis.points]
        return pd.DataFrame(np.exp(logs).T, X.index, label_index(states, self.variable))

    def log_likelihood(self, X: pd.DataFrame, y: ArrayLike | None = None) -> pd.Series:
        """Return the log probability or density of each row's cell, given its parents in `X`.

        The cells are `y`, in the order of the rows, or else the node's column in `X`. One that
        is a set or a range counts by its probability.
        """
        X = to_pandas(X)
        if y is not None:
            X = X.copy(deep=False)
            X[self.variable] = pd.Series(y).set_axis(X.index)
        given, numbers, allowed = self._given(X, with_own=True)
        logs = given.log_chances(numbers)
        if not isinstance(self.law, Formula):
            logs += self.law.axis.log_units(numbers)
        if allowed:
            logs = np.where(allowed.has_set(0), Truncated(given, allowed.at(0)).log_chances, logs)
        return pd.Series(logs, X.index, name="log_likelihood")

    def sample(
        self, X: pd.DataFrame, random_state: int | np.random.Generator | None = None
    ) -> pd.Series:
        """Return a draw for each row, given its parents in `X`."""
        X = to_pandas(X)
        given, *_ = self._given(X, with_own=False)
        numbers = given.quantiles(random_shares(np.random.default_rng(random_state), len(X)))
        return table_of(numbers[None], self.schema.select([0]), self.axes[:1], X.index).iloc[:, 0]

    def copy(self) -> Self:
        """Return the CPD itself, since it never changes."""
        return self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HybridCPD):
            return False
        ours, theirs = ((cpd.variables, cpd.schema.states, cpd.axes) for cpd in (self, other))
        return ours == theirs and _same(self.law, other.law)

    def __hash__(self) -> int:
        return hash(tuple(self.variables))

    def __repr__(self) -> str:
        given = f" given {quoted(self.evidence)}" if self.evidence else ""
        return f"<{type(self).__name__} of {self.variable!r}{given}>"

    def _given(self, X: pd.DataFrame, *, with_own: bool) -> tuple[Given, Floats, Allowed]:
        """Return the distribution in each row, and the node's own cells if they are read."""
        hidden = [] if with_own else [self.variable]
        rows = self.schema.encode(X, hidden=hidden)
        numbers = numbers_of(rows.blanked(), self.axes)
        has_gaps = np.logical_or.reduce(np.isnan(numbers), axis=1)
        has_gaps[0] = with_own and rows.is_blank[0].any()
        if lacking := self.schema.select(np.flatnonzero(has_gaps)).names:
            raise ValueError(
                f"The CPD of {self.variable!r} needs a column for {quoted(lacking)}, without gaps. "
                "To integrate out a gap, or a parent's set or range, ask the network."
            )
        parents = [axis.values(own) for axis, own in zip(self.axes[1:], numbers[1:], strict=True)]
        return self.law.given(parents, len(X)), numbers[0], Allowed.of(rows, self.axes)


def _same(first: object, second: object) -> bool:
    """Compare the parts of two laws, which are nested tuples, lists, dicts and arrays."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(_same(first[k], second[k]) for k in first)
    if isinstance(first, tuple | list) and isinstance(second, tuple | list):
        return len(first) == len(second) and all(map(_same, first, second))
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second)
    return bool(np.all(first == second))
