"""Drawing rows of codes from a discrete network, exactly, also given evidence."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local.data import MISSING
from pgmpy_local.inference.propagation import Propagator, RowCodes, RowError, answer_rows
from pgmpy_local.model import DecisionGraph, Table, ancestral_order
from pgmpy_local.model.network import with_ancestors


def draw_rows(tables: list[Table], row: RowCodes, n: int, rng: np.random.Generator) -> RowCodes:
    """Return `n` independent completions of a single `row`."""
    is_open = row[:, 0] == MISSING
    # Evidence changes the distribution of its ancestors. All other nodes follow their own CPDs.
    is_changed = with_ancestors(tables, ~is_open)
    steps = []
    if not is_open.all():
        is_ancestor = is_changed & is_open
        ancestors = np.flatnonzero(is_ancestor)
        try:
            propagator = Propagator(tables, is_ancestor, is_thorough=True)
            steps = propagator.conditionals(row.copy(), ancestors)
        except RowError as error:
            raise ValueError(f"The evidence {error}.") from None
    steps += [tables[v] for v in ancestral_order(tables) if not is_changed[v]]

    codes = row.clip(0).repeat(n, axis=1)
    for table in steps:
        node = _as_graph(table)
        codes[node.child] = node.draw(codes, rng)
    return codes


def draw_gaps(
    tables: list[Table],
    codes: RowCodes,
    variables: ArrayLike,
    index: pd.Index,
    rng: np.random.Generator,
) -> RowCodes:
    """Return the codes with one joint draw for each row's gaps in some variables."""
    is_wanted = np.isin(range(len(tables)), variables)

    def question(propagator: Propagator, rows: RowCodes) -> RowCodes:
        return propagator.sample(rows, is_wanted, rng).T

    return answer_rows(question, tables, codes, index, is_random=True).T


def _as_graph(table: Table) -> DecisionGraph:
    """Return the node that has a leaf for each column of a table."""
    child, *parents = table.variables
    columns = table.values.reshape(len(table.values), -1)
    leaf_of = np.arange(columns.shape[1]).reshape(table.values.shape[1:])
    # What a rounded column lacks to 1 would all go to the last state, even an impossible one.
    return DecisionGraph(child, tuple(parents), leaf_of, (columns / columns.sum(axis=0)).T)
