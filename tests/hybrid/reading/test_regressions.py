import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.stats.anova import anova_lm

from pgmpy_local import HybridSearch, sample
from pgmpy_local.hybrid.reading.regressions import HybridRegressions
from pgmpy_local.model.hybrid import MixedNetwork, Split
from tests.hybrid.builders import (
    continuous,
    formula,
    logistic,
    network,
    nominal,
    ordered,
    regression,
)
from tests.hybrid.reading.nodes import AGE, BMI, CARAT, CHARGES, REGION, SMOKER, STAY, scaled

MODEL = network(
    *(SMOKER, AGE, BMI, CARAT, REGION, STAY, CHARGES),
    regression(
        scaled("price", 8, 1, log_shift=0.0),
        [CARAT, REGION, STAY],
        [(0, [1, [0, 0.1, 0.2, 0], 0.1], 0.1)],
    ),
    regression(
        scaled("step", 0, 1), [AGE, BMI], [(0, [0, 1], 1), (2, [0, 1], 1)], [Split(0, 40.0, ~0, ~1)]
    ),
    logistic(nominal("ill", ["no", "yes"]), [AGE, SMOKER], [(-1, [1, 1])]),
    logistic(nominal("kind", [*"abc"]), [BMI], [([0, 0, 0], [[0, 1, -1]])]),
    logistic(
        nominal("sure", [*"abc"]),
        [BMI],
        [([99, 0, 0], []), ([0, 99, 99], [])],
        [Split(0, 30.0, ~0, ~1)],
    ),
    regression(ordered("stars", [1, 2, 3, 4]), [BMI], [(2.5, [1], 1)]),
    regression(ordered("dear", [1, 2, 3, 4]), [CHARGES], [(2, [0.03], 1)]),
    regression(ordered("root", [1, 2, 3]), leaves=[(2, [], 1)]),
    formula(continuous("total"), [AGE, BMI], [1, 2]),
)
ROWS = sample(MODEL, 500, random_state=0).set_axis(range(1_000, 1_500))
NEW = sample(MODEL, 5, random_state=1)


def results(rows=ROWS, weights=None):
    mixed = MixedNetwork.of(MODEL)
    return HybridRegressions(mixed.schema.encode_sample(rows, weights), mixed, rows.index)


def test_leaves_are_contexts_and_their_spreads_are_weights():
    ours = results()["charges"]
    rows = ROWS.assign(yes=(ROWS.smoker == "yes") * 1.0)
    text = "charges ~ yes + I(age * (1 - yes)) + I(age * yes) + I(bmi * yes)"
    theirs = smf.wls(text, rows, weights=1 / (1 + rows.yes) ** 2).fit()
    assert list(ours.params.index) == [
        "const",
        "[smoker = yes]",
        "age:[smoker = no]",
        "age:[smoker = yes]",
        "bmi:[smoker = yes]",
    ]
    np.testing.assert_allclose([ours.params, ours.bse], [theirs.params, theirs.bse])
    pd.testing.assert_series_equal(ours.predict(ROWS), theirs.fittedvalues)
    assert list(anova_lm(ours).index) == ["leaf", "age", "bmi", "Residual"]


def test_leaves_that_share_a_slope_share_a_column():
    assert list(results()["step"].params.index) == ["const", "[age > 40]", "bmi"]


def test_logarithms_and_units_are_named():
    ours = results()["price"]
    rows = ROWS.assign(days=ROWS.stay.dt.days)
    theirs = smf.ols("np.log(price) ~ np.log(carat) + region + days", rows).fit()
    assert ours.model.endog_names == "ln(price)"
    assert ours.params["ln(carat)"] == pytest.approx(theirs.params["np.log(carat)"])
    assert ours.bse["stay (days)"] == pytest.approx(theirs.bse["days"])
    with pytest.raises(ValueError, match="'carat' holds -1"):
        ours.predict(NEW.assign(carat=-1.0))


def test_labels():
    rows = ROWS.assign(y=(ROWS.ill == "yes") * 1, k=ROWS.kind.map("abc".index))
    for node, theirs in (
        ("ill", smf.logit("y ~ age + smoker", rows)),
        ("kind", smf.mnlogit("k ~ bmi", rows)),
    ):
        ours = results()[node]
        theirs = theirs.fit(disp=False)
        assert ours.llf == pytest.approx(theirs.llf)
        np.testing.assert_allclose(ours.predict(NEW), theirs.predict(NEW))
    assert list(ours.predict(NEW)) == [*"abc"]


@pytest.mark.parametrize(("node", "parent"), [("stars", "bmi"), ("dear", "charges")])
def test_ordered_states(node, parent):
    ours = results()[node]
    centre, unit = ROWS[parent].mean(), ROWS[parent].std()
    model = OrderedModel(ROWS[node], (ROWS[[parent]] - centre) / unit, distr="logit")
    theirs = model.fit(method="bfgs", disp=False)
    assert ours.llf == pytest.approx(theirs.llf)
    assert ours.tvalues.iloc[0] == pytest.approx(theirs.tvalues.iloc[0], rel=1e-3)
    predicted = ours.predict(NEW)
    assert list(predicted) == [1, 2, 3, 4]
    np.testing.assert_allclose(
        predicted, theirs.predict((NEW[[parent]] - centre) / unit), atol=1e-3
    )


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ModelWarning")
@pytest.mark.parametrize("node", list(MODEL))
def test_every_node_pickles_prints_and_predicts(node):
    result = pickle.loads(pickle.dumps(results()[node]))
    assert node in str(result.summary())
    predicted = result.predict(NEW)
    assert predicted.index.equals(NEW.index)
    assert np.isfinite(predicted).all(axis=None)


def test_gaps_and_weights():
    holed = ROWS.assign(age=ROWS.age.mask(ROWS.index < 1_100))
    assert results(holed)["charges"].resid.index.equals(ROWS.index[100:])
    assert results()["ill"].predict(holed).isna().sum() == 100

    counts = np.arange(500) % 3 + 1
    for node in "charges", "ill":
        repeated = results(ROWS.loc[ROWS.index.repeat(counts)])[node]
        np.testing.assert_allclose(results(weights=counts)[node].bse, repeated.bse)
        np.testing.assert_allclose(results(weights=counts / 2)[node].params, repeated.params)
    with pytest.raises(ValueError, match=r"cannot weigh.*'kind'"):
        results(weights=counts / 2)["kind"]


@pytest.mark.parametrize("missing", ["drop", "auto"])
def test_a_search_keeps_the_labels_of_its_rows(missing):
    rows = ROWS[["price", "carat", "age"]].assign(age=ROWS.age.mask(ROWS.index < 1_050))
    weights = (rows.index < 1_400) * 1
    search = HybridSearch(missing=missing, show_progress=False).fit(rows, sample_weight=weights)
    assert list(search.regressions_) == list(rows)
    [(parent, child)] = search.model_.edges
    used = rows.iloc[50 * (missing == "drop") : 400]
    theirs = smf.ols(f"np.log({child}) ~ np.log({parent})", used).fit()
    pd.testing.assert_series_equal(search.regressions_[child].resid, theirs.resid)
    assert (search.summary().n_nodes, search.summary().n_arcs) == (3, 1)


def test_a_separation_is_reported_once():
    with pytest.warns(Warning, match="separation|converge") as caught:
        results(ROWS.assign(ill=ROWS.smoker))["ill"]
    assert sum("separation" in str(warning.message) for warning in caught) == 1
