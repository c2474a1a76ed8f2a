import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import LinearGaussianBayesianNetwork
from scipy.stats import norm

from pgmpy_local import DecisionGraphSearch, HybridSearch, K2Search, plot
from tests.examples import example_network
from tests.inference.test_queries import tangle
from tests.plotting.pictures import Picture, middle

ASIA = example_network("asia")


def words_by_node(picture):
    return {words[0]: words[1:] for words in map(picture.words, picture.boxes)}


def test_bars_and_numbers_are_the_posteriors():
    evidence = {"xray": "yes", "smoke": "no"}
    picture = Picture(plot(ASIA, evidence=evidence))
    assert len(picture.arcs) == len(ASIA.edges)
    assert {"xray\n= yes", "smoke\n= no"} <= set(words_by_node(picture))
    for box in picture.boxes:
        node, *words = picture.words(box)
        if node in ASIA:
            expected = VariableElimination(ASIA).query([node], evidence).values
            assert words == ["yes", f"{expected[0]:.0%}", "no", f"{expected[1]:.0%}"]
            extents = [bar.get_window_extent() for bar in picture.bars]
            full, yes, _, no = (bar.width for bar in extents if box.contains(*middle(bar)))
            np.testing.assert_allclose([yes / full, no / full], expected)
    for _, extent in picture.texts:
        assert any(box.contains(*extent.min) and box.contains(*extent.max) for box in picture.boxes)
        assert sum(extent.padded(-1).overlaps(other) for _, other in picture.texts) == 1


def test_a_learner_with_bins_and_many_states():
    rows = pd.DataFrame({"age": np.arange(1_200) / 12, "town": [*"abcdefghij", "$k$", "$k$"] * 100})
    search = K2Search(bins={"age": [18, 64.5]}).fit(rows)
    words = words_by_node(Picture(plot(search, evidence={})))
    assert words["age"][::2] == ["≤ 18", "18 to 64.5", "> 64.5"]
    commonest, other, *_ = search.model_.get_cpds("town").values
    assert words["town"][:2] == ["$k$", f"{commonest:.0%}"]
    assert words["town"][-2:] == ["4 others", f"{4 * other:.0%}"]
    assert "age\n= 30" in words_by_node(Picture(plot(search, evidence={"age": 30})))


def test_a_set_or_a_range_is_shown_with_the_posterior_within_it():
    rows = pd.DataFrame({"age": np.arange(3_000) % 100 + 1, "town": [*"abc"] * 1_000})
    search = K2Search(bins={"age": [20, 40, 60, 80]}).fit(rows)
    evidence = {"age": pd.Interval(70, np.inf), "town": ["c", "a"]}
    words = words_by_node(Picture(plot(search, evidence=evidence)))
    assert words["town\n= a or c"] == ["a", "50%", "b", "0%", "c", "50%"]
    *bars, mean = words["age\n> 70"]
    assert bars[1::2] == ["0%", "0%", "0%", "33%", "67%"]
    assert float(mean.removeprefix("mean ")) == pytest.approx(85.5, abs=0.5)

    evidence = {"age": pd.Interval(30, 50)}
    picture = Picture(plot(search, evidence=evidence, target="town", markov_blanket=True))
    assert picture.texts[-1][0] == "Also given: age = 30 to 50"


def test_a_continuous_node_is_drawn_within_its_range():
    rng = np.random.default_rng(0)
    x = rng.normal(size=4_000)
    rows = pd.DataFrame({"x": x, "y": 2 * x + rng.normal(size=4_000)})
    picture = Picture(plot(HybridSearch().fit(rows), evidence={"x": pd.Interval(0, np.inf)}))
    words = words_by_node(picture)
    means = [float(words[node][-1].removeprefix("mean ")) for node in ("x\n> 0", "y")]
    assert means == pytest.approx(np.sqrt(2 / np.pi) * np.array([1, 2]), abs=0.1)


@pytest.mark.parametrize("target", ["either", "asia", "bronc"])
def test_the_markov_blanket_of_a_marked_target(target):
    picture = Picture(plot(ASIA, target=target, markov_blanket=True))
    nodes = {target, *ASIA.get_markov_blanket(target)}
    assert set(words_by_node(picture)) == nodes
    assert set(picture.named_links()) == {arc for arc in ASIA.edges if set(arc) <= nodes}
    fills = [patch.get_facecolor() for patch in picture.ax.patches[: len(nodes)]]
    assert fills.count(fills[sorted(nodes).index(target)]) == 1


