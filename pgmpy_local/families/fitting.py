"""Fitting the families of one data set under one measure."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, get_args

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local._warn import warn
from pgmpy_local.data import Counts, TooLargeError, naming
from pgmpy_local.data.limits import check_network_size
from pgmpy_local.data.options import check_choice
from pgmpy_local.local import Leaves, Merging, is_idle, merge_leaves
from pgmpy_local.local.grower import Tree
from pgmpy_local.local.splitting import Operation
from pgmpy_local.measures import Family, Measure
from pgmpy_local.measures.base import finite_value


class Tabulator(Protocol):
    """Where the tables come from. `Counter` documents the layout of the results."""

    def tabulate(self, child: int, parents: Parents) -> Counts:
        """Return one family's table."""

    def tabulate_additions(
        self, child: int, parents: Parents, candidates: Ints
    ) -> Iterator[tuple[Ints, Floats, Ints]]:
        """Yield the tables with each candidate as one more parent, in batches."""


@dataclass(frozen=True, eq=False)
class FittedFamily:
    """A child's leaves under one choice of parents."""

    child: int
    parents: Parents
    family: Family
    observed: Counts
    leaves: Leaves
    operations: Sequence[Operation] | None = None  # If the leaves were grown by those.
    tree: Tree | None = None  # If the leaves are a tree's. They then stand in for `observed` too.


class Families:
    """Tabulates families and merges their leaves. Subclasses turn those into a network's nodes."""

    def __init__(
        self,
        state_names: Mapping[Hashable, Sequence[Hashable]],
        tabulator: Tabulator,
        measure: Measure,
        merging: Merging | None,
    ) -> None:
        check_choice("merging", merging, [*get_args(Merging), None])
        self.names = list(state_names)
        self.n_states = [len(states) for states in state_names.values()]
        self.tabulator = tabulator
        self.measure = measure
        self.merging = merging

    def fit(self, child: int, parents: Parents, n_apart: int = 0) -> FittedFamily:
        """Tabulate a family and merge its leaves, but not across the first `n_apart` parents."""
        with naming(self.names[child]):
            observed = self.tabulator.tabulate(child, parents)
            n_observed = len(observed.table)
            n_merged = n_observed if self.merging else 0
            family = self.family(observed.table, parents, n_merged)
            if self.merging and n_observed > 1 and n_apart < len(parents):
                leaves = merge_leaves(observed, self.measure, family, self.merging, n_apart)
            else:
                leaves = Leaves(np.arange(n_observed), observed.table, np.ones(n_observed))
        return FittedFamily(child, parents, family, observed, leaves)

    def fit_chosen(self, child: int, parents: Parents) -> FittedFamily:
        """Fit a family that a search chose. If it is too large to merge, warn and keep it plain."""
        try:
            return self.fit(child, parents)
        except TooLargeError as error:
            # The user did not ask for this family, so it should not cost them the whole network.
            warn(f"{error} Its leaves are left unmerged.")
            return self.fit(child, parents, n_apart=len(parents))

    def fit_without_idle_parents(self, child: int, parents: Parents, keep: Parents) -> FittedFamily:
        """Fit a family, dropping each parent outside `keep` that its leaves do not depend on."""
        fitted = self.fit(child, parents) if parents == keep else self.fit_chosen(child, parents)
        if self.merging:
            for axis, parent in reversed(list(enumerate(parents))):
                if parent not in keep and self._is_idle(fitted, axis):
                    fewer = parents[:axis] + parents[axis + 1 :]
                    return self.fit_without_idle_parents(child, fewer, keep)
        return fitted

    def score(self, child: int, parents: Parents) -> float:
        """Return the measure of a family's leaves."""
        fitted = self.fit(child, parents)
        value = finite_value(self.measure, fitted.leaves.counts, fitted.leaves.sizes, fitted.family)
        return value - (fitted.tree.cost if fitted.tree else 0)

    def check_sizes(self, parents: Sequence[Parents]) -> None:
        """Given each variable's parents, refuse dense tables that would be too large to build."""
        n_cells = [self.n_configurations((child, *own)) for child, own in enumerate(parents)]
        check_network_size(self.names, n_cells)

    def shape(self, variables: Parents) -> list[int]:
        """Return the number of states of each variable."""
        return [self.n_states[variable] for variable in variables]

    def n_configurations(self, variables: Parents) -> int:
        """Return the number of ways to give each variable a state."""
        return math.prod(map(self.n_states.__getitem__, variables))

    def family(self, table: Floats, parents: Parents, n_merged: int = 0) -> Family:
        """Return what a measure may know about the family with this table."""
        marginal, n_configurations = self.measure.pool.reduce(table), self.n_configurations(parents)
        return Family(marginal, n_configurations, n_merged, len(parents), len(self.names))

    def _is_idle(self, fitted: FittedFamily, axis: int) -> bool:
        """Say whether the parent on `axis` makes no difference to the node."""
        if fitted.tree:
            return fitted.parents[axis] not in fitted.tree.gains
        shape = np.array(self.shape(fitted.parents))
        return is_idle(fitted.observed.configurations, shape, fitted.leaves.leaf_of, axis)
