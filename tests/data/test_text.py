"""Text with too many values to be categories gets one message."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from pgmpy_local import (
    DecisionGraphClassifier,
    DecisionGraphSearch,
    GrangerSearch,
    K2Search,
    PossibilisticSearch,
    RegressionSearch,
)
from pgmpy_local.data import Schema, read_table

SEARCHES = [DecisionGraphSearch, K2Search, PossibilisticSearch, RegressionSearch, GrangerSearch]


@pytest.fixture(scope="module")
def orders():
    rng = np.random.default_rng(0)
    number = pd.Series(rng.integers(1, 200, 4_000))
    return pd.DataFrame(
        {
            "day": (pd.Timestamp("2024") + pd.to_timedelta(number, unit="D")).astype(str),
            "price": "$" + number.astype(str),
            "weight": number.astype(str) + " kg",
            "note": pd.Series([f"rang back on line {i}" for i in range(150)]).reindex(number.index),
            "age": (number % 30).astype(str).mask(number < 9, "n/a"),
            "fine": rng.choice(["yes", "no"], 4_000),
        }
    )


@pytest.mark.parametrize("search", SEARCHES)
def test_one_message_names_every_such_column(orders, search):
    with pytest.raises(ValueError, match=r"to_datetime.*to_numeric.*astype\('category'\)") as error:
        search(bins="auto").fit(orders)
    message = str(error.value)
    assert [name for name in orders if f"Column {name!r}" not in message] == ["fine"]
    for value in orders["day"][0], orders["price"][0], orders["note"][0], "n/a":
        assert repr(value) in message


def test_the_user_can_say_that_they_are_categories(orders):
    assert read_table(orders.astype("category")).schema.n_states.max() == 199
    states = {"price": sorted(set(orders["price"]))}
    assert read_table(orders[["price", "fine"]], state_names=states).schema.n_states[0] == 199


def test_a_few_values_that_never_repeat_get_the_message_as_a_warning(orders):
    with pytest.warns(UserWarning, match="'note' looks like an identifier.*'rang back on line 0'"):
        read_table(orders[["note", "fine"]].drop(range(60, 150)))


@pytest.mark.filterwarnings("ignore:Column 'x' looks like an identifier")
@pytest.mark.parametrize("seed", range(30))
def test_a_table_that_fits_does_so_in_its_folds(seed):
    rng = np.random.default_rng(seed)
    n_values = rng.choice([8, 12, 60, 100])
    spell = rng.choice(["shop {}", "{}", "{}.5", "{:03}", "{}%"]).format
    frame = pd.DataFrame({"x": list(map(spell, rng.integers(n_values, size=120))), "y": 1})
    read_table(frame, bins="auto")
    for train, _ in KFold(rng.integers(2, 6)).split(frame):
        assert read_table(frame.iloc[train], bins="auto").n_rows == len(train)


@pytest.mark.parametrize("written", ",;\t| ")
def test_a_file_that_was_read_as_one_column_points_to_sep(orders, written):
    text = orders[["day", "price", "fine"]].to_csv(sep=written, index=False)
    with pytest.raises(ValueError, match="sep"):
        DecisionGraphSearch().fit(pd.read_csv(io.StringIO(text), sep="~"))


def test_a_lone_column_may_have_a_comma_in_its_name():
    assert read_table(pd.DataFrame({"weight, kg": [60, 70]})).names == ["weight, kg"]


def test_the_classifier_names_the_cells_that_it_cannot_match():
    pay = np.random.default_rng(0).integers(900, 5_000, 500)
    classifier = DecisionGraphClassifier().fit(pd.DataFrame({"pay": pay}), pay > 3_000)
    with pytest.warns(UserWarning, match="'pay' holds '3,940'.*1 of its 2 cells count as missing"):
        classifier.predict(pd.DataFrame({"pay": ["950", "3,940"]}))


@pytest.mark.parametrize("name", ["day", "price", "weight"])
def test_fewer_dates_or_amounts_get_the_message_as_a_warning(orders, name):
    few = orders.loc[orders["price"].str.len() < 4, [name, "fine"]]
    with pytest.warns(UserWarning, match=f"{name!r} looks like.*99 different values"):
        read_table(few)


@pytest.mark.parametrize(
    "labels", [[*map(str, range(1, 23)), "X"], [f"{n:03}.1" for n in range(29)]]
)
def test_labels_may_look_like_numbers(labels):
    assert K2Search().fit(pd.DataFrame({"x": labels * 9})).model_.states["x"] == sorted(labels)


def test_the_classifier_fits_a_fold_in_which_a_rare_feature_is_empty():
    X = pd.DataFrame({"x": np.arange(60) % 2, "rare": [None] * 59 + ["yes"]})
    with pytest.warns(UserWarning, match="'rare' holds 'yes'"):
        assert DecisionGraphClassifier().fit(X[:40], X["x"][:40]).score(X[40:], X["x"][40:]) == 1


def test_a_row_of_text_reads_alone_as_among_others():
    table = pd.DataFrame({"sky": ["sun", None, "rain", "?"], "wind": ["no", "no", "yes", "no"]})
    schema = Schema.fit(table, markers=frozenset("?")).schema
    alone = [schema.encode(table.iloc[[row]]).evidence()[0, 0] for row in range(4)]
    assert alone == [1, -1, 0, -1]
