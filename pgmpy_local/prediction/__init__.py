"""Exact answers for many rows at once, from any discrete Bayesian network."""

from pgmpy_local.prediction.propagation import Propagator
from pgmpy_local.prediction.queries import impute, log_likelihood, predict_proba

__all__ = ["Propagator", "impute", "log_likelihood", "predict_proba"]
