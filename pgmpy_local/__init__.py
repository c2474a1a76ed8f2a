"""Compact, readable Bayesian and possibilistic networks for pgmpy."""

from typing import TYPE_CHECKING

from pgmpy_local import measures
from pgmpy_local.bayesian import (
    DecisionGraphClassifier,
    DecisionGraphCPD,
    DecisionGraphEstimator,
    DecisionGraphNetwork,
    DecisionGraphScore,
    DecisionGraphSearch,
    K2Search,
)
from pgmpy_local.bootstrap import (
    EdgeConfidence,
    Refits,
    confidence_interval,
    edge_confidence,
    refit,
)
from pgmpy_local.causal import CausalEffect, causal_effect
from pgmpy_local.granger import GrangerSearch
from pgmpy_local.hybrid import (
    HybridClassifier,
    HybridCPD,
    HybridNetwork,
    HybridRegressor,
    HybridSearch,
)
from pgmpy_local.imputation import NetworkImputer, pool_results
from pgmpy_local.inference import (
    class_profiles,
    impute,
    influence,
    log_likelihood,
    predict_mean,
    predict_proba,
    predict_quantiles,
    sample,
)
from pgmpy_local.plotting import plot
from pgmpy_local.possibilistic import (
    PossibilisticClassifier,
    PossibilisticFactor,
    PossibilisticInference,
    PossibilisticNetwork,
    PossibilisticSearch,
)
from pgmpy_local.regression import RegressionSearch
from pgmpy_local.storage import ModelFileError, export, load, save

if TYPE_CHECKING:
    from pgmpy_local.inference.junction_tree import JunctionTreeInference

__version__ = "0.5.0"

__all__ = [
    "CausalEffect",
    "DecisionGraphCPD",
    "DecisionGraphClassifier",
    "DecisionGraphEstimator",
    "DecisionGraphNetwork",
    "DecisionGraphScore",
    "DecisionGraphSearch",
    "EdgeConfidence",
    "GrangerSearch",
    "HybridCPD",
    "HybridClassifier",
    "HybridNetwork",
    "HybridRegressor",
    "HybridSearch",
    "JunctionTreeInference",
    "K2Search",
    "ModelFileError",
    "NetworkImputer",
    "PossibilisticClassifier",
    "PossibilisticFactor",
    "PossibilisticInference",
    "PossibilisticNetwork",
    "PossibilisticSearch",
    "Refits",
    "RegressionSearch",
    "causal_effect",
    "class_profiles",
    "confidence_interval",
    "edge_confidence",
    "export",
    "impute",
    "influence",
    "load",
    "log_likelihood",
    "measures",
    "plot",
    "pool_results",
    "predict_mean",
    "predict_proba",
    "predict_quantiles",
    "refit",
    "sample",
    "save",
]


def __getattr__(name: str) -> type:
    if name != "JunctionTreeInference":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # Its base class takes pgmpy most of a second to import.
    from pgmpy_local.inference.junction_tree import JunctionTreeInference

    return JunctionTreeInference
