"""Compact, readable Bayesian networks for pgmpy: CPDs as decision graphs."""

from pgmpy_local import measures
from pgmpy_local.bayesian import (
    DecisionGraphCPD,
    DecisionGraphEstimator,
    DecisionGraphScore,
    K2Search,
)

__all__ = [
    "DecisionGraphCPD",
    "DecisionGraphEstimator",
    "DecisionGraphScore",
    "K2Search",
    "measures",
]
