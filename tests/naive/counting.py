"""Counting one row at a time."""


def count(rows, child, parents, n_states, weights=None):
    """Return the child's counts for each observed configuration, in lexicographic order."""
    counts = {}
    for i, row in enumerate(rows):
        configuration = tuple(row[parent] for parent in parents)
        leaf = counts.setdefault(configuration, [0] * n_states)
        leaf[row[child]] += 1 if weights is None else weights[i]
    return dict(sorted(counts.items()))
