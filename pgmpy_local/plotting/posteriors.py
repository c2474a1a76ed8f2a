"""The picture of a network whose nodes show their posteriors, with intervals if it has refits."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from pgmpy.base import DAG

from pgmpy_local._typing import Floats
from pgmpy_local.bootstrap import Refits
from pgmpy_local.graphs.labels import Labels, shown_names
from pgmpy_local.graphs.spreads import Digits
from pgmpy_local.graphs.text import write_label
from pgmpy_local.model import as_evidence
from pgmpy_local.plotting.drawing import Drawing
from pgmpy_local.plotting.marginals import N_DRAWS, is_drawn, marginals, schema_of
from pgmpy_local.plotting.network import draw_network
from pgmpy_local.plotting.nodes import Card
from pgmpy_local.plotting.summaries import Summary, evidence_text, summary_of
from pgmpy_local.possibilistic import PossibilisticNetwork


class Intervals(NamedTuple):
    """The refits of the network that is drawn, and the level of the intervals that they give."""

    refits: Refits
    level: float

    def __str__(self) -> str:
        n_refits = len(self.refits.models)
        return f"Lines and brackets: {100 * self.level:g}% intervals from {n_refits:,} refits"


def draw_posteriors(
    model: DAG,
    graph: nx.DiGraph,
    cards: dict[Hashable, Card],
    evidence: Mapping[Hashable, Any],
    labels: Labels,
    intervals: Intervals | None,
) -> Drawing:
    """Draw some of a network's nodes, each with its posterior or its observed value.

    A node whose evidence is a set or a range shows both.
    """
    schema = schema_of(model)
    evidence = as_evidence(evidence)
    row = schema.encode_row(evidence)
    known = {name: evidence[name] for v, name in enumerate(schema.names) if not row.is_blank[v]}

    def text_of(name: Hashable, *, in_list: bool) -> str:
        return evidence_text(known[name], in_list=in_list)

    notes = []
    for name in known.keys() & cards.keys():
        cards[name] = cards[name].observed(text_of(name, in_list=False))
    if not_drawn := [name for name in known if name not in cards]:
        pairs = zip(shown_names(not_drawn, labels), not_drawn, strict=True)
        given = [f"{write_label(shown)} {text_of(name, in_list=True)}" for shown, name in pairs]
        notes.append(f"Also given: {', '.join(given)}")

    if unknown := [name for name in cards if row.is_missing[schema.position[name]]]:
        for summary, figures in _summarise(model, unknown, known, intervals):
            name = summary.variable.name
            footer = _mean_text(summary, figures[-1])
            cards[name] = cards[name].with_bars(summary.labels, figures[:-1], footer)
        if intervals:
            notes.append(str(intervals))
        if is_drawn(model, known):
            notes.append(f"Shares of {N_DRAWS:,} draws")
        if isinstance(model, PossibilisticNetwork):
            notes.append("Degrees of possibility, relative to the most possible state")

    drawing = draw_network(graph, cards)
    for note in notes:
        drawing.caption(note)
    return drawing


def _summarise(
    model: DAG,
    names: list[Hashable],
    evidence: Mapping[Hashable, Any],
    intervals: Intervals | None,
) -> list[tuple[Summary, Floats]]:
    """Return each node's summary, and a row for each of its figures: the value, and any bounds."""
    posteriors = marginals(model, names, evidence)
    summaries = list(map(summary_of, posteriors))

    def all_figures(fit: DAG) -> Floats:
        own = posteriors if fit is model else marginals(fit, names, evidence)
        pairs = zip(summaries, own, strict=True)
        return np.concatenate([summary.figures(posterior) for summary, posterior in pairs])

    if intervals:
        table = intervals.refits.confidence_interval(all_figures, intervals.level).to_numpy()
    else:
        table = all_figures(model)[:, None]
    ends = np.cumsum([len(summary.labels) + 1 for summary in summaries])
    return list(zip(summaries, np.split(table, ends[:-1]), strict=True))


def _mean_text(summary: Summary, figure: Floats) -> str:
    """Write a mean with any bounds, which follow it in the `figure`."""
    mean, *bounds = figure
    if np.isnan(mean):
        return ""
    scale = summary.variable.scale
    if not bounds or np.isnan(bounds).any():
        return f"mean {Digits(scale, summary.spread[None]).mean(mean)}"
    digits = Digits(scale, figure[None], n_steps=5)
    return f"mean {digits.mean(mean)} ({digits.between_means(*bounds)})"
