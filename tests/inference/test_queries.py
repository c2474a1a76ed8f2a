import itertools

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import DecisionGraphSearch, K2Search, impute, log_likelihood, predict_proba
from pgmpy_local.inference import Propagator
from pgmpy_local.model import DiscreteNetwork
from tests.examples import blank, example_network, random_network, sample
from tests.naive.inference import joint, matching

ASIA = example_network("asia")


def binary_network(parents_of, table_of):
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(parents_of)
    model.add_edges_from((p, child) for child, parents in parents_of.items() for p in parents)
    model.cpds = [
        TabularCPD(child, 2, table_of(len(parents)), parents, [2] * len(parents))
        for child, parents in parents_of.items()
    ]
    return model


def tangle(n_causes):
    """Each pair of causes has an effect, so observing the effects ties all causes together."""
    causes = [f"c{i}" for i in range(n_causes)]
    effects = {a + b: [a, b] for a, b in itertools.combinations(causes, 2)}
    tables = {0: [[0.5], [0.5]], 2: [[0.9, 0.3, 0.3, 0.8], [0.1, 0.7, 0.7, 0.2]]}
    model = binary_network({cause: [] for cause in causes} | effects, tables.get)
    return model, pd.DataFrame(0, index=["first", "second"], columns=list(effects))


@pytest.mark.parametrize("seed", range(12))
def test_answers_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    model = random_network(rng, 6, density=0.5, zeros=0.3 * (seed % 2))
    data = blank(sample(model, 15, seed), rng.random(), seed).drop(columns="v0" if seed % 3 else [])
    rows, chances = joint(model)
    likelihoods, filled = log_likelihood(model, data), impute(model, data)
    posteriors = {target: predict_proba(model, data, target) for target in model}

    for label, row in data.iterrows():
        assert likelihoods[label] == pytest.approx(np.log(matching(rows, chances, row).sum()))
        for target, found in posteriors.items():
            given = matching(rows, chances, row.drop(target, errors="ignore"))
            expected = given.groupby(rows[target]).sum() / given.sum()
            np.testing.assert_allclose(found.loc[label], expected, atol=1e-12)
            if target in data and (seed % 2 == 0 or row.isna().sum() < 2):
                best = expected.idxmax() if pd.isna(row[target]) else row[target]
                assert filled.loc[label, target] == best


@pytest.mark.parametrize("seed", range(10))
def test_posteriors_match_pgmpy(seed):
    rng = np.random.default_rng(seed)
    model = random_network(rng, 18, 0.25, most_states=4) if seed else example_network("alarm")
    data, inference = (
        blank(sample(model, 20, seed), 0.1 * seed + 0.05, seed),
        VariableElimination(model),
    )
    target = data.columns[rng.integers(len(model))]
    for label, found in predict_proba(model, data, target).iterrows():
        evidence = data.loc[label].drop(target).dropna().to_dict()
        np.testing.assert_allclose(found, inference.query([target], evidence).values, atol=1e-9)


@pytest.mark.parametrize("quick_cells", [2**11, 4], ids=["jointly", "by Gibbs steps"])
def test_draws_follow_the_posterior(quick_cells):
    rng = np.random.default_rng(3)
    model = random_network(rng, 5, density=0.8)
    network = DiscreteNetwork.of(model)
    schema, tables = network.schema, network.nodes
    rows, chances = joint(model)
    codes = np.zeros((5, 20_000), dtype=np.int32)
    gaps = np.broadcast_to(np.arange(5)[:, None] > 0, codes.shape)
    for _ in range(1 if quick_cells > 4 else 20):
        codes = Propagator(tables, gaps[:, 0], quick_cells).draw(codes, gaps, rng)

    expected = matching(rows, chances, pd.Series({"v0": "a"}))
    variables = [schema.position[name] for name in rows]
    cells = np.ravel_multi_index(codes[variables], schema.shape(variables))
    found = np.bincount(cells, minlength=len(rows)) / len(cells)
    np.testing.assert_allclose(found, expected / expected.sum(), atol=0.01)


def test_no_probability_passes_one():
    data = blank(sample(ASIA, 2_000, seed=0), 0.5, seed=0)
    assert max(predict_proba(ASIA, data, target).max(axis=None) for target in data) == 1


