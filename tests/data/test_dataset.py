import io
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pgmpy_local.data import read_table

LOW, HIGH = pd.Interval(0, 0.5), pd.Interval(0.5, 1)


def decoded(data):
    return {
        name: [states[code] for code in codes]
        for name, states, codes in zip(data.names, data.schema.states, data.codes, strict=True)
    }


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        *(("a", "é b", t) for t in [object, str, "string", "string[pyarrow]", "category"]),
        ("a", "b", pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
        *((False, True, t) for t in [bool, "boolean", "bool[pyarrow]", object]),
        *((9, 10, t) for t in ["int8", "uint64", "Int64", "int32[pyarrow]", object, "category"]),
        *((-1.0, 2.0, t) for t in ["float32", "float64", "Float64", "double[pyarrow]"]),
        (0, 7, pd.SparseDtype(int, 0)),
        (LOW, HIGH, "interval"),
        (LOW, HIGH, "category"),
        (0.5, 1.5, "category"),
        (3, "x", object),
        ((0, 1), (1, 0), object),
    ],
)
def test_states_keep_their_python_type(low, high, dtype):
    data = read_table(pd.DataFrame({"x": pd.Series([high, low, high], dtype=dtype)}))
    assert data.schema.states == [[low, high]]
    assert list(map(type, data.schema.states[0])) == [type(low), type(high)]
    assert data.codes.tolist() == [[1, 0, 1]]


def test_numpy_scalars_become_python_values():
    frame = pd.DataFrame({"x": pd.Series([np.int64(2), np.int64(1)], dtype=object), "y": [0, 1]})
    data = read_table(frame, state_names={"y": np.arange(2)})
    assert {type(state) for states in data.schema.states for state in states} == {int}


def test_categorical_keeps_order_and_unused_categories():
    frame = pd.DataFrame({"x": pd.Categorical(["low", "high"], ["low", "mid", "high"])})
    assert read_table(frame).schema.states == [["low", "mid", "high"]]


def test_state_names_override_the_data():
    frame = pd.DataFrame({"x": pd.Categorical(["a", "c"], ["a", "b", "c"]), "y": [1.0, 0.0]})
    data = read_table(frame, state_names={"x": ["z", "c", "a"], "y": [1, 0], "latent": [0, 1]})
    assert data.schema.states == [["z", "c", "a"], [1, 0]]
    assert decoded(data) == {"x": ["a", "c"], "y": [1, 0]}


def test_any_column_labels():
    labels = [0, "two words", "größe (m²)?", ("a", 1)]
    assert read_table(pd.DataFrame([[1, 2, 3, 4]], columns=labels)).names == labels


def test_other_columns_are_not_looked_at():
    frame = pd.DataFrame([[0.5, 0.7, "a"]], columns=["junk", "junk", "x"])
    assert decoded(read_table(frame, columns=["x"])) == {"x": ["a"]}


def test_empty_rows_are_dropped_with_their_weights():
    frame = pd.DataFrame(
        {
            "text": ["a", None, "?", "b"],
            "nullable": pd.array([1, pd.NA, -9, 2], dtype="Int64"),
            "category": pd.Categorical(["u", np.nan, "?", "v"]),
            "arrow": pd.arrays.ArrowExtensionArray(pa.array([1.0, float("nan"), None, 0.0])),
        }
    )
    data = read_table(frame, missing_values=["?", -9], sample_weight=[1, 2, 3, 4])
    assert data.schema.states == [["a", "b"], [1, 2], ["u", "v"], [0, 1]]
    assert data.codes.tolist() == [[0, 1], [0, 1], [0, 1], [1, 0]]
    assert data.weights.tolist() == [1, 4]


def test_a_row_with_a_value_elsewhere_is_not_empty():
    frame = pd.DataFrame({"x": ["a", "?", None], "other": [[1], "?", 3]})
    assert read_table(frame.head(2), columns=["x"], missing_values="?").values.tolist() == [[0]]
    assert read_table(frame, columns=["x"], missing_values="?").gaps.tolist() == [[False, True]]


@pytest.mark.parametrize("cells", [["?", "a", "b"], ["a", "?", "b"]])
def test_a_marker_is_never_a_state(cells):
    data = read_table(
        pd.DataFrame({"x": cells}), state_names={"x": list("?ab")}, missing_values="?"
    )
    assert (data.schema.states, data.codes.tolist()) == ([["a", "b"]], [[0, 1]])


def test_equal_text_in_separate_objects_is_one_state():
    cells = pd.Series([f"state {n % 2}" for n in range(5)], dtype=object)
    assert read_table(cells.to_frame()).values.tolist() == [[0, 1, 0, 1, 0]]


