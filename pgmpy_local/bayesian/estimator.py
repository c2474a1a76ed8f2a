"""Fitting decision graphs to a given structure."""

from collections.abc import Collection, Hashable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG
from pgmpy.factors.discrete import TabularCPD
from pgmpy.parameter_estimator import DiscreteParameterEstimator

from pgmpy_local._typing import Parents, StateNames
from pgmpy_local.bayesian.completion import complete
from pgmpy_local.bayesian.families import Conditional, CountFamilies
from pgmpy_local.data import Bins, Dataset, Missing, encode, quoted, sorted_labels
from pgmpy_local.local import Merging
from pgmpy_local.local.splitting import n_passes
from pgmpy_local.measures import Measure
from pgmpy_local.structure import map_nodes


class DecisionGraphEstimator(DiscreteParameterEstimator):
    """Estimates a network's CPDs as decision graphs, by merging leaves.

    Pass it to ``model.fit``, or to `DiscreteEM` as the M step. Every parent is kept, also one that
    merging makes irrelevant. Within EM, leaves are not merged across a latent parent's states.

    Parameters
    ----------
    measure
        What merging improves: one of `measures.names("probabilistic")`, or a `measures.Measure`.
    merging
        "unrestricted", "levelwise", "annealing", or None for plain `TabularCPD` tables.
    splitting
        Whether to grow each graph from one leaf, by Chickering's splits and, unless `merging` is
        None, mergers.
    missing
        What to do with missing cells: "em" infers them, "state" makes them a state of their own,
        and "drop" leaves out their rows.
    bins
        The number of equally filled bins for every continuous column; or, for the columns that it
        names, that number or their cut points.
    state_names
        For some variables, all their states in order. By default, those in the data.
    missing_values
        Values that mark a missing cell, besides NaN, None and ``pd.NA``.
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
    0.020  0.980  day = Fri
    0.992  0.008  day in {Sat, Sun}
    """

    _tags: ClassVar[dict[str, Any]] = {"supports_weighted_data": True}

    def __init__(
        self,
        *,
        measure: str | Measure = "adaptive_dirichlet",
        merging: Merging | None = "unrestricted",
        splitting: bool = False,
        missing: Missing = "em",
        bins: Bins | None = None,
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.measure = measure
        self.merging = merging
        self.splitting = splitting
        self.missing_values = missing_values
        self.missing = missing
        self.bins = bins
        self.random_state = random_state
        self.n_jobs = n_jobs
        super().__init__(state_names=state_names)

    def fit(self, model: DAG, data: pd.DataFrame, sample_weight: ArrayLike | None = None) -> Self:
        """Estimate a CPD for each node of `model`, which is left as it is.

        Columns that are not nodes are ignored. Weight k counts as k copies of a row.
        """
        if not isinstance(model, DAG):
            raise TypeError(f"model must be a pgmpy DAG or network, not {type(model).__name__}.")
        if model.latents:
            raise ValueError(
                f"The model has the latent variables {quoted(sorted_labels(model.latents))}. Use "
                "DiscreteEM(m_step_estimator=DecisionGraphEstimator())."
            )
        encoded = encode(
            data,
            columns=model,
            state_names=self.state_names,
            sample_weight=sample_weight,
            missing_values=self.missing_values,
            missing=self.missing,
            bins=self.bins,
        )
        families = CountFamilies(encoded, self.measure, self.merging, self.splitting)
        position = {name: variable for variable, name in enumerate(encoded.names)}
        parents = [tuple(position[p] for p in model.pred[name]) for name in encoded.names]
        families.check_sizes(parents)
        if encoded.gaps is not None:
            families = self._completed(encoded, parents)

        self.state_names_ = encoded.state_names
        hidden = _latent_columns(data, self.state_names_, sample_weight) if self.state_names else []
        latent = {position[name] for name in hidden}

        def estimate(child: int) -> tuple[TabularCPD, int]:
            # EM starts out with weak dependence on a latent parent. If that were merged or shrunk
            # away, the next weights would show none, and EM would stop there.
            apart = tuple(parent for parent in parents[child] if parent in latent)
            others = tuple(parent for parent in parents[child] if parent not in latent)
            fitted = families.fit(child, apart + others, n_apart=len(apart))
            node = families.conditional(fitted, may_level=not apart)
            return families.cpd(node), n_passes(fitted.operations or ())

        results = map_nodes(estimate, [position[node] for node in model], n_jobs=self.n_jobs)
        self.parameters_ = [cpd for cpd, _ in results]
        self.n_passes_ = sum(passes for _, passes in results)
        return self

    def _completed(self, data: Dataset, parents: list[Parents]) -> CountFamilies:
        """Return the families of the counts that EM expects."""

        def learn(rows: Dataset) -> list[Conditional]:
            families = CountFamilies(rows, self.measure, self.merging, self.splitting)
            return [families.conditional(families.fit(*family)) for family in enumerate(parents)]

        # Merging would erase any dependence that the first completion missed.
        data = complete(data, learn, start=parents, random_state=self.random_state)
        return CountFamilies(data, self.measure, self.merging, self.splitting)


def _latent_columns(
    data: pd.DataFrame, states: dict[Hashable, list[Hashable]], sample_weight: ArrayLike | None
) -> list[Hashable]:
    """Recognise the latent variables in a table from `DiscreteEM`, which does not name them.

    It repeats each row for every configuration of them, appends them as integer columns, indexes
    the copies by that configuration's position, and shares the row's count out among them.
    """
    weights = np.asarray(1 if sample_weight is None else sample_weight, dtype=float)
    if not (weights % 1).any():
        return []
    names, positions, n_copies = [], 0, 1
    for name in data.columns[:0:-1]:
        if name not in states or data[name].dtype != np.dtype(int):
            break
        names.append(name)
        positions = positions + n_copies * data[name].to_numpy()
        n_copies *= len(states[name])
        if len(data) % n_copies:
            break
        if np.array_equal(positions, data.index):
            row_counts = weights.reshape(-1, n_copies).sum(axis=1)
            return names if np.allclose(row_counts, row_counts.round(), rtol=1e-9) else []
    return []
