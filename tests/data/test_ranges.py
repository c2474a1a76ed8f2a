"""Intervals as imprecise cells: which states they allow, and where their numbers are put."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import SurvfuncRight

from pgmpy_local.data import Schema, read_table
from pgmpy_local.data.arrangement import by_content
from pgmpy_local.data.ranges import tally_with
from pgmpy_local.data.steps import Step

INF = np.inf


def read(cells, **options):
    return read_table(pd.DataFrame({"x": pd.Series(cells, dtype=object), "other": 0}), **options)


def shares(schema, cell):
    sets = schema.encode_row({"x": cell}).sets[0]
    return sets.shares(schema.variables[0])[sets.of_row[0]].tolist()


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (pd.Interval(1, 3), [0, 1, 1, 0]),
        (pd.Interval(1, 3, "both"), [1, 1, 1, 0]),
        (pd.Interval(1, 3, "neither"), [0, 1, 0, 0]),
        (pd.Interval(-INF, 2.5), [1, 1, 0, 0]),
        ({pd.Interval(-5, -1), pd.Interval(2, 3)}, [0, 0, 1, 0]),
        ({1, pd.Interval(2, INF)}, [1, 0, 1, 1]),
    ],
)
def test_an_interval_among_a_few_numbers_allows_those_that_it_holds(cell, expected):
    data = read([1, 2, 3, 4, pd.Interval(1, 3)])
    assert data.schema.states[0] == [1, 2, 3, 4]
    assert shares(data.schema, cell) == expected


def test_a_range_that_holds_no_state_is_all_but_impossible_and_points_to_the_nearest():
    *others, nearest = shares(read([1, 2, 3, 4]).schema, pd.Interval(10, INF))
    assert others == [0, 0, 0]
    assert 0 < nearest < 1e-9
    assert shares(Schema.of({"x": [1, 2]}), pd.Interval(10, INF)) == [0, 0]


def test_a_range_of_small_counts_gets_a_state_for_each():
    assert read([4, 5, 6, pd.Interval(0, 3, "both")]).schema.states[0] == list(range(7))


@pytest.mark.parametrize("weights", [None, np.linspace(0.5, 1.5, 4_000)])
def test_one_range_hardly_changes_a_histogram(weights):
    amounts = np.random.default_rng(0).lognormal(3.5, 0.5, 4_000).round().tolist()
    with_range = read([pd.Interval(10, 30), *amounts[1:]], bins=2, sample_weight=weights)
    quantiles = with_range.schema.variables[0].histogram.quantiles([0.1, 0.5, 0.9])
    assert quantiles == pytest.approx(np.quantile(amounts, [0.1, 0.5, 0.9]), rel=0.06)


def test_one_number_within_a_range_does_not_take_all_its_rows():
    cells = [*np.linspace(10.1, 20, 500), 7.23, *[pd.Interval(0, 10)] * 500]
    schema = read(cells, bins={"x": [10]}).schema
    assert shares(schema, pd.Interval(-INF, 5)) == pytest.approx([0.5, 0], abs=0.02)


def test_a_number_for_a_range_must_name_its_columns():
    with pytest.raises(ValueError, match="99 a range in every column"):
        read([1, 99], state_sets={99: pd.Interval(60, INF)})


def test_a_range_beyond_every_number_gets_a_state():
    data = read([1, 2, 3, 4, pd.Interval(4, INF)]).discrete()
    assert (data.schema.states[0], data.codes[0].tolist()) == ([1, 2, 3, 4, 5], [0, 1, 2, 3, 4])
    assert data.gaps is None


@pytest.mark.parametrize(
    ("cell", "holds"),
    [
        (pd.Interval(30, INF), lambda x: x > 30),
        (pd.Interval(30, 60, "left"), lambda x: (x >= 30) & (x < 60)),
        (pd.Interval(30.5, 49.5), lambda x: (x > 30.5) & (x < 49.5)),
        (range(45, 52), lambda x: (x >= 45) & (x < 52)),
        ({7, 8, 70}, lambda x: np.isin(x, [7, 8, 70])),
        ({pd.Interval(0, 20), pd.Interval(10, 60), 15}, lambda x: (x > 0) & (x <= 60)),
        ({pd.Interval(-INF, 49.0), 70}, lambda x: (x <= 49) | (x == 70)),
    ],
)
def test_a_range_counts_the_share_of_each_bin_that_it_holds(cell, holds):
    ages = np.arange(1_000) % 100
    schema = read(ages, bins={"x": [49]}).schema
    expected = [holds(ages[ages <= 49]).mean(), holds(ages[ages > 49]).mean()]
    assert shares(schema, cell) == pytest.approx(expected)


def test_a_range_without_rows_counts_as_one_more():
    schema = read(np.arange(1_000) % 100, bins={"x": [49]}).schema
    assert shares(schema, pd.Interval(120, INF)) == [0, 1 / 501]


def test_bins_without_a_histogram_are_cut_by_length():
    schema = Schema.of({"x": pd.IntervalIndex.from_breaks([0, 10, 30, INF])})
    assert shares(schema, pd.Interval(5, 15)) == pytest.approx([0.5, 0.25, 0])
    assert shares(schema, pd.Interval(20, INF)) == pytest.approx([0, 0.5, 1])
    with pytest.raises(ValueError, match=r"cuts through the bin \(30.0, inf\] of 'x'"):
        shares(schema, pd.Interval(20, 40))


def test_a_range_of_dates():
    days = pd.date_range("2024-01-01", periods=100).repeat(10)
    schema = read(days, bins={"x": [days[495]]}).schema
    assert shares(schema, pd.Interval(days[395], days[595])) == pytest.approx([0.2, 0.2])


@pytest.mark.parametrize("dtype", [object, "interval", "category"])
def test_intervals_that_lie_apart_are_states(dtype):
    bins = pd.IntervalIndex.from_breaks([0, 5, 10])
    data = read_table(pd.DataFrame({"x": pd.Series(bins).astype(dtype)}))
    assert (data.schema.states[0], data.sets) == (bins.tolist(), {})


def test_a_column_of_intervals_holds_numbers_and_ranges():
    lows = np.arange(40.0)
    column = pd.arrays.IntervalArray.from_arrays(lows, lows + 5 * (lows % 2), "both")
    data = read_table(pd.DataFrame({"x": column}), bins=2)
    assert data.numbers[0][::2].tolist() == lows[::2].tolist()
    assert data.sets[0].has_set.tolist() == (lows % 2 == 1).tolist()


def test_a_column_of_nothing_but_overlapping_ranges_is_a_measurement():
    cells = [pd.Interval(0, 20), pd.Interval(10, 30)] * 100
    schema = read(cells, bins={"x": [10, 20]}).schema
    assert shares(schema, pd.Interval(12.5, 15)) == pytest.approx([0, 0.25, 0], abs=0.02)
    with pytest.raises(ValueError, match="'x' holds intervals that overlap"):
        read(cells)


def test_the_ranges_of_a_set_are_joined_where_they_overlap():
    both = pd.Interval(0, 3, "both"), pd.Interval(2, 5, "both")
    cells = [
        1,
        2,
        3,
        4,
        {*both, 1, pd.Interval(7, 8, "both")},
        set(both),
        {pd.Interval(0, 5, "both")},
    ]
    _, _, codes, lows, highs = sets = read(cells).sets[0]
    assert sets.of_row.tolist() == [-1, -1, -1, -1, 1, 0, 0]
    assert list(zip(lows, highs, strict=True)) == [(0, 5), (0, 5), (1, 1), (7, 8)]
    assert (codes >= 0).tolist() == [False, False, True, False]


def test_a_code_for_a_range_among_numbers_as_text():
    text = [*map(str, range(5, 50)), *["<5"] * 45]
    limit = {"<5": pd.Interval(0, 5, "left")}
    schema = read(text, bins={"x": [4]}, state_sets=limit).schema
    assert shares(schema, "<5") == [1, 0]
    assert schema.variables[0].histogram.quantiles([0.01, 0.5]).tolist() == [0, 4]


def test_numbers_that_are_rounded_onto_a_limit_do_not_draw_the_range_there():
    data = read([*range(5, 50), *[pd.Interval(0, 5)] * 500], bins={"x": [5]})
    assert data.schema.variables[0].state_moments[0][0] == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_censored_times_are_shared_out_as_by_kaplan_and_meier(seed):
    rng = np.random.default_rng(seed)
    times, ends = rng.exponential([[1], [2]], (2, 300))
    cells = [t if t <= end else pd.Interval(end, INF) for t, end in zip(times, ends, strict=True)]
    data = read(cells, bins=2)
    values, totals = tally_with(data.sets[0], data.numbers[0], None, Step())
    expected = SurvfuncRight(np.minimum(times, ends), times <= ends)
    # Between two ends of ranges, the rows are spread out. At the ends, they are all counted.
    at = ends[(times > ends) & (ends > expected.surv_times[0])]
    survival = 1 - totals.cumsum()[values.searchsorted(at, side="right") - 1] / 300
    assert survival == pytest.approx(
        expected.surv_prob[expected.surv_times.searchsorted(at) - 1], abs=1e-4
    )


@pytest.mark.parametrize("decimals", [1, 12])
def test_a_learned_cut_falls_on_the_end_of_a_range(decimals):
    rng = np.random.default_rng(0)
    lead = rng.uniform(0, 10, 2_000).round(decimals)
    below = pd.Interval(0, 3, "left")
    frame = pd.DataFrame({"x": np.where(lead < 3, below, lead), "clean": lead < 3})
    assert shares(read_table(frame, bins="auto").schema, below) == pytest.approx([1, 0], abs=0.002)


def test_a_range_that_says_nothing_makes_no_bins():
    age = np.arange(2_000) % 100
    cells = np.where(np.arange(2_000) % 7, age, pd.Interval(-INF, INF))
    frame = pd.DataFrame({"x": cells, "old": age > 60})
    assert read_table(frame, bins="auto").schema.states[0][0] == pd.Interval(-INF, 60.0)


def test_a_distribution_is_found_from_nothing_but_before_and_after():
    rng = np.random.default_rng(0)
    times, visits = rng.uniform(0, 100, (2, 4_000))
    ends = np.where(times <= visits, [np.full(4_000, -INF), visits], [visits, np.full(4_000, INF)])
    [variable, _] = read(pd.IntervalIndex.from_arrays(*ends), bins=2).schema.variables
    assert variable.histogram.quantiles([0.2, 0.5, 0.8]) == pytest.approx([20, 50, 80], abs=5)


def test_the_greatest_date_leaves_a_range_open():
    days = pd.date_range("2024-01-01", periods=30)
    [variable, _] = read([*days, pd.Interval(days[-1], pd.Timestamp.max)], bins=2).schema.variables
    assert variable.scale.write(variable.histogram.quantiles([1.0])).item() == days.shift()[-1]


def test_the_order_of_the_rows_changes_nothing():
    cells = np.array(["a", {"a", "b"}, {"b", "c"}, None, {"a", "c"}], dtype=object)
    first, second = (by_content(read(own)).sets[0] for own in (cells, cells[::-1]))
    assert all(np.array_equal(a, b, equal_nan=True) for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize("missing", ["state", "drop"])
def test_an_imprecise_cell_is_not_missing(missing):
    data = read(["a", "b", {"a", "b"}, None], missing=missing)
    assert data.gaps[0].tolist()[:3] == [False, False, True]
    assert not data.is_blank.any()


def test_an_imprecise_answer_is_no_skipped_question():
    frame = pd.DataFrame({"x": ["a", "b", {"a", "b"}] * 100, "far": [0, 0, 1] * 100})
    assert read_table(frame, missing="auto").schema.states[0] == ["a", "b"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, 2, pd.Interval(1, 1)], r"the interval \(1, 1\], which is empty"),
        (["a", pd.Interval(1, 3), pd.Interval(2, 4)], "not among its states"),
    ],
)
def test_refuses_by_name(cells, message):
    with pytest.raises(ValueError, match=message):
        read(cells)


def test_code_that_does_not_heed_sets_refuses_them():
    data = read(["a", {"a", "b"}])
    for ask in data.evidence, lambda: data.values:
        with pytest.raises(ValueError, match="Column 'x' holds a set or a range"):
            ask()
