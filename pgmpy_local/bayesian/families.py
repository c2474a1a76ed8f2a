"""Families of counts, and the CPDs that follow from their leaves."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import measures
from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.bayesian.cpd import CPDFactory, DecisionGraphCPD
from pgmpy_local.data import Counter, Counts, Dataset, label_tuples, naming, sorted_labels, strides
from pgmpy_local.families import Families, FittedFamily
from pgmpy_local.local import Leaves, Merging, leaf_of_every_configuration
from pgmpy_local.local.evidence import best_alpha
from pgmpy_local.local.grower import Growth, grow_tree, rule_price
from pgmpy_local.local.priors import posterior_means
from pgmpy_local.local.splitting import replay, split_leaves
from pgmpy_local.measures import Family, Measure
from pgmpy_local.measures.dirichlet import GrownDirichlet
from pgmpy_local.structure import add_structure

_MANY_CONFIGURATIONS = 512


class Conditional(NamedTuple):
    """A node's CPD, by leaves.

    Attributes
    ----------
    distributions
        One row for each leaf.
    leaf_of
        The leaf of every configuration, with an axis for each parent.
    """

    child: int
    parents: Parents
    distributions: Floats
    leaf_of: Ints

    def leaves(self, codes: NDArray[np.uint16]) -> Ints:
        """Return each row's leaf, from its codes by parent and row."""
        return self.leaf_of.take(strides(self.leaf_of.shape) @ codes)

    def table(self) -> Floats:
        """Return the dense table, with the child's axis first."""
        return self.distributions.T.take(self.leaf_of, axis=1)


