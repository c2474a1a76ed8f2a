"""Each node's regression as a statsmodels result, fitted when it is asked for."""

import warnings
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Dataset, quoted
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.linear.qr import QR
from pgmpy_local.linear.terms import Inputs


class NodeResults(Mapping[Hashable, Any]):
    """Maps each node to statsmodels' fit of it on its parents, in the rows that observe them all.

    `index` labels the rows of `data`.
    """

    def __init__(self, data: Dataset, parents: Sequence[Parents], index: pd.Index) -> None:
        self._data = data
        self._parents = parents
        self._index = index
        self._position = data.schema.position

    @abstractmethod
    def _fit(self, family: Dataset, index: pd.Index) -> Any:
        """Fit the first variable of some complete rows on the others."""

    def __getitem__(self, node: Hashable) -> Any:
        child = self._position[node]
        family = self._data.select([child, *self._parents[child]])
        rows = family.complete_rows()
        family = family.take(rows)
        check_rows(family, n_coefficients=1)
        return self._fit(family, self._index[rows])

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._position)

    def __len__(self) -> int:
        return len(self._position)

    def __contains__(self, node: object) -> bool:
        return node in self._position

    def __repr__(self) -> str:
        return f"<statsmodels results for {len(self)} nodes>"


def repeated_rows(family: Dataset, n_columns: int) -> tuple[Ints, Floats | None]:
    """Return the rows to fit and their weights. Whole weights repeat rows, if there is room."""
    weights = family.weights
    rows = np.arange(family.codes.shape[1])
    if weights is None or (weights % 1).any() or weights.sum() * n_columns > MAX_TABLE_CELLS:
        return rows, weights
    return rows.repeat(weights.astype(np.intp)), None


def fit_least_squares(
    endog: pd.DataFrame,
    exog: pd.DataFrame,
    inputs: Inputs,
    weights: Floats | None,
    precisions: Floats | None = None,
) -> Any:
    """Fit one output. `weights` count rows, and `precisions` are inverse to the noise's variance.

    That is `OLS`, or `WLS` with precisions. Weights need a Gaussian `GLM`.
    """
    # These are slow to import.
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS, WLS
    from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

    from pgmpy_local.linear.formula import fit_with_formula

    if weights is None or np.ptp(endog.to_numpy()) == 0:  # GLM refuses a constant.
        model = OLS(endog, exog) if precisions is None else WLS(endog, exog, precisions)
        return fit_with_formula(model, inputs.widths, inputs.read)

    model = GLM(endog, exog, freq_weights=weights, var_weights=precisions)
    # statsmodels takes any output in small units for a perfect fit.
    with warnings.catch_warnings(action="ignore", category=PerfectSeparationWarning):
        result = fit_with_formula(model, inputs.widths, inputs.read, use_t=True)

    # `anova_lm` asks for these, which only a linear model's result has by itself.
    roots = np.sqrt(model.iweights)
    result.resid = result.resid_response
    result.ssr = result.deviance
    result.effects = QR(model.exog.T * roots, noise=0).basis @ (model.endog * roots)
    return result


def check_rows(family: Dataset, n_coefficients: int) -> None:
    """Refuse a regression that would have no residuals."""
    if family.n_rows <= n_coefficients:
        raise ValueError(
            f"Too few rows observe all of {quoted(family.names)} for the regression of "
            f"{family.names[0]!r}: {family.n_rows:g}, where it needs more than {n_coefficients}. "
            "Fill the missing cells, or allow fewer parents with max_indegree."
        )
