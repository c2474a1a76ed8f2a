"""How many rules real tables get, and what fewer cost.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.rules
"""

import numpy as np

from pgmpy_local import DecisionGraphSearch
from tests.examples import public_table

IDENTIFIERS = {"adult": ["fnlwgt"], "telco": ["customerID"], "bfi": []}
OPTIONS = {"Default": {}, "`bins=5`": {"bins": 5}, "`max_leaves=12`": {"max_leaves": 12}}


def table(name):
    """Return the complete rows, with text as categories."""
    rows = public_table(name, na_values=" ").drop(columns=IDENTIFIERS[name]).dropna()
    return rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))


def measure(rows, seed, options):
    """Return the rules of all nodes, those of the longest, and the loss on a held-out quarter."""
    rows = rows.sample(frac=1, random_state=seed)
    train, test = rows[len(rows) // 4 :], rows[: len(rows) // 4]
    search = DecisionGraphSearch(show_progress=False, **options).fit(train)
    n_rules = [len(cpd.rules()) for cpd in search.model_.cpds]
    return sum(n_rules), max(n_rules), -search.score(test)


if __name__ == "__main__":
    print(
        "| Data | Options | Rules | Most rules of one node | Held-out loss |\n" + "|---" * 5 + "|"
    )
    for name in IDENTIFIERS:
        rows = table(name)
        for label, options in OPTIONS.items():
            total, most, loss = np.mean([measure(rows, seed, options) for seed in range(5)], axis=0)
            print(f"| {name} | {label} | {total:.0f} | {most:.0f} | {loss:.3f} |", flush=True)
