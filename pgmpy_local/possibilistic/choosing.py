"""Picking one state of a node, where degrees only say which are possible.

The minimum lets the rarest entry of a row decide alone, and a nearly blank record raises every
entry that it allows. So a learned network goes by its records' votes. Each table of votes is turned
into shares given the parents, and those are multiplied, so that all the evidence counts.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.model import Table, TableNetwork
from pgmpy_local.possibilistic.batching import marginals
from pgmpy_local.possibilistic.degrees import most_possible_states
from pgmpy_local.possibilistic.elimination import LOG_SUM_PRODUCT
from pgmpy_local.possibilistic.records import Records
from pgmpy_local.possibilistic.votes import conditional_shares


class Chooser:
    """Picks states in a network: by votes if every node has them, and otherwise by degrees."""

    def __init__(self, network: TableNetwork, votes: Sequence[Floats | None]) -> None:
        self.network = network
        self._votes = [own for own in votes if own is not None]

    def best_states(self, rows: Records, target: int) -> Ints:
        """Return the best state of `target` among those that each row allows."""
        if len(self._votes) < len(self.network.nodes):
            return most_possible_states(self.network.nodes, rows, target)
        is_open = rows.codes.max(axis=1, initial=0) >= rows.schema.n_states
        tables = _bearing_on(target, self._log_shares, is_open)
        support = marginals(tables, rows, LOG_SUM_PRODUCT, keep=[target])
        is_best = np.isclose(support, support.max(axis=0), rtol=ROUNDING, atol=0)
        return is_best.argmax(axis=0)

    def share_predicted(self, rows: Records) -> float:
        """Return the share of precise cells that are the best state, given the rest of the row."""
        # A value that is no state allows none. It is never predicted, and is no evidence.
        n_allowed = rows.n_allowed()
        evidence = rows.blanked(n_allowed == 0)
        n_right = 0.0
        n_cells = 0.0
        for target, sizes in enumerate(n_allowed):
            asked = np.flatnonzero(sizes <= 1)
            is_target = np.arange(len(n_allowed))[:, None] == target
            predicted = self.best_states(evidence.take(asked).blanked(is_target), target)
            weights = rows.row_weights[asked]
            n_right += weights[predicted == rows.codes[target, asked]].sum()
            n_cells += weights.sum()
        if not n_cells:
            raise ValueError("The data has no precise cell to predict.")
        return float(n_right / n_cells)

    @cached_property
    def _log_shares(self) -> list[Table]:
        pairs = zip(self.network.nodes, self._votes, strict=True)
        return [Table(node.variables, np.log(conditional_shares(own))) for node, own in pairs]


def _bearing_on(target: int, tables: list[Table], is_open: Bools) -> list[Table]:
    """Return the tables that open variables link to the target. Others favour no state of it."""
    linked = {target}
    while True:
        found = [table for table in tables if not linked.isdisjoint(table.variables)]
        reached = {v for table in found for v in table.variables if is_open[v]}
        if reached <= linked:
            return found
        linked |= reached
