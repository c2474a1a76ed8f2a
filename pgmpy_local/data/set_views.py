"""Rows with sets, as they are seen by the stages that do not infer their values."""

from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Bools, Ints
from pgmpy_local.data.arrangement import by_label, order_by_content
from pgmpy_local.data.labels import sorted_labels
from pgmpy_local.data.ranges import quantiles_within, tally_with
from pgmpy_local.data.schema import Dataset


def with_stand_ins(data: Dataset) -> Dataset:
    """Return the rows with each range of a continuous variable drawn from its column's numbers.

    Other imprecise cells are missing. That serves to find bins and scales, but not to estimate,
    since the numbers heed no other column.
    """
    if not data.sets:
        return data
    numbers = dict(data.numbers)
    gaps = data.is_missing.copy()
    # The draws go by content and by label, so that the order of the table changes none of them.
    rng = np.random.default_rng(0)
    turns = order_by_content(by_label(data)).argsort()
    ranged = {data.names[variable] for variable in data.sets.keys() & data.schema.continuous}
    for variable in data.schema.positions(sorted_labels(ranged)):
        sets = data.sets[variable]
        step = data.schema.variables[variable].scale.step
        values, totals = tally_with(sets, numbers[variable], data.weights, step)
        within = quantiles_within(sets, values, totals, rng.random(len(turns))[turns])
        numbers[variable] = np.where(sets.has_set, within, numbers[variable])
        gaps[variable] = np.isnan(numbers[variable])
    return replace(data, numbers=numbers, gaps=gaps if gaps.any() else None, sets={})


def allowed_states(data: Dataset, variable: int) -> tuple[Ints, Bools]:
    """Return a code for each cell of a variable, and which states each code allows.

    The single states keep their codes. Next come all states, and none for a value that is no
    state, and then the other sets.
    """
    n_states = data.schema.n_states.item(variable)
    allowed = np.vstack([np.eye(n_states), np.ones(n_states), np.zeros(n_states)]) > 0
    codes = data.codes[variable].astype(np.intp)
    codes[codes == n_states] += 1
    if data.gaps is not None and n_states > 1:
        codes[data.gaps[variable]] = n_states
    if (sets := data.sets.get(variable)) is None:
        return codes, allowed

    # Sets that differ as numbers can allow the same states.
    own = sets.shares(data.schema.variables[variable]) > 0
    code_of = {row.tobytes(): code for code, row in reversed(list(enumerate(allowed)))}
    new = [row for row in np.unique(own, axis=0) if row.tobytes() not in code_of]
    code_of |= {row.tobytes(): code for code, row in enumerate(new, len(allowed))}
    of_sets = np.array([code_of[row.tobytes()] for row in own])
    return np.where(sets.has_set, of_sets[sets.of_row], codes), np.vstack([allowed, *new])
