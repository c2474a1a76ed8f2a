"""Amounts whose being zero has other causes than their size."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local import predict_proba
from tests.hybrid.tables import fit

N_ROWS = 4_000


def spending(seed):
    """Members buy more often, but no more at a time. So 0.9 / (0.9 + 0.3) of buyers are members."""
    rng = np.random.default_rng(seed)
    member = rng.random(N_ROWS) < 0.5
    buys = rng.random(N_ROWS) < np.where(member, 0.9, 0.3)
    return pd.DataFrame({"member": member, "amount": buys * rng.lognormal(3, 1, N_ROWS).round(2)})


def chances_of_member(model, amounts):
    return predict_proba(model, pd.DataFrame({"amount": amounts}), "member")[True]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sign", [1, -1])
def test_a_large_amount_says_no_more_than_any_other(seed, sign):
    rows = spending(seed)
    model = fit(rows.assign(amount=sign * rows["amount"]))
    found = chances_of_member(model, sign * np.array([0, 20, 300, 1_000.0]))
    np.testing.assert_allclose(found, [0.125, 0.75, 0.75, 0.75], atol=0.04)


def test_a_hurdle_is_found_among_gaps():
    rows = spending(3)
    model = fit(rows.mask(np.random.default_rng(4).random(rows.shape) < 0.2))
    np.testing.assert_allclose(chances_of_member(model, [20.0, 300.0]), 0.75, atol=0.04)


@pytest.mark.parametrize(
    "knowledge",
    [{"temporal_order": [["member"], ["amount"]]}, {"required_edges": [("member", "amount")]}],
)
def test_a_known_direction_stays_and_a_flag_mends_it(knowledge):
    rows = spending(0)
    options = {"expert_knowledge": ExpertKnowledge(**knowledge)}
    assert list(fit(rows, **options).edges) == [("member", "amount")]
    flagged = fit(rows.assign(buys=rows["amount"] > 0), **options)
    np.testing.assert_allclose(chances_of_member(flagged, [20.0, 100.0]), 0.75, atol=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_an_amount_that_is_merely_clipped_keeps_its_parent(seed):
    rng = np.random.default_rng(seed)
    member = rng.random(N_ROWS) < 0.5
    amount = np.maximum(20 * (member + rng.normal(size=N_ROWS)), 0).round(2)
    assert list(fit(pd.DataFrame({"member": member, "amount": amount})).edges) == [
        ("member", "amount")
    ]
