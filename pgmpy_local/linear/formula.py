"""A formula for a statsmodels model whose columns are already made.

With a formula, statsmodels predicts from a table by name, and `anova_lm` and `mv_test` know which
columns belong to one parent. The text of a formula is evaluated as code, which column labels must
never be. So this one is built from patsy's objects.

Importing statsmodels takes most of a second, so import this module where it is needed.
"""

from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import patsy
from statsmodels import formula
from statsmodels.base.data import PandasData

from pgmpy_local.data.frames import is_table

TableReader = Callable[[pd.DataFrame], pd.DataFrame]
"""Makes a model's `exog` from a table that has the parents."""


def fit_with_formula(
    model: Any,
    widths: Mapping[str, int],
    read: TableReader,
    outputs: Sequence[Hashable] | None = None,
    **options: Any,
) -> Any:
    """Fit a model whose terms have so many columns each, in order after the constant."""
    model.formula = " + ".join(["1", *widths])  # Only its presence matters.
    model.data = _FormulaData(model.data, widths, read)
    return predict_by_name(model.fit(**options), widths, read, outputs or model.data.ynames)


def predict_by_name(
    result: Any, terms: Collection[str], read: TableReader, outputs: Sequence[Hashable]
) -> Any:
    """Make a result predict from tables. If it predicts several columns, they are the `outputs`."""
    # A formula drops the rows that have gaps, and takes nothing but a DataFrame.
    for name in "predict", "get_prediction":
        if hasattr(result, name):
            setattr(result, name, partial(_by_name, getattr(result, name), terms, read, outputs))
    return result


def _by_name(
    predict: Callable[..., Any],
    terms: Collection[str],
    read: TableReader,
    outputs: Sequence[Hashable],
    exog: Any = None,
    transform: bool = True,
    **options: Any,
) -> Any:
    """Predict from rows that have column names. An array is taken for the model's own columns."""
    if transform:
        if isinstance(exog, pd.Series):
            is_column = list(terms) == [str(exog.name)]
            exog = exog.to_frame() if is_column else exog.to_frame().T
        elif isinstance(exog, Mapping):
            is_row = not any(map(np.ndim, exog.values()))
            exog = pd.DataFrame(exog, index=[0] if is_row else None)
        if is_table(exog):
            exog = read(exog)
    predicted = predict(exog, transform=False, **options)
    if isinstance(predicted, pd.DataFrame):  # There are several outputs.
        predicted.columns = pd.Index(outputs, tupleize_cols=False)
    return predicted


class _FormulaData(PandasData):
    """A model's data that makes its `model_spec` on demand, since patsy's objects do not pickle."""

    def __init__(self, data: PandasData, widths: Mapping[str, int], read: TableReader) -> None:
        self.__dict__.update(vars(data))
        self.widths = widths
        self.read = read

    @property
    def model_spec(self) -> patsy.DesignInfo | None:
        if formula.options.formula_engine != "patsy":
            return None
        factors = {}
        terms = OrderedDict({patsy.INTERCEPT: [patsy.SubtermInfo([], {}, 1)]})
        start = 1
        for name, width in self.widths.items():
            factor = _Parent(name, self.read, slice(start, start + width))
            factors[factor] = patsy.FactorInfo(factor, "numerical", {}, num_columns=width)
            terms[patsy.Term([factor])] = [patsy.SubtermInfo([factor], {}, width)]
            start += width

        # These names are never shown, but patsy refuses a column that has another term's name.
        prefix = "_" * max(map(len, self.widths), default=0)
        return patsy.DesignInfo([f"{prefix}{column}" for column in range(start)], factors, terms)


class _Parent(patsy.LookupFactor):
    """A patsy factor that reads one parent's columns from a table."""

    def __init__(self, name: str, read: TableReader, columns: slice) -> None:
        super().__init__(name)
        self._read = read
        self._columns = columns

    def eval(self, state: object, table: pd.DataFrame) -> pd.DataFrame:
        return self._read(table).iloc[:, self._columns]
