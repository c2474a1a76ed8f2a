import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from pgmpy_local import sample
from pgmpy_local.graphs import Rules
from pgmpy_local.hybrid.reading.size import HybridSummary
from pgmpy_local.model.hybrid import Bound, ShapedNoise, Split
from tests.hybrid.builders import (
    continuous,
    formula,
    logistic,
    network,
    nominal,
    ordered,
    regression,
)
from tests.hybrid.reading.nodes import (
    AGE,
    BMI,
    BUILT,
    CARAT,
    CHARGES,
    DAY,
    REGION,
    SMOKER,
    STAY,
    centred,
    evaluate,
    given,
    quantile,
    scaled,
    sides,
    time,
    warp,
)

LOW, HIGH = ndtr([-1, 1])
REGIONS = REGION.schema.states[0]
BENT = warp([-3, -1, 0, 1, 3], [-4.5, -1.2, 0, 0.8, 2])
MERGED = regression(
    scaled("y", 0, 1),
    [AGE, REGION],
    leaves=[(1, [], 1), (5, [], 1), (9, [], 1)],
    splits=[
        Split(0, 30.0, ~0, 1),
        Split(0, 60.5, 2, 3),
        Split(1, (0, 3), ~1, ~2),
        Split(1, (1,), ~0, ~2),
    ],
)


def sentence(cpd):
    [rule] = cpd.rules()
    return str(rule.sentence)


def test_a_rule_for_each_leaf_in_the_columns_units():
    assert str(CHARGES).splitlines()[:3] == [
        "P(charges | smoker, age, bmi): 2 leaves",
        "smoker = no: charges = -2,000 + 250 age, give or take 1,500",
        "smoker = yes: charges = 2,100 + 260 age + 1,400 bmi, give or take 3,000",
    ]
    assert "About" not in str(CHARGES)
    frame = CHARGES.rules().to_frame()
    assert list(frame) == ["leaf", "when", "then", "is_exact"]
    assert frame["when"].tolist() == ["smoker = no", "smoker = yes"]


@pytest.mark.parametrize("log_shift", [None, 0.0, 2.0])
@pytest.mark.parametrize("noise", [0.3, 1e-3])
@pytest.mark.parametrize("seed", range(4))
def test_an_exact_equation_gives_the_median_far_from_the_typical_row(log_shift, noise, seed):
    rng = np.random.default_rng(seed)
    year = regression(scaled("year", 1990, 9))
    slopes = [*rng.normal(size=3) / 3, rng.normal(size=4) / 3, 0.4]
    parents = [AGE, CARAT, year, REGION, SMOKER]
    column = scaled("y", 5, 0.7, log_shift=log_shift)
    cpd = centred(regression(column, parents, [(0.2, slopes, noise)]), [43.2, 0.71, 1991.3, 2, 0.3])
    [rule] = cpd.rules()
    assert rule.sentence.is_exact
    assert str(rule.sentence).startswith("y + 2 = " if log_shift else "y = ")
    for _ in range(20):
        row = {"age": rng.uniform(20, 60), "carat": rng.uniform(0.3, 1.5), "year": 1978}
        region, smoker = rng.integers(4), rng.integers(2)
        labels = {"region": REGIONS[region], "smoker": ["no", "yes"][smoker]}
        printed = evaluate(sides(rule)[0], **row, **labels) - (log_shift or 0)
        row |= {"region": region, "smoker": smoker}
        assert quantile(cpd, 0.4, **row) < printed < quantile(cpd, 0.6, **row)


def test_logarithms_read_as_a_product():
    months = regression(scaled("months", 3, 1, log_shift=0.0))
    column = scaled("total", 2.6, 1, log_shift=0.0)
    cpd = centred(regression(column, [months, CARAT], [(0, [1, 0.6], 0.03)]), [20, 0.7])
    assert sentence(cpd) == "total = months * carat, give or take 3%"
    wide = regression(column, leaves=[(0, [], np.log(2))])
    assert sentence(wide) == "total = 13.5, give or take (-50% to +100%)"


@pytest.mark.parametrize("bent", ["curve", "warp", "parent"])
def test_a_curve_is_called_one_and_holds_near_the_typical_row(bent):
    curve = warp(100 + 20 * BENT.knots, BENT.heights)
    column = continuous("y", curve=curve) if bent == "curve" else scaled("y", 100, 20)
    x = regression(continuous("x", curve=curve) if bent == "parent" else scaled("x", 100, 20))
    law = {"warp": BENT} if bent == "warp" else {}
    cpd = centred(regression(column, [x, BMI], [(0.1, [0.6, -0.3], 0.5)], **law), [101.3, 29.8])
    [rule] = cpd.rules()
    assert not rule.sentence.is_exact
    assert "y is about" in str(cpd)
    assert "near the leaf's typical row" in str(cpd)
    prediction, _ = sides(rule)
    assert "(x - 100)" in prediction
    assert "(bmi - 30)" in prediction
    for row in {"x": 100, "bmi": 30}, {"x": 110, "bmi": 30}, {"x": 95, "bmi": 33}:
        assert quantile(cpd, 0.4, **row) < evaluate(prediction, **row) < quantile(cpd, 0.6, **row)


