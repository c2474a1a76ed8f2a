"""What a network is inside the package: a schema, and a node for each of its variables."""

from pgmpy_local.model.conversion import as_network
from pgmpy_local.model.keeping import KeepsSchema, kept_schema
from pgmpy_local.model.network import (
    DiscreteNetwork,
    LinearNetwork,
    Network,
    Table,
    TableNetwork,
    ancestral_order,
    as_evidence,
    check_acyclic,
)
from pgmpy_local.model.node import DecisionGraph

__all__ = [
    "DecisionGraph",
    "DiscreteNetwork",
    "KeepsSchema",
    "LinearNetwork",
    "Network",
    "Table",
    "TableNetwork",
    "ancestral_order",
    "as_evidence",
    "as_network",
    "check_acyclic",
    "kept_schema",
]
