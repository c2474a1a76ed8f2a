"""Learning one node's leaves from counts."""

from pgmpy_local.local.merging import Merging, merge_leaves
from pgmpy_local.local.partition import Leaves, is_idle, leaf_of_every_configuration

__all__ = ["Leaves", "Merging", "is_idle", "leaf_of_every_configuration", "merge_leaves"]
