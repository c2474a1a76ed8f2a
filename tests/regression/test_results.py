"""`regressions_` against statsmodels' formula API on clean, centred columns."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from statsmodels.multivariate.manova import MANOVA
from statsmodels.stats.anova import anova_lm

from pgmpy_local import GrangerSearch, RegressionSearch
from pgmpy_local.regression.results import Regressions
from tests.examples import read_mixed

N_ROWS = 80
FORMULA = "crop ~ soil + rain + sun"
UNITS = [(1, 0), (1e14, 0), (1e-9, 0), (1, 1.7e9), (1, 1e14)]
ROBUST = [
    *({"cov_type": f"HC{kind}"} for kind in range(4)),
    {"cov_type": "HAC", "maxlags": 2},
    {"cov_type": "cluster", "groups": np.arange(N_ROWS) // 4},
]


@pytest.fixture
def fields():
    rng = np.random.default_rng(0)
    soil = rng.choice(["clay", "loam", "sand"], N_ROWS)
    rain, sun, noise = rng.normal(size=(3, N_ROWS))
    crop = rain + sun / 2 + (soil == "loam") + noise * (1 + np.abs(rain))
    # Multiples of 1/64 lose nothing to an offset of 1e14.
    numbers = pd.DataFrame({"rain": rain, "sun": sun, "crop": crop}).mul(64).round() / 64
    return numbers.assign(soil=soil).set_axis(rng.permutation(N_ROWS) + 7)


def regress(table, node="crop", parents=("soil", "rain", "sun"), coding="dummy", **options):
    data = read_mixed(table, **options)
    families = [data.schema.positions(parents) if name == node else [] for name in data.names]
    return Regressions(data, list(map(tuple, families)), coding, table.index)[node]


def assert_same_anova(ours, theirs, types=(1, 2, 3), **options):
    for typ in types:
        got, right = (anova_lm(result, typ=typ, **options) for result in (ours, theirs))
        assert_allclose(got, right, rtol=1e-6)


def test_the_search_labels_rows_and_pickles(fields):
    table = fields.set_axis(pd.MultiIndex.from_arrays([np.arange(N_ROWS) % 3, fields["soil"]]))
    search = RegressionSearch(order=["soil", "rain", "sun", "crop"]).fit(table)
    result = pickle.loads(pickle.dumps(search)).regressions_["crop"]
    assert "rain" in result.params
    pd.testing.assert_index_equal(result.resid.index, table.index)
    pd.testing.assert_series_equal(result.predict(table), result.fittedvalues)
    assert_allclose(result.resid + result.fittedvalues, table["crop"], atol=1e-12)


def test_names_and_tables_are_a_formulas(fields):
    ours, theirs = regress(fields), smf.ols(FORMULA, fields).fit()
    assert list(ours.params.index) == ["const", "soil[loam]", "soil[sand]", "rain", "sun"]
    for name in ["params", "bse", "HC0_se", "HC1_se", "HC2_se", "HC3_se", "rsquared", "aic"]:
        assert_allclose(getattr(ours, name), getattr(theirs, name))
    for typ in (1, 2, 3):
        pd.testing.assert_frame_equal(anova_lm(ours, typ=typ), anova_lm(theirs, typ=typ))
    assert_allclose(
        ours.f_test("rain = 1, sun = 0").fvalue, theirs.f_test("rain = 1, sun = 0").fvalue
    )
    pd.testing.assert_series_equal(ours.resid, theirs.resid)
    assert_allclose(ours.get_influence().summary_frame(), theirs.get_influence().summary_frame())


@pytest.mark.parametrize(
    ("column", "scale", "offset", "label"),
    [
        ("rain", 1e3, 1e3, "rain"),
        ("rain", 1e14, 0, "rain (z-score)"),
        ("rain", 1e-9, 0, "rain (z-score)"),
        ("rain", 1, 1.7e9, "rain (centred)"),
        ("rain", 1, 1e14, "rain (centred)"),
        ("crop", 1e14, 0, "rain"),
        ("crop", 1e-9, 0, "rain"),
        ("crop", 1e3, 1.7e9, "rain"),
    ],
)
def test_units_change_no_inference(fields, column, scale, offset, label):
    table = fields.assign(**{column: fields[column] * scale + offset})
    ours, theirs = regress(table), smf.ols(FORMULA, fields).fit()
    unit = scale if column == "crop" else 1
    factor = scale if column == "crop" else 1 / scale
    if "z-score" in label:
        factor = fields["rain"].std(ddof=0)
    for name in ["params", "bse", "HC0_se", "HC1_se", "HC2_se", "HC3_se"]:
        assert_allclose(getattr(ours, name)[label], getattr(theirs, name)["rain"] * factor)
    assert_allclose(ours.resid / unit, theirs.resid, atol=1e-8)
    assert_allclose(ours.rsquared, theirs.rsquared)
    for options in ROBUST:
        got, right = (result.get_robustcov_results(**options) for result in (ours, theirs))
        assert_allclose([*got.pvalues[1:], got.fvalue], [*right.pvalues[1:], right.fvalue], 1e-6)
        assert_allclose(got.get_prediction(table).se / unit, right.get_prediction(fields).se)
    assert_allclose(ours.model.fit(cov_type="HC3").bse, ours.HC3_se)
    for typ, robust in [(1, None), (2, None), (3, None), (2, "hc3")]:
        got, right = (anova_lm(r, typ=typ, robust=robust)["F"]["soil":] for r in (ours, theirs))
        assert_allclose(got, right)
    got, right = ours.get_influence(), theirs.get_influence()
    for name in ["hat_matrix_diag", "cooks_distance", "resid_studentized_external", "cov_ratio"]:
        assert_allclose(getattr(got, name), getattr(right, name), atol=1e-8)
    assert_allclose(got.dfbetas[:, 1:], right.dfbetas[:, 1:], atol=1e-8)


@pytest.mark.parametrize(
    "states", [["a", "b", "c"], pd.Categorical(["z", "y", "x"]), [True, False, True], [30, 10, 20]]
)
@pytest.mark.parametrize("coding", ["dummy", "ordinal"])
def test_predicts_by_name(fields, states, coding):
    table = fields.assign(soil=pd.Series(states).array.take(pd.factorize(fields["soil"])[0]))
    clean = table.assign(soil=pd.factorize(table["soil"], sort=True)[0])
    theirs = smf.ols(
        FORMULA.replace("soil", "C(soil)") if coding == "dummy" else FORMULA, clean
    ).fit()
    ours, later = regress(table, coding=coding), table.iloc[[5, 2, 2], ::-1].drop(columns="crop")
    right = theirs.get_prediction(clean.iloc[[5, 2, 2]]).summary_frame().set_axis(later.index)
    pd.testing.assert_frame_equal(ours.get_prediction(later).summary_frame(), right)
    for rows in (later, later.to_dict("list"), later.iloc[0], later.iloc[0].to_dict()):
        assert_allclose(ours.predict(rows).iloc[0], right["mean"].iloc[0])


def test_still_predicts_from_a_design(fields):
    result = regress(fields)
    design = pd.DataFrame(result.model.exog, columns=result.params.index)
    for rows in (design, design.iloc[:, ::-1], design.to_numpy(), None):
        assert_allclose(result.predict(rows), result.fittedvalues)
    assert_allclose(result.predict(design, transform=False), result.fittedvalues)
    assert_allclose(result.predict([1, 0, 0, 0, 0]), result.params["const"])
    with pytest.raises(ValueError, match="not aligned"):
        result.predict(np.ones((3, 1)))


def test_gaps_leave_the_fit_and_predict_nan(fields):
    clean = fields.assign(other=np.nan)
    for row, column in enumerate(["crop", "soil", "rain"]):
        clean.loc[clean.index[row], column] = np.nan
    table = clean.assign(other=clean["sun"].shift(9)).fillna({"soil": "?", "rain": -999})
    ours = regress(table, missing_values=["?", -999])
    theirs = smf.ols(FORMULA, clean, missing="drop").fit()
    pd.testing.assert_series_equal(ours.resid, theirs.resid)
    pd.testing.assert_series_equal(ours.predict(table), theirs.predict(clean))
    intervals = ours.get_prediction(table).summary_frame()
    assert intervals.index[intervals["mean_se"].isna()].equals(table.index[1:3])


@pytest.mark.parametrize("n_rows", [0, 1, 3])
def test_too_few_rows_are_an_error(fields, n_rows):
    fields.iloc[10:, 0] = fields.iloc[n_rows:10, 1] = np.nan
    with pytest.raises(ValueError, match=f"Too few rows .* regression of 'crop': {n_rows},"):
        regress(fields)


def test_unseen_states_and_absent_columns_are_errors(fields):
    result = regress(fields, state_names={"soil": ["chalk", "clay", "loam", "sand"]})
    for state in ["peat", "chalk"]:
        with pytest.raises(ValueError, match=f"Column 'soil' holds '{state}'"):
            result.predict(fields.assign(soil=state))
    with pytest.raises(ValueError, match="no column for 'sun'"):
        result.get_prediction(fields.drop(columns="sun"))


@pytest.mark.parametrize(
    "labels",
    [
        ["a b", 'it\'s "x"', "1/0", "f(x)[0]"],
        [0, 1, 2, 3],
        [1, "1", "", "Residual"],
        [("a", 1), ("a", 2), ("b", 1), ("b", 2)],
        ["const", "Intercept", "y", "C"],
        ["soil[loam]", "const", "Intercept", "soil"],
    ],
)
def test_any_labels(fields, labels):
    table, (rain, sun, crop, soil) = fields.set_axis(labels, axis=1), labels
    if isinstance(rain, tuple):
        table.columns = pd.MultiIndex.from_tuples(labels)
    ours, theirs = regress(table, crop, [soil, rain, sun]), smf.ols(FORMULA, fields).fit()
    assert ours.params.index.is_unique
    assert ours.params["const"] == pytest.approx(theirs.params["Intercept"])
    assert_allclose(ours.predict(table.iloc[:, ::-1]), theirs.fittedvalues)
    assert_same_anova(ours, theirs)
    assert "Least Squares" in str(ours.summary())


def test_implied_and_constant_columns_are_left_out(fields):
    table = fields.assign(
        flat=0.1, site="x", wet=fields["soil"] == "loam", t=fields["rain"] + 1.7e9
    )
    ours = regress(table, parents=["flat", "soil", "wet", "site", "rain", "t", "sun"])
    theirs = smf.ols(FORMULA, fields).fit()
    assert_allclose(ours.params, theirs.params)
    assert_allclose(ours.predict(table), theirs.fittedvalues)
    assert_same_anova(ours, theirs)


@pytest.mark.parametrize("weights", [None, np.full(N_ROWS, 0.75)])
@pytest.mark.parametrize("node", ["crop", "flat"])
def test_a_node_without_parents_predicts_its_mean(fields, node, weights):
    result = regress(fields.assign(flat=2.5), node, [], weights=weights)
    mean = fields["crop"].mean() if node == "crop" else 2.5
    pd.testing.assert_series_equal(result.predict(fields[[]]), pd.Series(mean, fields.index))
    assert_allclose(result.predict(np.ones(3)), [mean] * 3)


@pytest.mark.parametrize(("scale", "offset"), UNITS[:4])
def test_a_nominal_node_has_a_test_for_each_parent(fields, scale, offset):
    fields["site"] = np.resize(list("abcd"), N_ROWS)
    table = fields.assign(crop=fields["crop"] * scale + offset)
    ours = regress(table, "soil", ["site", "crop"])
    clean = fields.join(pd.get_dummies(fields["soil"], dtype=float))
    theirs = MANOVA.from_formula("loam + sand ~ site + crop", clean).mv_test()
    tests = ours.mv_test(skip_intercept_test=True).results
    assert list(tests) == ["site", "crop"]
    for parent, test in tests.items():
        assert_allclose(test["stat"].astype(float), theirs[parent]["stat"].astype(float))
    assert ours.params.index[-1] == "crop (z-score)"
    pd.testing.assert_frame_equal(ours.predict(table[:5]), ours.fittedvalues[:5])
    assert_allclose(ours.resid["soil[loam]"], smf.ols("loam ~ site + crop", clean).fit().resid)


def test_whole_weights_are_copies_of_rows(fields):
    weights = np.resize([1, 2, 3], N_ROWS)
    ours = regress(fields, weights=weights.astype(float))
    theirs = smf.ols(FORMULA, fields.loc[fields.index.repeat(weights)]).fit()
    pd.testing.assert_series_equal(ours.resid, theirs.resid)
    assert_allclose(ours.HC3_se, theirs.HC3_se)
    assert_same_anova(ours, theirs)
    assert_allclose(*(result.get_influence().cooks_distance[0] for result in (ours, theirs)))


@pytest.mark.filterwarnings("ignore:Perfect separation")  # A refit's, on outputs in tiny units.
@pytest.mark.parametrize(("scale", "offset"), UNITS)
def test_fractional_weights_in_any_units(fields, scale, offset):
    weights = np.resize([0.5, 1.5], N_ROWS)  # They sum to the rows, so WLS has the same df.
    table = fields.assign(rain=fields["rain"] * scale + offset, crop=fields["crop"] * scale)
    ours = regress(table, weights=weights)
    model = smf.glm(FORMULA, fields, freq_weights=weights)
    theirs = model.fit(use_t=True)
    assert ours.df_resid == theirs.df_resid
    assert_allclose(ours.pvalues[1:], theirs.pvalues[1:])
    assert_allclose(
        ours.model.fit(cov_type="HC0").tvalues[1:], model.fit(cov_type="HC0").tvalues[1:]
    )
    pd.testing.assert_series_equal(ours.resid / scale, theirs.resid_response)
    got = ours.get_prediction(table).summary_frame() / scale
    pd.testing.assert_frame_equal(
        got, theirs.get_prediction(fields).summary_frame().set_axis(table.index)
    )
    got, right = ours.get_influence(), theirs.get_influence()
    assert_allclose(got.summary_frame().iloc[:, 1:], right.summary_frame().iloc[:, 1:])
    assert "Gaussian" in str(ours.summary())
    less, full = (
        smf.wls(f, fields, weights=weights).fit() for f in ("crop ~ soil + rain", FORMULA)
    )
    for typ in (1, 2, 3):
        assert_allclose(anova_lm(ours, typ=typ)["F"]["sun"], full.compare_f_test(less)[0])


@pytest.mark.parametrize(
    ("node", "weights"), [("crop", None), ("crop", np.full(N_ROWS, 0.75)), ("soil", None)]
)
def test_results_pickle(fields, node, weights):
    result = regress(fields, node, ["rain", "sun"], weights=weights)
    loaded = pickle.loads(pickle.dumps(result))
    assert loaded.model.data.model_spec.term_names == ["Intercept", "rain", "sun"]
    assert_allclose(loaded.bse, result.bse)
    loaded.remove_data()
    assert_allclose(loaded.predict(fields), result.fittedvalues)


@pytest.mark.parametrize(("scale", "offset"), UNITS)
def test_granger_equations_have_robust_errors(scale, offset):
    x, noise = (np.random.default_rng(0).normal(size=(2, 200)) * 64).round() / 64
    y = np.roll(x, 1) + noise
    table = pd.DataFrame({"x": x * scale + offset, "y": y})
    ours = GrangerSearch(lags=1).fit(table).regressions_["y"]
    theirs = sm.OLS(y[1:], sm.add_constant(np.c_[x, y][:-1])).fit()
    assert [label.split()[0] for label in ours.params.index] == ["const", "x_lag1", "y_lag1"]
    assert_allclose((ours.params / ours.HC3_se)[1:], (theirs.params / theirs.HC3_se)[1:])


@pytest.mark.parametrize("weights", [None, np.resize([0.5, 1.5], N_ROWS)])
def test_results_are_statsmodels_own_and_their_refits_predict_by_name(fields, weights):
    table = fields.assign(rain=fields["rain"] + 1.7e9)
    result = regress(table, weights=weights)
    assert type(result.model) is (sm.OLS if weights is None else sm.GLM)
    robust = result.model.fit(cov_type="HC0")
    pd.testing.assert_series_equal(robust.predict(table.iloc[:, ::-1]), result.fittedvalues)
