from itertools import permutations

import numpy as np
import pytest
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local.structure import Constraints, OrderSearch


class TableScorer:
    """Scores every set of parents at random, less a price for each, and counts the questions."""

    def __init__(self, n_variables, seed):
        self.table = np.random.default_rng(seed).normal(size=(n_variables, 2**n_variables))
        self.expanded = []

    def score(self, child, parents):
        assert child not in parents
        assert len(set(parents)) == len(parents)
        return self.table[child, sum(1 << p for p in parents)] - 0.2 * len(parents)

    def score_additions(self, child, parents, candidates):
        self.expanded.append((child, frozenset(parents)))
        return np.array([self.score(child, (*parents, c)) for c in candidates.tolist()])


def grow_and_shrink(scorer, child, predecessors):
    parents = frozenset()
    for grows in True, False:
        while True:
            trials = [parents ^ {v} for v in predecessors if (v in parents) != grows]
            best = max([parents, *trials], key=lambda trial: scorer.score(child, tuple(trial)))
            if best == parents:
                break
            parents = best
    return parents


def order_score(scorer, order):
    families = ((v, grow_and_shrink(scorer, v, order[:i])) for i, v in enumerate(order))
    return sum(scorer.score(child, tuple(parents)) for child, parents in families)


def search(scorer, n_variables, n_perturbations=0, max_indegree=None, **knowledge):
    constraints = Constraints(range(n_variables), ExpertKnowledge(**knowledge), max_indegree)
    found = OrderSearch(scorer, constraints, np.random.default_rng(0)).run(n_perturbations)
    return found.order, found.parents


@pytest.mark.parametrize("seed", range(20))
def test_parents_are_those_of_growing_and_shrinking_along_the_order(seed):
    scorer = TableScorer(7, seed)
    order, parents = search(scorer, 7, n_perturbations=seed % 3 * 5)
    assert sorted(order) == list(range(7))
    assert len(scorer.expanded) == len(set(scorer.expanded))
    for place, child in enumerate(order):
        assert set(parents[child]) == grow_and_shrink(scorer, child, order[:place])


@pytest.mark.parametrize("seed", range(20))
def test_no_single_move_improves_the_order(seed):
    scorer = TableScorer(6, seed)
    order, _ = search(scorer, 6, n_perturbations=seed % 2 * 5)
    for old, new in permutations(range(6), 2):
        moved = order.copy()
        moved.insert(new, moved.pop(old))
        assert order_score(scorer, moved) <= order_score(scorer, order) + 1e-6


@pytest.mark.parametrize("seed", range(5))
def test_a_later_run_does_no_worse_than_its_start(seed):
    scorer, constraints = TableScorer(7, seed), Constraints(range(7), expert_knowledge=None)
    reused = OrderSearch(scorer, constraints, np.random.default_rng(0))
    first = reused.run(0)
    second = reused.run(5, first.order, rough=False)
    assert second.score == pytest.approx(order_score(scorer, second.order))
    assert second.score >= first.score - 1e-9


def test_perturbations_reach_the_best_order_more_often():
    def is_best(seed, n_perturbations):
        scorer = TableScorer(5, seed)
        best = max(order_score(scorer, order) for order in permutations(range(5)))
        return order_score(scorer, search(scorer, 5, n_perturbations)[0]) > best - 1e-6

    assert sum(is_best(seed, 0) for seed in range(15)) < sum(
        is_best(seed, 30) for seed in range(15)
    )


@pytest.mark.parametrize("seed", range(10))
def test_honours_expert_knowledge(seed):
    order, parents = search(
        TableScorer(7, seed),
        7,
        n_perturbations=10,
        max_indegree=2,
        required_edges=[(6, 0), (0, 1)],
        forbidden_edges=[(2, 3), (3, 2)],
        temporal_order=[[5, 4], [2]],
    )
    arcs = {(parent, child) for child, family in enumerate(parents) for parent in family}
    assert {(6, 0), (0, 1)} <= arcs
    assert not {(2, 3), (3, 2)} & arcs
    assert all(order.index(a) < order.index(b) for a, b in arcs | {(5, 2), (4, 2)})
    assert max(map(len, parents)) <= 2


def test_names_a_cycle_in_the_knowledge():
    with pytest.raises(ValueError, match="form a cycle through"):
        search(TableScorer(3, 0), 3, required_edges=[(0, 1), (1, 2)], temporal_order=[[2], [0]])


@pytest.mark.parametrize("seed", range(10))
def test_a_search_space_without_cycles_gets_the_best_order(seed):
    rng, scorer = np.random.default_rng(seed), TableScorer(7, seed)
    truth = rng.permutation(7).tolist()
    space = [(a, b) for i, a in enumerate(truth) for b in truth[i + 1 :] if rng.random() < 0.6]
    _, parents = search(scorer, 7, search_space=space)
    for child in range(7):
        allowed = [tail for tail, head in space if head == child]
        assert set(parents[child]) == grow_and_shrink(scorer, child, allowed)
