"""A scikit-learn classifier that is a Bayesian network."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local._typing import StateSets
from pgmpy_local.bayesian.discriminative import CLASS, tune
from pgmpy_local.bayesian.search import DecisionGraphSearch
from pgmpy_local.bayesian.stages import Estimated, Grown, Settings
from pgmpy_local.data import Bins, Dataset, Missing, WeightType
from pgmpy_local.data.arrangement import by_content, by_label
from pgmpy_local.data.binning import Aims
from pgmpy_local.local.distilled import Distilled
from pgmpy_local.predictors import Classifier
from pgmpy_local.structure import Constraints, MaxCliqueCells


class DecisionGraphClassifier(Classifier):
    """Learns a network over the class and the features, and predicts by exact inference.

    The class comes first in the order, so it is a parent of each feature that it helps to explain.
    The bins are chosen to keep the classes apart, and the CPDs are tuned to predict the class.
    Features may be text, categories, numbers or dates, and may have gaps. When predicting, a new
    number counts as the nearest one that was seen. Any other new value counts as missing, with a
    warning.

    Parameters
    ----------
    n_estimators
        With more than 1, each node averages that many graphs, grown on subsamples, and is not
        tuned. That predicts about as well, so cross-validate it. Its rules are too many to read.
    bins
        "auto" learns the cut points of every continuous column, a number makes that many equally
        filled bins, and None leaves whole numbers as states. A dict gives some columns one of
        those or their cut points, and the others get "auto".
    missing
        What to do with missing cells: "em" infers them, "state" makes them a state of their own,
        and "drop" leaves their rows out of fitting. "auto" infers them, except for those that
        another column decides, as with a skipped question. Those are a state.
    missing_values
        Values that mark a missing cell, besides NaN, None and ``pd.NA``.
    state_sets
        Codes for imprecise cells, as in ``{"R": {"A", "G"}, "<5": pd.Interval(0, 5)}``, or a dict
        of such codes by column. A cell may also be a set or an interval itself. EM infers them.
    weight_type
        Whether `sample_weight` holds a "frequency" for each row, or a "relative" weight, as in a
        survey. "auto" takes weights for frequencies, as scikit-learn does. Those that add up to
        less than the rows, as boosting's do, are relative.
    max_indegree
        The most parents that a feature may have, counting the class.
    max_leaves
        The most leaves that a node may have before they are merged. That keeps its rules few. A
        tree never has more than 4,096.
    min_samples_leaf
        The fewest rows, or the least weight, that a leaf may have.
    max_clique_cells
        The largest table that variable elimination may need. If not all arcs fit, those that gain
        most are kept. "auto" keeps pgmpy's queries quick, and None lifts the bound.
    random_state
        The seed of the search.
    n_jobs
        The number of threads; -1 uses every core. The result does not depend on it.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The sorted labels.
    model_ : DecisionGraphNetwork
        The network. An array's features are named x0, x1 and so on.
    target_ : Hashable
        The class's node: the name of `y`, or else "class".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> DecisionGraphClassifier().fit(X, y).predict([[5.0, 3.5, np.nan, 0.2]]).tolist()
    [0]
    """

    def __init__(
        self,
        *,
        n_estimators: int = 1,
        bins: Bins | None = "auto",
        missing: Missing = "auto",
        missing_values: Collection[Hashable] | None = None,
        state_sets: StateSets | None = None,
        weight_type: WeightType = "auto",
        max_indegree: int | None = None,
        max_leaves: int | None = None,
        min_samples_leaf: float | None = None,
        max_clique_cells: MaxCliqueCells = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_estimators = n_estimators
        self.bins = bins
        self.missing = missing
        self.missing_values = missing_values
        self.state_sets = state_sets
        self.weight_type = weight_type
        self.max_indegree = max_indegree
        self.max_leaves = max_leaves
        self.min_samples_leaf = min_samples_leaf
        self.max_clique_cells = max_clique_cells
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _search(self, features: pd.DataFrame) -> DecisionGraphSearch:
        return _TunedSearch(
            expert_knowledge=ExpertKnowledge(temporal_order=[[self.target_], list(features)]),
            state_names={self.target_: self.classes_.tolist()},
            show_progress=False,
            **self.get_params(deep=False),
        )


class _TunedSearch(DecisionGraphSearch):
    """The search whose bins and CPDs serve to predict the first column."""

    def _aims(self) -> Aims:
        return super()._aims()._replace(target=self._columns[CLASS])

    def _arranged(self, data: Dataset) -> Dataset:
        return by_content(by_label(data, first=[data.names[CLASS]]), self.n_jobs)

    def _settings(self, constraints: Constraints) -> Settings:
        return super()._settings(constraints)._replace(reserved=CLASS)

    def _estimate(self, grown: Grown, settings: Settings) -> Estimated:
        graphs, grown = super()._estimate(grown, settings)
        # An average has too many leaves to tune. Its log loss on new rows would rise by a tenth.
        if self.n_estimators > 1:
            return Estimated(graphs, grown)
        rng = np.random.default_rng(settings.random_state)
        tuned = tune(graphs, grown.counter.data, settings.limits, grown.budget, rng)
        # An update that smoothed their counts afresh would undo the tuning.
        rows = grown.counter.data
        for child, graph in enumerate(tuned):
            if graph is not graphs[child]:
                tuned[child] = Distilled.of(graph, graph.counts(rows.codes, rows.weights).sum(1))
        return Estimated(tuned, grown)
