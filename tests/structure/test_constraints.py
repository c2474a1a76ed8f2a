import copy

import pytest
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local import K2Search


@pytest.fixture
def data(asia):
    return asia[["smoke", "bronc", "lung", "dysp"]]


def edges(data, order=None, max_indegree=None, **knowledge):
    expert = ExpertKnowledge(**knowledge)
    before = copy.deepcopy(vars(expert))
    search = K2Search(order=order, expert_knowledge=expert, max_indegree=max_indegree).fit(data)
    assert vars(expert) == before
    return set(search.model_.edges)


TRUE = {("smoke", "bronc"), ("smoke", "lung"), ("bronc", "dysp"), ("lung", "dysp")}


def test_order_overrides_the_columns(data):
    assert edges(data) == edges(data.iloc[:, ::-1], order=data.columns) == TRUE


def test_required_and_forbidden_edges(data):
    found = edges(data, required_edges=[("bronc", "lung")], forbidden_edges=[("smoke", "bronc")])
    assert found == TRUE - {("smoke", "bronc")} | {("bronc", "lung")}


def test_search_space(data):
    assert edges(data, search_space=[("smoke", "lung"), ("dysp", "bronc")]) == {("smoke", "lung")}


def test_tiers_sort_the_columns(data):
    tiers = [["smoke"], ["lung", "bronc"], ["dysp"]]
    assert edges(data.iloc[:, ::-1], temporal_order=tiers) == TRUE
    swapped = data[["dysp", "bronc", "lung", "smoke"]]
    assert edges(swapped, temporal_order=[["smoke"], ["dysp"]]) == TRUE


ARC = [("smoke", "lung")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": ["smoke", "bronc", "lung", "dysp", "age"]}, "order names 'age'"),
        ({"order": ["smoke", "bronc", "lung"]}, "leaves out 'dysp'"),
        ({"order": ["smoke", "bronc", "lung", "dysp", "lung"]}, "repeats 'lung'"),
        ({"required_edges": [("age", "lung")]}, "required_edges names 'age'"),
        ({"forbidden_edges": [("lung", "age")]}, "forbidden_edges names 'age'"),
        ({"search_space": [("lung", "age")]}, "search_space names 'age'"),
        ({"temporal_order": [["age"], ["lung"]]}, "temporal_order names 'age'"),
        ({"required_edges": ARC, "forbidden_edges": ARC}, "'smoke', 'lung'.*forbidden_edges"),
        ({"required_edges": ARC, "search_space": [("lung", "dysp")]}, "'lung'.*search_space"),
        ({"required_edges": ARC, "temporal_order": [["lung"], ["smoke"]]}, "'lung'.*against"),
        ({"required_edges": [("lung", "smoke")]}, "'lung', 'smoke'.*against"),
        ({"required_edges": [("lung", "lung")]}, "'lung', 'lung'"),
        ({"required_edges": ARC, "max_indegree": 0}, "'lung' 1 parent.*max_indegree"),
        (
            {"order": ["smoke", "bronc", "lung", "dysp"], "temporal_order": [["dysp"], ["smoke"]]},
            "order puts 'smoke' before 'dysp'",
        ),
    ],
)
def test_bad_constraints_are_named(options, message, data):
    with pytest.raises(ValueError, match=message):
        edges(data, **options)


@pytest.mark.parametrize("tiers", [[["smoke"]], [["smoke", "lung"], []]])
def test_a_lone_tier_is_refused_since_it_orders_nothing(tiers, data):
    with pytest.raises(ValueError, match="temporal_order has only the tier of"):
        K2Search(expert_knowledge=ExpertKnowledge(temporal_order=tiers)).fit(data)
