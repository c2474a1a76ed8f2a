"""Structure search, for any kind of family that can be scored."""

from pgmpy_local.structure.budget import Budget, MaxCliqueCells, refused_arcs
from pgmpy_local.structure.constraints import Constraints
from pgmpy_local.structure.greedy import FamilyScorer, forward_gains, greedy_parents, without
from pgmpy_local.structure.learner import Findings, Learner, add_structure
from pgmpy_local.structure.orders import OrderSearch
from pgmpy_local.structure.threads import map_nodes

__all__ = [
    "Budget",
    "Constraints",
    "FamilyScorer",
    "Findings",
    "Learner",
    "MaxCliqueCells",
    "OrderSearch",
    "add_structure",
    "forward_gains",
    "greedy_parents",
    "map_nodes",
    "refused_arcs",
    "without",
]
