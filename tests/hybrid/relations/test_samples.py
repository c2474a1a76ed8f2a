"""From a table, through the learner, to samples and to the likelihood of new rows."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local import HybridNetwork, HybridSearch, log_likelihood, sample
from tests.hybrid.relations.tables import buildings, dummies, sales, stages


def shares(rng):
    return pd.DataFrame(100 * rng.dirichlet([0.5, 1, 1, 2], 500), columns=list("abcd"))


def bodies(rng):
    m = rng.normal(1.7, 0.1, 400).round(2)
    kg = (rng.lognormal(3.2, 0.15, 400) * m**2).round(1)
    return pd.DataFrame({"bmi": (kg / m**2).round(1), "kg": kg, "m": m})


def stays(rng):
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 400), "D")
    end = start + pd.to_timedelta(rng.geometric(0.2, 400), "D")
    return pd.DataFrame({"start": start, "end": end})


def n_set(rows):
    return rows.T.groupby(lambda name: name[0]).sum()


LAWS = {
    "sum": (buildings, lambda rows: rows.closed == rows.built + rows.life),
    "product": (sales, lambda rows: np.isclose(rows.total, rows.price * rows.quantity)),
    "ratio": (bodies, lambda rows: abs(rows.bmi - rows.kg / rows.m**2) < 0.050001),
    "shares": (shares, lambda rows: np.isclose(rows.sum(axis=1), 100) & (rows.min(axis=1) >= 0)),
    "chain": (stages, lambda rows: np.diff(rows[["first", "second", "third"]]) >= 0),
    "dates": (stays, lambda rows: rows.start < rows.end),
    "exactly one": (lambda rng: dummies(rng, [3, 20]), lambda rows: n_set(rows) == 1),
    "at most one": (lambda rng: dummies(rng, [4, 12], 600, True), lambda rows: n_set(rows) <= 1),
}


def learned(table, **options):
    return HybridSearch(show_progress=False, **options).fit(table).model_


@pytest.mark.parametrize("law", LAWS)
def test_samples_keep_a_law_and_new_rows_are_possible(law):
    make, is_kept = LAWS[law]
    rng = np.random.default_rng(0)
    model = learned(make(rng))
    assert np.all(is_kept(sample(model, 5000, random_state=0)))
    assert np.isfinite(log_likelihood(model, make(rng))).all()


def test_ties_are_a_spike_at_the_bound():
    rng = np.random.default_rng(0)
    built = rng.integers(1900, 2010, 2000)
    remodelled = np.where(rng.random(2000) < 0.55, built, rng.integers(built, 2011))
    model = learned(pd.DataFrame({"built": built, "remodelled": remodelled}))
    rows = sample(model, 10_000, random_state=0)
    assert (rows.built <= rows.remodelled).all()
    assert (rows.built == rows.remodelled).mean() == pytest.approx(
        (built == remodelled).mean(), abs=0.05
    )


def test_a_difference_stays_in_its_range():
    knowledge = ExpertKnowledge(temporal_order=[["built", "closed"], ["life"]])
    model = learned(buildings(np.random.default_rng(0)), expert_knowledge=knowledge)
    rows = sample(model, 5000, random_state=0)
    assert set(model.get_parents("life")) == {"built", "closed"}
    assert (rows.life == rows.closed - rows.built).all()
    assert rows.life.min() >= 0


def test_a_given_graph_has_the_formula_that_its_arcs_allow():
    arcs = [("closed", "built"), ("life", "built")]
    model = HybridNetwork(arcs).fit(buildings(np.random.default_rng(0)))
    rows = sample(model, 1000, random_state=0)
    assert set(model.edges) == set(arcs)
    assert (rows.built == rows.closed - rows.life).all()
