"""Fitting the families of one data set under one measure."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from pgmpy.factors.discrete import TabularCPD

from pgmpy_local import measures
from pgmpy_local._typing import Parents
from pgmpy_local.bayesian.cpd import CPDFactory, DecisionGraphCPD
from pgmpy_local.data import (
    Counter,
    Counts,
    Dataset,
    TooLargeError,
    check_table_size,
    naming,
    sorted_labels,
    strides,
)
from pgmpy_local.leaves import (
    MERGING_ORDERS,
    Leaves,
    Merging,
    is_idle,
    leaf_of_every_configuration,
    merge_leaves,
)
from pgmpy_local.measures import Family, Measure
from pgmpy_local.measures.base import finite_value


@dataclass(frozen=True, eq=False)
class FittedFamily:
    """A child's leaves under one choice of parents."""

    child: int
    parents: Parents
    family: Family
    observed: Counts
    leaves: Leaves


class Families:
    """Counts families, merges their leaves, and turns them into CPDs."""

    def __init__(self, data: Dataset, measure: str | Measure, merging: Merging | None) -> None:
        if merging is not None and merging not in MERGING_ORDERS:
            raise ValueError(
                f"merging must be {', '.join(map(repr, MERGING_ORDERS))} or None, not {merging!r}."
            )
        self.data = data
        self.measure = measures.get(measure)
        self.merging = merging
        self.counter = Counter(data)
        self._n_states = data.n_states
        self._factory = CPDFactory(data.state_names)

    def fit(self, child: int, parents: Parents, n_apart: int = 0) -> FittedFamily:
        """Count a family and merge its leaves, though not across the first `n_apart` parents."""
        with naming(self.data.names[child]):
            observed = self.counter.count(child, parents)
            n_observed = len(observed.table)
            n_merged = n_observed if self.merging else 0
            family = self.family(child, len(parents), self.n_configurations(parents), n_merged)
            if self.merging and n_observed > 1 and n_apart < len(parents):
                leaves = merge_leaves(observed, self.measure, family, self.merging, n_apart)
            else:
                leaves = Leaves(np.arange(n_observed), observed.table, np.ones(n_observed))
        return FittedFamily(child, parents, family, observed, leaves)

    def fit_without_idle_parents(self, child: int, parents: Parents, keep: Parents) -> FittedFamily:
        """Fit a family, dropping each parent outside `keep` that its leaves do not depend on."""
        try:
            fitted = self.fit(child, parents)
        except TooLargeError as error:
            if parents == keep:
                raise
            # The user did not ask for this family, so it should not cost them the whole network.
            warnings.warn(f"{error} Its leaves are left unmerged.", stacklevel=1)
            return self.fit(child, parents, n_apart=len(parents))
        if self.merging:
            configurations, shape = fitted.observed.configurations, np.array(self.shape(parents))
            for axis, parent in reversed(list(enumerate(parents))):
                if parent not in keep and is_idle(
                    configurations, shape, fitted.leaves.leaf_of, axis
                ):
                    fewer = parents[:axis] + parents[axis + 1 :]
                    return self.fit_without_idle_parents(child, fewer, keep)
        return fitted

    def score(self, child: int, parents: Parents) -> float:
        """Return the measure of a family's leaves."""
        fitted = self.fit(child, parents)
        return finite_value(self.measure, fitted.leaves.counts, fitted.leaves.sizes, fitted.family)

    def check_size(self, child: int, parents: Parents) -> None:
        """Refuse a family whose CPD would be too large to build."""
        with naming(self.data.names[child]):
            check_table_size(self.n_configurations((child, *parents)))

    def cpd(self, fitted: FittedFamily) -> TabularCPD:
        """Build the dense table of posterior means, under the measure's prior."""
        shape, observed, leaves = self.shape(fitted.parents), fitted.observed, fitted.leaves
        counts, leaf_of = leaves.counts, leaves.leaf_of
        if len(leaf_of) < fitted.family.n_configurations:
            if self.merging:
                leaf_of = leaf_of_every_configuration(observed, shape, leaf_of)
            else:  # Configurations without rows share an empty leaf, which keeps the prior.
                counts = np.vstack([counts, np.zeros(counts.shape[1])])
                leaf_of = np.full(fitted.family.n_configurations, len(leaves.counts))
                leaf_of[observed.configurations @ strides(shape)] = leaves.leaf_of
        if not 0 < (alpha := self.measure.pseudo_count(fitted.family)) < math.inf:
            raise ValueError(
                f"The measure {type(self.measure).__name__} has a pseudo_count of {alpha}, but it "
                "must be positive and finite."
            )
        posterior = counts + alpha
        distributions = posterior.T / posterior.sum(axis=1)

        # pgmpy's fit_update scrambles a CPD whose parents are not sorted.
        names = self.data.names
        axis_of = {names[parent]: axis for axis, parent in enumerate(fitted.parents)}
        axes = [axis_of[name] for name in sorted_labels(axis_of)]
        variables = [fitted.child, *(fitted.parents[axis] for axis in axes)]
        return self._factory.make(
            DecisionGraphCPD if self.merging else TabularCPD,
            [names[variable] for variable in variables],
            distributions.take(leaf_of.reshape(shape).transpose(axes), axis=1),
        )

    def shape(self, variables: Parents) -> list[int]:
        """Return the number of states of each variable."""
        return [self._n_states[variable] for variable in variables]

    def n_configurations(self, variables: Parents) -> int:
        """Return the number of ways to give each variable a state."""
        return math.prod(map(self._n_states.__getitem__, variables))

    def family(
        self, child: int, n_parents: int, n_configurations: int, n_merged: int = 0
    ) -> Family:
        """Return what a measure may know about a family of `child`."""
        state_counts = self.counter.state_counts[child]
        return Family(state_counts, n_configurations, n_merged, n_parents, len(self._n_states))
