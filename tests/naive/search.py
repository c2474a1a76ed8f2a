"""Cooper and Herskovits's K2, and inference by enumeration."""

from collections import defaultdict
from itertools import product
from math import prod


def greedy_parents(score, candidates, max_indegree):
    parents = ()
    while len(parents) < min(max_indegree, len(candidates)):
        trials = [(*parents, c) for c in candidates if c not in parents]
        best = max(map(score, trials))
        if best <= score(parents) + 1e-9:
            break
        parents = next(trial for trial in trials if score(trial) >= best - 1e-9)
    return parents


def probability(model, assignment):
    return prod(
        cpd.values[tuple(cpd.state_names[v].index(assignment[v]) for v in cpd.variables)]
        for cpd in model.get_cpds()
    )


def query(model, variable, evidence):
    """Return the posterior of one variable, in the order of its states."""
    states = {node: [evidence[node]] if node in evidence else model.states[node] for node in model}
    mass = defaultdict(float)
    for values in product(*states.values()):
        assignment = dict(zip(states, values, strict=True))
        mass[assignment[variable]] += probability(model, assignment)
    return [mass[state] / sum(mass.values()) for state in states[variable]]
