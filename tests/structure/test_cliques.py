import math

import numpy as np
import pytest

from pgmpy_local.structure.cliques import Cliques
from tests.naive.cliques import largest_clique


@pytest.mark.parametrize("max_cells", [4, 24, 64, 500, math.inf])
@pytest.mark.parametrize("seed", range(6))
def test_accepts_just_what_elimination_along_the_order_affords(seed, max_cells):
    rng = np.random.default_rng(seed)
    n_states, order = rng.integers(1, 5, size=12).tolist(), rng.permutation(12).tolist()
    cliques, families = Cliques(order, n_states, max_cells), []
    for _ in range(25):
        family, others = np.split(rng.permutation(12), [rng.integers(1, 4)])
        family = tuple(family.tolist())
        expected = [
            largest_clique([*families, (*family, other)], n_states, order) <= max_cells
            for other in others.tolist()
        ]
        assert cliques.fit(family, others).tolist() == expected
        assert cliques.add((*family, others.item(0))) == expected[0]
        if expected[0]:
            families.append((*family, others.item(0)))
