"""Which stretches of an input decided its class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING, cast

import numpy as np

from structpr.bodies.tables import Usual, Weights, are_tables
from structpr.classes.domain import Domain
from structpr.core.alphabet import String
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.errors import InputError
from structpr.core.stretches import Finding, stretch_text
from structpr.core.symbols import escape, quote
from structpr.core.unseen import noise_for_unseen
from structpr.engines.stretches.usual_engine import UsualEngine
from structpr.engines.stretches.weights_engine import weighed_findings
from structpr.engines.uncertain import is_only_for_outsiders
from structpr.model.results import Result

if TYPE_CHECKING:
    from structpr.draw.diagram import Diagram
    from structpr.model.model import Model

_UNKNOWN = "\ufffd"  # a symbol that no example had
_MOST_BLOCKS = 200  # that are hidden in turn
_MOST_SHOWN = 5
_MOST_PLACES = 4
_MOST_SPELT = 20
_NOTABLE = 0.4  # of the greatest weight
_DECISIVE = 100.0  # the lead of a class whose rival is impossible


@dataclass(frozen=True, eq=False)
class Evidence:
    """What speaks for the class `label` against its `rival`, or with no rival, for an anomaly.

    `findings` are the stretches, the strongest first; one that speaks for the rival has a negative
    weight. `weights` spreads them over the input, and has a row for each channel. The input is
    `symbols`, or for a raw sample `samples`: a row for each channel, or an outline's x and y.
    """

    result: Result
    label: str
    rival: str | None
    findings: list[Finding]
    weights: Floats
    symbols: Sequence[str] = ()
    samples: Floats | None = None
    is_outline: bool = False

    @property
    def title(self) -> str:
        if self.rival is None:
            return f"against {self.label}"
        return f"for {self.label} against {self.rival}"

    def lines(self) -> Iterator[str]:
        """The strongest findings as text."""
        yield f"evidence:  {escape(self.title)}"
        shown = self.findings[:_MOST_SHOWN]
        yield from (f"  {finding.weight:+8.3g}  {_placed(finding)}" for finding in shown)
        if not shown:
            yield "  no single stretch"

    def summary(self) -> str:
        """The same, for one cell."""
        return "; ".join(f"{_placed(each)} ({each.weight:+.3g})" for each in self.findings[:3])

    def diagram(self, font: str | None = None) -> Diagram:
        from structpr.draw.evidence import outline_diagram, signal_diagram, string_diagram

        signs = notable(self.weights)
        if self.samples is None:
            diagram = string_diagram(self.symbols, self.weights[0], signs[0], self.names, font)
        elif self.is_outline:
            diagram = outline_diagram(self.samples, signs[0], self.names, font)
        else:
            diagram = signal_diagram(self.samples, self.weights, signs, self.names, font)
        diagram.captions.append(f"evidence {self.title}")
        return diagram

    @property
    def names(self) -> list[str]:
        """What a positive weight means, and what a negative one does."""
        return ["surprising"] if self.rival is None else [f"for {self.label}", f"for {self.rival}"]

    def draw(self, path: str | PathLike[str], font: str | None = None) -> None:
        """Write a picture of the input, with the stretches marked on it."""
        from structpr.draw.render import write_picture

        write_picture(self.diagram(font), path)

    def _repr_svg_(self) -> str | None:
        from structpr.draw.render import svg_or_none

        return svg_or_none(self.diagram)


def _placed(finding: Finding) -> str:
    places = [
        str(start) if stop <= start + 1 else f"{start}..{stop - 1}"
        for start, stop in finding.places[:_MOST_PLACES]
    ]
    if len(finding.places) > _MOST_PLACES:
        places.append(f"and {len(finding.places) - _MOST_PLACES:,} more")
    return f"{finding.what} at {', '.join(places)}" if places else finding.what


def looks_learnt(model: Model) -> bool:
    """Whether a file of strings says something that the learners write, and people hardly do."""
    file = model.specification
    marked = file.encode is not None or is_only_for_outsiders(file.noise, file.alphabet)
    # Evidence scores the string many times, which only an automaton does in no time.
    regular = all(not x.body.beyond and x.type.number == 3 for x in model.scorer.classes)
    return are_tables(file.classes) or (marked and regular and can_hide(model))


def can_hide(model: Model) -> bool:
    """Whether the model still tells its classes apart when some symbols are unknown."""
    if type(model.domain) is not Domain or len(model) < 2:
        return False
    decider = model.decider()
    if decider.rule == "bayes":
        return model.alphabet.symbols is not None
    return decider.rule == "nearest" or decider.fills_in


def evidence_for(model: Model, string: String, against: str | None = None) -> Evidence:
    """For the decided class, or the best one, against the next best or the class `against`."""
    if not (are_tables(model.specification.classes) or can_hide(model)):
        raise InputError(
            "evidence needs a learnt model, or else several classes of plain strings that are "
            "decided by distance, or by probability over a declared alphabet"
        )
    if against is not None and model[against].name not in model.classes:
        raise InputError(f"{quote(against)} is a part, and evidence is for or against a class")
    result = model.classify([string], n_jobs=1)[0]
    symbols = model.alphabet.split(string)
    names = list(model.classes)
    if len(names) > 1:
        names = [names[index] for index in np.argsort(-_merits(model, [string])[0], kind="stable")]
    label = result.label or names[0]
    rival = None
    if isinstance(model[label].body, Usual):
        label = model[against or label].name
        engine = model[label].compiled.engine(UsualEngine)
        findings = list(engine.findings(cast(Batch, model.scorer.pack([string]))))
    else:
        wanted = names if against is None else [model[against].name, *names]
        rival = next((name for name in wanted if name != label), None)
        if rival is None:
            raise InputError("evidence sets one class against another, and the model has only one")
        own, other = model[label].body, model[rival].body
        if not (isinstance(own, Weights) and isinstance(other, Weights)):
            return _by_hiding(model, result, symbols, label, rival)
        spelt = list(map(model.alphabet.canonical, symbols))
        findings = list(weighed_findings(spelt, own.weights, other.weights, own.words))
    places = np.array([place for each in findings for place in each.places], int).reshape(-1, 2)
    shares = [each.weight / len(each.places) for each in findings for _ in each.places]
    weights = spread_over(len(symbols), places[:, 0], places[:, 1], np.array(shares))
    return Evidence(result, label, rival, strongest(findings), weights[None], symbols)


def _merits(model: Model, strings: Sequence[String]) -> Floats:
    """Shape (strings, classes), and higher for a likelier class."""
    decider = model.decider()
    if decider.rule == "nearest":
        return np.asarray(-model.distances(strings, n_jobs=1))
    scores = model.log_probabilities(strings, n_jobs=1)
    if decider.fills_in:  # A class is possible or not.
        return np.where(np.isfinite(scores), 1.0, 0.0)
    with np.errstate(divide="ignore"):
        return np.asarray(scores + np.log(decider.priors))


def _by_hiding(
    model: Model, result: Result, symbols: list[str], label: str, rival: str
) -> Evidence:
    """A block of symbols weighs what the class's lead loses when they are unknown."""
    borders = np.linspace(0, len(symbols), min(len(symbols), _MOST_BLOCKS) + 1).astype(int)
    hidden = [
        [*symbols[:start], *[_UNKNOWN] * (stop - start), *symbols[stop:]]
        for start, stop in pairwise(borders.tolist())
    ]
    file = model.specification
    if file.noise is None and model.decider().rule == "bayes":
        model = type(model)(replace(file, noise=noise_for_unseen(file.alphabet)), model.thresholds)
    merits = _merits(model, [symbols, *hidden])
    with np.errstate(invalid="ignore"):
        leads = merits[:, model.classes.index(label)] - merits[:, model.classes.index(rival)]
    leads = np.nan_to_num(leads, posinf=_DECISIVE, neginf=-_DECISIVE)
    weights = spread_over(len(symbols), borders[:-1], borders[1:], (leads[0] - leads[1:]).round(9))
    findings = []
    for start, stop, weight in runs_of(weights, notable(weights)):
        text = stretch_text(tuple(symbols[start:stop][:_MOST_SPELT]), model.alphabet.words)
        if stop - start > _MOST_SPELT:
            text += " ..."
        findings.append(Finding(text, weight, [(start, stop)]))
    return Evidence(result, label, rival, strongest(findings), weights[None], symbols)


def strongest(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -abs(round(finding.weight, 9)))


def spread_over(length: int, starts: Array, stops: Array, weights: Floats) -> Floats:
    """Each weight, shared among the places of its range. An empty range takes a neighbour."""
    if not length:
        return np.zeros(0)
    starts = np.minimum(starts, length - 1)
    stops = np.maximum(stops, starts + 1)
    shares = weights / (stops - starts)
    changes = np.bincount(starts, shares, length + 1) - np.bincount(stops, shares, length + 1)
    return np.asarray(changes.cumsum()[:-1].round(12), float)


def notable(weights: Floats) -> Array:
    """1 or -1 where a weight is large among the others, and 0 elsewhere."""
    large = np.abs(weights) >= _NOTABLE * np.abs(weights).max(initial=0)
    return np.where(large, np.sign(weights), 0).astype(int)


def runs_of(weights: Floats, signs: Array) -> Iterator[tuple[int, int, float]]:
    """The start, the stop and the total weight of each run of one sign other than 0."""
    borders = np.flatnonzero(np.diff(signs, prepend=0, append=0)).tolist()
    for start, stop in pairwise(borders):
        if signs[start]:
            yield start, stop, float(weights[start:stop].sum())
