"""A network's junction tree, in the form that pgmpy's `BeliefPropagation` takes.

Eliminating a variable needs a table over its *clique*. What is left of that lies in the clique of
the member that goes next, and joining the two gives a tree in which the cliques that hold any one
variable are connected. See Koller and Friedman, "Probabilistic graphical models" (2009).
"""

import numpy as np
from pgmpy.factors.discrete import DiscreteFactor
from pgmpy.models import JunctionTree

from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.inference.planning import check_plan, plan_elimination
from pgmpy_local.model import DiscreteNetwork, Table

_REMEDY = "Use JunctionTreeInference, which leaves out what a query does not need"


def build_junction_tree(network: DiscreteNetwork) -> JunctionTree:
    """Return the tree of our elimination order, with the product of some CPDs in each clique."""
    schema = network.schema
    n_states = schema.n_states.tolist()
    plan = plan_elimination((table.variables for table in network.nodes), n_states, MAX_TABLE_CELLS)
    check_plan(plan, schema, _REMEDY)
    turn = np.argsort(plan.order).item
    members, above = _eliminate(network.nodes, plan.order)

    # A clique is known by the variable that it eliminates. One that lies within another is dropped.
    holder = {variable: variable for variable in plan.order}
    for variable, following in above.items():
        if members[following] < members[variable]:
            holder[following] = holder[variable]
    links = [(holder[a], holder[b]) for a, b in above.items() if holder[a] != holder[b]]

    # pgmpy needs one tree whose neighbours share a variable, so unconnected parts borrow one.
    roots = [holder[variable] for variable in plan.order if variable not in above]
    hub, *others = sorted(roots, key=lambda root: -schema.n_configurations(members[root]))
    borrowed = min(sorted(members[hub]), key=n_states.__getitem__)
    for root in others:
        members[root].add(borrowed)
        links.append((hub, root))

    cliques = {clique: sorted(members[clique]) for clique in holder.values()}
    n_cells = sum(map(schema.n_configurations, cliques.values()))
    check_plan(plan._replace(n_cells=n_cells), schema, _REMEDY)
    potentials = {clique: np.ones(schema.shape(own)) for clique, own in cliques.items()}
    for table in network.nodes:
        clique = holder[min(table.variables, key=turn)]
        potentials[clique] *= table.aligned(cliques[clique])

    tree = JunctionTree()
    label_of = {}
    for clique, values in potentials.items():
        states = schema.select(cliques[clique]).state_names
        label_of[clique] = tuple(states)
        tree.add_node(label_of[clique])
        tree.add_factors(DiscreteFactor(list(states), values.shape, values, states))
    for a, b in links:
        tree.add_edge(label_of[a], label_of[b])
    return tree


def _eliminate(tables: list[Table], order: list[int]) -> tuple[dict[int, set[int]], dict[int, int]]:
    """Return the members of each variable's clique, and the member that goes next, if any."""
    turn = np.argsort(order).item
    members = {variable: {variable} for variable in order}
    for table in tables:
        members[min(table.variables, key=turn)].update(table.variables)
    above = {}
    for variable in order:
        if rest := members[variable] - {variable}:
            above[variable] = min(rest, key=turn)
            members[above[variable]] |= rest
    return members, above
