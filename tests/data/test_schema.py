import numpy as np
import pandas as pd
import pytest

from pgmpy_local.data import read_table
from pgmpy_local.data.binning import binned
from tests.examples import read_mixed


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "town": rng.choice(["Ulm", "Hof", "?"], 99),
            "size": pd.Categorical(rng.choice(["S", "L"], 99), ["S", "L"], ordered=True),
            "rooms": rng.integers(1, 4, 99),
            "area": rng.permutation(99) + 0.5,
        }
    )


def test_a_fitted_schema_knows_states_order_bins_and_markers(table):
    schema = read_table(table, bins=3, missing_values=["?"]).schema
    assert schema.states[:3] == [["Hof", "Ulm"], ["S", "L"], [1, 2, 3]]
    assert schema.is_ordered.tolist() == [False, True, True, True]
    assert schema.intervals["area"].right.tolist() == [33, 66, np.inf]
    assert schema.variables[3].histogram == ((-0.5, 98.5), (99,), (1, 10, 5))
    assert [variable.dtype for variable in schema.variables] == table.dtypes.tolist()
    assert schema.markers == {"?"}


@pytest.mark.parametrize("missing", ["em", "state"])
def test_encode_gives_the_codes_of_fitting(table, missing):
    table.loc[::7, "area"] = np.nan
    data = read_table(table, bins=3, missing_values=["?"], missing=missing)
    found = data.schema.encode(table.iloc[:, ::-1])
    np.testing.assert_array_equal(found.evidence(), data.evidence())


@pytest.mark.parametrize("bins", [None, 3])
def test_encode_gives_the_mixed_values_of_fitting(table, bins):
    table.loc[::7, "area"] = np.nan
    data = read_mixed(table, missing_values=["?"])
    data = binned(data, bins) if bins else data
    np.testing.assert_array_equal(data.schema.encode(table.iloc[:, ::-1]).values, data.values)


def test_bins_are_a_view_of_the_numbers(table):
    table.loc[::7, "area"] = np.nan
    fitted = read_table(table, bins=3)
    for data in fitted, fitted.schema.encode(table):
        np.testing.assert_array_equal(data.numbers[3], table["area"])
        np.testing.assert_array_equal(data.gaps, table.isna().T)


@pytest.mark.parametrize("missing", ["em", "state"])
def test_decode_undoes_encode(table, missing):
    table = table.assign(day=pd.date_range("2024", periods=99), code=pd.array(range(99), "string"))
    table.loc[::7, ["area", "town", "day"]] = np.nan
    data = read_table(table, bins="auto", missing=missing)
    pd.testing.assert_frame_equal(data.schema.decode(data.evidence(), data.numbers), table)


def test_gaps_are_filled_by_label_where_the_categories_have_another_order(table):
    schema = read_table(table[["town"]].astype("category")).schema
    reordered = pd.CategoricalDtype(["Ulm", "Hof", "?"])
    rows = pd.DataFrame({"town": pd.Series(["Hof", None], dtype=reordered)})
    codes = np.full((1, 2), schema.states[0].index("Ulm"))
    filled = schema.fill(rows, np.array([[False, True]]), codes)["town"]
    assert filled.tolist() == ["Hof", "Ulm"]
    assert filled.cat.categories.tolist() == ["Ulm", "Hof", "?"]
