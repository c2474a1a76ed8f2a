"""Finding a node's best table and its best tree, for `node_search` to choose between."""

import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._kernel import steering, steering_kernel
from pgmpy_local._kernel.arithmetic import sum_of
from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Counts
from pgmpy_local.data.counting import Rows, appended, group, n_configurations, tabulate
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.local.dirichlet import MAX_SEARCH_CELLS, Scoring, evaluate, with_each
from pgmpy_local.local.grower import MAX_TREE_CELLS, NONE, Growth, grow_tree, rule_price
from pgmpy_local.local.priors import log_evidence
from pgmpy_local.local.questions import one_question
from pgmpy_local.local.tree import VARIABLE, Tree
from pgmpy_local.measures.base import rounding_error

# In nats, for each of a table's configurations without rows. They cost no fit, but they break up
# its rules: unpriced, they double the rules of sparse tables.
_EMPTY_PRICE = 0.1
_MANY_LEAVES = 12  # A smaller tree has too few branches to repeat a test in.


class Limits(NamedTuple):
    """What the user allows a node, in floats."""

    max_indegree: float = math.inf
    max_leaves: float = math.inf
    min_samples_leaf: float = 0.0


class Start(NamedTuple):
    """The parents that a table begins with, and a pair that joins them if the two together pay."""

    parents: Parents = ()
    pair: Parents = ()


class Table(NamedTuple):
    """A plain table. Its score leaves out the price of its rules."""

    parents: Ints
    observed: Counts
    score: float


class Rivals(NamedTuple):
    """A table and a tree, with scores that compare."""

    table: Table
    table_score: float
    tree: Tree
    tree_score: float


def best_table_and_tree(
    scoring: Scoring,
    child: int,
    required: Parents,
    start: Start,
    candidates: Ints,
    limits: Limits,
    parent_price: float,
) -> Rivals:
    """Return a child's rivals, over its required parents and any of the candidates."""
    rows = scoring.rows
    first_parents = dict.fromkeys(required + start.parents)
    parents = np.array([*(first_parents | dict.fromkeys(start.pair))], dtype=np.intp)
    table, price, alpha, testable = _best_table(
        scoring, child, parents, len(required), len(first_parents), candidates, limits, parent_price
    )
    # With nothing to test, the table is the one rule that a tree would be too.
    table_score = table.score - price if len(candidates) or required else table.score

    def tree_and_score(forced: int) -> tuple[Tree, float]:
        split_price = rule_price(rows.n_states.item(child))
        growth = Growth(alpha, parent_price, split_price, *limits, forced=forced)
        is_open = np.ones((1, len(testable)), dtype=bool)
        tree = grow_tree(rows, child, testable, len(required), growth, is_open)
        return tree, log_evidence(tree.leaf_counts) - tree.cost - parent_price * len(required)

    tree, tree_score = tree_and_score(NONE)
    if len(tree.leaf_counts) > _MANY_LEAVES:
        # A parent that says which of the others matter is found late, and then in every branch. So
        # a second tree begins with the parent that gained most.
        strongest = tree.parents.item(tree.parent_gains.argmax())
        if strongest != tree.nodes[0, VARIABLE]:
            second, second_score = tree_and_score(strongest)
            if second_score > tree_score:
                tree, tree_score = second, second_score
    return Rivals(table, table_score, tree, tree_score)


@steering
def judged(parents: Ints, observed: Counts, parent_price: float) -> Table:
    """Return a table with its score."""
    return Table(parents, observed, log_evidence(observed.table) - parent_price * len(parents))


@steering
def price_of_rules(rows: Rows, table: Table, limits: Limits) -> float:
    """Return what a table pays for being longer than a tree; infinity if it is past a limit."""
    counts = table.observed.table
    n_observed, n_states = counts.shape
    n_rules = n_configurations(rows.n_states, table.parents)
    if n_rules > limits.max_leaves:
        return math.inf
    least_rows = limits.min_samples_leaf
    if least_rows > 0 and (n_observed < n_rules or _fewest_rows(counts) < least_rows):
        return math.inf
    price = _EMPTY_PRICE * (n_rules - n_observed)
    # Where a tree would state one threshold, a table lists every state of an ordered parent.
    for parent in table.parents:
        if rows.is_ordered[parent] and rows.n_states[parent] > 2:
            return price + rule_price(n_states) * (n_observed - 1)
    return price


@steering
def _fewest_rows(counts: Floats) -> float:
    fewest = math.inf
    for leaf in counts:
        fewest = min(fewest, sum_of(leaf))
    return fewest


@steering
def beats(score: float, other: float) -> bool:
    """Say whether a score is greater than another by more than rounding."""
    return score > other + rounding_error(score)


@steering_kernel(lambda: 100)
def _best_table(
    scoring: Scoring,
    child: int,
    parents: Ints,
    n_required: int,
    n_certain: int,
    candidates: Ints,
    limits: Limits,
    parent_price: float,
) -> tuple[Table, float, float, Ints]:
    """Begin with the first `n_certain` parents, or all if that pays. Add more while one pays.

    Returns the table, the price of its rules, and what a tree takes from it: its prior's
    pseudo-count, and the variables to test.
    """
    rows = scoring.rows
    required = parents[:n_required]
    table = _counted(rows, child, parents[:n_certain], parent_price)
    n_cells = rows.n_states[child] * n_configurations(rows.n_states, parents)
    if n_certain < len(parents) <= limits.max_indegree and n_cells <= MAX_SEARCH_CELLS:
        larger = _counted(rows, child, parents, parent_price)
        if beats(larger.score, table.score):
            table = larger

    left = candidates
    for parent in table.parents:
        left = left[left != parent]
    while len(left) and len(table.parents) < limits.max_indegree:
        # The quick score proposes a parent, and the node's own score judges it.
        scores = with_each(scoring, *one_question(child, table.parents, left))
        best = scores.argmax()
        if scores[best] == -np.inf:
            break
        larger = _counted(rows, child, appended(table.parents, left[best]), parent_price)
        if not beats(larger.score, table.score):
            break
        table = larger
        left = left[left != left[best]]

    kind = scoring.kind_of[child]
    _, alpha = evaluate(table.observed.table, scoring.pseudo_counts[kind], scoring.lookups[kind])
    testable = _testable(rows, child, required, candidates, table.parents)
    return table, price_of_rules(rows, table, limits), alpha, testable


@steering
def _counted(rows: Rows, child: int, parents: Ints, parent_price: float) -> Table:
    return judged(parents, tabulate(rows, child, group(rows, parents)), parent_price)


@steering
def _testable(rows: Rows, child: int, required: Ints, candidates: Ints, in_table: Ints) -> Ints:
    """Return the required parents, and then the candidates that a tree has room for."""
    n_states = rows.n_states
    room = MAX_TREE_CELLS / (n_states[child] * n_configurations(n_states, required))
    candidates = candidates[n_states[candidates] <= room]
    # A tree keeps the tables of all candidates for each of its large leaves.
    if n_states[candidates].sum() * n_states[child] > BATCH_CELLS:
        candidates = np.array([one for one in candidates if one in in_table], np.intp)
    return np.concatenate((required, candidates))
