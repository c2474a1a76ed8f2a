"""The answers of a hybrid network, from DataFrames and to DataFrames."""

import math
from collections.abc import Collection, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data import Dataset, Schema, label_index, quoted
from pgmpy_local.data.frames import select
from pgmpy_local.data.variable import Unseen
from pgmpy_local.inference.discrete import means_of
from pgmpy_local.inference.gaussian import unrounded
from pgmpy_local.inference.hybrid.filling import at_steps, best_guesses
from pgmpy_local.inference.hybrid.likelihood import log_likelihoods, log_terms
from pgmpy_local.inference.hybrid.posterior import ANSWERING, FILLING, marginals
from pgmpy_local.inference.hybrid.ranking import sampled_informations
from pgmpy_local.inference.hybrid.sampling import drawn_given, drawn_once
from pgmpy_local.model.hybrid import MixedNetwork
from pgmpy_local.model.hybrid.allowed import Allowed
from pgmpy_local.model.hybrid.network import numbers_of, split_numbers, table_of
from pgmpy_local.model.network import Evidence


class HybridQueries(NamedTuple):
    """The `Queries` of a hybrid network."""

    network: MixedNetwork

    def log_likelihoods(self, data: pd.DataFrame, unseen: Unseen) -> Floats:
        numbers, allowed = self._read(data, unseen)
        return log_likelihoods(self.network, numbers, allowed=allowed)

    def log_terms(self, data: pd.DataFrame, unseen: Unseen) -> Floats:
        return log_terms(self.network, *self._read(data, unseen)).T

    def log_densities(self, data: pd.DataFrame, n_learned: float) -> Floats:
        """Return log-likelihoods that are always finite, by which a learner is scored.

        Any cell may be a stray, though that is rarer than one of the `n_learned` rows. A state that
        was never seen costs the same, and counts as a gap.
        """
        network = self.network
        data = select(data, network.observed)
        encoded = network.schema.encode(data, unseen="state")
        is_unseen = encoded.codes >= np.maximum(network.schema.n_states, 1)[:, None]
        numbers, allowed = self._cells(encoded)
        cost = math.log(2 * (n_learned + 1))
        return log_likelihoods(network, numbers, cost, allowed) - cost * is_unseen.sum(axis=0)

    def posteriors(self, data: pd.DataFrame, targets: list[int], unseen: Unseen) -> Floats:
        schema = self.network.schema
        if numbers := [schema.names[v] for v in targets if not schema.states[v]]:
            raise ValueError(
                f"Node {quoted(numbers)} is continuous, so it has no states to give probabilities "
                "of. Use predict_mean or predict_quantiles."
            )
        chances = {v: np.empty((len(data), schema.n_states[v])) for v in targets}
        known, allowed = self._read(data, unseen, hidden=targets)
        for marginal in marginals(self.network, known, self._marked(targets), ANSWERING, allowed):
            chances[marginal.variable][marginal.rows] = marginal.chances()
        return np.hstack(list(chances.values()))

    def quantiles(
        self, data: pd.DataFrame, target: int, shares: Floats, unseen: Unseen
    ) -> list[pd.Series]:
        variable = self.network.schema.variables[target]
        axis = self.network.axes[target]
        numbers = np.empty((len(data), len(shares)))
        known, allowed = self._read(data, unseen, hidden=[target])
        effort = ANSWERING._replace(is_for_quantiles=True)
        for marginal in marginals(self.network, known, self._marked([target]), effort, allowed):
            numbers[marginal.rows] = marginal.quantiles(shares)
        if axis.is_continuous:
            return [variable.decode(np.zeros(len(data), np.int8), own) for own in numbers.T]
        return [variable.decode(axis.codes(own)) for own in numbers.T]

    def means(self, data: pd.DataFrame, target: int, unseen: Unseen) -> Floats:
        variable = self.network.schema.variables[target]
        if variable.states:
            return means_of(variable, self.posteriors(data, [target], unseen))
        known, allowed = self._read(data, unseen, hidden=[target])
        guesses, _ = best_guesses(self.network, known, self._marked([target]), ANSWERING, allowed)
        return guesses[target]

    def impute(
        self, data: pd.DataFrame, unseen: Unseen, return_std: bool
    ) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
        network = self.network
        schema = network.schema
        columns = data.columns[[name in schema.position for name in data.columns]]
        present = schema.positions(columns)
        numbers, allowed = self._read(data, unseen)
        gaps = np.isnan(numbers)
        guesses, stds = best_guesses(network, numbers, self._marked(present), FILLING, allowed)
        # The mean of a set with holes may lie in one of those.
        guesses = allowed.nearest(at_steps(network, guesses, gaps))
        filled = schema.fill(data, gaps, *split_numbers(guesses, network.axes))
        if not return_std:
            return filled
        return filled, pd.DataFrame(stds[present].T, data.index, columns)

    def draw(self, data: pd.DataFrame, unseen: Unseen, rng: np.random.Generator) -> pd.DataFrame:
        network = self.network
        numbers, allowed = self._read(data, unseen)
        drawn = drawn_once(network, numbers, rng, allowed)
        return network.schema.fill(data, np.isnan(numbers), *split_numbers(drawn, network.axes))

    def predict(
        self, data: pd.DataFrame, targets: list[int], unseen: Unseen = "error"
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the targets' means with every digit, or their likeliest states, and their stds."""
        network = self.network
        known, allowed = self._read(data, unseen, hidden=targets)
        guesses, stds = best_guesses(network, known, self._marked(targets), ANSWERING, allowed)
        schema = network.schema.select(targets)
        pairs = zip(schema.variables, unrounded(schema).variables, strict=True)
        schema = Schema([own if own.states else plain for own, plain in pairs])
        found = table_of(guesses[targets], schema, [network.axes[v] for v in targets], data.index)
        return found, pd.DataFrame(stds[targets].T, data.index, label_index(schema.names))

    def sample(self, n: int, evidence: Evidence, rng: np.random.Generator) -> pd.DataFrame:
        network = self.network
        row, allowed = self._evidence(evidence)
        numbers = drawn_given(network, row, n, rng, allowed)
        return table_of(numbers, network.schema, network.axes)

    def influence(self, target: Hashable, evidence: Evidence) -> pd.DataFrame:
        [own] = self.network.schema.positions([target])
        row, allowed = self._evidence(evidence)
        if not np.isnan(row[own, 0]):
            raise ValueError(f"The target {target!r} is in the evidence. Take it out.")
        return sampled_informations(self.network, own, row, allowed)

    def _read(
        self, data: pd.DataFrame, unseen: Unseen, hidden: Collection[int] = ()
    ) -> tuple[Floats, Allowed]:
        schema = self.network.schema
        encoded = schema.encode(data, hidden=[schema.names[v] for v in hidden], unseen=unseen)
        return self._cells(encoded)

    def _cells(self, encoded: Dataset) -> tuple[Floats, Allowed]:
        axes = self.network.axes
        return numbers_of(encoded.blanked(), axes), Allowed.of(encoded, axes)

    def _marked(self, variables: list[int]) -> Bools:
        return np.isin(range(len(self.network.nodes)), variables)

    def _evidence(self, evidence: Evidence) -> tuple[Floats, Allowed]:
        """Read one row. Evidence that the network rules out is an error."""
        network = self.network
        row, allowed = self._cells(network.schema.encode_row(evidence))
        if evidence and log_likelihoods(network, row, allowed=allowed).item() == -np.inf:
            is_wrong = log_terms(network, row, allowed)[:, 0] == -np.inf
            wrong = network.schema.select(np.flatnonzero(is_wrong)).names
            raise ValueError(
                f"The evidence is impossible: a bound or a formula rules out the value of "
                f"{quoted(wrong)}. Correct it, or leave it out. To set it by force, use do."
            )
        return row, allowed
