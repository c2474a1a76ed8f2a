"""The tests that an arc must pass: the partial F test, and a second one where that is too bold.

The F test rejects far too often when states are rare or both residuals are skewed. It also takes an
interaction among the parents for the effect of any candidate that reflects it. So between nominal
variables a G test must confirm it, and between others a test of ranks.
"""

import math
from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Counter
from pgmpy_local.local.scoring import without
from pgmpy_local.regression.coverage import Coverage
from pgmpy_local.regression.g_test import GTest, g_test
from pgmpy_local.regression.gaps import NormalEM
from pgmpy_local.regression.gram import FTests, Gram
from pgmpy_local.regression.orientation import Directions
from pgmpy_local.regression.rank_test import looks_normal, rank_p_value

_F_COLUMNS = ["statistic", "df1", "df2", "p_value", "adjusted_r2_gain"]
_G_COLUMNS = ["g_statistic", "g_df", "g_p_value"]


class ArcTests:
    """A `Tester` by the regressions of a Gram matrix, and if it `confirms`, by the rows."""

    def __init__(self, em: NormalEM, gram: Gram, *, confirms: bool) -> None:
        self._em, self._data, self.gram, self._confirms = em, em.design.data, gram, confirms
        self._is_nominal = self._data.schema.n_states > 0
        self._coverage = Coverage(em) if em.has_gaps else None
        self._confirmation = cache(self._confirm)
        self._looks_normal = cache(partial(looks_normal, em.design))

    def __call__(
        self, child: int, parents: Parents, candidates: Ints, level: float
    ) -> tuple[Floats, Floats]:
        """Return each candidate's gain in adjusted R², and the greater of its p-values."""
        *_, p_values, gains = self._f_tests(child, parents, candidates)
        significant = np.flatnonzero((p_values <= level) & self._confirms)
        for i in significant[(-gains[significant]).argsort(kind="stable")]:
            *_, p_value = self._confirmation(child, frozenset(parents), candidates.item(i))
            if p_value > p_values[i]:
                p_values[i] = p_value
            if p_values[i] <= level:
                break
        return gains, p_values

    def report(
        self, parents: Sequence[Parents], directions: Directions | None, children: list[int]
    ) -> pd.DataFrame:
        """Test each arc into the `children`, given the child's other parents."""
        rows, names, numbers = [], self._data.names, _F_COLUMNS.copy()
        if self._confirms:
            numbers += _G_COLUMNS * bool(self._is_nominal.any())
            numbers += ["rank_p_value"] * (not self._is_nominal.all())
        numbers += ["granger_p_value", "reverse_p_value"] * bool(directions)
        for child in children:
            for parent in (family := parents[child]):
                others = without(family, parent)
                f_test = np.ravel(self._f_tests(child, others, np.array([parent])))
                row = {"cause": names[parent], "effect": names[child]}
                row |= zip(_F_COLUMNS, f_test.tolist(), strict=True)
                if self._confirms:
                    second = self._confirmation(child, frozenset(others), parent)
                    columns = _G_COLUMNS if isinstance(second, GTest) else ["rank_p_value"]
                    row |= zip(columns, second, strict=True)
                if directions:
                    row["granger_p_value"] = directions.p_values[parent, child]
                    row["reverse_p_value"] = directions.p_values[child, parent]
                rows.append(row)
        table = pd.DataFrame(rows, columns=["cause", "effect", *numbers])
        return table.astype(dict.fromkeys(numbers, float))

    def _f_tests(self, child: int, parents: Parents, candidates: Ints) -> FTests:
        if not self._coverage:
            return self.gram.f_tests(child, parents, candidates)
        n_rows = self._coverage.n_rows(child, parents, candidates)
        shares = self._coverage.narrowing(child, candidates)
        return self.gram.f_tests(child, parents, candidates, n_rows, shares)

    def _confirm(self, child: int, parents: frozenset[int], candidate: int) -> tuple[float, ...]:
        """Return the figures of the second test, of which the last is its p-value, or NaN."""
        pair = sorted([child, candidate], key=self._is_nominal.item)
        if all(map(self._looks_normal, (*pair, *parents))):
            return (math.nan,)
        if not self._is_nominal[pair[0]]:
            return (rank_p_value(self._em, pair[0], pair[1], sorted(parents)),)
        given = [parent for parent in sorted(parents) if self._is_nominal[parent]]
        if not len(rows := np.flatnonzero(self._em.is_seen[pair + given].all(axis=0))):
            return (math.nan,)
        counter = Counter(self._data.select(pair + given).take(rows).discrete())
        return g_test(counter, 0, tuple(range(2, 2 + len(given))), (1,))