def test_imputed_cells_fit_together():
    colours = pd.get_dummies(["red"] * 40 + ["green"] * 32 + ["blue"] * 28)
    model = DecisionGraphSearch().fit(pd.concat([colours] * 10)).model_
    assert impute(model, pd.DataFrame(None, [0], colours.columns)).sum(axis=1).item() == 1
    for seed in range(30):
        model = random_network(np.random.default_rng(seed), 7, density=0.6, zeros=0.6)
        data = blank(sample(model, 30, seed), 0.7, seed).drop(columns="v0")
        assert np.isfinite(log_likelihood(model, impute(model, data))).all()


def test_index_and_data_are_kept(asia):
    data = blank(asia[:6], 0.4, seed=0).set_axis(list("zzyxwv")).assign(note=np.nan)
    before = data.copy()
    for found in log_likelihood(ASIA, data), predict_proba(ASIA, data, "lung"), impute(ASIA, data):
        assert found.index.equals(data.index)
    pd.testing.assert_frame_equal(data, before)
    assert impute(ASIA, data).isna().sum().to_dict() == dict.fromkeys(asia, 0) | {"note": 6}


def test_no_rows_and_no_columns(asia):
    assert predict_proba(ASIA, asia[:0], "lung").shape == (0, 2)
    assert len(log_likelihood(ASIA, asia[:0])) == len(impute(ASIA, asia[:0])) == 0
    np.testing.assert_allclose(predict_proba(ASIA, asia[:1][[]], "lung"), [[0.055, 0.945]])


def test_thousands_of_children_do_not_underflow():
    children = {f"x{i}": ["class"] for i in range(1_501)}
    tables = {0: [[0.5], [0.5]], 1: [[0.9, 0.1], [0.1, 0.9]]}
    model = binary_network({"class": []} | children, tables.get)
    row = pd.DataFrame([[0] * 751 + [1] * 750], columns=list(children))
    np.testing.assert_allclose(predict_proba(model, row, "class"), [[0.9, 0.1]])


def test_thirds_in_two_digits_are_a_distribution_as_in_pgmpy():
    model = DiscreteBayesianNetwork()
    model.add_node("x")
    model.add_cpds(TabularCPD("x", 3, [[0.33], [0.33], [0.33]]))
    assert model.check_model()
    np.testing.assert_allclose(predict_proba(model, pd.DataFrame(index=[0]), "x"), 1 / 3)


def test_a_node_with_one_state():
    model = K2Search().fit(pd.DataFrame({"same": ["x"] * 4, "other": [0, 1, 1, 1]})).model_
    row = pd.DataFrame({"same": [None], "other": [1]})
    assert predict_proba(model, row, "same").to_dict("list") == {"x": [1.0]}
    assert impute(model, row)["same"].tolist() == ["x"]


def test_unseen_states():
    row = pd.DataFrame({"smoke": ["often"], "xray": ["yes"]})
    with pytest.raises(ValueError, match=r"Column 'smoke' holds 'often'.*unseen='missing'"):
        predict_proba(ASIA, row, "lung")
    expected = predict_proba(ASIA, row[["xray"]], "lung")
    for option in {"unseen": "missing"}, {"missing_values": ["often"]}:
        pd.testing.assert_frame_equal(predict_proba(ASIA, row, "lung", **option), expected)
        assert impute(ASIA, row, **option)["smoke"].tolist() == ["yes"]


@pytest.mark.parametrize("lung", ["no", None])
def test_impossible_evidence(lung):
    data = pd.DataFrame({"tub": "yes", "either": ["yes", "yes", "no"], "lung": lung}, list("abc"))
    assert np.isneginf(log_likelihood(ASIA, data)).tolist() == [False, False, True]
    with pytest.raises(ValueError, match="Row 'c' is impossible"):
        predict_proba(ASIA, data, "asia")
    with pytest.raises(ValueError, match="Row 'c' is impossible"):
        impute(ASIA, data)


@pytest.mark.parametrize("n_causes", [28, 40])
def test_oversized_elimination_is_refused(n_causes):
    model, effects = tangle(n_causes)
    with pytest.raises(ValueError, match="Row 'first' has too many gaps"):
        log_likelihood(model, effects)
    with pytest.raises(ValueError, match="Row 'first' has too many gaps"):
        predict_proba(model, effects, "c3")


