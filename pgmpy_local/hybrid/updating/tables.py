"""The exact update of a node whose leaves are plain distributions over states."""

import numpy as np
from scipy.special import softmax

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.model.hybrid import HybridNode, Logistic, Regression
from pgmpy_local.model.hybrid.bounds import Limits
from pgmpy_local.model.hybrid.laws import LOG_SPREAD, MEAN, Responses


def as_table(node: HybridNode) -> HybridNode:
    """Write an ordinal regression without slopes as the table that it is.

    As a regression, its shares could only change as far as a shift or a wider spread moves them.
    """
    law = node.law
    if not isinstance(law, Regression) or law.axis.is_continuous or law.leaves.slopes or law.bounds:
        return node
    outputs = law.leaves.intercepts[..., None]  # (n_leaves, n_outputs, 1)
    spreads = np.exp(outputs[:, LOG_SPREAD].clip(*law.log_spreads))
    limits = Limits.of([], law.axis, [])
    given = Responses(law, np.arange(len(outputs)), outputs[:, MEAN], spreads, limits)
    table = _with_counts(Logistic(law.axis, law.leaves), np.exp(given.log_chances(law.axis.points)))
    return node._replace(law=table)


def counted(law: Logistic, leaves: Ints, numbers: Floats, weights: Floats) -> Logistic:
    """Add rows that are in these leaves. A table's sizes times its probabilities are its counts."""
    outputs = law.leaves.intercepts
    if outputs.shape[1] < len(law.axis.points):
        outputs = np.column_stack([np.zeros(len(outputs)), outputs])
    counts = law.leaves.sizes[:, None] * softmax(outputs, axis=1)
    np.add.at(counts, (leaves, law.axis.codes(numbers)), weights)
    return _with_counts(law, counts)


def _with_counts(law: Logistic, counts: Floats) -> Logistic:
    logs = np.log(counts.clip(np.finfo(float).tiny))
    is_binary = len(law.axis.points) == 2
    intercepts = np.diff(logs) if is_binary else logs - logs.mean(axis=1, keepdims=True)
    return law._replace(leaves=law.leaves._replace(intercepts=intercepts))
