import pickle
import re
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from pygraphviz import AGraph

from pgmpy_local import DecisionGraphCPD, load, save
from tests.examples import PAPER_TABLES, paper_cpd
from tests.graphs.test_diagram import merged_tree, noise, random_leaves
from tests.graphs.trees import merge_leaves, random_tree


def paper_graph(number):
    return DecisionGraphCPD.from_tabular(paper_cpd(number))


def binary_cpd(p, **options):
    p = np.asarray(p, dtype=float)
    parents = [f"p{axis}" for axis in range(p.ndim)]
    return DecisionGraphCPD("y", 2, [p.ravel(), 1 - p.ravel()], parents, p.shape, **options)


def leaf_cpd(leaves):
    return binary_cpd((leaves + 1) / (leaves.max() + 2))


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


TRIPS = pd.DataFrame(
    {"A": ["a1", "a2", "a2", "a3", "a3"], "B": ["b1", "b1", "b2", "b1", "b2"], "C": "c1"}
)
WEIGHTS = [2, 1, 40, 30, 0.5]


def test_the_top_rules_each_show_their_distribution():
    rules = paper_graph(4).rules(TRIPS, top=3, sample_weight=WEIGHTS)
    assert str(rules).splitlines()[1:] == [
        "   c1     c2  rows  when",
        "0.600  0.400    40  A = a2 and B = b2",
        "0.600  0.400    30  A = a3 and B = b1",
        "0.100  0.900     2  A = a1",
        "Left out: 2 rules with 1.5 rows.",
    ]
    assert "Left out: 2 rules with 1.5 rows." in rules._repr_html_()
    assert rules.to_frame()["leaf"].tolist() == [2, 2, 0]


@pytest.mark.parametrize(
    ("options", "supports"),
    [
        ({"min_support": 2}, [2, 40, 30]),
        ({"min_support": 0}, WEIGHTS),
        ({"top": np.int64(9)}, [40, 30, 2, 1, 0.5]),
        ({"top": 4, "min_support": 1.5}, [40, 30, 2]),
        ({"top": 1, "min_support": 1.5}, [40]),
    ],
)
def test_selecting_rules(options, supports):
    rules = paper_graph(4).rules(TRIPS, sample_weight=WEIGHTS, **options)
    assert [rule.support for rule in rules] == supports
    assert ("Left out" in str(rules)) == (len(supports) < 5)


def test_a_selection_may_be_empty():
    rules = paper_graph(4).rules(TRIPS, min_support=2)
    assert str(rules).splitlines()[1:] == ["c1  c2  rows  when", "Left out: 5 rules with 5 rows."]
    assert len(ElementTree.fromstring(rules._repr_html_()).find("tbody")) == 0
    pd.testing.assert_frame_equal(rules.to_frame(), paper_graph(4).rules(TRIPS).to_frame()[:0])


@pytest.mark.parametrize(
    ("option", "values"),
    [("top", [0, -1, 2.5, True, "3"]), ("min_support", [-1, np.nan, True, "3"])],
)
def test_a_selection_needs_data_and_a_sensible_value(option, values):
    with pytest.raises(ValueError, match=f"{option} .* needs data"):
        paper_graph(4).rules(**{option: 1})
    for value in values:
        with pytest.raises(ValueError, match=f"{option} must be"):
            paper_graph(4).rules(TRIPS, **{option: value})


TREES = [((2,) * 12, ()), ((2, 3, 4, 5, 6), (2, 4)), ((12, 10, 8), (0, 1, 2)), ((200, 40, 3), (1,))]


@pytest.mark.parametrize(("shape", "ordered"), TREES)
@pytest.mark.parametrize("n_leaves", [2, 9, 70])
def test_a_tree_has_one_rule_for_each_leaf(shape, ordered, n_leaves):
    for seed in range(5):
        leaves = random_tree(shape, n_leaves, seed, ordered=ordered)
        assert len(leaf_cpd(leaves).rules()) == len(leaf_cpd(leaves.T).rules()) == n_leaves


@pytest.mark.parametrize(("shape", "ordered"), TREES)
def test_merging_leaves_adds_no_rules(shape, ordered):
    for seed, n_left in product(range(5), [8, 18]):
        leaves = merge_leaves(random_tree(shape, 24, seed, ordered=ordered), n_left, seed)
        assert len(leaf_cpd(leaves).rules()) <= 24


