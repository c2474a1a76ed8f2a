"""statsmodels' linear models, made to read tables by name and to bear columns in any units.

statsmodels inverts X'X or takes the pseudo-inverse of X, and both lose every digit to a column such
as Unix times. So a model here fits a twin on standardised columns, and its result restates the
twin's in the columns' own units.

Importing this module takes most of a second, so import it where it is needed.
"""

import copy
import warnings
from collections import OrderedDict
from collections.abc import Callable, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd
import patsy
from statsmodels import formula
from statsmodels.base.data import PandasData
from statsmodels.genmod import generalized_linear_model as glm
from statsmodels.multivariate import multivariate_ols as multivariate
from statsmodels.regression import linear_model as linear
from statsmodels.stats import outliers_influence as influence
from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

from pgmpy_local._typing import Floats
from pgmpy_local.data.frames import is_table

Reader = Callable[[pd.DataFrame], pd.DataFrame]


def set_terms(model: Any, widths: Mapping[str, int], read: Reader) -> None:
    """Give a model what a formula would, though no text is evaluated.

    `widths` has each term's number of columns, in order after the constant. `read` makes the design
    from a user's table.
    """
    model.data = _DataWithTerms(model.data, widths, read)


class _DataWithTerms(PandasData):
    def __init__(self, data: PandasData, widths: Mapping[str, int], read: Reader) -> None:
        self.__dict__.update(vars(data))
        self.widths, self.read = widths, read

    @property
    def model_spec(self) -> Any:
        """The terms, for `anova_lm` and `mv_test`. If stored, unpickling would need a formula."""
        if formula.options.formula_engine != "patsy":
            return None
        factors, terms = {}, OrderedDict({patsy.INTERCEPT: [patsy.SubtermInfo([], {}, 1)]})
        for name, width in self.widths.items():
            factor = patsy.LookupFactor(name)
            factors[factor] = patsy.FactorInfo(factor, "numerical", {}, num_columns=width)
            terms[patsy.Term([factor])] = [patsy.SubtermInfo([factor], {}, width)]
        # Only the number of columns is used, but patsy refuses one that has another term's name.
        prefix = "_" * max(map(len, self.widths), default=0)
        return patsy.DesignInfo([f"{prefix}{i}" for i in range(len(self.xnames))], factors, terms)


def _design(model: Any, exog: Any, transform: bool) -> Any:
    """Return the design for rows that have column names. An array is taken to be one already."""
    if not (transform and isinstance(model.data, _DataWithTerms)):
        return exog
    if isinstance(exog, pd.Series):
        is_column = str(exog.name) in model.data.widths and len(model.data.widths) == 1
        exog = exog.to_frame() if is_column else exog.to_frame().T
    elif isinstance(exog, Mapping):
        exog = pd.DataFrame(exog, index=None if any(map(np.ndim, exog.values())) else [0])
    return model.data.read(exog) if is_table(exog) else exog


class _Units:
    """The change from a model's columns to those of its twin, and back."""

    def __init__(self, model: Any) -> None:
        # Our designs start with one, but statsmodels reuses the class on other columns.
        has_constant = (model.exog[:, 0] == 1).all()
        self._centres = np.r_[0, model.exog[:, 1:].mean(axis=0)] * has_constant
        sizes = np.abs(model.exog - self._centres).max(axis=0)
        self._sizes = np.where(sizes, sizes, 1)
        self.levels = np.r_[model.endog.mean() * has_constant, np.zeros(len(sizes) - 1)]
        # The model's coefficients are `matrix` times the twin's, plus `levels`.
        self.matrix = np.diag(1 / self._sizes)
        self.matrix[0] -= self._centres / self._sizes

    def standardise(self, exog: Any, index: pd.Index | None = None) -> pd.DataFrame:
        rows, width = np.asarray(exog, dtype=float), len(self._sizes)
        if rows.ndim < 2:
            rows = rows.reshape((-1, 1) if width == 1 else (1, -1))
        if rows.shape[1] != width:
            raise ValueError(
                f"The rows have {rows.shape[1]} columns, but need {width}: one for each of params, "
                "the constant included."
            )
        return pd.DataFrame((rows - rows[:, :1] * self._centres) / self._sizes, index)

    def twin_data(self, model: Any) -> tuple[Floats, pd.DataFrame]:
        return model.endog - self.levels[0], self.standardise(model.exog, model.data.row_labels)

    def covariance(self, of_twin: Floats) -> Floats:
        return self.matrix @ of_twin @ self.matrix.T


