"""Each hybrid node as the statsmodels model that is most like it, fitted to the training rows.

The model has the node's structure: an intercept for each leaf, and a slope wherever a leaf has one.
Its scales are the columns' own or their logarithms, since a learned curve has no name to report.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data import Dataset, quoted
from pgmpy_local.graphs.conditions import describe
from pgmpy_local.hybrid.reading.equations import shifted
from pgmpy_local.hybrid.reading.graph import HybridGraph
from pgmpy_local.hybrid.reading.quantity import Quantity, quantities_of
from pgmpy_local.linear.regressions import (
    NodeResults,
    check_rows,
    fit_least_squares,
    repeated_rows,
)
from pgmpy_local.linear.terms import Inputs, Term
from pgmpy_local.model.hybrid import Formula, Law, Leaves, MixedNetwork, Regression, Values
from pgmpy_local.model.hybrid.laws import MEAN, axes_as_read


class HybridRegressions(NodeResults):
    """Gives `OLS` or `WLS` for a number, and `Logit`, `MNLogit` or `OrderedModel` for states.

    The `network` has the variables of `data`, in any order.
    """

    def __init__(self, data: Dataset, network: MixedNetwork, index: pd.Index) -> None:
        names = network.schema.names
        node_of = dict(zip(names, network.nodes, strict=True))
        families = [[names[v] for v in node_of[name].variables] for name in data.names]
        super().__init__(data, [tuple(data.schema.positions(own[1:])) for own in families], index)
        self._laws = {name: node.law for name, node in node_of.items()}

    def __getitem__(self, node: Hashable) -> Any:
        child = self._position[node]
        family = self._data.select([child, *self._parents[child]])
        if imprecise := [family.names[variable] for variable in family.sets]:
            raise ValueError(
                f"Column {quoted(imprecise)} holds sets or ranges. statsmodels would have to leave "
                f"those rows out, which would bias the regression of {node!r}. Read its rules, and "
                "use confidence_interval for their errors."
            )
        return super().__getitem__(node)

    def _fit(self, family: Dataset, index: pd.Index) -> Any:
        law = self._laws[family.names[0]]
        axes = axes_as_read(law, [self._laws[name].axis for name in family.names])
        child, *quantities = quantities_of(family.schema, axes)
        parents = family.select(range(1, len(family.names)))
        terms = [_term(parents, place, quantity) for place, quantity in enumerate(quantities)]
        if not isinstance(law, Formula):
            graph = HybridGraph(family.schema, axes, law)
            terms = list(_by_leaf(terms, law, quantities, graph))

        is_ordinal = isinstance(law, Regression) and len(child.axis.points) > 2
        # OrderedModel takes its derivatives by differences, which fail on large numbers.
        inputs = Inputs(parents, terms, as_z_scores=is_ordinal)
        exog = inputs.exog(parents.values, index)
        check_rows(family, n_coefficients=exog.shape[1])
        rows, weights = repeated_rows(family, exog.shape[1])
        exog = exog.take(rows)
        codes = family.codes[0, rows]
        if child.axis.is_continuous or isinstance(law, Formula) or not np.ptp(codes):
            output = _number(0, child)
            endog = pd.DataFrame(output.columns(family.values).T, index, output.labels)
            precisions = _precisions(law, child, quantities, parents.values[:, rows])
            return fit_least_squares(endog.take(rows), exog, inputs, weights, precisions)

        from pgmpy_local.linear.choices import fit_choice  # Slow to import.

        return fit_choice(child.variable, codes, exog, inputs, weights, is_ordinal=is_ordinal)


@dataclass(frozen=True, eq=False)
class _Levels:
    """Makes the column of a number: its levels."""

    place: int
    quantity: Quantity

    def __call__(self, values: Floats) -> Floats:
        quantity = self.quantity
        numbers = _numbers(quantity, values[self.place])
        if quantity.is_log and (numbers <= -quantity.shift).any():
            raise ValueError(
                f"Column {quantity.variable.name!r} holds {numbers.min():g}, and this regression "
                f"takes the logarithm of {shifted(quantity)}. Leave out those rows."
            )
        return quantity.levels(numbers)[None]


class _Context(NamedTuple):
    """Some leaves of a node."""

    leaves: Leaves
    parents: Sequence[Quantity]
    members: Bools

    def holds(self, values: Floats) -> Bools:
        """Say which rows of the parents lead to one of the leaves."""
        return self.members[self.leaves.find(_values(self.parents, values), values.shape[1])]


@dataclass(frozen=True, eq=False)
class _Within:
    """Makes a term's columns in each of some contexts, and zeros outside it."""

    term: Term
    contexts: list[_Context]

    def __call__(self, values: Floats) -> Floats:
        columns = self.term.columns(values)
        return np.concatenate([columns * context.holds(values) for context in self.contexts])


