"""How the search over orders is run on counts.

Beside a large family only the best few candidates stay in the race, since counting is what takes
the time. Of very many rows the search sees a sample, and then one last climb sees all, to turn the
arcs within each family. The final nodes are chosen among all predecessors either way.
"""

import copy
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations, starmap

import numpy as np

from pgmpy_local._typing import Parents
from pgmpy_local.bayesian.local_search import LocalSearch
from pgmpy_local.structure import Constraints, FamilyScorer, OrderSearch, map_nodes
from pgmpy_local.structure.orders import Found

_MAX_PARENTS = 8
_BEAM_CELLS, _LEAST_BEAM = 2_000, 8
_MAX_PERTURBATIONS = 50
_SAMPLE_ROWS = 10_000


def find_order(
    local: LocalSearch,
    constraints: Constraints,
    *,
    start: list[int] | None,
    n_restarts: int,
    random_state: int | None,
    is_late: Callable[[], bool],
    n_jobs: int | None,
    show_progress: bool,
) -> Found:
    """Return the best order of one search and `n_restarts` more from random orders.

    The first may begin at `start`: an order found on much the same rows, which needs only a short
    search.
    """
    n_variables, scorer = len(constraints.required), local.table_scorer
    seeds = np.random.default_rng(random_state).integers(2**63, size=n_restarts + 2)
    sampling, *rngs = map(np.random.default_rng, seeds)
    quick = _scorer_of_sample(local, sampling) or scorer
    most = int(min(_MAX_PARENTS, local.limits.max_indegree))
    n_perturbations = min(max(10, n_variables), _MAX_PERTURBATIONS)

    def beam(family: Parents) -> int:
        return max(_LEAST_BEAM, _BEAM_CELLS // local.families.n_configurations(family))

    def run(number: int) -> Found | None:
        if number and is_late():
            return None
        rng = rngs[number]
        search = OrderSearch(
            quick, constraints, max_indegree=most, rng=rng, beam=beam, is_late=is_late
        )
        if number:
            found = search.run(n_perturbations, rng.permutation(n_variables).tolist())
        elif start:
            found = search.run(n_perturbations // 5, start, rough=False)
        else:
            found = search.run(n_perturbations)
        if quick is not scorer and not is_late():
            families = ((child, *parents) for child, parents in enumerate(found.parents))
            near = copy.deepcopy(constraints)
            near.restrict(pair for family in families for pair in combinations(family, 2))
            search = OrderSearch(scorer, near, max_indegree=most, rng=rng, is_late=is_late)
            found = search.run(0, found.order, rough=False)
        return found

    results = map_nodes(
        run, range(len(rngs)), n_jobs=n_jobs, show_progress=show_progress, unit="start"
    )
    if not n_restarts:
        return next(filter(None, results))
    # However far each got, they are compared on all rows.
    return max(
        filter(None, results), key=lambda f: sum(starmap(scorer.score, enumerate(f.parents)))
    )


def _scorer_of_sample(local: LocalSearch, rng: np.random.Generator) -> FamilyScorer | None:
    """Return the scorer of a sample of the rows, unless they are few enough."""
    data, n_rows = local.data, local.data.codes.shape[1]
    if min(n_rows, data.n_rows) < 2 * _SAMPLE_ROWS:
        return None
    chances = None if data.weights is None else data.weights / data.n_rows
    rows = rng.choice(n_rows, _SAMPLE_ROWS, replace=chances is not None, p=chances)
    return LocalSearch(replace(data.take(rows), weights=None), local.limits).table_scorer
