"""Exact answers from discrete and Gaussian networks, for one question or many rows at once."""

from pgmpy_local.inference.profiles import class_profiles
from pgmpy_local.inference.propagation import Propagator
from pgmpy_local.inference.queries import impute, log_likelihood, predict_proba
from pgmpy_local.inference.ranking import influence
from pgmpy_local.inference.sampling import sample
from pgmpy_local.model.network import Table

__all__ = [
    "Propagator",
    "Table",
    "class_profiles",
    "impute",
    "influence",
    "log_likelihood",
    "predict_proba",
    "sample",
]
