from itertools import combinations, product

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path

from pgmpy_local import GrangerSearch, plot
from tests.examples import example_network, gaussian_network
from tests.plotting.pictures import Picture

LONG = [
    "Highest level of education completed by the mother",
    "household_income_before_tax_per_year",
    "SystolicBloodPressureAtAdmission",
    "W" * 70,
]


@pytest.mark.parametrize("name", ["asia", "alarm", "insurance", "hailfinder", "ecoli70"])
def test_every_arc_joins_its_nodes_and_points_down(name):
    model = gaussian_network(name) if name == "ecoli70" else example_network(name)
    picture = Picture(plot(model))
    picture.assert_tidy()
    assert set(picture.named_links()) == set(model.edges)
    assert len(picture.heads) == model.size() + 2 * (name == "ecoli70")  # The legend of its signs.
    assert all(tail.y0 > head.y1 for tail, head, *_ in picture.links())
    assert min(text.get_fontsize() for text in picture.ax.texts if text.get_text() in model) > 8


@pytest.mark.parametrize("seed", range(12))
def test_cycles_two_way_links_and_lone_nodes(seed):
    graph = nx.relabel_nodes(nx.gnm_random_graph(10, 4 + 2 * seed, seed, directed=True), str)
    labels = {arc: f"lag {i}" if seed % 3 else "" for i, arc in enumerate(graph.edges)}
    if seed % 3:
        nx.set_edge_attributes(graph, {arc: [i] for i, arc in enumerate(graph.edges)}, "lags")
    picture = Picture(plot(graph))
    picture.assert_tidy()
    assert picture.named_links() == labels
    assert len(picture.boxes) == 10


def test_one_arc_points_up_if_that_breaks_every_cycle():
    arcs = [arc for arc in combinations("edcba", 2) if arc != ("e", "a")]
    picture = Picture(plot(nx.DiGraph([*arcs, ("a", "e")])))
    assert sum(tail.y0 < head.y0 for tail, head, *_ in picture.links()) == 1


def test_nodes_without_arcs_come_last():
    graph = nx.DiGraph(["bc", "cd", "xy"])
    graph.add_nodes_from("amz")
    picture = Picture(plot(graph))
    picture.assert_tidy()
    lowest = sorted(picture.boxes, key=lambda box: box.y0)[:3]
    assert {word for box in lowest for word in picture.words(box)} == set("amz")


@pytest.mark.parametrize(("n_long", "n_starts"), [(3, 3), (4, 1)])
def test_four_long_arcs_share_a_trunk(n_long, n_starts):
    graph = nx.path_graph(n_long + 2, nx.DiGraph)
    graph.add_edges_from((0, head) for head in range(2, n_long + 2))
    picture = Picture(plot(graph))
    assert set(picture.named_links()) == {(str(a), str(b)) for a, b in graph.edges}
    assert len({tuple(line[0]) for line in picture.lines[1 : n_long + 1]}) == n_starts


def test_a_two_way_link_is_two_lines():
    there, back = Picture(plot(nx.DiGraph(["ab", "ba"]))).lines
    assert abs(there[:, :1] - back[:, 0]).min() > 4


@pytest.mark.parametrize(("name", "most"), [("asia", 0), ("alarm", 10)])
def test_few_arcs_cross(name, most):
    lines = [Path(line) for line in Picture(plot(example_network(name))).lines]
    assert sum(a.intersects_path(b, filled=False) for a, b in combinations(lines, 2)) <= most


@pytest.mark.parametrize(
    "graph",
    [
        nx.DiGraph((0, i) for i in range(1, 80)),
        nx.empty_graph(80, nx.DiGraph),
        nx.DiGraph((f"cause {i}", f"effect {i}") for i in range(60)),
    ],
    ids=["star", "no arcs", "pairs"],
)
def test_wide_graphs_do_not_become_ribbons(graph):
    picture = Picture(plot(graph))
    picture.assert_tidy()
    width, height = picture.ax.figure.get_size_inches()
    assert 1 / 3 < width / height < 3


