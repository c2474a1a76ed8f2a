from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from pgmpy_local import RegressionSearch
from pgmpy_local.data.binning import binned
from tests.examples import read_mixed

TEN, ELEVEN = np.arange(44) % 10, np.arange(44) % 11


def encoded(column, **options):
    return read_mixed(pd.DataFrame({"x": column}), **options)


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        (TEN, "nominal"),
        (TEN.astype(float), "nominal"),
        (pd.array([1, None, 2], "Int64"), "nominal"),
        (["a", "b"], "nominal"),
        ([True, False], "nominal"),
        (pd.Categorical(ELEVEN / 2), "nominal"),
        (ELEVEN, "continuous"),
        (ELEVEN.astype(object), "continuous"),
        ([0.5, 1.0], "continuous"),
        ([Decimal("0.5"), Decimal(1)], "continuous"),
        (pd.array([0.5, None, 2], "float64[pyarrow]"), "continuous"),
    ],
)
def test_types(column, kind):
    assert encoded(column).schema.types == {"x": kind}


def test_types_can_be_chosen():
    assert encoded(TEN, variable_types="continuous").values[0].tolist() == TEN.tolist()
    assert encoded([0.5, 0.25], variable_types={"x": "nominal"}).schema.states == [[0.25, 0.5]]
    assert encoded(ELEVEN, state_names={"x": range(12)}).schema.states == [list(range(12))]
    text = encoded(["1.5", "?", "2"], variable_types="continuous", missing_values=["?"])
    np.testing.assert_array_equal(text.values[0], [1.5, np.nan, 2])


@pytest.mark.parametrize(("other", "kind"), [([0.5, 1.5], "continuous"), (["a", "b"], "nominal")])
@pytest.mark.parametrize("constant", [1, 0.5])
def test_a_constant_number_does_not_make_the_data_mixed(constant, other, kind):
    assert set(read_mixed(pd.DataFrame({"x": constant, "y": other})).schema.types.values()) == {
        kind
    }


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ([0.5, np.inf], {}, "'x' holds inf"),
        ([*map(str, ELEVEN / 2), "n.a."], {}, r"numbers as text, such as '0.0', beside 'n.a.'"),
        ([f"{n},5" for n in ELEVEN], {}, "numbers as text"),
        (["a", "b"], {"variable_types": "continuous"}, "holds 'a', 'b', but is continuous"),
        ([np.nan, np.nan], {}, "no values in column 'x'"),
        (TEN, {"variable_types": {"y": "nominal"}}, "names 'y'"),
        (TEN, {"variable_types": "ordinal"}, "not 'ordinal'"),
    ],
)
def test_refuses_by_name(column, options, message):
    with pytest.raises(ValueError, match=message):
        encoded(column, **options)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_bins_are_those_of_qcut_with_open_ends(scale):
    values = np.random.default_rng(0).normal(size=200) * scale
    data = encoded(values)
    cut = binned(data, 4)
    assert cut.values[0].tolist() == pd.qcut(values, 4, labels=False).tolist()
    later = cut.schema.encode(pd.DataFrame({"x": [-1e30, np.nan, 1e30]})).values
    np.testing.assert_array_equal(later[0], [0, np.nan, 3])


def test_weights_bin_as_copies_do():
    rng = np.random.default_rng(0)
    values, weights = rng.random(50), rng.integers(1, 9, 50)
    weighted = binned(encoded(values, weights=weights.astype(float)), 5).schema.intervals
    assert weighted["x"].equals(binned(encoded(values.repeat(weights)), 5).schema.intervals["x"])


@pytest.mark.parametrize("common", [0.5, 9.5])
def test_a_common_value_gets_a_bin_and_none_is_empty(common):
    data = encoded([common] * 90 + [1.5, 2.5, 3.5])
    assert sorted(np.bincount(binned(data, 3).values[0].astype(int))) == [
        3,
        90,
    ]


def test_cut_points_close_bins_on_the_right():
    data = encoded([0.5, 1.0, 1.5])
    assert binned(data, {"x": [1, np.inf]}).values[0].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("bins", "message"),
    [
        (1, "whole number from 2"),
        ([0, 1], "whole number from 2"),
        ({"x": None}, "must cut the continuous columns"),
        ({"x": 2, "y": 2}, "names 'y'"),
        ({"x": [2, 1]}, "cut points that increase"),
    ],
)
def test_refuses_bad_bins(bins, message):
    with pytest.raises(ValueError, match=message):
        RegressionSearch(bins=bins).fit(pd.DataFrame({"x": [0.5, 1.5, 2.5]}))


def test_a_marker_does_not_make_labels_of_a_few_numbers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=99), "rooms": ["?", *rng.choice(list("123"), 98)]})
    with pytest.warns(UserWarning, match="'rooms' are taken for quantities"):
        RegressionSearch(missing_values=["?"]).fit(frame)
    assert RegressionSearch().fit(frame[1:]).variable_types_["rooms"] == "nominal"
