from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.stats import dirichlet_multinomial, multinomial

from pgmpy_local import DecisionGraphSearch, PossibilisticSearch, RegressionSearch
from pgmpy_local.data import read_table
from pgmpy_local.data.learned_cuts import best_bins, prior
from tests.examples import assert_same_network


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def cuts(frame, name="x", bins="auto", **options):
    return read_table(frame, bins=bins, **options).schema.intervals[name].right[:-1].tolist()


def evidence(tables, firsts):
    """Take the chance of each bin's counts, without the ways to order its rows."""
    total = 0
    for table in tables:
        for first, stop in pairwise([*firsts, len(table)]):
            counts = table[first:stop].sum(axis=0)
            n, r = counts.sum(), len(counts)
            orders = multinomial.logpmf(counts, n, np.full(r, 1 / r)) + n * np.log(r)
            total += dirichlet_multinomial.logpmf(counts, prior(table), n) - orders
    return total


@pytest.mark.parametrize("seed", range(10))
def test_the_bins_are_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    tables = [rng.multinomial(20, rng.dirichlet(np.full(r, 4), 6)) for r in (2, 3)]
    is_forced = rng.random(6) < 0.2
    ways = [[0, *rest] for k in range(6) for rest in combinations(range(1, 6), k)]
    allowed = [way for way in ways if set(np.flatnonzero(is_forced)) <= set(way)]
    best = max(allowed, key=lambda way: evidence(tables, way) - 0.5 * len(way))
    assert best_bins(tables, 0.5, is_forced) == best


@pytest.mark.parametrize("threshold", [300, 317, 0, -0.25, 2.5e-7, 4e12])
def test_a_threshold_is_found_as_the_round_number_that_it_is(rng, threshold):
    x = threshold + rng.uniform(-1, 2, 5_000) * (abs(threshold) or 1) / 10
    assert cuts(pd.DataFrame({"x": x, "y": x > threshold})) == [threshold]


def test_noisy_steps_are_found_among_unrelated_columns(rng):
    frame = pd.DataFrame(rng.integers(5, size=(5_000, 20))).assign(x=rng.integers(90, size=5_000))
    frame["y"] = rng.random(5_000) < np.select([frame.x <= 17, frame.x <= 65], [0.1, 0.8], 0.3)
    assert cuts(frame) == [17, 65]


@pytest.mark.parametrize("share", [0.02, 0.002])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_rare_far_group_gets_a_bin(rng, share, side):
    y = rng.random(5_000) < share
    frame = pd.DataFrame({"x": rng.normal(size=5_000) + 20 * side * y, "y": y})
    [cut] = cuts(frame)
    assert 4 < cut * side < 16


def test_a_heavy_value_has_a_bin_to_itself_even_if_nothing_depends_on_it(rng):
    hours = np.where(rng.random(2_000) < 0.4, 40, rng.integers(80, size=2_000))
    gains = np.where(rng.random(2_000) < 0.9, 0, rng.lognormal(5, 1, 2_000))
    frame = pd.DataFrame({"x": hours, "gain": gains})
    assert {39, 40} <= set(cuts(frame))
    assert cuts(frame, "gain")[0] == 0


def test_a_threshold_is_found_among_the_few_values_that_are_not_zero(rng):
    x = np.where(rng.random(5_000) < 0.9, 0, rng.lognormal(5, 1, 5_000))
    assert cuts(pd.DataFrame({"x": x, "y": x > 300})) == [0, 300]


@pytest.mark.parametrize("n_codes", [12, 50, 300])
def test_codes_that_differ_one_by_one_stay_apart(rng, n_codes):
    x = rng.integers(n_codes, size=30 * n_codes)
    assert cuts(pd.DataFrame({"x": x, "y": x % 2})) == list(range(n_codes - 1))


def test_codes_stay_apart_where_each_says_little(rng):
    x = rng.integers(50, size=30_000)
    frame = pd.DataFrame({"x": x, "y": rng.random(30_000) < np.where(x % 2, 0.35, 0.65)})
    assert cuts(frame) == list(range(49))


def test_more_rows_do_not_give_ever_more_bins(rng):
    x = rng.normal(size=300_000)
    frame = pd.DataFrame({"x": x, "z": x + rng.normal(size=300_000)})
    assert len(cuts(frame)) <= 1.5 * len(cuts(frame[:10_000]))


def test_without_evidence_there_are_quartiles_in_which_an_interaction_shows(rng):
    frame = pd.DataFrame(rng.normal(size=(3_000, 2)), columns=["x", "z"])
    frame["y"] = (frame.x > 0) ^ (frame.z > 0)
    assert cuts(frame) == pytest.approx([-0.67, 0, 0.67], abs=0.18)
    assert len(DecisionGraphSearch().fit(frame).model_.edges) == 2


def test_weights_gaps_and_order_change_nothing(rng):
    x = rng.gamma(2, 10, 600).round(1)
    frame = pd.DataFrame({"x": x, "z": x + rng.normal(0, 9, 600), "y": x > rng.gamma(9, 2, 600)})
    weights = rng.integers(4, size=600)
    copies = frame.loc[frame.index.repeat(weights)]
    assert cuts(frame, sample_weight=weights) == cuts(copies) == cuts(copies.iloc[::-1, ::-1])
    assert len(cuts(copies)) > 3
    holed = pd.concat([frame[["x", "y"]], pd.DataFrame({"y": [True] * 50})])
    assert cuts(holed) == cuts(frame[["x", "y"]])


