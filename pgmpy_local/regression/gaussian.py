"""A linear Gaussian network that is right in any units, and whose CPDs follow its arcs.

The mathematics is in `inference/linear.py` and `inference/conditioning.py`.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.models import LinearGaussianBayesianNetwork
from pgmpy.parameter_estimator import LinearGaussianMLE

from pgmpy_local import _options as options
from pgmpy_local._pgmpy import (
    add_arcs,
    add_structure,
    as_digraph,
    parent_positions,
    parents_of,
    set_cpds,
)
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.bayesian.normal_em import NormalEM
from pgmpy_local.data import Schema, WeightType, quoted, to_pandas
from pgmpy_local.data.frames import select, select_rows
from pgmpy_local.inference import log_likelihood
from pgmpy_local.inference.conditioning import marginal
from pgmpy_local.inference.gaussian import GaussianQueries, decode_numbers, unrounded
from pgmpy_local.inference.linear import LinearSystem
from pgmpy_local.inference.simulation import read_setting, with_gaps
from pgmpy_local.linear.design import Design
from pgmpy_local.model import KeepsSchema, LinearNetwork, as_evidence, kept_schema
from pgmpy_local.model.network import by_node
from pgmpy_local.model.own_files import GaussianFiles
from pgmpy_local.model.updating import read_batch
from pgmpy_local.regression.continuous import fit_continuous
from pgmpy_local.regression.updating import updated_cpds


class GaussianNetwork(KeepsSchema, GaussianFiles, LinearGaussianBayesianNetwork):
    """pgmpy's `LinearGaussianBayesianNetwork`, for columns of any scale and rows with gaps.

    pgmpy rounds the joint distribution to eight decimals, cannot condition on variables that are
    constant or collinear, and keeps CPDs whose arcs are gone. This class mends that, and keeps how
    its table was read. After an arc is added or removed, queries raise an error until its child has
    a new CPD. `subgraph`, `reverse` and the like return graphs without CPDs.

    Notes
    -----
    A constant, a copy or an exact sum has a standard deviation of 0. If the observed cells of
    earlier nodes determine such a cell, it adds 0 to a log-likelihood when it is right up to the
    rounding of its dtype, and minus infinity when it is not. Otherwise it has a density like any
    other cell. So a total with one missing term has the density of that term, and `impute` recovers
    the term. Sampling refuses evidence that contradicts such a node, but `impute` and `predict`
    still answer.

    A complete row takes time in proportion to the number of arcs. A row with gaps takes at most the
    number of nodes times the square of its gaps, and rows with the same gaps share most of that.
    """

    @classmethod
    def from_cpds(cls, cpds: Sequence[LinearGaussianCPD], schema: Schema | None = None) -> Self:
        """Build the network of CPDs that form no cycle, with the nodes in their order."""
        names = [cpd.variable for cpd in cpds]
        position = {name: variable for variable, name in enumerate(names)}
        parents = [tuple(position[parent] for parent in cpd.evidence) for cpd in cpds]
        model = set_cpds(add_structure(cls(), names, parents), cpds)
        if schema is not None:
            model.schema = schema
        return model

    def __eq__(self, other: object) -> bool:
        """Compare as pgmpy does, but without taking all numbers below 1e-8 for equal."""
        if not (isinstance(other, LinearGaussianBayesianNetwork) and DAG.__eq__(self, other)):
            return False
        ours = {cpd.variable: cpd for cpd in self.cpds}
        theirs = {cpd.variable: cpd for cpd in other.cpds}
        return ours.keys() == theirs.keys() and all(_agree(ours[n], theirs[n]) for n in ours)

    __hash__ = LinearGaussianBayesianNetwork.__hash__

    def check_model(self) -> bool:
        """Return True if every node has a valid CPD over its parents, or else raise an error."""
        LinearNetwork.of(self)
        return True

    def add_edge(self, u: Hashable, v: Hashable, weight: float | None = None) -> None:
        """Add an arc, unless it would close a cycle."""
        if u == v or (u in self and v in self and nx.has_path(as_digraph(self), v, u)):
            raise ValueError(f"An arc from {u!r} to {v!r} would close a cycle.")
        super().add_edge(u, v, weight)

    def remove_node(self, node: Hashable) -> None:
        """Integrate a node out, as `remove_nodes_from` does."""
        if node not in self:
            raise nx.NetworkXError(f"The network has no node {node!r}.")
        self.remove_nodes_from([node])

    def remove_nodes_from(self, nodes: Iterable[Hashable]) -> None:
        """Integrate nodes out, so that the others keep their joint distribution.

        Their children get new CPDs, and the arcs that those need: from the removed nodes' parents,
        and from earlier children and their parents. Such arcs are not causal, so call `do` first.
        """
        gone = {node for node in nodes if node in self}
        orphans = {child for node in gone for child in self.get_children(node)} - gone
        if any(cpd.variable in orphans for cpd in self.cpds):
            system = self._system()
            rest = marginal(system, np.array([name not in gone for name in system.schema.names]))
            cpds = []
            for child in np.sort(rest.positions(orphans)):
                remaining = set(parents_of(self, rest.schema.names[child])) - gone
                cpds.append(_cpd_of(rest, child, rest.positions(remaining)))
            self._replace(cpds)
        set_cpds(self, (cpd for cpd in self.cpds if cpd.variable not in gone))
        super().remove_nodes_from(gone)

    def clear(self) -> None:
        """Remove all nodes, arcs and CPDs."""
        super().clear()
        set_cpds(self, [])
        self.known_directions = KeepsSchema.known_directions

    def do(self, nodes: Any, inplace: bool = False) -> Self:
        """Cut the arcs into a node or several, so that evidence on them is an intervention.

        Each keeps its marginal distribution. A constant gets a standard deviation of 1, so that it
        can be set to another value.
        """
        is_one = nodes in self or isinstance(nodes, str)
        names = list(nodes) if isinstance(nodes, Iterable) and not is_one else [nodes]
        if not self.cpds:
            return super().do(names, inplace)
        directions = self.known_directions.after_setting(names)
        system = self._system()
        roots = [
            LinearGaussianCPD(name, [system.means[v]], float(system.spreads[v]) or 1.0)
            for name, v in zip(names, system.positions(names), strict=True)
        ]
        model = self if inplace else self.copy()
        model._replace(roots)
        model.known_directions = directions
        return model

    def fit(self, data: pd.DataFrame, estimator: Any = None) -> Self:
        """Estimate the CPDs: by default by least squares in any units, with EM for any gaps.

        The markers of an earlier fit still mark gaps.
        """
        estimator = LinearGaussianMLE() if estimator is None else estimator
        kind = estimator.std_estimator if type(estimator) is LinearGaussianMLE else None
        markers = self.schema.markers
        frame = select_rows(select(data, self), None, markers).frame
        rows = Schema.fit(frame, types=dict.fromkeys(self, "continuous"), markers=markers)
        self.schema = rows.schema
        if kind not in ("unbiased", "mle"):
            return super().fit(pd.DataFrame(rows.values.T, frame.index, frame.columns), estimator)
        em, parents = NormalEM(Design(rows, "dummy")), parent_positions(self, rows.names)
        cpds = {cpd.variable: cpd for cpd in fit_continuous(em, parents, kind == "unbiased")}
        return set_cpds(self, map(cpds.get, self.nodes()))

    def fit_update(
        self,
        data: pd.DataFrame,
        n_prev_samples: float | None = None,
        n_jobs: int = 1,
        *,
        forget: float = 0.0,
        sample_weight: ArrayLike | None = None,
        weight_type: WeightType = "auto",
    ) -> None:
        """Learn from further rows, in place. The arcs stay.

        The rows are added to each family's moments, so the result is what `fit` gives on all rows.
        They may have gaps, and lack columns. The options are those of
        `DecisionGraphNetwork.fit_update`.
        """
        network = LinearNetwork.of(self)
        rows = read_batch(network.schema, data, sample_weight, weight_type)
        cpds = list(by_node(self, self.cpds, "CPD").values())
        self._replace(updated_cpds(network, cpds, rows, n_prev_samples, forget))

    def to_joint_gaussian(self) -> tuple[Floats, Floats]:
        """Return the mean and the covariance, in the order of `networkx.topological_sort`."""
        system = self._system()
        order = system.positions(self._sorted_nodes())
        return system.means[order], system.loadings[order] @ system.loadings[order].T

    def predict(
        self, data: pd.DataFrame, return_std: bool = False
    ) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
        """Return the means of the nodes without a column, given each row's observed cells.

        With `return_std`, return a second frame too, with their standard deviations. Those of
        dates and durations are in seconds.
        """
        data = to_pandas(data)
        absent, means, variances = self._predict(data, joint=False)
        found = decode_numbers(unrounded(absent), means.T, data.index)
        stds = pd.DataFrame(np.sqrt(variances), data.index, found.columns)
        return (found, stds) if return_std else found

    def predict_probability(self, data: pd.DataFrame) -> tuple[list[Hashable], Floats, Floats]:
        """Return the nodes without a column, their means in each row, and their covariance.

        Complete rows share one covariance. If any row has a gap, there is one for each row.
        """
        absent, means, covariance = self._predict(to_pandas(data), joint=True)
        return absent.names, means, covariance

    def log_likelihood(self, data: pd.DataFrame) -> float:
        """Return the log density of all observed cells. A determined cell adds 0 or -inf."""
        data = to_pandas(data)
        if absent := [node for node in self if node not in data.columns]:
            raise ValueError(
                f"The data has no column for {quoted(absent)}. To integrate nodes out, use "
                "pgmpy_local.log_likelihood."
            )
        return float(log_likelihood(self, data).to_numpy().sum())

    def simulate(
        self,
        n_samples: int = 1000,
        do: Mapping[Hashable, object] | None = None,
        evidence: Mapping[Hashable, object] | None = None,
        virtual_intervention: Iterable[LinearGaussianCPD] | None = None,
        include_latents: bool = False,
        seed: int | None = None,
        missing_prob: Mapping[Hashable, float] | None = None,
    ) -> pd.DataFrame:
        """Draw rows given the `evidence`, after the interventions. The options are pgmpy's.

        A CPD in `virtual_intervention` replaces its node's own, and may have any parents.
        """
        do = as_evidence(do, "do")
        evidence = as_evidence(evidence)
        rng = np.random.default_rng(seed)
        options.check("n_samples", n_samples, options.COUNT)
        setting = read_setting(kept_schema(self).restated(dict.fromkeys(self, ())), do, evidence)
        fixed = [LinearGaussianCPD(setting.names[v], x, 0.0) for v, x in setting.numbers.items()]
        interventions = [*(virtual_intervention or []), *fixed]
        self.known_directions.check_intervention([cpd.variable for cpd in interventions])
        model = self
        if interventions:
            model = self.copy()
            model._replace(interventions)
        queries = GaussianQueries(LinearNetwork.of(model))
        rows = queries.sample(int(n_samples), evidence | do, rng, as_table=False)
        hidden = set() if include_latents else self.latents
        rows = rows.reindex(columns=[node for node in self._sorted_nodes() if node not in hidden])
        return with_gaps(rows, missing_prob, rng)

    def _predict(self, data: pd.DataFrame, *, joint: bool) -> tuple[Schema, Floats, Floats]:
        network = LinearNetwork.of(self)
        present = set(data.columns)
        absent = [node for node in self._sorted_nodes() if node not in present]
        if not absent:
            raise ValueError(
                "The data has a column for every node, so none is left to predict. To fill missing "
                "cells, use pgmpy_local.impute."
            )
        means, variances = GaussianQueries(network).predict(data, absent, joint=joint)
        return network.schema.select(network.schema.positions(absent)), means, variances

    def _system(self) -> LinearSystem:
        return LinearSystem.of(LinearNetwork.of(self))

    def _sorted_nodes(self) -> list[Hashable]:
        """Return the nodes in the order of pgmpy's answers."""
        return list(nx.topological_sort(as_digraph(self)))

    def _replace(self, cpds: Iterable[LinearGaussianCPD]) -> None:
        """Put CPDs in the place of their nodes' own, and make the arcs follow."""
        new = {cpd.variable: cpd for cpd in cpds}
        if unknown := [n for cpd in new.values() for n in cpd.variables if n not in self]:
            raise ValueError(f"The network has no node {quoted(unknown)}.")
        for node, cpd in new.items():
            old = parents_of(self, node)
            self.remove_edges_from([(parent, node) for parent in old if parent not in cpd.evidence])
            add_arcs(self, [(parent, node) for parent in cpd.evidence if parent not in old])
        set_cpds(self, ({cpd.variable: cpd for cpd in self.cpds} | new).values())