def _ones(values: Floats) -> Floats:
    return np.ones((1, values.shape[1]))


def _term(parents: Dataset, place: int, quantity: Quantity) -> Term:
    if quantity.is_label:
        return Term.of(parents, place, "dummy")
    return _number(place, quantity)


def _number(place: int, quantity: Quantity) -> Term:
    """Return the term of a number, whose label names any logarithm or unit of time."""
    label = str(quantity.variable.name)
    if quantity.is_log:
        label = f"ln({shifted(quantity)})"
    if quantity.unit_name:
        label += f" ({quantity.unit_name})"
    return Term(label, [label], _Levels(place, quantity), is_number=quantity.axis.is_continuous)


def _by_leaf(
    terms: list[Term], law: Law, parents: Sequence[Quantity], graph: HybridGraph
) -> Iterator[Term]:
    """Yield a dummy for each leaf but the first, and each parent's term in the leaves that use it.

    Leaves that share a slope share a column. A parent that has no slope and is never tested, such
    as one that only sets the spread, gets a plain term, so that every parent is in the model.
    """
    assert not isinstance(law, Formula)
    leaves = law.leaves
    conditions: dict[int, list[str]] = {}
    for case in graph.cases():
        conditions.setdefault(case.leaf, []).append(describe(case.conditions, graph.wordings))

    def within(term: Term, groups: list[list[int]]) -> Term:
        labels = []
        contexts = []
        for group in groups:
            where = " or ".join(text for leaf in group for text in conditions[leaf])
            labels += [f"{label}[{where}]" for label in term.labels]
            contexts.append(_Context(leaves, parents, np.isin(range(graph.n_leaves), group)))
        return term._replace(labels=labels, columns=_Within(term, contexts))

    if len(conditions) > 1:
        yield within(Term("leaf", [""], _ones), [[leaf] for leaf in conditions][1:])
    tested = {split.place for split in leaves.splits}
    for place, term in enumerate(terms):
        groups = _sharing_a_slope(law, place, list(conditions))
        if groups == [list(conditions)] or not (groups or place in tested):
            yield term
        elif groups:
            yield within(term._replace(labels=[f"{label}:" for label in term.labels]), groups)


def _sharing_a_slope(law: Law, place: int, order: list[int]) -> list[list[int]]:
    """Group the leaves in which a parent has a slope, by that slope."""
    assert not isinstance(law, Formula)
    if place not in law.leaves.slopes:
        return []
    slopes = law.leaves.slopes[place]
    if isinstance(law, Regression):
        slopes = slopes[..., MEAN]
    groups: dict[Hashable, list[int]] = {}
    for leaf in order:
        if slopes[leaf].any():
            groups.setdefault(slopes[leaf].tobytes(), []).append(leaf)
    return list(groups.values())


def _precisions(
    law: Law, child: Quantity, parents: Sequence[Quantity], values: Floats
) -> Floats | None:
    """Return the weights of WLS, if the law's spreads differ and are on the model's scale."""
    if not (isinstance(law, Regression) and child.is_straight and law.warp.is_straight):
        return None
    spreads = law.given(_values(parents, values), values.shape[1]).spreads
    if not np.ptp(spreads):
        return None
    precisions = spreads**-2.0
    return precisions / precisions.mean()


def _numbers(quantity: Quantity, values: Floats) -> Floats:
    """Turn what a `Dataset` holds, which for states is their codes, into numbers."""
    if quantity.axis.is_continuous:
        return values
    return quantity.axis.points[values.astype(np.intp)]


def _values(parents: Sequence[Quantity], values: Floats) -> list[Values]:
    pairs = zip(parents, values, strict=True)
    return [parent.axis.values(_numbers(parent, own)) for parent, own in pairs]
