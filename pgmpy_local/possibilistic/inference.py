"""Min-max inference: tables combine by minimum, and variables are eliminated by maximum.

These take the place of the product and the sum in a Bayesian network. The minimum distributes over
the maximum, so the same variable elimination is exact. A degree of possibility says only how far an
event is not ruled out. The event is *necessary* as far as its opposite is ruled out. See Dubois and
Prade, "Possibility theory" (1988).
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Literal, get_args

import numpy as np
import pandas as pd
from pgmpy.factors.discrete import DiscreteFactor

from pgmpy_local._options import Choice, check
from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data import Dataset, label_index, quoted, to_pandas
from pgmpy_local.possibilistic.degrees import (
    IMPOSSIBLE,
    MAX_MIN,
    greatest_degrees,
    most_possible_row,
    most_possible_states,
)
from pgmpy_local.possibilistic.elimination import marginals
from pgmpy_local.possibilistic.network import Evidence, PossibilisticNetwork

Errors = Literal["raise", "coerce"]


class PossibilisticInference:
    """Exact queries to a `PossibilisticNetwork`, by variable elimination.

    Evidence maps some nodes to a state, or to a set or list of the states that are left. Evidence
    of degree 0 is a ValueError, and so is an elimination that needs too large a table.

    Parameters
    ----------
    model
        The network. After refitting it or changing its arcs, make a new `PossibilisticInference`.

    Examples
    --------
    >>> data = pd.DataFrame({"sky": ["sun", "sun", None, "rain"], "wet": [0, 0, 1, {0, 1}]})
    >>> inference = PossibilisticInference(PossibilisticNetwork([("sky", "wet")]).fit(data))
    >>> inference.query(["sky"], evidence={"wet": 1}, normalize=True).values
    array([1. , 0.5])
    >>> inference.map_query(evidence={"wet": 1})
    {'sky': 'rain'}
    >>> inference.necessity({"sky": "rain"}, evidence={"wet": 1})
    0.5
    """

    def __init__(self, model: PossibilisticNetwork) -> None:
        if not isinstance(model, PossibilisticNetwork):
            raise TypeError(f"model must be a PossibilisticNetwork, not {type(model).__name__}.")
        self.model = model
        distribution = model._distribution()
        self._tables, self._states = distribution.tables, distribution.schema.state_names
        self._position = distribution.schema.position
        self._schema, self._read_row = distribution.schema, distribution.read_row

    def query(
        self,
        variables: Iterable[Hashable],
        evidence: Evidence | None = None,
        *,
        joint: bool = True,
        normalize: bool = False,
    ) -> DiscreteFactor | dict[Hashable, DiscreteFactor]:
        """Return how possible each combination of the variables' states is, with the evidence.

        Parameters
        ----------
        variables
            The nodes to ask about.
        evidence
            What is known. It may also narrow down the `variables`.
        joint
            Whether to return one table over all the variables, or a dict with one for each.
        normalize
            Whether to divide by the degree of the evidence, so that the greatest becomes 1.
        """
        names, given = self._nodes(variables), self._read_row(evidence)

        def table(scope: list[Hashable]) -> DiscreteFactor:
            degrees = self._degrees(scope, given, evidence)
            if normalize:
                degrees /= degrees.max()
            states = {name: list(self._states[name]) for name in scope}
            return DiscreteFactor(scope, degrees.shape, degrees, states)

        return table(names) if joint else {name: table([name]) for name in names}

    def map_query(
        self, variables: Iterable[Hashable] | None = None, evidence: Evidence | None = None
    ) -> dict[Hashable, Hashable]:
        """Return a most possible explanation: states of the `variables` with the greatest degree.

        By default, it covers every node that the evidence leaves out or leaves several states.
        Explanations often tie; `query` shows them all.
        """
        given = self._read_row(evidence)
        if variables is None:
            is_open = given.is_imprecise()[:, 0]
            names = [
                n for n, v in self._position.items() if is_open[v] or n not in (evidence or {})
            ]
        else:
            names = self._nodes(variables)
        _check_possible(greatest_degrees(self._tables, given), evidence)

        if len(names) == 1:  # Exactly as `predict` would.
            code = most_possible_states(self._tables, given, self._position[names[0]]).item()
            return {names[0]: self._states[names[0]][code]}
        codes = most_possible_row(self._tables, given)
        return {name: self._states[name][codes[self._position[name]]] for name in names}

    def necessity(self, event: Evidence, evidence: Evidence | None = None) -> float:
        """Return how certain an event is: 1 less the normalised degree of its opposite.

        Parameters
        ----------
        event
            For some nodes, a state or a set of states. The event is that all of these hold.
        evidence
            What is known.
        """
        if not isinstance(event, Mapping) or not event:
            raise TypeError("event must map at least one node to a state or a set of states.")
        claimed, given = self._read_row(event), self._read_row(evidence)
        opposite = 0.0
        for name in event:
            degrees, variable = self._degrees([name], given, evidence), self._position[name]
            holds = claimed.sets[variable][claimed.codes[variable, 0]]
            opposite = max(opposite, degrees[~holds].max(initial=0) / degrees.max())
        return float(1 - opposite)

    def predict(
        self, data: pd.DataFrame, target: Hashable, *, errors: Errors = "raise"
    ) -> pd.Series:
        """Return the most possible state of `target` in each row, given the row's other cells.

        Among states of equal degree, the one wins that does best in the target's own factors.

        Parameters
        ----------
        data
            The evidence. A node without a column counts as missing. The column of `target` and
            columns that are not nodes are ignored.
        target
            The node to predict.
        errors
            A row of degree 0 has no answer: "raise" a ValueError, or "coerce" it to missing.
        """
        rows = self._rows(data := to_pandas(data), target, errors)
        codes = most_possible_states(self._tables, rows, self._position[target])
        _check_rows(codes == IMPOSSIBLE, data, errors)
        variable = self._schema.variables[self._position[target]]
        return variable.decode(codes).set_axis(data.index).rename(target)

    def predict_possibility(
        self,
        data: pd.DataFrame,
        target: Hashable,
        *,
        normalize: bool = False,
        errors: Errors = "raise",
    ) -> pd.DataFrame:
        """Return `query` for `target` in each row, with a column for each state. See `predict`."""
        rows = self._rows(data := to_pandas(data), target, errors)
        degrees = marginals(self._tables, rows, MAX_MIN, keep=[self._position[target]])
        is_impossible = degrees.max(axis=0) == 0
        _check_rows(is_impossible, data, errors)
        degrees[:, is_impossible] = np.nan
        if normalize:
            degrees /= degrees.max(axis=0)
        states = label_index(self._states[target], target)
        return pd.DataFrame(degrees.T, data.index, states)

    def _nodes(self, variables: Iterable[Hashable]) -> list[Hashable]:
        if isinstance(variables, str) or not isinstance(variables, Iterable):
            raise TypeError(f"variables must be a list of nodes, such as [{variables!r}].")
        names = list(variables)
        if unknown := [n for n in names if not (isinstance(n, Hashable) and n in self._position)]:
            raise ValueError(f"The network has no node {quoted(unknown)}.")
        if not names or len(set(names)) < len(names):
            raise ValueError(f"variables must list one or more nodes, each once, not {names!r}.")
        return names

    def _rows(self, data: pd.DataFrame, target: Hashable, errors: Errors) -> Dataset:
        check("errors", errors, Choice(get_args(Errors)))
        return self._schema.encode(data, hidden=self._nodes([target]))

    def _degrees(self, names: list[Hashable], given: Dataset, evidence: Evidence | None) -> Floats:
        keep = [self._position[name] for name in names]
        degrees = marginals(self._tables, given, MAX_MIN, keep)[..., 0]
        _check_possible(degrees, evidence)
        return degrees


def _check_possible(degrees: Floats, evidence: Evidence | None) -> None:
    if not degrees.any():
        raise ValueError(
            f"The evidence {dict(evidence or {})!r} has degree 0: the network rules it out. Give "
            "less of it, or widen a state to a set. A learned network rules out any combination "
            "within a family that no row allowed."
        )


def _check_rows(is_impossible: Bools, data: pd.DataFrame, errors: Errors) -> None:
    if errors == "raise" and is_impossible.any():
        raise ValueError(
            f"The network rules out {is_impossible.sum():,} of the {len(data):,} rows, which have "
            f"degree 0: {quoted(data.index[is_impossible].tolist())}. Pass errors='coerce' to get "
            "missing values for them, or learn with a lower max_indegree."
        )