def test_a_curve_without_a_slope_leaves_the_equation_exact():
    x = regression(continuous("x", curve=BENT))
    cpd = regression(scaled("y", 0, 1), [x, BMI], [(3, [0, 6], 1)])
    assert sentence(centred(cpd, [0, 30])) == "y = -27 + bmi, give or take 1"


def test_a_parent_with_a_spike_has_a_slope_across_it():
    curve = warp([0, 1e-9, 100, 1_000], [-0.1, 1.5, 2, 3])
    claim = regression(continuous("claim", curve=curve, spikes=np.zeros(1), reach=(-0.1, 3)))
    cpd = centred(regression(scaled("y", 0, 1), [claim], [(0, [1], 1)]), [0])
    prediction, _ = sides(cpd.rules()[0])
    for number in 0, 100:
        true = quantile(cpd, 0.5, claim=number)
        assert evaluate(prediction, claim=number) == pytest.approx(true, abs=0.5)


def test_lopsided_noise_has_two_sides():
    cpd = regression(scaled("y", 50, 10), noise=ShapedNoise(warp([-1, 0, 4], [-2, 0, 2])))
    down, up = (quantile(cpd, share) - 50 for share in (LOW, HIGH))
    assert sentence(cpd) == f"y = 50, give or take ({down:.2g} to +{up:.2g})"


def test_a_spread_that_follows_the_parents():
    cpd = centred(regression(scaled("y", 0, 100), [AGE, SMOKER], [(0, [1, 1], 1)]), [40, 0])
    cpd.law.leaves.slopes[0][..., 1] = 0.4
    cpd.law.leaves.slopes[1][..., 1] = np.log(2)
    _, noise = sides(cpd.rules()[0])
    assert noise == "100 * 1.029^(age - 40) * (2 if smoker = yes)"
    true = quantile(cpd, HIGH, age=60, smoker=1) - quantile(cpd, 0.5, age=60, smoker=1)
    assert evaluate(noise, age=60, smoker="yes") == pytest.approx(true, rel=0.02)


@pytest.mark.parametrize("by", ["bound", "warp"])
def test_a_spike_and_the_other_rows(by):
    law = {"bounds": [Bound(False, 0.0)], "warp": warp([0, 1, 2], [0, 1, 1.5])}
    if by == "warp":
        law = {"warp": warp([-1, -0.005, 0.005, 1], [-3, -2, 0, 1])}
    cpd = regression(scaled("y", 0, 100, decimals=0), [BMI], [(-0.4, [0.5], 1)], **law)
    cpd = centred(cpd, [30])
    drawn = given(cpd, bmi=30).quantiles(np.linspace(0, 1, 10_001)[1:-1])
    share = np.mean(drawn == 0)
    assert sentence(cpd).startswith(f"y = 0 in about {share:.0%} of typical rows; otherwise")
    printed = evaluate(sides(cpd.rules()[0])[0], bmi=30)
    assert printed == pytest.approx(np.median(drawn[drawn != 0]), abs=4)


def test_a_parent_that_the_conditions_fix_has_no_term():
    slopes = [1, [0, 1, 2, 3]]
    splits = [Split(0, 0.5, ~0, 1), Split(1, (0, 2), ~1, ~2)]
    cpd = regression(scaled("y", 0, 10), [SMOKER, REGION], [(0, slopes, 1)] * 3, splits)
    assert centred(cpd, [0, 0], [1, 0], [1, 1]).rules().to_frame()["then"].tolist() == [
        "y = (10 if region = north, 20 if south, 30 if west), give or take 10",
        "y = 10 + (20 if region = south), give or take 10",
        "y = 20 + (20 if region = west), give or take 10",
    ]


def test_a_single_label_gives_a_distribution_for_each_state():
    cpd = logistic(nominal("ill", ["no", "yes"]), [SMOKER], [(0, [np.log(3)])])
    assert str(cpd).splitlines()[1:] == [
        "if smoker = no, P(no) = 0.500, P(yes) = 0.500",
        "if smoker = yes, P(no) = 0.250, P(yes) = 0.750",
    ]


