"""What the package's query functions can ask of a possibilistic network: to fill cells."""

from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from pgmpy_local.data import MISSING
from pgmpy_local.data.variable import Unseen
from pgmpy_local.inference.discrete import open_cells
from pgmpy_local.possibilistic.choosing import Chooser
from pgmpy_local.possibilistic.records import Records


class PossibilisticQueries(NamedTuple):
    """The `FillingQueries` of a possibilistic network."""

    chooser: Chooser

    def impute(self, data: pd.DataFrame, unseen: Unseen, return_std: bool) -> pd.DataFrame:
        if return_std:
            raise ValueError(
                "return_std needs probabilities, which a possibilistic network does not have. To "
                "see which states are left open, use PossibilisticInference.predict_possibility."
            )
        schema = self.chooser.network.schema
        rows = schema.encode(data, unseen=unseen)
        records = Records.of(rows)
        gaps, _ = open_cells(data, rows, np.where(rows.is_missing, MISSING, records.codes))
        # Each column is chosen given those before it, so that a row's answers suit one another.
        for variable, name in enumerate(schema.names):
            asked = np.flatnonzero(gaps[variable])
            if name in data.columns and len(asked):
                best = self.chooser.best_states(records.take(asked), variable)
                records.codes[variable, asked] = best
        return schema.fill(data, gaps, records.codes)

    def draw(self, data: pd.DataFrame, unseen: Unseen, rng: np.random.Generator) -> NoReturn:
        raise ValueError(
            "method='draw' needs probabilities, which a possibilistic network does not have. Use "
            "method='best', or learn a Bayesian network."
        )
