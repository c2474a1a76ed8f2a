"""The last stage of a fit: from decision graphs to pgmpy's CPDs and network."""

from collections.abc import Sequence

from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._pgmpy import CPDFactory, add_structure, set_cpds
from pgmpy_local.bayesian.cpd import DecisionGraphCPD
from pgmpy_local.data import Schema, sorted_labels
from pgmpy_local.graphs import DecisionGraph


def build_network(
    schema: Schema, graphs: Sequence[DecisionGraph], *, plain: bool = False
) -> DiscreteBayesianNetwork:
    """Build the network from a graph for each variable. Binned nodes keep their medians."""
    model = add_structure(DiscreteBayesianNetwork(), schema.names, [g.parents for g in graphs])
    for variable in schema.variables:
        if variable.medians:
            model.nodes[variable.name]["medians"] = list(variable.medians)
    return set_cpds(model, build_cpds(schema, graphs, plain=plain))


def build_cpds(schema: Schema, graphs: Sequence[DecisionGraph], *, plain: bool) -> list[TabularCPD]:
    """Build each graph's dense table, as a `plain` `TabularCPD` or as a `DecisionGraphCPD`."""
    factory, kind = CPDFactory(schema.state_names), TabularCPD if plain else DecisionGraphCPD
    cpds = []
    for graph in graphs:
        # pgmpy's fit_update scrambles a CPD whose parents are not sorted.
        axis_of = {schema.names[parent]: axis for axis, parent in enumerate(graph.parents)}
        parents = sorted_labels(axis_of)
        table = graph._replace(
            leaf_of=graph.leaf_of.transpose([axis_of[p] for p in parents])
        ).table()
        cpds.append(factory.make(kind, [schema.names[graph.child], *parents], table))
    return cpds
