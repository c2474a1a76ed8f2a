"""The stages of an update of a whole network."""

import math
import zlib
from collections.abc import Callable

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.data import Dataset
from pgmpy_local.data.histogram import tally
from pgmpy_local.hybrid.learning.limits import with_limits_joined
from pgmpy_local.hybrid.learning.strays import usual_range
from pgmpy_local.hybrid.updating.coefficients import Rows, StandIns, even_shares, updated_law
from pgmpy_local.hybrid.updating.room import LEAST_SIZE, check_rows, with_bounds, with_reach
from pgmpy_local.hybrid.updating.states import with_logistic_states, with_ordinal_states
from pgmpy_local.hybrid.updating.tables import as_table
from pgmpy_local.inference.hybrid.forward import at_shares
from pgmpy_local.inference.hybrid.sampling import drawn_again, drawn_once
from pgmpy_local.model.hybrid import Formula, HybridNode, MixedNetwork
from pgmpy_local.model.hybrid.allowed import Allowed
from pgmpy_local.model.hybrid.network import numbers_of
from pgmpy_local.model.updating import kept_weights, rounds_of_em, tells_of

_N_STAND_INS = 2**12
_ENOUGH_DRAWS = 2**11  # Over all rows with gaps.
_MAX_DRAWS_PER_ROW = 32
_MAX_ROUNDS = 20


def updated(
    network: MixedNetwork, rows: Dataset, n_prev_samples: float | None, forget: float
) -> MixedNetwork:
    """Return the network after some rows, whose schema is its own but for any new states."""
    rows = with_limits_joined(rows)
    weights = kept_weights(network.nodes, network.sizes, rows, n_prev_samples, forget)
    nodes = list(map(_with_weight, map(as_table, network.nodes), weights))
    network = MixedNetwork(network.schema, nodes, network.latents)
    # With one seed for all, many small updates would add up the same error of the draws.
    rng = np.random.default_rng(zlib.crc32(np.nan_to_num(rows.blanked().values).tobytes()))
    earlier = with_logistic_states(network, rows.schema)
    stand_ins = _stand_ins(earlier, rng)
    network = with_ordinal_states(earlier, rows, stand_ins)

    numbers = numbers_of(rows.blanked(), network.axes)
    allowed = Allowed.of(rows, network.axes)
    check_rows(network, numbers)
    network = with_bounds(network, numbers, allowed, stand_ins)
    new = Rows(numbers, rows.row_weights)
    closest = Rows(_closest(numbers, allowed, stand_ins), rows.row_weights)
    network = with_reach(network, _without_strays(network, stand_ins, max(weights), closest))

    def learn(numbers: Floats, weights: Floats) -> MixedNetwork:
        nodes = []
        for (variables, law), own in zip(network.nodes, weights, strict=True):
            if not isinstance(law, Formula) and own.any():
                family = list(variables)
                axes = [network.axes[parent] for parent in family[1:]]
                telling = Rows(numbers[family][:, own > 0], own[own > 0])
                old = StandIns(stand_ins[family[1:]], earlier.nodes[family[0]].law)
                law = updated_law(law, axes, old, telling, rng)
            nodes.append(HybridNode(variables, law))
        return MixedNetwork(network.schema, nodes, network.latents)

    return _by_em(network, new, allowed, learn, rng)


def _stand_ins(network: MixedNetwork, rng: np.random.Generator) -> Floats:
    blank = np.full((len(network.nodes), _N_STAND_INS), np.nan)
    return at_shares(network, blank, lambda n_rows: even_shares(rng, n_rows))


def _with_weight(node: HybridNode, weight: float) -> HybridNode:
    if isinstance(node.law, Formula):
        return node
    leaves = node.law.leaves
    sizes = np.maximum(leaves.sizes * (weight / leaves.sizes.sum()), LEAST_SIZE)
    return node._replace(law=node.law._replace(leaves=leaves._replace(sizes=sizes)))


def _closest(numbers: Floats, allowed: Allowed, stand_ins: Floats) -> Floats:
    """Return the numbers, with the one in each set that is closest to the old rows."""
    if not allowed:
        return numbers
    medians = np.broadcast_to(np.median(stand_ins, axis=1)[:, None], numbers.shape)
    return np.where(allowed.among(np.isnan(numbers)), allowed.nearest(medians), numbers)


def _without_strays(network: MixedNetwork, stand_ins: Floats, n_old: float, new: Rows) -> Floats:
    """Return the new numbers, with a gap for each that is absurdly far from all others."""
    numbers = new.numbers.copy()
    weights = np.append(np.full(_N_STAND_INS, n_old / _N_STAND_INS), new.weights)
    for variable in network.schema.continuous:
        own = numbers[variable]
        low, high = usual_range(*tally(np.append(stand_ins[variable], own), weights))
        own[(own < low) | (own > high)] = np.nan
    return numbers


def _by_em(
    network: MixedNetwork,
    rows: Rows,
    allowed: Allowed,
    learn: Callable[[Floats, Floats], MixedNetwork],
    rng: np.random.Generator,
) -> MixedNetwork:
    """Draw the gaps and `learn` in turn. That takes complete numbers, and each node's weights."""
    is_incomplete = np.isnan(rows.numbers).any(axis=0)
    n_incomplete = int(is_incomplete.sum())
    if not n_incomplete:
        return learn(rows.numbers, np.broadcast_to(rows.weights, rows.numbers.shape))

    most = np.clip(_ENOUGH_DRAWS // n_incomplete, 1, _MAX_DRAWS_PER_ROW)
    n_copies = np.where(is_incomplete, most, 1)
    numbers = rows.numbers.repeat(n_copies, axis=1)
    gaps = np.isnan(numbers)
    allowed = allowed.take(np.arange(len(n_copies)).repeat(n_copies))
    tells = tells_of(network.nodes, gaps & ~allowed.among(gaps))
    weights = (rows.weights / n_copies).repeat(n_copies) * tells

    n_old = max(size or 0 for size in network.sizes)
    numbers = drawn_once(network, numbers, rng, allowed)
    current = learn(numbers, weights)
    for _ in range(math.floor(rounds_of_em(rows.weights.sum(), n_old, _MAX_ROUNDS))):
        numbers = drawn_again(current, numbers, gaps, rng, allowed)
        current = learn(numbers, weights)
    return current
