"""The tests that an arc must pass: the partial F test, and a second one where that is too bold.

The F test rejects far too often when states are rare or both residuals are skewed. It also takes an
interaction among the parents for the effect of any candidate that reflects it. So between nominal
variables a G test must confirm it, within the strata of the other nominal parents. Between any
others a test of ranks must, unless the whole family looks normal.
"""

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.bayesian.normal_em import NormalEM
from pgmpy_local.linear.gram import FTests, Gram
from pgmpy_local.model.node import without
from pgmpy_local.regression.coverage import Coverage
from pgmpy_local.regression.g_test import GTest, g_test
from pgmpy_local.regression.orientation import Directions
from pgmpy_local.regression.rank_test import looks_normal, rank_p_value

_F_COLUMNS = ["statistic", "df1", "df2", "p_value", "adjusted_r2_gain"]
_G_COLUMNS = ["g_statistic", "g_df", "g_p_value"]


class ArcTests:
    """A `Tester` by the regressions of a Gram matrix, and if it `confirms`, by a second test."""

    def __init__(self, em: NormalEM, gram: Gram, *, confirms: bool) -> None:
        self.gram = gram
        self._em = em
        self._data = em.design.data
        self._confirms = confirms
        self._is_nominal = self._data.schema.n_states > 0
        self._coverage = Coverage(em) if em.has_gaps else None

        # The forward step, the backward step and the report ask for the same tests.
        self._f_test = cache(self._make_f_test)
        self._second_test = cache(self._make_second_test)
        self._looks_normal = cache(partial(looks_normal, em.design))

    def __call__(
        self, child: int, parents: Parents, candidates: Ints, level: float
    ) -> tuple[Floats, Floats]:
        """Return each candidate's gain in adjusted R², and the greater of its p-values."""
        if len(candidates) == 1:
            tests = self._f_test(child, parents, candidates.item())
        else:
            tests = self._f_tests(child, parents, candidates)
        p_values = tests.p_value.copy()
        if not self._confirms:
            return tests.gain, p_values

        # The second test reads the rows, so it stops at the best candidate that passes.
        [significant] = (p_values <= level).nonzero()
        for place in sorted(significant.tolist(), key=tests.gain.item, reverse=True):
            second = self._second_test(child, frozenset(parents), candidates.item(place))
            p_value = second.p_value if isinstance(second, GTest) else second
            if p_value > p_values[place]:
                p_values[place] = p_value
            if p_values[place] <= level:
                break
        return tests.gain, p_values

    def report(
        self, parents: Sequence[Parents], directions: Directions | None, children: list[int]
    ) -> pd.DataFrame:
        """Test each arc into the `children`, given the child's other parents."""
        figures = _F_COLUMNS.copy()
        if self._confirms and self._is_nominal.any():
            figures += _G_COLUMNS
        if self._confirms and not self._is_nominal.all():
            figures += ["rank_p_value"]
        if directions:
            figures += ["granger_p_value", "reverse_p_value"]

        rows = [
            self._row(child, without(parents[child], parent), parent, directions)
            for child in children
            for parent in parents[child]
        ]
        table = pd.DataFrame(rows, columns=["cause", "effect", *figures])
        return table.astype(dict.fromkeys(figures, float))

    def _row(
        self, child: int, given: Parents, parent: int, directions: Directions | None
    ) -> dict[str, Any]:
        names = self._data.names
        row: dict[str, Any] = {"cause": names[parent], "effect": names[child]}
        for column, figure in zip(_F_COLUMNS, self._f_test(child, given, parent), strict=True):
            row[column] = figure.item()
        if self._confirms:
            second = self._second_test(child, frozenset(given), parent)
            if isinstance(second, GTest):
                row.update(zip(_G_COLUMNS, second, strict=True))
            else:
                row["rank_p_value"] = second
        if directions:
            row["granger_p_value"] = directions.p_values[parent, child]
            row["reverse_p_value"] = directions.p_values[child, parent]
        return row

    def _f_tests(self, child: int, parents: Parents, candidates: Ints) -> FTests:
        if not self._coverage:
            return self.gram.f_tests(child, parents, candidates)
        n_rows = self._coverage.n_rows(child, parents, candidates)
        shares = self._coverage.narrowing(child, candidates)
        return self.gram.f_tests(child, parents, candidates, n_rows, shares)

    def _make_f_test(self, child: int, parents: Parents, candidate: int) -> FTests:
        return self._f_tests(child, parents, np.array([candidate]))

    def _make_second_test(
        self, child: int, parents: frozenset[int], candidate: int
    ) -> GTest | float:
        """Return a G test, the p-value of a test of ranks, or NaN if the F test needs no help."""
        if all(map(self._looks_normal, (child, candidate, *parents))):
            return math.nan
        if not self._is_nominal[child]:
            return rank_p_value(self._em, child, candidate, sorted(parents))
        if not self._is_nominal[candidate]:
            return rank_p_value(self._em, candidate, child, sorted(parents))

        strata = [parent for parent in sorted(parents) if self._is_nominal[parent]]
        family = self._data.select([child, candidate, *strata])
        rows = family.complete_rows()
        if not len(rows):
            return math.nan
        complete = family.take(rows).discrete()
        return g_test(complete, child=0, given=tuple(range(2, 2 + len(strata))), tested=(1,))
