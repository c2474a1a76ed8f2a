"""Seeded random trees, as tables of leaves."""

import numpy as np


def random_tree(shape, n_leaves, seed, *, ordered=()):
    """Split random leaves in two: at a threshold on the `ordered` axes, and otherwise anyhow."""
    rng = np.random.default_rng(seed)
    boxes = [[np.arange(n_states) for n_states in shape]]
    while len(boxes) < min(n_leaves, np.prod(shape)):
        box, axis = boxes[rng.integers(len(boxes))], rng.integers(len(shape))
        if len(box[axis]) > 1:
            states = box[axis] if axis in ordered else rng.permutation(box[axis])
            box[axis], others = np.split(states, [rng.integers(1, len(states))])
            boxes.append([*box[:axis], others, *box[axis + 1 :]])
    table = np.empty(shape, dtype=np.intp)
    for leaf, box in enumerate(boxes):
        table[np.ix_(*box)] = leaf
    return table


def merge_leaves(table, n_left, seed):
    """Merge random leaves until `n_left` remain."""
    rng, n_leaves = np.random.default_rng(seed), table.max() + 1
    merged = np.append(np.arange(n_left), rng.integers(n_left, size=n_leaves - n_left))
    return rng.permutation(merged)[table]