def test_rows_of_weight_zero_do_not_exist():
    frame = pd.DataFrame({"x": ["a", "rare", "b"], "y": [1, np.nan, 2]}, index=[7, 7, 7])
    data = read_table(frame, sample_weight=pd.Series([1, 0, 2], frame.index))
    assert data.schema.states == [["a", "b"], [1, 2]]


def test_a_table_of_frequencies_is_no_identifier():
    frame = pd.DataFrame({"county": range(50)})
    assert read_table(frame, sample_weight=[10] * 50).schema.n_states.tolist() == [50]
    assert read_table(frame, state_names={"county": range(50)}).schema.n_states.tolist() == [50]


def test_nothing_passed_in_is_changed():
    frame = pd.DataFrame({"x": pd.Categorical(["b", "?", "a"]), "y": [2, None, 1]})
    original, weights, state_names = frame.copy(), np.array([1.0, 0, 2]), {"x": ["b", "a"]}
    data = read_table(frame, sample_weight=weights, state_names=state_names, missing_values="?")
    data.schema.states[0].clear()
    pd.testing.assert_frame_equal(frame, original)
    assert (weights.tolist(), state_names) == ([1, 0, 2], {"x": ["b", "a"]})


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([None, None], "no values in column 'bad'"),
        ([1.0, 2.5], "'bad'.*not whole, such as 2.5.*bins='auto'"),
        ([1.0, np.inf], "'bad'.*not whole"),
        (["a", Decimal("0.1")], "'bad'.*not whole"),
        (pd.date_range("2020", periods=11), "'bad' holds many dates.*bins='auto'"),
        (pd.period_range("2020", periods=11, freq="M"), "'bad' holds many dates"),
        (pd.to_timedelta(range(11), unit="h"), "'bad' holds many dates or durations"),
        ([f"id{i}" for i in range(101)], "'bad' looks like an identifier.*Drop"),
        (list(range(1001)) * 3, "'bad' has 1,001 states, past the limit"),
        ([[[1]], [2]], "'bad'.*nested list"),
        ([1, "1"], "'bad' holds both 1 and '1'"),
        (["yes", "yes "], "'bad' holds both 'yes' and 'yes '"),
    ],
)
def test_bad_column_is_named(column, message):
    with pytest.raises(ValueError, match=message):
        read_table(pd.DataFrame({"bad": column}).assign(good=1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": [1, -1]}, "not negative, but is -1.0 at position 1"),
        ({"sample_weight": [1, np.nan]}, "finite"),
        ({"sample_weight": [np.inf, 1]}, "finite"),
        ({"sample_weight": [0, 0]}, "zero for every row"),
        ({"sample_weight": [1]}, "2 rows"),
        ({"sample_weight": "count"}, "one number for each row"),
        ({"state_names": {"x": ["a"]}}, "'x' holds 'b'"),
        ({"state_names": {"x": ["a", "b", "a"]}}, "each state once"),
        ({"columns": ["x", "z"]}, "no column for 'z'"),
    ],
)
def test_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        read_table(pd.DataFrame({"x": ["a", "b"], "y": [0, 1]}), **options)


def test_bad_frames():
    with pytest.raises(ValueError, match="Several columns are named 'x'"):
        read_table(pd.DataFrame([[1, 2, 3]], columns=["x", "y", "x"]))
    with pytest.raises(ValueError, match="empty"):
        read_table(pd.DataFrame({"x": []}))
    with pytest.raises(ValueError, match="label is missing"):
        read_table(pd.DataFrame([[1, 2]], columns=["x", None]))
    with pytest.raises(TypeError, match="DataFrame, not dict"):
        read_table({"x": [1]})


@pytest.mark.parametrize(
    "twins", [("Yes", "yes"), ("caf\u00e9", "cafe\u0301"), ("STRASSE", "straße")]
)
def test_near_twins_are_named(twins):
    frame = pd.DataFrame({"said": [*twins, "tea"]})
    with pytest.warns(UserWarning, match="'said'.*differ only in case or Unicode form") as caught:
        assert read_table(frame).schema.n_states.tolist() == [3]
    assert [word in str(caught[0].message) for word in (*twins, "tea")] == [True, True, False]
    read_table(frame.astype("category"))  # That says that they differ, so there is no warning.


@pytest.mark.parametrize("sep", [";", "\t"])
def test_a_file_that_was_not_split_points_to_sep(sep):
    frame = pd.read_csv(io.StringIO(pd.DataFrame({"a": [1, 2], "b": "x"}).to_csv(sep=sep)))
    for columns in None, ["a"]:
        with pytest.raises(ValueError, match=re.escape(f"sep={sep!r}")):
            read_table(frame, columns=columns)
    assert len(read_table(frame.assign(c=1)).names) == 2
