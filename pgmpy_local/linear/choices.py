"""statsmodels' regressions of a variable that has states.

Importing statsmodels takes most of a second, so import this module where it is needed.
"""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_model import Logit, MNLogit
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.miscmodels.ordinal_model import OrderedModel

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Variable
from pgmpy_local.linear.formula import fit_with_formula, predict_by_name
from pgmpy_local.linear.results import distinct
from pgmpy_local.linear.terms import Inputs

_MAX_ITERATIONS = 1_000


def fit_choice(
    variable: Variable,
    codes: Ints,
    exog: pd.DataFrame,
    inputs: Inputs,
    weights: Floats | None,
    *,
    is_ordinal: bool,
) -> Any:
    """Fit `Logit` to two states, and `OrderedModel` or `MNLogit` to more. Some row has each.

    Weights need a binomial `GLM`, and so two states.
    """
    seen, codes = np.unique(codes, return_inverse=True)
    states = [variable.states[code] for code in seen]
    if len(states) == 2:
        is_second = pd.Series(codes.astype(float), exog.index, name=f"{variable.name}[{states[1]}]")
        if weights is None:
            return _fit_logit(Logit(is_second, exog), inputs)
        model = GLM(is_second, exog, Binomial(), freq_weights=weights)
        return fit_with_formula(model, inputs.widths, inputs.read)

    if weights is not None:
        raise ValueError(
            "statsmodels cannot weigh the rows of a regression with over two states, as that of "
            f"{variable.name!r} has. Read the node's rules(), or use small whole weights."
        )
    labels = pd.Categorical.from_codes(codes, pd.Index(distinct(map(str, states))), ordered=True)
    endog = pd.Series(labels, exog.index, name=str(variable.name))
    if not is_ordinal:
        return _fit_logit(MNLogit(endog, exog), inputs, outputs=states)

    # The thresholds take the place of the constant.
    slopes = exog.iloc[:, 1:] if exog.shape[1] > 1 else None
    model = OrderedModel(endog, slopes, distr="logit")
    result = model.fit(method="bfgs", maxiter=_MAX_ITERATIONS, disp=False)
    return predict_by_name(result, inputs.widths, partial(_without_constant, inputs), states)


def _fit_logit(model: Any, inputs: Inputs, outputs: list[Any] | None = None) -> Any:
    """Fit by Newton's method, or by BFGS if that breaks down on states that a parent separates."""
    fit = partial(fit_with_formula, model, inputs.widths, inputs.read, outputs, disp=False)
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            with np.errstate(over="raise", invalid="raise"):
                result = fit()
        except (FloatingPointError, np.linalg.LinAlgError):
            with np.errstate(all="ignore"):
                result = fit(method="bfgs", maxiter=_MAX_ITERATIONS)
    # statsmodels warns of a separation in every iteration, and once is enough.
    for message in {str(warning.message): warning.message for warning in caught}.values():
        warnings.warn(message, stacklevel=2)
    return result


def _without_constant(inputs: Inputs, table: pd.DataFrame) -> pd.DataFrame:
    return inputs.read(table).iloc[:, 1:]
