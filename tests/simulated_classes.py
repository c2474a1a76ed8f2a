"""Surveys whose rows come from a few known classes."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax


def survey(n_classes, n_rows, seed, n_arcs=0, n_items=15, n_noise=2):
    """Return the rows, each one's class, and the arcs between items.

    Items have two or three states, whose log odds are normal in each class. An arc adds its own
    log odds, which are the same in all classes. Noise columns depend on nothing.
    """
    rng = np.random.default_rng(seed)
    classes = rng.choice(n_classes, n_rows, p=rng.dirichlet(np.full(n_classes, 10)))
    children = rng.choice(np.arange(1, n_items), n_arcs, replace=False)
    parent_of, columns = {child: rng.integers(child) for child in children.tolist()}, []
    for item in range(n_items + n_noise):
        n_states = 2 + item % 2
        odds = rng.normal(0, 1.2 * (item < n_items), (n_classes, n_states))[classes]
        if item in parent_of:
            odds += 2.0 * (np.arange(n_states) == columns[parent_of[item]][:, None] % n_states)
        columns.append(
            (softmax(odds, axis=1).cumsum(axis=1)[:, :-1] < rng.random((n_rows, 1))).sum(axis=1)
        )
    names = [f"q{i}" for i in range(n_items)] + [f"noise{i}" for i in range(n_noise)]
    arcs = [(names[parent], names[child]) for child, parent in parent_of.items()]
    return pd.DataFrame(dict(zip(names, columns, strict=True))), classes, arcs


def accuracy(memberships, classes):
    """Return the share of rows whose likeliest class is right, under the best matching."""
    table = pd.crosstab(np.asarray(memberships).argmax(axis=1), classes).to_numpy()
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(classes)
