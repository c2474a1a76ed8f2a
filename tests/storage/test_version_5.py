"""Files that users have saved. Never change or regenerate them: add a folder for a new version."""

import math

import pandas as pd
import pytest

from pgmpy_local import ModelFileError, load, save
from tests.storage.cases import VERSION_5

DISCRETE = VERSION_5 / "discrete.json"
GAUSSIAN = VERSION_5 / "gaussian.json"
HYBRID = VERSION_5 / "hybrid.json"
UNORDERED = VERSION_5 / "unordered.json"


def test_counts_and_a_prior_go_on_into_an_update():
    model = load(DISCRETE)
    assert model.get_cpds("wet").leaf_counts.tolist() == [[2, 16], [15.5, 4.5]]
    model.fit_update(pd.DataFrame({"sky": ["snow"] * 10, "wet": False}))
    assert model.get_cpds("sky").values.tolist() == pytest.approx([0.2, 0.4, 0.4])
    assert model.get_cpds("wet").leaf_counts.tolist() == [[12, 16], [15.5, 4.5]]


@pytest.mark.parametrize("file", sorted(VERSION_5.iterdir()), ids=lambda file: file.name)
def test_save_still_writes_this_version(file, path):
    save(load(file), path)
    assert path.read_text(encoding="utf-8") == file.read_text(encoding="utf-8")


@pytest.mark.parametrize("file", [DISCRETE, GAUSSIAN], ids=lambda file: file.name)
def test_without_counts_an_older_version_is_written(file, path):
    save(load(file), path, counts=False)
    assert '"version": 3' in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 5', '"version": 4', 'unknown field "counts"'),
        ("[8, 10, 20]", "[8, -10, 20]", "counts"),
        ("[2, 16],", "", "counts must be a list of 2"),
        ('"DecisionGraphCPD"', '"TabularCPD"', "DecisionGraphCPD, for counts"),
    ],
)
def test_damaged_counts(old, new, message, path):
    path.write_text(DISCRETE.read_text(encoding="utf-8").replace(old, new))
    with pytest.raises(ModelFileError, match=message):
        load(path)


def test_moments_go_on_into_an_update():
    model = load(GAUSSIAN)
    model.fit_update(pd.DataFrame({"x": [-1.0, 3.0] * 2, "y": [1.0, 5.0] * 2}))
    # The slope of 3 meets one of 1. Each of the 8 rows misses by 2, and the old ones had noise.
    assert model.get_cpds("y").beta.tolist() == pytest.approx([1, 2])
    assert model.get_cpds("y").std ** 2 == pytest.approx((8 * 2**2 + 2) / (8 - 2))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 5', '"version": 4', 'unknown field "moments"'),
        ('"weight": 4.0', '"weight": 0', "weight must be above 0"),
        ('"ddof": 2.0', '"ddof": -1', "ddof must be 0 or more"),
        ('"means": [1.0]', '"means": []', "means must be a list of 1"),
        ("[2.0]", "[2.0, 0.0]", r"root\[0\] must be a list of 1"),
    ],
)
def test_damaged_moments(old, new, message, path):
    path.write_text(GAUSSIAN.read_text(encoding="utf-8").replace(old, new))
    with pytest.raises(ModelFileError, match=message):
        load(path)


def test_a_leafs_moments_go_on_into_an_update():
    model = load(HYBRID)
    model.fit_update(pd.DataFrame({"x": [-1.0, 3.0] * 2, "y": [1.0, 5.0] * 2}))
    # As in the Gaussian network, but the squares of the old rows' noise add up to 4.
    means = model.predict(pd.DataFrame({"x": [0.0, 1.0]}))
    assert means["y"].tolist() == pytest.approx([1, 3])
    log_spread = model.get_cpds("y").law.leaves.intercepts[0, 1]
    assert math.exp(2 * log_spread) == pytest.approx((8 * 2**2 + 4) / (8 - 2))


def test_without_counts_a_hybrid_network_has_no_moments(path):
    save(load(HYBRID), path, counts=False)
    text = path.read_text(encoding="utf-8")
    assert '"version": 4' in text
    assert "moments" not in text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 5', '"version": 4', 'unknown field "moments"'),
        ('"means": [0.0, 1.0]', '"means": [0.0]', "means must be a list of 2"),
        ('"moments": [', '"moments": [{},', "moments must be a list of 1"),
        ("[3.0, 0.0]", "[3.0, 0.1]", "has moments, which take .* level spreads"),
    ],
)
def test_damaged_moments_of_a_leaf(old, new, message, path):
    path.write_text(HYBRID.read_text(encoding="utf-8").replace(old, new))
    with pytest.raises(ModelFileError, match=message):
        load(path)


def test_an_unknown_order_still_stops_an_intervention():
    model = load(UNORDERED)
    with pytest.raises(
        ValueError, match="'sales' depends on whether it comes before or after 'ads'"
    ):
        model.do("sales")
    assert model.do("ads_lag1").predict(pd.DataFrame({"ads_lag1": [3.0]}))["sales"].item() == 23


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 5', '"version": 4', 'unknown field "unordered_with"'),
        ('"GaussianNetwork"', '"LinearGaussianBayesianNetwork"', 'unknown field "unordered_with"'),
        ('with": ["sales"]', 'with": "sales"', "unordered_with must be a list"),
    ],
)
def test_a_damaged_order(old, new, message, path):
    path.write_text(UNORDERED.read_text(encoding="utf-8").replace(old, new))
    with pytest.raises(ModelFileError, match=message):
        load(path)
