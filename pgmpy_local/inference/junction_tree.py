"""Single queries to any discrete network, as a pgmpy inference engine.

The network is read and its elimination is planned once. A query is then one row for the kernel of
batch prediction, which builds the junction tree of the variables that bear on it. Interventions,
soft evidence, joint distributions and maxima over some variables change the tables or the order of
elimination, so they are planned anew.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pandas as pd
from pgmpy.factors.discrete import DiscreteFactor
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._pgmpy import import_inference, states_of, values_of
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import MISSING, TooLargeError, quoted, sorted_labels
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.inference.planning import check_plan, fits
from pgmpy_local.inference.propagation import Codes, Propagator, RowError
from pgmpy_local.model.network import Table, ancestral_order, read_network

Evidence = Mapping[Hashable, object]
VirtualEvidence = Iterable[DiscreteFactor]


class _Given(NamedTuple):
    """What a question takes as known. The `codes` are one row, of evidence and interventions."""

    evidence: Evidence
    codes: Codes
    set_by_hand: list[int]
    likelihoods: list[Table]


class JunctionTreeInference(import_inference()):  # type: ignore[misc]
    """Exact queries to a discrete Bayesian network.

    Every method takes the same three kinds of knowledge.

    - `evidence` maps nodes to their observed states. A binned node also takes a number.
    - `virtual_evidence` is soft: a list of `TabularCPD` or `DiscreteFactor`, each over one node,
      whose values are the likelihoods of its states, as in pgmpy.
    - `do` maps nodes to the states that an intervention gives them. Evidence is what is observed
      after it.

    Impossible evidence, an unknown node or state, and a query that needs over 2^26 cells each raise
    a ValueError.

    Parameters
    ----------
    model
        The network. After changing it, make a new engine.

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
        # The base class would check the model in quadratic time, and `read_network` has done that.
        self.schema, self._tables = read_network(model)
        self.model, self.variables = model, model.nodes()
        self._everything = np.arange(len(self._tables))
        self._index = self.schema.index(self._everything)
        self._groups = _rounding_groups(self._tables)
        self._planned = Propagator(self._tables, self._everything >= 0, MAX_TABLE_CELLS)

    def posteriors(
        self,
        evidence: Evidence | None = None,
        virtual_evidence: VirtualEvidence | None = None,
        *,
        do: Evidence | None = None,
    ) -> pd.Series:
        """Return the probability of each state of each variable, indexed by both.

        They are in the model's order. An observed state has probability 1.
        """
        values = self._marginals(self._everything, self._read(evidence, virtual_evidence, do))
        return pd.Series(values, self._index, name="probability", copy=False)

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
        targets = self._targets(variables, given)
        if joint and len(targets) > 1:
            if (n_cells := self.schema.n_configurations(targets)) > MAX_TABLE_CELLS:
                raise TooLargeError(
                    f"The joint distribution has {n_cells:,} cells, past the limit of "
                    f"{MAX_TABLE_CELLS:,}. Ask for fewer variables, or pass joint=False."
                )
            with self._ask(targets, given, last=targets) as propagator:
                return self._factor(targets, propagator.joint(given.codes, targets))

        values = self._marginals(np.array(targets), given)
        parts = zip(targets, np.split(values, self.schema.n_states[targets].cumsum()), strict=False)
        factors = {self.schema.names[v]: self._factor([v], own) for v, own in parts}
        return factors.popitem()[1] if joint else factors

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
        unknown = np.flatnonzero(given.codes == MISSING).tolist()
        targets = unknown if variables is None else self._targets(variables, given)
        last = targets if len(targets) < len(unknown) else []
        with self._ask(targets, given, last) as propagator:
            best = propagator.maximum(given.codes, np.array(targets, dtype=np.intp))
        return {self.schema.names[v]: self.schema.states[v][best.item(v)] for v in targets}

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
        with self._ask([], given) as propagator:
            log_probability = propagator.log_likelihoods(given.codes).item()
        return log_probability if log else math.exp(log_probability)

    def _marginals(self, targets: Ints, given: _Given) -> Floats:
        """Return the targets' distributions, side by side."""
        groups = self._groups[targets]
        with self._ask(targets, given) as propagator:
            if not groups.any():
                return propagator.posteriors(given.codes.copy(), targets)[0]
            group_of_state = groups.repeat(self.schema.n_states[targets])
            values = np.empty(len(group_of_state))
            for group in set(groups.tolist()):
                found = propagator.posteriors(given.codes.copy(), targets[groups == group])
                values[group_of_state == group] = found[0]
        return values

    @contextmanager
    def _ask(
        self, targets: Iterable[int], given: _Given, last: Sequence[int] = ()
    ) -> Iterator[Propagator]:
        """Yield what can answer about the targets, and name what fails."""
        propagator = self._planned
        if given.set_by_hand or given.likelihoods or last or not fits(propagator.plan):
            propagator = self._replanned(targets, given, last)
            check_plan(propagator.plan, self.schema, "Observe more of them, ask about fewer")
        try:
            yield propagator
        except RowError as error:
            soft = " with the virtual evidence" if given.likelihoods else ""
            raise ValueError(f"The evidence {dict(given.evidence)!r}{soft} {error}.") from None

    def _replanned(self, targets: Iterable[int], given: _Given, last: Sequence[int]) -> Propagator:
        """Plan for one question alone, without the variables that have no bearing on it."""
        tables, n_states = self._tables.copy(), self.schema.n_states
        for variable in given.set_by_hand:
            tables[variable] = Table((variable,), np.ones(n_states[variable]))
        weighted = [likelihood.variables[0] for likelihood in given.likelihoods]
        for variable, likelihood in zip(weighted, given.likelihoods, strict=True):
            family, values = tables[variable]
            tables[variable] = Table(family, values * likelihood.aligned(family))

        is_gap = given.codes[:, 0] == MISSING
        is_relevant = ~is_gap
        is_relevant[[*targets, *weighted]] = True
        for variable in reversed(ancestral_order(tables)):
            if is_relevant[variable]:
                is_relevant[list(tables[variable].variables)] = True
            else:
                tables[variable] = Table((variable,), np.ones(n_states[variable]))
        return Propagator(
            tables, is_gap & is_relevant, MAX_TABLE_CELLS, last=last, weighted=weighted
        )

    def _read(
        self,
        evidence: Evidence | None,
        virtual_evidence: VirtualEvidence | None,
        do: Evidence | None,
    ) -> _Given:
        for option, cells in ("evidence", evidence), ("do", do):
            if not isinstance(cells, Mapping | None):
                raise TypeError(f"{option} must be a dict from nodes to states, not {cells!r:.60}.")
        if both := [name for name in do or () if name in (evidence or ())]:
            raise ValueError(f"Both evidence and do name {quoted(both)}. Choose one.")
        codes = self.schema.encode_row({**(evidence or {}), **(do or {})}).evidence()
        if unset := [name for name in do or () if codes[self.schema.position[name]] == MISSING]:
            raise ValueError(f"do gives {quoted(unset)} no state.")
        if isinstance(virtual_evidence, DiscreteFactor):
            raise TypeError("virtual_evidence must be a list, also of a single factor.")
        likelihoods = list(map(self._likelihood, virtual_evidence or ()))
        return _Given(evidence or {}, codes, self.schema.positions(do or ()), likelihoods)

    def _targets(self, variables: Iterable[Hashable], given: _Given) -> list[int]:
        targets = self.schema.positions(variables)
        if not targets or len(set(targets)) < len(targets):
            raise ValueError(
                f"variables must list one or more nodes, each once, not {variables!r}."
            )
        if known := [self.schema.names[v] for v in targets if given.codes[v] != MISSING]:
            raise ValueError(f"{quoted(known)} is asked about, but also given. Leave one out.")
        return targets

    def _likelihood(self, factor: DiscreteFactor) -> Table:
        """Read one piece of virtual evidence. If it names the states, they may be in any order."""
        if not isinstance(factor, DiscreteFactor) or len(factor.variables) != 1:
            raise TypeError("virtual_evidence must list TabularCPDs or factors over one node each.")
        [variable], [(name, given)] = (
            self.schema.positions(factor.variables),
            states_of(factor).items(),
        )
        states, values = self.schema.states[variable], values_of(factor)
        is_unnamed = repr(given) == repr(list(range(len(states))))  # False and True are names.
        if is_unnamed and repr(sorted_labels(states)) == repr(given) and states != given:
            raise ValueError(
                f"The virtual evidence for {name!r} could be by position or by state. Give it the "
                f"state_names {states!r}, in that order."
            )
        if not is_unnamed and set(given) == set(states):
            values = values[[given.index(state) for state in states]]
        elif not is_unnamed:
            raise ValueError(
                f"The virtual evidence for {name!r} has the states {quoted(given)}, but the node "
                f"has {quoted(states)}."
            )
        if not (np.isfinite(values) & (values >= 0)).all():
            raise ValueError(f"The virtual evidence for {name!r} must be finite and not negative.")
        return Table((variable,), values)

    def _factor(self, variables: list[int], values: Floats) -> DiscreteFactor:
        states = {self.schema.names[v]: self.schema.states[v].copy() for v in variables}
        return DiscreteFactor(list(states), values.shape, values, states)


def _rounding_groups(tables: list[Table]) -> Ints:
    """Give variables the same number if they descend from the same tables that were rounded.

    A published table's columns may not quite sum to one. That must not move the posterior of a
    variable that it has no bearing on, so each group gets a pass that leaves out the others'
    tables. A network that was not rounded is a single group.
    """
    rounded: dict[int, frozenset[int]] = {}
    for child in ancestral_order(tables):
        (_, *parents), values = tables[child]
        own = [child] if np.abs(values.sum(axis=0) - 1).max() > 1e-10 else []
        rounded[child] = frozenset(own).union(*(rounded[parent] for parent in parents))
    numbers: dict[frozenset[int], int] = {}
    return np.array([numbers.setdefault(rounded[v], len(numbers)) for v in range(len(tables))])
