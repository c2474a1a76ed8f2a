"""From the estimator's options to each node's pseudo-counts.

A prior network stands for imaginary rows. Their expected counts are the pseudo-counts, whatever its
arcs are. See Heckerman, Geiger and Chickering, "Learning Bayesian networks: the combination of
knowledge and statistical data" (1995).
"""

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import _options as options
from pgmpy_local._typing import Floats, Parents, StateNames
from pgmpy_local.data import GAP_STATE, Dataset, Schema, quoted, sorted_labels
from pgmpy_local.data.frames import check_columns, columns_among
from pgmpy_local.data.sets import Sets
from pgmpy_local.inference.propagation import joint_without_evidence
from pgmpy_local.local.given_priors import Prior
from pgmpy_local.model import DiscreteNetwork, Table

PriorType = Literal["BDeu", "K2", "dirichlet"]
SampleSizes = float | Mapping[Hashable, float]
PseudoCounts = float | Mapping[Hashable, ArrayLike]

_AMOUNT = options.Number(0)
_PGMPY_SAMPLE_SIZE = 5
_LEAST_CHANCE = 1e-20  # Even a parent configuration that the prior rules out has a distribution.


class GivenPrior(NamedTuple):
    """What the options say.

    Attributes
    ----------
    amounts
        For all nodes or by node: equivalent sample sizes, or else pseudo-counts.
    network
        How those samples are distributed. Without it they are uniform.
    """

    amounts: Any
    are_sample_sizes: bool
    network: DiscreteNetwork | None = None

    @classmethod
    def of(
        cls,
        prior_type: str | None,
        sample_size: SampleSizes | None,
        pseudo_counts: PseudoCounts | None,
        network: DiscreteBayesianNetwork | None,
        missing_values: Collection[Hashable] | None,
    ) -> Self | None:
        """Read the options, and refuse any that would be ignored. Return None if none is set."""
        given = {
            "prior_network": network,
            "equivalent_sample_size": sample_size,
            "pseudo_counts": pseudo_counts,
        }
        kind = prior_type.lower() if isinstance(prior_type, str) else prior_type
        if kind not in ("bdeu", "k2", "dirichlet", None):
            raise ValueError(
                f"prior_type must be 'BDeu', 'K2', 'dirichlet' or None, not {prior_type!r}."
            )
        match kind, [option for option, value in given.items() if value is not None]:
            case None, []:
                return None
            case "k2", []:
                return cls(1, are_sample_sizes=False)
            case "bdeu", []:
                return cls(_PGMPY_SAMPLE_SIZE, are_sample_sizes=True)
            case "bdeu" | None, ["equivalent_sample_size"]:
                return cls(sample_size, are_sample_sizes=True)
            case "dirichlet" | None, ["pseudo_counts"]:
                return cls(pseudo_counts, are_sample_sizes=False)
            case "dirichlet" | None, ["prior_network", "equivalent_sample_size"]:
                if not isinstance(network, DiscreteBayesianNetwork):
                    raise TypeError(
                        "prior_network must be a DiscreteBayesianNetwork with CPDs, not "
                        f"{type(network).__name__}."
                    )
                return cls(sample_size, True, DiscreteNetwork.of(network, missing_values))
            case "dirichlet" | None, ["prior_network"]:
                raise ValueError(
                    "A prior_network needs equivalent_sample_size, the number of rows that it is "
                    "worth."
                )
            case _, named:
                raise ValueError(
                    f"prior_type={prior_type!r} with {' and '.join(named) or 'no other option'} is "
                    "no prior. 'K2' takes nothing, 'BDeu' takes equivalent_sample_size, and "
                    "'dirichlet' takes pseudo_counts. A prior_network takes equivalent_sample_size."
                )

    def check_names(self, known: Collection[Hashable]) -> None:
        """Refuse an amount for what is not among the `known` columns."""
        if isinstance(self.amounts, Mapping):
            check_columns(self._option, self.amounts, known)

    def of_family(
        self, schema: Schema, child: int, parents: Parents, declared: Collection[Hashable]
    ) -> Prior | None:
        """Return a node's prior, or None if it was given none."""
        name = schema.names[child]
        amount = self.amounts
        option = self._option
        if isinstance(amount, Mapping):
            amount = amount.get(name)
            option += f"[{name!r}]"
            if amount is None:
                return None
            if not (self.are_sample_sizes or np.isscalar(amount)):
                return _table(option, amount, schema.select([child, *parents]), declared)
        options.check(option, amount, _AMOUNT)
        if not self.are_sample_sizes:
            return float(amount)

        family = schema.select([child, *parents])
        if self.network is None:
            return np.full(family.n_states, amount / math.prod(family.n_states.tolist()))
        if name not in self.network.schema.position:
            return None
        return amount * _chances(self.network, family)

    @property
    def _option(self) -> str:
        return "equivalent_sample_size" if self.are_sample_sizes else "pseudo_counts"