def test_evidence_outside_the_blanket_counts_and_is_listed():
    picture = Picture(plot(ASIA, evidence={"xray": "yes"}, target="asia", markov_blanket=True))
    chance = VariableElimination(ASIA).query(["tub"], {"xray": "yes"}).values[0]
    assert words_by_node(picture)["tub"][1] == f"{chance:.0%}"
    assert picture.texts[-1][0] == "Also given: xray = yes"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "Lung"}, "target must be one of the nodes"),
        ({"markov_blanket": True}, "target must be one of the nodes"),
        ({"node": "lung", "evidence": {}}, "for the picture of a network"),
        ({"evidence": {"smoke": "pipe"}}, "no state 'pipe'"),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        plot(ASIA, **options)


@pytest.mark.parametrize(
    ("bins", "first", "last"),
    [({"x": list(range(4, 79, 5))}, "≤ 9", "> 69"), (None, "0 to 9", "70 to 79")],
)
def test_many_ordered_states_are_joined_with_their_neighbours(bins, first, last):
    rows = pd.DataFrame({"x": np.arange(80).repeat(np.arange(80) * 3 + 10)})
    *words, mean = words_by_node(Picture(plot(K2Search(bins=bins).fit(rows), evidence={})))["x"]
    assert [words[0], words[-2]] == [first, last]
    expected = (rows["x"] // 10).value_counts(normalize=True).sort_index()
    np.testing.assert_allclose([int(text[:-1]) / 100 for text in words[1::2]], expected, atol=0.01)
    assert float(mean.split()[1]) == pytest.approx(rows["x"].mean(), abs=0.6)


def test_the_state_of_gaps_keeps_its_own_bar():
    rows = pd.DataFrame({"x": np.arange(4_000.0), "asked": np.arange(4_000) % 4 > 0})
    rows["x"] = rows["x"].where(rows["asked"])
    search = DecisionGraphSearch(bins=16).fit(rows)
    words = words_by_node(Picture(plot(search, evidence={})))["x"]
    assert words[-3:] == ["_missing_", "25%", "mean 2000"]
    assert len(words) == 2 * 7 + 1  # Six bars hold the 16 bins, three at a time.
    assert words_by_node(Picture(plot(search, evidence={"asked": False})))["x"][-1] == ">99%"


@pytest.mark.parametrize(
    ("evidence", "mean", "variance"),
    [({}, 10, 4), ({"y": np.nan}, 10, 4), ({"y": 31}, 10 + 8 / 25 * 10, 4 - 8**2 / 25)],
)
def test_a_gaussian_network_shows_its_normal_posterior(evidence, mean, variance):
    model = LinearGaussianBayesianNetwork([("x", "y")])
    model.add_cpds(LinearGaussianCPD("x", [10], 2), LinearGaussianCPD("y", [1, 2], 3, ["x"]))
    *words, footer = words_by_node(Picture(plot(model, evidence=evidence)))["x"]
    cuts = [float(label.split()[-1]) for label in words[:-2:2]]
    expected = np.diff([0, *norm.cdf(cuts, mean, variance**0.5), 1])
    np.testing.assert_allclose(
        [int(text[:-1]) / 100 for text in words[1::2]], expected, atol=0.0051
    )
    assert footer == f"mean {mean:.1f}"


def test_gaussian_nodes_without_noise():
    model = LinearGaussianBayesianNetwork([("x", "y"), ("x", "z")])
    copies = [LinearGaussianCPD(node, [0, 2], 0, ["x"]) for node in "yz"]
    model.add_cpds(LinearGaussianCPD("x", [10], 2), *copies)
    label, share, _ = words_by_node(Picture(plot(model, evidence={"x": 3})))["y"]
    assert (float(label), share) == (6, "100%")
    with pytest.raises(ValueError, match="evidence is impossible"):
        plot(model, evidence={"x": 3, "z": 7})


def test_a_blanket_needs_no_inference_about_the_rest():
    model, _ = tangle(30)
    picture = Picture(plot(model, evidence={}, target="c0c1", markov_blanket=True))
    assert words_by_node(picture)["c0"] == ["0", "50%", "1", "50%"]