class _Restated:
    """A twin's result in a model's own units. What needs no care is inherited from statsmodels."""

    scale: float

    def __init__(self, model: Any, twin: Any, units: _Units) -> None:
        vars(self).update(vars(twin), _cache={})
        self.model, self.twin, self.units = model, twin, units
        self.params = units.matrix @ twin.params + units.levels
        self.normalized_cov_params = units.covariance(twin.normalized_cov_params)
        self.cov_params_default = units.covariance(twin.cov_params())
        self.scale = twin.scale
        if twin.cov_type == "nonrobust":  # It would override the argument of `cov_params(scale=)`.
            del self.cov_params_default

    @property
    def fittedvalues(self) -> Floats:
        return self.twin.fittedvalues + self.units.levels[0]

    @property
    def effects(self) -> Floats:
        """The output along each orthogonalised column, which `anova_lm` squares for type 1."""
        model = self.twin.model
        roots = np.sqrt(model.weights)
        return np.linalg.qr(model.exog * roots[:, None]).Q.T @ (model.endog * roots)

    def predict(self, exog: Any = None, transform: bool = True, **options: Any) -> Any:
        """Predict from a table by its column names, or from an array like the design."""
        rows = self._twin_rows(exog, transform)
        return self._uncentred_twin().predict(rows, **options)

    def get_prediction(self, exog: Any = None, transform: bool = True, **options: Any) -> Any:
        """Do as `predict`, with standard errors and intervals."""
        rows = self._twin_rows(exog, transform)
        return self._uncentred_twin().get_prediction(rows, **options)

    def wald_test(
        self, r_matrix: Any, cov_p: Any = None, invcov: Any = None, *args: Any, **options: Any
    ) -> Any:
        """Test constraints jointly. They are scaled alike, or statsmodels drops the small ones."""
        inherited: Any = super()
        if invcov is None:
            parsed = patsy.DesignInfo(self.model.exog_names).linear_constraint(r_matrix)
            errors = np.sqrt(np.diag(inherited.cov_params(parsed.coefs, cov_p=cov_p)))[:, None]
            errors[~(errors > 0)] = 1
            r_matrix = parsed.coefs / errors, parsed.constants / errors
        return inherited.wald_test(r_matrix, cov_p, invcov, *args, **options)

    def t_test_pairwise(self, *args: Any, **options: Any) -> Any:
        """Refuse, since statsmodels needs a formula for it."""
        raise NotImplementedError(
            "t_test_pairwise needs a formula. Give t_test the difference of two params."
        )

    def remove_data(self) -> None:
        """Forget the rows, the twin's too."""
        super().remove_data()  # type: ignore[misc]
        self.twin.remove_data()

    def _twin_rows(self, exog: Any, transform: bool) -> Any:
        if (exog := _design(self.model, exog, transform)) is None:
            return None
        if isinstance(exog, pd.DataFrame):
            return self.units.standardise(exog, exog.index)
        return self.units.standardise(exog).to_numpy()

    def _uncentred_twin(self) -> Any:
        twin = copy.copy(self.twin)
        twin.params, twin.scale = twin.params + self.units.levels, self.scale
        return twin


class OLS(linear.OLS):
    """Ordinary least squares, for columns in any units."""

    def fit(self, *args: Any, **options: Any) -> Any:
        units = _Units(self)
        twin = linear.OLS(*units.twin_data(self)).fit(*args, **options)._results
        self.rank, self.pinv_wexog = twin.model.rank, units.matrix @ twin.model.pinv_wexog
        return linear.RegressionResultsWrapper(OLSResults(self, twin, units))

    def fit_regularized(self, *args: Any, **options: Any) -> Any:
        """Leave this to a plain model, since a penalty depends on the units."""
        plain = linear.OLS(self.data.orig_endog, self.data.orig_exog)
        return plain.fit_regularized(*args, **options)


