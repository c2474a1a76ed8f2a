"""A linear Gaussian network as a triangular system of equations.

Each node is a linear function of its parents plus normal noise, so the joint distribution is normal
too. One triangular solve writes every node in terms of the noises alone, and means, covariances and
predictions follow from that. See Shachter and Kenley, "Gaussian influence diagrams" (1989).
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import networkx as nx
import numpy as np
from pgmpy.models import LinearGaussianBayesianNetwork
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

from pgmpy_local._pgmpy import as_digraph
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Schema, quoted
from pgmpy_local.model import LinearNetwork

NEGLIGIBLE = 0.01  # A standard deviation below this share of a tolerance is rounding.
_COLLINEAR = 1e-12  # So is a singular value below this share of the largest.
_FARTHEST = 100  # In standard deviations. A number is rounded in proportion to its size.


@dataclass(frozen=True, eq=False)
class LinearSystem:
    """The variables of a Gaussian network, with parents before their children.

    Attributes
    ----------
    slopes
        By child and parent.
    stds
        The standard deviation of each variable's own noise.
    tolerances
        How far rounding may take a variable without noise from what its parents make it. It is 0
        for the other variables.
    """

    names: list[Hashable]
    means: Floats
    slopes: Floats
    stds: Floats
    tolerances: Floats

    @cached_property
    def schema(self) -> Schema:
        """The variables, to look labels up in."""
        return Schema.of(dict.fromkeys(self.names, ()))

    @cached_property
    def loadings(self) -> Floats:
        """Each centred variable as a sum of independent standard normal noises."""
        loadings = _propagate(self.slopes, np.diag(self.stds))
        loadings[np.linalg.norm(loadings, axis=1) < NEGLIGIBLE * self.tolerances] = 0
        return loadings

    @cached_property
    def spreads(self) -> Floats:
        """Each variable's marginal standard deviation."""
        return np.linalg.norm(self.loadings, axis=1)

    @cached_property
    def _sparse_slopes(self) -> csr_array:
        return csr_array(self.slopes)

    def allowing(self, precision: float) -> "LinearSystem":
        """Return the equations for numbers that were stored with that relative rounding."""
        return _with_tolerances(self, precision) if precision and not self.stds.all() else self

    def positions(self, names: Iterable[Hashable]) -> Ints:
        """Return the variables that have these labels."""
        return np.array(self.schema.positions(names), dtype=np.intp)

    def residuals(self, centred: Floats) -> Floats:
        """Return what the parents leave unexplained of centred values, by variable and row."""
        return centred - self._sparse_slopes @ centred

    def regress(self, targets: Ints, is_given: Bools) -> tuple[Floats, Floats]:
        """Return the targets' slopes on the given variables, and the loadings of what is left."""
        weights, left = least_squares(self.loadings[is_given], self.loadings[targets])
        left[self.is_rounding(np.linalg.norm(left, axis=1), targets)] = 0
        return weights, left

    def is_rounding(self, stds: Floats, variables: Ints) -> Bools:
        """Say which conditional standard deviations of some variables are 0 but for rounding."""
        return stds <= 1e-14 * self.spreads[variables] + NEGLIGIBLE * self.tolerances[variables]


def read_system(model: LinearGaussianBayesianNetwork) -> LinearSystem:
    """Return a network's equations, and check that its CPDs fit its arcs."""
    LinearNetwork.of(model)
    cpds = {cpd.variable: cpd for cpd in model.cpds}
    graph, rank = as_digraph(model), {node: i for i, node in enumerate(model.nodes())}
    try:
        names = list(nx.lexicographical_topological_sort(graph, key=rank.get))
    except nx.NetworkXUnfeasible:
        cycle = quoted(tail for tail, _ in nx.find_cycle(graph))
        raise ValueError(f"The arcs between {cycle} form a cycle. Remove one of them.") from None
    position = {name: variable for variable, name in enumerate(names)}
    slopes, (intercepts, stds) = np.zeros((len(names), len(names))), np.zeros((2, len(names)))
    for child, name in enumerate(names):
        cpd = cpds[name]
        intercepts[child], stds[child] = cpd.beta[0], cpd.std
        slopes[child, [position[parent] for parent in cpd.evidence]] = cpd.beta[1:]
    system = LinearSystem(names, _propagate(slopes, intercepts), slopes, stds, np.zeros(len(names)))
    return system if stds.all() else _with_tolerances(system)


def least_squares(regressors: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Fit rows of `targets` by rows of `regressors`, of any scale; return weights and residuals."""
    if not len(regressors):
        return np.zeros((*targets.shape[:-1], 0)), targets
    norms = np.linalg.norm(regressors, axis=1)
    norms[norms == 0] = 1
    weights = np.linalg.lstsq(regressors.T / norms, targets.T, rcond=_COLLINEAR)[0].T / norms
    return weights, targets - weights @ regressors


def _propagate(slopes: Floats, sources: Floats) -> Floats:
    """Solve ``x = sources + slopes @ x``."""
    return solve_triangular(-slopes, sources, lower=True, unit_diagonal=True)


def _with_tolerances(system: LinearSystem, precision: float = 0.0) -> LinearSystem:
    """Allow each variable without noise its own rounding, and that of the terms of its sum."""
    is_exact, sizes = system.stds == 0, np.abs(system.slopes)
    # A mean counts for less than a spread, or Unix times could be seconds off.
    own = 1e-9 * system.spreads + 1e-11 * np.abs(system.means)
    own += precision * (np.abs(system.means) + _FARTHEST * system.spreads)
    tolerances = is_exact * _propagate(sizes * is_exact[:, None], own)
    # A fitted slope that should be 0 must not let a sum's rounding reveal that parent.
    is_spurious = sizes * system.spreads < NEGLIGIBLE * tolerances[:, None]
    slopes = np.where(is_spurious & (system.spreads > 0), 0, system.slopes)
    return replace(system, slopes=slopes, tolerances=tolerances)