class CountFamilies(Families):
    """The families of complete rows, under a probabilistic measure."""

    def __init__(
        self,
        data: Dataset,
        measure: str | Measure,
        merging: Merging | None,
        splitting: bool = False,
    ) -> None:
        if not isinstance(splitting, bool | np.bool_):
            raise ValueError(f"splitting must be True or False, not {splitting!r}.")
        measure = measures.get(measure, "probabilistic")
        self._is_adaptive = isinstance(measure, measures.AdaptiveDirichlet)
        if splitting and type(measure) is measures.PenalizedDirichlet:
            measure = GrownDirichlet(measure.alpha)
        super().__init__(data.state_names, Counter(data), measure, merging)
        self._data, self._factory, self._splitting = data, CPDFactory(data.state_names), splitting

    def fit(self, child: int, parents: Parents, n_apart: int = 0) -> FittedFamily:
        # Splits could leave out the parents that are to stay apart, so those families are merged.
        if parents and not n_apart:
            with naming(self.names[child]):
                if self._splitting:
                    return self._split(child, parents)
                is_default = self._is_adaptive and self.merging == "unrestricted"
                if is_default and self._is_sparse(child, parents):
                    return self._grow(child, parents)
        return super().fit(child, parents, n_apart)

    def _split(self, child: int, parents: Parents) -> FittedFamily:
        """Grow a graph by Chickering's operations."""
        observed = self.tabulator.tabulate(child, parents)
        measure = GrownDirichlet(best_alpha(observed.table)) if self._is_adaptive else self.measure
        family = self.family(observed.table, parents, len(observed.table))
        leaves, operations = split_leaves(
            observed, self.shape(parents), measure, family, merges=bool(self.merging)
        )
        return FittedFamily(child, parents, family, observed, leaves, operations)

    def _is_sparse(self, child: int, parents: Parents) -> bool:
        """Say whether the observed configurations are many, and have more cells than rows."""
        if self.n_configurations(parents) <= _MANY_CONFIGURATIONS:
            return False
        n_observed = label_tuples(self._data.codes[list(parents)]).max() + 1
        return n_observed > max(_MANY_CONFIGURATIONS, self._data.n_rows / self.n_states[child])

    def _grow(self, child: int, parents: Parents) -> FittedFamily:
        """Grow a tree where merging would take long, and would group configurations by chance."""
        alpha = measures.AdaptiveDirichlet.alphas(self.n_states[child])[-2]
        growth = Growth(alpha, 0, rule_price(self.n_states[child]), max_cells=math.inf)
        tree = grow_tree(self._data, child, np.array(parents), growth)
        counts = tree.counts[tree.leaves]
        numbers, family = np.arange(len(counts)), self.family(counts, parents)
        leaves = Leaves(numbers, counts, np.ones(len(counts)))
        return FittedFamily(
            child, parents, family, Counts(numbers[:, None], counts), leaves, tree=tree
        )

    def network(self, nodes: Sequence[Conditional]) -> DiscreteBayesianNetwork:
        """Build the network from a node for each variable."""
        model = add_structure(DiscreteBayesianNetwork(), self.names, [n.parents for n in nodes])
        model.cpds = [self.cpd(node) for node in nodes]  # add_cpds would take quadratic time.
        return model

    def conditional(self, fitted: FittedFamily, may_level: bool = True) -> Conditional:
        """Return the leaves' posterior means, under the measure's prior.

        Unless `may_level`, the prior is never so strong that it erases faint differences.
        """
        counts = fitted.leaves.counts
        if self._is_graph:
            leaf_of = self.leaf_of_every_configuration(fitted)
        else:  # Configurations without rows share an empty leaf, which keeps the prior.
            leaf_of = np.full(fitted.family.n_configurations, len(counts))
            leaf_of[self._positions(fitted)] = fitted.leaves.leaf_of
            counts = np.vstack([counts, np.zeros(counts.shape[1])])
        distributions = self._distributions(counts, fitted.family, may_level)
        leaf_of = leaf_of.reshape(self.shape(fitted.parents))
        return Conditional(fitted.child, fitted.parents, distributions, leaf_of)

    def leaf_of_every_configuration(self, fitted: FittedFamily) -> Ints:
        """Give the configurations without rows a leaf too."""
        shape, leaf_of = self.shape(fitted.parents), fitted.leaves.leaf_of
        if fitted.tree:
            return fitted.tree.tabulate(fitted.parents, shape)
        if len(leaf_of) == fitted.family.n_configurations:
            return leaf_of
        if fitted.operations is None:
            return leaf_of_every_configuration(fitted.observed, shape, leaf_of)
        as_made = replay(fitted.operations, shape)
        renumbered = np.empty(as_made.max() + 1, dtype=np.intp)
        renumbered[as_made[self._positions(fitted)]] = leaf_of
        return renumbered[as_made]

    def cpd(self, node: Conditional) -> TabularCPD:
        """Build a node's dense table."""
        # pgmpy's fit_update scrambles a CPD whose parents are not sorted.
        axis_of = {self.names[parent]: axis for axis, parent in enumerate(node.parents)}
        parents = sorted_labels(axis_of)
        leaf_of = node.leaf_of.transpose([axis_of[name] for name in parents])
        return self._factory.make(
            DecisionGraphCPD if self._is_graph else TabularCPD,
            [self.names[node.child], *parents],
            node.distributions.T.take(leaf_of, axis=1),
        )

    @property
    def _is_graph(self) -> bool:
        return bool(self.merging or self._splitting)

    def _distributions(self, counts: Floats, family: Family, may_level: bool) -> Floats:
        if self._is_adaptive and may_level:
            return posterior_means(counts)
        alpha = best_alpha(counts) if self._is_adaptive else self.measure.pseudo_count(family)
        if not 0 < alpha < math.inf:
            raise ValueError(
                f"The measure {type(self.measure).__name__} has a pseudo_count of {alpha}, but it "
                "must be positive and finite."
            )
        posterior = counts + alpha
        return posterior / posterior.sum(axis=1, keepdims=True)

    def _positions(self, fitted: FittedFamily) -> Ints:
        return fitted.observed.configurations @ strides(self.shape(fitted.parents))