class OLSResults(_Restated, linear.OLSResults):
    """The result of `OLS`. Its condition number is that of the standardised columns."""

    @property
    def resid(self) -> Floats:
        return self.twin.resid

    wresid = resid

    @property
    def centered_tss(self) -> float:
        return self.twin.centered_tss

    @cached_property
    def cov_HC2(self) -> Floats:
        return self.units.covariance(self.twin.cov_HC2)

    @cached_property
    def cov_HC3(self) -> Floats:
        return self.units.covariance(self.twin.cov_HC3)

    def get_robustcov_results(self, *args: Any, **options: Any) -> Self:
        return type(self)(self.model, self.twin.get_robustcov_results(*args, **options), self.units)

    def get_influence(self) -> Any:
        return _OLSInfluence(self)


class _RepeatedLabels:
    """Mends an influence table, which statsmodels joins on the rows' labels though they repeat."""

    results: Any

    def summary_frame(self) -> pd.DataFrame:
        data, unlabelled = self.results.model.data, copy.copy(self)
        unlabelled.results = copy.copy(self.results)
        unlabelled.results.model = copy.copy(self.results.model)
        unlabelled.results.model.data = SimpleNamespace(xnames=data.xnames, row_labels=None)
        inherited: Any = super(_RepeatedLabels, unlabelled)
        return inherited.summary_frame().set_axis(data.row_labels)


class _OLSInfluence(_RepeatedLabels, influence.OLSInfluence):
    @cached_property
    def hat_matrix_diag(self) -> Floats:
        return self.results.twin.get_influence().hat_matrix_diag

    @property
    def cov_ratio(self) -> Floats:
        """The ratio of two determinants, which are themselves lost to rounding."""
        return (self.sigma2_not_obsi / self.scale) ** self.k_vars / (1 - self.hat_matrix_diag)


class GLM(glm.GLM):
    """Least squares with `freq_weights`, for columns in any units."""

    def fit(self, **options: Any) -> Any:
        units = _Units(self)
        model = glm.GLM(*units.twin_data(self), freq_weights=self.freq_weights)
        # statsmodels takes any output in small units for a perfect fit.
        with warnings.catch_warnings(action="ignore", category=PerfectSeparationWarning):
            twin = model.fit(**{"use_t": True} | options)._results
        self.df_model, self.df_resid, self.scale = model.df_model, model.df_resid, model.scale
        result = GLMResults(self, twin, units)
        result._endog = self.endog  # Its own reference, from which it finds the residuals.
        return glm.GLMResultsWrapper(result)

    def fit_regularized(self, *args: Any, **options: Any) -> Any:
        """Leave this to a plain model, since a penalty depends on the units."""
        return self._plain().fit_regularized(*args, **options)

    def fit_constrained(self, *args: Any, **options: Any) -> Any:
        """Leave this to a plain model, since it needs an offset."""
        return self._plain().fit_constrained(*args, **options)

    def _plain(self) -> Any:
        return glm.GLM(self.data.orig_endog, self.data.orig_exog, freq_weights=self.freq_weights)


class GLMResults(_Restated, glm.GLMResults):
    """The result of `GLM`, with the `resid` and `ssr` of a linear model."""

    mu = _Restated.fittedvalues

    @property
    def resid(self) -> Floats:
        return self.twin.resid_response

    @property
    def ssr(self) -> float:
        return self.twin.deviance

    def get_hat_matrix_diag(self, observed: bool = True) -> Floats:
        return self.twin.get_hat_matrix_diag(observed)

    def get_influence(self, observed: bool = True) -> Any:
        twin = self.twin.get_influence(observed)
        return _GLMInfluence(self, twin.resid, hat_matrix_diag=twin.hat_matrix_diag)


class _GLMInfluence(_RepeatedLabels, influence.GLMInfluence):
    @cached_property
    def d_params(self) -> Floats:
        return self.results.twin.get_influence().d_params @ self.results.units.matrix.T

    @property
    def d_fittedvalues(self) -> Floats:
        return self.results.twin.get_influence().d_fittedvalues


class MultivariateLS(multivariate.MultivariateLS):
    """Least squares with several outputs. Its columns must be of like scale."""

    def fit(self, *args: Any, **options: Any) -> Any:
        result = super().fit(*args, **options)
        result._results.__class__ = MultivariateLSResults
        return result


class MultivariateLSResults(multivariate.MultivariateLSResults):
    """The result of `MultivariateLS`."""

    def predict(self, exog: Any = None, transform: bool = True) -> Any:
        """Predict from a table by its column names, or from an array like the design."""
        predicted = super().predict(_design(self.model, exog, transform))
        if isinstance(predicted, pd.DataFrame):
            predicted.columns = self.model.endog_names
        return predicted