def test_a_leaf_that_is_all_spike():
    cpd = regression(scaled("y", 0, 1), leaves=[(-40, [], 1)], bounds=[Bound(False, 0.0)])
    assert sentence(cpd) == "y = 0 in 100% of rows"


def test_dates_durations_and_bounds():
    sold = time("sold", pd.Timestamp(0), 18_262, 400)
    bounds = [Bound(True, 20_089 * DAY), Bound(False, 0, ((0, 1.0),))]
    leaves = [(0.1, [1, 0.015], 0.02), (1, [], 0.5)]
    splits = [Split(0, 18_628.0 * DAY, ~0, ~1)]
    cpd = regression(sold, [BUILT, STAY], leaves, splits, bounds=bounds)
    lines = str(centred(cpd, *[[18_262 * DAY, 10 * DAY]] * 2)).splitlines()
    assert lines[1:7] == [
        "built <= 2021-01-01:",
        "    sold = 2020-01-21 + (built - 2020-01-01) + 2 stay, give or take 8 days",
        "built > 2021-01-01:",
        "    sold = 2021-02-01, give or take 200 days",
        # The first day of this leaf is 30 days before its median, and Φ(-29.5 / 200) is 0.44.
        "    about 44% of typical rows stop at the limit built",
        "sold is always at least built and at most 2025-01-01.",
    ]
    assert lines[-1] == "Times are counted in days."


def test_formulas():
    def total(*arguments, **options):
        return sentence(formula(continuous("y"), *arguments, **options))

    assert total([AGE, BMI], [-1, 2.54], 0.125) == "y = 2.54 bmi - age + 0.125"
    assert total([AGE], [-1], 100) == "y = 100 - age"
    assert total([AGE, BMI], [-2, 1], is_product=True) == "y = bmi / age^2"
    assert total([AGE], [-1], 3, is_product=True) == "y = 3 / age"
    assert total([], [], 7.5) == "y = 7.5"
    end = time("end", pd.Timestamp(0), 18_262, 400)
    assert sentence(formula(end, [STAY, BUILT], [1, 1])) == "end = built + stay"
    assert sentence(formula(end, [AGE], [DAY], DAY)) == "end = 1970-01-02 + age"
    assert "smoker counts no as 0, yes as 1." in str(formula(continuous("y"), [SMOKER], [2]))


def test_an_ordered_node_gives_its_mean():
    cpd = regression(ordered("stars", [1, 2, 3, 4, 5]), [BMI], [(3.4, [0.5], 0.9)])
    cpd = centred(cpd, [30])
    prediction, noise = sides(cpd.rules()[0])
    for bmi in 27, 30, 33:
        drawn = given(cpd, bmi=bmi).quantiles(np.linspace(0, 1, 10_001)[1:-1])
        assert evaluate(prediction, bmi=bmi) == pytest.approx(drawn.mean(), abs=0.03)
        assert float(noise) == pytest.approx(drawn.std(), abs=0.03)
    assert "gives the mean" in str(cpd)


def test_labels_in_order_are_counted_aloud():
    size = nominal("size", ["S", "M", "L"])
    size = size._replace(axis=ordered("", [0, 1, 2]).axis)
    cpd = centred(regression(size, [BMI], [(1, [0.5], 1)]), [30])
    assert "size counts S as 0, M as 1, L as 2." in str(cpd)
    child = centred(regression(scaled("y", 0, 10), [cpd], [(1, [1], 1)]), [1])
    assert sentence(child) == "y = 10 + (10 if size = M, 20 if L), give or take 10"


def test_plain_leaves_are_the_table_of_a_discrete_node():
    cpd = logistic(
        nominal("ill", ["no", "yes"]), [AGE], [(0, []), (np.log(3), [])], [Split(0, 50.0, ~0, ~1)]
    )
    assert isinstance(cpd.rules(), Rules)
    assert str(cpd).splitlines()[1:] == [
        "   no    yes  when",
        "0.500  0.500  age <= 50",
        "0.250  0.750  age > 50",
    ]


