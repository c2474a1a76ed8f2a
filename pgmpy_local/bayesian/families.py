"""Families of counts, and the CPDs that follow from their leaves."""

import math
from collections.abc import Sequence

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import measures
from pgmpy_local.bayesian.cpd import CPDFactory, DecisionGraphCPD
from pgmpy_local.data import Counter, Dataset, sorted_labels, strides
from pgmpy_local.families import Families, FittedFamily
from pgmpy_local.leaves import Merging, leaf_of_every_configuration
from pgmpy_local.measures import Measure
from pgmpy_local.search import add_structure


class CountFamilies(Families):
    """The families of complete rows, under a probabilistic measure."""

    def __init__(self, data: Dataset, measure: str | Measure, merging: Merging | None) -> None:
        measure = measures.get(measure, "probabilistic")
        super().__init__(data.state_names, Counter(data), measure, merging)
        self._factory = CPDFactory(data.state_names)

    def network(self, nodes: Sequence[FittedFamily]) -> DiscreteBayesianNetwork:
        """Build the network from one family for each variable."""
        model = add_structure(DiscreteBayesianNetwork(), self.names, [n.parents for n in nodes])
        model.cpds = [self.cpd(node) for node in nodes]  # add_cpds would take quadratic time.
        return model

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
        names = self.names
        axis_of = {names[parent]: axis for axis, parent in enumerate(fitted.parents)}
        axes = [axis_of[name] for name in sorted_labels(axis_of)]
        variables = [fitted.child, *(fitted.parents[axis] for axis in axes)]
        return self._factory.make(
            DecisionGraphCPD if self.merging else TabularCPD,
            [names[variable] for variable in variables],
            distributions.take(leaf_of.reshape(shape).transpose(axes), axis=1),
        )