def test_long_names_are_wrapped_and_lose_nothing():
    picture = Picture(plot(nx.DiGraph(combinations(LONG, 2))))
    picture.assert_tidy()
    shown = [text for text, _ in picture.texts]
    assert {"".join(text.split()) for text in shown} == {"".join(name.split()) for name in LONG}
    assert max(len(line) for text in shown for line in text.splitlines()) < 30


@pytest.mark.parametrize(("inches", "dpi"), list(product([5, 8, 20], [50, 100])))
def test_text_fits_given_axes_also_after_a_resize(inches, dpi):
    figure, axes = plt.subplots(1, 2, figsize=(inches, inches), dpi=dpi, layout="tight")
    assert plot(nx.DiGraph(combinations(LONG, 2)), ax=axes[0]) is axes[0]
    plot(example_network("asia"), "dysp", ax=axes[1])
    assert plt.get_fignums() == [figure.number]
    for shrink in 1, 0.8:
        figure.set_size_inches(inches * shrink, inches)
        for ax in axes:
            Picture(ax).assert_tidy()
            assert all(text.get_visible() and text.get_fontsize() < 13 for text in ax.texts)


def test_granger_summary():
    rng, series = np.random.default_rng(0), np.zeros((600, 3))
    for t in range(2, len(series)):
        series[t] = rng.normal(size=3) + np.array([series[t - 1, 1], series[t - 2, 0], 0]) * 0.6
    data = pd.DataFrame(series, columns=list("xyz"))
    search = GrangerSearch(method="stepwise").fit(data)
    for drawn in search, search.summary_graph_:
        assert Picture(plot(drawn)).named_links() == {("y", "x"): "lag 1", ("x", "y"): "lag 2"}


def test_strength_and_direction():
    graph = nx.DiGraph()
    for child, strength, direction in ("b", 0.2, 1), ("c", 0.6, 0.52), ("d", 1, 0.9):
        graph.add_edge("a", child, strength=strength, direction=direction)
    picture = Picture(plot(graph))
    picture.assert_tidy()
    arcs = [arc for *_, arc in picture.links()]
    assert (np.diff([arc.get_linewidth() for arc in arcs]) > 0).all()
    assert (np.diff([sum(arc.get_edgecolor()) for arc in arcs]) < 0).all()
    ends = [
        picture.nearest_box(picture.ax.transData.transform(head.get_xy()[0]))
        for head in picture.heads
    ]
    assert [picture.words(box) for box in ends if box] == [["b"], ["d"]]
    assert {"strength 1", "0.5", "direction unsure"} <= dict(picture.texts).keys()


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.DiGraph(), "no nodes"),
        (nx.DiGraph(["aa"]), "'a' has an arc to itself"),
        (nx.DiGraph([("a", "b", {"strength": 80})]), "strength of the arc from 'a' to 'b'"),
        (nx.DiGraph([("a", "b", {"direction": np.nan})]), "direction of the arc"),
        (nx.empty_graph(2_501, nx.DiGraph), "2,501 nodes and arcs.*Draw a part"),
        (nx.DiGraph(combinations(range(71), 2)), "2,556 nodes and arcs.*Draw a part"),
        (nx.complete_graph(38, nx.DiGraph), "layers in all.*Draw a part"),
    ],
)
def test_refusals_leave_no_figure(graph, message):
    with pytest.raises(ValueError, match=message):
        plot(graph)
    assert not plt.get_fignums()


def test_text_too_small_to_draw_is_left_out_until_there_is_room():
    figure, ax = plt.subplots(figsize=(0.4, 0.4))
    Picture(plot(example_network("alarm"), ax=ax))
    assert not any(text.get_visible() for text in ax.texts)
    figure.set_size_inches(6, 6)
    Picture(ax).assert_tidy()


def test_text_below_a_pixel_is_left_out():
    figure, ax = plt.subplots(figsize=(2, 2), dpi=10)
    plot(example_network("alarm"), ax=ax)
    figure.canvas.draw()
    assert not any(text.get_visible() for text in ax.texts)
