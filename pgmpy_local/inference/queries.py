"""The questions that any network answers.

Each function checks its options, converts the model to a `Network`, and leaves the work to the
`Queries` of that kind of network, which are in `discrete`, `gaussian` and `hybrid`.
"""

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, Literal, Protocol, get_args, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG

from pgmpy_local import _options as options
from pgmpy_local._typing import Floats
from pgmpy_local.data import label_index, to_pandas
from pgmpy_local.data.summaries import as_cells, check_numeric, read_shares
from pgmpy_local.data.variable import Unseen
from pgmpy_local.inference.discrete import DiscreteQueries
from pgmpy_local.inference.gaussian import GaussianQueries
from pgmpy_local.inference.hybrid.queries import HybridQueries
from pgmpy_local.model import DiscreteNetwork, LinearNetwork, Network, as_evidence, as_network
from pgmpy_local.model.hybrid import MixedNetwork
from pgmpy_local.model.hybrid.network import HybridModel
from pgmpy_local.model.network import Evidence, MissingValues

Method = Literal["best", "draw"]
"""How gaps are filled: each with its best guess, or those of a row with one joint draw."""

METHOD_RULE = options.Choice(get_args(Method))
_UNSEEN_RULE = options.Choice(get_args(Unseen))


class FillingQueries(Protocol):
    """What `impute` needs of a network."""

    def impute(
        self, data: pd.DataFrame, unseen: Unseen, return_std: bool
    ) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
        """Return the rows with their gaps filled by best guesses."""

    def draw(self, data: pd.DataFrame, unseen: Unseen, rng: np.random.Generator) -> pd.DataFrame:
        """Return the rows with their gaps filled by a joint draw."""


@runtime_checkable
class _BringsQueries(Protocol):
    """A model of a later layer, which is no Bayesian network but can fill cells."""

    def _queries(self, missing_values: MissingValues) -> FillingQueries: ...


class Queries(FillingQueries, Protocol):
    """What a kind of network provides. The public functions below describe the answers."""

    @property
    def network(self) -> Network[Any]:
        """The network that is asked."""

    def log_likelihoods(self, data: pd.DataFrame, unseen: Unseen) -> Floats:
        """Return each row's log probability or density."""

    def log_terms(self, data: pd.DataFrame, unseen: Unseen) -> Floats:
        """Return its terms by the chain rule, of shape (n_rows, n_variables)."""

    def quantiles(
        self, data: pd.DataFrame, target: int, shares: Floats, unseen: Unseen
    ) -> list[pd.Series]:
        """Return for each share that quantile of an ordered target, as cells of its column."""

    def means(self, data: pd.DataFrame, target: int, unseen: Unseen) -> Floats:
        """Return each row's mean of a numeric target, as a number on its scale."""

    def sample(self, n: int, evidence: Evidence, rng: np.random.Generator) -> pd.DataFrame:
        """Return random rows, with a column for every node."""

    def influence(self, target: Hashable, evidence: Evidence) -> pd.DataFrame:
        """Return a row for each other unknown variable, with its "mutual_information"."""


_QUERIES: dict[type, Callable[[Any], Queries]] = {
    DiscreteNetwork: DiscreteQueries,
    LinearNetwork: GaussianQueries,
    MixedNetwork: HybridQueries,
}


def _queries_of(model: DAG, missing_values: MissingValues = None) -> Queries:
    network = as_network(model, missing_values)
    return _QUERIES[type(network)](network)


