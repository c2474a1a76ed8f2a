"""Variable elimination in any semiring, for many rows of evidence at once."""

from pgmpy_local.elimination.batching import Batch, batches, marginals
from pgmpy_local.elimination.buckets import Semiring, Table, best_states, eliminate
from pgmpy_local.elimination.planning import Plan, plan_elimination

__all__ = [
    "Batch",
    "Plan",
    "Semiring",
    "Table",
    "batches",
    "best_states",
    "eliminate",
    "marginals",
    "plan_elimination",
]
