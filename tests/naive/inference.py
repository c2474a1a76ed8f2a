"""Inference by listing every complete row."""

import itertools
import math

import pandas as pd


def joint(model, without=()):
    """Return every complete row, and its probability `without` the CPDs of some nodes."""
    states = model.states
    rows = [dict(zip(states, row, strict=True)) for row in itertools.product(*states.values())]

    def factor(cpd, row):
        return cpd.values[tuple(states[v].index(row[v]) for v in cpd.variables)]

    cpds = [cpd for cpd in model.cpds if cpd.variable not in without]
    chances = [math.prod(factor(cpd, row) for cpd in cpds) for row in rows]
    return pd.DataFrame(rows), pd.Series(chances)


def matching(rows, chances, evidence):
    """Return the chances of the rows that agree with the cells of `evidence` that have a value."""
    known = evidence.dropna()
    return chances * (rows[known.index] == known).all(axis=1)
