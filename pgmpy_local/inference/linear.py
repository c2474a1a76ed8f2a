"""A linear Gaussian network as a triangular system of equations.

Each node is a linear function of its parents plus normal noise, so the joint distribution is normal
too. One triangular solve writes every node in terms of the noises alone, which gives the means and
covariances. See Shachter and Kenley, "Gaussian influence diagrams" (1989).
"""

import heapq
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Schema
from pgmpy_local.model import LinearNetwork

# The floor, as a share of the size of a node's terms. It is some hundreds of times the rounding of
# one float, so a long sum stays within it. Unix times still resolve a millisecond.
_FLOOR = 1e-13
FARTHEST = 100
"""No draw lies this many standard deviations from its mean, nor a rounded sum this many floors."""


@dataclass(frozen=True, eq=False)
class LinearSystem:
    """The variables of a Gaussian network, with parents before their children.

    Attributes
    ----------
    slopes : (n_variables, n_variables)
        A row for each child, and a column for each parent.
    noises
        The standard deviation of each variable given its parents. It is never 0.
    is_exact
        Whether a variable has no noise of its own, as a constant, a copy or a total has none. It
        then gets a *floor*, which stands for rounding.
    """

    schema: Schema
    means: Floats
    slopes: Floats
    noises: Floats
    is_exact: Bools

    @classmethod
    def of(cls, network: LinearNetwork, precision: float = 0.0) -> Self:
        """Return a network's equations, for rows whose floats have that relative rounding."""
        order = _stable_ancestral_order(network)
        rank = np.argsort(order)
        nodes = [network.nodes[variable] for variable in order]
        slopes = np.zeros((len(nodes), len(nodes)))
        for child, node in enumerate(nodes):
            slopes[child, rank.take(node.variables[1:])] = node.slopes
        means = _propagate(slopes, np.array([node.intercept for node in nodes], dtype=float))
        stds = np.array([node.std for node in nodes], dtype=float)
        system = cls(network.schema.select(order), means, slopes, stds, stds == 0)
        if not system.is_exact.any():
            return system
        return replace(system, noises=np.where(system.is_exact, system._floors(precision), stds))

    @property
    def stds(self) -> Floats:
        """The noises without their floors."""
        return np.where(self.is_exact, 0, self.noises)

    @cached_property
    def loadings(self) -> Floats:
        """Each centred variable as a sum of independent standard normal noises."""
        return without_floors(_propagate(self.slopes, np.diag(self.noises)), self.is_exact)

    @cached_property
    def spreads(self) -> Floats:
        """Each variable's marginal standard deviation."""
        return np.linalg.norm(self.loadings, axis=1)

    @cached_property
    def equations(self) -> Floats:
        """The matrix that turns centred values into independent standard normal errors."""
        return (np.eye(len(self.slopes)) - self.slopes) / self.noises[:, None]

    @cached_property
    def _sparse_slopes(self) -> csr_array:
        return csr_array(self.slopes)

    def positions(self, names: Iterable[Hashable]) -> Ints:
        """Return the variables that have these labels."""
        return np.array(self.schema.positions(names), dtype=np.intp)

    def residuals(self, centred: Floats) -> Floats:
        """Return what the parents leave unexplained of values of shape (n_variables, n_rows)."""
        return centred - self._sparse_slopes @ centred

    def _floors(self, precision: float) -> Floats:
        """Return how far rounding typically takes each variable from what its parents make it."""
        # A number is rounded in proportion to its size, and a sum to the sizes of its terms.
        sizes = np.abs(self.means) + FARTHEST * self.spreads
        sizes += np.abs(self.slopes) @ sizes
        floors = (_FLOOR + precision / FARTHEST) * sizes
        return floors.clip(np.finfo(np.float32).tiny)  # A constant 0 has no size.


def without_floors(loadings: Floats, is_floor: Bools) -> Floats:
    """Return loadings, of shape (..., n_variables, n_noises), with those on floors at 0.

    A variable that has more of its variance from floors than from real noise is determined. Its
    other loadings are rounding errors, so they become 0 too.
    """
    if not is_floor.any():
        return loadings
    is_floor = is_floor[..., None, :]
    squares = loadings**2
    from_floors = (squares * is_floor).sum(axis=-1, keepdims=True)
    is_determined = from_floors > squares.sum(axis=-1, keepdims=True) / 2
    return np.where(is_floor | is_determined, 0, loadings)


def _propagate(slopes: Floats, sources: Floats) -> Floats:
    """Solve ``x = sources + slopes @ x``."""
    return solve_triangular(-slopes, sources, lower=True, unit_diagonal=True)


def _stable_ancestral_order(network: LinearNetwork) -> list[int]:
    """Put parents before their children, and otherwise keep the order of the nodes."""
    sorter = TopologicalSorter({node.variables[0]: node.variables[1:] for node in network.nodes})
    sorter.prepare()
    order: list[int] = []
    ready: list[int] = []
    while sorter.is_active():
        for variable in sorter.get_ready():
            heapq.heappush(ready, variable)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return order
