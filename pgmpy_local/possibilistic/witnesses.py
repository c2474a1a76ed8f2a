"""What features say about a class that is their only parent, if cells may be imprecise.

Each feature is a *witness*, and has a share of each of its states in each class. A class's score is
its own share of the records, times the shares of the row's states, each raised to the feature's
weight.

Imprecise records leave a share open between two bounds: the records that are that state, and those
that could be. One class *dominates* another if it leads however all the imprecise cells are filled,
those of the row included. Different classes hold different records, and each feature is filled on
its own, so the worst filling can be found feature by feature. See Corani and Zaffalon, "Learning
reliable classifiers from small or incomplete data sets: the naive credal classifier 2" (2008),
which also varies the prior, and has no weights.

A weight is judged from the cells that were seen, so it is no reason to discount the hidden ones. If
the ill hide their positive tests, the test seems to say nothing, and has weight 0. So in a test of
dominance, whatever a filling adds against the leader counts in full.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.possibilistic.records import Records

CLASS = 0
"""The class's position among the variables."""


class Witness(NamedTuple):
    """One feature's tables, of shape `(n_states, n_classes)`.

    Each class has one more record, which is split evenly among the states, so that no share is 0.

    Attributes
    ----------
    votes, n_voters
        The records that say anything of the feature, each split among the states that it allows,
        and their number in each class.
    least, most
        The share of the records that are a state, and of those that could be.
    """

    variable: int
    votes: Floats
    n_voters: Floats
    least: Floats
    most: Floats

    @classmethod
    def of(cls, records: Records, variable: int) -> Self:
        """Count the records, whose classes are precise."""
        sets = records.sets[variable]
        counts = np.zeros((len(sets), records.schema.n_states[CLASS]))
        np.add.at(counts, (records.codes[variable], records.codes[CLASS]), records.row_weights)

        n_states = sets.shape[1]
        sizes = sets.sum(axis=1)
        says_something = (sizes > 0) & (sizes < n_states)
        vote_of_set = np.divide(1, sizes, out=np.zeros(len(sets)), where=says_something)
        votes = sets.T @ (counts * vote_of_set[:, None])
        n_voters = votes.sum(axis=0) + 1
        total = counts.sum(axis=0) + 1
        # The extra record says as little as the others. Or a class whose records are all blank
        # would get a fair share of every state, and win wherever the evidence is mixed.
        votes += n_voters / total / n_states

        least = (counts[:n_states] + 1 / n_states) / total
        most = (sets.T @ counts + 1 / n_states) / total
        return cls(variable, votes, n_voters, least, most)

    def log_shares(self, sets: Bools, left_out: Floats | float = 0.0) -> Floats:
        """Return the log share of the votes that each set holds, as `(n_sets, n_classes)`.

        So many records with that set may be `left_out`. A blank cell is no evidence.
        """
        is_blank = sets.all(axis=1, keepdims=True)
        held = sets @ self.votes - left_out
        shares = np.divide(held, self.n_voters - left_out, np.ones_like(held), where=~is_blank)
        return np.log(shares)

    def least_leads(self, sets: Bools, leader: int, weight: float) -> Floats:
        """Return the least that the feature adds to one class's lead over each, for each set."""
        # The log ratio of the two shares of each state, under its worst and its best filling.
        worst = np.log(self.least[:, [leader]] / self.most)
        best = np.log(self.most[:, [leader]] / self.least)
        # What speaks against the leader even at best was seen. The rest may be in hidden cells.
        hidden = np.minimum(worst, 0) - np.minimum(best, 0)
        leads = weight * worst + (1 - weight) * hidden
        leads[:, leader] = 0
        owners, states = sets.nonzero()
        return np.minimum.reduceat(leads[states], owners.searchsorted(np.arange(len(sets))))


class Panel(NamedTuple):
    """The log share of each class, and the witnesses with their weights."""

    log_prior: Floats
    witnesses: list[Witness]
    weights: Floats

    def scores(self, rows: Records) -> Floats:
        """Return the log scores by votes, in the shape `(n_rows, n_classes)`.

        A share of the votes lies within its bounds, so the best class is never dominated.
        """
        scores = np.tile(self.log_prior, (len(rows.row_weights), 1))
        for witness, weight, sets, set_of_row in self._hearings(rows):
            scores += weight * witness.log_shares(sets)[set_of_row]
        return scores

    def undominated(self, rows: Records) -> Bools:
        """Say which classes no other dominates, in the shape `(n_rows, n_classes)`."""
        hearings = list(self._hearings(rows))
        is_left = np.ones((len(rows.row_weights), len(self.log_prior)), dtype=bool)
        for leader, log_share in enumerate(self.log_prior):
            leads = np.tile(log_share - self.log_prior, (len(is_left), 1))
            for witness, weight, sets, set_of_row in hearings:
                leads += witness.least_leads(sets, leader, weight)[set_of_row]
            is_left &= leads <= ROUNDING
        return is_left

    def _hearings(self, rows: Records) -> Iterator[tuple[Witness, float, Bools, Ints]]:
        """Yield each witness, its weight, the distinct sets in its column, and each row's."""
        for witness, weight in zip(self.witnesses, self.weights.tolist(), strict=True):
            codes, set_of_row = np.unique(rows.codes[witness.variable], return_inverse=True)
            yield witness, weight, rows.sets[witness.variable][codes], set_of_row
