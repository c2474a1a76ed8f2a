"""Finding pairs of parents that say nothing alone, as in an exclusive or.

A search that adds one parent at a time passes them by. They show in the third moment of the three
variables' standardised indicators, and one matrix product gives that for all pairs at once.
"""

import math

import numpy as np

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data import Dataset

_N_ROWS, _MAX_INDICATORS = 1024, 128
_LEAST_SHARE = 0.1  # A parent hides another only if its own states are fairly even.
_SILENT, _STRIKING = 3.0, 4.5  # In standard errors.


class Interactions:
    """The indicators of a sample of the rows."""

    def __init__(self, data: Dataset, rng: np.random.Generator) -> None:
        data = data.sample(_N_ROWS, rng) if data.codes.shape[1] > _N_ROWS else data
        weights, n_states = data.row_weights, data.schema.n_states
        self._n_rows, self._shares = weights.sum(), (weights / weights.sum()).astype(np.float32)

        firsts = n_states.cumsum() - n_states
        cells = (data.codes + firsts[:, None]).ravel()
        shares = np.bincount(cells, np.tile(self._shares, len(firsts)), n_states.sum())
        variable_of = np.arange(len(firsts)).repeat(n_states)
        commonest = np.lexsort([-shares, variable_of])[firsts]
        others = np.setdiff1d(np.flatnonzero(shares >= _LEAST_SHARE), commonest)
        others = others[(-shares[others]).argsort(kind="stable")]

        def indicators(states: Ints) -> np.ndarray:
            variables, share = variable_of[states], shares[states, None].astype(np.float32)
            is_state = data.codes[variables] == (states - firsts[variables])[:, None]
            return (is_state - share) / np.sqrt(np.maximum(share * (1 - share), 1e-3))

        self._children, self._parents = indicators(commonest), indicators(others)
        self._variable_of = variable_of[others]

    def best_pair(self, child: int, candidates: Ints) -> Parents:
        """Return the two candidates that most clearly matter only together, or none."""
        is_candidate = np.zeros(len(self._children), dtype=bool)
        is_candidate[candidates] = True
        scaled = self._children[child] * self._shares * math.sqrt(self._n_rows)
        is_silent = np.abs(self._parents @ scaled) < _SILENT
        some = np.flatnonzero(is_candidate[self._variable_of] & is_silent)[:_MAX_INDICATORS]
        variables, indicators = self._variable_of[some], self._parents[some]
        moments = np.abs((indicators * scaled) @ indicators.T) * (variables[:, None] < variables)
        if moments.max(initial=0) < _STRIKING:
            return ()
        return tuple(variables[list(divmod(moments.argmax(), len(some)))].tolist())
