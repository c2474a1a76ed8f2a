import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import (
    DecisionGraphEstimator,
    DecisionGraphScore,
    DecisionGraphSearch,
    K2Search,
    impute,
    log_likelihood,
    predict_proba,
)
from tests.examples import (
    assert_same_network,
    blank,
    example_network,
    independent_columns,
    public_table,
    sample,
    shuffled,
)


def estimated(data, sample_weight=None, **options):
    model = DiscreteBayesianNetwork([tuple(data.columns)])
    model.add_cpds(*DecisionGraphEstimator(**options).fit(model, data, sample_weight).parameters_)
    return model


def k2(data, sample_weight=None, **options):
    return K2Search(**options).fit(data, sample_weight=sample_weight).model_


def searched(data, sample_weight=None, **options):
    return DecisionGraphSearch(**options).fit(data, sample_weight=sample_weight).model_


each_learner = pytest.mark.parametrize("learn", [estimated, k2, searched])


@pytest.fixture(scope="module")
def survey():
    """Four in five of the old do not say whether they are rich, so complete rows mislead."""
    rng = np.random.default_rng(0)
    old = rng.random(20_000) < 0.5
    rich = rng.random(20_000) < np.where(old, 0.7, 0.2)
    return pd.DataFrame({"rich": rich, "old": old}).assign(
        rich=lambda d: d["rich"].astype("boolean").mask(rng.random(20_000) < 0.8 * old)
    )


def cells(model):
    return VariableElimination(model).query(["rich", "old"]).values


def closed_form(survey):
    """With one column always observed, the likelihood factors, and its maximum is plain."""
    given_old = pd.crosstab(survey["rich"], survey["old"], normalize="columns")
    return (given_old * survey["old"].value_counts(normalize=True)).to_numpy()


@each_learner
def test_parameters_are_unbiased_when_gaps_depend_on_an_observed_column(survey, learn):
    np.testing.assert_allclose(cells(learn(survey)), closed_form(survey), atol=0.006)
    assert np.abs(cells(learn(survey, missing="drop")) - closed_form(survey)).max() > 0.2


@each_learner
def test_a_table_of_frequencies_does_as_well_as_its_rows(survey, learn):
    table = survey.value_counts(dropna=False).reset_index()
    model = learn(table[["rich", "old"]], table["count"], weight_type="frequency")
    np.testing.assert_allclose(cells(model), closed_form(survey), atol=0.006)


@each_learner
@pytest.mark.parametrize("columns", [["cause", "effect"], ["effect", "cause"]])
@pytest.mark.parametrize("hidden", [(0.99, 0.99), (0, 0.95)], ids=["everywhere", "in a context"])
def test_dependence_survives_where_nearly_all_is_hidden(learn, columns, hidden):
    rng = np.random.default_rng(0)
    cause = rng.random(20_000) < 0.3
    effect = pd.Series(cause ^ (rng.random(20_000) < 0.1))
    effect = effect.mask(rng.random(20_000) < np.take(hidden, cause))
    data = pd.DataFrame({"cause": cause, "effect": effect})
    found = predict_proba(learn(data[columns]), pd.DataFrame({"cause": [False, True]}), "effect")
    expected = pd.crosstab(data["cause"], data["effect"], normalize="index")
    np.testing.assert_allclose(found, expected, atol=0.06)


@pytest.mark.parametrize("learn", [k2, searched])
def test_a_fifth_missing_costs_little_fit(learn):
    truth = example_network("child")
    train, test = sample(truth, 3_000, seed=0), sample(truth, 10_000, seed=1)
    best, whole, blanked = (
        log_likelihood(model, test).mean()
        for model in (truth, learn(train), learn(blank(train, 0.2, seed=0)))
    )
    assert best - blanked < 2 * (best - whole)


