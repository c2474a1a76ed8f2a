"""Questions to a discrete network about one row of evidence.

The network's elimination is planned once. A question is then one row for the kernels of batch
prediction, which build the junction tree of the variables that bear on it. A set or a range is
soft evidence: its likelihood in each state is how much of that state it allows. Interventions,
joint distributions and maxima over some variables change the arcs or the order of elimination, so
they are planned anew.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import MISSING, TooLargeError, quoted
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.data.sets import Sets
from pgmpy_local.inference.evidence import StateReader
from pgmpy_local.inference.planning import check_plan, fits
from pgmpy_local.inference.propagation import Propagator, RowCodes, RowError, rescaled
from pgmpy_local.inference.simulation import check_single
from pgmpy_local.model import DiscreteNetwork, Table, as_evidence
from pgmpy_local.model.network import Evidence, with_ancestors

Answer = TypeVar("Answer")


class Given(NamedTuple):
    """What a question takes as known.

    Attributes
    ----------
    evidence
        The observed cells as the user gave them, for errors.
    codes : (n_variables, 1)
        Both the evidence and the interventions.
    intervened
        The variables that are cut off from their parents.
    likelihoods
        Soft evidence, each over one variable, including that of sets.
    sets
        By variable, the evidence that is a set or a range, if it says more than its likelihoods.
    has_virtual
        Whether the user gave any likelihoods as such.
    """

    evidence: Evidence
    codes: RowCodes
    intervened: list[int]
    likelihoods: Sequence[Table]
    sets: Mapping[int, Sets]
    has_virtual: bool


class SingleRowEngine:
    """Exact answers by position. `JunctionTreeInference` gives them labels."""

    def __init__(self, network: DiscreteNetwork) -> None:
        self._schema = network.schema
        self._tables = rescaled(network.nodes)
        self._reader = StateReader(network.schema)
        may_be_gap = np.ones(len(network.nodes), dtype=bool)
        self._planned = Propagator(self._tables, may_be_gap, MAX_TABLE_CELLS, is_thorough=True)

    def read(
        self,
        evidence: Evidence | None,
        do: Evidence | None = None,
        likelihoods: Sequence[Table] = (),
    ) -> Given:
        """Encode what is known."""
        evidence = as_evidence(evidence)
        has_virtual = bool(likelihoods)
        if do is None and (plain := self._reader.read(evidence)):
            codes, of_sets = plain
            return Given(evidence, codes, [], [*likelihoods, *of_sets], {}, has_virtual)

        do = as_evidence(do, "do")
        if both := [name for name in do if name in evidence]:
            raise ValueError(f"Both evidence and do name {quoted(both)}. Choose one.")
        row = self._schema.encode_row(evidence | do)
        check_single(row, do)
        of_sets = [
            Table((v,), sets.shares(self._schema.variables[v])[0]) for v, sets in row.sets.items()
        ]
        intervened = [self._schema.position[name] for name in do]
        codes = row.blanked().evidence()
        return Given(evidence, codes, intervened, [*likelihoods, *of_sets], row.sets, has_virtual)

    def targets(self, names: Iterable[Hashable], given: Given) -> list[int]:
        """Return the variables that are asked about, which must all differ and be unknown."""
        targets = self._schema.positions(names)
        if not targets or len(set(targets)) < len(targets):
            raise ValueError(f"variables must list one or more nodes, each once, not {names!r}.")
        if known := [self._schema.names[v] for v in targets if given.codes[v] != MISSING]:
            raise ValueError(f"{quoted(known)} is asked about, but also given. Leave one out.")
        return targets

    def marginals(self, targets: Ints, given: Given) -> Floats:
        """Return the targets' distributions, side by side."""
        try:
            return self._ask(Propagator.posteriors, targets, given)[0]
        except TooLargeError:
            if len(targets) == 1:
                raise
        # Fewer variables have fewer ancestors, and so smaller cliques.
        return np.concatenate([self.marginals(half, given) for half in np.array_split(targets, 2)])

    def joint(self, targets: list[int], given: Given) -> Floats:
        """Return the targets' distribution together, with an axis for each."""
        n_cells = self._schema.n_configurations(targets)
        if n_cells > MAX_TABLE_CELLS:
            raise TooLargeError(
                f"The joint distribution has {n_cells:,} cells, past the limit of "
                f"{MAX_TABLE_CELLS:,}. Ask for fewer variables, or pass joint=False."
            )
        return self._ask(Propagator.joint, np.array(targets), given, last=targets)

    def conditionals(self, targets: list[int], given: Given, first: int) -> list[Table]:
        """Return the distribution of all gaps by the chain rule, which begins with `first`."""
        return self._ask(Propagator.conditionals, np.array(targets), given, last=[first])

    def maximum(self, targets: list[int], given: Given) -> list[int]:
        """Return the targets' states that are most probable together."""
        # Sums have to come before maxima. If every gap is a target, any order will do.
        has_sums = len(targets) < (given.codes == MISSING).sum()
        last = targets if has_sums else ()
        best = self._ask(Propagator.maximum, np.array(targets, dtype=np.intp), given, last)
        return best[targets, 0].tolist()

    def log_probability(self, given: Given) -> float:
        """Return the log probability of the evidence."""

        def question(propagator: Propagator, codes: RowCodes, _: Ints) -> float:
            return propagator.log_likelihoods(codes).item()

        return self._ask(question, np.empty(0, np.intp), given)

    def _ask(
        self,
        question: Callable[[Propagator, RowCodes, Ints], Answer],
        targets: Ints,
        given: Given,
        last: Sequence[int] = (),
    ) -> Answer:
        """Put a question to a propagator that can answer it, and name the evidence if it fails."""
        propagator = self._planned
        if given.intervened or last or not fits(propagator.plan):
            propagator = self._replanned(targets, given, last)
            check_plan(propagator.plan, self._schema, "Observe more of them, ask about fewer")
        try:
            return question(propagator.weighted(given.likelihoods), given.codes.copy(), targets)
        except RowError as error:
            soft = " with the virtual evidence" if given.has_virtual else ""
            raise ValueError(f"The evidence {given.evidence!r}{soft} {error}.") from None

    def _replanned(self, targets: Iterable[int], given: Given, last: Sequence[int]) -> Propagator:
        """Plan for one question alone, without the variables that have no bearing on it."""
        tables = self._tables.copy()
        for variable in given.intervened:
            tables[variable] = self._flat(variable)
        weighted = [likelihood.variables[0] for likelihood in given.likelihoods]

        is_gap = given.codes[:, 0] == MISSING
        is_named = ~is_gap
        is_named[[*targets, *weighted]] = True
        is_relevant = with_ancestors(tables, is_named)
        for variable in np.flatnonzero(~is_relevant).tolist():
            tables[variable] = self._flat(variable)
        return Propagator(
            tables, is_gap & is_relevant, MAX_TABLE_CELLS, last=last, is_thorough=True
        )

    def _flat(self, variable: int) -> Table:
        """Return a table without parents that changes no product."""
        return Table((variable,), np.ones(self._schema.n_states[variable]))
