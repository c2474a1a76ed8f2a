"""Drawing rows from the posterior: many for one row, one for each row, or anew for completed rows.

The last is a Markov move, which leaves the posterior as it is. Each group gets a few fresh draws,
and one of those or its present values is picked by weight. The guide knows only the observed cells,
so that is valid however poor the guide is. See Andrieu, Doucet and Holenstein, "Particle Markov
chain Monte Carlo methods" (2010).
"""

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.inference.hybrid.draws import Draws
from pgmpy_local.inference.hybrid.forward import drawn_forward, random_shares
from pgmpy_local.inference.hybrid.groups import NO_SLOT, Groups, row_batches
from pgmpy_local.inference.hybrid.guide import Guide
from pgmpy_local.inference.hybrid.importance import N_PILOT_DRAWS, draw
from pgmpy_local.inference.hybrid.posterior import FILLING, Marginal, picked, posteriors
from pgmpy_local.model.hybrid import MixedNetwork
from pgmpy_local.model.hybrid.allowed import PRECISE, Allowed

_N_CANDIDATES = 6
# A fresh draw of a larger group is seldom taken. So only about this many of its gaps are moved.
_MOST_GAPS = 6

# The rounds that fit the guide for a row of evidence.
_GUIDING_COUNTS = 256, 1024, 4096
# Rows are picked from a pool that is worth this many draws for each, and at least so many in all.
_POOL_PER_ROW = 10
_LEAST_POOL = 1_000
# The pool holds at most this many numbers. If it is then worth too little, rows are moved so often.
_MOST_POOL_CELLS = 2**23
_N_MOVES = 5


def drawn_given(
    network: MixedNetwork,
    row: Floats,
    n_rows: int,
    rng: np.random.Generator,
    allowed: Allowed = PRECISE,
) -> Floats:
    """Return completions of one row, of shape (n_variables, 1), as (n_variables, n_rows)."""
    numbers = row.repeat(n_rows, axis=1)
    groups = Groups.of(network, row, allowed=allowed)
    is_short = np.zeros(len(row), dtype=bool)
    for found in posteriors(groups, FILLING._replace(counts=[1])) if n_rows else ():
        for member, group in enumerate(found.chosen):
            draws = found.take(np.array([member]))
            gaps = np.flatnonzero(groups.slots[:, group] != NO_SLOT)
            shares = random_shares(rng, (1, n_rows))
            if not draws.is_exact:
                draws = _pool(groups, draws.chosen, max(_LEAST_POOL, _POOL_PER_ROW * n_rows), rng)
                is_short[gaps] = draws.effective_sizes() < _POOL_PER_ROW * n_rows
            numbers[gaps] = _picks(draws, shares)[0, groups.slots[gaps, group]]

    allowed = allowed.take(np.zeros(n_rows, dtype=np.intp))
    # The rows have the right distribution already, but many are copies.
    for _ in range(_N_MOVES if is_short.any() else 0):
        numbers = drawn_again(
            network, numbers, is_short[:, None].repeat(n_rows, axis=1), rng, allowed
        )
    return drawn_forward(network, numbers, rng, allowed)


def drawn_once(
    network: MixedNetwork, numbers: Floats, rng: np.random.Generator, allowed: Allowed = PRECISE
) -> Floats:
    """Return rows of shape (n_variables, n_rows) with one joint draw in the gaps of each."""
    drawn = numbers.copy()
    is_inexact = np.zeros(numbers.shape[1], dtype=bool)
    for rows in row_batches(numbers):
        groups = Groups.of(network, numbers[:, rows], allowed=allowed.take(rows))
        for draws in posteriors(groups, FILLING, rng):
            _put_one(draws, drawn[:, rows], rng)
            is_inexact[rows][groups.rows[draws.chosen]] |= not draws.is_exact
    drawn = drawn_forward(network, drawn, rng, allowed)

    # A pick among a few dozen weighted draws leans towards the guide. Moves wear that off.
    gaps = np.isnan(numbers[:, is_inexact])
    allowed = allowed.take(is_inexact)
    for _ in range(_N_MOVES):
        drawn[:, is_inexact] = drawn_again(network, drawn[:, is_inexact], gaps, rng, allowed)
    return drawn


