"""Pictures of networks and decision graphs. matplotlib is imported only when one is drawn."""

from pgmpy_local.plotting.dispatch import plot

__all__ = ["plot"]