def _table(option: str, listed: Any, family: Schema, declared: Collection[Hashable]) -> Floats:
    """Read pseudo-counts as pgmpy lays them out, with the parents sorted."""
    child, *parents = family.names
    for name, states in family.state_names.items():
        known = [state for state in states if state != GAP_STATE]
        # pgmpy would sort these states, and we would not. Either guess could be wrong in silence.
        if name not in declared and known != sorted_labels(known):
            raise ValueError(
                f"{option} does not show the order of the states of {name!r}, which are "
                f"{quoted(states)}. List them in state_names."
            )
    axes = family.positions([child, *sorted_labels(parents)])
    shape = family.shape(axes)
    table = np.array(listed, dtype=float)
    if table.shape != (shape[0], math.prod(shape[1:])):
        raise ValueError(
            f"{option} must be of shape {(shape[0], math.prod(shape[1:]))}, not {table.shape}: a "
            f"row for each state, and a column for each configuration of "
            f"[{quoted(sorted_labels(parents))}]."
        )
    if not (np.isfinite(table) & (table >= 0)).all():
        raise ValueError(f"{option} must hold finite numbers from 0 up.")
    return table.reshape(shape).transpose(np.argsort(axes))


def _chances(network: DiscreteNetwork, family: Schema) -> Floats:
    """Return a family's joint distribution. A parent that the network lacks is uniform."""
    position = network.schema.position
    shared = [position[name] for name in family.names if name in position]
    tables = [
        table if variable == shared[0] else Table(table.variables, table.values + _LEAST_CHANCE)
        for variable, table in enumerate(network.nodes)
    ]
    joint = joint_without_evidence(tables, shared)

    lacking = [axis for axis, name in enumerate(family.names) if name not in position]
    chances = np.broadcast_to(np.expand_dims(joint, lacking), family.n_states)
    return chances / chances.sum()


class Relabelled(NamedTuple):
    """A table in which the columns that a prior network knows have been read by that network.

    Their cells are names for codes, so they can be read again along with the other columns.
    An imprecise cell is read again as a set of all names, and then gets back its own of the `sets`.
    """

    frame: pd.DataFrame
    state_names: StateNames
    known: Schema
    sets: dict[Hashable, Sets]

    @classmethod
    def of(
        cls, frame: pd.DataFrame, nodes: Collection[Hashable], prior: Schema, declared: StateNames
    ) -> Self:
        """Read the columns of those `nodes` that the `prior` has too."""
        shared = [name for name in nodes if name in prior.position]
        if not shared:
            raise ValueError(
                f"prior_network has none of the model's nodes, but {quoted(prior.names)}."
            )
        known = prior.select(prior.positions(shared))
        for name, states in known.state_names.items():
            if list(declared.get(name, states)) != states:
                raise ValueError(
                    f"state_names[{name!r}] differs from the states in prior_network, which are "
                    f"{quoted(states)}. Give the same, in that order."
                )
        present = columns_among(frame, known.position)
        with_deciders = Schema([*known.variables, *prior.deciders(shared, frame)])
        encoded = with_deciders.encode(frame, remedy="give prior_network that state")
        codes = encoded.blanked().evidence()
        sets = {encoded.names[v]: own for v, own in encoded.sets.items() if v < len(shared)}
        frame = frame.copy(deep=False)
        state_names = dict(declared)
        for name in present:
            place = known.position[name]
            labels = [f"state {code}" for code in range(known.n_states[place])]
            if name in sets:
                codes[place, sets[name].has_set] = len(labels)
            categories = pd.Index([*labels, frozenset(labels)] if name in sets else labels)
            frame[name] = pd.Categorical.from_codes(codes[place], categories)
            state_names[name] = labels
        return cls(frame, state_names, known, sets)

    def restored(self, rows: Dataset) -> Dataset:
        """Return the rows of the `frame` under the prior network's variables."""
        changed = {rows.schema.position[v.name]: v for v in self.known.variables}
        for place, variable in changed.items():
            if rows.schema.n_states[place] != len(variable.states):
                raise ValueError(
                    f"Column {variable.name!r} has gaps, but prior_network has no state "
                    f"{GAP_STATE!r} for them. Use missing='em', or give it that state."
                )
        assert rows.positions is not None
        position = rows.schema.position
        sets = {position[name]: own.take(rows.positions) for name, own in self.sets.items()}
        return replace(rows, schema=rows.schema.updated(changed), sets={**rows.sets, **sets})
