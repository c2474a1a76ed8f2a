import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from pgmpy_local import DecisionGraphClassifier
from tests.examples import blank


@pytest.mark.filterwarnings("ignore:To keep inference within")
@parametrize_with_checks([DecisionGraphClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("DecisionGraphClassifier", DecisionGraphClassifier())


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(PCA(2), DecisionGraphClassifier())
    grid = GridSearchCV(pipeline, {"decisiongraphclassifier__bins": [2, 6]}, cv=3)
    assert grid.fit(*load_iris(return_X_y=True)).best_score_ > 0.85
    assert grid.best_params_ == {"decisiongraphclassifier__bins": 6}


def test_probabilities_are_the_networks(asia):
    X, y = blank(asia.drop(columns="lung"), 0.2, seed=0), asia["lung"]
    classifier = DecisionGraphClassifier().fit(X, y)
    inference = VariableElimination(classifier.model_)
    assert (classifier.target_, classifier.classes_.tolist()) == ("lung", ["no", "yes"])
    for i, found in enumerate(classifier.predict_proba(X[:20])):
        expected = inference.query(["lung"], X.iloc[i].dropna().to_dict())
        np.testing.assert_allclose(found, expected.values)


def test_unseen_values_count_as_missing():
    X = pd.DataFrame({"class": ["a", "b"] * 20, "size": np.arange(40) % 2 + np.arange(40) / 100})
    classifier = DecisionGraphClassifier().fit(X, [True, False] * 20)
    new = pd.DataFrame({"class": ["c", None], "size": 1e9})
    assert classifier.target_ == "class_"
    with pytest.warns(UserWarning, match="'class' holds 'c'.*1 of its 2 cells count as missing"):
        np.testing.assert_array_equal(*classifier.predict_proba(new))


def test_labels_go_by_position_and_must_be_known():
    X, y = pd.DataFrame({"x": ["a", "b"] * 20}), pd.Series(["p", "q"] * 20, range(40, 0, -1))
    assert DecisionGraphClassifier().fit(X, y).score(X, y) == 1
    with pytest.raises(ValueError, match="y holds 'q', which marks a gap"):
        DecisionGraphClassifier(missing_values=["q"]).fit(X, y)


def test_an_unseen_number_counts_as_the_nearest():
    x = np.arange(200)[:, None] % 5 * 2
    classifier = DecisionGraphClassifier(missing_values=[-1]).fit(x, x[:, 0] > 3)
    assert classifier.predict([[0.5], [7.5], [99], [-1]]).tolist() == [False, True, True, True]


def test_a_column_may_be_read_as_another_type():
    classifier = DecisionGraphClassifier().fit(pd.DataFrame({"x": ["0", "1"] * 20}), [0, 1] * 20)
    found = classifier.predict_proba(pd.DataFrame({"x": [1, None]}))
    np.testing.assert_array_equal(found, classifier.predict_proba(pd.DataFrame({"x": ["1", None]})))


def test_integer_labels_lists_and_nullable_classes():
    X, y = pd.DataFrame({10: [0, 1] * 20, 20: 0}), pd.Series([False, True] * 20, dtype="boolean")
    predicted = DecisionGraphClassifier().fit(X, y).predict(X[[20, 10]])
    assert (predicted.dtype, predicted.tolist()) == (bool, y.tolist())
    rows = [["u", 0.5], ["v", 1.5], [np.nan, 2.5], ["u", 3.5]] * 10
    assert DecisionGraphClassifier(missing="em").fit(rows, y).model_.states["x0"] == ["u", "v"]


def test_a_rare_class_far_away_is_predicted():
    rng = np.random.default_rng(0)
    y = rng.random(4_000) < 0.02
    X = pd.DataFrame({"amount": rng.normal(size=4_000) + 20 * y})
    assert DecisionGraphClassifier().fit(X[:2_000], y[:2_000]).score(X[2_000:], y[2_000:]) == 1


@pytest.mark.parametrize(("first", "n_codes"), [(0, 50), (2**60, 2), (2**60, 50)])
def test_codes_stay_apart(first, n_codes):
    codes = first + np.random.default_rng(0).integers(n_codes, size=2_000)
    for X in pd.DataFrame({"code": codes}), codes[:, None]:
        assert DecisionGraphClassifier().fit(X, codes % 2).score(X, codes % 2) == 1


def test_a_column_in_which_nothing_matches_is_named():
    X = pd.DataFrame({"said": ["yes", "no"] * 20})
    classifier = DecisionGraphClassifier().fit(X, [1, 0] * 20)
    with pytest.warns(UserWarning, match="Nothing in column 'said' matches.*'yes!'"):
        classifier.predict(X + "!")
    with pytest.raises(ValueError, match="sep=';'"):
        DecisionGraphClassifier().fit(X.add_suffix(";age"), [1, 0] * 20)


def test_boosting_improves_on_a_weak_classifier():
    X = np.random.default_rng(0).normal(size=(1_200, 4))
    y, weak = X.sum(axis=1) > 0, DecisionGraphClassifier(max_leaves=2, max_indegree=1)
    alone = weak.fit(X[:600], y[:600]).score(X[600:], y[600:])
    boosted = AdaBoostClassifier(weak, n_estimators=15).fit(X[:600], y[:600])
    assert boosted.score(X[600:], y[600:]) > alone + 0.03


def test_columns_may_have_several_levels():
    X = pd.DataFrame({("a", 1): [0, 1] * 20, ("a", 2): "x"})
    assert DecisionGraphClassifier().fit(X, [0, 1] * 20).score(X, [0, 1] * 20) == 1


def test_an_average_of_densely_dependent_features_beats_a_coin():
    rng = np.random.default_rng(0)
    taste = rng.normal(size=(6_000, 4)) @ rng.normal(size=(4, 24))
    likes = pd.DataFrame(taste + rng.logistic(size=taste.shape) > 0)
    X, y = likes.iloc[:, 1:], likes[0]
    classifier = DecisionGraphClassifier(n_estimators=30).fit(X[:2_000], y[:2_000])
    assert log_loss(y[2_000:], classifier.predict_proba(X[2_000:])) < np.log(2)
