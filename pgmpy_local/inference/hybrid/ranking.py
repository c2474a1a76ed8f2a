"""How far knowing each variable would move a target, as read from a sample of the posterior."""

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import ndtri, rel_entr
from scipy.stats import rankdata

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import label_index
from pgmpy_local.inference.hybrid.sampling import drawn_given
from pgmpy_local.inference.ranking import RANKING_COLUMNS, summary_of
from pgmpy_local.model.hybrid import Axis, MixedNetwork
from pgmpy_local.model.hybrid.allowed import Allowed

# A bin then has a thousand rows, so a probability in it is good to about 0.015.
_N_ROWS = 2**15
_N_BINS = 32


def sampled_informations(
    network: MixedNetwork, target: int, row: Floats, allowed: Allowed
) -> pd.DataFrame:
    """Return the rows that `influence` describes, given evidence of shape (n_variables, 1)."""
    schema = network.schema
    axes = network.axes
    numbers = drawn_given(network, row, _N_ROWS, np.random.default_rng(0), allowed)
    graph = nx.DiGraph(dict(enumerate(network.children)))
    # A set is an observed child of its variable, and so links the variable's parents.
    graph.add_edges_from((variable, ~variable) for variable in allowed.of_rows)
    known = {~variable for variable in allowed.of_rows}
    known |= set(np.flatnonzero(~np.isnan(row[:, 0])).tolist())
    target_codes = _binned(numbers[target], axes[target])
    n_codes = len(axes[target].points) or _N_BINS

    rows = {}
    for variable in sorted(set(graph) - known - {target}):
        is_related = not nx.is_d_separator(graph, variable, target, known)
        codes = _binned(numbers[variable], axes[variable]) * is_related
        counts = np.bincount(codes * n_codes + target_codes, minlength=(codes.max() + 1) * n_codes)
        joint = counts.reshape(-1, n_codes) / _N_ROWS
        information = _information(joint)
        if is_related and axes[variable].is_continuous and axes[target].is_continuous:
            information = max(information, _normal_information(numbers[[variable, target]]))

        moves: tuple[object, ...]
        if axes[target].is_continuous:
            means = pd.Series(numbers[target]).groupby(codes).mean()
            moves = np.ptp(means), None, means.min(), means.max()
        else:
            moves = summary_of(joint, schema.states[target])[1:]
        rows[schema.names[variable]] = information, *moves
    ranking = pd.DataFrame(list(rows.values()), label_index(rows, "variable"), RANKING_COLUMNS)
    return ranking.drop(columns="state") if axes[target].is_continuous else ranking


def _binned(numbers: Floats, axis: Axis) -> Ints:
    """Return the codes of states, or of bins with equally many numbers."""
    if not axis.is_continuous:
        return axis.codes(numbers)
    return (rankdata(numbers) * _N_BINS / (len(numbers) + 1)).astype(np.intp)


def _information(joint: Floats) -> float:
    """Return the mutual information, less the bias of a sample (Miller, 1955)."""
    rows = joint.sum(axis=1)
    columns = joint.sum(axis=0)
    n_free = np.count_nonzero(joint) - np.count_nonzero(rows) - np.count_nonzero(columns) + 1
    information = rel_entr(joint, np.outer(rows, columns)).sum()
    bias = max(0, int(n_free)) / (2 * _N_ROWS)
    return max(0.0, information - bias) if len(joint) > 1 else 0.0


def _normal_information(pair: Floats) -> float:
    """Return the information in a correlation of normal scores.

    Like that of bins it is a lower bound, but it also follows a relation that is finer than those.
    """
    if not np.ptp(pair, axis=1).all():
        return 0.0
    scores = ndtri(rankdata(pair, axis=1) / (_N_ROWS + 1))
    with np.errstate(divide="ignore"):
        return float(-0.5 * np.log1p(-(np.corrcoef(scores)[0, 1] ** 2)))
