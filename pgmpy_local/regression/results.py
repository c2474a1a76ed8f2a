"""Each node's regression as a statsmodels result, fitted when it is asked for."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Dataset, Variable, quoted, to_pandas
from pgmpy_local.data.frames import select
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.data.standardising import standardised
from pgmpy_local.regression.design import Coding
from pgmpy_local.regression.gram import NEGLIGIBLE, qr_factor


class Regressions(Mapping[Hashable, Any]):
    """Maps each node to statsmodels' fit of it on its parents, in the rows that observe them all.

    That is `OLS`, or `MultivariateLS` for a node with several dummy columns. Whole weights repeat
    rows. Fractional ones need a Gaussian `GLM`, which takes a single column only. `index` labels
    the rows of `data`.
    """

    def __init__(
        self, data: Dataset, parents: Sequence[Parents], coding: Coding, index: pd.Index
    ) -> None:
        self._data, self._parents, self._coding, self._index = data, parents, coding, index
        self._position = data.schema.position

    def __getitem__(self, node: Hashable) -> Any:
        from pgmpy_local.regression import least_squares  # Slow to import.

        child = self._position[node]
        family = self._data.select([child, *self._parents[child]])
        rows = family.complete_rows()
        family, index = family.take(rows), self._index[rows]
        _check_rows(family, n_coefficients=1)
        output = _Columns(family.schema.variables[0], family.values[0], self._coding)
        outputs = pd.DataFrame(output.encode(family.values[0]), index, _distinct(output.labels))
        is_multivariate = outputs.shape[1] > 1
        parents = family.select(range(1, len(family.names)))
        design = _Design(parents, self._coding, as_z_scores=is_multivariate)
        _check_rows(family, len(design.labels))
        inputs, weights = design.encode(parents.values, index), family.weights

        if weights is not None:
            if not (weights % 1).any() and weights.sum() * inputs.shape[1] <= MAX_TABLE_CELLS:
                copies = np.arange(len(weights)).repeat(weights.astype(np.intp))
                outputs, inputs, weights = outputs.take(copies), inputs.take(copies), None
            elif is_multivariate:
                raise ValueError(
                    f"statsmodels cannot weigh the rows of a regression with several outputs, "
                    f"as that of {node!r} has. See tests_, or use small whole weights."
                )
        if is_multivariate:
            model = least_squares.MultivariateLS(outputs, inputs)
        elif weights is None or np.ptp(family.values[0]) == 0:  # GLM refuses a constant.
            model = least_squares.OLS(outputs, inputs)
        else:
            model = least_squares.GLM(outputs, inputs, freq_weights=weights)
        least_squares.set_terms(model, design.widths, design.read)
        return model.fit()

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._position)

    def __len__(self) -> int:
        return len(self._position)

    def __contains__(self, node: object) -> bool:
        return node in self._position

    def __repr__(self) -> str:
        return f"<statsmodels results for {len(self)} nodes>"


class _Columns:
    """A variable as columns: its numbers or codes, or a dummy for each state seen but the first."""

    def __init__(
        self, variable: Variable, values: Floats, coding: Coding, as_z_score: bool = False
    ) -> None:
        self._variable, self._centre, self._spread = variable, 0.0, 1.0
        self._seen = np.unique(values if variable.states and coding == "dummy" else []).astype(int)
        dummies = [f"{variable.name}[{variable.states[code]}]" for code in self._seen[1:]]
        self.labels = dummies or [str(variable.name)]
        if as_z_score and not variable.states and (scores := standardised(values)).any():
            self._centre, self._spread = values.mean(), np.ptp(values) / np.ptp(scores)
            self.labels = [f"{variable.name} (z-score)"]

    def encode(self, values: Floats) -> Floats:
        """Return the columns for cells that are not missing."""
        if len(self._seen) and len(unseen := np.setdiff1d(values, self._seen).astype(int)):
            name, states = self._variable.name, self._variable.states
            raise ValueError(
                f"Column {name!r} holds {quoted(states[code] for code in unseen)}, which no row "
                "of this regression had, so its effect is unknown. Leave out those rows."
            )
        if len(self._seen) > 1:
            return np.equal.outer(values, self._seen[1:]).astype(float)
        return (values[:, None] - self._centre) / self._spread


class _Design:
    """A constant and the parents' columns, less those that earlier ones imply.

    Attributes
    ----------
    labels
        Of the columns.
    widths
        How many of them each parent has, if any, under its name in a table of tests.
    """

    def __init__(self, parents: Dataset, coding: Coding, as_z_scores: bool) -> None:
        self._schema = parents.schema
        self._parents = [
            _Columns(variable, values, coding, as_z_scores)
            for variable, values in zip(parents.schema.variables, parents.values, strict=True)
        ]
        self._kept = independent_columns(self._all_columns(parents.values), NEGLIGIBLE)
        labels = _distinct(["const", *(label for p in self._parents for label in p.labels)])
        self.labels = [labels[column] for column in self._kept]
        # statsmodels' tables have two rows of their own.
        names = _distinct(["Intercept", "Residual", *map(str, parents.names)])[2:]
        owners = [name for name, p in zip(names, self._parents, strict=True) for _ in p.labels]
        self.widths = Counter(owners[column - 1] for column in self._kept[1:])

    def encode(self, values: Floats, index: pd.Index) -> pd.DataFrame:
        """Return the design for values by parent and row. A row with a gap is all NaN."""
        design = np.full((len(index), len(self.labels)), np.nan)
        is_complete = ~np.isnan(values).any(axis=0)
        design[is_complete] = self._all_columns(values[:, is_complete])[:, self._kept]
        return pd.DataFrame(design, index, self.labels)

    def read(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the design for a table that has the parents, or else the design's own columns."""
        frame = to_pandas(frame)
        if not self._parents:
            return self.encode(np.empty((0, len(frame))), frame.index)
        columns = set(frame.columns)
        if not columns.issuperset(self._schema.names) and columns.issuperset(self.labels):
            return frame[self.labels]
        return self.encode(
            self._schema.encode(select(frame, self._schema.names)).values, frame.index
        )

    def _all_columns(self, values: Floats) -> Floats:
        blocks = [parent.encode(row) for parent, row in zip(self._parents, values, strict=True)]
        return np.column_stack([np.ones(values.shape[1]), *blocks])


