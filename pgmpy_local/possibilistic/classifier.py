"""A scikit-learn classifier that says when imprecise records leave several classes open."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from pgmpy_local._typing import Floats, StateSets
from pgmpy_local.base import Findings
from pgmpy_local.data import Bins, Dataset, WeightType, label_index
from pgmpy_local.data.binning import Aims
from pgmpy_local.possibilistic.fitting import FactorFitter
from pgmpy_local.possibilistic.records import Records
from pgmpy_local.possibilistic.search import PossibilisticSearch
from pgmpy_local.possibilistic.weighing import weigh
from pgmpy_local.possibilistic.witnesses import CLASS
from pgmpy_local.predictors import Classifier


class PossibilisticClassifier(Classifier):
    """Predicts a class from cells that may be missing or sets, and says which others are left open.

    The class is the only parent of every feature, and each feature is weighted by what it adds to
    the others. `predict_set` assumes nothing about why cells are imprecise. `predict` and
    `predict_proba` take it to be by chance.

    Features may be text, categories, numbers or dates. The labels must be precise. When predicting,
    a new number counts as the nearest one that was seen. Any other new value counts as missing,
    with a warning.

    Parameters
    ----------
    bins
        "auto" learns the cut points of every continuous column, a number makes that many equally
        filled bins, and None leaves whole numbers as states. A dict gives some columns one of
        those or their cut points, and the others get "auto".
    missing_values, state_sets
        How to read cells, as in `PossibilisticSearch`.
    weight_type
        What `sample_weight` means, as in `DecisionGraphClassifier`.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The sorted labels.
    feature_weights_ : pandas.Series
        How much each feature counts in `predict`, from 0 to 1.
    model_ : PossibilisticNetwork
        The network, without those weights. An array's features are named x0, x1 and so on.
    target_ : Hashable
        The class's node: the name of `y`, or else "class".

    Examples
    --------
    >>> X = pd.DataFrame({"beak": ["grey", "black", "huge"] * 20})
    >>> classifier = PossibilisticClassifier().fit(X, ["rook", "crow", "raven"] * 20)
    >>> new = pd.DataFrame({"beak": ["huge", None]})
    >>> [sorted(birds) for birds in classifier.predict_set(new)]
    [['raven'], ['crow', 'raven', 'rook']]
    """

    def __init__(
        self,
        *,
        bins: Bins | None = "auto",
        missing_values: Collection[Hashable] | None = None,
        state_sets: StateSets | None = None,
        weight_type: WeightType = "auto",
    ) -> None:
        self.bins = bins
        self.missing_values = missing_values
        self.state_sets = state_sets
        self.weight_type = weight_type

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each row's probability of each of `classes_`, if cells are imprecise by chance."""
        rows = self._records(X)
        return softmax(self._learner.panel_.scores(rows), axis=1)

    def predict_set(self, X: ArrayLike) -> NDArray[np.object_]:
        """Return for each row the set of the classes that the records cannot tell apart.

        A class is left out only if one other class beats it however the imprecise cells are filled:
        those of the training rows, and those of this row. The bins and weights stay as they were
        learned, but what a filling could add in favour of the class counts in full, even in a
        feature of weight 0. The set always holds the answer of `predict`.

        It shows what imprecision leaves open, and is no confidence set. With precise cells alone it
        holds one class, unless there is a tie.
        """
        rows = self._records(X)
        is_left = self._learner.panel_.undominated(rows)
        return np.array([set(self.classes_[own].tolist()) for own in is_left], dtype=object)

    def _search(self, features: pd.DataFrame) -> PossibilisticSearch:
        self._learner = _NaiveSearch(
            merging="unrestricted",
            bins=self.bins,
            state_names={self.target_: self.classes_.tolist()},
            missing_values=self.missing_values,
            state_sets=self.state_sets,
            weight_type=self.weight_type,
        )
        return self._learner

    def _fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> None:
        super()._fit(X, y, sample_weight)
        _, *names = self.model_
        self.feature_weights_ = pd.Series(self._learner.panel_.weights, label_index(names))

    def _records(self, X: ArrayLike) -> Records:
        evidence = self._evidence(X)
        return Records.of(self._learner._schema.encode(evidence, unseen="warn"))


class _NaiveSearch(PossibilisticSearch):
    """The search that makes the first column the parent of all others, and weighs those."""

    def _aims(self) -> Aims:
        return Aims(target=self._columns[CLASS])

    def _learn(self, data: Dataset) -> Findings:
        fitter = FactorFitter(data, self.measure, self.merging, self.projection)
        features = [fitter.fit(feature, (CLASS,)) for feature in range(1, len(data.names))]
        self.model_ = self._network(fitter, [fitter.fit(CLASS, ()), *features])

        is_telling = [graph.leaf_of.max() > 0 for graph in features]
        self.panel_ = weigh(Records.of(data).distinct(), is_telling)
        return Findings(self.model_, data.names, fitter.score)
