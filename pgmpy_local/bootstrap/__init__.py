"""How much of a learned graph is chance."""

from pgmpy_local.bootstrap.confidence import EdgeConfidence
from pgmpy_local.bootstrap.replicates import edge_confidence

__all__ = ["EdgeConfidence", "edge_confidence"]
