"""What a network is inside the package: a schema, and a node for each of its variables."""

from pgmpy_local.model.node import DecisionGraph

__all__ = ["DecisionGraph"]