def _cpd_of(system: LinearSystem, child: int, kept_parents: Ints) -> LinearGaussianCPD:
    """Return a variable's CPD over the parents that it keeps, and any others that it needs."""
    slopes = system.slopes[child]
    # Floors leave slopes that move the child by less than its last digit. Those make no arc.
    moves = np.abs(slopes) * system.spreads
    is_trace = (system.spreads > 0) & (moves < np.finfo(float).eps * system.spreads[child])
    parents = np.union1d(kept_parents, np.flatnonzero((slopes != 0) & ~is_trace))
    intercept = system.means[child] - slopes[parents] @ system.means[parents]
    names = system.schema.names
    return LinearGaussianCPD(
        names[child],
        [intercept, *slopes[parents]],
        float(system.stds[child]),
        [names[parent] for parent in parents],
    )


def _agree(first: LinearGaussianCPD, second: LinearGaussianCPD) -> bool:
    """Say whether two CPDs of one node have the same numbers, to five digits."""
    slopes = dict(zip(second.evidence, second.beta[1:], strict=False))
    theirs = [second.std, *(slopes.get(parent, math.nan) for parent in first.evidence)]
    return (
        len(first.evidence) == len(slopes)
        and np.allclose([first.std, *first.beta[1:]], theirs, atol=0)
        and np.allclose(first.beta[0], second.beta[0], atol=1e-8 * first.std)
    )
