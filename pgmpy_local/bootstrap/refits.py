"""The questions that refits answer: how sure a number is, and how sure an arc.

A learner returns one network, however weak the evidence. Learning again from resampled rows shows
how far the network rests on chance, in its graph as well as in its parameters. See Friedman,
Goldszmidt and Wyner, "Data analysis with Bayesian networks: a bootstrap approach" (1999).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local import _options as options
from pgmpy_local._pgmpy import Arc
from pgmpy_local._typing import Floats
from pgmpy_local.base import Learner
from pgmpy_local.bootstrap.confidence import EdgeConfidence, Votes, count_votes
from pgmpy_local.bootstrap.intervals import Estimate, interval_table, rank_of_bounds
from pgmpy_local.bootstrap.refitting import Bootstrap, Run
from pgmpy_local.data.groups import Groups

Question = Callable[[Any], Any]


class Refits:
    """A network, and those that its learner found in bootstrap samples. `refit` returns it.

    It keeps the rows too, so a pickle of it holds your data.

    Attributes
    ----------
    model
        The learner's `model_` for all rows.
    models
        That for each sample. All have the nodes, states and bins of `model`.
    """

    def __init__(self, bootstrap: Bootstrap, losses: dict[Arc, float]) -> None:
        self._bootstrap = bootstrap
        self._losses = losses
        self.model = bootstrap.fitted.model_
        found = bootstrap.map(_model_and_votes)
        self.models = [model for model, _ in found]
        self._votes = {True: [votes for _, votes in found]}  # By whether rows were repeated.

    def confidence_interval(self, question: Question, level: float = 0.95) -> pd.DataFrame:
        """Return a question's answer with its bounds, as `confidence_interval` does."""
        rank = rank_of_bounds(level, len(self.models), self._bootstrap.resampling.n_units)
        estimate = Estimate.of(_checked(question)(self.model))
        answers = [estimate.matched(question(model)) for model in self.models]
        return interval_table(estimate.numbers, answers, rank)

    def edge_confidence(self, *, repeats: bool = False) -> EdgeConfidence:
        """Return how often each arc is found, as `edge_confidence` does.

        With `repeats`, the arcs are counted in the `models`. But those may have taken repeated rows
        for dependence. So by default, the first call learns the graphs again without repeats.
        """
        if repeats not in self._votes:
            self._votes[repeats] = self._bootstrap.map(Votes.of, repeats=repeats)
        return count_votes(self._bootstrap.fitted, self._losses, self._votes[repeats])

    def __repr__(self) -> str:
        return f"<Refits: a {type(self.model).__name__}, learned again {len(self.models):,} times>"


def refit(
    learner: Learner,
    data: pd.DataFrame,
    n_resamples: int = 200,
    *,
    sample_weight: ArrayLike | None = None,
    groups: Groups = None,
    block_length: int | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    show_progress: bool = True,
) -> Refits:
    """Learn a network from all rows and from many bootstrap samples, to ask many questions of.

    The states, the bins, the number of latent classes, and the lags, trend and season of time
    series are chosen once, on all rows. Everything else is learned again.

    Parameters
    ----------
    learner
        Any of this package's searches, with its options. It is copied, and need not be fitted.
    data
        What its `fit` takes.
    n_resamples
        The number of samples.
    sample_weight
        One weight for each row, read as the learner's `weight_type` says. A row with a frequency
        is drawn as that many rows. One with a relative weight is drawn as one, and keeps it.
    groups
        The column or index level that tells clusters of rows apart, or each row's cluster. Whole
        clusters are drawn, and the column is not learned from. For `GrangerSearch` these are the
        runs, in place of its own option. If there are 20 or more, whole runs are drawn.
    block_length
        Draw blocks of this many consecutive rows. By default that is done for time series, with
        the cube root of the number of rows.
    random_state
        The seed of the samples.
    n_jobs
        The number of processes. By default one, or what `joblib.parallel_config` says. The result
        does not depend on it.
    show_progress
        Whether to show a progress bar.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> coins = pd.DataFrame({"side": ["heads"] * 60 + ["tails"] * 40})
    >>> refits = refit(DecisionGraphSearch(), coins, show_progress=False)
    >>> refits.confidence_interval(lambda model: model.get_cpds("side")).round(1).values.tolist()
    [[0.6, 0.5, 0.7], [0.4, 0.3, 0.5]]
    """
    options.check("n_resamples", n_resamples, options.POSITIVE_COUNT)
    run = Run(n_resamples, random_state, n_jobs, show_progress)
    bootstrap, findings = Bootstrap.fit(learner, data, sample_weight, groups, block_length, run)
    return Refits(bootstrap, findings.losses())


