"""What the writer and the reader agree on.

A table is stored as its leaves, and a decision diagram that finds each parent configuration's leaf.
The diagram has a level for each parent. A level is a list of branches, and a branch lists, for each
state of the parent, a branch of the next level or, at the last level, a leaf. Equal branches are
stored once, so a huge table with few leaves mostly has a small diagram.

Saved files must open in every later release. So limits can only rise, the names of classes stay
even if the classes are renamed, and anything that an older reader would refuse needs a new version.
A network is written in the oldest version that holds all of it, so that more releases can open it.
"""

from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

from pgmpy_local.bayesian import DecisionGraphCPD
from pgmpy_local.hybrid import HybridNetwork
from pgmpy_local.possibilistic import PossibilisticNetwork
from pgmpy_local.regression.gaussian import GaussianNetwork

FORMAT = "pgmpy-local"
VERSION = 5
"""The newest version, which added the counts that updates need, and the `NEW_NODE_FIELDS`."""
VERSION_WITHOUT_COUNTS = 4
VERSION_WITHOUT_HYBRIDS = 3

COUNT_FIELDS = "counts", "pseudo_counts", "moments"
"""The fields of a CPD that only version 5 has."""
NEW_NODE_FIELDS = "state_sets", "unordered_with"
"""Those of a node."""

# A subclass comes before its base, since an object is saved as the first class that it belongs to.
NETWORKS = {
    "DiscreteBayesianNetwork": DiscreteBayesianNetwork,
    "PossibilisticNetwork": PossibilisticNetwork,
    "GaussianNetwork": GaussianNetwork,
    "LinearGaussianBayesianNetwork": LinearGaussianBayesianNetwork,
    "HybridNetwork": HybridNetwork,
}
CPDS = {"DecisionGraphCPD": DecisionGraphCPD, "TabularCPD": TabularCPD}


class ModelFileError(ValueError):
    """A file is damaged, holds no saved network, or comes from a newer release."""
