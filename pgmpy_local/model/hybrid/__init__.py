"""The nodes of a hybrid network: decision graphs with regressions in their leaves.

Every cell is a float here, which the code calls its *number*: a measurement itself, the value or
position of an ordered state, or the code of a nominal one. A variable's `Axis` says which numbers
it takes, and turns them into the *scores* that regressions see.

A node's `Law` gives its distribution in any rows of its parents. It knows those by their *places*
in the node's list of parents, so it does not depend on the network that it is in.
"""

from pgmpy_local.model.hybrid.axis import Axis, Values
from pgmpy_local.model.hybrid.bounds import Bound
from pgmpy_local.model.hybrid.laws import Formula, Law, Logistic, Regression
from pgmpy_local.model.hybrid.leaves import Leaves, Split
from pgmpy_local.model.hybrid.network import HybridNode, MixedNetwork
from pgmpy_local.model.hybrid.noise import Noise, NormalNoise, ShapedNoise
from pgmpy_local.model.hybrid.warp import Warp

__all__ = [
    "Axis",
    "Bound",
    "Formula",
    "HybridNode",
    "Law",
    "Leaves",
    "Logistic",
    "MixedNetwork",
    "Noise",
    "NormalNoise",
    "Regression",
    "ShapedNoise",
    "Split",
    "Values",
    "Warp",
]
