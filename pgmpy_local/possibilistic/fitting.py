"""From rows to factors, under a measure of either kind.

Borgelt and Kruse's measures judge a family by its degrees. They charge nothing for a parent, and
their gains shrink with the degrees, so a weak parent with few states can beat a strong one with
many. The default measure judges the records' votes instead, and takes only parents that the rows
bear out. Either way the measure decides only the parents and the leaves, and not what a degree is.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local import measures
from pgmpy_local._options import check
from pgmpy_local.data import Dataset, WeightType
from pgmpy_local.data.weights import read_weights
from pgmpy_local.local import MERGING_RULE, Fitter, Merging
from pgmpy_local.measures import Measure
from pgmpy_local.model import DecisionGraph
from pgmpy_local.possibilistic.factor import PossibilisticFactor, build_factor
from pgmpy_local.possibilistic.projections import Projection, Projector
from pgmpy_local.possibilistic.votes import VoteCounter
from pgmpy_local.predictors import type_in_scikit_learn

DEFAULT_MEASURE = "adaptive_dirichlet"


def settled_weight_type(
    weight_type: WeightType,
    sample_weight: ArrayLike | None,
    frame: pd.DataFrame,
    measure: str | Measure | None,
) -> WeightType:
    """Return how to read the weights, given the measure that will choose parents or leaves, if any.

    Degrees are shares, so the scale of the weights matters only to a measure of counts. Without one
    there is no need to ask what the weights mean.
    """
    if weight_type != "auto" or sample_weight is None:
        return weight_type
    if measure is not None and measures.get(measure).kind != "possibilistic":
        return weight_type
    return type_in_scikit_learn(read_weights(sample_weight, frame))


class FactorFitter(Fitter):
    """Finds the leaves of families as any `Fitter` does, and fills them with degrees."""

    def __init__(
        self, data: Dataset, measure: str | Measure, merging: Merging | None, projection: Projection
    ) -> None:
        check("merging", merging, MERGING_RULE)
        measure = measures.get(measure)
        self._projector = Projector(data, projection)
        self._counter = VoteCounter(data)
        judges_degrees = measure.kind == "possibilistic"
        super().__init__(self._projector if judges_degrees else self._counter, measure, merging)

    def factor(self, graph: DecisionGraph) -> PossibilisticFactor:
        """Return the factor of a graph that `fit` has found."""
        if self.tabulator is self._counter:
            graph = self._with_degrees(graph)
        return build_factor(self.schema, graph, self._counter.votes(graph.child, graph.parents))

    def _with_degrees(self, graph: DecisionGraph) -> DecisionGraph:
        """Give each leaf the greatest degrees among its configurations."""
        degrees = self._projector.table(graph.child, graph.parents).T
        # Configurations that no row allows keep degree 0, in a leaf of their own.
        n_leaves = len(graph.values)
        leaf_of = np.where(degrees.any(axis=1), graph.leaf_of.ravel(), n_leaves)
        leaves = np.zeros((n_leaves + 1, degrees.shape[1]))
        np.maximum.at(leaves, leaf_of, degrees)

        leaf_of = leaf_of.reshape(graph.leaf_of.shape)
        return DecisionGraph(graph.child, graph.parents, leaf_of, leaves)
