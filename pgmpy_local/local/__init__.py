"""Learning one node's decision graph from counts or degrees.

`NodeSearch` is the default learner's way, and chooses the parents too. `Fitter` is the papers' way,
for given parents and any measure.
"""

from pgmpy_local.local.estimation import estimate
from pgmpy_local.local.fitter import Fitter
from pgmpy_local.local.merging import MERGING_RULE, Merging
from pgmpy_local.local.node_search import Node, NodeSearch
from pgmpy_local.local.rivals import Limits

__all__ = ["MERGING_RULE", "Fitter", "Limits", "Merging", "Node", "NodeSearch", "estimate"]
