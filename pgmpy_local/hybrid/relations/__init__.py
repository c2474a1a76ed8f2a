"""What every row of a table keeps, so that a network's samples keep it too."""

from pgmpy_local.hybrid.relations.finding import Relations, find_relations

__all__ = ["Relations", "find_relations"]
