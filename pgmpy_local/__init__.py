"""Compact, readable Bayesian and possibilistic networks for pgmpy."""

from pgmpy_local import measures
from pgmpy_local.bayesian import (
    DecisionGraphClassifier,
    DecisionGraphCPD,
    DecisionGraphEstimator,
    DecisionGraphScore,
    DecisionGraphSearch,
    K2Search,
)
from pgmpy_local.bootstrap import EdgeConfidence, edge_confidence
from pgmpy_local.granger import GrangerSearch
from pgmpy_local.inference import impute, log_likelihood, predict_proba
from pgmpy_local.plotting import plot
from pgmpy_local.possibilistic import (
    PossibilisticFactor,
    PossibilisticInference,
    PossibilisticNetwork,
    PossibilisticSearch,
)
from pgmpy_local.regression import RegressionSearch
from pgmpy_local.storage import ModelFileError, load, save

__all__ = [
    "DecisionGraphCPD",
    "DecisionGraphClassifier",
    "DecisionGraphEstimator",
    "DecisionGraphScore",
    "DecisionGraphSearch",
    "EdgeConfidence",
    "GrangerSearch",
    "K2Search",
    "ModelFileError",
    "PossibilisticFactor",
    "PossibilisticInference",
    "PossibilisticNetwork",
    "PossibilisticSearch",
    "RegressionSearch",
    "edge_confidence",
    "impute",
    "load",
    "log_likelihood",
    "measures",
    "plot",
    "predict_proba",
    "save",
]
