"""Inference by listing every complete row."""

import itertools
import math

import pandas as pd


def joint(model):
    """Return every complete row, and its probability."""
    states = model.states
    rows = [dict(zip(states, row, strict=True)) for row in itertools.product(*states.values())]

    def factor(cpd, row):
        return cpd.values[tuple(states[v].index(row[v]) for v in cpd.variables)]

    chances = [math.prod(factor(cpd, row) for cpd in model.cpds) for row in rows]
    return pd.DataFrame(rows), pd.Series(chances)


def matching(rows, chances, evidence):
    """Return the chances of the rows that agree with the cells of `evidence` that have a value."""
    known = evidence.dropna()
    return chances * (rows[known.index] == known).all(axis=1)
