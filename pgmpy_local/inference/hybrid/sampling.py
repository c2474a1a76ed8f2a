"""Drawing rows from the posterior: many for one row of evidence, or anew for completed rows.

The second is a Markov move, which leaves the posterior as it is. Each group gets a few fresh draws,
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
    network: MixedNetwork, row: Floats, n_rows: int, rng: np.random.Generator
) -> Floats:
    """Return completions of one row, of shape (n_variables, 1), as (n_variables, n_rows)."""
    numbers = row.repeat(n_rows, axis=1)
    groups = Groups.of(network, row)
    is_short = np.zeros(len(row), dtype=bool)
    for found in posteriors(groups, FILLING._replace(counts=[1])) if n_rows else ():
        for member, group in enumerate(found.chosen):
            draws = found.take(np.array([member]))
            gaps = np.flatnonzero(groups.slots[:, group] != NO_SLOT)
            shares = random_shares(rng, n_rows)
            if draws.ends is not None:
                only = np.zeros(1, dtype=np.intp)
                numbers[gaps] = Marginal(draws, gaps.item(), only, only).quantiles(shares)
                continue
            if not draws.is_exact:
                draws = _pool(groups, draws.chosen, max(_LEAST_POOL, _POOL_PER_ROW * n_rows), rng)
                is_short[gaps] = draws.effective_sizes() < _POOL_PER_ROW * n_rows
            picks = picked(draws.weights, shares)[0]
            numbers[gaps] = draws.numbers[0, groups.slots[gaps, group][:, None], picks]

    # The rows have the right distribution already, but many are copies.
    for _ in range(_N_MOVES if is_short.any() else 0):
        numbers = drawn_again(network, numbers, is_short[:, None].repeat(n_rows, axis=1), rng)
    return drawn_forward(network, numbers, rng)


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
        draw(draws, random_shares(rng, draws.numbers.shape), guide)
        earlier = pool
        pool = Draws(groups, chosen, earlier.n_draws + n_draws)
        pool.numbers = np.dstack([earlier.numbers, draws.numbers])
        pool.log_weights = np.hstack([earlier.log_weights, draws.log_weights])
        if pool.effective_sizes() >= enough:
            break
    return pool


def drawn_again(
    network: MixedNetwork, numbers: Floats, gaps: Bools, rng: np.random.Generator
) -> Floats:
    """Return completed rows, of shape (n_variables, n_rows), after one move of their `gaps`."""
    moved = np.empty(numbers.shape)
    for rows in row_batches(numbers):
        moved[:, rows] = _moved(network, numbers[:, rows], gaps[:, rows], rng)
    return moved


def _moved(network: MixedNetwork, numbers: Floats, gaps: Bools, rng: np.random.Generator) -> Floats:
    moved = np.where(gaps, np.nan, numbers)
    groups = Groups.of(network, moved)
    if groups.sizes.max(initial=0) > _MOST_GAPS:
        variables, owners = np.nonzero(groups.slots != NO_SLOT)
        stays = rng.random(len(owners)) * groups.sizes[owners] > _MOST_GAPS
        cells = variables[stays], groups.rows[owners[stays]]
        moved[cells] = numbers[cells]
        groups = Groups.of(network, moved)

    for batch in groups.batches(np.arange(len(groups.rows)), N_PILOT_DRAWS):
        pilot = Draws(groups, batch, N_PILOT_DRAWS)
        traces = draw(pilot, random_shares(rng, pilot.numbers.shape), None)
        draws = Draws(groups, batch, _N_CANDIDATES)
        draw(draws, random_shares(rng, draws.numbers.shape), Guide.of(pilot, traces), kept=numbers)
        picks = picked(draws.weights, random_shares(rng, (len(batch), 1)))[:, 0]
        for variable in groups.order:
            members, slots = draws.lacking(variable)
            rows = groups.rows[batch[members]]
            moved[variable, rows] = draws.numbers[members, slots, picks[members]]
    return drawn_forward(network, moved, rng)
