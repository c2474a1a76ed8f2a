"""How much each witness is to count.

Features that repeat one another would outvote the rest. So every feature gets a weight from 0 to 1.
The weights are those that best predict each record's class from the other records' votes. That is a
convex problem, like a logistic regression.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.possibilistic.records import Records
from pgmpy_local.possibilistic.witnesses import CLASS, Panel, Witness


def weigh(records: Records, is_telling: list[bool]) -> Panel:
    """Return a witness for every feature, with its weight: 0 if it tells no classes apart."""
    witnesses = [Witness.of(records, feature) for feature in range(1, len(records.names))]
    classes = records.codes[CLASS]
    counts = records.row_weights
    log_prior = np.log(np.bincount(classes, counts, records.schema.n_states[CLASS]) + 1)
    testimony = _Testimony(records, witnesses)
    rows = np.arange(len(classes))
    shares = counts / counts.sum()

    def loss(weights: Floats) -> tuple[float, Floats]:
        """Return the mean log loss, and its gradient."""
        log_chances = log_softmax(log_prior + testimony.scores(weights), axis=1)
        errors = np.exp(log_chances)
        errors[rows, classes] -= 1
        value = -shares @ log_chances[rows, classes]
        return value, testimony.gradient(errors * shares[:, None])

    zeros = np.zeros(len(witnesses))
    # Noise changes the loss so little that it could get any weight.
    bounds = [(0, int(tells)) for tells in is_telling]
    best = minimize(loss, zeros, method="L-BFGS-B", jac=True, bounds=bounds)
    return Panel(log_prior, witnesses, best.x)


class _Testimony:
    """Each witness's log shares for each record, counted without that record's own vote.

    Records with the same cell and class get the same, so each such *statement* is stored once.
    """

    def __init__(self, records: Records, witnesses: list[Witness]) -> None:
        found = [_statements(records, witness) for witness in witnesses]
        sizes = [len(statements) for statements, _ in found]
        self._log_shares = np.concatenate([statements for statements, _ in found])
        self._witness_of = np.repeat(np.arange(len(witnesses)), sizes)

        columns = np.column_stack([of_record for _, of_record in found])
        columns += np.cumsum([0, *sizes[:-1]])
        row_starts = np.arange(0, columns.size + 1, len(witnesses))
        self._applies = sparse.csr_array((np.ones(columns.size), columns.ravel(), row_starts))

    def scores(self, weights: Floats) -> Floats:
        """Return the weighted sums, in the shape `(n_records, n_classes)`."""
        return self._applies @ (self._log_shares * weights[self._witness_of, None])

    def gradient(self, by_score: Floats) -> Floats:
        """Turn a gradient by the scores into one by the weights."""
        by_statement = ((self._applies.T @ by_score) * self._log_shares).sum(axis=1)
        return np.bincount(self._witness_of, by_statement).astype(float)


def _statements(records: Records, witness: Witness) -> tuple[Floats, Ints]:
    """Return a witness's distinct statements, as `(n_statements, n_classes)`, and each record's."""
    n_classes = records.schema.n_states.item(CLASS)
    pairs = records.codes[witness.variable] * n_classes + records.codes[CLASS]
    distinct_pairs, of_record = np.unique(pairs, return_inverse=True)
    codes, classes = np.divmod(distinct_pairs, n_classes)

    own_vote = np.minimum(1, np.bincount(of_record, records.row_weights))
    left_out = own_vote[:, None] * (classes[:, None] == np.arange(n_classes))
    log_shares = witness.log_shares(records.sets[witness.variable][codes], left_out)
    # Only differences between classes matter, and so a witness with one state says exactly 0.
    return log_shares - log_shares[:, :1], of_record