def log_likelihood(
    model: DAG,
    data: pd.DataFrame,
    *,
    missing_values: Collection[Hashable] | None = None,
    unseen: Unseen = "error",
    by_node: bool = False,
) -> pd.Series | pd.DataFrame:
    """Return the log probability of each row, in nats. An impossible row gets minus infinity.

    Parameters
    ----------
    model
        A discrete, Gaussian or hybrid network with its CPDs. The last two give log densities.
        A binned number counts by the probability of its bin, so fits with different bins do not
        compare. A search's `score_samples` does compare them.
    data
        Missing cells, and nodes without a column, are summed out exactly. Other columns are
        ignored, but one whose label nearly matches a node without a column is an error. Where a
        node's states are intervals, its cells may be numbers. A set or list means one of those
        values, and a `pandas.Interval` a number within it. Such a cell counts by the probability
        of that event, which takes a share of any bin that it cuts through.
    missing_values
        Values that mark a missing cell, besides NaN, None, ``pd.NA`` and those that the network was
        learned with.
    unseen
        Whether a value that is no state of its node is an "error", counts as "missing", or does
        so with a warning, under "warn". It has no effect on a Gaussian network. In an ordered
        column of numbers or dates, a new value always counts as the nearest state.
    by_node
        Whether to return a column for each node, to show which cells make a row odd. It holds the
        log probability of the cell given its parents, or NaN if the cell is missing. If a parent is
        missing, that is given the observed cells of earlier nodes, so the row's terms still add up.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> garden = pd.DataFrame({"sky": ["rain", "sun"] * 50, "grass": ["wet", "dry"] * 50})
    >>> model = DecisionGraphSearch(show_progress=False).fit(garden).model_
    >>> np.exp(log_likelihood(model, pd.DataFrame({"sky": ["sun", None]}))).round(2).tolist()
    [0.5, 1.0]
    """
    options.check("unseen", unseen, _UNSEEN_RULE)
    data = to_pandas(data)
    queries = _queries_of(model, missing_values)
    if by_node:
        nodes = label_index(queries.network.schema.names)
        return pd.DataFrame(queries.log_terms(data, unseen), data.index, nodes)
    return pd.Series(queries.log_likelihoods(data, unseen), data.index, name="log_likelihood")


def predict_proba(
    model: DAG,
    data: pd.DataFrame,
    target: Hashable | list[Hashable],
    *,
    missing_values: Collection[Hashable] | None = None,
    unseen: Unseen = "error",
) -> pd.DataFrame:
    """Return each row's distribution of the node `target`, with a column for each of its states.

    For a list of targets, the columns are labelled by variable and state. The targets' own columns
    are ignored. The other parameters are those of `log_likelihood`.

    An impossible row is an error. A contradiction among many gaps that have no bearing on the
    target may go unnoticed, but `log_likelihood` always finds it.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> garden = pd.DataFrame({"sky": ["rain", "sun"] * 50, "grass": ["wet", "dry"] * 50})
    >>> model = DecisionGraphSearch(show_progress=False).fit(garden).model_
    >>> predict_proba(model, pd.DataFrame({"sky": ["sun", None]}), "grass").round(1)
    grass  dry  wet
    0      1.0  0.0
    1      0.5  0.5
    """
    options.check("unseen", unseen, _UNSEEN_RULE)
    queries: DiscreteQueries | HybridQueries
    if isinstance(model, HybridModel):
        queries = HybridQueries(MixedNetwork.of(model, missing_values))
    else:
        queries = DiscreteQueries(DiscreteNetwork.of(model, missing_values))
    schema = queries.network.schema
    targets = schema.positions(target if isinstance(target, list) else [target])
    if not targets or len(set(targets)) < len(targets):
        raise ValueError(f"target must be a node, or list one or more nodes once, not {target!r}.")
    data = to_pandas(data)
    chances = queries.posteriors(data, targets, unseen)
    if isinstance(target, list):
        return pd.DataFrame(chances, data.index, schema.index(targets))
    return pd.DataFrame(chances, data.index, label_index(schema.states[targets[0]], target))


