import numpy as np
import pytest

from pgmpy_local import measures
from pgmpy_local.data import Counter, read_table
from pgmpy_local.local import answerer
from pgmpy_local.local.answerer import Answerer
from pgmpy_local.local.scoring import Scorer
from tests.examples import random_frame


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("name", ["adaptive_dirichlet", "bdeu"])
@pytest.mark.parametrize("seed", range(6))
def test_answers_are_the_measures_of_the_families(seed, name, n_jobs, monkeypatch):
    monkeypatch.setattr(answerer, "_LEAST_ROWS", 1)
    if seed > 2:
        monkeypatch.setattr(answerer, "_MOST_CELLS", 10_000)
    rng = np.random.default_rng(seed)
    frame = random_frame(rng, [2, 3, 40, 2, 5, 3, 2], 300)
    weights = rng.uniform(0.5, 2, 300) if seed % 2 else None
    counter = Counter(read_table(frame, sample_weight=weights))
    measure = measures.get(name)

    def value(child, parents):
        return measure.evaluate(
            counter.tabulate(child, tuple(parents)).table,
            n_configurations=counter.schema.n_configurations(parents),
            n_parents=len(parents),
            n_variables=7,
        )

    # Each order has a child, three parents and three candidates, of which 0 to 3 are asked about.
    orders = [rng.permutation(7).tolist() for _ in range(8)]
    n_asked = np.arange(8) % 4
    children = [order[0] for order in orders]
    first = 7 * np.arange(8) + 1
    additions = np.column_stack([children, first, first + 3, first + 3, first + 3 + n_asked])
    removals = np.column_stack([children, first, first + 3, first, first + n_asked])

    larger, smaller = [], []
    for (child, *others), n in zip(orders, n_asked, strict=True):
        parents = others[:3]
        larger += [value(child, [*parents, candidate]) for candidate in others[3 : 3 + n]]
        smaller += [value(child, [p for p in parents if p != dropped]) for dropped in parents[:n]]
    asked = Answerer(Scorer(counter, measure), n_jobs)
    np.testing.assert_allclose(asked.with_each(additions, np.ravel(orders)), larger, rtol=1e-10)
    np.testing.assert_allclose(asked.without_each(removals, np.ravel(orders)), smaller, rtol=1e-10)
