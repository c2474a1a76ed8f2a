import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination

from pgmpy_local import K2Search, RegressionSearch, plot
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


def test_a_gaussian_network_has_no_bars():
    search = RegressionSearch().fit(pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2))))
    with pytest.raises(TypeError, match="must be a DiscreteBayesianNetwork"):
        plot(search, evidence={})


def test_a_blanket_needs_no_inference_about_the_rest():
    model, _ = tangle(30)
    picture = Picture(plot(model, evidence={}, target="c0c1", markov_blanket=True))
    assert words_by_node(picture)["c0"] == ["0", "50%", "1", "50%"]
