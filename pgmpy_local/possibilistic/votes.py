"""Counts in which every record has one vote.

A degree counts a record in full for each entry that it allows. That makes it a safe bound, but a
poor guide to what is likely: the less a record says, the more entries it raises. So wherever one
answer has to be picked, be it a parent or a state, a record splits its vote among those entries.
"""

import numpy as np

from pgmpy_local._typing import Floats, Parents
from pgmpy_local.data import Dataset
from pgmpy_local.possibilistic.boxes import distinct_rows
from pgmpy_local.possibilistic.projections import BoxTabulator


class VoteCounter(BoxTabulator):
    """Makes tables of counts. All have the same total, so a measure can compare them."""

    def __init__(self, data: Dataset) -> None:
        boxes, _ = distinct_rows(data)
        super().__init__(data.schema, boxes)
        self._n_allowed = boxes.n_allowed()

    def votes(self, child: int, parents: Parents) -> Floats:
        """Return a family's table without the records that say nothing of one of its variables.

        Such records tell nothing of how the variables go together, and many would level the table.
        """
        family = [child, *parents]
        n_allowed = self._n_allowed[family]
        is_blank = (n_allowed == self.schema.n_states[family, None]) & (n_allowed > 1)
        shares = self._shares(family) * ~is_blank.any(axis=0)
        return self._weighed(shares, [child], parents, by_sum=True)

    def _project(self, each_of: list[int], together: Parents) -> Floats:
        shares = self._shares(list(together))
        tables = [
            self._weighed(shares / self._n_allowed[variable], [variable], together, by_sum=True)
            for variable in each_of
        ]
        return np.concatenate(tables)

    def _shares(self, variables: list[int]) -> Floats:
        """Return what each box gives to each configuration of the variables that it allows."""
        return self._weights / self._n_allowed[variables].prod(axis=0, dtype=float)


def conditional_shares(votes: Floats) -> Floats:
    """Return the share of each state of the child, which is the first axis, in each configuration.

    A configuration gets one more vote, which is split as its parents' states suggest one by one. So
    one that no record has still has an answer, and no share is 0.

    >>> conditional_shares(np.array([[4.0, 0, 0], [0, 4, 0]]))
    array([[0.98, 0.02, 0.5 ],
           [0.02, 0.98, 0.5 ]])
    """
    parent_axes = set(range(1, votes.ndim))
    totals = votes.sum(axis=tuple(parent_axes), keepdims=True)
    overall = _with_one_more(totals, np.ones_like(totals))
    suggested = overall
    for axis in parent_axes:
        by_parent = votes.sum(axis=tuple(parent_axes - {axis}), keepdims=True)
        suggested = suggested * _with_one_more(by_parent, overall) / overall
    return _with_one_more(votes, suggested)


def _with_one_more(votes: Floats, split: Floats) -> Floats:
    """Return shares along the first axis, after one more vote in the proportions of `split`."""
    return (votes + split / split.sum(axis=0)) / (votes.sum(axis=0) + 1)
