"""Gaussian networks by the textbook formulas, one row at a time and in exact fractions."""

import math
from fractions import Fraction

import networkx as nx
import numpy as np
from pgmpy.factors.continuous import LinearGaussianCPD

from pgmpy_local.regression import GaussianNetwork


def random_network(rng, n_nodes=7, noises=(1.0, 0.5, 2.0), units=(1.0,)):
    """Return a network whose nodes are in no topological order. Its slopes have no rounding."""
    unit, cpds = rng.choice(units, n_nodes), []
    for child in range(n_nodes):
        parents = np.flatnonzero(rng.random(child) < 0.4)
        beta = rng.choice([-1.5, -1, -0.5, 0.25, 1, 2], 1 + len(parents)) / [1, *unit[parents]]
        std, evidence = rng.choice(noises) * unit[child], [f"x{p}" for p in parents]
        cpds.append(LinearGaussianCPD(f"x{child}", beta * unit[child], std, evidence))
    return GaussianNetwork.from_cpds([cpds[i] for i in rng.permutation(n_nodes)])


def joint(model):
    """Return the nodes with parents first, their mean and their covariance."""
    nodes = list(nx.lexicographical_topological_sort(model, key=list(model).index))
    mean = np.full(len(nodes), Fraction(0))
    covariance = np.full((len(nodes), len(nodes)), Fraction(0))
    for i, cpd in enumerate(map(model.get_cpds, nodes)):
        slopes = np.full(len(nodes), Fraction(0))
        for parent, slope in zip(cpd.evidence, cpd.beta[1:].tolist(), strict=True):
            slopes[nodes.index(parent)] = Fraction(slope)
        mean[i] = Fraction(float(cpd.beta[0])) + slopes @ mean
        covariance[i] = covariance[:, i] = covariance @ slopes
        covariance[i, i] = slopes @ covariance[i] + Fraction(float(cpd.std)) ** 2
    return nodes, mean, covariance


def condition(model, cells, wanted):
    """Return the mean and covariance of some nodes, and each cell's term of the log density."""
    (nodes, mean, covariance), terms = joint(model), {}
    for i, node in enumerate(nodes):
        if math.isnan(cells.get(node, math.nan)):
            continue
        error, variance, terms[node] = Fraction(cells[node]) - mean[i], covariance[i, i], 0.0
        if variance:
            terms[node] = -(error**2 / variance + math.log(math.tau * variance)) / 2
            mean = mean + covariance[i] * error / variance
            covariance = covariance - np.outer(covariance[i], covariance[i]) / variance
    places = [nodes.index(node) for node in wanted]
    return mean[places].astype(float), covariance[np.ix_(places, places)].astype(float), terms