@pytest.mark.parametrize("states", [["no", "yes"], ["a", "b", "c"]])
def test_odds(states):
    rng = np.random.default_rng(0)
    n = 1 if len(states) == 2 else 3
    slopes = [rng.normal(size=n), rng.normal(size=n), rng.normal(size=(4, n)), np.zeros(n)]
    leaves = [(rng.normal(size=n), slopes), (np.zeros(n), [])]
    parents = [AGE, CARAT, REGION, SMOKER]
    cpd = logistic(nominal("y", states), parents, leaves, [Split(3, 0.5, ~0, ~1)])
    sloped, flat = centred(cpd, *[[40, 0.7, 1, 0]] * 2).rules()
    assert str(flat.sentence).startswith(f"P({states[0]}) = {1 / len(states):.3f}, P(")
    assert len(sloped.sentence.statements) == len(states) - 1
    [chances] = given(cpd, age=55, carat=0.4, region=3, smoker=0).table
    for pieces in sloped.sentence.statements:
        subject, odds = " ".join(pieces).split(" = ", 1)
        state, baseline = map(states.index, subject.split()[2::2])
        printed = evaluate(odds, age=55, carat=0.4, region="west")
        assert printed == pytest.approx(chances[state] / chances[baseline], rel=0.1)


def test_every_row_meets_one_rule_of_its_own_leaf():
    rows = sample(network(AGE, REGION, MERGED), 400, random_state=0)
    rules = MERGED.rules(rows)
    met = np.zeros(len(rows))
    for rule in rules:
        meets = np.ones(len(rows), dtype=bool)
        for name, allowed in rule.conditions.items():
            is_allowed = rows[name].isin(allowed)
            if name == "age":
                is_allowed = np.any(
                    [rows.age.between(i.left, i.right, "right") for i in allowed], 0
                )
            meets &= is_allowed
        met += meets
        assert rule.support == meets.sum()
        for row in rows[meets].itertuples():
            median = quantile(MERGED, 0.5, age=row.age, region=REGIONS.index(row.region))
            assert float(sides(rule)[0]) == pytest.approx(median)
    assert (met == 1).all()
    assert "age <= 30\nor age > 60.5 and region = north: y = 1, give or take 1" in str(MERGED)


def test_selecting_rules():
    rows = sample(network(SMOKER, AGE, BMI, CHARGES), 100, random_state=0)
    n = (rows.smoker == "no").sum()
    text = str(CHARGES.rules(rows, top=1))
    assert f"smoker = no ({n} rows): charges" in text
    assert f"Left out: 1 rule with {100 - n} rows." in text
    assert CHARGES.rules(rows, sample_weight=np.full(100, 2))[0].support == 2 * n
    assert CHARGES.rules(rows, min_support=1_000).to_frame().shape == (0, 5)
    with pytest.raises(ValueError, match="needs data"):
        CHARGES.rules(top=1)


def test_long_rules_are_wrapped_between_terms():
    parents = [regression(scaled(f"a_long_name_{k}", 0, 1)) for k in range(12)]
    cpd = regression(scaled("y", 0, 1), parents, [(1, [2] * 12, 1)])
    _, *lines, _ = str(cpd).splitlines()
    assert max(map(len, lines)) <= 100
    assert " ".join(map(str.strip, lines)) == sentence(cpd)


def test_printing_cuts_the_odds_of_many_states_short():
    states = [f"s{k}" for k in range(30)]
    cpd = logistic(nominal("y", states), [AGE], [(np.arange(30) / 10, [np.arange(30) / 10])])
    rules = centred(cpd, [40]).rules()
    assert str(rules).splitlines()[1].startswith("odds of s28 to s29")
    assert str(rules).endswith("... and 9 more; to_string() shows all.")
    assert rules.to_string().count("odds of") == 29


def test_text_stays_text():
    parent = regression(scaled('<b>$x$ "q"\n', 0, 1))
    cpd = regression(scaled(7, 0, 1), [parent], [(0, [2], 1), (1, [], 1)], [Split(0, 0.0, ~0, ~1)])
    html = cpd.rules()._repr_html_()
    assert "<b>" not in html
    assert "`7` = 1, give or take 1" in html
    assert "$x$" not in html
    assert len(str(cpd).splitlines()) == 4
    pygraphviz = pytest.importorskip("pygraphviz")
    assert len(pygraphviz.AGraph(string=cpd.to_dot())) == 3


def test_sizes():
    assert (CHARGES.n_leaves, CHARGES.n_parameters) == (2, 7)
    assert (REGION.n_parameters, SMOKER.n_parameters) == (3, 1)
    assert MERGED.n_parameters == 4  # The leaves share their spread.
    offsets = regression(scaled("y", 0, 1), [REGION], [(0, [[0, 1, 2, 2]], 1)], warp=BENT)
    assert offsets.n_parameters == 2 + 2 + 3
    laws = [SMOKER.law, AGE.law, CHARGES.law, formula(continuous("y"), [AGE], [2]).law]
    assert repr(HybridSummary.of(laws, n_arcs=4)) == (
        "4 nodes, 4 arcs, 5 leaves, 10 parameters\n"
        "2 linear or ordinal nodes, 1 categorical node, 1 exact formula"
    )
