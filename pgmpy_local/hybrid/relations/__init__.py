"""What every row of a table keeps, so that a network's samples keep it too.

`equations` proposes sums and products, and `formulas` solves each for a child, which then has no
noise. `orders` finds the columns that never pass another, and `dummies` those that are never set
together. Those two, and the range of a formula's child, are linear `inequalities`, which become the
bounds of whichever members come later in the network's order.

Each relation is proposed by a sample of the `rows`. It has to be unlikely by chance, and to hold in
all rows that have its columns.
"""

from pgmpy_local.hybrid.relations.finding import Relations, find_relations

__all__ = ["Relations", "find_relations"]
