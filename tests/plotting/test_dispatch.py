import io
import pickle
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import networkx as nx
import pandas as pd
import pytest
from pgmpy.base import DAG
from pgmpy.models import DiscreteBayesianNetwork
from sklearn.exceptions import NotFittedError

from pgmpy_local import K2Search, PossibilisticFactor, PossibilisticSearch, plot
from tests.examples import example_network, gaussian_network, paper_cpd
from tests.plotting.pictures import Picture
from tests.test_package import run


@pytest.mark.parametrize(("learner", "symbol"), [(K2Search, "P"), (PossibilisticSearch, "Poss")])
def test_learners_and_their_models(asia, learner, symbol):
    search = learner().fit(asia.set_axis(range(8), axis=1))
    arcs = {(str(parent), str(child)) for parent, child in search.causal_graph_.edges}
    for drawn in search, search.model_:
        assert set(Picture(plot(drawn)).named_links()) == arcs
        assert plot(drawn, 0).texts[-1].get_text() == f"{symbol}(0)"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ([K2Search()], NotFittedError, "not fitted"),
        (["asia"], TypeError, "not str"),
        ([nx.Graph(["ab"])], TypeError, "directed network"),
        ([DAG([("a", "b")]), "c"], ValueError, "no node 'c'"),
        ([DAG([("a", "b")]), "b"], ValueError, "'b' has no table"),
        ([gaussian_network("ecoli70"), "aceB"], ValueError, "'aceB' has no table"),
        ([paper_cpd(2), "A"], ValueError, "of 'C', not of 'A'"),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        plot(*arguments)


ROWS = pd.DataFrame({"A": ["a1"], "B": ["b1"], "C": ["c1"]})


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (DAG([("A", "C")]), {"data": ROWS}, ValueError, "Name the node"),
        (paper_cpd(2), {"node": ROWS}, TypeError, "as data="),
        (paper_cpd(2), {"sample_weight": [1]}, ValueError, "pass data="),
        (paper_cpd(2), {"missing_values": ["?"]}, ValueError, "pass data="),
        (paper_cpd(2), {"data": ROWS[["A", "C"]]}, ValueError, "'B'"),
        (paper_cpd(2), {"data": ROWS.assign(A="a9")}, ValueError, "'a9'"),
        (PossibilisticFactor("C", 2, [[1], [1]]), {"data": ROWS}, ValueError, "imprecise row"),
    ],
)
def test_data_that_makes_no_sense(model, options, error, message):
    with pytest.raises(error, match=message):
        plot(model, **options)
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_saving_changes_no_settings(kind, start):
    settings, file = mpl.rcParams.copy(), io.BytesIO()
    plot(example_network("asia"), "either").figure.savefig(file, format=kind, bbox_inches="tight")
    assert file.getvalue().startswith(start)
    assert mpl.rcParams == settings


def test_figures_pickle():
    Picture(pickle.loads(pickle.dumps(plot(paper_cpd(4))))).assert_tidy()


@pytest.mark.parametrize("package", ["matplotlib", "pygraphviz"])
def test_without_the_extra(monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=r"pgmpy-local\[plot\]"):
        plot(paper_cpd(2))


def test_lazy_import_and_any_hash_seed():
    code = """
import hashlib, sys
import networkx as nx
from pgmpy_local import plot
assert not {"matplotlib", "pygraphviz"} & sys.modules.keys()
arcs = {(f"v{a}", f"v{b}") for a, b in nx.gnm_random_graph(14, 20, 0, directed=True).edges}
canvas = plot(nx.DiGraph(arcs)).figure.canvas
canvas.draw()
print(hashlib.sha256(canvas.buffer_rgba()).hexdigest())
"""
    assert len({run(code, PYTHONHASHSEED=seed, MPLBACKEND="agg") for seed in "12"}) == 1


def test_a_node_is_drawn_before_the_rest_of_its_network_is_finished():
    model = DiscreteBayesianNetwork([("A", "C"), ("B", "C")])
    model.add_cpds(paper_cpd(2))
    in_network, alone = (Picture(ax).texts for ax in (plot(model, "C"), plot(paper_cpd(2))))
    assert [text for text, _ in in_network] == [text for text, _ in alone]
