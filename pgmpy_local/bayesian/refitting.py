"""Fitting decision graphs again without an estimator, also after the arcs were edited.

A node whose parents are as they were keeps its leaves. Any other starts as a plain table, so that
EM can complete the rows, and then gets the leaves that the default estimator would give it. A
distilled node has too many leaves to estimate one by one, so it gets that estimator's whole table.
"""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._pgmpy import (
    CPDFactory,
    copy_graph,
    parent_positions,
    parents_of,
    set_cpds,
    states_of,
    values_of,
)
from pgmpy_local._typing import Floats
from pgmpy_local.bayesian.em import drawn_again
from pgmpy_local.bayesian.estimating import rows_as_states
from pgmpy_local.bayesian.updating import Counted
from pgmpy_local.data import Counter, Schema, read_table
from pgmpy_local.data.binning import Aims
from pgmpy_local.local.distilled import Distilled
from pgmpy_local.local.effects import fit_given
from pgmpy_local.model import Table
from pgmpy_local.model.keeping import known_schema
from pgmpy_local.structure.budget import check_sizes


def refitted(
    model: DiscreteBayesianNetwork, data: pd.DataFrame, sample_weight: ArrayLike | None
) -> Counted:
    """Estimate the same leaves from these rows, and new ones where those would not serve."""
    families = {cpd.variable: set(cpd.variables[1:]) for cpd in model.cpds}
    changed = [node for node in model if families.get(node) != set(parents_of(model, node))]
    counted = Counted.of(_with_first_tables(model, changed, data) if changed else model)
    rows = counted.read(data, sample_weight, "frequency")  # As pgmpy takes weights.
    # One completion says too little of a latent parent, so its children keep their leaves for EM.
    latents = set(counted.schema.positions(counted.latents))
    distilled = [
        node.child
        for node in counted.nodes
        if isinstance(node, Distilled) and latents.isdisjoint(node.parents)
    ]
    counted = counted.refitted(rows)
    if not (changed or distilled):
        return counted

    # Leaves are chosen on one completion of the rows, and then estimated from the rows as they are.
    completed = rows
    if rows.gaps is not None:
        completed = drawn_again(rows, counted.nodes, np.random.default_rng(0))
    counter = Counter(replace(completed, gaps=None))
    nodes = counted.nodes.copy()
    for child in [*counted.schema.positions(changed), *distilled]:
        nodes[child] = fit_given(counter, child, nodes[child].parents)
    counted = counted._replace(nodes=nodes).refitted(rows)

    # Many faint parents give many leaves again, which only the estimator's regression fills well.
    for child in distilled:
        counts = nodes[child].leaf_counts
        assert counts is not None
        counted.nodes[child] = Distilled.of(nodes[child], counts.sum(axis=1))
    return counted


def _with_first_tables(
    model: DiscreteBayesianNetwork, changed: list[Hashable], data: pd.DataFrame
) -> DiscreteBayesianNetwork:
    """Return a copy in which the `changed` nodes have plain tables, for EM to start from."""
    cpd_of = {cpd.variable: cpd for cpd in model.cpds}
    for latent in model.latents:
        is_in_cpds = any(latent in cpd.variables[1:] for cpd in model.cpds)
        if model.get_children(latent) and not is_in_cpds:
            raise ValueError(
                f"No CPD says what the states of the latent node {latent!r} mean. Pass "
                "estimator=DiscreteEM(m_step_estimator=DecisionGraphEstimator())."
            )
    schema = _with_new_nodes(model, data)
    parents = parent_positions(model, schema.names)
    check_sizes(schema, parents)
    factory = CPDFactory(schema.state_names)
    for node, child in zip(changed, schema.positions(changed), strict=True):
        family = (child, *parents[child])
        values = np.ones(schema.shape(family))
        if node in cpd_of:
            # From even tables, EM could not tell the states of a latent parent apart.
            values *= _averaged(cpd_of[node], family, schema)
        names = [schema.names[v] for v in family]
        cpd_of[node] = factory.make(TabularCPD, names, values / values.sum(axis=0))
    copy = copy_graph(model)
    copy.schema = schema
    return set_cpds(copy, cpd_of.values())


def _averaged(cpd: TabularCPD, family: tuple[int, ...], schema: Schema) -> Floats:
    """Return a CPD's values with the axes of another `family`, averaged over the other parents."""
    states = states_of(cpd)
    shared = [v for v in family if states.get(schema.names[v]) == schema.states[v]]
    axes = [cpd.variables.index(schema.names[v]) for v in shared]
    values = np.moveaxis(values_of(cpd), axes, range(len(axes)))
    means = values.mean(axis=tuple(range(len(axes), values.ndim)))
    return Table(tuple(shared), means).aligned(family)


def _with_new_nodes(model: DiscreteBayesianNetwork, data: pd.DataFrame) -> Schema:
    """Return the schema of all nodes. Those that were added are read as a search would."""
    known = known_schema(model)
    variable_of = {v.name: v for v in known.variables}
    if len(variable_of) < len(model):
        latents = model.latents
        found = read_table(
            rows_as_states(model, data, blanks_sets=True),  # They only guide the new nodes' bins.
            columns=[node for node in model if node not in latents or node not in variable_of],
            missing_values=known.markers,
            bins="auto",
            aims=Aims(arcs=[arc for arc in model.edges() if latents.isdisjoint(arc)]),
        )
        variable_of = {v.name: v for v in found.schema.variables} | variable_of
    return Schema([variable_of[node] for node in model])
