import numpy as np
import pandas as pd
import pytest
from pgmpy.base import DAG
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator, DiscreteEM

from pgmpy_local import DecisionGraphCPD, DecisionGraphEstimator, measures
from tests.examples import (
    PAPER_TABLES,
    assert_same_network,
    example_network,
    paper_cpd,
    sample,
    wide_family,
)
from tests.naive import search as naive


def fit(edges, data, sample_weight=None, **options):
    estimator = DecisionGraphEstimator(**options)
    return DiscreteBayesianNetwork(edges).fit(data, estimator, sample_weight=sample_weight)


def into_y(frame):
    return [(parent, "y") for parent in frame if parent != "y"]


@pytest.mark.parametrize("merging", ["unrestricted", "levelwise"])
@pytest.mark.parametrize("number", PAPER_TABLES)
def test_recovers_the_papers_tables_from_samples(number, merging):
    truth, cpd = DiscreteBayesianNetwork([("A", "C"), ("B", "C")]), paper_cpd(number)
    roots = [
        TabularCPD.get_uniform(v, cardinality={v: n}, state_names={v: cpd.state_names[v]})
        for v, n in [("A", 3), ("B", 2)]
    ]
    truth.add_cpds(cpd, *roots)
    learned = fit(truth.edges, sample(truth, 100_000, seed=number), merging=merging).get_cpds("C")
    assert learned.n_leaves == 4
    np.testing.assert_allclose(learned.values, cpd.values, atol=0.015)
    p, leaves = learned.values[0].ravel(), np.array(PAPER_TABLES[number])
    assert ((p == p[:, None]) == (leaves == leaves[:, None])).all()


@pytest.mark.parametrize(
    ("measure", "prior"),
    [("k2", {"prior_type": "K2"}), (measures.BDeu(5), {"equivalent_sample_size": 5})],
)
def test_plain_tables_equal_pgmpys(measure, prior, asia):
    edges, data = example_network("asia").edges, asia.head(60).astype(str)
    ours = fit(edges, data, measure=measure, merging=None)
    theirs = DiscreteBayesianNetwork(edges).fit(data, DiscreteBayesianEstimator(**prior))
    assert_same_network(ours, theirs)


def test_unseen_configurations():
    rows = [("a", 0, "x")] * 30 + [("a", 1, "z")] * 40 + [("b", 2, "x")] * 20
    data = pd.DataFrame(rows, columns=["q", "p", "y"])
    default = fit(into_y(data), data).get_cpds("y")
    assert default.variables == ["y", "p", "q"]
    chance_of_x = default.values[0].T
    np.testing.assert_allclose(chance_of_x[[0, 0, 1], [0, 1, 2]], [1, 0, 1], atol=0.01)
    np.testing.assert_allclose(chance_of_x[[0, 1, 1], [2, 0, 1]], 0.5, atol=0.06)
    # Merged as in the paper, they join the nearest observed configuration.
    fixed = fit(into_y(data), data, measure="penalized_dirichlet").get_cpds("y")
    x, z = 50.25 / 50.5, 0.25 / 40.5
    np.testing.assert_allclose(fixed.values[0].T, [[x, z, z], [x, x, x]])
    plain = fit(into_y(data), data, measure="penalized_dirichlet", merging=None).get_cpds("y")
    assert plain.values[0, 2, 0] == 0.5
    # By default they lie between the uniform distribution and the child's marginal one.
    assert 0.5 < fit(into_y(data), data, merging=None).get_cpds("y").values[0, 2, 0] < 5 / 9


@pytest.mark.parametrize("measure", measures.names("probabilistic"))
def test_every_measure_gives_a_valid_network_without_zeros(measure, asia):
    model = fit(example_network("asia").edges, asia.head(200), measure=measure)
    assert model.check_model()
    assert all(type(cpd) is DecisionGraphCPD and cpd.values.all() for cpd in model.get_cpds())


def test_keeps_an_irrelevant_parent(asia):
    cpd = fit([("asia", "smoke")], asia).get_cpds("smoke")
    assert (cpd.variables, cpd.n_leaves) == (["smoke", "asia"], 1)


def test_weight_k_equals_k_copies(asia):
    edges, data = example_network("asia").edges, asia.head(500).astype(str)
    weights = np.random.default_rng(0).integers(4, size=500)
    assert_same_network(
        fit(edges, data, weights, weight_type="frequency"),
        fit(edges, data.loc[data.index.repeat(weights)]),
    )


def test_takes_a_bare_dag_and_ignores_other_columns(asia):
    dag = DAG([("smoke", "bronc")])
    dag.add_node("asia")
    estimator = DecisionGraphEstimator(state_names={"asia": ["no", "yes", "maybe"]}, n_jobs=2)
    estimator = estimator.clone().fit(dag, asia.assign(height=1.8))
    assert [cpd.variable for cpd in estimator.parameters_] == ["smoke", "bronc", "asia"]
    assert estimator.state_names_["asia"] == ["no", "yes", "maybe"]


