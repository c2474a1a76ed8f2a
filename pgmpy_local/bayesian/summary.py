"""A network's size, in a few lines."""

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
        """Count the leaves of a network."""
        n_leaves = [cpd.n_leaves for cpd in model.cpds]
        n_free = [int(cpd.variable_card) - 1 for cpd in model.cpds]
        return cls(
            n_nodes=len(model),
            n_arcs=len(model.edges),
            n_leaves=sum(n_leaves),
            n_parameters=sum(a * b for a, b in zip(n_leaves, n_free, strict=True)),
            n_table_parameters=sum(cpd.get_values()[1:].size for cpd in model.cpds),
            n_removed_arcs=n_removed_arcs,
            bound_cost=float(bound_cost),
        )

    def __repr__(self) -> str:
        sizes = {"node": self.n_nodes, "arc": self.n_arcs, "leaf": self.n_leaves}
        lines = [
            ", ".join(_counted(count, thing) for thing, count in sizes.items()),
            f"{_counted(self.n_parameters, 'parameter')}, where full tables would have "
            f"{self.n_table_parameters:,}",
        ]
        if self.n_removed_arcs:
            lines.append(
                f"max_clique_cells refused {_counted(self.n_removed_arcs, 'arc')}, which cost "
                f"{self.bound_cost:.3g} nats a row"
            )
        return "\n".join(lines)


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing if count == 1 else 'leaves' if thing == 'leaf' else thing + 's'}"
