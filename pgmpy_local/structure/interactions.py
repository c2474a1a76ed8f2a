"""Finding pairs of parents that say nothing alone, as in an exclusive or.

A search that adds one parent at a time passes them by. They show in the third moment of the three
variables' standardised indicators, and one matrix product gives that for all pairs at once.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data import Dataset

# These two bound the matrix product, which every node pays for.
_N_ROWS = 1024
_MAX_INDICATORS = 128
# A parent hides another only if its own states are fairly even. And the moments of rarer states
# are so far from normal that one chance meeting would outshine a true pair.
_LEAST_SHARE = 0.1
# In standard errors. Among some thousands of pairs, chance seldom reaches this.
_STRIKING = 4.5


class Interactions:
    """The indicators of a sample of the rows.

    As a child, a variable has the indicator of its commonest state. As a parent, it has those of
    its other common states.
    """

    def __init__(self, data: Dataset, rng: np.random.Generator) -> None:
        if data.codes.shape[1] > _N_ROWS:
            data = data.sample(_N_ROWS, rng)
        self._n_rows = data.row_weights.sum()
        self._row_shares = (data.row_weights / self._n_rows).astype(np.float32)

        # Here the states of all variables are numbered in one run.
        n_states = data.schema.n_states
        variable_of = np.arange(len(n_states)).repeat(n_states)
        first_states = n_states.cumsum() - n_states
        states = data.codes + first_states[:, None]
        weights = np.tile(self._row_shares, len(n_states))
        shares = np.bincount(states.ravel(), weights, len(variable_of))

        commonest = np.lexsort([-shares, variable_of])[first_states]
        others = np.setdiff1d(np.flatnonzero(shares >= _LEAST_SHARE), commonest)
        others = others[(-shares[others]).argsort(kind="stable")]

        def standardised_indicators(some: Ints) -> NDArray[np.float32]:
            """Return an array of shape (n_indicators, n_rows)."""
            has_state = states[variable_of[some]] == some[:, None]
            share = shares[some, None].astype(np.float32)
            variance = np.maximum(share * (1 - share), 1e-3)  # A constant column has none.
            return (has_state - share) / np.sqrt(variance)

        self._children = standardised_indicators(commonest)
        self._parents = standardised_indicators(others)
        self._variable_of = variable_of[others]

    def best_pair(self, child: int, candidates: Ints) -> Parents:
        """Return the two candidates that most clearly matter only together, or none."""
        is_candidate = np.zeros(len(self._children), dtype=bool)
        is_candidate[candidates] = True
        # A product with this is a moment with the child, in standard errors.
        with_child = self._children[child] * self._row_shares * math.sqrt(self._n_rows)
        is_silent = np.abs(self._parents @ with_child) < _STRIKING
        tried = np.flatnonzero(is_candidate[self._variable_of] & is_silent)[:_MAX_INDICATORS]
        variables = self._variable_of[tried]
        indicators = self._parents[tried]

        moments = np.abs((indicators * with_child) @ indicators.T)
        moments *= variables[:, None] < variables  # Each pair of different variables counts once.
        if moments.max(initial=0) < _STRIKING:
            return ()
        first, second = np.unravel_index(moments.argmax(), moments.shape)
        return variables.item(first), variables.item(second)