def _put_one(draws: Draws, numbers: Floats, rng: np.random.Generator) -> None:
    """Pick one of each member's draws, and write it into the `numbers` of its row."""
    groups = draws.groups
    picks = _picks(draws, random_shares(rng, (len(draws.chosen), 1)))
    slots = groups.slots[:, draws.chosen]
    variables, members = np.nonzero(slots != NO_SLOT)
    rows = groups.rows[draws.chosen[members]]
    numbers[variables, rows] = picks[members, slots[variables, members], 0]


def _picks(draws: Draws, shares: Floats) -> Floats:
    """Pick draws by weight. Shares (n_members, n_picks) give (n_members, n_slots, n_picks)."""
    if draws.ends is None:
        return np.take_along_axis(draws.numbers, picked(draws.weights, shares)[:, None], axis=2)
    # In a quadrature, a draw stands for a whole interval of the only gap.
    variable = int(draws.groups.slots[:, draws.chosen[0]].argmax())
    members = np.arange(len(draws.chosen))
    rows = draws.groups.rows[draws.chosen]
    return Marginal(draws, variable, members, rows).quantiles(shares)[:, None]


def _pool(groups: Groups, chosen: Ints, enough: int, rng: np.random.Generator) -> Draws:
    """Return random draws of one group, until they are worth `enough` or fill their memory."""
    guide = None
    for n_draws in _GUIDING_COUNTS:
        draws = Draws(groups, chosen, n_draws)
        guide = Guide.of(draws, draw(draws, random_shares(rng, draws.numbers.shape), guide))

    n_slots = groups.sizes[chosen].item()
    n_draws = min(enough, BATCH_CELLS // n_slots)
    pool = Draws(groups, chosen, 0)
    while pool.numbers.size < _MOST_POOL_CELLS:
        draws = Draws(groups, chosen, n_draws)
        draw(draws, random_shares(rng, draws.numbers.shape), guide, is_traced=False)
        earlier = pool
        pool = Draws(groups, chosen, earlier.n_draws + n_draws)
        pool.numbers = np.dstack([earlier.numbers, draws.numbers])
        pool.log_weights = np.hstack([earlier.log_weights, draws.log_weights])
        if pool.effective_sizes() >= enough:
            break
    return pool


def drawn_again(
    network: MixedNetwork,
    numbers: Floats,
    gaps: Bools,
    rng: np.random.Generator,
    allowed: Allowed = PRECISE,
) -> Floats:
    """Return completed rows, of shape (n_variables, n_rows), after one move of their `gaps`."""
    moved = np.empty(numbers.shape)
    for rows in row_batches(numbers):
        moved[:, rows] = _moved(network, numbers[:, rows], gaps[:, rows], rng, allowed.take(rows))
    return moved


def _moved(
    network: MixedNetwork, numbers: Floats, gaps: Bools, rng: np.random.Generator, allowed: Allowed
) -> Floats:
    moved = np.where(gaps, np.nan, numbers)
    groups = Groups.of(network, moved, allowed=allowed)
    if groups.sizes.max(initial=0) > _MOST_GAPS:
        variables, owners = np.nonzero(groups.slots != NO_SLOT)
        stays = rng.random(len(owners)) * groups.sizes[owners] > _MOST_GAPS
        cells = variables[stays], groups.rows[owners[stays]]
        moved[cells] = numbers[cells]
        groups = Groups.of(network, moved, allowed=allowed)

    for batch in groups.batches(np.arange(len(groups.rows)), N_PILOT_DRAWS):
        pilot = Draws(groups, batch, N_PILOT_DRAWS)
        traces = draw(pilot, random_shares(rng, pilot.numbers.shape), None)
        draws = Draws(groups, batch, _N_CANDIDATES)
        shares = random_shares(rng, draws.numbers.shape)
        draw(draws, shares, Guide.of(pilot, traces), kept=numbers, is_traced=False)
        _put_one(draws, moved, rng)
    return drawn_forward(network, moved, rng, allowed)
