"""Linear Gaussian networks that are right in any units.

Each node is a linear function of its parents plus normal noise, so the joint distribution is normal
too. One triangular solve writes every node in terms of the noises alone, and means, covariances and
predictions follow from that. See Shachter and Kenley, "Gaussian influence diagrams" (1989).
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from copy import deepcopy
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.models import LinearGaussianBayesianNetwork
from scipy.linalg import solve_triangular

from pgmpy_local._pgmpy import add_structure, as_digraph, set_cpds
from pgmpy_local._typing import Floats, Parents
from pgmpy_local.data import Dataset, quoted

_EXACT = 1e-12  # Residuals below this share of the values are rounding.


class GaussianNetwork(LinearGaussianBayesianNetwork):
    """pgmpy's `LinearGaussianBayesianNetwork`, for columns of any scale.

    pgmpy rounds the joint distribution to eight decimals, and cannot condition on variables that
    are constant or collinear. This class mends both, and stores nothing more.
    """

    @classmethod
    def from_cpds(cls, cpds: Sequence[LinearGaussianCPD]) -> Self:
        """Build the network of CPDs that form no cycle, with the nodes in their order."""
        names = [cpd.variable for cpd in cpds]
        position = {name: variable for variable, name in enumerate(names)}
        parents = [tuple(position[parent] for parent in cpd.evidence) for cpd in cpds]
        return set_cpds(add_structure(cls(), names, parents), cpds)

    def copy(self) -> Self:
        """Return an independent copy of the same class."""
        return deepcopy(self)

    def to_joint_gaussian(self) -> tuple[Floats, Floats]:
        """Return the mean and the covariance, in the order of `networkx.topological_sort`."""
        _, mean, loadings = self._reduced_form()
        return mean, loadings @ loadings.T

    def predict_probability(self, data: pd.DataFrame) -> tuple[list[Hashable], Floats, Floats]:
        """Return the nodes without a column, their means in each row, and their covariance."""
        nodes, mean, loadings = self._reduced_form()
        is_given = np.array([node in data.columns for node in nodes])
        if is_given.all():
            raise ValueError("The data has a column for every node, so none is left to predict.")
        given = data[[node for node in nodes if node in data.columns]].to_numpy(np.float64)
        weights, residuals = least_squares(loadings[is_given], loadings[~is_given])
        means = mean[~is_given] + (given - mean[is_given]) @ weights.T
        return [node for node in nodes if node not in data.columns], means, residuals @ residuals.T

    def log_likelihood(self, data: pd.DataFrame) -> float:
        """Return the log density of all rows together. A node without noise adds 0 or -inf."""
        if absent := [node for node in self if node not in data.columns]:
            raise ValueError(f"The data has no column for {quoted(absent)}.")
        return float(log_densities(self.cpds, {n: data[n].to_numpy(float) for n in self}).sum())

    def simulate(
        self,
        n_samples: int = 1000,
        do: dict[Hashable, float] | None = None,
        evidence: dict[Hashable, float] | None = None,
        virtual_intervention: list[LinearGaussianCPD] | None = None,
        *args: Any,
        **options: Any,
    ) -> pd.DataFrame:
        """Simulate as pgmpy does. It is run in units of each node's spread, to lose no digits."""
        nodes, _, loadings = self._reduced_form()
        # Powers of two, so that given values come back unchanged.
        units = np.ldexp(1.0, np.frexp(np.linalg.norm(loadings, axis=1))[1])
        unit = defaultdict(lambda: 1.0, zip(nodes, units.tolist(), strict=True))

        def rescaled(cpd: LinearGaussianCPD) -> LinearGaussianCPD:
            beta = cpd.beta * [1, *(unit[parent] for parent in cpd.evidence)] / unit[cpd.variable]
            return LinearGaussianCPD(cpd.variable, beta, cpd.std / unit[cpd.variable], cpd.evidence)

        model = set_cpds(self.copy(), map(rescaled, self.cpds))
        fixed = ({n: v / unit[n] for n, v in (values or {}).items()} for values in (do, evidence))
        replaced = list(map(rescaled, virtual_intervention or []))
        sample = super(GaussianNetwork, model).simulate(
            n_samples, *fixed, replaced, *args, **options
        )
        return sample * [unit[node] for node in sample.columns]

    def _reduced_form(self) -> tuple[list[Hashable], Floats, Floats]:
        """Write each node as its mean plus loadings on independent standard normal noises."""
        nodes = list(nx.topological_sort(as_digraph(self)))
        cpds = {cpd.variable: cpd for cpd in self.cpds}
        position = {node: i for i, node in enumerate(nodes)}
        system, sources = np.eye(len(nodes)), np.zeros((len(nodes), 1 + len(nodes)))
        for i, node in enumerate(nodes):
            cpd = cpds[node]
            system[i, [position[parent] for parent in cpd.evidence]] = -cpd.beta[1:]
            sources[i, [0, 1 + i]] = cpd.beta[0], cpd.std
        solved = solve_triangular(system, sources, lower=True, unit_diagonal=True)
        return nodes, solved[:, 0], solved[:, 1:]


def fit_gaussian(data: Dataset, parents: Sequence[Parents]) -> GaussianNetwork:
    """Fit each node by least squares, with the unbiased estimate of its variance."""
    means = np.average(data.values, axis=1, weights=data.weights)
    centred = (data.values - means[:, None]) * np.sqrt(data.row_weights)
    centred[data.constant_variables()] = 0
    cpds = []
    for child, family in enumerate(map(list, parents)):
        slopes, residuals = least_squares(centred[family], centred[child])
        std = np.linalg.norm(residuals) / math.sqrt(max(data.n_rows - len(family) - 1, 1))
        if std < _EXACT * np.abs(data.values[child]).max():
            std = 0.0
        beta = [means[child] - slopes @ means[family], *slopes]
        evidence = [data.names[parent] for parent in family]
        cpds.append(LinearGaussianCPD(data.names[child], beta, float(std), evidence))
    return GaussianNetwork.from_cpds(cpds)


def least_squares(regressors: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Fit rows of `targets` by rows of `regressors`, of any scale; return weights and residuals."""
    if not len(regressors):
        return np.zeros((*targets.shape[:-1], 0)), targets
    norms = np.linalg.norm(regressors, axis=1)
    norms[norms == 0] = 1
    weights = np.linalg.lstsq(regressors.T / norms, targets.T, rcond=_EXACT)[0].T / norms
    return weights, targets - weights @ regressors


def log_densities(cpds: Sequence[LinearGaussianCPD], columns: dict[Hashable, Floats]) -> Floats:
    """Return each row's log density under the CPDs."""
    total: Any = 0.0
    for cpd in cpds:
        values = columns[cpd.variable]
        terms = [b * columns[parent] for b, parent in zip(cpd.beta[1:], cpd.evidence, strict=True)]
        total = total + log_normal(values - cpd.beta[0] - sum(terms), cpd.std, [values, *terms])
    return total


def log_normal(residuals: Floats, std: float, terms: Sequence[Floats]) -> Floats:
    """Return the log density. Without noise it is 0 if residuals are the `terms`' rounding."""
    if std:
        return -((residuals / std) ** 2) / 2 - math.log(std * math.sqrt(2 * math.pi))
    return np.where(np.abs(residuals) <= 1e-9 * np.abs(terms).max(), 0.0, -np.inf)
