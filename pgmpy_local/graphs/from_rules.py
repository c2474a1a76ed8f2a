"""From rules to a table, in which every parent configuration must get one distribution."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints, StateNames
from pgmpy_local.data import Schema, Variable, check_table_size, naming, quoted, sorted_labels
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.data.scales import Scale
from pgmpy_local.graphs.choosing import choose
from pgmpy_local.graphs.conditions import Conditions, Wording, describe
from pgmpy_local.graphs.named import NamedGraph
from pgmpy_local.graphs.parsing import Conjunction, parse
from pgmpy_local.graphs.rules import PROBABILITY, Rule
from pgmpy_local.graphs.text import counted
from pgmpy_local.model import DecisionGraph
from pgmpy_local.model.network import SUM_TOLERANCE

Condition = str | Mapping[Hashable, object]
Distribution = Mapping[Hashable, float] | Sequence[float]
WrittenRules = Mapping[str, Distribution] | Iterable[Rule | tuple[Condition, Distribution]]

_DEFAULT = "otherwise"
_NO_RULE = -1
_MAX_NAMED = 5  # The most gaps between the rules that a message spells out.


class _ReadRule(NamedTuple):
    """A rule in codes. The default rule has no `alternatives`."""

    name: str
    alternatives: list[Conjunction]
    distribution: Floats


def with_declared(
    schema: Schema, state_names: StateNames, bins: Mapping[Hashable, Sequence[Any]]
) -> Schema:
    """Return a schema that also has the variables of which a user gave the states or the cuts."""
    if twice := [name for name in bins if name in state_names]:
        raise ValueError(f"Both bins and state_names name {quoted(twice)}. Choose one.")
    variables = {variable.name: variable for variable in schema.variables}
    declared = {**state_names, **{name: _bins(name, cuts) for name, cuts in bins.items()}}
    for name, listed in declared.items():
        states = [] if isinstance(listed, str) else list(listed)
        if not states or len(set(states)) < len(states):
            raise ValueError(f"state_names[{name!r}] must list distinct states, not {listed!r}.")
        if name not in variables:
            variables[name] = Variable(name, states, scale=Scale.of(states))
        elif variables[name].states != states:
            variables[name] = replace(variables[name], states=states)
    return replace(schema, variables=list(variables.values()))


def _bins(name: Hashable, cuts: Sequence[Any]) -> list[Hashable]:
    if np.ndim(cuts) == 1 and len(cuts):
        scale = Scale.of(cuts)
        points = scale.numbers(cuts)
        if not np.isnan(points).any() and (np.diff(points) > 0).all():
            return scale.bins(points[np.isfinite(points)].tolist())
    raise ValueError(
        f"bins[{name!r}] must list numbers, dates or durations that increase, not {cuts!r}."
    )


def table_of_rules(
    child: Hashable,
    rules: WrittenRules,
    schema: Schema,
    parents: Sequence[Hashable] | None,
    *,
    first_match: bool,
) -> tuple[list[Hashable], Floats]:
    """Return the family, with the child first, and a table that has an axis for each member."""
    if isinstance(parents, str):
        raise TypeError(f"evidence must be a list, such as [{parents!r}].")
    named = [child] if parents is None else [child, *parents]
    if unknown := [name for name in named if name not in schema.position]:
        raise ValueError(
            f"The states of {quoted(unknown)} are not known. Give state_names or bins."
        )
    read = [_read(child, number, *rule, schema) for number, rule in enumerate(_pairs(rules), 1)]
    tested = {name for rule in read for conjunction in rule.alternatives for name in conjunction}
    parents = sorted_labels(tested) if parents is None else list(parents)
    if child in tested or len({child, *parents}) <= len(parents):
        raise ValueError(f"{child!r} cannot be its own parent, or have a parent twice.")
    if others := tested.difference(parents):
        raise ValueError(
            f"The rules of {child!r} test {quoted(sorted_labels(others))}, but its parents are "
            f"[{quoted(parents)}]. List them all in evidence."
        )

    family = schema.select(schema.positions([child, *parents]))
    with naming(child):
        check_table_size(family.n_configurations(range(len(family.names))))
        rule_of = _assign(read, family, first_match)
    distributions = np.array([rule.distribution for rule in read])
    return family.names, distributions.T.take(rule_of, axis=1)


def _pairs(rules: WrittenRules) -> list[tuple[Condition, Distribution]]:
    if isinstance(rules, str):
        raise TypeError("rules must be a dict, pairs or the result of rules(), not printed text.")
    pairs: list[tuple[Condition, Distribution]] = []
    for rule in rules.items() if isinstance(rules, Mapping) else rules:
        if isinstance(rule, Rule):  # A tuple of states could be taken for a state itself.
            conditions = {name: list(states) for name, states in rule.conditions.items()}
            pairs.append((conditions, rule.distribution))
        elif isinstance(rule, tuple | list) and len(rule) == 2:
            pairs.append((rule[0], rule[1]))
        else:
            raise TypeError(f"A rule is a condition and a distribution, not {rule!r:.60}.")
    return pairs


def _read(
    child: Hashable, number: int, condition: Condition, distribution: Distribution, schema: Schema
) -> _ReadRule:
    name = f"{number} ({condition})" if isinstance(condition, str) else str(number)
    try:
        probabilities = _probabilities(distribution, schema.variables[schema.position[child]])
        return _ReadRule(name, _alternatives(condition, schema), probabilities)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Rule {name} of {child!r} cannot be read: {error}") from None


def _alternatives(condition: Condition, schema: Schema) -> list[Conjunction]:
    if isinstance(condition, str):
        return [] if condition.strip() == _DEFAULT else parse(condition, schema)
    if not isinstance(condition, Mapping):
        raise ValueError(f"its condition must be text or a dict, not {condition!r:.60}.")
    if unknown := [name for name in condition if name not in schema.position]:
        raise ValueError(f"the states of {quoted(unknown)} are not in state_names or bins.")
    variables = [schema.variables[schema.position[name]] for name in condition]
    return [{variable.name: choose(variable, condition[variable.name]) for variable in variables}]


def _probabilities(distribution: Distribution, child: Variable) -> Floats:
    if hasattr(distribution, "items"):  # A Series too is read by its labels.
        probabilities = np.zeros(len(child.states))
        for state, probability in distribution.items():
            chosen = choose(child, state)
            if chosen.sum() != 1:
                raise ValueError(f"{state!r} is not one state of {child.name!r}.")
            probabilities[chosen] += float(probability)
    else:
        probabilities = np.array(distribution, dtype=float)
    if probabilities.shape != (len(child.states),):
        raise ValueError(f"it needs a probability for each of the states {quoted(child.states)}.")

    total = probabilities.sum()
    if not (probabilities.min() >= 0 and abs(total - 1) <= SUM_TOLERANCE):
        raise ValueError(
            f"its probabilities must be 0 or more and add up to 1, but they are "
            f"{quoted(probabilities.tolist())}."
        )
    # Printed probabilities are rounded. Those of a CPD stay the same to the last bit.
    return probabilities if abs(total - 1) <= ROUNDING else probabilities / total


def _assign(rules: list[_ReadRule], family: Schema, first_match: bool) -> Ints:
    """Return the rule of each parent configuration, with an axis for each parent."""
    child, *parents = family.variables
    rule_of = np.full([len(parent.states) for parent in parents], _NO_RULE, dtype=np.intp)
    all_codes = {parent.name: np.arange(len(parent.states)) for parent in parents}
    for number, rule in enumerate(rules):
        applies = False
        for conjunction in rule.alternatives:
            box = [codes[conjunction.get(name, ...)] for name, codes in all_codes.items()]
            cells = np.ix_(*box)
            earlier = rule_of[cells]
            if not first_match:
                _check_overlap(rule, rules, earlier, box, family)
            is_free = earlier == _NO_RULE
            applies |= bool(is_free.any() if first_match else is_free.size)
            rule_of[cells] = np.where(is_free, number, earlier)
        if rule.alternatives and not applies:
            advice = "Correct it, or move it up." if first_match else "Correct it."
            raise ValueError(f"Rule {rule.name} of {child.name!r} never applies. {advice}")

    defaults = [number for number, rule in enumerate(rules) if not rule.alternatives]
    if len(defaults) > 1:
        raise ValueError(f"{child.name!r} has several rules for {_DEFAULT!r}. Keep one.")
    if defaults:
        return np.where(rule_of == _NO_RULE, defaults[0], rule_of)
    _check_complete(rule_of, family)
    return rule_of


def _check_overlap(
    rule: _ReadRule, rules: list[_ReadRule], earlier: Ints, box: list[Ints], family: Schema
) -> None:
    """Refuse a rule if an `earlier` one gave any configuration in its box another distribution."""
    for other in np.unique(earlier[earlier != _NO_RULE]).tolist():
        if np.array_equal(rules[other].distribution, rule.distribution):
            continue
        child, *parents = family.variables
        places = np.argwhere(earlier == other)[0]
        shared: Conditions = {
            parent.name: (parent.states[codes[place]],)
            for parent, codes, place in zip(parents, box, places, strict=True)
        }
        wordings = {parent.name: Wording(parent.name, parent.states) for parent in parents}
        raise ValueError(
            f"Rules {rules[other].name} and {rule.name} of {child.name!r} disagree, and both apply "
            f"to: {describe(shared, wordings)}. Narrow one of them, or pass first_match=True to "
            "let the earlier one win."
        )


def _check_complete(rule_of: Ints, family: Schema) -> None:
    """Refuse rules that leave configurations out, and name those as conditions."""
    is_left_out = np.asarray(rule_of == _NO_RULE)
    if not is_left_out.any():
        return
    # A graph with one leaf for all that is left out joins those configurations into few conditions.
    kinds, leaf_of = np.unique(is_left_out, return_inverse=True)
    parents = tuple(range(1, len(family.names)))
    graph = DecisionGraph(0, parents, leaf_of.reshape(rule_of.shape), kinds[:, None].astype(float))
    named = NamedGraph(graph, family, PROBABILITY)
    gaps = [describe(case.conditions, named.wordings) for case in named.cases() if kinds[case.leaf]]
    listed = "; ".join(gaps[:_MAX_NAMED]) + ("; and more" if len(gaps) > _MAX_NAMED else "")
    amount = counted(is_left_out.sum(), "parent configuration", "parent configurations")
    raise ValueError(
        f"The rules of {family.names[0]!r} leave out {amount}: {listed}. Add what is missing, or "
        f"a rule for {_DEFAULT!r}."
    )
