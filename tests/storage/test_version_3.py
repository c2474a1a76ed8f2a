"""Files that users have saved. Never change or regenerate them: add a folder for a new version."""

import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pgmpy_local import ModelFileError, impute, load, log_likelihood, sample, save
from tests.storage.cases import VERSION_1, VERSION_3, contents


def test_columns():
    model = load(VERSION_3 / "columns.json")
    rows = sample(model, 200, random_state=0)
    assert str(rows["day"].dt.tz) == "Asia/Tokyo"
    assert rows["day"].dt.normalize().equals(rows["day"])
    assert rows["stay"].dt.round("h").equals(rows["stay"])
    assert set(map(type, rows["age"])) == {str}
    assert set(rows["cover"].dropna() % 1_000) == {0}
    assert rows["town"].dtype == pd.ArrowDtype(pa.string())
    filled = impute(model, pd.DataFrame({"insured": [False, True], "cover": -999, "town": "?"}))
    assert (filled["cover"] > 0).tolist() == [False, True]
    assert set(filled["town"]) < {"Hof", "Ulm"}


def test_gaussian_columns():
    model = load(VERSION_3 / "gaussian_columns.json")
    rows = sample(model, 50, random_state=0)
    assert set(map(type, rows["day"])) == {dt.date}
    assert set((100 * rows["price"]).round() % 100) == {99}
    assert log_likelihood(model, pd.DataFrame({"price": [-999, np.nan]})).tolist() == [0, 0]


@pytest.mark.parametrize("file", sorted(VERSION_1.iterdir()), ids=lambda file: file.name)
def test_it_holds_all_that_version_1_did(file):
    assert contents(load(VERSION_3 / file.name)) == contents(load(file))


@pytest.mark.parametrize("file", sorted(VERSION_3.iterdir()), ids=lambda file: file.name)
def test_save_still_writes_this_version(file, path):
    save(load(file), path)
    assert path.read_text(encoding="utf-8") == file.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"size": 1000', '"size": 0', r"nodes\[4\].step.size must be 1 or more"),
        ('"size": 1000, "offset": 0', '"size": 1000, "offset": 1000', "less than the size"),
        ('"decimals": 0', '"decimals": 7', "from 0 to 6"),
        (
            '"zero": "0"',
            '"zero": "1"',
            r"nodes\[2\].zero must be the text, decimal or time that is 0",
        ),
        ('"missing_values": ["?", -999]', '"missing_values": "?"', "missing_values must be a list"),
        ('"states": [false]', '"state": [false]', 'skipped_if has the unknown field "state"'),
        ('"version": 3', '"version": 2', 'unknown field "missing_values"'),
    ],
)
def test_damage_to_a_column_is_named(path, old, new, message):
    path.write_text((VERSION_3 / "columns.json").read_text(encoding="utf-8").replace(old, new))
    with pytest.raises(ModelFileError, match=message):
        load(path)
