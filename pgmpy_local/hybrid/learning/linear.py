"""The rows as one linear model sees them: enough to order the variables, and to begin EM."""

from collections.abc import Sequence

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.data import Dataset, Schema, Variable
from pgmpy_local.model.hybrid import Axis

_MAX_DUMMIES = 16


def as_linear(scores: Floats, axes: Sequence[Axis], weights: Floats) -> Dataset:
    """Return rows of scores, in which a nominal variable's states go from the commonest down.

    Its rare states are one. A gap is NaN.
    """
    variables = []
    values = scores.copy()
    for variable, axis in enumerate(axes):
        n_states = 0
        if axis.is_nominal:
            is_seen = ~np.isnan(values[variable])
            codes = values[variable, is_seen].astype(np.intp)
            ranks = np.argsort(np.argsort(-np.bincount(codes, weights[is_seen]), kind="stable"))
            n_states = min(axis.width, _MAX_DUMMIES)
            values[variable, is_seen] = np.minimum(ranks, n_states - 1)[codes]
        variables.append(Variable(variable, list(range(n_states))))
    return Dataset.of_values(Schema(variables), values, weights)
