"""A network's factors in the form that elimination takes, and its way of reading evidence."""

from collections.abc import Collection, Hashable, Mapping
from typing import TYPE_CHECKING

import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local.data import ImpreciseDataset, encode_evidence, encode_imprecise
from pgmpy_local.data.frames import check_frame
from pgmpy_local.elimination import Table

if TYPE_CHECKING:
    from pgmpy_local.possibilistic.network import PossibilisticNetwork

Evidence = Mapping[Hashable, object]


class Distribution:
    """The possibility distribution that a network defines at this moment.

    Attributes
    ----------
    states, position
        By node, its states, and the number that stands for it in tables and encoded rows.
    tables
        The factors' values.
    """

    def __init__(self, model: "PossibilisticNetwork") -> None:
        model.validate()
        self.states = model.states
        self.position = {name: variable for variable, name in enumerate(self.states)}
        self.tables = [
            Table(tuple(self.position[name] for name in factor.variables), factor.values)
            for factor in model.get_factors()
        ]
        self._missing_values, self._state_sets = model.missing_values, model.state_sets

    def read_row(self, evidence: Evidence | None) -> ImpreciseDataset:
        """Encode one row, given by node."""
        if not isinstance(evidence, Mapping | None):
            raise TypeError(
                "evidence must be a dict that maps nodes to states or sets of states, not "
                f"{type(evidence).__name__}."
            )
        return self._read(evidence or {}, ())

    def read_rows(self, data: pd.DataFrame, hidden: Collection[Hashable] = ()) -> ImpreciseDataset:
        """Encode every row, with nothing known about absent and `hidden` nodes."""
        check_frame(data)
        return self._read(data, hidden)

    def read_sample(self, data: pd.DataFrame, sample_weight: ArrayLike | None) -> ImpreciseDataset:
        """Encode rows as for learning: with all nodes, and without those that are empty."""
        return encode_imprecise(
            data,
            columns=self.states,
            state_names=self.states,
            sample_weight=sample_weight,
            missing_values=self._missing_values,
            state_sets=self._state_sets,
        )

    def _read(
        self, evidence: pd.DataFrame | Evidence, hidden: Collection[Hashable]
    ) -> ImpreciseDataset:
        return encode_evidence(
            evidence,
            self.states,
            hidden=hidden,
            missing_values=self._missing_values,
            state_sets=self._state_sets,
        )
