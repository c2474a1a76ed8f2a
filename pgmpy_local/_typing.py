"""Names for the types that recur throughout the package."""

from collections.abc import Collection, Hashable, Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Words = NDArray[np.uint64]

Positions = NDArray[np.uint32]
"""Some rows or columns. They are unsigned, which spares Numba a test for negative ones."""

Parents = tuple[int, ...]
"""Column positions of a node's parents, in the order in which they were chosen."""

StateNames = Mapping[Hashable, Iterable[Hashable]]
"""pgmpy's ``state_names``: for some variables, all their states in order."""

SetsByCode = Mapping[Hashable, Collection[Hashable] | pd.Interval]
StateSets = SetsByCode | Mapping[Hashable, SetsByCode]
"""The set or range that each code stands for: in every column, or column by column."""
