"""Pictures of networks and decision graphs. The `plot` extra is imported only to draw one."""

from pgmpy_local.plotting.dispatch import plot

__all__ = ["plot"]
