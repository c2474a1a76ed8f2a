import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

import pgmpy_local as pl
from pgmpy_local.inference.planning import plan_elimination
from pgmpy_local.model import DiscreteNetwork
from tests.examples import assert_same_network, blank, example_network, shuffled
from tests.simulated_classes import accuracy, survey

LATENT = "latent_class"
FEW, MANY = {"latent_classes": 3}, {"latent_classes": 3, "n_estimators": 2}
both_ways = pytest.mark.parametrize("options", [FEW, MANY], ids=["few", "side by side"])


def fit(data, sample_weight=None, **options):
    search = pl.DecisionGraphSearch(show_progress=False, **options)
    return search.fit(data, sample_weight=sample_weight)


def n_classes(search):
    return len(search.model_.states[LATENT])


def pairs(arcs):
    return {frozenset(arc) for arc in arcs if LATENT not in set(arc)}


@pytest.fixture(scope="module")
def people():
    return survey(3, 1_500, seed=0, n_arcs=3, n_items=10)


@pytest.fixture(scope="module")
def data(people):
    return people[0]


@pytest.mark.parametrize(("k", "n_arcs", "rate"), [(3, 0, 0), (5, 6, 0), (4, 6, 0.15)])
def test_auto_finds_the_classes_and_the_arcs_within_them(k, n_arcs, rate):
    full, classes, arcs = survey(k, 2_000, seed=1, n_arcs=n_arcs)
    model = fit(rows := blank(full, rate, seed=2), latent_classes="auto").model_
    assert model.states[LATENT] == list(range(k))
    assert not {"noise0", "noise1"} & set(model.get_children(LATENT))
    # A network that is told the classes can do no better on average.
    told = fit(full.assign(kind=classes.astype(str))).model_
    assert pairs(arcs) <= pairs(model.edges) <= pairs([*arcs, *told.edges])
    found, best = pl.predict_proba(model, rows, LATENT), pl.predict_proba(told, rows, "kind")
    assert accuracy(found, classes) > accuracy(best, classes) - 0.02


@pytest.mark.parametrize("n_estimators", [1, 2])
def test_auto_finds_one_class_where_there_are_none(n_estimators):
    noise = pd.DataFrame(np.random.default_rng(0).integers(3, size=(500, 8)))
    child, hepar = example_network("child"), example_network("hepar2")
    for rows in noise, shuffled(child, 1_000, seed=0), shuffled(hepar, 500, seed=0):
        search = fit(rows, latent_classes="auto", n_estimators=n_estimators)
        assert (n_classes(search), search.model_.get_children(LATENT)) == (1, [])
        assert search.score(rows) == pytest.approx(fit(rows).score(rows))


def clusters(n_clusters, n_rows, n_columns, distance, seed):
    """Draw normal clusters that lie so many standard deviations apart in every column."""
    rng = np.random.default_rng(seed)
    kinds = rng.integers(n_clusters, size=n_rows)
    numbers = distance * kinds[:, None] + rng.normal(size=(n_rows, n_columns))
    return pd.DataFrame(numbers).add_prefix("x"), kinds


def agreement(search, rows, kinds):
    return adjusted_rand_score(kinds, pl.predict_proba(search.model_, rows, LATENT).idxmax(axis=1))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("k", "n_rows", "n_columns"), [(2, 100, 3), (3, 150, 4), (5, 100, 4), (4, 5_000, 2)]
)
def test_distant_clusters_are_classes_though_any_column_could_stand_in(k, n_rows, n_columns, seed):
    rows, kinds = clusters(k, n_rows, n_columns, distance=6, seed=seed)
    search = fit(rows, latent_classes=k)
    assert agreement(search, rows, kinds) > 0.95
    assert set(search.model_.edges) == {(LATENT, column) for column in rows}


@pytest.mark.parametrize(("distance", "rate"), [(6, 0), (3, 0), (6, 0.1)])
def test_auto_counts_clusters(distance, rate):
    rows, kinds = clusters(3, 150, 4, distance, seed=0)
    search = fit(blank(rows, rate, seed=1), latent_classes="auto")
    assert n_classes(search) == 3
    assert agreement(search, rows, kinds) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_auto_finds_no_clusters_in_unrelated_numbers(seed):
    rows, _ = clusters(1, 150, 4, distance=0, seed=seed)
    assert n_classes(fit(np.exp(rows), latent_classes="auto")) == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_bins_of_a_small_table_keep_its_classes_apart(seed):
    rows, species = load_iris(return_X_y=True, as_frame=True)
    # k-means reaches 0.73, and a mixture of normal distributions 0.90.
    assert agreement(fit(rows, latent_classes=3, random_state=seed), rows, species) > 0.8
    with_gaps = fit(blank(rows, 0.1, seed), latent_classes=3, random_state=seed)
    assert agreement(with_gaps, rows, species) > 0.55


