"""The posteriors of many nodes, from one inference in a network of any kind."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pgmpy.base import DAG
from pgmpy.models import LinearGaussianBayesianNetwork
from scipy.special import ndtri

from pgmpy_local._pgmpy import values_of
from pgmpy_local._typing import Floats
from pgmpy_local.data import Schema, Variable, label_index
from pgmpy_local.data.sets import Sets
from pgmpy_local.hybrid import HybridNetwork
from pgmpy_local.inference import sample
from pgmpy_local.inference.gaussian import GaussianQueries, unrounded
from pgmpy_local.model import LinearNetwork, as_network
from pgmpy_local.possibilistic import PossibilisticInference, PossibilisticNetwork

# Bars show whole percentages. With so many independent draws, a share is off by at most one of
# those 19 times in 20.
N_DRAWS = 10_000


class Marginal(NamedTuple):
    """One node's posterior.

    Attributes
    ----------
    variable
        As its own network knows it. A refit has the same bins, but its own histogram within them.
    values
        The probabilities of its states. If it has none, many numbers that are equally likely.
    sets
        Its evidence, if that leaves only part of some states.
    are_degrees
        Whether the values are degrees of possibility instead, of which the greatest is 1.
    """

    variable: Variable
    values: Floats
    sets: Sets | None = None
    are_degrees: bool = False


def schema_of(model: DAG) -> Schema:
    """Return the schema of a network of any kind."""
    is_possibilistic = isinstance(model, PossibilisticNetwork)
    return (model._network() if is_possibilistic else as_network(model)).schema


def marginals(
    model: DAG, names: Sequence[Hashable], evidence: Mapping[Hashable, Any]
) -> list[Marginal]:
    """Return the posterior of each of some nodes that the evidence leaves open."""
    from pgmpy_local.inference.junction_tree import JunctionTreeInference  # Slow to import.

    if isinstance(model, PossibilisticNetwork):
        return _degrees(model, names, evidence)
    if is_drawn(model, evidence):
        return _drawn(model, names, evidence)
    if isinstance(model, LinearGaussianBayesianNetwork):
        return _normal(model, names, evidence)
    engine = JunctionTreeInference(model)
    factors = engine.query(names, evidence, joint=False)
    return _named(engine.schema, names, [values_of(factors[name]) for name in names], evidence)


def is_drawn(model: DAG, evidence: Mapping[Hashable, Any]) -> bool:
    """Say whether the posteriors come from a sample. Given a range, they are no longer normal."""
    if isinstance(model, LinearGaussianBayesianNetwork):
        return bool(as_network(model).schema.encode_row(evidence).sets)
    return isinstance(model, HybridNetwork)


def _named(
    schema: Schema,
    names: Sequence[Hashable],
    values: Sequence[Floats],
    evidence: Mapping[Hashable, Any],
) -> list[Marginal]:
    sets = schema.encode_row(evidence).sets
    pairs = zip(schema.positions(names), values, strict=True)
    return [Marginal(schema.variables[v], own, sets.get(v)) for v, own in pairs]


def _degrees(
    model: PossibilisticNetwork, names: Sequence[Hashable], evidence: Mapping[Hashable, Any]
) -> list[Marginal]:
    """Return a possibilistic network's normalised degrees."""
    factors = PossibilisticInference(model).query(names, evidence, joint=False, normalize=True)
    degrees = [values_of(factors[name]) for name in names]
    named = _named(schema_of(model), names, degrees, evidence)
    return [marginal._replace(are_degrees=True) for marginal in named]


def _drawn(
    model: DAG, names: Sequence[Hashable], evidence: Mapping[Hashable, Any]
) -> list[Marginal]:
    """Return the posteriors, all from one seeded sample."""
    schema = as_network(model).schema
    drawn = schema.encode(sample(model, N_DRAWS, evidence, random_state=0, include_latents=True))
    posteriors = []
    for position in schema.positions(names):
        if states := schema.states[position]:
            posteriors.append(np.bincount(drawn.codes[position], minlength=len(states)) / N_DRAWS)
        else:
            posteriors.append(drawn.values_of(position))
    return _named(schema, names, posteriors, evidence)


def _normal(
    model: LinearGaussianBayesianNetwork,
    names: Sequence[Hashable],
    evidence: Mapping[Hashable, Any],
) -> list[Marginal]:
    """Return evenly spaced quantiles of a Gaussian network's exact posteriors."""
    queries = GaussianQueries(LinearNetwork.of(model))
    sample(model, 0, evidence)  # Unlike a prediction, this refuses impossible evidence.
    row = pd.DataFrame([list(evidence.values())], columns=label_index(evidence))
    [means], [variances] = queries.predict(row, list(names), joint=False)
    scores = ndtri((np.arange(N_DRAWS) + 0.5) / N_DRAWS)
    numbers = means[:, None] + np.sqrt(variances)[:, None] * scores
    # They keep no step, even if the columns do.
    return _named(unrounded(queries.network.schema), names, list(numbers), {})
