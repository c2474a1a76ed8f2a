"""Any measure, with or without merging, as a score for pgmpy's searches."""

from collections.abc import Collection, Hashable, Iterable
from itertools import compress
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.structure_score import BaseStructureScore

from pgmpy_local import measures
from pgmpy_local._options import FLAG, Number, OptionRules, check_options
from pgmpy_local._pgmpy import admit_to_older_searches
from pgmpy_local._typing import StateNames
from pgmpy_local.data import Bins, Counter, WeightType, quoted, read_table
from pgmpy_local.local import MERGING_RULE, Fitter, Merging
from pgmpy_local.measures import AdaptiveDirichlet, BDeu, Measure


class DecisionGraphScore(BaseStructureScore):
    """Scores each family by a measure of its leaves, after merging them.

    Pass it as the ``scoring_method`` of `HillClimbSearch`, `GES` or `metrics.StructureScore`, or of
    the older searches in `pgmpy.estimators`. It keeps its own data, whatever they are given.

    Parameters
    ----------
    data
        One column for each variable.
    measure
        One of `measures.names("probabilistic")`, or a `measures.Measure`.
    equivalent_sample_size
        The weight of BDeu's prior. Giving it makes "bdeu" the measure, where it is 10 by default.
    merging
        "unrestricted", "levelwise", "annealing", or None to score plain tables. Only a levelwise
        score depends on the order of the parents.
    splitting
        Whether to grow each graph from one leaf, by Chickering's splits and, unless `merging` is
        None, mergers.
    bins
        "auto" learns the cut points of every continuous column, a number makes that many equally
        filled bins, and None leaves whole numbers as states. A dict gives some columns one of
        those or their cut points, and the others get "auto".
    state_names
        For some variables, all their states in order. By default, those in the data.
    sample_weight
        One weight for each row. A Series is matched by its index.
    missing_values
        Values that mark a missing cell, besides NaN, None and ``pd.NA``.
    weight_type
        Whether `sample_weight` holds a "frequency" for each row, or a "relative" weight, as in a
        survey. "auto" takes weights as relative, but asks if they add up to clearly more than the
        rows.

    Attributes
    ----------
    variables : list
        The column labels.
    state_names_ : dict
        The states of each variable.

    Examples
    --------
    >>> data = pd.DataFrame({"day": ["Fri", "Sat", "Sun"] * 9, "open": [True, False, False] * 9})
    >>> score = DecisionGraphScore(data)
    >>> score.local_score("open", ["day"]) > score.local_score("open", [])
    True
    """

    _tags: ClassVar[dict[str, Any]] = {"name": "decision-graph", "supported_datatype": "discrete"}
    _rules: ClassVar[OptionRules] = {
        "equivalent_sample_size": Number(0, closed="neither", others=[None]),
        "merging": MERGING_RULE,
        "splitting": FLAG,
    }

    def __init__(
        self,
        data: pd.DataFrame,
        *,
        measure: str | Measure = "adaptive_dirichlet",
        equivalent_sample_size: float | None = None,
        merging: Merging | None = "unrestricted",
        splitting: bool = False,
        bins: Bins | None = None,
        state_names: StateNames | None = None,
        sample_weight: ArrayLike | None = None,
        missing_values: Collection[Hashable] | None = None,
        weight_type: WeightType = "auto",
    ) -> None:
        # The base class would copy the frame, and set up a cache that cannot be pickled.
        self.data = data
        self.measure = measure
        self.equivalent_sample_size = equivalent_sample_size
        self.merging = merging
        self.splitting = splitting
        self.bins = bins
        self.state_names = state_names
        self.sample_weight = sample_weight
        self.missing_values = missing_values
        self.weight_type = weight_type

        admit_to_older_searches(DecisionGraphScore)
        check_options(self, self._rules)
        encoded = read_table(
            data,
            state_names=state_names,
            sample_weight=sample_weight,
            weight_type=weight_type,
            missing_values=missing_values,
            bins=bins,
        )
        if encoded.gaps is not None:
            raise ValueError(
                "Cells are missing or imprecise in column "
                f"{quoted(compress(encoded.names, map(np.any, encoded.gaps)))}, and a score cannot "
                "compare families on different rows. Use DecisionGraphSearch or K2Search, which "
                "infer them. Or make the gaps NaN, and then use dropna() or fillna('unknown')."
            )
        self.variables = encoded.names
        self.state_names_ = encoded.schema.state_names
        self._fitter = Fitter(Counter(encoded.discrete()), self._measure(), merging, splitting)
        self._position = encoded.schema.position
        self._scores: dict[tuple[Hashable, Iterable[Hashable]], float] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        admit_to_older_searches(DecisionGraphScore)  # This process may have made no score yet.
        self.__dict__.update(state)

    def _measure(self) -> Measure:
        measure = measures.get(self.measure, "probabilistic")
        if self.equivalent_sample_size is None:
            return measure
        if measure not in (AdaptiveDirichlet(), BDeu()):
            raise ValueError(
                f"equivalent_sample_size belongs to measure='bdeu', not {self.measure!r}. Leave "
                "one of them out."
            )
        return BDeu(self.equivalent_sample_size)

    def local_score(self, variable: Hashable, parents: Iterable[Hashable]) -> float:
        """Return the measure of `variable` given `parents`. Greater is better."""
        # A search asks for each family dozens of times, so a known one must cost only the lookup.
        try:
            return self._scores[variable, parents]
        except (KeyError, TypeError):  # A list cannot be a key.
            pass
        if isinstance(parents, str):
            raise TypeError(f"parents must be a list of names, such as [{parents!r}].")
        family = (variable, tuple(parents))
        if family not in self._scores:
            self._scores[family] = self._local_score(*family)
        return self._scores[family]

    def _local_score(self, variable: Hashable, parents: tuple[Hashable, ...]) -> float:
        names = (variable, *parents)
        if unknown := [name for name in names if name not in self._position]:
            raise ValueError(f"The score's data has no column for {quoted(unknown)}.")
        if len(set(names)) < len(names):
            raise ValueError(f"A family cannot hold a variable twice, as {quoted(names)} does.")
        child, *columns = (self._position[name] for name in names)
        if self.merging != "levelwise":
            columns.sort()  # Otherwise ties between mergers would go by the caller's order.
        return self._fitter.score(child, tuple(columns))
