"""Names for the types that recur throughout the package."""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

Parents = tuple[int, ...]
"""Column positions of a node's parents, in the order in which they were chosen."""

StateNames = Mapping[Hashable, Iterable[Hashable]]
"""pgmpy's ``state_names``: for some variables, all their states in order."""
