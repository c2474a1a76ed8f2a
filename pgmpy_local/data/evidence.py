"""The front door for new rows, which a fitted network reads by its own states."""

from collections.abc import Collection, Hashable, Mapping
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgmpy_local.data.frames import check_frame, missing_markers, select
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.options import check_choice
from pgmpy_local.data.states import GAP_STATE, MISSING, match_states, unknown_states

Unseen = Literal["error", "missing"]

_REMEDY = (
    "make the column categorical before you split and fit, so that every state is known. The "
    "prediction functions also take unseen='missing'"
)


def encode_rows(
    frame: pd.DataFrame,
    state_names: Mapping[Hashable, list[Hashable]],
    *,
    hidden: Collection[Hashable] = (),
    missing_values: Collection[Hashable] | None = None,
    unseen: Unseen = "error",
) -> NDArray[np.int32]:
    """Return the codes by variable and row. Absent and `hidden` columns are `MISSING`.

    >>> sky = pd.DataFrame({"sky": ["sun", None, "rain"]})
    >>> encode_rows(sky, {"sky": ["rain", "sun"], "wet": [False, True]}).tolist()
    [[1, -1, 0], [-1, -1, -1]]
    """
    check_choice("unseen", unseen, get_args(Unseen))
    check_frame(frame)
    codes = np.full((len(state_names), len(frame)), MISSING, dtype=np.int32)
    if frame.empty:
        return codes
    check_evidence_columns(labels := frame.columns.tolist(), state_names)
    columns = dict(select(frame, [label for label in labels if label in state_names]).items())
    markers = missing_markers(missing_values)
    for row, (name, states) in zip(codes, state_names.items(), strict=True):
        if name in columns and name not in hidden:
            row[:], unknown = match_states(name, columns[name].array, states, markers)
            if unknown and unseen == "error":
                raise unknown_states(name, unknown, states, _REMEDY)
            _check_not_retyped(name, unknown, states)
            if GAP_STATE in states:
                row[row == MISSING] = states.index(GAP_STATE)
    return codes


def _check_not_retyped(name: Hashable, unknown: list[Hashable], states: list[Hashable]) -> None:
    """Refuse to take for a gap what is surely a state, such as "1" for 1."""
    by_text = {_as_text(state): state for state in states} if unknown else {}
    for value in unknown:
        if (text := _as_text(value)) in by_text:
            raise ValueError(
                f"Column {name!r} holds {value!r}, but the network has that state as "
                f"{by_text[text]!r}. Read or convert the column as it was for fitting."
            )


def _as_text(value: Hashable) -> str:
    return str(value).strip().removesuffix(".0")


def check_evidence_columns(labels: list[Hashable], variables: Collection[Hashable]) -> None:
    """Refuse to take a variable for unknown when the data surely has it under another name."""
    present = set(labels)
    absent = {str(v).strip().casefold(): v for v in variables if v not in present}
    for label in labels:
        if label not in variables and (spelling := str(label).strip().casefold()) in absent:
            raise ValueError(
                f"The data has a column {label!r}, but the network calls it "
                f"{absent[spelling]!r}. Rename it."
            )
    if present.isdisjoint(variables):
        raise ValueError(f"The data has none of the network's columns: {quoted(variables)}.")