@pytest.mark.parametrize("seed", [0, 1, 8, 10])
def test_as_the_m_step_of_em(seed):
    rng = np.random.default_rng(0)
    hidden = rng.random(300) < 0.4
    data = pd.DataFrame({name: hidden ^ (rng.random(300) < 0.1) for name in "abc"})
    model = DiscreteBayesianNetwork([("h", name) for name in "abc"], latents={"h"})
    model.fit(data, DiscreteEM(m_step_estimator=DecisionGraphEstimator(), seed=seed, max_iter=25))
    assert {type(cpd) for cpd in model.get_cpds()} == {DecisionGraphCPD}
    observed = data["a"][data["b"]].mean()
    assert naive.query(model, "a", {"b": True})[1] == pytest.approx(observed, abs=0.02)


@pytest.mark.parametrize("merging", ["unrestricted", "levelwise"])
def test_em_merges_within_each_latent_configuration(merging):
    data = pd.DataFrame({"y": [0, 1] * 150, "x": [0, 1, 2] * 100})
    model = DiscreteBayesianNetwork([(parent, "y") for parent in "xgh"], latents={"g", "h"})
    m_step = DecisionGraphEstimator(measure="k2", merging=merging)
    model.fit(data, DiscreteEM(m_step_estimator=m_step, latent_card={"g": 3}, seed=0, max_iter=1))
    for rule in model.get_cpds("y").rules():
        assert len(rule.conditions["g"]) == len(rule.conditions["h"]) == 1
    assert model.get_cpds("y").n_leaves < 18


def test_latent_variables_need_em(asia):
    model = DiscreteBayesianNetwork([("h", "lung")], latents={"h"})
    with pytest.raises(ValueError, match=r"latent variables 'h'.*DiscreteEM"):
        model.fit(asia, DecisionGraphEstimator())


def test_five_parents_of_twenty_states():
    data = wide_family(5, 5_000)
    cpd = fit(into_y(data), data, measure="k2").get_cpds("y")
    assert cpd.values.shape == (2, 20, 20, 20, 20, 20)
    assert cpd.is_valid_cpd()
    fitted = cpd.values[data["y"], *data.to_numpy().T[:-1]]
    assert (fitted > 0.9).mean() > 0.99


def test_sixteen_such_parents_are_refused():
    data = wide_family(16, 5_000)
    with pytest.raises(ValueError, match=f"Node 'y' is too large.*{2 * 20**16:,} cells"):
        fit(into_y(data), data)


def test_refuses_unknown_merging(asia):
    with pytest.raises(ValueError, match="merging must be"):
        fit([("asia", "tub")], asia, merging=True)


@pytest.mark.parametrize("splitting", [False, True])
@pytest.mark.parametrize(
    "kind", [measures.PenalizedDirichlet, measures.AdaptiveDirichlet, measures.BDeu]
)
def test_a_subclass_of_a_measure_merges_as_its_parent_does(kind, splitting):
    class Renamed(kind):
        pass

    class Forwarding(kind):
        def leaf_terms(self, counts, sizes, family):
            return super().leaf_terms(counts, sizes, family)

    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(8, size=(200, 2)), columns=["a", "b"])
    data["y"] = (data["a"] < 4) ^ (rng.random(200) < 0.15)
    model = DiscreteBayesianNetwork([("a", "y"), ("b", "y")])
    parent, *others = (
        model.copy().fit(data, DecisionGraphEstimator(measure=measure(), splitting=splitting))
        for measure in (kind, Renamed, Forwarding)
    )
    for other in others:
        np.testing.assert_allclose(other.get_cpds("y").values, parent.get_cpds("y").values)


def test_a_misspelt_column_in_state_names_is_refused_and_leaves_no_old_fit():
    data, model = pd.DataFrame({"a": [0, 1], "b": [0, 1]}), DiscreteBayesianNetwork([("a", "b")])
    estimator = DecisionGraphEstimator().fit(model, data)
    with pytest.raises(ValueError, match="state_names names 'A'"):
        estimator.set_params(state_names={"A": [0, 1, 2]}).fit(model, data)
    assert not hasattr(estimator, "parameters_")


def test_the_tree_of_a_sparse_family_has_its_leaves_merged():
    """The child is 1 in two opposite corners of 900 configurations: three tests, and two leaves."""
    data = pd.DataFrame(np.random.default_rng(0).integers(30, size=(1_200, 2)), columns=["a", "b"])
    data["y"] = (data["a"] < 10) == (data["b"] < 10)
    model = DiscreteBayesianNetwork([("a", "y"), ("b", "y")]).fit(data, DecisionGraphEstimator())
    assert (model.get_cpds("y").n_leaves, len(model.get_cpds("y").rules())) == (2, 4)
