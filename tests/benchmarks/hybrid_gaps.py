"""Filling the gaps of mixed tables: `HybridSearch` and `impute`, beside chained extra trees.

uv run python -m tests.benchmarks.hybrid_gaps [table ...]

A fifth of the cells are blanked at random. The error is the root mean square over the filled cells
of the numeric columns, each in its standard deviations. The peer takes minutes on a large table.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from pgmpy_local import HybridSearch, impute
from tests.benchmarks.mixed_tables import TARGETS, complete_rows
from tests.benchmarks.timing import timed
from tests.examples import blank

SHARE_MISSING = 0.2
FEWEST_VALUES = 11  # A column with fewer is filled with a state, and not with a mean.


class ForgetfulTrees(ExtraTreesRegressor):
    """Predicts once. The imputer keeps every forest, which would take many gigabytes."""

    def predict(self, X):
        predicted = super().predict(X)
        del self.estimators_
        return predicted


def by_network(holed):
    return impute(HybridSearch(show_progress=False).fit(holed).model_, holed)


def by_trees(holed):
    """Fill the gaps at scikit-learn's defaults. Text is coded by its sorted labels."""
    coded = holed.copy()
    for name in holed.select_dtypes(exclude="number"):
        coded[name] = pd.Series(pd.factorize(holed[name], sort=True)[0]).replace(-1, np.nan)
    imputer = IterativeImputer(ForgetfulTrees(random_state=0), random_state=0)
    return pd.DataFrame(imputer.fit_transform(coded), columns=holed.columns)


def error(filled, holed, full):
    numbers = full.select_dtypes("number")
    names = numbers.columns[numbers.nunique() >= FEWEST_VALUES]
    squares = ((filled[names] - full[names]) / full[names].std()) ** 2
    return np.sqrt(squares.to_numpy(float)[holed[names].isna()].mean())


def main(names):
    print("| Table | Error | Error, trees | Time | Time, trees | Ratio |\n" + "|---" * 6 + "|")
    errors = []
    for name in names:
        full = complete_rows(name)
        holed = blank(full, SHARE_MISSING, 0)
        by_network(holed)  # Load the kernels.
        ours, our_time = timed(by_network, holed)
        theirs, their_time = timed(by_trees, holed)
        errors.append([error(filled, holed, full) for filled in (ours, theirs)])
        print(
            f"| {name} | {errors[-1][0]:.3f} | {errors[-1][1]:.3f} | {our_time:.1f} s "
            f"| {their_time:.0f} s | {their_time / our_time:.0f} |",
            flush=True,
        )
    print("| Mean | {:.3f} | {:.3f} | | | |".format(*np.mean(errors, axis=0)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:] or TARGETS)
