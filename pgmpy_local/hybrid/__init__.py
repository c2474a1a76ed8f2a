"""Hybrid networks, whose decision graphs choose the context and whose leaves are regressions."""

from pgmpy_local.hybrid.cpd import HybridCPD
from pgmpy_local.hybrid.estimators import HybridClassifier, HybridRegressor
from pgmpy_local.hybrid.network import HybridNetwork
from pgmpy_local.hybrid.search import HybridSearch

__all__ = ["HybridCPD", "HybridClassifier", "HybridNetwork", "HybridRegressor", "HybridSearch"]
