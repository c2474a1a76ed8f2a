"""Partitions of parent configurations into leaves: learning them, and reading them."""

from pgmpy_local.leaves.decision_graph import DecisionGraph
from pgmpy_local.leaves.independence import Independence
from pgmpy_local.leaves.merging import Merging, merge_leaves
from pgmpy_local.leaves.notation import POSSIBILITY, PROBABILITY
from pgmpy_local.leaves.partition import Leaves, is_idle, leaf_of_every_configuration
from pgmpy_local.leaves.rules import Rule, Rules

__all__ = [
    "POSSIBILITY",
    "PROBABILITY",
    "DecisionGraph",
    "Independence",
    "Leaves",
    "Merging",
    "Rule",
    "Rules",
    "is_idle",
    "leaf_of_every_configuration",
    "merge_leaves",
]
