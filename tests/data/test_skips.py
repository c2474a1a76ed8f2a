"""Gaps that another column decides are a state, and not missing at random."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.models import DiscreteBayesianNetwork
from scipy.special import expit

from pgmpy_local import (
    DecisionGraphEstimator,
    DecisionGraphSearch,
    JunctionTreeInference,
    K2Search,
    RegressionSearch,
    impute,
    load,
    predict_proba,
    sample,
    save,
)
from pgmpy_local.data import read_table
from pgmpy_local.data.binning import Aims
from tests.examples import blank


def survey(seed=0, n_rows=3_000, share_refusing=0.05):
    """Only those who ever smoked are asked if they do now, and only those who do, how much."""
    rng = np.random.default_rng(seed)
    ever, now, refuses = rng.random((3, n_rows)) < [[0.45], [0.4], [share_refusing]]
    return pd.DataFrame(
        {
            "packs": np.where(ever & now & ~refuses, rng.gamma(4, 5, n_rows).round(1), np.nan),
            "now": pd.Series(np.where(now, "yes", "no")).where(ever & ~refuses),
            "ever": ever,
        }
    )


def skips(frame, **options):
    variables = read_table(frame, missing="auto", bins="auto", **options).schema.variables
    return {variable.name: variable.skip for variable in variables if variable.skip}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("skips") / "model.json"
    save(DecisionGraphSearch().fit(survey()).model_, path)
    return load(path)


@pytest.mark.parametrize("seed", range(3))
def test_one_skip_can_follow_another(seed):
    expected = {"now": ("ever", (False,)), "packs": ("now", ("no", "_missing_"))}
    assert skips(survey(seed)) == expected


@pytest.mark.parametrize(
    "learn",
    [
        lambda data: DecisionGraphSearch().fit(data).model_,
        lambda data: K2Search().fit(data).model_,
        lambda data: DiscreteBayesianNetwork([("ever", "now")]).fit(data, DecisionGraphEstimator()),
    ],
)
def test_those_who_were_not_asked_do_not_say_yes(learn):
    engine = JunctionTreeInference(learn(survey()[["ever", "now"]]))
    assert engine.posteriors({"ever": False})["now", "yes"] < 0.01
    assert engine.posteriors({"ever": True})["now", "yes"] == pytest.approx(0.4, abs=0.03)


def test_only_the_gaps_that_hide_a_value_are_filled(model):
    rows = pd.DataFrame({"ever": [False, True, True, None], "now": [None, None, "yes", None]})
    filled = impute(model, rows.assign(packs=np.nan))
    assert filled["ever"].tolist() == [False, True, True, False]
    assert filled["now"].fillna("").tolist() == ["", "no", "yes", ""]
    assert filled["packs"].notna().tolist() == [False, False, True, False]


def test_a_gap_says_nothing_where_its_decider_is_unknown(model):
    found = predict_proba(model, pd.DataFrame({"now": [None]}), "ever")[True].item()
    assert found == pytest.approx(survey()["ever"].mean(), abs=0.01)


def test_samples_skip_the_same_questions(model):
    rows = sample(model, 3_000, random_state=0)
    assert (rows["now"].notna() == rows["ever"]).mean() > 0.99
    assert (rows["packs"].notna() == (rows["now"] == "yes")).mean() > 0.99


def test_rules_count_the_rows_that_were_skipped():
    data = survey(share_refusing=0)
    model = K2Search(bins=2, order=["ever", "now", "packs"]).fit(data).model_
    assert sum(rule.support for rule in model.get_cpds("packs").rules(data)) == len(data)


@pytest.mark.parametrize("bins", ["auto", 4])
@pytest.mark.parametrize("seed", range(3))
def test_a_threshold_can_decide_within_a_bin(bins, seed):
    rng = np.random.default_rng(seed)
    age = rng.uniform(0, 90, 2_000).round(1)
    is_asked = (age >= 18) & (rng.random(2_000) < 0.9)
    votes = pd.Series(rng.choice(["left", "right"], 2_000)).where(is_asked)
    people = pd.DataFrame({"age": age, "votes": votes, "pay": age + rng.normal(0, 5, 2_000)})
    filled = impute(DecisionGraphSearch(bins=bins).fit(people).model_, people)["votes"]
    assert filled[age < 18].isna().all()
    assert filled[age > 30].notna().all()


def test_a_skip_is_found_among_other_gaps():
    rng = np.random.default_rng(0)
    ever = pd.Series(rng.random(4_000) < 0.9)
    now = pd.Series(rng.choice(["yes", "no"], 4_000)).where(ever & (rng.random(4_000) < 0.8))
    data = pd.DataFrame({"ever": ever.where(rng.random(4_000) < 0.6), "now": now, "site": 1})
    assert skips(data) == {"now": ("ever", (False,))}


@pytest.mark.parametrize("seed", range(10))
def test_other_gaps_are_no_skips(seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.choice([30, 300, 3_000])
    frame = blank(
        pd.DataFrame(rng.integers([2, 3, 5, 10], size=(n_rows, 4))), rng.random() * 0.7, seed
    )
    x = rng.normal(size=n_rows)
    together = rng.random(n_rows) < 0.3
    frame["x"], frame["rising"] = x, np.where(rng.random(n_rows) < expit(3 * x), np.nan, x)
    frame["a"], frame["b"] = np.where(together, np.nan, rng.integers(2, size=(2, n_rows)))
    assert skips(frame) == {}


def test_em_can_be_asked_for_and_a_class_decides_nothing():
    data = survey()[["ever", "now"]]
    assert DecisionGraphSearch(missing="em").fit(data).model_.states["now"] == ["no", "yes"]
    assert skips(data, aims=Aims(target="ever")) == {}


def test_regression_names_the_column_and_the_option():
    with pytest.warns(
        UserWarning, match="'now' is never seen where 'ever' is False.*missing='drop'"
    ):
        RegressionSearch().fit(survey()[["ever", "now"]])
