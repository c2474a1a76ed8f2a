"""Each node's regression as a statsmodels result, fitted when it is asked for."""

import warnings
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Dataset, Variable, quoted, to_pandas
from pgmpy_local.data.frames import select
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.linear.design import Coding, dummies
from pgmpy_local.linear.qr import QR
from pgmpy_local.linear.results import RegressorLayout, distinct


class Regressions(Mapping[Hashable, Any]):
    """Maps each node to statsmodels' fit of it on its parents, in the rows that observe them all.

    That is `OLS`, or `MultivariateLS` for a node with several dummy columns. Whole weights repeat
    rows. Fractional ones need a Gaussian `GLM`, which takes a single column only. `index` labels
    the rows of `data`.
    """

    def __init__(
        self, data: Dataset, parents: Sequence[Parents], coding: Coding, index: pd.Index
    ) -> None:
        self._data = data
        self._parents = parents
        self._coding = coding
        self._index = index
        self._position = data.schema.position

    def __getitem__(self, node: Hashable) -> Any:
        child = self._position[node]
        family = self._data.select([child, *self._parents[child]])
        rows = family.complete_rows()
        family = family.take(rows)
        index = self._index[rows]
        _check_rows(family, n_coefficients=1)

        output = _Block(family.schema.variables[0], family.values[0], self._coding)
        endog = pd.DataFrame(output.columns(family.values[0]).T, index, distinct(output.labels))
        parents = family.select(range(1, len(family.names)))
        # MultivariateLS takes columns of unlike scale for collinear.
        inputs = _Inputs(parents, self._coding, as_z_scores=endog.shape[1] > 1)
        exog = inputs.exog(parents.values, index)
        _check_rows(family, n_coefficients=exog.shape[1])
        return _fit(node, endog, exog, family.weights, inputs)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._position)

    def __len__(self) -> int:
        return len(self._position)

    def __contains__(self, node: object) -> bool:
        return node in self._position

    def __repr__(self) -> str:
        return f"<statsmodels results for {len(self)} nodes>"


class _Block:
    """A variable as columns: its numbers or codes, or a dummy for each state seen but the first."""

    def __init__(self, variable: Variable, values: Floats, coding: Coding) -> None:
        self._variable = variable
        self._seen: Ints = np.empty(0, dtype=np.intp)
        if variable.states and coding == "dummy":
            self._seen = np.unique(values).astype(np.intp)
        labels = [f"{variable.name}[{variable.states[code]}]" for code in self._seen[1:]]
        self.labels = labels or [str(variable.name)]

    def columns(self, values: Floats) -> Floats:
        """Return the columns for cells that are not missing."""
        if len(self._seen) and not np.isin(values, self._seen).all():
            unseen = np.setdiff1d(values, self._seen).astype(np.intp)
            states = quoted(self._variable.states[code] for code in unseen)
            raise ValueError(
                f"Column {self._variable.name!r} holds {states}, which no row of this regression "
                "had, so its effect is unknown. Leave out those rows."
            )
        if len(self._seen) > 1:
            return dummies(values, self._seen[1:])
        return values[None]


class _Inputs:
    """A constant and the parents' columns, less those that earlier ones imply.

    Attributes
    ----------
    widths
        The number of columns of each parent that has any, under its name in a table of tests.
    """

    def __init__(self, parents: Dataset, coding: Coding, as_z_scores: bool) -> None:
        self._schema = parents.schema
        variables = parents.schema.variables
        self._blocks = [
            _Block(variable, values, coding)
            for variable, values in zip(variables, parents.values, strict=True)
        ]
        labels = [label for block in self._blocks for label in block.labels]
        owners = [parent for parent, block in enumerate(self._blocks) for _ in block.labels]
        numbers = [column for column, owner in enumerate(owners) if not variables[owner].states]
        self._layout = RegressorLayout.of(
            self._columns(parents.values), labels, numbers if as_z_scores else ()
        )

        # statsmodels' tables have two rows of their own.
        names = distinct(["Intercept", "Residual", *map(str, parents.names)])[2:]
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
        blocks = [block.columns(own) for block, own in zip(self._blocks, values, strict=True)]
        return np.concatenate([values[:0], *blocks])


def _fit(
    node: Hashable, endog: pd.DataFrame, exog: pd.DataFrame, weights: Floats | None, inputs: _Inputs
) -> Any:
    """Fit the model that suits the outputs and the weights."""
    # These are slow to import.
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.multivariate.multivariate_ols import MultivariateLS
    from statsmodels.regression.linear_model import OLS
    from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

    from pgmpy_local.regression.formula import fit_with_formula

    is_whole = weights is not None and not (weights % 1).any()
    if weights is not None and is_whole and weights.sum() * exog.shape[1] <= MAX_TABLE_CELLS:
        copies = np.arange(len(weights)).repeat(weights.astype(np.intp))
        endog = endog.take(copies)
        exog = exog.take(copies)
        weights = None

    if endog.shape[1] > 1:
        if weights is not None:
            raise ValueError(
                "statsmodels cannot weigh the rows of a regression with several outputs, as that "
                f"of {node!r} has. See tests_, or use small whole weights."
            )
        return fit_with_formula(MultivariateLS(endog, exog), inputs.widths, inputs.read)
    if weights is None or np.ptp(endog.to_numpy()) == 0:  # GLM refuses a constant.
        return fit_with_formula(OLS(endog, exog), inputs.widths, inputs.read)

    model = GLM(endog, exog, freq_weights=weights)
    # statsmodels takes any output in small units for a perfect fit.
    with warnings.catch_warnings(action="ignore", category=PerfectSeparationWarning):
        result = fit_with_formula(model, inputs.widths, inputs.read, use_t=True)

    # `anova_lm` asks for these, which only a linear model's result has by itself.
    roots = np.sqrt(weights)
    result.resid = result.resid_response
    result.ssr = result.deviance
    result.effects = QR(model.exog.T * roots, noise=0).basis @ (model.endog * roots)
    return result


def _check_rows(family: Dataset, n_coefficients: int) -> None:
    if family.n_rows <= n_coefficients:
        raise ValueError(
            f"Too few rows observe all of {quoted(family.names)} for the regression of "
            f"{family.names[0]!r}: {family.n_rows:g}, where it needs more than {n_coefficients}. "
            "Fill the missing cells, or allow fewer parents with max_indegree."
        )
