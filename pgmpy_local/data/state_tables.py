"""Tables whose cells are the states themselves, which is the form that pgmpy reads and writes."""

import pandas as pd

from pgmpy_local.data.labels import label_index
from pgmpy_local.data.schema import Schema
from pgmpy_local.data.variable import Codes, Variable


def as_states(schema: Schema, codes: Codes) -> pd.DataFrame:
    """Return a categorical column for each variable, given codes of shape (n_variables, n_rows).

    Unlike in `Schema.decode`, the state of gaps is written out. Only `MISSING` becomes NaN.
    """
    columns = map(state_column, schema.variables, codes)
    frame = pd.DataFrame(dict(enumerate(columns)))
    frame.columns = label_index(schema.names)
    return frame


def state_column(variable: Variable, codes: Codes) -> pd.Categorical:
    """Return one variable's cells, with all its states for categories."""
    return pd.Categorical.from_codes(codes, dtype=variable.categories)
