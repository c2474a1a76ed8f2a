"""Hybrid networks that are built by hand, so that their answers are known.

A column describes a variable. `regression`, `logistic` and `formula` turn it into a CPD, whose
parents are earlier CPDs. Unless a column is given a `curve`, its scores are its numbers::

    smokes = plain(nominal("smokes", ["no", "yes"]), [0.7, 0.3])
    age = regression(continuous("age", decimals=0), leaves=[(40, [], 10)])
    cost = regression(
        continuous("cost"),
        [smokes, age],
        leaves=[(100, [0, 2], 5), (300, [0, 4], 20)],
        splits=[Split(0, 0.5, ~0, ~1)],
    )
    model = network(smokes, age, cost)
"""

from typing import NamedTuple

import numpy as np

from pgmpy_local.data import Schema, Variable
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.steps import Step
from pgmpy_local.hybrid import HybridCPD, HybridNetwork
from pgmpy_local.model.hybrid import (
    Axis,
    Formula,
    HybridNode,
    Leaves,
    Logistic,
    MixedNetwork,
    Regression,
)


class Column(NamedTuple):
    variable: Variable
    axis: Axis


def continuous(name, decimals=None, **axis):
    """A column of numbers, which have a step if they have `decimals`."""
    step = Step(decimals)
    dtype = np.dtype(int if decimals == 0 else float)
    axis.setdefault("resolution", step.width or 1e-9)
    return Column(Variable(name, dtype=dtype, scale=Scale(step=step)), Axis(step=step, **axis))


def nominal(name, states):
    """A column of labels. Its numbers are their codes, and two of them count as ordered."""
    points = np.arange(len(states), dtype=float)
    return Column(Variable(name, list(states)), Axis(points, is_nominal=len(states) > 2))


def ordered(name, points, **axis):
    """A column of a few rising numbers."""
    points = np.array(points)
    return Column(Variable(name, points.tolist(), points.dtype), Axis(points.astype(float), **axis))


def regression(column, parents=(), leaves=((0, [], 1),), splits=(), **law):
    """Each leaf is (intercept, slopes, std). A nominal parent's slope is a list, by state."""
    rows = [
        ([intercept, np.log(std)], [np.outer(slope, [1, 0]) for slope in slopes])
        for intercept, slopes, std in leaves
    ]
    return _cpd(column, parents, Regression(column.axis, _leaves(parents, rows, splits), **law))


def logistic(column, parents, leaves, splits=(), **law):
    """Each leaf is (intercepts, slopes), with an entry for each state, or one for two states.

    A nominal parent's slopes have the shape (its states, those entries).
    """
    rows = [(np.atleast_1d(intercepts), slopes) for intercepts, slopes in leaves]
    return _cpd(column, parents, Logistic(column.axis, _leaves(parents, rows, splits), **law))


def plain(column, chances):
    """A root with these probabilities."""
    logs = np.log(chances)
    return logistic(column, [], [(logs if len(logs) != 2 else logs[1] - logs[0], [])])


def formula(column, parents, factors, constant=None, is_product=False):
    """An exact sum or product."""
    constant = float(is_product if constant is None else constant)
    return _cpd(column, parents, Formula(column.axis, constant, tuple(factors), is_product))


def network(*cpds):
    """The `HybridNetwork` of some CPDs, with its nodes in their order."""
    schema = Schema([cpd.schema.variables[0] for cpd in cpds])
    nodes = [HybridNode(tuple(schema.positions(cpd.variables)), cpd.law) for cpd in cpds]
    return HybridNetwork.of(MixedNetwork(schema, nodes))


def _cpd(column, parents, law):
    schema = Schema([column.variable, *(parent.schema.variables[0] for parent in parents)])
    return HybridCPD(schema, [column.axis, *(parent.law.axis for parent in parents)], law)


def _leaves(parents, rows, splits):
    intercepts = np.array([own for own, _ in rows], dtype=float)
    slopes = {}
    for place, parent in enumerate(parents):
        stacked = np.zeros((len(rows), parent.law.axis.width, intercepts.shape[1]))
        for leaf, (_, own) in enumerate(rows):
            if len(own):
                stacked[leaf] = own[place]
        if stacked.any():
            slopes[place] = stacked
    sizes = np.full(len(rows), 100.0)
    return Leaves(list(splits), intercepts, slopes, sizes, np.zeros((len(rows), len(parents))))