def test_a_saved_tree_keeps_its_rules(tmp_path):
    cpd = leaf_cpd(random_tree((9, 4, 5), 20, seed=0, ordered=(0,)))
    model = DiscreteBayesianNetwork([(parent, "y") for parent in cpd.variables[1:]])
    model.add_cpds(cpd)
    save(model, tmp_path / "tree.json")
    rules = load(tmp_path / "tree.json").get_cpds("y").rules()
    assert len(rules) == 20
    assert rules[:] == cpd.rules()[:]


@pytest.mark.parametrize("draw", [random_leaves, noise, merged_tree])
@pytest.mark.parametrize("seed", range(15))
def test_each_configuration_meets_one_rule_with_its_distribution(draw, seed):
    cpd = leaf_cpd(draw(seed))
    rules = cpd.rules()
    for configuration in configurations(cpd):
        [rule] = [rule for rule in rules if meets(configuration, rule.conditions)]
        assert list(rule.distribution.values()) == list(cpd.values[:, *configuration.values()])


@pytest.mark.parametrize("draw", [random_leaves, noise, merged_tree])
@pytest.mark.parametrize("seed", range(15))
def test_independencies_are_sound_and_complete(draw, seed):
    cpd = leaf_cpd(draw(seed))
    statements = cpd.independencies()
    for configuration, parent in product(configurations(cpd), cpd.variables[1:]):
        varied = cpd.values[0, *(configuration | {parent: slice(None)}).values()]
        stated = any(parent in s.parents and meets(configuration, s.context) for s in statements)
        assert stated == (len(set(varied)) == 1)


@pytest.mark.parametrize("draw", [random_leaves, noise, merged_tree])
@pytest.mark.parametrize("seed", range(15))
def test_no_context_can_take_another_state(draw, seed):
    leaves = draw(seed)
    cpd = leaf_cpd(leaves)
    states = {parent: cpd.state_names[parent] for parent in cpd.variables[1:]}
    for statement in cpd.independencies():
        for parent, other in product(statement.parents, statement.context):
            for state in set(states[other]) - set(statement.context[other]):
                added = leaves[np.ix_(*(states | statement.context | {other: [state]}).values())]
                assert np.ptp(added, axis=list(states).index(parent)).any()


def test_a_threshold_reads_as_a_comparison_everywhere():
    p = np.where(np.arange(17, 91)[:, None] <= 30, [0.1, 0.2], 0.3)
    cpd = binary_cpd(p, state_names={"y": [0, 1], "p0": list(range(17, 91)), "p1": ["a", "b"]})
    assert cpd.rules().to_frame()["when"].tolist() == [
        "p0 <= 30 and p1 = a",
        "p0 <= 30 and p1 = b",
        "p0 >= 31",
    ]
    assert str(cpd.independencies()) == "[y is independent of p1 when p0 >= 31]"
    assert 'label="p0 <= 30"' in cpd.to_dot()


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
    graph = AGraph(string=paper_graph(4).to_dot())
    arcs = [
        (edge[0].attr["label"], edge.attr["label"], edge[1].attr["label"][:9])
        for edge in graph.edges()
    ]
    assert len(graph) == 3 + 4
    assert sorted(arcs) == [
        ("A", "A = a1", "c1: 0.100"),
        ("A", "A = a2", "B"),
        ("A", "A = a3", "B"),
        ("B", "B = b1", "c1: 0.350"),
        ("B", "B = b1", "c1: 0.600"),
        ("B", "B = b2", "c1: 0.600"),
        ("B", "B = b2", "c1: 0.850"),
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


def test_text_stays_text_in_dot():
    svg = AGraph(string=awkward_cpd().to_dot()).draw(format="svg", prog="dot")
    assert {f"p0 = {s}" for s in AWKWARD} <= set(ElementTree.fromstring(svg).itertext())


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


def test_refusals():
    with pytest.raises(ValueError, match="tolerance"):
        DecisionGraphCPD.from_tabular(paper_cpd(2), tolerance=-1)
    with pytest.raises(TypeError, match="TabularCPD"):
        DecisionGraphCPD.from_tabular(paper_cpd(2).to_factor())
    with pytest.raises(ValueError, match="'A' holds 'a9'"):
        paper_graph(2).rules(pd.DataFrame({"A": ["a9"], "B": "b1", "C": "c1"}))
    with pytest.raises(ValueError, match=r"Node 'y' is too large.*200,000 paths"):
        leaf_cpd(np.arange(2**18).reshape(512, 512)).rules()
    # The first parent is idle where the others' sum is a multiple of 11. No two such cells join.
    matters = np.indices((11,) * 5).sum(axis=0) % 11 > 0
    with pytest.raises(ValueError, match=r"Node 'y' is too large.*contexts.*limit of 10,000\."):
        leaf_cpd(np.stack([0 * matters, matters])).independencies()
