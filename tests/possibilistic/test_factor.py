import numpy as np
import pandas as pd
import pytest
from pygraphviz import AGraph

from pgmpy_local import DecisionGraphCPD, PossibilisticFactor
from tests.examples import PAPER_TABLES, paper_cpd


def paper_factor(number):
    cpd = paper_cpd(number)
    return PossibilisticFactor("C", 2, cpd.get_values(), ["A", "B"], [3, 2], cpd.state_names)


@pytest.mark.parametrize("number", PAPER_TABLES)
def test_reads_as_the_cpd_with_the_same_columns(number):
    factor, cpd = paper_factor(number), DecisionGraphCPD.from_tabular(paper_cpd(number))
    assert (factor.n_leaves, factor.n_parameters) == (4, 8)
    assert list(factor.rules()) == list(cpd.rules())
    assert factor.to_dot().replace("Poss(C, ", "P(C | ") == cpd.to_dot()
    assert sum(node.attr["shape"] == "box" for node in AGraph(string=factor.to_dot())) == 4
    assert list(factor.rules().to_frame())[2:] == ["Poss(C=c1)", "Poss(C=c2)"]


def test_small_degrees_stay_apart_in_print():
    factor = PossibilisticFactor("y", 1, [[6 / 5000, 7 / 5000, 0]], ["x"], [3])
    assert [line.split()[0] for line in str(factor.rules()).splitlines()[2:]] == [
        "0.00120",
        "0.00140",
        "0",
    ]


def test_support_counts_the_rows_that_may_meet_a_rule():
    data = pd.DataFrame({"A": ["a1", ["a1", "a2"], "?"], "B": ["b1", None, "b2"], "C": "c1"})
    rules = paper_factor(2).rules(data, sample_weight=[1, 10, 100], missing_values=["?"])
    assert {tuple(rule.conditions.values()): rule.support for rule in rules} == {
        (("a1",),): 111,
        (("a2",), ("b1",)): 10,
        (("a2",), ("b2",)): 110,
        (("a3",),): 100,
    }


def test_rules_are_selected_by_support():
    data = pd.DataFrame({"A": ["a1", ["a1", "a3"], "a1"], "B": "b1", "C": "c1"})
    rules = paper_factor(2).rules(data, top=1)
    assert [(rule.conditions, rule.support) for rule in rules] == [({"A": ("a1",)}, 3)]
    assert str(rules).endswith("Left out: 3 rules with 1 row.")
    assert len(paper_factor(2).rules(data, min_support=1)) == 2
    with pytest.raises(ValueError, match="needs data"):
        paper_factor(2).rules(top=1)


def test_owns_its_values():
    values = np.ones((2, 1))
    factor = PossibilisticFactor("y", 2, values)
    values[0] = 0
    assert factor.values.tolist() == [1, 1]
    assert repr(factor) == "<PossibilisticFactor representing Poss(y:2)>"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((2, [[1], [1.5]]), "from 0 to 1"),
        ((2, [[1], [-0.1]]), "from 0 to 1"),
        ((2, [[1], [np.nan]]), "from 0 to 1"),
        ((2, [[1, 1]]), r"shape \(2, 1\)"),
        ((1, [[1, 1]], ["x"]), "number of states of each"),
        ((1, [[1, 1]], ["y"], [2]), "each of its variables once"),
        ((2, [[1], [1]], None, None, {"y": ["a"]}), "2 states of 'y'"),
        ((2, [[1], [1]], None, None, {"y": ["a", "a"]}), "each state once"),
    ],
)
def test_refuses_what_is_no_table_of_degrees(arguments, message):
    with pytest.raises(ValueError, match=message):
        PossibilisticFactor("y", *arguments)
