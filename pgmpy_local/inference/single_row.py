"""Questions to a discrete network about one row of evidence.

The network's elimination is planned once. A question is then one row for the kernel of batch
prediction, which builds the junction tree of the variables that bear on it. A set or a range is
soft evidence: its likelihood in each state is how much of that state it allows. Interventions,
joint distributions and maxima over some variables change the arcs or the order of elimination, so
they are planned anew.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import MISSING, TooLargeError, quoted
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.data.sets import Sets
from pgmpy_local.inference.planning import check_plan, fits
from pgmpy_local.inference.propagation import Propagator, RowCodes, RowError
from pgmpy_local.inference.simulation import check_single
from pgmpy_local.model import DiscreteNetwork, Table, ancestral_order, as_evidence
from pgmpy_local.model.network import Evidence, with_ancestors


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
        Soft evidence, each over one variable. That of the sets comes last.
    sets
        By variable, the evidence that is a set or a range.
    """

    evidence: Evidence
    codes: RowCodes
    intervened: list[int]
    likelihoods: Sequence[Table]
    sets: Mapping[int, Sets]


class SingleRowEngine:
    """Exact answers by position. `JunctionTreeInference` gives them labels."""

    def __init__(self, network: DiscreteNetwork) -> None:
        self._schema = network.schema
        self._tables = network.nodes
        self._groups = _rounding_groups(network.nodes)
        may_be_gap = np.ones(len(network.nodes), dtype=bool)
        self._planned = Propagator(network.nodes, may_be_gap, MAX_TABLE_CELLS)

    def read(
        self,
        evidence: Evidence | None,
        do: Evidence | None = None,
        likelihoods: Sequence[Table] = (),
    ) -> Given:
        """Encode what is known."""
        evidence = as_evidence(evidence)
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
        return Given(evidence, codes, intervened, [*likelihoods, *of_sets], row.sets)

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
        groups = self._groups[targets]
        with self._propagator(targets, given) as propagator:
            if not groups.any():
                return propagator.posteriors(given.codes.copy(), targets)[0]
            group_of_state = groups.repeat(self._schema.n_states[targets])
            chances = np.empty(len(group_of_state))
            for group in set(groups.tolist()):
                found = propagator.posteriors(given.codes.copy(), targets[groups == group])
                chances[group_of_state == group] = found[0]
        return chances

    def joint(self, targets: list[int], given: Given) -> Floats:
        """Return the targets' distribution together, with an axis for each."""
        n_cells = self._schema.n_configurations(targets)
        if n_cells > MAX_TABLE_CELLS:
            raise TooLargeError(
                f"The joint distribution has {n_cells:,} cells, past the limit of "
                f"{MAX_TABLE_CELLS:,}. Ask for fewer variables, or pass joint=False."
            )
        with self._propagator(targets, given, last=targets) as propagator:
            return propagator.joint(given.codes.copy(), targets)

    def maximum(self, targets: list[int], given: Given) -> list[int]:
        """Return the targets' states that are most probable together."""
        # Sums have to come before maxima. If every gap is a target, any order will do.
        has_sums = len(targets) < (given.codes == MISSING).sum()
        with self._propagator(targets, given, last=targets if has_sums else ()) as propagator:
            best = propagator.maximum(given.codes.copy(), np.array(targets, dtype=np.intp))
        return best[targets, 0].tolist()

    def log_probability(self, given: Given) -> float:
        """Return the log probability of the evidence."""
        with self._propagator([], given) as propagator:
            return propagator.log_likelihoods(given.codes).item()

    @contextmanager
    def _propagator(
        self, targets: Iterable[int], given: Given, last: Sequence[int] = ()
    ) -> Iterator[Propagator]:
        """Yield what can answer about the targets, and name the evidence if it fails."""
        propagator = self._planned
        if given.intervened or last or not fits(propagator.plan):
            propagator = self._replanned(targets, given, last)
            check_plan(propagator.plan, self._schema, "Observe more of them, ask about fewer")
        try:
            yield propagator.weighted(given.likelihoods)
        except RowError as error:
            soft = " with the virtual evidence" if len(given.likelihoods) > len(given.sets) else ""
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
        return Propagator(tables, is_gap & is_relevant, MAX_TABLE_CELLS, last=last)

    def _flat(self, variable: int) -> Table:
        """Return a table without parents that changes no product."""
        return Table((variable,), np.ones(self._schema.n_states[variable]))


def _rounding_groups(tables: list[Table]) -> Ints:
    """Give variables the same number if they descend from the same tables that were rounded.

    A published table's columns may not quite sum to one. That must not move the posterior of a
    variable that it has no bearing on, so each group gets a pass that leaves out the others'
    tables. A network that was not rounded is a single group.
    """
    rounded_above: dict[int, frozenset[int]] = {}
    for child in ancestral_order(tables):
        family, values = tables[child]
        rounded = frozenset[int]().union(*(rounded_above[parent] for parent in family[1:]))
        if np.abs(values.sum(axis=0) - 1).max() > 1e-10:
            rounded |= {child}
        rounded_above[child] = rounded
    number_of: dict[frozenset[int], int] = {}
    return np.array(
        [number_of.setdefault(rounded_above[v], len(number_of)) for v in range(len(tables))]
    )
