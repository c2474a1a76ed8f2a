import pickle
import re
import shutil
import subprocess
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pydot
import pytest
from pgmpy.factors.discrete import TabularCPD

from pgmpy_local import DecisionGraphCPD
from pgmpy_local.graphs import from_table as diagram
from tests.examples import PAPER_TABLES, paper_cpd
from tests.graphs.test_from_table import random_leaves


def paper_graph(number):
    return DecisionGraphCPD.from_tabular(paper_cpd(number))


def binary_cpd(p, **options):
    p = np.asarray(p, dtype=float)
    parents = [f"p{axis}" for axis in range(p.ndim)]
    return DecisionGraphCPD("y", 2, [p.ravel(), 1 - p.ravel()], parents, p.shape, **options)


def configurations(cpd):
    parents = cpd.variables[1:]
    for states in product(*(cpd.state_names[parent] for parent in parents)):
        yield dict(zip(parents, states, strict=True))


def meets(configuration, conditions):
    return all(configuration[parent] in states for parent, states in conditions.items())


@pytest.mark.parametrize(("number", "n_rules"), [(2, 4), (3, 4), (4, 5)])
def test_the_papers_tables_have_four_leaves(number, n_rules):
    cpd = paper_graph(number)
    assert (cpd.n_leaves, cpd.n_parameters, len(cpd.rules())) == (4, 4, n_rules)
    leaves = [
        rule.leaf for c in configurations(cpd) for rule in cpd.rules() if meets(c, rule.conditions)
    ]
    assert pd.factorize(np.array(leaves))[0].tolist() == (
        pd.factorize(np.array(PAPER_TABLES[number]))[0].tolist()
    )


def test_rules_as_text():
    data = pd.DataFrame({"A": ["a1", "a2", "a2"], "B": ["b1", "b2", "b2"], "C": "c1"})
    assert str(paper_graph(4).rules(data)).splitlines() == [
        "P(C | A, B): 4 leaves for 6 parent configurations",
        "   c1     c2  rows  when",
        "0.100  0.900     1  A = a1",
        "0.350  0.650     0  A = a2 and B = b1",
        "0.600  0.400     2  A = a2 and B = b2",
        "                 0  or A = a3 and B = b1",
        "0.850  0.150     0  A = a3 and B = b2",
    ]


def test_rules_as_frame_with_weighted_support():
    data = pd.DataFrame({"C": "c2", "B": ["b1", "b2", "b1"], "A": ["a3", "a3", "a2"]})
    frame = paper_graph(2).rules(data, sample_weight=[1, 0.5, 4]).to_frame()
    assert list(frame) == ["leaf", "when", "P(C=c1)", "P(C=c2)", "support"]
    assert frame.set_index("when")["support"].to_dict() == {
        "A = a1": 0,
        "A = a2 and B = b1": 4,
        "A = a2 and B = b2": 0,
        "A = a3": 1.5,
    }
    assert "support" not in paper_graph(2).rules().to_frame()


def test_long_rule_lists_are_cut_only_for_display():
    rules = binary_cpd(np.linspace(0, 1, 150)).rules()
    assert "and 50 more" in repr(rules)
    assert "and 50 more" in rules._repr_html_()
    assert len(rules.to_string().splitlines()) == 2 + 150


@pytest.mark.parametrize("seed", range(25))
def test_each_configuration_meets_one_rule_with_its_distribution(seed):
    cpd = binary_cpd(random_leaves(seed) / 10)
    rules = cpd.rules()
    for configuration in configurations(cpd):
        [rule] = [rule for rule in rules if meets(configuration, rule.conditions)]
        assert list(rule.distribution.values()) == list(cpd.values[:, *configuration.values()])


@pytest.mark.parametrize("seed", range(25))
def test_independencies_are_sound_and_complete(seed):
    cpd = binary_cpd(random_leaves(seed) / 10)
    statements = cpd.independencies()
    for configuration, parent in product(configurations(cpd), cpd.variables[1:]):
        varied = cpd.values[0, *(configuration | {parent: slice(None)}).values()]
        stated = any(parent in s.parents and meets(configuration, s.context) for s in statements)
        assert stated == (len(set(varied)) == 1)


def test_independencies_have_the_widest_contexts():
    either = np.full((2, 2, 2), 0.9)
    either[0, 0, 0] = 0.1
    assert sorted(map(str, binary_cpd(either).independencies())) == [
        "y is independent of p0, p1 when p2 = 1",
        "y is independent of p0, p2 when p1 = 1",
        "y is independent of p1, p2 when p0 = 1",
    ]
    [statement] = paper_graph(2).independencies()
    assert (statement.parents, statement.context) == (("B",), {"A": ("a1", "a3")})


def test_an_idle_parent_is_never_tested():
    cpd = binary_cpd([[0.2, 0.7], [0.2, 0.7]])
    assert cpd.rules().to_frame()["when"].tolist() == ["p1 = 0", "p1 = 1"]
    assert 'label="p0"' not in cpd.to_dot()
    assert str(cpd.independencies()) == "[y is independent of p0 in every context]"


