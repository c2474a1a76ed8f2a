"""The default learner, from a real table to printed rules and a pgmpy query."""

import pytest
from pgmpy.inference import VariableElimination

from pgmpy_local import DecisionGraphSearch
from tests.examples import public_table


def test_from_the_census_to_rules_and_a_query():
    people = public_table("adult").drop(columns="fnlwgt")
    bins = dict.fromkeys(["age", "hours", "capital_gain", "capital_loss"], 5)
    model = DecisionGraphSearch(bins=bins).fit(people).model_

    rules = model.get_cpds("income").rules(people)
    assert str(rules).startswith("P(income")
    assert sum(rule.support for rule in rules) == len(people)
    inference = VariableElimination(model)
    for education in "HS-grad", "Masters":
        posterior = inference.query(["income"], {"education": education})
        observed = (people.loc[people["education"] == education, "income"] == ">50K").mean()
        assert posterior.get_value(income=">50K") == pytest.approx(observed, abs=0.03)
