"""Santana, Francês and Costa's structure learning by multiple regressions."""

from pgmpy_local.regression.gaussian import GaussianNetwork
from pgmpy_local.regression.search import RegressionSearch

__all__ = ["GaussianNetwork", "RegressionSearch"]
