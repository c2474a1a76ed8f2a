"""Teaching a Gaussian network further rows.

Each family's moments are pooled with those of the new rows, and its regression is solved again.
Rows with gaps add their expected moments, by EM in which the old moments stay fixed.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from pgmpy.factors.continuous import LinearGaussianCPD

from pgmpy_local._typing import Floats
from pgmpy_local.data import Dataset
from pgmpy_local.inference.conditioning import posteriors
from pgmpy_local.inference.linear import LinearSystem
from pgmpy_local.linear.moments import Moments
from pgmpy_local.model import LinearNetwork
from pgmpy_local.model.network import Equation
from pgmpy_local.model.updating import kept_weights, tells_of
from pgmpy_local.regression.continuous import warn_of_slow_em
from pgmpy_local.regression.moments import FittedGaussianCPD, as_fitted

_MAX_ROUNDS = 500
_TOLERANCE = 1e-3  # What a round may still move a CPD by, in standard errors.


def updated_cpds(
    network: LinearNetwork,
    cpds: Sequence[LinearGaussianCPD],
    rows: Dataset,
    n_prev_samples: float | None,
    forget: float,
) -> list[FittedGaussianCPD]:
    """Return a network's CPDs after some rows. All three have the nodes in the same order."""
    fitted = list(map(as_fitted, cpds))
    counted = [None if cpd is None else cpd.moments.weight for cpd in fitted]
    weights = kept_weights(network.nodes, counted, rows, n_prev_samples, forget)
    system = LinearSystem.of(network)
    old = [own or _as_prior(cpd, system) for own, cpd in zip(fitted, cpds, strict=True)]
    kept = [cpd.family_moments()._replace(weight=w) for cpd, w in zip(old, weights, strict=True)]

    def fit(moments: Sequence[Moments]) -> list[FittedGaussianCPD]:
        return [
            FittedGaussianCPD.of([cpd.variable, *cpd.evidence], own, cpd.ddof)
            for cpd, own in zip(old, moments, strict=True)
        ]

    complete = rows.take(rows.complete_rows())
    if complete.n_rows:
        values = complete.values
        for child, node in enumerate(network.nodes):
            new = Moments.of(values[list(node.variables)], complete.row_weights)
            kept[child] = kept[child].pooled(new).take(range(len(node.variables)))
    current = fit(kept)
    incomplete = rows.take(np.flatnonzero(rows.is_missing.any(axis=0)))
    if not incomplete.n_rows:
        return current

    for _ in range(_MAX_ROUNDS):
        last = current
        expected = _expected(_with_cpds(network, last), incomplete)
        pairs = zip(kept, expected, strict=True)
        current = fit([own if new is None else own.pooled(new) for own, new in pairs])
        if all(map(_is_settled, last, current)):
            return current
    warn_of_slow_em()
    return current


def _as_prior(cpd: LinearGaussianCPD, system: LinearSystem) -> FittedGaussianCPD:
    """Let a CPD without moments stand for a row whose parents vary as the network has them."""
    parents = system.schema.positions(cpd.evidence)
    moments = Moments(1.0, system.means, system.loadings).take(parents)
    return FittedGaussianCPD(cpd.variable, cpd.beta, cpd.std, cpd.evidence, moments, ddof=0)


def _with_cpds(network: LinearNetwork, cpds: Sequence[LinearGaussianCPD]) -> LinearNetwork:
    nodes = [
        Equation(node.variables, cpd.beta[0], cpd.beta[1:], cpd.std)
        for node, cpd in zip(network.nodes, cpds, strict=True)
    ]
    return LinearNetwork(network.schema, nodes)


def _expected(network: LinearNetwork, rows: Dataset) -> Iterator[Moments | None]:
    """Yield each family's expected moments in the rows that tell of its child, if there are any."""
    system = LinearSystem.of(network)
    place_of = system.positions(network.schema.names)
    values = rows.values[np.argsort(place_of)]
    batches = []
    for posterior in posteriors(system, values - system.means[:, None]):
        batch = posterior.batch
        values[batch.cells] = system.means[batch.cells[0]] + posterior.means
        batches.append((batch, posterior.loadings()))

    all_weights = rows.row_weights * tells_of(network.nodes, rows.is_missing)
    for node, weights in zip(network.nodes, all_weights, strict=True):
        if not weights.any():
            yield None
            continue
        family = place_of[list(node.variables)]
        moments = Moments.of(values[family], weights)
        # A gap varies about its expectation, alike in all rows with the same gaps.
        columns: list[Floats] = [moments.columns]
        for batch, loadings in batches:
            shares = np.bincount(batch.pattern_of, weights[batch.rows]) / moments.weight
            is_member = batch.patterns[:, None] == family[:, None]
            hidden = (is_member @ loadings) * np.sqrt(shares)[:, None, None]
            columns.append(hidden.swapaxes(0, 1).reshape(len(family), -1))
        yield moments._replace(columns=np.hstack(columns))


def _is_settled(last: FittedGaussianCPD, current: FittedGaussianCPD) -> bool:
    """Say whether the fitted values and the std have all but stood still."""
    weight, means, columns = current.moments
    change = current.beta - last.beta
    moves = [change[0] + change[1:] @ means, *(change[1:] @ columns), current.std - last.std]
    rounding = 16 * np.spacing(abs(current.beta[0]) + np.abs(current.beta[1:]) @ np.abs(means))
    allowed = _TOLERANCE * current.std / np.sqrt(weight) + rounding
    return not current.std or bool(np.linalg.norm(moves) <= allowed)
