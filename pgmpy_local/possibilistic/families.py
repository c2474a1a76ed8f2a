"""Families of degrees, and the factors that follow from their leaves."""

import numpy as np

from pgmpy_local import measures
from pgmpy_local._typing import Floats
from pgmpy_local.data import ImpreciseDataset, strides
from pgmpy_local.families import Families, FittedFamily
from pgmpy_local.local import Merging
from pgmpy_local.measures import Measure
from pgmpy_local.possibilistic.factor import PossibilisticFactor
from pgmpy_local.possibilistic.projections import Projection, Projector

DEFAULT_MEASURE = "specificity_gain"


class DegreeFamilies(Families):
    """The families of imprecise rows, under a possibilistic measure."""

    tabulator: Projector

    def __init__(
        self,
        data: ImpreciseDataset,
        measure: str | Measure,
        merging: Merging | None,
        projection: Projection,
    ) -> None:
        measure = measures.get(measure, "possibilistic")
        super().__init__(data.state_names, Projector(data, projection), measure, merging)
        self._state_names = data.state_names

    def factor(self, fitted: FittedFamily) -> PossibilisticFactor:
        """Build the node's dense table."""
        return PossibilisticFactor(
            self.names[fitted.child],
            self.n_states[fitted.child],
            self._degrees(fitted),
            evidence=[self.names[parent] for parent in fitted.parents],
            evidence_card=self.shape(fitted.parents),
            state_names=self._state_names,
        )

    def _degrees(self, fitted: FittedFamily) -> Floats:
        """Give each configuration its leaf's degrees. One that no row allows keeps degree 0."""
        degrees = np.zeros((fitted.family.n_states, fitted.family.n_configurations))
        possible = fitted.observed.configurations @ strides(self.shape(fitted.parents))
        degrees[:, possible] = fitted.leaves.counts[fitted.leaves.leaf_of].T
        return degrees

    def _is_idle(self, fitted: FittedFamily, axis: int) -> bool:
        # A parent also matters if it only tells which configurations are impossible.
        degrees = self._degrees(fitted).reshape(-1, *self.shape(fitted.parents))
        return not np.diff(degrees, axis=1 + axis).any()
