"""Exact answers from any discrete Bayesian network, for one question or for many rows at once."""

from pgmpy_local.inference.propagation import Propagator
from pgmpy_local.inference.queries import impute, log_likelihood, predict_proba
from pgmpy_local.inference.ranking import influence
from pgmpy_local.inference.sampling import sample
from pgmpy_local.inference.tables import Table

__all__ = [
    "Propagator",
    "Table",
    "impute",
    "influence",
    "log_likelihood",
    "predict_proba",
    "sample",
]
