"""The tests that an arc has to pass."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Counter, Dataset
from pgmpy_local.local.scoring import without
from pgmpy_local.regression.g_test import GTest, g_test
from pgmpy_local.regression.gram import Gram


class ArcTests:
    """A `Tester`: the partial F test, and between nominal variables a G test that confirms it.

    Alone, the F test rejects far too often when states are rare. It also takes an interaction among
    the parents for the effect of any candidate that reflects it.
    """

    def __init__(self, data: Dataset, gram: Gram, *, confirm: bool) -> None:
        self._names, self._gram = data.names, gram
        nominal = [v for v, states in enumerate(data.schema.states) if confirm and states]
        self._counted = {variable: position for position, variable in enumerate(nominal)}
        if nominal:
            self._counter = Counter(data.select(nominal).discrete())

    def __call__(
        self, child: int, parents: Parents, candidates: Ints, level: float
    ) -> tuple[Floats, Floats]:
        """Return each candidate's gain in adjusted R², and the greater of its p-values."""
        gains, p_values = self._gram.gains_and_p_values(child, parents, candidates, level)
        if child in self._counted:
            for i in np.flatnonzero(p_values <= level):
                if confirmation := self._confirm(child, parents, candidates[i]):
                    p_values[i] = max(p_values[i], confirmation.p_value)
        return gains, p_values

    def report(self, parents: Sequence[Parents]) -> pd.DataFrame:
        """Test each arc, given the child's other parents."""
        rows = []
        for child, family in enumerate(parents):
            for parent in family:
                others = without(family, parent)
                f_test = np.ravel(self._gram.f_tests(child, others, np.array([parent])))
                confirmation = self._confirm(child, others, parent) or [np.nan] * 3
                rows.append([self._names[parent], self._names[child], *f_test, *confirmation])
        numbers = ["statistic", "df1", "df2", "p_value", "adjusted_r2_gain"]
        numbers += ["g_statistic", "g_df", "g_p_value"]
        table = pd.DataFrame(rows, columns=["cause", "effect", *numbers])
        table = table.astype(dict.fromkeys(numbers, float))
        return table if self._counted else table.iloc[:, :-3]

    def _confirm(self, child: int, parents: Parents, candidate: int) -> GTest | None:
        position = self._counted
        if child not in position or candidate not in position:
            return None
        strata = tuple(position[parent] for parent in parents if parent in position)
        return g_test(self._counter, position[child], strata, (position[candidate],))
