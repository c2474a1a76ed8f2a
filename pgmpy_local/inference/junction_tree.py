"""Single queries to any discrete network, as a pgmpy inference engine."""

import math
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.factors.discrete import DiscreteFactor
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._pgmpy import import_inference
from pgmpy_local._typing import Floats
from pgmpy_local.data import MISSING, Variable, label_index, summaries
from pgmpy_local.data.sets import Sets
from pgmpy_local.inference.evidence import read_factors
from pgmpy_local.inference.single_row import Given, SingleRowEngine
from pgmpy_local.model import DiscreteNetwork, as_evidence
from pgmpy_local.model.keeping import kept_directions
from pgmpy_local.model.network import Evidence

VirtualEvidence = Iterable[DiscreteFactor]


class JunctionTreeInference(import_inference()):  # type: ignore[misc]
    """Exact queries to a discrete Bayesian network.

    Every method takes the same three kinds of knowledge.

    - `evidence` maps nodes to their observed states. A binned node also takes a number. A set or
      list means one of those values, and a `pandas.Interval` a number within it. Such a node still
      counts as unknown, so it can be asked about.
    - `virtual_evidence` is soft: a list of `TabularCPD` or `DiscreteFactor`, each over one node,
      whose values are the likelihoods of its states, as in pgmpy.
    - `do` maps nodes to the states that an intervention gives them. Evidence is what is observed
      after it.

    Impossible evidence, an unknown node or state, and a query that needs over 2^26 cells each raise
    a ValueError.

    Parameters
    ----------
    model
        The network. The engine answers for it as it is now, so after a change make a new one.
        A column of a CPD that was rounded is scaled to sum to one.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> garden = pd.DataFrame({"sky": ["rain", "sun"] * 50, "grass": ["wet", "dry"] * 50})
    >>> engine = JunctionTreeInference(DecisionGraphSearch(show_progress=False).fit(garden).model_)
    >>> engine.posteriors({"grass": "wet"})["sky"].round(1).to_dict()
    {'rain': 1.0, 'sun': 0.0}
    >>> engine.map_query(evidence={"grass": "dry"})
    {'sky': 'sun'}
    """

    def __init__(self, model: DiscreteBayesianNetwork) -> None:
        # The base class is not set up, since it would check the model again, in quadratic time.
        network = DiscreteNetwork.of(model)
        self.model = model
        self.variables = list(model.nodes())
        self.schema = network.schema
        self._engine = SingleRowEngine(network)
        self._directions = kept_directions(model)
        self._everything = np.arange(len(network.nodes))
        self._index = self.schema.index(self._everything)

    def posteriors(
        self,
        evidence: Evidence | None = None,
        virtual_evidence: VirtualEvidence | None = None,
        *,
        do: Evidence | None = None,
    ) -> pd.Series:
        """Return the probability of each state of each variable, indexed by both.

        They are in the model's order. An observed state has probability 1. An index takes True
        for 1, so it shows False and True as 0 and 1 if another variable has those numbers.
        """
        given = self._read(evidence, virtual_evidence, do)
        chances = self._engine.marginals(self._everything, given)
        return pd.Series(chances, self._index, name="probability", copy=False)

    def describe(
        self,
        variables: Iterable[Hashable] | None = None,
        evidence: Evidence | None = None,
        virtual_evidence: VirtualEvidence | None = None,
        *,
        do: Evidence | None = None,
        quantiles: ArrayLike = (0.05, 0.5, 0.95),
    ) -> pd.DataFrame:
        """Return a row for each numeric variable, with its "mean", "std" and quantiles, as "5%".

        By default the variables are all the numbers that are not known. Dates and durations must
        be named, and are answered as such. Bins count as in `predict_mean`. If a variable has a
        state for gaps, the answer holds given that it is not in that state.
        """
        shares = summaries.read_shares(quantiles)
        given = self._read(evidence, virtual_evidence, do)
        if variables is None:
            variables = self._unknown_numbers(given)
        targets = self._engine.targets(variables, given)
        side_by_side = self._engine.marginals(np.array(targets), given)
        marginals = np.split(side_by_side, self.schema.n_states[targets].cumsum()[:-1])
        rows = [
            _description(self.schema.variables[v], marginal[None], shares, given.sets.get(v))
            for v, marginal in zip(targets, marginals, strict=True)
        ]
        names = label_index([self.schema.names[v] for v in targets], "variable")
        return pd.DataFrame(rows, names, ["mean", "std", *(f"{100 * s:.10g}%" for s in shares)])

    def query(
        self,
        variables: Iterable[Hashable],
        evidence: Evidence | None = None,
        virtual_evidence: VirtualEvidence | None = None,
        joint: bool = True,
        show_progress: bool = False,
        *,
        do: Evidence | None = None,
        elimination_order: object = None,
    ) -> DiscreteFactor | dict[Hashable, DiscreteFactor]:
        """Return the distribution of the variables: together, or unless `joint` a dict of each.

        `show_progress` and `elimination_order` are ignored.
        """
        given = self._read(evidence, virtual_evidence, do)
        targets = self._engine.targets(variables, given)
        if joint and len(targets) > 1:
            return self._factor(targets, self._engine.joint(targets, given))
        side_by_side = self._engine.marginals(np.array(targets), given)
        if joint:
            return self._factor(targets, side_by_side)
        marginals = np.split(side_by_side, self.schema.n_states[targets].cumsum()[:-1])
        return {
            self.schema.names[v]: self._factor([v], marginal)
            for v, marginal in zip(targets, marginals, strict=True)
        }

    def map_query(
        self,
        variables: Iterable[Hashable] | None = None,
        evidence: Evidence | None = None,
        virtual_evidence: VirtualEvidence | None = None,
        show_progress: bool = False,
        *,
        do: Evidence | None = None,
        elimination_order: object = None,
    ) -> dict[Hashable, Hashable]:
        """Return the states of the variables that are most probable together.

        By default those are all that are not known. Otherwise the others are summed out, which can
        need far larger tables. `show_progress` and `elimination_order` are ignored.
        """
        given = self._read(evidence, virtual_evidence, do)
        if variables is None:
            targets = np.flatnonzero(given.codes == MISSING).tolist()
        else:
            targets = self._engine.targets(variables, given)
        best = zip(targets, self._engine.maximum(targets, given), strict=True)
        return {self.schema.names[v]: self.schema.states[v][code] for v, code in best}

    def evidence_probability(
        self,
        evidence: Evidence | None = None,
        virtual_evidence: VirtualEvidence | None = None,
        *,
        do: Evidence | None = None,
        log: bool = False,
    ) -> float:
        """Return the probability of the evidence, or its `log`. Impossible evidence has 0."""
        given = self._read(evidence, virtual_evidence, do)
        log_probability = self._engine.log_probability(given)
        return log_probability if log else math.exp(log_probability)

    def _read(
        self,
        evidence: Evidence | None,
        virtual_evidence: VirtualEvidence | None,
        do: Evidence | None,
    ) -> Given:
        if virtual_evidence is None and do is None:
            return self._engine.read(evidence)
        likelihoods = read_factors(self.schema, virtual_evidence, "virtual_evidence")
        self._directions.check_intervention(as_evidence(do, "do"))
        return self._engine.read(evidence, do, likelihoods)

    def _unknown_numbers(self, given: Given) -> list[Hashable]:
        unknown = self.schema.select(np.flatnonzero(given.codes == MISSING)).variables
        if names := [v.name for v in unknown if v.is_numeric and not v.scale.is_time]:
            return names
        raise ValueError(
            "No unknown node is a number, so there is nothing to describe. Name any dates in "
            "variables, and use posteriors for labels."
        )

    def _factor(self, variables: list[int], values: Floats) -> DiscreteFactor:
        states = {self.schema.names[v]: self.schema.states[v].copy() for v in variables}
        return DiscreteFactor(list(states), values.shape, values, states)


def _description(
    variable: Variable, chances: Floats, shares: Floats, sets: Sets | None
) -> list[object]:
    """Return the mean, the standard deviation and the quantiles of a single distribution."""
    summaries.check_numeric(variable, "Use posteriors")
    [mean], [std] = summaries.moments(variable, chances, sets)
    [quantiles] = summaries.quantiles(variable, chances, shares, sets)
    mean, *others = summaries.as_cells(variable, np.append(mean, quantiles))
    return [mean, pd.to_timedelta(std, "s") if variable.scale.is_time else std, *others]
