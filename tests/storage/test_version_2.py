"""Files that users have saved. Never change or regenerate them: add a folder for a new version."""

import pandas as pd
import pytest

from pgmpy_local import load, sample, save
from tests.storage.cases import VERSION_1, VERSION_2, contents


def test_columns():
    model = load(VERSION_2 / "columns.json")
    assert model.histograms["hours"] == ((0, 39, 40, 100), (39, 101, 60), 0)
    assert model.histograms["pay"].decimals is None
    assert model.medians["hours"] == [20, 40, 70]
    size = pd.CategoricalDtype(["S", "L"], ordered=True)
    assert sample(model, 3, random_state=0).dtypes.tolist() == ["int16", "float64", size, "string"]


@pytest.mark.parametrize("file", sorted(VERSION_1.iterdir()), ids=lambda file: file.name)
def test_it_holds_all_that_version_1_did(file):
    assert contents(load(VERSION_2 / file.name)) == contents(load(file))


@pytest.mark.parametrize("file", sorted(VERSION_2.iterdir()), ids=lambda file: file.name)
def test_save_still_writes_this_version(file, path):
    save(load(file), path)
    assert path.read_text(encoding="utf-8") == file.read_text(encoding="utf-8")