def predict_mean(
    model: DAG,
    data: pd.DataFrame,
    target: Hashable,
    *,
    missing_values: Collection[Hashable] | None = None,
    unseen: Unseen = "error",
) -> pd.Series:
    """Return each row's mean of the node `target`, which is a number, a date or a duration.

    The target's own column is ignored, and means are not rounded to its step. A bin counts as the
    mean of the numbers that it was learned from, or failing those as its middle or finite end. The
    other parameters are those of `log_likelihood`.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> people = pd.DataFrame({"age": np.arange(10_000) % 100})
    >>> people["adult"] = people["age"] >= 20
    >>> model = DecisionGraphSearch(bins={"age": [19]}, show_progress=False).fit(people).model_
    >>> predict_mean(model, pd.DataFrame({"adult": [False, True]}), "age").round(1).tolist()
    [9.5, 59.5]
    """
    options.check("unseen", unseen, _UNSEEN_RULE)
    queries = _queries_of(model, missing_values)
    [position] = queries.network.schema.positions([target])
    variable = queries.network.schema.variables[position]
    check_numeric(variable, "Use predict_proba")
    data = to_pandas(data)
    means = as_cells(variable, queries.means(data, position, unseen))
    return means.set_axis(data.index).rename(target)


def predict_quantiles(
    model: DAG,
    data: pd.DataFrame,
    target: Hashable,
    quantiles: ArrayLike = (0.05, 0.5, 0.95),
    *,
    missing_values: Collection[Hashable] | None = None,
    unseen: Unseen = "error",
) -> pd.DataFrame:
    """Return quantiles of the node `target` in each row, with a column for each of `quantiles`.

    The target may be a number, a date or an ordered state, and its own column is ignored. A
    quantile is the least value with at least that share of the probability at or below it. So it
    keeps the column's step, except in a Gaussian network. Within a bin of a discrete network,
    numbers lie as in the table that it was learned from. The other parameters are those of
    `log_likelihood`.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> people = pd.DataFrame({"age": np.arange(1_000) % 100})
    >>> people["adult"] = people["age"] >= 20
    >>> model = DecisionGraphSearch(bins={"age": [19]}, show_progress=False).fit(people).model_
    >>> predict_quantiles(model, pd.DataFrame({"adult": [False, True]}), "age", [0.33, 0.66])
    age  0.33  0.66
    0       6    13
    1      46    72
    """
    options.check("unseen", unseen, _UNSEEN_RULE)
    shares = read_shares(quantiles)
    queries = _queries_of(model, missing_values)
    [position] = queries.network.schema.positions([target])
    variable = queries.network.schema.variables[position]
    if not (variable.is_measured or variable.is_ordered):
        raise ValueError(
            f"The states of {target!r} have no order, so it has no quantiles. Use predict_proba, "
            "or make its column an ordered categorical before you fit."
        )
    data = to_pandas(data)
    columns = queries.quantiles(data, position, shares, unseen)
    labels = label_index(shares.tolist(), target)
    return pd.concat(columns, axis=1).set_axis(data.index).set_axis(labels, axis=1)


def impute(
    model: DAG,
    data: pd.DataFrame,
    *,
    method: Method = "best",
    missing_values: Collection[Hashable] | None = None,
    unseen: Unseen = "error",
    return_std: bool = False,
    random_state: int | np.random.Generator | None = None,
) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
    """Return a copy of `data` with its missing cells filled, given the rest of their rows.

    A set or a range is replaced by a value within it. No column is added, and a question that was
    skipped stays blank. Within a bin, numbers lie as in the table that a search learned from, or
    else as in this column. An impossible row is an error in a discrete network. The other
    parameters are those of `log_likelihood`.

    A possibilistic network fills one column after another, as `PossibilisticInference.predict`
    would. It has no draws and no standard deviations.

    Parameters
    ----------
    method
        With "best", a cell gets its most probable state, its median if it is a binned number, and
        otherwise its mean. Cells whose states would all but exclude one another are chosen in turn.
        Means are rounded to the column's step, such as cents, unless that step is wider than the
        noise or would break an exact sum. Integers then become floats.

        With "draw", the gaps of a row get one draw from their joint posterior, written as `sample`
        writes it. The filled table then varies as much as a real one, and keeps its relations.
    return_std
        Whether to return a second frame too, with the standard deviation of each cell in the nodes'
        columns. It is 0 for an observed cell, NaN for a guessed state, and in seconds for a time.
    random_state
        The seed of the draws.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> garden = pd.DataFrame({"sky": ["rain", "sun"] * 50, "grass": ["wet", "dry"] * 50})
    >>> model = DecisionGraphSearch(show_progress=False).fit(garden).model_
    >>> impute(model, pd.DataFrame({"sky": ["sun", None], "grass": [None, "wet"]}))
        sky grass
    0   sun   dry
    1  rain   wet
    """
    options.check("unseen", unseen, _UNSEEN_RULE)
    options.check("method", method, METHOD_RULE)
    options.check("random_state", random_state, options.RANDOM_STATE)
    data = to_pandas(data)
    if isinstance(model, _BringsQueries):
        queries = model._queries(missing_values)
    else:
        queries = _queries_of(model, missing_values)
    if method == "best":
        return queries.impute(data, unseen, return_std)
    if return_std:
        raise ValueError("return_std gives the errors of best guesses. Use it with method='best'.")
    return queries.draw(data, unseen, np.random.default_rng(random_state))


