"""Fitting decision graphs to a given structure."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteParameterEstimator

from pgmpy_local import measures
from pgmpy_local._options import FLAG, N_JOBS, RANDOM_STATE, OptionRules
from pgmpy_local._pgmpy import latents_of_e_step, parent_positions
from pgmpy_local._threads import map_nodes
from pgmpy_local._typing import StateNames, StateSets
from pgmpy_local.base import fitting
from pgmpy_local.bayesian.cpd import build_cpds
from pgmpy_local.bayesian.em import complete_under
from pgmpy_local.bayesian.priors import GivenPrior, PriorType, PseudoCounts, Relabelled, SampleSizes
from pgmpy_local.bayesian.updating import Counted
from pgmpy_local.data import (
    Bins,
    Counter,
    Dataset,
    Missing,
    WeightType,
    quoted,
    read_table,
    sorted_labels,
    to_pandas,
)
from pgmpy_local.data.binning import Aims
from pgmpy_local.data.cells import is_gap, read_markers
from pgmpy_local.data.frames import declared_states
from pgmpy_local.data.reading import MISSING_RULE
from pgmpy_local.local import MERGING_RULE, Fitter, Limits, Merging
from pgmpy_local.local.effects import fit_given, keep_effects
from pgmpy_local.local.given_priors import with_prior
from pgmpy_local.local.updating import by_configuration
from pgmpy_local.measures import AdaptiveDirichlet, Measure
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure.budget import check_sizes


class DecisionGraphEstimator(DiscreteParameterEstimator):
    """Estimates a network's CPDs as decision graphs, by merging leaves.

    Pass it to ``model.fit``. By default each node is the better of a table and a tree, with the
    leaves that agree merged. Every parent stays in its CPD and keeps the effect that it has in the
    rows, unless chance alone would explain that. Under any other measure, leaves are merged as
    Borgelt and Kruse describe, which can merge a modest effect away. The order in which a node's
    arcs were added matters to levelwise merging, so add the most important one first.

    By default the rows choose their own prior. With a given one, a leaf's distribution is its
    posterior mean, and `fit_update` goes on from it. Leaves then never join parent configurations
    that the prior tells apart.

    It also serves as the M step of `DiscreteEM`. Leaves are then not merged across a latent
    parent's states, and EM's expected counts stay counts, whatever `weight_type` says. Give
    `state_names` to `DiscreteEM` itself. That also reads the table, so `bins`, `missing_values` and
    ``missing="state"`` are errors there.

    Parameters
    ----------
    measure
        What merging improves: one of `measures.names("probabilistic")`, or a `measures.Measure`.
    merging
        "unrestricted", "levelwise", "annealing", or None for plain tables, with a leaf for each
        parent configuration. With a given prior, None gives pgmpy's numbers.
    splitting
        Whether to grow each graph from one leaf, by Chickering's splits and, unless `merging` is
        None, mergers.
    prior_type
        As in pgmpy: "BDeu" spreads `equivalent_sample_size` rows evenly over each table, "K2" adds
        1 to each state in each leaf, and "dirichlet" adds `pseudo_counts`. Either of those two
        options implies its type.
    equivalent_sample_size
        How many rows the prior is worth, or a dict of that by node. For "BDeu" it is 5 by default.
    pseudo_counts
        A number for each state in each leaf, or a dict by node of such numbers or of tables. A
        table has a row for each state, and a column for each configuration of the sorted parents.
        A node that either dict leaves out is estimated as usual, or with ``merging=None`` by its
        bare frequencies, as in pgmpy.
    prior_network
        A network that stands for `equivalent_sample_size` rows. It may have other arcs, and more
        or fewer nodes. It decides the states and bins of its nodes, and which gaps are a state.
    missing
        What to do with missing cells: "em" infers them, "state" makes them a state of their own,
        and "drop" leaves out their rows. "auto" infers them, except for those that another column
        decides, as with a skipped question. Those are a state.
    bins
        "auto" learns the cut points of every continuous column, a number makes that many equally
        filled bins, and None leaves whole numbers as states. A dict gives some columns one of
        those or their cut points, and the others get "auto".
    state_names
        For some variables, all their states in order. By default, those in the data.
    missing_values
        Values that mark a missing cell, besides NaN, None and ``pd.NA``.
    state_sets
        Codes for imprecise cells, as in ``{"R": {"A", "G"}, "<5": pd.Interval(0, 5)}``, or a dict
        of such codes by column. A cell may also be a set or an interval itself. EM infers them.
    weight_type
        Whether `sample_weight` holds a "frequency" for each row, or a "relative" weight, as in a
        survey. "auto" takes weights as relative, but asks if they add up to clearly more than the
        rows.
    random_state
        The seed of the draws that stand in for missing cells.
    n_jobs
        The number of threads; -1 uses every core. The result does not depend on it.

    Attributes
    ----------
    parameters_ : list of DecisionGraphCPD
        One CPD for each node, in the model's order.
    state_names_ : dict
        The states of each node.
    n_passes_ : int
        The passes over the data that the algorithm calls for: one for each node, and with
        `splitting` one more for each leaf that a split makes.

    Examples
    --------
    >>> from pgmpy.models import DiscreteBayesianNetwork
    >>> data = pd.DataFrame({"day": ["Fri", "Sat", "Sun"] * 9, "open": [True, False, False] * 9})
    >>> model = DiscreteBayesianNetwork([("day", "open")])
    >>> model.fit(data, estimator=DecisionGraphEstimator()).get_cpds("open").rules()
    P(open | day): 2 leaves for 3 parent configurations
    False   True  when
    0.017  0.983  day = Fri
    0.988  0.012  day in {Sat, Sun}
    """

    _tags: ClassVar[dict[str, Any]] = {"supports_weighted_data": True}
    _rules: ClassVar[OptionRules] = {
        "merging": MERGING_RULE,
        "splitting": FLAG,
        "missing": MISSING_RULE,
        "random_state": RANDOM_STATE,
        "n_jobs": N_JOBS,
    }

    def __init__(
        self,
        *,
        measure: str | Measure = "adaptive_dirichlet",
        merging: Merging | None = "unrestricted",
        splitting: bool = False,
        prior_type: PriorType | None = None,
        equivalent_sample_size: SampleSizes | None = None,
        pseudo_counts: PseudoCounts | None = None,
        prior_network: DiscreteBayesianNetwork | None = None,
        missing: Missing = "auto",
        bins: Bins | None = None,
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        state_sets: StateSets | None = None,
        weight_type: WeightType = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.measure = measure
        self.merging = merging
        self.splitting = splitting
        self.prior_type = prior_type
        self.equivalent_sample_size = equivalent_sample_size
        self.pseudo_counts = pseudo_counts
        self.prior_network = prior_network
        self.missing_values = missing_values
        self.state_sets = state_sets
        self.weight_type = weight_type
        self.missing = missing
        self.bins = bins
        self.random_state = random_state
        self.n_jobs = n_jobs
        super().__init__(state_names=state_names)

    def fit(self, model: DAG, data: pd.DataFrame, sample_weight: ArrayLike | None = None) -> Self:
        """Estimate a CPD for each node of `model`, which is left as it is.

        Columns that are not nodes are ignored. A Series of weights is matched by its index.
        """
        with fitting(self, self._rules):
            latents = latents_of_e_step(data, sample_weight, self.state_names)
            prior = GivenPrior.of(
                self.prior_type,
                self.equivalent_sample_size,
                self.pseudo_counts,
                self.prior_network,
                self.missing_values,
            )
            rows = self._encode(model, data, sample_weight, prior, is_m_step=latents is not None)
            schema = rows.schema
            parents = parent_positions(model, schema.names)
            check_sizes(schema, parents)

            counter = Counter(complete_under(rows, parents, self.random_state))
            measure = measures.get(self.measure, "probabilistic")
            fitter = Fitter(counter, measure, self.merging, self.splitting)
            is_latent = [name in (latents or ()) for name in schema.names]

            def fit_node(child: int) -> DecisionGraph:
                latent = tuple(parent for parent in parents[child] if is_latent[parent])
                observed = tuple(parent for parent in parents[child] if not is_latent[parent])
                # The papers' measures are left as they were published.
                if latent or not isinstance(measure, AdaptiveDirichlet):
                    return fitter.fit(child, latent + observed, n_latent=len(latent))
                if self.merging == "unrestricted" and not self.splitting:
                    return fit_given(counter, child, observed)
                graph = fitter.fit(child, observed)
                return keep_effects(graph, counter, observed, Limits(), however_weak=False)

            graphs = map_nodes(fit_node, len(parents), self.n_jobs)
            if not (self.merging or self.splitting):
                graphs = list(map(by_configuration, graphs))
            if prior:
                graphs = self._under_prior(graphs, prior, counter)
                graphs = _with_gaps_drawn_again(graphs, rows)
            self.parameters_ = build_cpds(schema, graphs)
            self.state_names_ = schema.state_names
            self.n_passes_ = sum(fitter.n_passes.get(graph.child, 1) for graph in graphs)
        return self

    def _under_prior(
        self, graphs: Sequence[DecisionGraph], prior: GivenPrior, counter: Counter
    ) -> list[DecisionGraph]:
        """Estimate again each node that was given a prior."""
        are_tables = not (self.merging or self.splitting)
        estimated = []
        for graph in graphs:
            own = prior.of_family(
                counter.schema, graph.child, graph.parents, self.state_names or {}
            )
            if are_tables and own is None and prior.network is None:
                own = 0.0
            estimated.append(graph if own is None else with_prior(graph, own, counter))
        return estimated

    def _encode(
        self,
        model: DAG,
        data: pd.DataFrame,
        sample_weight: ArrayLike | None,
        prior: GivenPrior | None,
        *,
        is_m_step: bool,
    ) -> Dataset:
        if not isinstance(model, DAG):
            raise TypeError(f"model must be a pgmpy DAG or network, not {type(model).__name__}.")
        if model.latents:
            raise ValueError(
                f"The model has the latent variables {quoted(sorted_labels(model.latents))}. Use "
                "DiscreteEM(m_step_estimator=DecisionGraphEstimator())."
            )
        if is_m_step:
            self._check_m_step()

        def read(frame: pd.DataFrame, state_names: StateNames | None, missing: Missing) -> Dataset:
            return read_table(
                frame,
                columns=list(model.nodes()),
                state_names=state_names,
                sample_weight=sample_weight,
                weight_type="frequency" if is_m_step else self.weight_type,
                missing_values=self.missing_values,
                state_sets=self.state_sets,
                missing=missing,
                bins=self.bins,
                aims=Aims(arcs=list(model.edges())),
            )

        if prior is None:
            return read(data, self.state_names, self.missing)
        frame = to_pandas(data)
        declared = declared_states(self.state_names)
        prior.check_names({*frame, *declared})
        if prior.network is None:
            return read(frame, declared, self.missing)

        known = prior.network.schema
        if isinstance(self.bins, Mapping) and (twice := self.bins.keys() & set(known.names)):
            raise ValueError(
                f"bins names {quoted(sorted_labels(twice))}, whose states prior_network decides. "
                "Leave that out."
            )
        if self.state_sets is not None:
            known = known.with_state_sets(self.state_sets)
        table = Relabelled.of(frame, model.nodes(), known, declared)
        missing: Missing = "em" if self.missing == "auto" else self.missing
        return table.restored(read(table.frame, table.state_names, missing))

    def _check_m_step(self) -> None:
        """Refuse the options that `DiscreteEM` would defeat, since it reads the table itself."""
        if self.bins is not None:
            raise ValueError(
                "bins cannot work inside DiscreteEM, which takes every value for a state. Leave it "
                "out, and bin the columns first, for example with pandas.qcut."
            )
        if self.missing == "state":
            raise ValueError(
                "missing='state' cannot work inside DiscreteEM, which drops the rows that have "
                "gaps. Leave it out, and use fillna first."
            )
        if self.state_sets:
            raise ValueError(
                "state_sets cannot work inside DiscreteEM, which takes every value for a state. "
                "Use DecisionGraphSearch(latent_classes=...), which infers imprecise cells."
            )
        markers = read_markers(self.missing_values)
        by_node = self.state_names.items()
        if marked := [name for name, own in by_node if any(is_gap(s, markers) for s in own)]:
            raise ValueError(
                "missing_values cannot work inside DiscreteEM, which takes the markers in column "
                f"{quoted(marked)} for states. Replace them with NaN first."
            )


def _with_gaps_drawn_again(graphs: list[DecisionGraph], rows: Dataset) -> list[DecisionGraph]:
    """Count the rows again into the nodes that have a prior, which the first draws did not heed."""
    rows = rows.discrete()
    priors = [graph.pseudo_counts for graph in graphs if graph.pseudo_counts is not None]
    if rows.gaps is None or not any(prior.any() for prior in priors):
        return graphs
    emptied = [graph._replace(leaf_counts=np.zeros_like(graph.values)) for graph in graphs]
    counted = Counted(rows.schema, emptied, frozenset()).updated(rows, None, forget=0)
    pairs = zip(graphs, counted.nodes, strict=True)
    return [old if old.pseudo_counts is None else new for old, new in pairs]
