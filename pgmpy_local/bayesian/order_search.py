"""How the search over orders is run on counts.

A first search allows two parents, which is quick and finds the rough order. A second goes on from
there with more. If there are very many variables, or nearly all would take every parent that they
can get, that would cost much and gain little. Then candidates are screened, and parents stay few.
Both searches see only a sample of very many rows, and then one last climb sees all, to turn the
arcs within each family. The final nodes are chosen among all predecessors either way.
"""

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, starmap
from typing import Any

import numpy as np

from pgmpy_local.bayesian.families import CountFamilies
from pgmpy_local.bayesian.local_search import MEASURE
from pgmpy_local.data import Dataset
from pgmpy_local.families.scorers import scorer_for
from pgmpy_local.structure import Constraints, FamilyScorer, OrderSearch, map_nodes
from pgmpy_local.structure.orders import Found
from pgmpy_local.structure.screening import promising_parents

_MAX_UNSCREENED_VARIABLES = 80
_N_SCREENED = 20
_DENSE_SHARE = 0.85
_ROUGH_PARENTS, _SCREENED_PARENTS, _PARENTS = 2, 4, 8
_MAX_KICKS = 35
_SAMPLE_ROWS = 10_000


def find_order(
    data: Dataset,
    scorer: FamilyScorer,
    constraints: Constraints,
    *,
    max_indegree: int | None,
    start: list[int] | None,
    n_restarts: int,
    random_state: int | None,
    is_late: Callable[[], bool],
    n_jobs: int | None,
    show_progress: bool,
) -> Found:
    """Return the best order of one search and `n_restarts` more from random orders.

    The first begins at the columns' own order, or at `start`: an order found on much the same rows,
    which needs only a short search.
    """
    n_variables = len(constraints.required)
    seeds = np.random.default_rng(random_state).integers(2**63, size=n_restarts + 2)
    sampling, *rngs = map(np.random.default_rng, seeds)
    quick = _scorer_of_sample(data, sampling) or scorer

    is_wide = n_variables > _MAX_UNSCREENED_VARIABLES
    n_kicks = min(max(10, n_variables // 2), _MAX_KICKS)

    def at_most(n_parents: int) -> int:
        return n_parents if max_indegree is None else min(n_parents, max_indegree)

    @cache
    def screened() -> Constraints:
        screen = partial(promising_parents, quick, constraints=constraints, n_kept=_N_SCREENED)
        kept = map_nodes(screen, range(n_variables), n_jobs=n_jobs)
        return _only(constraints, ((p, child) for child, some in enumerate(kept) for p in some))

    def run(number: int) -> Found | None:
        if number and is_late():
            return None
        rng, most = rngs[number], at_most(_SCREENED_PARENTS if is_wide else _PARENTS)
        search = OrderSearch(quick, screened() if is_wide else constraints)
        first = rng.permutation(n_variables).tolist() if number else start
        is_warm = first is not None and not number
        options: dict[str, Any] = {"rng": rng, "is_late": is_late}
        found = search.run(
            max_indegree=at_most(_ROUGH_PARENTS),
            n_kicks=0 if is_warm else n_kicks // 2,
            start=first,
            **options,
        )
        if not is_late():
            n_full = sum(len(parents) >= _ROUGH_PARENTS for parents in found.parents)
            if not is_wide and n_full > _DENSE_SHARE * n_variables:
                search, most = OrderSearch(quick, screened()), at_most(_SCREENED_PARENTS)
            first, kicks = (first, n_kicks // 5) if is_warm else (found.order, n_kicks)
            found = search.run(max_indegree=most, n_kicks=kicks, start=first, **options)
        if quick is not scorer and not is_late():
            families = ((child, *parents) for child, parents in enumerate(found.parents))
            near = _only(constraints, (pair for f in families for pair in combinations(f, 2)))
            search = OrderSearch(scorer, near)
            found = search.run(max_indegree=most, n_kicks=0, start=found.order, **options)
        # However far it got, it is judged on all rows.
        return found._replace(score=sum(starmap(scorer.score, enumerate(found.parents))))

    results = map_nodes(
        run, range(len(rngs)), n_jobs=n_jobs, show_progress=show_progress, unit="start"
    )
    return max(filter(None, results), key=lambda found: found.score)


def _only(constraints: Constraints, pairs: Iterable[tuple[int, int]]) -> Constraints:
    narrower = copy.deepcopy(constraints)
    narrower.restrict(pairs)
    return narrower


def _scorer_of_sample(data: Dataset, rng: np.random.Generator) -> FamilyScorer | None:
    """Return the scorer of a sample of the rows, unless they are few enough."""
    n_rows = data.codes.shape[1]
    if min(n_rows, data.n_rows) < 2 * _SAMPLE_ROWS:
        return None
    chances = None if data.weights is None else data.weights / data.n_rows
    rows = rng.choice(n_rows, _SAMPLE_ROWS, replace=chances is not None, p=chances)
    sample = replace(data.take(rows), weights=None)
    return scorer_for(CountFamilies(sample, MEASURE, None), merged=False)
