"""The least-squares regression of each node on its parents, as a statsmodels result."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pgmpy_local._typing import Parents
from pgmpy_local.data import Dataset
from pgmpy_local.linear.design import Coding
from pgmpy_local.linear.regressions import (
    NodeResults,
    check_rows,
    fit_least_squares,
    repeated_rows,
)
from pgmpy_local.linear.results import distinct
from pgmpy_local.linear.terms import Inputs, Term


class Regressions(NodeResults):
    """Gives `OLS`, or `MultivariateLS` for a node with several dummy columns.

    Whole weights repeat rows. Fractional ones need a Gaussian `GLM`, which takes a single column
    only.
    """

    def __init__(
        self, data: Dataset, parents: Sequence[Parents], coding: Coding, index: pd.Index
    ) -> None:
        super().__init__(data, parents, index)
        self._coding = coding

    def _fit(self, family: Dataset, index: pd.Index) -> Any:
        # These are slow to import.
        from statsmodels.multivariate.multivariate_ols import MultivariateLS

        from pgmpy_local.linear.formula import fit_with_formula

        output = Term.of(family, 0, self._coding)
        endog = pd.DataFrame(output.columns(family.values).T, index, distinct(output.labels))
        parents = family.select(range(1, len(family.names)))
        terms = [Term.of(parents, place, self._coding) for place in range(len(parents.names))]
        # MultivariateLS takes columns of unlike scale for collinear.
        inputs = Inputs(parents, terms, as_z_scores=endog.shape[1] > 1)
        exog = inputs.exog(parents.values, index)
        check_rows(family, n_coefficients=exog.shape[1])

        rows, weights = repeated_rows(family, exog.shape[1])
        endog = endog.take(rows)
        exog = exog.take(rows)
        if endog.shape[1] == 1:
            return fit_least_squares(endog, exog, inputs, weights)
        if weights is not None:
            raise ValueError(
                "statsmodels cannot weigh the rows of a regression with several outputs, as that "
                f"of {family.names[0]!r} has. See tests_, or use small whole weights."
            )
        return fit_with_formula(MultivariateLS(endog, exog), inputs.widths, inputs.read)
