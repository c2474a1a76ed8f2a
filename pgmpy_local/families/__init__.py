"""From tables to the nodes of a discrete network, whether the tables hold counts or degrees."""

from pgmpy_local.families.fitting import Families, FittedFamily
from pgmpy_local.families.learner import GreedyLearner, LocalStructure

__all__ = ["Families", "FittedFamily", "GreedyLearner", "LocalStructure"]