def independent_columns(design: Floats, negligible: float) -> Ints:
    """Return the first column, a constant, and each that those before it do not explain.

    A column is explained if no more than the `negligible` share of its variance is left.

    >>> independent_columns(np.array([[1.0, 0, 5, 0], [1, 1, 7, 0], [1, 2, 9, 1]]), 1e-10).tolist()
    [0, 1, 3]
    """
    # The factor has the columns' lengths and angles, in far fewer rows.
    rests, kept = qr_factor(standardised(design.T)) / np.sqrt(len(design)), [0]
    for column in range(1, design.shape[1]):
        rest = rests[:, column]
        if (share := rest @ rest) > negligible:
            kept.append(column)
            rests[:, column + 1 :] -= np.outer(rest, rest @ rests[:, column + 1 :] / share)
    return np.array(kept)


def _check_rows(family: Dataset, n_coefficients: int) -> None:
    if family.n_rows <= n_coefficients:
        raise ValueError(
            f"Too few rows observe all of {quoted(family.names)} for the regression of "
            f"{family.names[0]!r}: {family.n_rows:g}, where it needs more than {n_coefficients}. "
            "Fill the missing cells, or allow fewer parents with max_indegree."
        )


def _distinct(labels: Iterable[str]) -> list[str]:
    """Add underscores to any label that an earlier one has taken."""
    taken: dict[str, None] = {}
    for label in labels:
        while label in taken:
            label += "_"
        taken[label] = None
    return list(taken)
