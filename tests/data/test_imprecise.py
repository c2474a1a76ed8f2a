import io
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pgmpy_local.data import read_table
from pgmpy_local.data.set_views import allowed_states
from tests.examples import read_imprecise

CODES = {"R": {"A", "G"}}
EXPECTED = [{"A"}, {"A", "G"}, {"A", "C", "G"}, {"C"}]


def cells(data, variable=0):
    codes, sets = allowed_states(data, variable)
    allowed = sets[codes]
    return [set(compress(data.schema.states[variable], row)) for row in allowed]


def frame(column):
    return pd.DataFrame({"base": column, "other": 0})


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (["A", {"A", "G"}, None, "C"], {}),
        (["A", frozenset("AG"), np.nan, {"C"}], {}),
        ([["A"], ["G", "A", "G"], pd.NA, ["C"]], {}),
        ([np.array(["A"]), np.array(["A", "G"]), None, np.array(["C"])], {}),
        (pd.array([["A"], ["A", "G"], None, ["C"]], pd.ArrowDtype(pa.list_(pa.string()))), {}),
        ([pd.array(["A"]), pd.array(["A", "G"]), None, pd.Index(["C"])], {}),
        (pd.Categorical(["A", frozenset("AG"), None, "C"]), {}),
        (["A", "R", "?", "C"], {"state_sets": CODES, "missing_values": ["?"]}),
        (["A", "R", None, "C"], {"state_sets": {"base": {"R": ["G", "A"]}}}),
        (pd.Categorical(["A", "R", "?", "C"]), {"state_sets": CODES, "missing_values": "?"}),
        (pd.array(["A", "R", None, "C"], "string[pyarrow]"), {"state_sets": CODES}),
    ],
)
def test_every_way_to_write_a_set(column, options):
    data = read_imprecise(frame(column), **options)
    assert cells(data) == EXPECTED
    assert [(type(state), state) for state in data.schema.states[0]] == [(str, s) for s in "ACG"]


def test_precise_columns_get_the_states_and_codes_of_complete_data():
    data = pd.DataFrame(
        {
            "text": ["b", "a", "b"],
            "bool": [True, False, True],
            "int": pd.array([10, 9, 10], "Int64"),
            "float": [2.0, 1.0, 2.0],
            "ordered": pd.Categorical(["low", "high", "low"], ["low", "unused", "high"]),
            "binned": pd.cut([0.1, 0.9, 0.2], [0, 0.5, 1]),
            ("a", 1): pd.Categorical([("x", 1), ("y", 2), ("x", 1)]),
        }
    )
    found, expected = read_imprecise(data), read_table(data)
    assert repr((found.names, found.schema.states)) == repr(
        (expected.names, expected.schema.states)
    )
    assert found.codes.tolist() == expected.codes.tolist()


def test_a_missing_cell_allows_declared_states_too():
    data = read_imprecise(frame(["A", None]), state_names={"base": ["T", "A"]})
    assert (data.schema.states[0], cells(data)) == (["T", "A"], [{"A"}, {"A", "T"}])


def test_drops_rows_that_are_empty_or_weigh_nothing():
    data = pd.DataFrame({"a": ["x", None, "y", None, "?"], "b": [1, None, 2, [1, 3], None]})
    options = {"sample_weight": [1, 2, 0, 4, 5], "missing_values": ["?"]}
    for columns in None, ["a"]:
        found = read_imprecise(data, columns=columns, **options)
        assert (found.weights.tolist(), found.schema.states[0]) == ([1, 4], ["x"])


def test_a_code_that_is_a_declared_state_stays_one():
    data = pd.DataFrame({"base": ["A", "R"], "hand": ["L", "R"]})
    found = read_imprecise(data, state_sets=CODES, state_names={"hand": ["L", "R"]})
    assert (cells(found, 0), cells(found, 1)) == ([{"A"}, {"A", "G"}], [{"L"}, {"R"}])


def test_bracketed_labels_are_states_and_a_range_is_a_set():
    labels = ["(0, 5]", "(none)", "[5, 9)", "[unknown]"]
    assert read_imprecise(frame(labels)).schema.states[0] == labels
    assert cells(read_imprecise(frame([3, range(1, 3)]))) == [{3}, {1, 2}]


def through_csv(column):
    return pd.read_csv(io.StringIO(frame(column).to_csv()))["base"]


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        (pd.Series(["A", set()], ["p", "q"]), {}, "row 'q' of column 'base' is an empty set"),
        ([[], ["A"]], {}, "row 0 of column 'base' is an empty set"),
        (["A", {"A", None}], {}, "row 1 of column 'base' is a set with a member that is missing"),
        (["A", ["A", "?"]], {"missing_values": ["?"]}, "member that is missing"),
        (["A", [["A"], "G"]], {}, "'base' holds a nested"),
        (["A", ("A", "G")], {}, "not a set or a list"),
        (through_csv(["A", {"A", "G"}]), {}, "not a set or a list"),
        (through_csv([["A"], ["A", "G"]]), {}, "not a set or a list"),
        (through_csv([1, [1, 2]]), {}, "not a set or a list"),
        (through_csv([np.array([1]), np.array([1, 2])]), {}, "not a set or a list"),
        (through_csv(["A", ("A", "G")]), {}, "not a set or a list"),
        (through_csv(["A", set()]), {}, "not a set or a list"),
        (["A", {"A": 1}], {}, "'base' holds a nested list or a mapping"),
        (["A", "G"], {"state_sets": {"A": {"A", "G"}}}, "'A' under itself"),
        ([1, {1, 2.5}], {}, "not whole"),
        (["A", {"A ", "G"}], {}, "both"),
        ([None, None], {}, "no values in column 'base'"),
        (pd.Categorical([None, None], ["A"]), {}, "no values in column 'base'"),
        ([[f"a{i}", f"b{i}"] for i in range(60)], {}, "identifier"),
        (["A", "R"], {"state_sets": CODES, "state_names": {"base": ["A"]}}, "holds 'G'"),
        (["L", "R"], {"state_sets": CODES}, "'base' holds 'R', but none of the states"),
        (["A", "R"], {"state_sets": {"R": "AG"}}, "give 'R' a set or list"),
        (["A", "R"], {"state_sets": {"R": set()}}, "give 'R' a set or list"),
        (["A", "R"], {"state_sets": {"bass": CODES}}, "names 'bass'"),
        (["A", "R"], {"state_sets": {"R": {"A", "S"}, "S": {"C", "G"}}}, "'S' is a code too"),
    ],
)
def test_refuses_by_name(column, options, message):
    with pytest.raises(ValueError, match=message):
        read_imprecise(frame(column), **options)
