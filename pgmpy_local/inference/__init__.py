"""Exact answers for many rows at once, from any discrete Bayesian network."""

from pgmpy_local.inference.propagation import Propagator
from pgmpy_local.inference.queries import impute, log_likelihood, predict_proba
from pgmpy_local.inference.tables import Table

__all__ = ["Propagator", "Table", "impute", "log_likelihood", "predict_proba"]
