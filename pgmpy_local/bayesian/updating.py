"""Learning from further rows, under the leaves that a network already has.

New rows are counted into the leaves, and each node is estimated again from the sums. A row with
gaps is spread over its completions, by EM in which the old counts stay fixed.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._typing import Floats
from pgmpy_local.bayesian.cpd import DecisionGraphCPD
from pgmpy_local.bayesian.em import drawn_again
from pgmpy_local.data import Dataset, Schema, WeightType, quoted
from pgmpy_local.data.new_states import old_codes
from pgmpy_local.graphs.from_table import from_table
from pgmpy_local.inference.propagation import joint_without_evidence
from pgmpy_local.local.updating import from_counts, with_more_states
from pgmpy_local.model import DecisionGraph, DiscreteNetwork, Table
from pgmpy_local.model.updating import kept_weights, read_batch, rounds_of_em, tells_of
from pgmpy_local.structure.budget import check_sizes

_ENOUGH_DRAWS = 2**16  # Over all rows with gaps. More would hardly lessen the noise.
_MAX_DRAWS_PER_ROW = 256
_MAX_ROUNDS = 50
_LEAST_CHANCE = 1e-12  # In draws, so that a row that the network rules out still has completions.


class Counted(NamedTuple):
    """A network's nodes by leaves. Their counts are None where a CPD has kept none."""

    schema: Schema
    nodes: list[DecisionGraph]
    latents: frozenset[Hashable]

    @classmethod
    def of(cls, model: DiscreteBayesianNetwork) -> Self:
        """Convert a model, and check it."""
        network = DiscreteNetwork.of(model)
        cpds = {cpd.variable: cpd for cpd in model.cpds}
        nodes = [_node(cpds[name], table) for name, table in zip(model, network.nodes, strict=True)]
        return cls(network.schema, nodes, frozenset(model.latents))

    def read(
        self, frame: pd.DataFrame, sample_weight: ArrayLike | None, weight_type: WeightType
    ) -> Dataset:
        """Return the rows, under a schema that also has any new states."""
        rows = read_batch(self.schema, frame, sample_weight, weight_type)
        check_sizes(rows.schema, [node.parents for node in self.nodes])
        return rows.discrete()

    def updated(self, rows: Dataset, n_prev_samples: float | None, forget: float) -> Self:
        """Add the rows to what the nodes stand for, less a share that they `forget`."""
        counted = [None if node.leaf_counts is None else _n_rows(node) for node in self.nodes]
        weights = kept_weights(self.nodes, counted, rows, n_prev_samples, forget)
        tables = []
        if None in counted:  # Dense tables can be large, and only a prior needs them.
            tables = [Table(node.variables, node.table()) for node in self.nodes]
        nodes = [
            _as_prior(node, weight, tables) if own is None else _scaled(node, weight / (own or 1))
            for node, own, weight in zip(self.nodes, counted, weights, strict=True)
        ]
        return self._replace(nodes=nodes)._with_rows(rows)

    def refitted(self, rows: Dataset) -> Self:
        """Estimate the same leaves from these rows alone."""
        blank = [rows.names[v] for v in np.flatnonzero(rows.is_blank.all(axis=1))]
        if unknown := [name for name in blank if name not in self.latents]:
            raise ValueError(
                f"The data has no values for {quoted(unknown)}. To keep what the network knows of "
                "a node, use fit_update."
            )
        nodes = [
            DecisionGraph(n.child, n.parents, n.leaf_of, n.values, np.zeros_like(n.values))
            for n in self.nodes
        ]
        return self._replace(nodes=nodes)._with_rows(rows)

    def _with_rows(self, rows: Dataset) -> Self:
        codes = list(map(old_codes, self.schema.states, rows.schema.states))
        nodes = [with_more_states(node, codes) for node in self.nodes]
        return self._replace(schema=rows.schema, nodes=_counted_in(nodes, rows))


def _node(cpd: TabularCPD, table: Table) -> DecisionGraph:
    """Return the learned leaves, or else the distinct columns, or those of a plain table all."""
    child, *parents = table.variables
    values = np.asarray(table.values, dtype=float)
    if isinstance(cpd, DecisionGraphCPD):
        node = cpd._counted_node() or from_table(values)
        return node._replace(child=child, parents=tuple(parents))
    columns = values.reshape(len(values), -1).T
    leaf_of = np.arange(len(columns)).reshape(values.shape[1:])
    return DecisionGraph(child, tuple(parents), leaf_of, columns)


def _as_prior(node: DecisionGraph, n_rows: float, network: Sequence[Table]) -> DecisionGraph:
    """Let a node without counts stand for so many rows, drawn from the network itself."""
    shares = np.ones(1)
    if node.parents:
        chances = joint_without_evidence(network, list(node.parents))
        shares = np.bincount(node.leaf_of.ravel(), chances.ravel()).astype(float)
    prior = n_rows * shares[:, None] * node.values
    return node._replace(leaf_counts=np.zeros_like(prior), pseudo_counts=prior)


def _counts(node: DecisionGraph) -> Floats:
    assert node.leaf_counts is not None
    return node.leaf_counts


def _n_rows(node: DecisionGraph) -> float:
    tables = node.leaf_counts, node.pseudo_counts
    return sum(float(table.sum()) for table in tables if table is not None)


def _scaled(node: DecisionGraph, factor: float) -> DecisionGraph:
    prior = None if node.pseudo_counts is None else factor * node.pseudo_counts
    return node._replace(leaf_counts=factor * _counts(node), pseudo_counts=prior)


def _counted_in(nodes: Sequence[DecisionGraph], rows: Dataset) -> list[DecisionGraph]:
    """Return the nodes with the rows' counts added, or where there are gaps, the expected ones."""
    is_ordered = rows.schema.is_ordered
    complete = rows.take(rows.complete_rows())
    certain = [_counts(node) + node.counts(complete.codes, complete.weights) for node in nodes]
    if rows.gaps is None:
        return [from_counts(n, own, is_ordered) for n, own in zip(nodes, certain, strict=True)]

    draws = _copies_of_incomplete(rows)
    weights = draws.row_weights * tells_of(nodes, draws.is_blank)  # (n_nodes, n_draws)
    rng = np.random.default_rng(0)
    n_rounds = rounds_of_em(rows.n_rows, max(map(_n_rows, nodes)), _MAX_ROUNDS)

    current = list(nodes)
    for _ in range(math.ceil(n_rounds) + 1):
        possible = [node._replace(values=node.values + _LEAST_CHANCE) for node in current]
        draws = drawn_again(draws, possible, rng)
        current = [
            from_counts(node, counts + node.counts(draws.codes, own), is_ordered)
            for node, counts, own in zip(nodes, certain, weights, strict=True)
        ]
    return current


def _copies_of_incomplete(rows: Dataset) -> Dataset:
    """Return each row with gaps several times, with its weight shared out."""
    incomplete = np.flatnonzero(rows.is_missing.any(axis=0))
    n_copies = np.clip(_ENOUGH_DRAWS // len(incomplete), 1, _MAX_DRAWS_PER_ROW)
    weights: Floats = rows.row_weights / n_copies
    return replace(rows, weights=weights).take(incomplete.repeat(n_copies))
