from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pgmpy_local.data import read_table
from pgmpy_local.structure.interactions import Interactions


def best_pair(frame, weights=None):
    data = read_table(frame, sample_weight=weights)
    child = frame.shape[1] - 1
    return Interactions(data, np.random.default_rng(0)).best_pair(child, np.arange(child))


@pytest.mark.parametrize("seed", range(12))
def test_the_pair_has_the_greatest_third_moment_if_that_is_striking(seed):
    rng = np.random.default_rng(seed)
    bits = rng.random((700, 8)) < rng.uniform(0.45, 0.55, 8)
    bits[:, -1] = bits[:, seed % 3] ^ bits[:, 5] ^ (rng.random(700) < 0.35 + seed / 100)
    z = (bits - bits.mean(axis=0)) / bits.std(axis=0)
    moments = {
        (a, b): abs(np.sum(z[:, a] * z[:, b] * z[:, -1])) / np.sqrt(700)
        for a, b in combinations(range(7), 2)
    }
    greatest = max(moments, key=moments.get)
    assert best_pair(pd.DataFrame(bits)) == (greatest if moments[greatest] > 4.5 else ())


@pytest.mark.parametrize("n_rows", [300, 30_000])
def test_a_frequency_table_shows_the_pair_that_its_rows_do(n_rows):
    rows = pd.DataFrame(np.random.default_rng(0).random((n_rows, 4)) < 0.5)
    rows[4] = rows[1] ^ rows[3]
    copies = rows.value_counts()
    assert best_pair(rows) == best_pair(copies.index.to_frame(), copies.to_numpy()) == (1, 3)
