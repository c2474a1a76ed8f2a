"""A node of a possibilistic network."""

import math
from collections.abc import Collection, Hashable, Sequence
from copy import deepcopy
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._pgmpy import states_of
from pgmpy_local._typing import Floats, StateNames, StateSets
from pgmpy_local.data import Schema, quoted
from pgmpy_local.data.columns import listed_states
from pgmpy_local.data.frames import declared_states
from pgmpy_local.graphs import POSSIBILITY, ReadableTable, Rules
from pgmpy_local.graphs.support import optional_support
from pgmpy_local.model import DecisionGraph


class _Learned(NamedTuple):
    """A factor's values as they were learned, and the records' votes in the same shape."""

    degrees: Floats
    votes: Floats


class PossibilisticFactor(ReadableTable):
    """The degree of possibility of each combination of a node's and its parents' states.

    It takes the arguments of pgmpy's `TabularCPD`. It is no pgmpy factor, so that nothing can sum
    or multiply degrees by mistake. Its equal columns are the leaves of a decision graph.

    Parameters
    ----------
    variable, variable_card
        The node, and the number of its states.
    values
        Degrees from 0 to 1, with a row for each state and a column for each parent configuration.
        The last parent changes fastest. Nothing has to add up to 1.
    evidence, evidence_card
        The parents, and the number of states of each.
    state_names
        For some of the variables, their states in order. The others' are 0, 1 and so on.

    Attributes
    ----------
    variables : list
        The node, and then its parents.
    values : numpy.ndarray
        One axis for each of the `variables`.
    state_names : dict
        The states of each.

    Examples
    --------
    >>> states = {"road": ["dry", "wet"], "sky": ["clear", "fog", "rain"]}
    >>> PossibilisticFactor("road", 2, [[1, 1, 0], [0.2, 0.2, 1]], ["sky"], [3], states).rules()
    Poss(road, sky): 2 leaves for 3 parent configurations
     dry    wet  when
    1.00  0.200  sky in {clear, fog}
       0   1.00  sky = rain
    """

    _notation = POSSIBILITY
    _learned: _Learned | None = None

    def __init__(
        self,
        variable: Hashable,
        variable_card: int,
        values: ArrayLike,
        evidence: Sequence[Hashable] | None = None,
        evidence_card: Sequence[int] | None = None,
        state_names: StateNames | None = None,
    ) -> None:
        if isinstance(evidence, str):
            raise TypeError(f"evidence must be a list of parents, such as [{evidence!r}].")
        parents = [] if evidence is None else list(evidence)
        parent_shape = [] if evidence_card is None else list(evidence_card)
        self.variable = variable
        self.variables = [variable, *parents]
        shape = [variable_card, *parent_shape]
        if not len(set(self.variables)) == len(self.variables) == len(shape):
            raise ValueError(
                f"The factor of {variable!r} needs each of its variables once, and the number of "
                f"states of each, but has {quoted(self.variables)} and {quoted(shape)}."
            )

        table = np.array(values, np.float64)
        expected = (variable_card, math.prod(parent_shape))
        if table.shape != expected or not table.size:
            raise ValueError(
                f"The factor of {variable!r} needs values of shape {expected}, not {table.shape}."
            )
        self.values = table.reshape(shape)

        declared = declared_states(state_names)
        self.state_names = {
            name: listed_states(name, declared.get(name, range(n_states)))
            for name, n_states in zip(self.variables, shape, strict=True)
        }
        self.validate()

    @property
    def variable_card(self) -> int:
        """The number of the node's states."""
        return len(self.values)

    @property
    def cardinality(self) -> tuple[int, ...]:
        """The number of states of each of the `variables`."""
        return self.values.shape

    @property
    def n_parameters(self) -> int:
        """The free parameters: for each leaf, as many as the node has states."""
        return self.n_leaves * self.variable_card

    def get_values(self) -> Floats:
        """Return the degrees in the layout that the constructor takes."""
        return self.values.reshape(self.variable_card, -1)

    def validate(self) -> None:
        """Raise a ValueError unless the values are degrees, and every state has a name."""
        if not 0 <= self.values.min() <= self.values.max() <= 1:
            raise ValueError(f"The degrees of {self.variable!r} must be numbers from 0 to 1.")
        for name, n_states in zip(self.variables, self.cardinality, strict=True):
            if len(self.state_names[name]) != n_states:
                raise ValueError(
                    f"The factor of {self.variable!r} has degrees for {n_states} states of "
                    f"{name!r}, but state_names lists {quoted(self.state_names[name])}."
                )

    def rules(
        self,
        data: pd.DataFrame | None = None,
        *,
        top: int | None = None,
        min_support: float | None = None,
        sample_weight: ArrayLike | None = None,
        missing_values: Collection[Hashable] | None = None,
        state_sets: StateSets | None = None,
    ) -> Rules:
        """Return the factor as rules, of which every parent configuration meets exactly one.

        Parameters
        ----------
        data
            If given, each rule also shows its support: how many of these rows may meet it. An
            imprecise row can count for several rules.
        top
            Keep only this many rules: those with the most support, which come first. Needs `data`.
        min_support
            Keep only the rules with at least this many rows, or this much weight. Needs `data`.
        sample_weight
            One weight for each row of `data`.
        missing_values, state_sets
            How to read `data`, as in `PossibilisticSearch`. A learned factor knows its own.
        """
        schema = self.schema
        family = states_of(self)
        if state_sets is not None:
            schema = schema.restated(family).with_state_sets(state_sets)
        support = optional_support(
            data, schema, family, sample_weight, missing_values, is_possibilistic=True
        )
        return self._rules(support, top, min_support)

    def copy(self) -> Self:
        """Return an independent copy."""
        return deepcopy(self, {id(self.schema): self.schema})  # A schema never changes.

    def _votes(self) -> Floats | None:
        """Return the votes of the records that the values come from, unless those were edited."""
        if self._learned is None or not np.array_equal(self._learned.degrees, self.values):
            return None
        return self._learned.votes

    def __repr__(self) -> str:
        shape = zip(self.variables, self.cardinality, strict=True)
        sizes = ", ".join(f"{name}:{n_states}" for name, n_states in shape)
        return f"<{type(self).__name__} representing Poss({sizes})>"


def build_factor(
    schema: Schema, graph: DecisionGraph, votes: Floats | None = None
) -> PossibilisticFactor:
    """Build a graph's dense table, which keeps any `votes` for its entries."""
    variable, *parents = schema.select(graph.variables).names
    n_states, *shape = schema.shape(graph.variables)
    values = graph.table().reshape(n_states, -1)
    factor = PossibilisticFactor(variable, n_states, values, parents, shape, schema.state_names)
    factor.schema = schema
    if votes is not None:
        factor._learned = _Learned(factor.values.copy(), votes.reshape(factor.cardinality))
    return factor
