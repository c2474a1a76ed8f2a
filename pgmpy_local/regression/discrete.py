"""Decision-graph CPDs for a structure that tests have chosen."""

from collections.abc import Callable, Hashable, Sequence

from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._typing import Parents
from pgmpy_local.bayesian.families import CountFamilies
from pgmpy_local.data import Dataset
from pgmpy_local.measures import PenalizedDirichlet
from pgmpy_local.structure import bound_cliques, report_removed


def fit_discrete(
    data: Dataset,
    parents: list[Parents],
    required: Sequence[Parents],
    score: Callable[[int, Parents], float],
    max_clique_cells: int | None,
) -> tuple[DiscreteBayesianNetwork, list[Parents], list[tuple[Hashable, Hashable]]]:
    """Return the network within the clique bound, its parents, and the arcs that the bound cost."""
    kept = bound_cliques(
        parents,
        required=required,
        score=score,
        names=data.names,
        n_states=data.n_states,
        max_cells=max_clique_cells,
    )
    families = CountFamilies(data, PenalizedDirichlet(), "unrestricted")
    families.check_sizes(kept)
    fitted = (families.fit_chosen(*family) for family in enumerate(kept))
    model = families.network([families.conditional(family) for family in fitted])
    return model, kept, report_removed(parents, kept, data.names, max_clique_cells)
