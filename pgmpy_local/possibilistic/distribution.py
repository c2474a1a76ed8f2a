"""A network's factors in the form that elimination takes, and its way of reading evidence."""

from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple

import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._typing import StateSets
from pgmpy_local.data import Schema
from pgmpy_local.data.frames import check_frame
from pgmpy_local.inference import Table
from pgmpy_local.possibilistic.imprecise import (
    ImpreciseDataset,
    encode_imprecise,
    transform_imprecise,
)

Evidence = Mapping[Hashable, object]


class Distribution(NamedTuple):
    """The possibility distribution that a network defines at this moment."""

    schema: Schema
    tables: list[Table]
    state_sets: StateSets | None

    def read_row(self, evidence: Evidence | None) -> ImpreciseDataset:
        """Encode one row, given by node."""
        if not isinstance(evidence, Mapping | None):
            raise TypeError(
                "evidence must be a dict that maps nodes to states or sets of states, not "
                f"{type(evidence).__name__}."
            )
        return transform_imprecise(evidence or {}, self.schema, self.state_sets)

    def read_rows(self, data: pd.DataFrame, hidden: Collection[Hashable] = ()) -> ImpreciseDataset:
        """Encode every row, with nothing known about absent and `hidden` nodes."""
        check_frame(data)
        return transform_imprecise(data, self.schema, self.state_sets, hidden)

    def read_sample(self, data: pd.DataFrame, sample_weight: ArrayLike | None) -> ImpreciseDataset:
        """Encode rows as for learning: with all nodes, and without those that are empty."""
        return encode_imprecise(
            data,
            columns=self.schema.names,
            state_names=self.schema.state_names,
            sample_weight=sample_weight,
            missing_values=self.schema.markers,
            state_sets=self.state_sets,
        )
