"""Whether each arc of a network raises its child or lowers it."""

import numpy as np
from pgmpy.models import LinearGaussianBayesianNetwork

from pgmpy_local._pgmpy import Arc
from pgmpy_local.hybrid import HybridNetwork
from pgmpy_local.hybrid.reading.signs import signs_of


def arc_signs(model: object) -> dict[Arc, int]:
    """Return 1, -1 or 0 for the arcs into each node that has a hybrid or a Gaussian CPD."""
    if isinstance(model, HybridNetwork):
        by_cpd = [signs_of(cpd.law, cpd.axes[1:]) for cpd in model.cpds]
    elif isinstance(model, LinearGaussianBayesianNetwork):
        by_cpd = [np.sign(cpd.beta[1:]).astype(int).tolist() for cpd in model.cpds]
    else:
        return {}
    return {
        (parent, cpd.variable): sign
        for cpd, signs in zip(model.cpds, by_cpd, strict=True)
        for parent, sign in zip(cpd.evidence, signs, strict=True)
    }
