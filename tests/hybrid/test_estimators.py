import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import norm
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from pgmpy_local import HybridClassifier, HybridRegressor

both = pytest.mark.parametrize("kind", [HybridRegressor, HybridClassifier])


@pytest.fixture(scope="module")
def flats():
    """The rent is 10 area + 200 in Ulm, give or take 30. A room has about 25 of the area."""
    rng = np.random.default_rng(0)
    area = rng.normal(80, 15, 3_000)
    town = rng.choice(["Aue", "Hof", "Ulm"], 3_000)
    X = pd.DataFrame({"area": area, "rooms": area / 25 + rng.normal(0, 0.3, 3_000), "town": town})
    return X, pd.Series(10 * area + 200 * (town == "Ulm") + rng.normal(0, 30, 3_000), name="rent")


@pytest.fixture(scope="module")
def regressor(flats):
    return HybridRegressor().fit(*flats)


def answers(estimator, X):
    return getattr(estimator, "predict_proba", estimator.predict)(X)


@parametrize_with_checks([HybridRegressor(), HybridClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@both
def test_column_names_are_checked(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind())


def test_means_and_quantiles_are_the_true_ones(regressor):
    new = pd.DataFrame({"area": [70.0, 90.0], "rooms": 3.0, "town": ["Hof", "Ulm"]})
    means = np.array([700, 1_100])
    assert regressor.target_ == "rent"
    assert regressor.predict(new) == pytest.approx(means, abs=5)
    expected = norm.ppf([0.05, 0.5, 0.95], means[:, None], 30)
    assert regressor.predict_quantiles(new) == pytest.approx(expected, abs=7)


def test_a_gap_is_inferred_from_the_other_features(regressor):
    new = pd.DataFrame({"area": np.nan, "rooms": [2.6, 3.8], "town": "Hof"})
    # The rooms explain 0.36 / (0.36 + 0.09) of the area's variance.
    areas = 80 + 0.8 * (25 * new["rooms"].to_numpy() - 80)
    assert regressor.predict(new) == pytest.approx(10 * areas, abs=10)


def test_an_unseen_state_counts_as_missing(regressor):
    new = pd.DataFrame({"area": 80.0, "rooms": 3.2, "town": ["Rom", None]})
    for ask in regressor.predict, regressor.predict_quantiles:
        with pytest.warns(UserWarning, match="'town' holds 'Rom'"):
            np.testing.assert_array_equal(*ask(new))
    assert regressor.predict(new[1:]) == pytest.approx(800 + 200 / 3, abs=10)


def test_a_skewed_target_gets_its_mean_and_not_its_median():
    x, noise = np.random.default_rng(0).normal(size=(2, 5_000))
    regressor = HybridRegressor().fit(x[:, None], np.exp(x + 0.8 * noise))
    assert regressor.predict([[0.0]]) == pytest.approx(np.exp(0.8**2 / 2), rel=0.07)


@pytest.mark.parametrize("dtype", [int, bool, "Int64", "float32", object])
def test_a_target_with_few_values_is_continuous(dtype):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"group": rng.choice(["a", "b"], 2_000)})
    y = pd.Series(rng.random(2_000) < np.where(X["group"] == "a", 0.2, 0.7)).astype(dtype)
    regressor = HybridRegressor().fit(X, y)
    assert regressor.model_.schema.types["target"] == "continuous"
    expected = y.astype(float).groupby(X["group"]).mean().to_numpy()
    found = regressor.predict(pd.DataFrame({"group": ["a", "b"]}))
    assert found == pytest.approx(expected, abs=0.02)


def test_probabilities_are_those_of_a_logistic_regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3_000, 2))
    y = rng.random(3_000) < expit(0.5 + X @ [1, -2])
    expected = sm.Logit(y, sm.add_constant(X)).fit(disp=False).predict()
    found = HybridClassifier().fit(X, y).predict_proba(X)[:, 1]
    assert np.abs(found - expected).mean() < 0.01


