"""The decision graph, and reading one as a diagram, rules and independencies."""

from pgmpy_local.graphs.decision_graph import DecisionGraph
from pgmpy_local.graphs.independence import Independence
from pgmpy_local.graphs.named import NamedGraph
from pgmpy_local.graphs.rules import POSSIBILITY, PROBABILITY, Rule, Rules

__all__ = [
    "POSSIBILITY",
    "PROBABILITY",
    "DecisionGraph",
    "Independence",
    "NamedGraph",
    "Rule",
    "Rules",
]
