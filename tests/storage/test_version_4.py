"""Files that users have saved. Never change or regenerate them: add a folder for a new version."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import logistic, norm

from pgmpy_local import HybridNetwork, ModelFileError, load, predict_proba, sample, save
from tests.examples import blank
from tests.hybrid.tables import fit, insurance
from tests.storage.cases import VERSION_4, contents

FILE = VERSION_4 / "hybrid.json"


def test_every_kind_of_law():
    model = load(FILE)
    row = pd.DataFrame({"town": ["Ulm"], "size": 4.0, "fee": 12.0, "rent": 10.0, "paid": True})

    def log_likelihood(node):
        return model.get_cpds(node).log_likelihood(row).item()

    assert log_likelihood("town") == pytest.approx(np.log(0.3))
    assert log_likelihood("size") == pytest.approx(norm.logpdf(4, 3, 1), abs=1e-4)
    # The mean is 1 + 2 ln(size), the spread is 2, and the warp halves all that is above 5.
    expected = logistic.logpdf(7.5, 1 + 2 * np.log(4), 2) - np.log(2)
    assert log_likelihood("rent") == pytest.approx(expected, abs=1e-4)
    assert predict_proba(model, row, "paid")[True].item() == pytest.approx(expit(-1 + 0.1 * 10))
    rows = sample(model, 200, random_state=0)
    np.testing.assert_allclose(rows["fee"], 3 * rows["size"])
    assert (rows["rent"] >= rows["size"]).all()


def test_save_still_writes_this_version(path):
    save(load(FILE), path)
    assert path.read_text(encoding="utf-8") == FILE.read_text(encoding="utf-8")


def test_a_learned_network_comes_back_whole(reloaded):
    rows = insurance().assign(day=pd.date_range("2024", periods=1_500, tz="Asia/Tokyo"))
    model = fit(blank(rows, 0.05, 0))
    model.latents = {"region"}
    again = reloaded(model)
    assert contents(again) == contents(model)
    assert sample(again, 50, random_state=0).equals(sample(model, 50, random_state=0))


def test_a_graph_without_cpds(reloaded):
    model = HybridNetwork([("a", "b")])
    assert reloaded(model) == model


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 4', '"version": 3', "4 or more for a HybridNetwork"),
        ('"knots": [0.0, 5.0, 7.0]', '"knots": [0.0, 7.0, 5.0]', "must be rising numbers"),
        ('["leaf", 1]', '["split", 0]', "must be a later split"),
        ('["leaf", 1]', '["leaf", 0]', "never lead to leaf 1"),
        ('"normal_up_to": 4.0', '"normal_up_to": 0', "above 0"),
        ('"among": [2]', '"among": [3]', "from 0 to 2"),
    ],
)
def test_damage_is_named(path, old, new, message):
    path.write_text(FILE.read_text(encoding="utf-8").replace(old, new))
    with pytest.raises(ModelFileError, match=message):
        load(path)