def test_classes_have_no_order_even_if_they_are_numbers():
    X, y = load_iris(return_X_y=True)
    classifier = HybridClassifier().fit(X, np.array([30, 10, 20])[y])
    assert classifier.classes_.tolist() == [10, 20, 30]
    assert classifier.model_.get_cpds("class").law.axis.is_nominal
    assert classifier.predict(X[[0, 60, 100]]).tolist() == [30, 10, 20]


def test_the_target_is_no_parent_even_of_its_own_sum():
    first, y = np.random.default_rng(0).integers([[100], [4]], size=(2, 1_000))
    X = pd.DataFrame({"first": first, "total": first + y})
    estimator = HybridRegressor().fit(X, y)
    assert not estimator.model_.get_children(estimator.target_)
    assert estimator.score(X, y) > 0.99


@both
def test_a_row_that_breaks_a_relation_among_features_is_answered(kind):
    net, tax = np.random.default_rng(0).integers(1, 100, (2, 500))
    X = pd.DataFrame({"net": net, "tax": tax, "gross": net + tax})
    estimator = kind().fit(X, (net > 50).astype(int))
    broken = pd.DataFrame({"net": [90, -5, 90, np.nan], "tax": [5, 5, np.nan, 50], "gross": 20})
    assert np.isfinite(answers(estimator, broken)).all()


@both
def test_weights_are_copies_and_go_by_index(kind, flats):
    X, y = flats[0][:300], (flats[1][:300] // 300).astype(int)
    weights = pd.Series(np.arange(300) % 3)
    weighted = kind().fit(X, y, sample_weight=weights[::-1])
    rows = X.index.repeat(weights)
    copied = kind().fit(X.loc[rows], y[rows])
    assert answers(weighted, X) == pytest.approx(answers(copied, X), abs=1e-6)
    assert weighted.score(X, y, weights[::-1]) == pytest.approx(copied.score(X.loc[rows], y[rows]))


@both
def test_gaps_markers_dates_and_an_empty_column(kind):
    rng = np.random.default_rng(0)
    days = rng.integers(365, size=400)
    X = pd.DataFrame(
        {
            "day": pd.Timestamp("2024") + pd.to_timedelta(days, "D"),
            "size": np.where(rng.random(400) < 0.2, -999, rng.normal(size=400)),
            "rare": np.nan,
        }
    )
    y = days // 183
    estimator = kind(missing_values=[-999], variable_types="continuous").fit(X, y)
    assert estimator.score(X, y) > 0.9
    assert np.isfinite(answers(estimator, X.assign(day=pd.NaT))).all()


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (pd.Series([1.5, None] * 10), "y has missing values"),
        ([1.5, -999] * 10, "y holds -999.0, which marks a gap"),
        (pd.Series(pd.date_range("2024", periods=20)), "y must hold numbers"),
        (pd.Series(pd.date_range("2024", periods=20, tz="UTC")), "y must hold numbers"),
        (pd.Series(["low", "high"] * 10), "y must hold numbers"),
    ],
)
def test_a_target_that_is_no_number_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        HybridRegressor(missing_values=[-999]).fit(np.arange(20)[:, None], y)


def test_codes_may_be_called_nominal():
    codes = np.random.default_rng(0).integers(30, size=(1_500, 1))
    regressor = HybridRegressor(variable_types={"x0": "nominal"}).fit(codes, codes[:, 0] % 2)
    assert regressor.score(codes, codes % 2) > 0.95
    with pytest.raises(ValueError, match="variable_types names 'x1'"):
        HybridRegressor(variable_types={"x1": "nominal"}).fit(codes, codes[:, 0])


def test_pipelines_and_cross_validation(flats):
    pipeline = make_pipeline(StandardScaler(), HybridClassifier())
    grid = GridSearchCV(pipeline, {"hybridclassifier__max_indegree": [0, 2]}, cv=3)
    assert grid.fit(*load_iris(return_X_y=True)).best_score_ > 0.9
    assert grid.best_params_ == {"hybridclassifier__max_indegree": 2}
    wrapped = TransformedTargetRegressor(HybridRegressor(), transformer=StandardScaler())
    assert cross_val_score(wrapped, *flats, cv=2).min() > 0.96  # The noise leaves 0.972.