def test_bins_for_classes_heed_weights_but_not_the_order_of_the_table():
    rows, _ = load_iris(return_X_y=True, as_frame=True)
    weights = np.random.default_rng(0).integers(1, 3, size=len(rows))
    weighted = fit(rows, weights, weight_type="frequency", latent_classes=3)
    copies = rows.loc[rows.index.repeat(weights)].iloc[::-1, ::-1]
    assert fit(copies, latent_classes=3).model_.states == weighted.model_.states


@pytest.mark.filterwarnings("ignore:No column depends")
@pytest.mark.parametrize(
    "numbers", [[0.5, 1.5], [0.5] * 9 + [1.5], [1e300, -1e300, 0.5, 2.5, np.nan] * 4]
)
def test_classes_among_odd_numbers(numbers):
    rows = pd.DataFrame({"x": numbers, "y": numbers[::-1]})
    assert fit(rows, latent_classes=3, bins={"x": "auto"}).model_.check_model()


def test_auto_takes_many_classes_where_they_pay():
    rng = np.random.default_rng(0)
    odds = rng.normal(size=(5_000, 6)) @ rng.normal(size=(6, 50))
    rows = pd.DataFrame(rng.logistic(size=odds.shape) < odds)
    train, test = rows[:3_500], rows[3_500:]
    plain, one, three = (
        fit(train),
        *(fit(train, latent_classes="auto", n_estimators=n) for n in (1, 3)),
    )
    assert (n_classes(one), n_classes(three)) == (32, 96)
    assert plain.score(test) < one.score(test) < three.score(test)


@both_ways
def test_the_model_is_a_pgmpy_network_with_a_latent_root(data, options):
    search = pickle.loads(pickle.dumps(fit(data, **options)))
    model, shares = search.model_, search.model_.get_cpds(LATENT).values
    assert model.check_model()
    assert list(model) == [*data, LATENT] == list(search.adjacency_matrix_)
    assert model.latents == search.causal_graph_.latents == {LATENT} == {search.order_[0]}
    assert len(shares) == 3 * options.get("n_estimators", 1)
    assert (np.diff(shares) <= 0).all()
    assert not {"noise0", "noise1"} & set(model.get_children(LATENT))
    memberships = pl.predict_proba(model, data, LATENT)
    np.testing.assert_allclose(memberships.mean(), shares, atol=0.02)
    answer = VariableElimination(model).query([LATENT], data.iloc[0].to_dict())
    np.testing.assert_allclose(answer.values, memberships.iloc[0])
    assert LATENT in str(model.get_cpds(model.get_children(LATENT)[0]).rules())
    assert search.summary().n_nodes == len(model)


@both_ways
def test_it_scores_fills_samples_and_saves(data, options, tmp_path):
    table = data.assign(age=np.random.default_rng(0).normal(40 + 8 * data["q1"]).round(1))
    search = fit(holed := blank(table, 0.1, seed=1), **options)
    model = search.model_
    assert search.score(table) > fit(holed, max_indegree=0).score(table)
    assert pl.impute(model, holed).notna().all(axis=None)
    assert pl.sample(model, 5, random_state=0).dtypes.equals(holed.dtypes)
    pl.save(model, tmp_path / "model.json")
    assert_same_network(loaded := pl.load(tmp_path / "model.json"), model)
    assert loaded.latents == {LATENT}
    pl.export(model, tmp_path / "model.bif")
    assert len(BIFReader(str(tmp_path / "model.bif")).variable_edges) == len(model.edges)


@both_ways
def test_whole_weights_are_copies_and_threads_change_nothing(data, options):
    weights = np.random.default_rng(0).integers(1, 3, size=len(data))
    copied = fit(data.loc[data.index.repeat(weights)], **options)
    assert_same_network(
        fit(data, weights, n_jobs=2, weight_type="frequency", **options).model_,
        copied.model_,
        rtol=1e-6,
    )


def test_runs_go_through_joblib(data):
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2):
        elsewhere = fit(data, **MANY)
    assert_same_network(elsewhere.model_, fit(data, **MANY).model_)


