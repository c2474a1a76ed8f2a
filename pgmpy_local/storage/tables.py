"""A table as its leaves, and a decision diagram that finds each parent configuration's leaf.

The diagram has a level for each parent. A level is a list of branches, and a branch lists, for each
state of the parent, a branch of the next level or, at the last level, a leaf. Equal branches are
stored once, so a huge table with few leaves mostly has a small diagram.

>>> leaves, diagram = compress(np.array([[[0.9, 0.2], [0.0, 0.0]], [[0.1, 0.8], [1.0, 1.0]]]))
>>> leaves.tolist(), [level.tolist() for level in diagram]
([[0.9, 0.1], [0.2, 0.8], [0.0, 1.0]], [[[0, 1]], [[0, 1], [2, 2]]])
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import first_positions, label_tuples


def compress(values: Floats) -> tuple[Floats, list[Ints]]:
    """Return the columns that differ in any bit, as rows, and the diagram unless all do."""
    table = values.reshape(len(values), -1)
    targets = label_tuples(pd.factorize(row)[0] for row in table.view(np.int64))
    leaves = table.T[first_positions(targets)]
    diagram: list[Ints] = []
    if len(leaves) < len(targets):
        for n_states in reversed(values.shape[1:]):
            branches = targets.reshape(-1, n_states)
            targets = label_tuples(branches.T)
            diagram.insert(0, branches[first_positions(targets)])
    return leaves, diagram


def expand(leaves: Floats, diagram: Sequence[Ints]) -> Floats:
    """Return the table, with a column for each parent configuration."""
    targets = np.arange(len(diagram[0] if diagram else leaves))
    for level in diagram:
        targets = level[targets].ravel()
    return leaves.T.take(targets, axis=1)
