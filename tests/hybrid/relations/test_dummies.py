import numpy as np
import pandas as pd
import pytest

from tests.hybrid.relations.tables import Found, dummies, with_gaps


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def at_most_one(found):
    """The bounds that each dummy should have: 1, less the earlier ones of its group."""
    order = [name for name in found.order() if name not in found.formulas]
    bounds = [
        (name, "<=", 1, {other: -1 for other in order[:place] if other[0] == name[0]})
        for place, name in enumerate(order)
    ]
    return [bound for bound in bounds if bound[3]]


def test_exactly_one_of_each_group_is_set(rng):
    table = dummies(rng, [2, 3, 20, 30])
    found = Found(table)
    assert sorted(child[0] for child in found.formulas) == list("abcd")
    for child, formula in found.formulas.items():
        others = [name for name in table if name[0] == child[0] and name != child]
        assert formula == (1, dict.fromkeys(others, -1))
    assert found.bounds() == at_most_one(found)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_at_most_one_is_set_if_the_first_was_dropped(rng, gaps):
    found = Found(with_gaps(dummies(rng, [3, 20, 30], 2000, drop_first=True), rng, gaps))
    assert not found.formulas
    assert found.bounds() == at_most_one(found)


def test_a_level_with_one_row_in_many_belongs_to_its_group(rng):
    levels = rng.integers(4, size=50_000)
    levels[rng.integers(50_000)] = 4
    [(_, factors)] = Found(pd.get_dummies(levels)).formulas.values()
    assert 4 in factors


def test_a_table_of_frequencies():
    table = pd.get_dummies(np.arange(8), prefix="a")
    assert len(Found(table, np.full(8, 50.0)).formulas) == 1


def test_one_row_with_two_set_parts_those_two(rng):
    table = dummies(rng, [4], 20_000, drop_first=True)
    table.loc[12_345] = [True, True, False]
    first, second, _ = table
    assert not any(
        child == second and first in terms for child, _, _, terms in Found(table).bounds()
    )
