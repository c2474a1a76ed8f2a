"""A network's junction tree, in the form that pgmpy's `BeliefPropagation` takes.

Eliminating a variable needs a table over its *clique*. What is left of that lies in the clique of
the member that goes next, and joining the two gives a tree in which the cliques that hold any one
variable are connected. See Koller and Friedman, "Probabilistic graphical models" (2009).
"""

import numpy as np
from pgmpy.factors.discrete import DiscreteFactor
from pgmpy.models import JunctionTree

from pgmpy_local.data import Schema
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.inference.planning import check_plan, plan_elimination
from pgmpy_local.model.network import Table

_REMEDY = "Use JunctionTreeInference, which leaves out what a query does not need"


def build_junction_tree(schema: Schema, tables: list[Table]) -> JunctionTree:
    """Return the tree of our elimination order, with the product of some CPDs in each clique."""
    n_states = schema.n_states.tolist()
    plan = plan_elimination((table.variables for table in tables), n_states, MAX_TABLE_CELLS)
    check_plan(plan, schema, _REMEDY)
    turn = np.argsort(plan.order).item
    firsts = [min(table.variables, key=turn) for table in tables]
    members = {variable: {variable} for variable in plan.order}
    for first, table in zip(firsts, tables, strict=True):
        members[first].update(table.variables)
    above = {}
    for variable in plan.order:
        if rest := members[variable] - {variable}:
            above[variable] = min(rest, key=turn)
            members[above[variable]] |= rest

    holder = {variable: variable for variable in plan.order}  # A clique, or one that contains it.
    for variable, following in above.items():
        if members[following] < members[variable]:
            holder[following] = holder[variable]
    links = [(holder[a], holder[b]) for a, b in above.items() if holder[a] != holder[b]]

    # pgmpy needs one tree whose neighbours share a variable, so unconnected parts borrow one.
    roots = [holder[variable] for variable in plan.order if variable not in above]
    hub, *others = sorted(roots, key=lambda root: -schema.n_configurations(members[root]))
    for root in others:
        members[root].add(min(sorted(members[hub]), key=n_states.__getitem__))
        links.append((hub, root))

    cliques = {clique: sorted(members[clique]) for clique in holder.values()}
    n_cells = sum(map(schema.n_configurations, cliques.values()))
    check_plan(plan._replace(n_cells=n_cells), schema, _REMEDY)
    potentials = {clique: np.ones(schema.shape(own)) for clique, own in cliques.items()}
    for first, table in zip(firsts, tables, strict=True):
        potentials[holder[first]] *= table.aligned(cliques[holder[first]])
    tree, nodes = JunctionTree(), {c: tuple(schema.select(own).names) for c, own in cliques.items()}
    for clique, values in potentials.items():
        states = schema.select(cliques[clique]).state_names
        tree.add_node(nodes[clique])
        tree.add_factors(DiscreteFactor(list(states), values.shape, values, states))
    for a, b in links:
        tree.add_edge(nodes[a], nodes[b])
    return tree
