"""Predictive links between time series, by Granger's tests, and networks that forecast."""

from pgmpy_local.granger.search import GrangerSearch

__all__ = ["GrangerSearch"]
