"""Learning a hybrid network from rows with gaps."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from pgmpy_local import impute
from tests.examples import blank
from tests.hybrid.tables import draw, fit, insurance

seeds = pytest.mark.parametrize("seed", range(3))


def error(filled, holed, full):
    return np.sqrt(np.mean((filled - full)[holed.isna()] ** 2))


@seeds
def test_a_mean_is_recovered_where_another_column_decides_the_gaps(seed):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=5_000)
    y = a + 0.5 * rng.normal(size=5_000)
    rows = pd.DataFrame({"a": a, "y": np.where(rng.random(5_000) < expit(2 * a), np.nan, y)})
    assert draw(fit(rows))["y"].mean() == pytest.approx(y.mean(), abs=0.06)
    with_dropped = fit(rows, missing="drop")
    assert draw(with_dropped)["y"].mean() == pytest.approx(rows["y"].mean(), abs=0.06)


@seeds
def test_drawn_cells_do_not_blur_an_interaction(seed):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=3_000)
    kind = rng.choice(list("pqr"), 3_000)
    z = pd.Series(np.where(kind == "p", 2 * a, -a) + 0.3 * rng.normal(size=3_000))
    rows = pd.DataFrame({"a": a, "kind": kind, "z": z.mask(rng.random(3_000) < expit(a - 0.5))})
    assert error(impute(fit(rows), rows)["z"], rows["z"], z) == pytest.approx(0.3, rel=0.1)


def test_nearly_collinear_columns_fill_each_other():
    rng = np.random.default_rng(0)
    full = pd.DataFrame(rng.normal(size=(2_000, 1)) + 0.01 * rng.normal(size=(2_000, 4)))
    holed = blank(full, 0.2, 0)
    holed = holed[holed.notna().any(axis=1)]
    filled = impute(fit(holed), holed)
    # Even a single other column would leave only the noise of two.
    assert error(filled[0], holed[0], full[0][holed.index]) < 0.01 * np.sqrt(2)


def test_gaps_in_every_column_fill_as_under_the_network_of_complete_rows():
    full = insurance(n_rows=3_000)
    holed = blank(full, 0.2, 0)
    errors = [
        error(impute(fit(rows), holed)["charges"], holed["charges"], full["charges"])
        for rows in (holed, full)
    ]
    assert errors[0] == pytest.approx(errors[1], rel=0.05)


def test_a_skipped_question_is_a_state_if_it_has_states():
    rows = insurance()
    rows["job"] = rows["region"].where(rows["age"] < 60)
    drawn = draw(fit(rows))
    assert (drawn["job"].isna() == (drawn["age"] >= 60)).mean() > 0.99


def test_a_skipped_number_is_inferred_with_a_warning():
    rows = insurance()
    rows["packs"] = (rows["bmi"] / 10).where(rows["smoker"] == "yes")
    with pytest.warns(UserWarning, match="'packs' is never seen where 'smoker' is 'no'"):
        fit(rows)
    for missing in "em", "state":
        assert draw(fit(rows, missing=missing))["packs"].notna().all()