def test_only_what_bears_on_the_target_is_eliminated():
    model, effects = tangle(40)
    found = predict_proba(model, effects.assign(c0=0, c1=1), "c0c1")
    np.testing.assert_allclose(found, [[0.3, 0.7]] * 2)
    assert log_likelihood(model, effects[["c0c1"]]).tolist() == pytest.approx([np.log(0.575)] * 2)


@pytest.mark.parametrize(
    ("states", "dtype"),
    [
        (["a", "b"], "string"),
        (["a", "b"], "string[pyarrow]"),
        (["a", "b"], "category"),
        (["a", "b"], object),
        ([1, 2], "Int8"),
        ([1, 2], "int64[pyarrow]"),
        ([1, 2], "float32"),
        ([False, True], "boolean"),
    ],
)
def test_imputation_keeps_the_dtype(states, dtype):
    model = K2Search().fit(pd.DataFrame({"x": [states[0], states[1], states[1]]})).model_
    filled = impute(model, pd.DataFrame({"x": pd.Series([states[0], None], dtype=dtype)}))["x"]
    assert filled.tolist() == states
    assert filled.dtype == dtype


@pytest.mark.parametrize("state", ["text", True, (1, 2)])
def test_imputing_an_empty_column(state):
    model = K2Search().fit(pd.DataFrame({"x": [state] * 3})).model_
    (found,) = impute(model, pd.DataFrame({"x": [np.nan]}))["x"].tolist()
    assert (found, type(found)) == (state, type(state))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.remove_cpds("lung"), "'lung' has no CPD"),
        (lambda model: model.add_edge("asia", "lung"), "'lung' has the parents"),
        (lambda model: model.get_cpds("lung").values.fill(np.nan), "'lung'.*no distribution"),
        (lambda m: m.get_cpds("lung").state_names.update(smoke=["no", "yes"]), "other states"),
    ],
)
def test_broken_networks_are_named(asia, change, message):
    change(model := ASIA.copy())
    with pytest.raises(ValueError, match=message):
        log_likelihood(model, asia)


def test_bad_arguments_are_named(asia):
    with pytest.raises(TypeError, match="learner's model_"):
        impute(DecisionGraphSearch().fit(asia), asia)
    with pytest.raises(ValueError, match="no node 'Lung'"):
        predict_proba(ASIA, asia, "Lung")
    with pytest.raises(ValueError, match="list one or more nodes once"):
        predict_proba(ASIA, asia, ["lung", "lung"])
    with pytest.raises(ValueError, match="column 'Smoke', but the network calls it 'smoke'"):
        log_likelihood(ASIA, asia.rename(columns={"smoke": "Smoke"}))
    with pytest.raises(ValueError, match="unseen must be"):
        log_likelihood(ASIA, asia, unseen="ignore")


def test_several_targets_are_all_hidden():
    data = blank(sample(ASIA, 30, seed=0), 0.2, seed=0)
    found = predict_proba(ASIA, data, ["tub", "either"])
    assert list(found) == [(node, state) for node in ("tub", "either") for state in ("yes", "no")]
    for node in "tub", "either":
        expected = predict_proba(ASIA, data.drop(columns=["tub", "either"]), node)
        np.testing.assert_allclose(found[node], expected)


@pytest.mark.parametrize("seed", range(6))
def test_terms_by_node_add_up_and_are_the_cpds_where_families_are_known(seed):
    model = random_network(np.random.default_rng(seed), 6, density=0.5)
    data = blank(sample(model, 25, seed), 0.3, seed).drop(columns="v2")
    terms, (rows, chances) = log_likelihood(model, data, by_node=True), joint(model)
    assert terms.isna().equals(data.reindex(columns=list(model)).isna())
    for label, row in data.iterrows():
        assert terms.loc[label].sum() == pytest.approx(np.log(matching(rows, chances, row).sum()))
        for cpd in model.cpds:
            if set(cpd.variables) <= set(row.dropna().index):
                value = cpd.get_value(**row[cpd.variables])
                assert terms.loc[label, cpd.variable] == pytest.approx(np.log(value))


def test_only_a_missing_cell_has_no_term():
    row = pd.DataFrame({"lung": ["yes"], "either": ["no"], "tub": ["no"], "dysp": ["no"]})
    terms = log_likelihood(ASIA, row, by_node=True).iloc[0]
    assert set(terms.dropna().index) == set(row)
    assert terms["either"] == terms.sum() == -np.inf
