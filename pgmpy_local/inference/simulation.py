"""The options of pgmpy's ``simulate`` that are alike in every kind of network."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from pgmpy_local.data import Dataset, Schema, quoted
from pgmpy_local.model.network import Evidence


def read_setting(schema: Schema, do: Evidence, evidence: Evidence) -> Dataset:
    """Return the row that an intervention sets, after checking that it sets each of its nodes."""
    if both := [node for node in do if node in evidence]:
        raise ValueError(f"Node {quoted(both)} cannot be in both do and evidence.")
    setting = schema.encode_row(do)
    check_single(setting, do)
    return setting


def check_single(row: Dataset, do: Evidence) -> None:
    """Refuse an intervention that does not give each of its nodes one value in the `row`."""
    position = row.schema.position
    if several := [node for node in do if position[node] in row.sets]:
        raise ValueError(
            f"do gives {quoted(several)} a set or a range, but an intervention sets one value. Ask "
            "for each value in turn, or pass the set as evidence if it was observed."
        )
    if unset := [node for node in do if row.is_missing[position[node]]]:
        raise ValueError(f"do gives {quoted(unset)} no value.")


def with_gaps(
    rows: pd.DataFrame, missing_prob: Mapping[Hashable, float] | None, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the rows, with each cell of some columns missing by that chance."""
    if not isinstance(missing_prob, Mapping | None):
        raise ValueError(f"missing_prob must map nodes to probabilities, not {missing_prob!r}.")
    rows = rows.copy(deep=False)
    for node, chance in (missing_prob or {}).items():
        if node not in rows.columns or not 0 <= chance <= 1:
            raise ValueError(
                f"missing_prob has {node!r}: {chance!r}, but must map nodes that are returned "
                "to probabilities between 0 and 1."
            )
        rows[node] = rows[node].mask(rng.random(len(rows)) < chance)
    return rows
