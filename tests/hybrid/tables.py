"""Tables whose true laws are known, and short ways to fit and ask."""

import numpy as np
import pandas as pd
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local import HybridSearch, sample


def fit(rows, sample_weight=None, **options):
    return HybridSearch(**options).fit(rows, sample_weight=sample_weight).model_


def fit_in_order(rows, **options):
    tiers = ExpertKnowledge(temporal_order=[[column] for column in rows])
    return fit(rows, expert_knowledge=tiers, **options)


def draw(model, evidence=None):
    return sample(model, 20_000, evidence, random_state=0)


def effect(model, cause, outcome):
    """Return what setting the cause from 0 to 1 adds to the outcome's mean."""
    low, high = model.do(cause).predict(pd.DataFrame({cause: [0, 1]}))[outcome]
    return high - low


def insurance(seed=0, n_rows=1_500):
    """Charges follow one line for smokers, and another for the rest. The region does not matter."""
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 65, n_rows)
    bmi = rng.normal(30, 5, n_rows).round(1)
    smokes = rng.random(n_rows) < 0.2
    charges = np.where(smokes, 2_100 + 1_400 * bmi, 3_000) + 260 * age
    charges += np.where(smokes, 3_000, 1_000) * rng.normal(size=n_rows)
    columns = {
        "age": age,
        "bmi": bmi,
        "smoker": np.where(smokes, "yes", "no"),
        "region": rng.choice(list("NESW"), n_rows),
        "charges": charges.round(2),
    }
    return pd.DataFrame(columns)
