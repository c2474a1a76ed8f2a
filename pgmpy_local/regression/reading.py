"""The rows that regressions use, and which of their columns count as numbers."""

from typing import Literal

import numpy as np

from pgmpy_local._typing import Ints
from pgmpy_local._warn import warn
from pgmpy_local.data import Dataset, quoted
from pgmpy_local.data.mixed import as_quantities

GapHandling = Literal["em", "drop"]


def kept_rows(data: Dataset) -> Ints:
    """Return the rows without gaps, and warn of the others."""
    rows = data.complete_rows()
    n_rows = data.codes.shape[1]
    if len(rows) < n_rows:
        worst = data.names[data.is_missing.sum(axis=1).argmax()]
        problem = f"{n_rows - len(rows):,} of {n_rows:,} rows have missing cells"
        if not len(rows):
            raise ValueError(f"{problem}, most often in column {worst!r}. Drop or fill it.")
        warn(f"{problem}, most often in {worst!r}, and are left out.")
    return rows


def with_whole_numbers_settled(data: Dataset, open_ones: list[int]) -> Dataset:
    """Take columns of a few whole numbers for continuous, if that leaves a Gaussian network.

    Beside measurements they are mostly counts, grades and flags. Where they outnumber those, they
    are more likely the codes of a survey, which a straight line would misread.
    """
    nominal = np.flatnonzero(data.schema.n_states).tolist()
    if not nominal or nominal != open_ones:
        return data
    n_measured = len(data.names) - len({*nominal, *data.constant_variables()})
    if not n_measured:
        return data

    names = quoted(data.names[variable] for variable in nominal)
    if len(nominal) > n_measured:
        warn(
            f"Most columns hold a few whole numbers, which are taken for states: {names}. So "
            "model_ is a discrete network. For a Gaussian one, pass variable_types='continuous'."
        )
        return data
    warn(
        f"The few whole numbers in {names} are taken for quantities, so that model_ is a Gaussian "
        "network. To confirm that, pass variable_types='continuous'. If a column holds the codes "
        "of categories, map it to 'nominal' there."
    )
    return as_quantities(data, nominal)
