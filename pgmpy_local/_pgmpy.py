"""All that leans on pgmpy's internals, or on parts of it that are about to change.

No other module reaches past pgmpy's documented interface. Contract tests hold each function here
against what that interface gives, so a new pgmpy breaks them first.
"""

import math
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy as shallow_copy
from copy import deepcopy
from typing import Any, NamedTuple, TypeVar

import networkx as nx
import numpy as np
import pandas as pd
import pgmpy
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.models import JunctionTree

from pgmpy_local._typing import Floats, Parents, StateNames

Arc = tuple[Hashable, Hashable]
G = TypeVar("G", bound=DAG)
C = TypeVar("C", bound=TabularCPD)
F = TypeVar("F", bound=DiscreteFactor)
Finders = Mapping[Hashable, Callable[[object], int]]
"""For some variables, a function that gives the position of evidence that is no state."""


def shows_progress() -> bool:
    """Say whether pgmpy's settings allow progress bars."""
    return pgmpy.config.get_show_progress()


def add_arcs(graph: DAG, arcs: Iterable[Arc], **attributes: object) -> None:
    """Add arcs that are known to form no cycle. pgmpy would search for one after each."""
    if isinstance(graph, nx.DiGraph):
        nx.DiGraph.add_edges_from(graph, arcs, **(attributes or {"weight": None}))
    else:
        for arc in arcs:
            graph.add_edge(*arc, **attributes)


def add_structure(
    graph: G,
    names: Sequence[Hashable],
    parents: Sequence[Parents],
    order: Sequence[int] | None = None,
) -> G:
    """Fill an empty graph with the nodes in any `order`, and the arcs from parents' positions."""
    order = range(len(names)) if order is None else order
    for node in order:
        graph.add_node(names[node])
    add_arcs(graph, ((names[parent], names[child]) for child in order for parent in parents[child]))
    return graph


def copy_graph(graph: G, kind: type[G] | None = None) -> G:
    """Return a graph of the same class or another `kind`, with copies of roles and the like."""
    copy = (kind or type(graph))()
    copy.graph.update(deepcopy(graph.graph))
    for node, attributes in graph.nodes(data=True):
        copy.add_node(node)
        copy.nodes[node].update(deepcopy(attributes))
    for tail, head, attributes in graph.edges(data=True):
        add_arcs(copy, [(tail, head)], **attributes)
    return copy


def parents_of(graph: DAG, node: Hashable) -> list[Hashable]:
    """Return a node's parents, in the order in which their arcs were added."""
    return list(graph.get_parents(node))


def parent_positions(graph: DAG, names: Sequence[Hashable]) -> list[Parents]:
    """Return what `add_structure` takes."""
    position = {name: variable for variable, name in enumerate(names)}
    return [tuple(position[parent] for parent in parents_of(graph, name)) for name in names]


def as_digraph(graph: DAG) -> nx.DiGraph:
    """Return a graph that networkx's algorithms take. pgmpy's may cease to be one."""
    if isinstance(graph, nx.DiGraph):
        return graph
    digraph = nx.DiGraph()
    digraph.add_nodes_from(graph.nodes())
    digraph.add_edges_from((parent, n) for n in graph.nodes() for parent in parents_of(graph, n))
    return digraph


def set_cpds(model: G, cpds: Iterable[object]) -> G:
    """Give a network CPDs that are known to fit it. `add_cpds` would take quadratic time."""
    model.cpds = list(cpds)
    return model


def values_of(cpd: TabularCPD) -> Floats:
    """Return a table's values in NumPy, whichever backend holds them."""
    values = cpd.values
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def states_of(cpd: TabularCPD) -> dict[Hashable, list[Hashable]]:
    """Return every variable's states. pgmpy lets a CPD name only some; the rest have numbers."""
    shape = zip(cpd.variables, cpd.values.shape, strict=True)
    return {variable: list(cpd.state_names.get(variable, range(n))) for variable, n in shape}


class CPDFactory:
    """Makes CPDs over given variables, from tables that are known to be valid.

    `TabularCPD`'s constructor would hold three more copies of a table that can be 512 MB, and
    would index a variable's states again for every CPD that it is in.
    """

    def __init__(self, states: StateNames) -> None:
        self._states = {variable: list(own) for variable, own in states.items()}
        self._names = {variable: dict(enumerate(own)) for variable, own in self._states.items()}
        self._numbers = {v: {s: i for i, s in own.items()} for v, own in self._names.items()}

    def make(self, kind: type[C], variables: Sequence[Hashable], values: Floats) -> C:
        """Make a CPD that owns `values`, with an axis for each variable, the child's first."""
        cpd = object.__new__(kind)
        cpd.variable = variables[0]
        cpd.variable_card = len(values)
        cpd.variables = list(variables)
        cpd.cardinality = np.array(values.shape)
        config = pgmpy.config
        backend = config.get_compute_backend()
        cpd.values = backend.asarray(values, dtype=config.get_dtype(), device=config.get_device())
        self.name_states(cpd)
        return cpd

    def name_states(self, cpd: TabularCPD) -> None:
        """Give a CPD's variables their states."""
        cpd.state_names = {variable: self._states[variable] for variable in cpd.variables}
        cpd.name_to_no = {variable: self._numbers[variable] for variable in cpd.variables}
        cpd.no_to_name = {variable: self._names[variable] for variable in cpd.variables}


