"""Names stay text in plots, HTML and DOT."""

from itertools import pairwise
from xml.etree import ElementTree

import matplotlib as mpl
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pygraphviz import AGraph

from pgmpy_local import DecisionGraphCPD, plot
from tests.plotting.pictures import Picture, svg_texts

AWKWARD = ['say "hi"', "it's", "<b>&amp;", "$x^2$", r"$\nope$", r"\$5", "C:\\N\\", "_under", "5%"]


def cpd_with(child, parent, states):
    names = {child: states, parent: states}
    return DecisionGraphCPD(child, len(states), np.eye(len(states)), [parent], [len(states)], names)


@pytest.mark.parametrize("style", [{}, {"text.usetex": True, "font.family": "monospace"}])
def test_plots(style):
    with mpl.rc_context(style):
        network = plot(nx.DiGraph(pairwise(AWKWARD)))
        diagram = plot(cpd_with("$y$", r"$\p$", AWKWARD))
        for ax in network, diagram:
            assert set(AWKWARD) <= svg_texts(ax)
            Picture(ax).assert_tidy()
        assert any(text.startswith(r"P($y$ | $\p$)") for text in svg_texts(diagram))


def test_labels_of_any_type():
    labels = [0, True, (1, "a"), pd.Interval(0, 2.5), 2, "2", "a, b", "", "a\nb"]
    shown = {"0", "True", "(1, 'a')", "(0, 2.5]", "2", "'2'", "a, b", "''", r"'a\nb'"}
    assert svg_texts(plot(nx.DiGraph(pairwise(labels)))) == shown
    assert svg_texts(plot(cpd_with(0, (1, 2), labels))) >= shown


def test_equal_looking_states_differ_in_rules_and_dot():
    cpd = cpd_with("y", "x", [1, "1"])
    assert cpd.rules().to_frame()["when"].tolist() == ["x = 1", "x = '1'"]
    assert str(cpd.rules()).splitlines()[1].split() == ["1", "'1'", "when"]
    assert "label=\"x = '1'\"" in cpd.to_dot()


def test_html():
    table = ElementTree.fromstring(cpd_with("<y>", "$x$", AWKWARD).rules()._repr_html_())
    caption, header, body = table
    assert "".join(caption.itertext()).startswith("P(<y> | $x$)")
    assert ["".join(cell.itertext()) for cell in header[0]] == [*AWKWARD, "when"]
    assert ["".join(row[-1].itertext()) for row in body] == [f"$x$ = {s}" for s in AWKWARD]
    # MathJax looks for formulas within runs of text.
    assert all(run in "$\\" or not set(run) & set("$\\") for run in table.itertext())


def test_dot():
    source = cpd_with('"y"\\', "<x>\\G", AWKWARD).to_dot()
    svg = AGraph(string=source).draw(format="svg", prog="dot")
    shown = set(ElementTree.fromstring(svg).itertext())
    for state in AWKWARD:
        assert {"<x>\\G", f"<x>\\G = {state}", f"{state}: 1.000"} <= shown
    assert any(text.startswith('P("y"\\ | <x>\\G)') for text in shown)


def test_the_layout_never_sees_a_name(monkeypatch):
    sources, layout = [], AGraph.layout

    def spy(graph, prog):
        sources.append(graph.to_string())
        layout(graph, prog)

    monkeypatch.setattr(AGraph, "layout", spy)
    plot(nx.DiGraph([("secret", "secret too")]))
    plot(cpd_with("secret", "secret too", ["secret 1", "secret 2"]))
    assert sources
    assert not any("secret" in source for source in sources)
