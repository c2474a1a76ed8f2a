"""The answers of a hybrid network, from DataFrames and to DataFrames."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats
from pgmpy_local.data.variable import Unseen
from pgmpy_local.inference.hybrid.forward import drawn_forward, values_of
from pgmpy_local.model.hybrid import Formula, MixedNetwork
from pgmpy_local.model.hybrid.network import numbers_of, table_of
from pgmpy_local.model.network import Evidence, with_ancestors


class HybridQueries(NamedTuple):
    """The `Queries` of a hybrid network."""

    network: MixedNetwork

    def log_likelihoods(self, data: pd.DataFrame, unseen: Unseen) -> Floats:
        return self.log_terms(data, unseen).sum(axis=1)

    def log_terms(self, data: pd.DataFrame, unseen: Unseen) -> Floats:
        network = self.network
        numbers = numbers_of(network.schema.encode(data, unseen=unseen), network.axes)
        if np.isnan(numbers).any():
            raise NotImplementedError("A hybrid network scores only complete rows.")
        values = values_of(network, numbers)
        terms = np.empty(numbers.shape)
        for variable, node in enumerate(network.nodes):
            terms[variable] = node.given(values, len(data)).log_chances(numbers[variable])
            if not isinstance(node.law, Formula):
                terms[variable] += node.law.axis.log_units(numbers[variable])
        return terms.T

    def impute(self, data: pd.DataFrame, unseen: Unseen, return_std: bool) -> pd.DataFrame:
        raise NotImplementedError("A hybrid network fills no gaps.")

    def sample(self, n: int, evidence: Evidence, rng: np.random.Generator) -> pd.DataFrame:
        network = self.network
        row = numbers_of(network.schema.encode_row(evidence), network.axes)
        is_known = ~np.isnan(row[:, 0])
        if (with_ancestors(network.nodes, is_known) != is_known).any():
            raise NotImplementedError("The evidence must include its own parents.")
        numbers = drawn_forward(network, row.repeat(n, axis=1), rng)
        return table_of(numbers, network.schema, network.axes)

    def influence(self, target: Hashable, evidence: Evidence) -> pd.DataFrame:
        raise NotImplementedError("A hybrid network ranks no variables.")
