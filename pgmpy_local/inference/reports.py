"""Sets and ranges as evidence in a discrete network.

A cell that says "B or C" is a gap with an observed child: the *report*. The report's states are the
variable's sets, and its table says how much of each of the variable's states a set allows. So
whatever answers for gaps also answers for sets. Where a cell is precise or missing, the report is
unobserved, and like any unobserved leaf it is left out.
"""

from collections.abc import Sequence

import numpy as np

from pgmpy_local.data import Dataset
from pgmpy_local.inference.propagation import Report, RowCodes
from pgmpy_local.model import Table


def with_reports(tables: Sequence[Table], data: Dataset) -> tuple[list[Table], RowCodes]:
    """Return the tables and the rows' evidence, followed by those of any reports."""
    codes = data.blanked().evidence()
    tables = list(tables)
    if not data.sets:
        return tables, codes
    for variable, sets in data.sets.items():
        shares = sets.shares(data.schema.variables[variable])
        # A variable with a single state would count as observed in every row.
        shares = np.vstack([shares, np.ones(shares.shape[1])])
        tables.append(Report((len(tables), variable), shares))
    return tables, np.vstack([codes, *(sets.of_row for sets in data.sets.values())], dtype=np.int32)
