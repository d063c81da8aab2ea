"""A stochastic class without loops, as its paths of each length with their odds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from structpr.automata.finite import Automaton
from structpr.core.arrays import Array, Floats
from structpr.core.errors import LimitError
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import POSITION_ROWS
from structpr.engines.probabilities import odds_channel
from structpr.engines.search.sought import Sought
from structpr.engines.search.windowed import background_shares


class _Arc(NamedTuple):
    source: int
    target: int
    number: int


class Layer(NamedTuple):
    """The arcs that read one symbol. The states on each side are numbered from 0."""

    sources: list[int]
    targets: list[int]
    odds: Floats  # by arc and atom


@dataclass(frozen=True, eq=False)
class Background:
    """The odds of some labels against a background."""

    partition: Partition
    odds: Floats  # by label and atom
    chances: Floats  # of each atom, in a text of the background


@dataclass(frozen=True, eq=False)
class Unrolled:
    """A class as a trellis for each length of its strings."""

    background: Background
    trellises: list[list[Layer]]
    is_matrix: bool  # whether its strings have one length, and each place its own distribution

    @property
    def scores(self) -> Floats:
        """Those of a matrix in bits, by place and atom."""
        with np.errstate(divide="ignore"):
            return np.log2([layer.odds[0] for layer in self.trellises[0]])


class Unroller:
    """Unrolls the classes of one search, of which most share their labels."""

    def __init__(self) -> None:
        self._backgrounds: dict[tuple[SymbolSet, ...], Background | None] = {}

    def __call__(self, sought: Sought, most_arcs: float, longest: int) -> Unrolled | None:
        """None for a class that has loops or no odds, or passes one of the sizes."""
        compiled = sought.compiled
        if compiled.weighting != "stochastic" or not compiled.is_finite_state:
            return None
        if sought.anchors or sought.is_lazy:
            return None
        try:
            with np.errstate(under="raise"):
                automaton = compiled.automaton("stochastic")
                if automaton.n_arcs > 2 * most_arcs:
                    return None
                automaton = automaton.remove_epsilon()
        except (FloatingPointError, LimitError):
            return None
        labels = tuple(automaton.labels)
        if compiled.alphabet.symbols is None:  # The background is then made of all that it names.
            labels += tuple(compiled.plain("stochastic").labels)
        if labels not in self._backgrounds:
            self._backgrounds[labels] = _background(sought, labels)
        background = self._backgrounds[labels]
        if background is None or not automaton.n_arcs:
            return None
        return _unrolled(automaton, background, sought.window, most_arcs, longest)


def _background(sought: Sought, labels: Sequence[SymbolSet]) -> Background | None:
    """None if noise may drop or add symbols."""
    from structpr.kernels.search.trellises import MOST_ATOMS

    alphabet = sought.compiled.alphabet
    shares = background_shares(sought.background, alphabet, labels)
    channel = odds_channel(labels, alphabet, sought.compiled.setup.noise, shares)
    partition = channel.partition
    if channel.has_extras or channel.missing.any() or partition.size > MOST_ATOMS:
        return None
    chances = np.zeros(partition.size)
    for symbols, share in shares.items():
        for atom in partition.atoms_of(symbols):
            chances[atom] = share * partition.atoms[atom].size
    odds = np.array([channel.values(POSITION_ROWS + label) for label in range(len(labels))])
    return Background(partition, odds, chances)


def _unrolled(
    automaton: Automaton, background: Background, window: int | None, most_arcs: float, longest: int
) -> Unrolled | None:
    assert automaton.weight is not None
    assert automaton.final_weight is not None
    # Arcs between the same two states become one, which has odds for every atom.
    size = automaton.n_states
    pairs, merged = np.unique(automaton.source * size + automaton.target, return_inverse=True)
    odds = np.zeros((len(pairs), background.partition.size))
    np.add.at(odds, merged, automaton.weight[:, None] * background.odds[automaton.label])
    leaving: defaultdict[int, list[_Arc]] = defaultdict(list)
    for number, pair in enumerate(pairs.tolist()):
        leaving[pair // size].append(_Arc(pair // size, pair % size, number))
    endings = np.where(automaton.output >= 0, automaton.final_weight, 0)
    steps: list[list[_Arc]] = []  # the arcs that can read the first symbol, the second, and so on
    lengths = []
    states = [0]
    while arcs := [arc for state in states for arc in leaving[state]]:
        steps.append(arcs)
        if len(steps) > longest or sum(map(len, steps)) > most_arcs:
            return None
        states = list(dict.fromkeys(arc.target for arc in arcs))
        if any(endings[state] for state in states):
            lengths.append(len(steps))
    trellises = []
    for length in lengths:
        if length <= (window or length):
            trellises.append(_trellis(steps[:length], odds, endings))
            most_arcs -= sum(len(layer.sources) for layer in trellises[-1])
        if most_arcs < 0:
            return None
    if not trellises:
        return None
    is_matrix = len(lengths) == 1 and all(len(layer.sources) == 1 for layer in trellises[0])
    return Unrolled(background, trellises, is_matrix)


def _trellis(steps: list[list[_Arc]], odds: Floats, endings: Floats) -> list[Layer]:
    """The layers of the paths that take all the steps and then end."""
    layers: list[Layer] = []
    after = {arc.target: 0 for arc in steps[-1] if endings[arc.target]}
    for step in reversed(steps):
        arcs = [arc for arc in step if arc.target in after]
        before = {state: n for n, state in enumerate(dict.fromkeys(arc.source for arc in arcs))}
        own = odds[[arc.number for arc in arcs]]
        if not layers:
            own *= endings[[arc.target for arc in arcs], None]
        sources = [before[arc.source] for arc in arcs]
        layers.append(Layer(sources, [after[arc.target] for arc in arcs], own))
        after = before
    return layers[::-1]


def mirrored(trellis: list[Layer], complements: Array) -> list[Layer]:
    """The trellis for the minus strand, as it reads the stored text."""
    return [Layer(each.targets, each.sources, each.odds[:, complements]) for each in trellis[::-1]]


class Scaled(NamedTuple):
    """A trellis in which the odds of a beginning, times those of its best end, are at most 1."""

    layers: list[Layer]
    best: float  # the bits that were taken out; no string has a higher score
    bounds: Floats  # by layer and atom: the greatest factor by which those odds can change there


def scaled(trellis: list[Layer]) -> Scaled:
    layers = []
    bounds = []
    best = 0.0
    onward = np.ones(1)  # for each state, a bound on the odds of its best end
    for layer in reversed(trellis):
        odds = layer.odds * onward[layer.targets, None]
        by_state = np.zeros((max(layer.sources) + 1, odds.shape[1]))
        np.add.at(by_state, layer.sources, odds)
        onward = by_state.max(axis=1, initial=np.finfo(float).tiny)
        layers.append(layer._replace(odds=odds / onward[layer.sources, None]))
        bounds.append((by_state / onward[:, None]).max(axis=0))
        greatest = onward.max()
        best += np.log2(greatest)
        onward /= greatest
    return Scaled(layers[::-1], best, np.array(bounds[::-1]))
