"""Bayesian networks whose CPDs are decision graphs."""

from pgmpy_local.bayesian.classifier import DecisionGraphClassifier
from pgmpy_local.bayesian.cpd import DecisionGraphCPD
from pgmpy_local.bayesian.estimator import DecisionGraphEstimator
from pgmpy_local.bayesian.k2 import K2Search
from pgmpy_local.bayesian.network import DecisionGraphNetwork
from pgmpy_local.bayesian.score import DecisionGraphScore
from pgmpy_local.bayesian.search import DecisionGraphSearch

__all__ = [
    "DecisionGraphCPD",
    "DecisionGraphClassifier",
    "DecisionGraphEstimator",
    "DecisionGraphNetwork",
    "DecisionGraphScore",
    "DecisionGraphSearch",
    "K2Search",
]
