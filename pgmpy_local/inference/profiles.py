"""What sets each state of a node apart, such as each class of a mixture.

A condition on a variable has an *excess* in a class: its probability there, less its probability
overall. The greatest excess of any condition is the total variation distance between the two
distributions. Only conditions that are short to read are tried: one state, a run of ordered states,
or all but those.
"""

from collections.abc import Hashable
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import _options as options
from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data import GAP_STATE, Variable, label_index
from pgmpy_local.graphs.conditions import Wording
from pgmpy_local.inference.ranking import joints_with

_DECIMALS = 12  # Excesses that agree this far are tied.


def class_profiles(
    model: DiscreteBayesianNetwork, node: Hashable = "latent_class", top: int | None = 5
) -> pd.DataFrame:
    """Return each class's size, and the conditions that set it apart.

    Parameters
    ----------
    model
        Any discrete network with its CPDs. The probabilities are exactly its own.
    node
        The node whose states are the classes. It need not be latent.
    top
        The number of variables to list for each class, or None for all.

    Returns
    -------
    pandas.DataFrame
        Indexed by class and variable. "size" is the class's probability. "condition" is what the
        class favours most about the variable: one state, a range of ordered states, or all but
        those. It has that "probability" in the class, and that probability "overall". A class's
        rows are sorted by the difference of the two. Impossible classes and variables with one
        state have no rows.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> people = pd.DataFrame({"age": np.arange(4_000) % 80})
    >>> people["stage"] = np.where(people["age"] <= 19, "child", "adult")
    >>> model = DecisionGraphSearch(bins={"age": [9, 19, 49]}, show_progress=False).fit(people)
    >>> class_profiles(model.model_, "stage").round(2)  # doctest: +NORMALIZE_WHITESPACE
                    size    condition  probability  overall
    stage variable
    adult age       0.75   age > 19.0          1.0     0.75
    child age       0.25  age <= 19.0          1.0     0.25
    """
    options.check("top", top, options.POSITIVE_COUNT_OR_NONE)
    schema, sizes, joints = joints_with(model, node)
    possible = np.flatnonzero(sizes)
    variables = [v for v in joints if schema.n_states[v] > 1]
    inside, overall = np.zeros((2, len(variables), len(possible)))
    wordings, conditions = [], []
    for i, v in enumerate(variables):
        variable = schema.variables[v]
        given, marginal = joints[v][:, possible] / sizes[possible], joints[v].sum(axis=1)
        is_allowed = _best_conditions(given - marginal[:, None], variable)
        inside[i], overall[i] = (given * is_allowed).sum(axis=0), marginal @ is_allowed
        wordings.append(Wording(variable.name, variable.states))
        conditions.append(is_allowed.T)

    ranks = (overall - inside).round(_DECIMALS).argsort(axis=0, kind="stable")
    chosen = ranks[: None if top is None else int(top)].T
    classes, places = np.indices(chosen.shape)[0].ravel(), chosen.ravel()
    states = schema.states[schema.position[node]]
    index = [
        label_index((states[code] for code in possible[classes]), node),
        label_index((schema.names[variables[i]] for i in places), "variable"),
    ]
    columns = {
        "size": sizes[possible[classes]],
        "condition": [
            wordings[i].clause(list(compress(schema.states[variables[i]], conditions[i][c])))
            for i, c in zip(places, classes, strict=True)
        ],
        "probability": inside[places, classes].clip(max=1),
        "overall": overall[places, classes].clip(max=1),
    }
    return pd.DataFrame(columns, pd.MultiIndex.from_arrays(index))


def _best_conditions(excess: Floats, variable: Variable) -> Bools:
    """Mark, by state and class, the condition with the most excess. A tie goes to the simplest."""
    codes = np.arange(len(excess))[:, None]
    candidates = [codes == excess.argmax(axis=0), codes != excess.argmin(axis=0)]
    is_known = np.array([state != GAP_STATE for state in variable.states])
    # Rules word rising numbers as ranges, also in a network that has seen no column.
    as_read = variable if variable.dtype is not None else replace(variable, dtype=object)
    if len(excess) > 2 and as_read.is_ordered:
        # The state for gaps has no neighbours, so it costs more than any run can gain.
        most, least = (_best_runs(np.where(is_known[:, None], e, -2)) for e in (excess, -excess))
        candidates += [most, ~least]
    totals = (np.array(candidates) * excess).sum(axis=1)
    is_best = totals >= totals.max(axis=0) - 10.0**-_DECIMALS
    return np.choose(is_best.argmax(axis=0), candidates)


def _best_runs(values: Floats) -> Bools:
    """Mark in each column the consecutive rows with the greatest sum.

    >>> _best_runs(np.array([[1.0], [-3], [2], [-1], [2], [-1]])).ravel().tolist()
    [False, False, True, True, True, False]
    """
    sums = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    rows = np.arange(len(sums))[:, None]
    stops = (sums - np.minimum.accumulate(sums)).argmax(axis=0)
    starts = np.where(rows <= stops, sums, np.inf).argmin(axis=0)
    return ((starts <= rows) & (rows < stops))[:-1]
