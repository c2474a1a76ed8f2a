"""Each node's regression as a statsmodels result, fitted when it is asked for."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Parents
from pgmpy_local.data import Dataset
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.data.numeric import standardised
from pgmpy_local.regression.gram import Coding, Gram


class Regressions(Mapping[Hashable, Any]):
    """Maps each node to statsmodels' fit of it on its parents.

    That is `OLS`, or `MultivariateLS` for a node with several dummy columns. Whole weights repeat
    rows. Fractional ones need a Gaussian `GLM`, which takes a single column only.
    """

    def __init__(self, data: Dataset, parents: Sequence[Parents], coding: Coding) -> None:
        self._data, self._parents, self._coding = data, parents, coding
        self._position = data.schema.position

    def __getitem__(self, node: Hashable) -> Any:
        # Importing these takes most of a second.
        from statsmodels.genmod.generalized_linear_model import GLM
        from statsmodels.multivariate.multivariate_ols import MultivariateLS

        child, weights = self._position[node], self._data.weights
        outputs, design = self._columns(child), self._design(child)
        is_multivariate = outputs.shape[1] > 1
        if weights is not None:
            if (weights % 1).any() or weights.sum() * design.shape[1] > MAX_TABLE_CELLS:
                if is_multivariate:
                    raise ValueError(
                        f"statsmodels cannot weigh the rows of a regression with several outputs, "
                        f"as that of {node!r} has. See tests_, or use small whole weights."
                    )
                return GLM(outputs, design, freq_weights=weights).fit(use_t=True, wls_method="qr")
            rows = np.arange(len(weights)).repeat(weights.astype(np.intp))
            outputs, design = outputs.take(rows), design.take(rows)
        if is_multivariate:
            return MultivariateLS(outputs, design).fit()
        return fit_ols(outputs, design)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._position)

    def __len__(self) -> int:
        return len(self._position)

    def __contains__(self, node: object) -> bool:
        return node in self._position

    def __repr__(self) -> str:
        return f"<statsmodels results for {len(self)} nodes>"

    def _columns(self, variable: int) -> pd.DataFrame:
        name, states = self._data.names[variable], self._data.schema.states[variable]
        values = self._data.values[variable]
        if not states or self._coding == "ordinal" or np.ptp(values) == 0:
            return pd.DataFrame({str(name): values})
        codes = np.unique(values).astype(int)[1:]
        labels = [f"{name}[{states[code]}]" for code in codes]
        return pd.DataFrame(values[:, None] == codes, columns=labels, dtype=float)

    def _design(self, child: int) -> pd.DataFrame:
        """Return a constant and the parents' columns, less those that earlier ones imply."""
        constant = pd.DataFrame({"const": np.ones(self._data.values.shape[1])})
        blocks = [self._columns(parent) for parent in self._parents[child]]
        if self._columns(child).shape[1] > 1:  # MultivariateLS refuses columns of unlike scale.
            blocks = [
                block if self._data.schema.states[parent] else _standardised(block)
                for parent, block in zip(self._parents[child], blocks, strict=True)
            ]
        design = pd.concat([constant, *blocks], axis=1)
        return design.iloc[:, [0, *_independent(design.to_numpy().T)]]


def fit_ols(outputs: pd.DataFrame | pd.Series, design: pd.DataFrame) -> Any:
    """Return statsmodels' result for a design of independent columns, the first a constant."""
    from statsmodels.regression.linear_model import OLS  # Slow to import.

    model = OLS(outputs, design)
    # The default method, and its guess at the rank, go wrong on columns of unlike scale.
    model.df_model, model.df_resid = design.shape[1] - 1.0, len(design) - design.shape[1]
    return model.fit(method="qr")


def _standardised(block: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(standardised(block.to_numpy().T).T, columns=block.columns + " (z-score)")


def _independent(columns: Floats) -> Parents:
    scaled = standardised(columns)
    gram = Gram.of_columns(scaled, columns.shape[1])
    kept: list[int] = []
    for column in range(1, len(columns)):
        if gram.rank((*kept, column)) > len(kept):
            kept.append(column)
    return tuple(kept)