def test_gaps_cost_no_greater_share_on_many_rows():
    truth = example_network("insurance")
    train, test = shuffled(truth, 10_000, seed=0), sample(truth, 50_000, seed=1)
    best, whole, blanked = (
        log_likelihood(model, test).mean()
        for model in (truth, searched(train), searched(blank(train, 0.2, seed=100)))
    )
    assert best - blanked < 1.8 * (best - whole)


def test_many_gaps_confirm_no_wrong_graph():
    truth = example_network("alarm")
    train, test = shuffled(truth, 2_000, seed=0), sample(truth, 10_000, seed=1)
    found = searched(blank(train, 0.4, seed=0))
    best, whole, blanked = (
        log_likelihood(model, test).mean() for model in (truth, searched(train), found)
    )
    assert best - blanked < 2.5 * (best - whole)
    assert len(set(map(frozenset, found.edges)) - set(map(frozenset, truth.edges))) <= 3


@pytest.mark.parametrize("learn", [k2, searched])
@pytest.mark.parametrize("rate", [0.2, 0.6])
def test_draws_invent_no_arcs(learn, rate):
    assert len(learn(blank(independent_columns(0.5, seed=0), rate, seed=1)).edges) <= 1


@each_learner
def test_the_seed_decides_the_draws(survey, learn):
    data = survey[:500]
    assert_same_network(learn(data), learn(data, n_jobs=2))
    assert not np.array_equal(cells(learn(data)), cells(learn(data, random_state=1)))


@each_learner
def test_markers_and_blank_rows_change_nothing(survey, learn):
    data = survey[:500].astype(object)
    marked = pd.concat([data.where(data.notna(), "?"), pd.DataFrame("?", [0], data.columns)])
    assert_same_network(learn(marked, missing_values=["?"]), learn(data))


@each_learner
def test_drop_is_dropna(survey, learn):
    assert_same_network(learn(survey, missing="drop"), learn(survey.dropna()))
    with pytest.raises(ValueError, match=r"leaves no rows.*column 'a'"):
        learn(pd.DataFrame({"a": [1, None, None], "b": [None, 1, 2]}), missing="drop")
    with pytest.raises(ValueError, match="missing must be"):
        learn(survey, missing="mean")


@each_learner
def test_gaps_as_a_state_stay_evidence(survey, learn):
    model = learn(survey, missing="state")
    assert model.states == {"rich": [False, True, "_missing_"], "old": [False, True]}
    silent = pd.DataFrame({"rich": [None], "old": [True]})
    assert predict_proba(model, silent, "old")[True].item() > 0.99
    assert predict_proba(model, silent[["old"]], "old")[True].item() == pytest.approx(0.5, abs=0.01)
    assert impute(model, silent)["rich"].tolist() == [True]


def test_scores_sum_gaps_out(asia):
    data = blank(asia[:300], 0.3, seed=0)
    search = DecisionGraphSearch().fit(data)
    np.testing.assert_array_equal(search.score_samples(data), log_likelihood(search.model_, data))
    assert search.score(data) == pytest.approx(search.score_samples(data).mean())


def test_rules_count_the_rows_that_surely_meet_them(survey):
    cpd = estimated(survey).get_cpds("old")
    assert [rule.support for rule in cpd.rules(survey)] == [
        (survey["rich"] == state).sum() for state in (False, True)
    ]


def test_the_score_refuses_and_names_the_remedy(survey):
    with pytest.raises(
        ValueError, match=r"imprecise in column 'rich'.*DecisionGraphSearch.*dropna"
    ):
        DecisionGraphScore(survey)


@pytest.mark.filterwarnings("ignore:To keep inference within")
@pytest.mark.parametrize("name", ["house_votes_84", "soybean_large", "mushroom"])
def test_real_tables_need_no_cleaning(name):
    data = public_table(name, na_values="?")
    model, target = searched(data), data.columns[-1]
    assert (predict_proba(model, data, target).idxmax(axis=1) == data[target]).mean() > 0.9
    assert VariableElimination(model).query([target]).values.sum() == pytest.approx(1)
