import numpy as np
import pytest

from pgmpy_local.data import Counter, counting, read_table
from tests.examples import random_frame
from tests.naive import counting as naive


def random_case(seed):
    """Cover word and block boundaries, variables without bitsets, and every kind of weight."""
    rng = np.random.default_rng(seed)
    n_rows = [1, 63, 64, 65, 700, 17_000][seed % 6]
    n_states = rng.choice([1, 2, 2, 3, 3, 5, 33], size=7)
    frame = random_frame(rng, n_states, n_rows)
    weights = [None, None, rng.random(n_rows) + 0.1][seed // 6 % 3]
    states = {name: range(n) for name, n in zip(frame, n_states, strict=True)}
    counter = Counter(read_table(frame, state_names=states, sample_weight=weights))
    rows = frame.to_numpy().tolist()

    def expected(child, parents):
        return naive.count(rows, child, parents, n_states[child], weights)

    return rng, counter, expected


@pytest.mark.parametrize("seed", range(36))
def test_count_equals_naive(seed):
    rng, counter, expected = random_case(seed)
    for n_parents in range(7):
        child, *parents = rng.permutation(7)[: n_parents + 1].tolist()
        counts, truth = counter.tabulate(child, tuple(parents)), expected(child, parents)
        assert list(map(tuple, counts.configurations.tolist())) == list(truth)
        np.testing.assert_allclose(counts.table, list(truth.values()), rtol=1e-12)


@pytest.mark.parametrize("seed", range(36))
def test_additions_equal_naive(seed, monkeypatch):
    rng, counter, expected = random_case(seed)
    if seed % 5 == 0:
        monkeypatch.setattr(counting, "BATCH_CELLS", 1)
    for n_parents in range(4):
        child, *others = rng.permutation(7).tolist()
        parents, candidates = tuple(others[:n_parents]), others[n_parents:]
        tables = {
            candidate: table
            for batch, stack, starts in counter.tabulate_additions(
                child, parents, np.array(candidates)
            )
            for candidate, table in zip(batch, np.split(stack, starts[1:-1]), strict=True)
        }
        assert list(tables) == candidates
        for candidate, table in tables.items():
            truth = sorted(expected(child, (*parents, candidate)).values())
            np.testing.assert_allclose(sorted(table[table.any(axis=1)].tolist()), truth, rtol=1e-12)


def test_configurations_beyond_64_bits():
    frame = random_frame(np.random.default_rng(0), [20] * 40, 300)
    data = read_table(frame, state_names=dict.fromkeys(frame, range(20)))
    counts = Counter(data).tabulate(39, tuple(range(39)))
    truth = naive.count(frame.to_numpy().tolist(), 39, range(39), 20)
    assert list(map(tuple, counts.configurations.tolist())) == list(truth)
    assert counts.table.tolist() == list(truth.values())
