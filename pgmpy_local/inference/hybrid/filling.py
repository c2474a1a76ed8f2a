"""The best guess for each gap, written as its column would write it."""

import numpy as np

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.inference.hybrid.forward import values_of
from pgmpy_local.inference.hybrid.posterior import Effort, marginals
from pgmpy_local.model.hybrid import Formula, Law, MixedNetwork, Regression
from pgmpy_local.model.hybrid.allowed import PRECISE, Allowed


def best_guesses(
    network: MixedNetwork,
    numbers: Floats,
    is_asked: Bools,
    effort: Effort,
    allowed: Allowed = PRECISE,
) -> tuple[Floats, Floats]:
    """Fill the gaps of some variables with means and likeliest states, and return their stds too.

    The arrays have the shape (n_variables, n_rows). A guessed state has no standard deviation.
    """
    guesses = numbers.copy()
    stds = np.where(np.isnan(numbers), np.nan, 0.0)
    for marginal in marginals(network, numbers, is_asked, effort, allowed):
        cells = marginal.variable, marginal.rows
        axis = network.axes[marginal.variable]
        if axis.is_continuous:
            guesses[cells], stds[cells] = marginal.moments()
        else:
            guesses[cells] = axis.points[marginal.frequencies().argmax(axis=1)]
    return guesses, stds


def at_steps(network: MixedNetwork, guesses: Floats, gaps: Bools) -> Floats:
    """Round the means in the gaps to their columns' steps, where that is lost in the noise.

    A row keeps its digits if rounding would break a formula.
    """
    rounded = guesses.copy()
    is_fine = np.zeros(len(guesses), dtype=bool)
    for variable in network.order:
        (_, *parents), law = network.nodes[variable]
        if not law.axis.is_continuous:
            continue
        own = guesses[variable]
        is_fine[variable] = _is_step_fine(law) and (
            not isinstance(law, Formula) or is_fine[parents].all()
        )
        if isinstance(law, Formula) and not law.is_product:  # A sum follows its terms.
            own = own + np.nan_to_num(np.array(law.factors) @ (rounded - guesses)[parents])
        step = law.axis.step
        own = step.nearest(own) if is_fine[variable] else step.cleaned(own)
        np.copyto(rounded[variable], own, where=gaps[variable])
    is_broken = (_formulas_hold(network, guesses) & ~_formulas_hold(network, rounded)).any(axis=0)
    return np.where(is_broken, guesses, rounded)


def _is_step_fine(law: Law) -> bool:
    """Say whether a step is no wider than the noise, at the column's typical number."""
    if not isinstance(law, Regression) or law.axis.step.decimals is None:
        return True
    leaves = law.leaves
    spread = np.exp(np.average(leaves.intercepts[:, 1], weights=leaves.sizes))
    noise = spread * law.noise.quantiles(np.array([0.16, 0.84]))
    low, high = law.numbers(law.warp(np.zeros(1)) + noise)
    return bool(law.axis.step.width <= (high - low) / 2)


def _formulas_hold(network: MixedNetwork, numbers: Floats) -> Bools:
    """Say which formulas hold in each row, of shape (n_formulas, n_rows)."""
    formulas = [node for node in network.nodes if isinstance(node.law, Formula)]
    values = values_of(network, numbers) if formulas else []
    n_rows = numbers.shape[1]
    logs = [node.given(values, n_rows).log_chances(numbers[node.variables[0]]) for node in formulas]
    return np.reshape(logs, (len(formulas), n_rows)) == 0
