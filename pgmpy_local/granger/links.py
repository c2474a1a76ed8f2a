"""From a test for each pair of series to the links between them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.structure import Constraints

Method = Literal["conditional", "pairwise", "stepwise"]
Map = Callable[[Callable[[int], tuple[Floats, Bools]], int], list[tuple[Floats, Bools]]]
"""Runs a job for each effect, as `map_nodes` does."""

Correction = Literal["fdr_bh", "fdr_by", "holm", "bonferroni"]


@dataclass(frozen=True, eq=False)
class Pairs:
    """Which series may drive which, and which must, as matrices by effect and cause."""

    allowed: Bools
    required: Bools

    @classmethod
    def of(cls, constraints: Constraints) -> "Pairs":
        """Read the constraints. Required pairs are allowed too."""
        allowed, required = np.zeros((2, *[len(constraints.required)] * 2), dtype=bool)
        for effect, causes in enumerate(constraints.required):
            required[effect, list(causes)] = allowed[effect, constraints.candidates(effect)] = True
        return cls(allowed | required, required)

    def among(self, series: Sequence[int]) -> "Pairs":
        """Return the pairs of some series."""
        return Pairs(self.allowed[series][:, series], self.required[series][:, series])


@dataclass(frozen=True, eq=False)
class PairTests:
    """A test for each pair.

    Attributes
    ----------
    results
        By effect and cause: the statistic, its two degrees of freedom, and the p-value.
    candidates
        By effect, cause and lag less one: the terms that a model may have if the pair is linked.
    n_rows
        The rows behind every test.
    """

    results: Floats
    candidates: Bools
    n_rows: int

    def decide(
        self, names: Sequence[Hashable], pairs: Pairs, level: float, correction: Correction | None
    ) -> tuple[pd.DataFrame, Bools]:
        """Return the table of tests, and the terms of the links and of each series' own past."""
        from statsmodels.stats.multitest import multipletests  # Slow to import.

        causes, effects = np.nonzero(pairs.allowed.T)
        statistic, df1, df2, p_values = self.results[effects, causes].T
        adjusted = p_values
        if correction and len(p_values):
            adjusted = multipletests(p_values, method=correction)[1]
        is_linked = np.eye(len(names), dtype=bool) | pairs.required
        is_linked[effects, causes] |= adjusted <= level
        labels = pd.Series(list(names))
        table = {
            "cause": labels.array[causes],
            "effect": labels.array[effects],
            "statistic": statistic,
            "df1": df1,
            "df2": df2,
            "p_value": p_values,
            "adjusted_p_value": adjusted,
            "link": is_linked[effects, causes],
            "n_rows": self.n_rows,
        }
        return pd.DataFrame(table), self.candidates & is_linked[:, :, None]
