"""Possibilistic networks: learning from imprecise rows, and min-max inference."""

from pgmpy_local.possibilistic.classifier import PossibilisticClassifier
from pgmpy_local.possibilistic.factor import PossibilisticFactor
from pgmpy_local.possibilistic.inference import PossibilisticInference
from pgmpy_local.possibilistic.network import PossibilisticNetwork
from pgmpy_local.possibilistic.search import PossibilisticSearch

__all__ = [
    "PossibilisticClassifier",
    "PossibilisticFactor",
    "PossibilisticInference",
    "PossibilisticNetwork",
    "PossibilisticSearch",
]
