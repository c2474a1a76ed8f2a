"""The door through which a probabilistic model of any kind becomes a `Network`."""

from pgmpy.base import DAG
from pgmpy.models import LinearGaussianBayesianNetwork

from pgmpy_local.model.hybrid.network import HybridModel, MixedNetwork
from pgmpy_local.model.network import DiscreteNetwork, LinearNetwork, MissingValues


def as_network(
    model: DAG, missing_values: MissingValues = None
) -> DiscreteNetwork | LinearNetwork | MixedNetwork:
    """Convert a probabilistic model of any kind. `missing_values` are further markers of gaps."""
    if isinstance(model, HybridModel):
        return MixedNetwork.of(model, missing_values)
    if isinstance(model, LinearGaussianBayesianNetwork):
        return LinearNetwork.of(model, missing_values)
    return DiscreteNetwork.of(model, missing_values)
