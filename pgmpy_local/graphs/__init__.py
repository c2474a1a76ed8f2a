"""Reading a table as a decision graph: its diagram, rules and independencies."""

from pgmpy_local.graphs.decision_graph import DecisionGraph
from pgmpy_local.graphs.independence import Independence
from pgmpy_local.graphs.notation import POSSIBILITY, PROBABILITY
from pgmpy_local.graphs.rules import Rule, Rules

__all__ = ["POSSIBILITY", "PROBABILITY", "DecisionGraph", "Independence", "Rule", "Rules"]
