"""The size of a learned network, as `DecisionGraphSearch.summary` reports it."""

from dataclasses import dataclass
from typing import Self

from pgmpy.models import DiscreteBayesianNetwork


@dataclass(frozen=True, repr=False)
class Summary:
    """The size of a network of decision graphs.

    Attributes
    ----------
    n_parameters, n_table_parameters
        The free parameters, and those that full tables over the same parents would have.
    n_removed_arcs, bound_cost
        The arcs that the budget refused, and what the nodes' scores lost by it, in nats a row.
    """

    n_nodes: int
    n_arcs: int
    n_leaves: int
    n_parameters: int
    n_table_parameters: int
    n_removed_arcs: int
    bound_cost: float

    @classmethod
    def of(cls, model: DiscreteBayesianNetwork, n_removed_arcs: int, bound_cost: float) -> Self:
        """Count the leaves and parameters of a network."""
        return cls(
            n_nodes=len(model),
            n_arcs=len(model.edges),
            n_leaves=sum(cpd.n_leaves for cpd in model.cpds),
            n_parameters=sum(cpd.n_parameters for cpd in model.cpds),
            n_table_parameters=sum(cpd.get_values()[1:].size for cpd in model.cpds),
            n_removed_arcs=n_removed_arcs,
            bound_cost=float(bound_cost),
        )

    def __repr__(self) -> str:
        nodes = _counted(self.n_nodes, "node", "nodes")
        arcs = _counted(self.n_arcs, "arc", "arcs")
        leaves = _counted(self.n_leaves, "leaf", "leaves")
        parameters = _counted(self.n_parameters, "parameter", "parameters")
        lines = [
            f"{nodes}, {arcs}, {leaves}",
            f"{parameters}, where full tables would have {self.n_table_parameters:,}",
        ]
        if self.n_removed_arcs:
            refused = _counted(self.n_removed_arcs, "arc", "arcs")
            lines.append(
                f"max_clique_cells refused {refused}, which cost {self.bound_cost:.3g} nats a row"
            )
        return "\n".join(lines)


def _counted(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {singular if count == 1 else plural}"
