"""Ranking the variables by how far knowing each would move a target."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork
from scipy.special import rel_entr

from pgmpy_local._pgmpy import values_of
from pgmpy_local._typing import Floats
from pgmpy_local.data import Schema, label_index
from pgmpy_local.inference import gaussian

_COLUMNS = ["mutual_information", "range", "state", "lowest", "highest"]


def influence(
    model: DiscreteBayesianNetwork | LinearGaussianBayesianNetwork,
    target: Hashable,
    evidence: Mapping[Hashable, object] | None = None,
) -> pd.DataFrame:
    """Rank the other variables by what observing each would tell about `target`.

    That is association, given the `evidence`. For the effect of setting a variable, use the `do` of
    `JunctionTreeInference`, or of a Gaussian network.

    Returns
    -------
    pandas.DataFrame
        A row for each variable that is not known, sorted by its "mutual_information" with the
        target, in nats. "state" is the target's state whose probability it can move furthest, from
        "lowest" to "highest", and "range" is their difference. A Gaussian network has other columns
        for these four: the "correlation" with the target, the "slope" of the target's mean on the
        variable, and the "std" that the target keeps once the variable is known.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> garden = pd.DataFrame({"sky": ["rain", "sun"] * 50, "grass": ["wet", "dry"] * 50})
    >>> model = DecisionGraphSearch(show_progress=False).fit(garden).model_
    >>> influence(model, "grass").loc["sky"].iloc[:3].to_dict()  # doctest: +ELLIPSIS
    {'mutual_information': 0.6..., 'range': 0.99..., 'state': 'wet'}
    """
    if isinstance(model, LinearGaussianBayesianNetwork):
        ranking = gaussian.influence(model, target, {} if evidence is None else dict(evidence))
    else:
        ranking = _discrete_influence(model, target, evidence)
    return ranking.sort_values(_COLUMNS[0], ascending=False, kind="stable")


def joints_with(
    model: DiscreteBayesianNetwork,
    target: Hashable,
    evidence: Mapping[Hashable, object] | None = None,
) -> tuple[Schema, Floats, dict[int, Floats]]:
    """Return the schema, the target's distribution, and its joint with each other unknown variable.

    A joint has a row for each of the variable's states, and a column for each of the target's.
    """
    from pgmpy_local.inference.junction_tree import JunctionTreeInference  # Slow to import.

    schema = (engine := JunctionTreeInference(model)).schema
    prior = values_of(engine.query([target], evidence))
    states = schema.states[schema.position[target]]
    joint = np.zeros((schema.n_states.sum(), len(states)))
    for code in np.flatnonzero(prior):
        joint[:, code] = prior[code] * engine.posteriors({**(evidence or {}), target: states[code]})
    codes = schema.encode_row({**(evidence or {}), target: states[0]}).evidence()
    tables = np.split(joint, schema.n_states.cumsum()[:-1])
    return schema, prior, {v: table for v, table in enumerate(tables) if codes[v, 0] < 0}


def _discrete_influence(
    model: DiscreteBayesianNetwork, target: Hashable, evidence: Mapping[Hashable, object] | None
) -> pd.DataFrame:
    schema, prior, joints = joints_with(model, target, evidence)
    rows, states = {}, schema.states[schema.position[target]]
    for variable, joint in joints.items():
        table = joint[joint.any(axis=1)]
        posteriors = table / table.sum(axis=1, keepdims=True)
        information = max(0.0, table.sum(axis=1) @ rel_entr(posteriors, prior).sum(axis=1))
        ranges = np.ptp(posteriors, axis=0)
        # Both of two states move equally far, and the second is mostly the one of interest.
        state = np.flatnonzero(ranges >= ranges.max() - 1e-12)[-1]
        ends = posteriors[:, state].min(), posteriors[:, state].max()
        rows[schema.names[variable]] = information, ranges[state], states[state], *ends
    index = label_index(rows, "variable")
    return pd.DataFrame(list(rows.values()), index, _COLUMNS)