@both_ways
def test_expert_knowledge_can_name_the_class(data, options):
    knowledge = ExpertKnowledge(
        required_edges=[(LATENT, "noise0"), ("noise1", "q0")], forbidden_edges=[(LATENT, "q1")]
    )
    arcs = set(fit(data, expert_knowledge=knowledge, **options).model_.edges)
    assert arcs >= set(knowledge.required_edges)
    assert (LATENT, "q1") not in arcs
    model = fit(
        data, expert_knowledge=ExpertKnowledge(search_space=[("q0", "q1")]), **options
    ).model_
    assert pairs(model.edges) <= pairs([("q0", "q1")])
    assert model.out_degree(LATENT) >= 8


@both_ways
def test_a_required_arc_keeps_its_effect(data, options):
    rng = np.random.default_rng(0)
    treated = rng.random(len(data)) < 0.5
    rows = data.assign(treated=treated, cured=rng.random(len(data)) < 0.5 + 0.04 * treated)
    knowledge = ExpertKnowledge(required_edges=[("treated", "cured")])
    model = fit(rows, expert_knowledge=knowledge, **options).model_
    found = pl.predict_proba(model, pd.DataFrame({"treated": [False, True]}), "cured")[True]
    np.testing.assert_allclose(found, rows.groupby("treated")["cured"].mean(), atol=0.005)


def test_a_single_class_keeps_its_required_arcs(data):
    knowledge = ExpertKnowledge(required_edges=[(LATENT, "q0")])
    model = fit(data, latent_classes=1, expert_knowledge=knowledge).model_
    assert model.check_model()
    assert model.get_children(LATENT) == ["q0"]


@pytest.mark.parametrize("options", [FEW, MANY, {"latent_classes": "auto"}])
def test_the_limits_count_the_class(data, options):
    model = fit(data, max_clique_cells=24, **options).model_
    network = DiscreteNetwork.of(model)
    families = [node.variables for node in network.nodes]
    assert not plan_elimination(families, network.schema.n_states, 24).core
    assert model.out_degree(LATENT) >= 8
    model = fit(data, max_indegree=1, **options).model_
    assert max(degree for _, degree in model.in_degree) == 1


def test_a_spent_time_limit_still_gives_a_network(data):
    with pytest.warns(UserWarning, match="ran out before 2 classes"):
        search = fit(data, time_limit=0, latent_classes="auto")
    assert search.score(data) >= fit(data, max_indegree=0).score(data)


def test_classes_that_nothing_depends_on_become_one(data):
    assert n_classes(fit(data, latent_classes="auto", max_indegree=0)) == 1
    for options in FEW, MANY:
        with pytest.warns(UserWarning, match="No column depends"):
            assert n_classes(fit(data, max_indegree=0, **options)) == 1


def test_an_arc_may_act_differently_in_each_class():
    rows, classes, _ = survey(3, 2_000, seed=3)
    a, noise = np.random.default_rng(0).random((2, 2_000)) < [[0.5], [0.1]]
    model = fit(rows.assign(a=a, b=a ^ noise ^ (classes == 0)), latent_classes="auto").model_
    assert len(model.states[LATENT]) == 3
    assert any({other, LATENT} <= set(model.get_parents(one)) for one, other in ("ab", "ba"))


def test_edge_confidence_directs_the_arcs_of_the_class(data):
    found = pl.edge_confidence(
        pl.DecisionGraphSearch(**MANY), data, n_replicates=2, show_progress=False
    )
    own = found.pairs[(found.pairs[["from", "to"]] == LATENT).any(axis=1)]
    assert (own["from"] == LATENT).all()
    assert (own["direction"] == 1).all()
    assert (own["loss"].dropna() > 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"latent_classes": 0}, "latent_classes must"),
        ({"latent_classes": True}, "latent_classes must"),
        ({"latent_classes": 500, "n_estimators": 5}, "too many"),
        (
            {**FEW, "expert_knowledge": ExpertKnowledge(required_edges=[("q0", LATENT)])},
            "no parents",
        ),
    ],
)
def test_refuses_bad_options(data, options, message):
    with pytest.raises(ValueError, match=message):
        fit(data, **options)


def test_refuses_a_column_with_the_name_of_the_class(data):
    with pytest.raises(ValueError, match="Rename"):
        fit(data.assign(latent_class=1), **FEW)