def confidence_interval(
    learner: Learner,
    data: pd.DataFrame,
    question: Question,
    level: float = 0.95,
    n_resamples: int = 200,
    *,
    sample_weight: ArrayLike | None = None,
    groups: Groups = None,
    block_length: int | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    show_progress: bool = True,
) -> pd.DataFrame:
    """Answer a question with an interval that allows for chance in the graph and its parameters.

    For several questions, `refit` once and ask the result.

    Parameters
    ----------
    question
        A function from a network, such as the learner's `model_`, to numbers. It may return one
        number, a Series, a DataFrame, an array, a pgmpy factor, or a dict of any of those.
    level
        The share of such intervals that should hold the true answer.
    learner, data, n_resamples, sample_weight, groups, block_length
        As in `refit`.
    random_state, n_jobs, show_progress
        As in `refit`.

    Returns
    -------
    pandas.DataFrame
        A row for each number, with its labels. "estimate" is the answer of the network from all
        rows. "lower" and "upper" are percentiles of the refits' answers, or NaN if any is NaN.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> coins = pd.DataFrame({"side": ["heads"] * 60 + ["tails"] * 40})
    >>> def heads(model):
    ...     return model.get_cpds("side").get_value(side="heads")
    >>> confidence_interval(DecisionGraphSearch(), coins, heads, show_progress=False).round(1)
       estimate  lower  upper
    0       0.6    0.5    0.7
    """
    options.check("n_resamples", n_resamples, options.POSITIVE_COUNT)
    _checked(question)
    run = Run(n_resamples, random_state, n_jobs, show_progress)
    bootstrap, _ = Bootstrap.fit(learner, data, sample_weight, groups, block_length, run)
    rank = rank_of_bounds(level, n_resamples, bootstrap.resampling.n_units)
    estimate = Estimate.of(question(bootstrap.fitted.model_))
    answers = bootstrap.map(partial(_answer, question, estimate))
    return interval_table(estimate.numbers, answers, rank)


def edge_confidence(
    learner: Learner,
    data: pd.DataFrame,
    *,
    n_replicates: int = 100,
    repeats: bool = False,
    sample_weight: ArrayLike | None = None,
    groups: Groups = None,
    block_length: int | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    show_progress: bool = True,
) -> EdgeConfidence:
    """Learn the graph from many bootstrap samples, and count how often each arc appears.

    An arc that no order, time, expert knowledge or v-structure directs counts half each way.

    Parameters
    ----------
    n_replicates
        The number of samples.
    repeats
        Whether a row that is drawn several times counts several times, as it does in `refit`. A
        learner can take such repeats for dependence. By default a drawn row counts once, which
        leaves 63% of the rows and can understate an arc's strength.
    learner, data, sample_weight, groups, block_length, random_state, n_jobs, show_progress
        As in `refit`.

    Examples
    --------
    >>> import numpy as np
    >>> from pgmpy_local import DecisionGraphSearch
    >>> rain, hose, luck = np.random.default_rng(0).random((3, 1_000)) < [[0.3], [0.3], [0.05]]
    >>> garden = pd.DataFrame({"wet": rain | hose | luck, "rain": rain, "hose": hose})
    >>> found = edge_confidence(DecisionGraphSearch(), garden, n_replicates=20, show_progress=False)
    >>> sorted(found.consensus().edges)
    [('hose', 'wet'), ('rain', 'wet')]
    """
    options.check("n_replicates", n_replicates, options.POSITIVE_COUNT)
    run = Run(n_replicates, random_state, n_jobs, show_progress)
    bootstrap, findings = Bootstrap.fit(learner, data, sample_weight, groups, block_length, run)
    votes = bootstrap.map(Votes.of, repeats=repeats)
    return count_votes(bootstrap.fitted, findings.losses(), votes)


def _checked(question: Question) -> Question:
    if not callable(question):
        raise TypeError(
            "question must be a function that takes a network, such as "
            f"lambda model: model.predict_probability(rows), not {question!r:.60}."
        )
    return question


def _model_and_votes(fitted: Any) -> tuple[Any, Votes]:
    return fitted.model_, Votes.of(fitted)


def _answer(question: Question, estimate: Estimate, fitted: Any) -> Floats:
    return estimate.matched(question(fitted.model_))
