import numpy as np
import pandas as pd
import pytest

from pgmpy_local.data import encode, encode_mixed
from pgmpy_local.data.binning import binned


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
    schema = encode(table, bins=3, missing_values=["?"]).schema
    assert schema.states[:3] == [["Hof", "Ulm"], ["S", "L"], [1, 2, 3]]
    assert schema.is_ordered.tolist() == [False, True, True, True]
    assert schema.intervals["area"].right.tolist() == [33, 66, np.inf]
    assert schema.variables[3].histogram == ((0.4, 98.5), (99,), 1)
    assert [variable.dtype for variable in schema.variables] == table.dtypes.tolist()
    assert schema.markers == {"?"}


@pytest.mark.parametrize("missing", ["em", "state"])
def test_transform_gives_the_codes_of_fitting(table, missing):
    table.loc[::7, "area"] = np.nan
    data = encode(table, bins=3, missing_values=["?"], missing=missing)
    expected = (
        data.values if data.gaps is None else np.where(data.gaps, -1, data.values.astype(int))
    )
    np.testing.assert_array_equal(data.schema.transform(table.iloc[:, ::-1]), expected)


@pytest.mark.parametrize("bins", [None, 3])
def test_transform_gives_the_mixed_values_of_fitting(table, bins):
    table.loc[::7, "area"] = np.nan
    data = binned(encode_mixed(table, missing_values=["?"]), bins)
    np.testing.assert_array_equal(data.schema.transform_mixed(table.iloc[:, ::-1]), data.values)
