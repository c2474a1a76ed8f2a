"""Min-max inference: tables combine by minimum, and variables are eliminated by maximum.

These take the place of the product and the sum in a Bayesian network. The minimum distributes over
the maximum, so the same variable elimination is exact. A degree of possibility says only how far an
event is not ruled out. The event is *necessary* as far as its opposite is ruled out. See Dubois and
Prade, "Possibility theory" (1988).
"""

from collections.abc import Hashable, Iterable
from typing import Literal, get_args

import numpy as np
import pandas as pd
from pgmpy.factors.discrete import DiscreteFactor

from pgmpy_local._options import Choice, check
from pgmpy_local._typing import Floats
from pgmpy_local.data import label_index, to_pandas
from pgmpy_local.data.variable import Unseen
from pgmpy_local.model import as_evidence
from pgmpy_local.model.network import Evidence
from pgmpy_local.possibilistic.batching import marginals
from pgmpy_local.possibilistic.degrees import (
    greatest_degrees,
    most_possible_row,
    most_possible_states,
)
from pgmpy_local.possibilistic.elimination import MAX_MIN
from pgmpy_local.possibilistic.network import PossibilisticNetwork
from pgmpy_local.possibilistic.records import Records

Errors = Literal["raise", "coerce"]


class PossibilisticInference:
    """Exact queries to a `PossibilisticNetwork`, by variable elimination.

    Evidence maps some nodes to a state, or to a set or list of the states that are left. Evidence
    of degree 0 is a ValueError, and so is an elimination that needs too large a table. Precise
    cells are only looked up, so more of them make that table smaller.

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
        self._chooser = model._chooser()
        self._schema = self._chooser.network.schema
        self._tables = self._chooser.network.nodes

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

        Notes
        -----
        Drop a variable from a result with its `maximize`. Its `marginalize` and `normalize` sum,
        which is wrong for degrees.
        """
        targets = self._positions(variables)
        evidence = as_evidence(evidence)
        given = Records.of(self._schema.encode_row(evidence))

        def factor_of(scope: list[int]) -> DiscreteFactor:
            degrees = self._degrees(scope, given, evidence)
            if normalize:
                degrees /= degrees.max()
            own = self._schema.select(scope)
            states = {name: list(listed) for name, listed in own.state_names.items()}
            return DiscreteFactor(own.names, degrees.shape, degrees, states)

        if joint:
            return factor_of(targets)
        return {self._schema.names[target]: factor_of([target]) for target in targets}

    def map_query(
        self, variables: Iterable[Hashable] | None = None, evidence: Evidence | None = None
    ) -> dict[Hashable, Hashable]:
        """Return a most possible explanation: states of the `variables` with the greatest degree.

        By default, it covers every node that the evidence leaves out or leaves several states.
        Explanations often tie, and `query` shows them all. Here a node's own factors settle a tie:
        by their lowest degree, then by the second lowest, and so on.
        """
        evidence = as_evidence(evidence)
        given = Records.of(self._schema.encode_row(evidence))
        names = self._schema.names
        if variables is None:
            is_open = given.is_imprecise()[:, 0]
            targets = [v for v, name in enumerate(names) if is_open[v] or name not in evidence]
        else:
            targets = self._positions(variables)
        _check_possible(greatest_degrees(self._tables, given), evidence)

        states = self._schema.states
        if len(targets) == 1:  # The other nodes need no states then.
            [target] = targets
            code = most_possible_states(self._tables, given, target).item()
            return {names[target]: states[target][code]}
        codes = most_possible_row(self._tables, given)
        return {names[target]: states[target][codes[target]] for target in targets}

    def necessity(self, event: Evidence, evidence: Evidence | None = None) -> float:
        """Return how certain an event is: 1 less the normalised degree of its opposite.

        Parameters
        ----------
        event
            For some nodes, a state or a set of states. The event is that all of these hold.
        evidence
            What is known.
        """
        event = as_evidence(event, "event")
        if not event:
            raise TypeError("event must map at least one node to a state or a set of states.")
        evidence = as_evidence(evidence)
        claimed = Records.of(self._schema.encode_row(event))
        given = Records.of(self._schema.encode_row(evidence))

        # The event fails if any of its parts does, so its opposite is as possible as the best way.
        opposite = 0.0
        for variable in self._schema.positions(event):
            degrees = self._degrees([variable], given, evidence)
            holds = claimed.sets[variable][claimed.codes[variable, 0]]
            opposite = max(opposite, degrees[~holds].max(initial=0) / degrees.max())
        return float(1 - opposite)

    def predict(
        self, data: pd.DataFrame, target: Hashable, *, errors: Errors = "raise"
    ) -> pd.Series:
        """Return the best guess at `target` in each row, given the row's other cells.

        Every row gets an answer, even one of degree 0. In a learned network the records vote, and
        each has one vote however many cases it allows. So the answer need not be the most possible
        state, which a few nearly blank records can decide.

        If any factor was written or edited by hand, there are no votes. The answer is then the most
        possible state, as in `map_query`, or else the one that the fewest factors rule out.

        Parameters
        ----------
        data
            The evidence. A node without a column counts as missing. The column of `target` and
            columns that are not nodes are ignored.
        target
            The node to predict.
        errors
            For a value that is no state: "raise" a ValueError, or "coerce" it to missing.
        """
        data = to_pandas(data)
        rows, variable = self._read_rows(data, target, errors)
        codes = self._chooser.best_states(rows, variable)
        answers = self._schema.variables[variable].decode(codes)
        return answers.set_axis(data.index).rename(target)

    def predict_possibility(
        self,
        data: pd.DataFrame,
        target: Hashable,
        *,
        normalize: bool = False,
        errors: Errors = "raise",
    ) -> pd.DataFrame:
        """Return `query` for `target` in each row, with a column for each state.

        A row that the network rules out gets 0 for every state. The other parameters are those of
        `predict`.
        """
        data = to_pandas(data)
        rows, variable = self._read_rows(data, target, errors)
        degrees = marginals(self._tables, rows, MAX_MIN, keep=[variable])  # (n_states, n_rows)
        if normalize:
            np.divide(degrees, degrees.max(axis=0), out=degrees, where=degrees > 0)
        states = label_index(self._schema.states[variable], target)
        return pd.DataFrame(degrees.T, data.index, states)

    def _positions(self, variables: Iterable[Hashable]) -> list[int]:
        positions = self._schema.positions(variables)
        if not positions or len(set(positions)) < len(positions):
            names = self._schema.select(positions).names
            raise ValueError(f"variables must list one or more nodes, each once, not {names!r}.")
        return positions

    def _read_rows(
        self, data: pd.DataFrame, target: Hashable, errors: Errors
    ) -> tuple[Records, int]:
        """Return the rows with the target hidden, and the target's position."""
        check("errors", errors, Choice(get_args(Errors)))
        [variable] = self._schema.positions([target])
        unseen: Unseen = "error" if errors == "raise" else "missing"
        return Records.of(self._schema.encode(data, hidden=[target], unseen=unseen)), variable

    def _degrees(self, keep: list[int], given: Records, evidence: Evidence) -> Floats:
        """Return the degrees of some variables together with one row of evidence."""
        degrees = marginals(self._tables, given, MAX_MIN, keep)[..., 0]
        _check_possible(degrees, evidence)
        return degrees


def _check_possible(degrees: Floats, evidence: Evidence) -> None:
    if not degrees.any():
        raise ValueError(
            f"The evidence {evidence!r} has degree 0: the network rules it out. Give "
            "less of it, or widen a state to a set. A learned network rules out any combination "
            "within a family that no row allowed. For a best guess all the same, use predict."
        )
