"""Structure search, for any kind of family that can be scored."""

from pgmpy_local.structure.cliques import DEFAULT_MAX_CLIQUE_CELLS, bound_cliques, report_removed
from pgmpy_local.structure.constraints import Constraints
from pgmpy_local.structure.greedy import FamilyScorer, greedy_parents, without
from pgmpy_local.structure.learner import Findings, Learner, add_structure
from pgmpy_local.structure.orders import OrderSearch
from pgmpy_local.structure.threads import map_nodes

__all__ = [
    "DEFAULT_MAX_CLIQUE_CELLS",
    "Constraints",
    "FamilyScorer",
    "Findings",
    "Learner",
    "OrderSearch",
    "add_structure",
    "bound_cliques",
    "greedy_parents",
    "map_nodes",
    "report_removed",
    "without",
]