def test_a_root():
    cpd = DecisionGraphCPD("y", 2, [[0.25], [0.75]])
    [rule] = cpd.rules(pd.DataFrame({"y": [0, 1, 1]}))
    assert (rule.conditions, rule.distribution, rule.support) == ({}, {0: 0.25, 1: 0.75}, 3)
    assert (cpd.n_leaves, cpd.independencies()) == (1, [])
    assert "->" not in cpd.to_dot()


def test_dot_is_the_papers_figure_5():
    [graph] = pydot.graph_from_dot_data(paper_graph(4).to_dot())
    label = {node.get_name(): node.get_label().strip('"') for node in graph.get_nodes()}
    arcs = [
        (label[edge.get_source()], edge.get_label().strip('"'), label[edge.get_destination()][:9])
        for edge in graph.get_edges()
    ]
    assert len(label) == 3 + 4
    assert sorted(arcs) == [
        ("A", "a1", "c1: 0.100"),
        ("A", "a2", "B"),
        ("A", "a3", "B"),
        ("B", "b1", "c1: 0.350"),
        ("B", "b1", "c1: 0.600"),
        ("B", "b2", "c1: 0.600"),
        ("B", "b2", "c1: 0.850"),
    ]


AWKWARD = ['say "hi"', "<b>&amp;</b>", "C:\\New\\", "$5 {é} $6"]


def awkward_cpd():
    states = {"y": ["<i>", "no"], "p0": AWKWARD}
    return binary_cpd([0.1, 0.2, 0.3, 0.4], state_names=states)


def test_text_stays_text_in_html():
    table = ElementTree.fromstring(awkward_cpd().rules()._repr_html_())
    assert [cell.text for cell in table.iter("th")] == ["<i>", "no", "when"]
    conditions = ["".join(row[-1].itertext()) for row in table.find("tbody")]
    assert conditions == [f"p0 = {s}" for s in AWKWARD]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_text_stays_text_in_dot():
    source = awkward_cpd().to_dot().encode()
    svg = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True).stdout
    assert set(AWKWARD) <= set(ElementTree.fromstring(svg).itertext())


def test_control_characters_and_commas_are_quoted():
    cpd = binary_cpd([0.1, 0.2, 0.3], state_names={"y": [0, 1], "p0": ["a\nb", "", "c, d"]})
    assert re.findall("p0 = (.*)", str(cpd.rules())) == ["'a\\nb'", "''", "'c, d'"]


@pytest.mark.parametrize("seed", range(10))
def test_tolerance_bounds_every_change(seed):
    original = TabularCPD.get_random("y", ["a", "b"], {"y": 3, "a": 9, "b": 8}, seed=seed)
    values = original.values.copy()
    cpd = DecisionGraphCPD.from_tabular(original, tolerance=0.1)
    assert cpd.n_leaves < 50
    assert np.abs(cpd.values - values).max() <= 0.1
    np.testing.assert_allclose(cpd.values.sum(axis=0), 1)
    assert (original.values == values).all()


def test_tolerance_finds_leaves_under_noise():
    cpd = paper_cpd(4)
    noise = np.random.default_rng(0).uniform(-0.004, 0.004, size=(3, 2))
    cpd.values += [noise, -noise]
    assert DecisionGraphCPD.from_tabular(cpd).n_leaves == 6
    assert DecisionGraphCPD.from_tabular(cpd, tolerance=0.01).n_leaves == 4


def test_leaves_follow_changes_in_place():
    cpd = paper_graph(2)
    cpd.reduce([("B", "b1")])
    assert cpd.n_leaves == 3
    cpd.marginalize(["A"])
    assert cpd.n_leaves == 1


def test_reordering_parents_keeps_the_rules():
    cpd = paper_graph(2)
    cpd.reorder_parents(["B", "A"])
    assert cpd.rules()[:] == paper_graph(2).rules()[:]


def test_copies_are_equal_and_independent():
    cpd = paper_graph(3)
    assert vars(cpd).keys() == vars(paper_cpd(3)).keys()
    for twin in cpd.copy(), pickle.loads(pickle.dumps(cpd)):
        assert type(twin) is DecisionGraphCPD
        assert twin == cpd == paper_cpd(3)
        assert not np.shares_memory(twin.values, cpd.values)


def test_refusals(monkeypatch):
    with pytest.raises(ValueError, match="tolerance"):
        DecisionGraphCPD.from_tabular(paper_cpd(2), tolerance=-1)
    with pytest.raises(TypeError, match="TabularCPD"):
        DecisionGraphCPD.from_tabular(paper_cpd(2).to_factor())
    with pytest.raises(ValueError, match="'A' holds 'a9'"):
        paper_graph(2).rules(pd.DataFrame({"A": ["a9"], "B": "b1", "C": "c1"}))
    monkeypatch.setattr(diagram, "MAX_PATHS", 4)
    with pytest.raises(ValueError, match=r"Node 'C' is too large.*5 paths"):
        paper_graph(4).rules()
