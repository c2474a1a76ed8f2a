"""Reading a decision graph as a diagram, rules and independencies."""

from pgmpy_local.graphs.independence import Independence
from pgmpy_local.graphs.named import NamedGraph
from pgmpy_local.graphs.readable import ReadableTable
from pgmpy_local.graphs.rules import POSSIBILITY, PROBABILITY, Rule, Rules

__all__ = [
    "POSSIBILITY",
    "PROBABILITY",
    "Independence",
    "NamedGraph",
    "ReadableTable",
    "Rule",
    "Rules",
]
