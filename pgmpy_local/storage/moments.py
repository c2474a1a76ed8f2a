"""What a file keeps of some variables' means, and of the triangular root of their covariance."""

from typing import Any

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.storage.parts import Part


def write_moments(means: Floats, root: Floats) -> dict[str, Any]:
    """Return the means, and each row of the root up to the diagonal."""
    rows = [row[: place + 1] for place, row in enumerate(root.tolist())]
    return {"means": means.tolist(), "root": rows}


def read_moments(part: Part, n_variables: int, *other_fields: str) -> tuple[Floats, Floats]:
    """Undo `write_moments`."""
    part.allow("means", "root", *other_fields)
    means = part.field("means").array(n_variables)
    rows = part.field("root").items(n_variables)
    triangle = [number for place, row in enumerate(rows) for number in row.numbers(place + 1)]
    root = np.zeros((n_variables, n_variables))
    root[np.tril_indices(n_variables)] = triangle
    return means, root
