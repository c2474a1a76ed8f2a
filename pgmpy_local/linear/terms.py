"""The columns of a statsmodels model, made from the parents in its own rows or in any others."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset, Variable, quoted, to_pandas
from pgmpy_local.data.frames import select
from pgmpy_local.linear.design import Coding, dummies
from pgmpy_local.linear.results import RegressorLayout, distinct


class Term(NamedTuple):
    """Columns that are tested together.

    Attributes
    ----------
    name, labels
        Its name in a table of tests, and the label of each column.
    columns
        Takes values of shape (n_variables, n_rows), without gaps, to shape (n_labels, n_rows).
    is_number
        Whether it is a measurement, and no set of dummies.
    """

    name: str
    labels: list[str]
    columns: Callable[[Floats], Floats]
    is_number: bool = False

    @classmethod
    def of(cls, data: Dataset, place: int, coding: Coding) -> "Term":
        """Return a variable's numbers or codes, or a dummy for each state seen but the first."""
        variable = data.schema.variables[place]
        seen = np.empty(0, dtype=np.intp)
        if variable.states and coding == "dummy":
            seen = np.unique(data.values[place]).astype(np.intp)
        name = str(variable.name)
        labels = [f"{name}[{variable.states[code]}]" for code in seen[1:]]
        return cls(name, labels or [name], _Block(variable, place, seen), not variable.states)


@dataclass(frozen=True, eq=False)
class _Block:
    """Makes one variable's columns. A closure would not pickle."""

    variable: Variable
    place: int
    seen: Ints

    def __call__(self, values: Floats) -> Floats:
        own = values[self.place]
        if len(self.seen) and not np.isin(own, self.seen).all():
            unseen = np.setdiff1d(own, self.seen).astype(np.intp)
            states = quoted(self.variable.states[code] for code in unseen)
            raise ValueError(
                f"Column {self.variable.name!r} holds {states}, which no row of this regression "
                "had, so its effect is unknown. Leave out those rows."
            )
        if len(self.seen) > 1:
            return dummies(own, self.seen[1:])
        return own[None]


class Inputs:
    """A constant and the terms' columns, less those that earlier ones imply.

    Attributes
    ----------
    widths
        The number of columns of each term that has any, under its name in a table of tests.
    """

    def __init__(self, parents: Dataset, terms: Sequence[Term], as_z_scores: bool = False) -> None:
        self._schema = parents.schema
        self._terms = terms
        labels = [label for term in terms for label in term.labels]
        owners = [owner for owner, term in enumerate(terms) for _ in term.labels]
        numbers = [column for column, owner in enumerate(owners) if terms[owner].is_number]
        self._layout = RegressorLayout.of(
            self._columns(parents.values), labels, numbers if as_z_scores else ()
        )

        # statsmodels' tables have two rows of their own.
        names = distinct(["Intercept", "Residual", *(term.name for term in terms)])[2:]
        self.widths = Counter(names[owners[column]] for column in self._layout.kept)

    def exog(self, values: Floats, index: pd.Index) -> pd.DataFrame:
        """Lay out values of shape (n_parents, n_rows). A row with a gap is all NaN."""
        exog = np.full((len(index), len(self._layout.labels)), np.nan)
        is_complete = ~np.isnan(values).any(axis=0)
        exog[is_complete] = self._layout.exog(self._columns(values[:, is_complete]))
        return pd.DataFrame(exog, index, self._layout.labels)

    def read(self, table: pd.DataFrame) -> pd.DataFrame:
        """Lay out a table that has the parents, or else has the model's own columns."""
        table = to_pandas(table)
        names = self._schema.names
        if not names:
            return self.exog(np.empty((0, len(table))), table.index)
        present = set(table.columns)
        if not present.issuperset(names) and present.issuperset(self._layout.labels):
            return table[self._layout.labels]
        return self.exog(self._schema.encode(select(table, names)).values, table.index)

    def _columns(self, values: Floats) -> Floats:
        return np.concatenate([values[:0], *(term.columns(values) for term in self._terms)])