def sample(
    model: DAG,
    n: int,
    evidence: Mapping[Hashable, object] | None = None,
    random_state: int | np.random.Generator | None = None,
    *,
    include_latents: bool = False,
) -> pd.DataFrame:
    """Return independent rows, drawn exactly from a network or from its posterior.

    The rows of a learned network have the columns and dtypes of its table. A binned column holds
    numbers or dates, which are spread within each bin as the table's were, and keep their step.
    A Gaussian network rounds to a step as `impute` does.

    Parameters
    ----------
    model
        A discrete, Gaussian or hybrid network with its CPDs.
    n
        The number of rows.
    evidence
        The states or numbers that some nodes have in every row. A binned node takes a number, which
        every row then holds, or one of its bins. Given a set or a range, a node is drawn within it.
    random_state
        The seed of the draws.
    include_latents
        Whether latent nodes get columns too. They take evidence either way.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> age = np.random.default_rng(0).integers(90, size=2_000)
    >>> people = pd.DataFrame({"age": age, "votes": age >= 18})
    >>> model = DecisionGraphSearch(show_progress=False).fit(people).model_
    >>> sample(model, 1_000, {"votes": False}, random_state=0)["age"].agg(["min", "max"]).tolist()
    [0, 17]
    """
    options.check("n", n, options.COUNT)
    options.check("random_state", random_state, options.RANDOM_STATE)
    options.check("include_latents", include_latents, options.FLAG)
    evidence = as_evidence(evidence)
    queries = _queries_of(model)
    rows = queries.sample(int(n), evidence, np.random.default_rng(random_state))
    if include_latents or not queries.network.latents:
        return rows
    return rows.iloc[:, queries.network.schema.positions(queries.network.observed)]


def influence(
    model: DAG,
    target: Hashable,
    evidence: Mapping[Hashable, object] | None = None,
) -> pd.DataFrame:
    """Rank the other variables by what observing each would tell about `target`.

    That is association, given the `evidence`. For the effect of setting a variable, use the `do` of
    `JunctionTreeInference`, or of a Gaussian or hybrid network.

    Returns
    -------
    pandas.DataFrame
        A row for each variable that is not known, sorted by its "mutual_information" with the
        target, in nats. "state" is the target's state whose probability it can move furthest, from
        "lowest" to "highest", and "range" is their difference. A binned target also has the
        "lowest_mean" and the "highest_mean" that the variable can give it. A Gaussian network has
        other columns: the "correlation" with the target, the "slope" of the target's mean on the
        variable, and the "std" that the target keeps once the variable is known.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> garden = pd.DataFrame({"sky": ["rain", "sun"] * 50, "grass": ["wet", "dry"] * 50})
    >>> model = DecisionGraphSearch(show_progress=False).fit(garden).model_
    >>> influence(model, "grass").loc["sky"].iloc[:3].to_dict()  # doctest: +ELLIPSIS
    {'mutual_information': 0.6..., 'range': 0.99..., 'state': 'wet'}
    """
    ranking = _queries_of(model).influence(target, as_evidence(evidence))
    return ranking.sort_values("mutual_information", ascending=False, kind="stable")