class _Lookup(dict[Hashable, int]):
    """The positions of one variable's states, and a way to `find` that of other evidence."""

    find: Callable[[object], int]

    def __getitem__(self, cell: object) -> int:
        if isinstance(cell, Hashable) and cell in self:
            return super().__getitem__(cell)
        return self.find(cell)


def with_finders(factor: F, finders: Finders) -> F:
    """Return a factor with the same values, which asks a finder about what is no state.

    So do the factors that pgmpy derives from it. A finder must not raise a KeyError, since pgmpy
    would then take the evidence for a position.
    """
    twin = shallow_copy(factor)
    twin.name_to_no = dict(factor.name_to_no)
    for variable in finders.keys() & factor.name_to_no.keys():
        lookup = twin.name_to_no[variable] = _Lookup(factor.name_to_no[variable])
        lookup.find = finders[variable]
    return twin


def give_finders(tree: JunctionTree, finders: Finders) -> JunctionTree:
    """Let `BeliefPropagation` read evidence with the finders."""
    tree.factors = [with_finders(factor, finders) for factor in tree.factors]
    return tree


class FindsEvidence:
    """A base of a network whose evidence `VariableElimination` reads with the network's finders.

    For each query, that engine takes a frozen subgraph and assigns CPDs to it. Only those get the
    finders. The network's own CPDs cannot have them, because `GibbsSampling` passes positions
    through the same lookups, and relies on their not being found.
    """

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "cpds" and nx.is_frozen(self):
            finders = self._finders(value)
            value = [with_finders(cpd, finders) for cpd in value]
        super().__setattr__(name, value)

    def _finders(self, cpds: Iterable[TabularCPD]) -> Finders:
        raise NotImplementedError


class Knowledge(NamedTuple):
    """What an `ExpertKnowledge` says. An empty search space allows every arc."""

    required_edges: Iterable[Arc]
    forbidden_edges: Iterable[Arc]
    search_space: Iterable[Arc]
    tiers: Mapping[Hashable, int]
    root_nodes: Iterable[Hashable]


def read_knowledge(knowledge: ExpertKnowledge) -> Knowledge:
    """Read expert knowledge and leave it as it is, which pgmpy's own searches do not."""
    if not isinstance(knowledge, ExpertKnowledge):
        raise TypeError("expert_knowledge must be a pgmpy.causal_discovery.ExpertKnowledge.")
    if isinstance(knowledge.search_space, str):
        raise ValueError(f"search_space must list edges here, not be {knowledge.search_space!r}.")
    return Knowledge(
        knowledge.required_edges or (),
        knowledge.forbidden_edges or (),
        knowledge.search_space or (),
        knowledge.temporal_ordering or {},  # Unlike an iterator of tiers, it is not used up.
        getattr(knowledge, "root_nodes", None) or (),
    )


def import_inference() -> type:
    """Return the base class of inference engines. It is slow to import, and that warns."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        from pgmpy.inference import Inference
    return Inference


def find_metric(name: str) -> Any:
    """Return the metric of that name in `pgmpy.metrics`, with its default settings."""
    from pgmpy import metrics  # It is slow to import.

    # The function that looks a metric up is being renamed, but the classes and their tags stay.
    for member in vars(metrics).values():
        if isinstance(member, type) and getattr(member, "_tags", {}).get("name") == name:
            return member()
    raise ValueError(f"pgmpy has no metric named {name!r}.")


def latents_of_e_step(rows: object, weights: object, state_names: object) -> set[Hashable] | None:
    """Return the latent columns of rows that `DiscreteEM` gives to its M step, or None of others.

    It builds its estimator anew for each step, and tells it nothing but the states of all columns.
    But its rows are like no others. They come in blocks, each numbered from 0, which repeat one
    observed row for all states of the latent columns. Those come last, and count up from 0. A
    block's weights share out how often its row was seen.
    """
    if not (isinstance(rows, pd.DataFrame) and isinstance(weights, np.ndarray)):
        return None
    if not isinstance(state_names, dict) or weights.shape != (len(rows),) or weights.dtype != float:
        return None
    n_blocks = int(rows.index.isin([0]).sum())
    block_size = len(rows) // max(1, n_blocks)
    if not n_blocks or not np.array_equal(rows.index, np.tile(np.arange(block_size), n_blocks)):
        return None
    times_seen = weights.reshape(n_blocks, block_size).sum(axis=1)
    if not np.allclose(times_seen, times_seen.round().clip(1)):
        return None

    latents: list[Hashable] = []
    for name, column in rows.items():
        blocks = pd.factorize(column)[0].reshape(n_blocks, block_size)
        if latents or (blocks != blocks[:, :1]).any():
            latents.append(name)
    observed = rows.columns.drop(latents)
    if not any(name in state_names for name in observed) or not set(latents) <= set(state_names):
        return None
    shape = [len(list(state_names[name])) for name in latents]
    if math.prod(shape) != block_size:
        return None
    block = np.array(list(np.ndindex(*shape))).reshape(block_size, len(latents))
    is_counted_up = np.array_equal(rows[latents], np.tile(block, (n_blocks, 1)))
    return set(latents) if is_counted_up else None


def admit_to_older_searches(score: type) -> None:
    """Give one of our scores the base class that the searches of `pgmpy.estimators` insist on.

    That package is slow to import, and warns that it is deprecated. So the base is added only once
    a score is made, and not in the class's definition.
    """
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        from pgmpy.estimators import StructureScore
    if not issubclass(score, StructureScore):
        score.__bases__ += (StructureScore,)
