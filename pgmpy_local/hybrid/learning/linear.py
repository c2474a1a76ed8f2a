"""The rows as one linear model sees them: enough to order the variables, and to begin EM."""

from collections.abc import Sequence

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Dataset, Schema, Variable
from pgmpy_local.linear.gram import Gram
from pgmpy_local.model.hybrid import Axis

_MAX_DUMMIES = 16
_MAX_CANDIDATES = 32  # A node's time grows with their square.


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


def likeliest_parents(gram: Gram, child: int, parents: Parents, candidates: Ints) -> Parents:
    """Return as many candidates as a node can try: its linear parents, and the best additions."""
    if len(candidates) > _MAX_CANDIDATES:
        scores = gram.score_additions(child, parents, candidates)
        scores[np.isin(candidates, parents)] = np.inf
        candidates = candidates[np.sort(np.argsort(-scores, kind="stable")[:_MAX_CANDIDATES])]
    return tuple(candidates.tolist())