def test_a_dict_overrides_some_columns(rng):
    x = rng.integers(60, size=2_000)
    frame = pd.DataFrame({"x": x, "given": x % 20, "kept": x % 30, "y": x > 41})
    schema = read_table(frame[["x", "y"]].assign(z=rng.random(2_000)), bins={"z": [0.5]}).schema
    assert schema.intervals["x"].right[0] == 41
    schema = read_table(frame, bins={"given": 2, "kept": None}).schema
    assert (schema.n_states[1], schema.states[2]) == (2, list(range(30)))
    assert read_table(frame, bins=None).schema.states[0] == list(range(60))


@pytest.mark.parametrize("search", [PossibilisticSearch, RegressionSearch])
def test_other_learners_get_the_same_cuts(rng, search):
    x = rng.uniform(0, 90, 1_000)
    model = search(bins="auto").fit(pd.DataFrame({"x": x, "y": x > 18})).model_
    assert [state.right for state in model.states["x"]] == [18, np.inf]


@pytest.mark.parametrize("dtype", [object, "str", "string[pyarrow]"])
def test_numbers_stored_as_text(rng, dtype):
    x = pd.Series(rng.uniform(0, 90, 500).round(2))
    frame = pd.DataFrame({"x": x.mask(x.index < 5), "y": x > 30})
    text = frame.assign(x=x.astype(str).mask(x.index < 5, " ").astype(dtype))
    with pytest.raises(ValueError, match=r"'x' holds numbers as text.*' '.*missing_values"):
        DecisionGraphSearch().fit(text)
    search, plain = DecisionGraphSearch(missing_values=[" "]).fit(text), DecisionGraphSearch()
    assert_same_network(search.model_, plain.fit(frame).model_)
    assert search.score(text) == pytest.approx(plain.score(frame))


def test_codes_with_leading_zeros_or_64_bits_are_states(rng):
    x = rng.integers(50, size=500)
    frame = pd.DataFrame({"post": [f"{n:05}" for n in x], "key": 2**60 + x})
    assert read_table(frame, bins="auto").schema.states[1] == [2**60 + n for n in range(50)]
    assert read_table(frame, bins="auto").schema.states[0][:2] == ["00000", "00001"]


def test_numbers_that_never_repeat_are_numbers(rng):
    frame = pd.DataFrame({"x": rng.permutation(400)[:300], "y": 1})
    assert len(cuts(frame)) == len(cuts(frame * 1_000)) == 3


@pytest.mark.parametrize(
    "x", [[0.5], [0.5, 0.5], [0.5, 1.5], [-1e300, 0.5, 1e300], [5e-324, 0, 1e-310], [0.1, np.nan]]
)
def test_tiny_and_extreme_columns(x):
    frame = pd.DataFrame({"x": x * 3, "y": range(3 * len(x))})
    assert np.isfinite(DecisionGraphSearch().fit(frame).score(frame))


@pytest.mark.parametrize(("n_codes", "n_rows"), [(300, 1_200), (900, 20_000)])
def test_many_codes_with_few_rows_stay_apart(rng, n_codes, n_rows):
    x = rng.integers(n_codes, size=n_rows)
    y = (rng.random(n_codes) < 0.5)[x] ^ (rng.random(n_rows) < 0.05)
    assert cuts(pd.DataFrame({"x": x, "y": y})) == np.unique(x)[:-1].tolist()


@pytest.mark.parametrize(("odd", "markers"), [("3.10", None), ("-999", [-999])])
def test_text_is_read_as_the_numbers_that_it_spells(odd, markers):
    frame = pd.DataFrame({"x": [*(f"{n / 10}" for n in range(25, 45)), odd] * 5})
    assert cuts(frame, missing_values=markers) == cuts(frame.astype(float), missing_values=markers)


@pytest.mark.parametrize("columns", ["x y", "x z", "x y z w"])
@pytest.mark.parametrize("n_copies", [2, 10])
def test_repeating_a_table_changes_no_cut(rng, columns, n_copies):
    z, w, x = rng.normal([50, 0, 200], [12, 9, 40], (1_500, 3)).round().T
    frame = pd.DataFrame({"x": x, "y": rng.random(1_500) < z / 99, "z": z, "w": w + z})
    frame = frame[columns.split()]
    assert cuts(pd.concat([frame] * n_copies)) == cuts(frame)


@pytest.mark.parametrize(
    ("columns", "n_rows", "size"),
    [
        ("x y", 300, 1),
        ("x y", 1_500, 1),
        ("x z", 1_500, 5),
        ("x y z w", 1_500, 1),
        ("x y z w", 500, 9),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_noise_keeps_a_few_bins_in_a_bootstrap_sample(columns, n_rows, size, seed):
    rng = np.random.default_rng(seed)
    z, w, x = rng.normal([50, 0, 200], [12, 9, 40], (n_rows, 3)).round().T
    frame = pd.DataFrame({"x": x, "y": rng.random(n_rows) < z / 99, "z": z, "w": w + z})
    assert len(cuts(frame[columns.split()].sample(frac=size, replace=True, random_state=seed))) < 8


def test_a_common_kind_of_row_is_no_copy(rng):
    frame = pd.DataFrame(rng.lognormal(3, 1, (2_000, 3)), columns=["x", "y", "z"])
    frame[:100] = 0
    assert cuts(frame)[0] == 0
