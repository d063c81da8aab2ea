"""Learnt automata as the classes of a grammar file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import compress
from typing import Any

from structpr.bodies.automaton_block import Arc, AutomatonBlock
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.costs import Costs
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet
from structpr.core.unseen import noise_for_unseen
from structpr.grammar.rules import Weighting, is_free_name
from structpr.learn.sample import Sample


def rounded(value: float, digits: int = 3) -> float:
    """Few digits keep a file readable, and free of the last bits that differ between machines."""
    return float(f"{value:.{digits}g}")


class Machine:
    """One class's automaton, written arc by arc. The first state that is named is the start."""

    def __init__(self, sample: Sample, stochastic: bool = True) -> None:
        self.alphabet = sample.alphabet
        self.stochastic = stochastic
        self.arcs: list[Arc] = []
        self._states: dict[str, str] = {}
        vocabulary = sample.batch.vocabulary
        self._reads = lru_cache(None)(
            lambda codes: (SymbolSet.listing(vocabulary[code] for code in codes),)
        )

    def state(self, name: str) -> str:
        if name not in self._states:
            free = name
            while not is_free_name(free, self.alphabet):
                free += "'"
            self._states[name] = free
        return self._states[name]

    def arc(self, source: str, target: str, codes: Iterable[int] | None, weight: float = 1) -> None:
        """An arc for some symbols, which share its weight, or with None an empty arc."""
        reads = () if codes is None else self._reads(tuple(codes))
        self._add(self.state(source), self.state(target), reads, weight)

    def final(self, state: str, weight: float = 1) -> None:
        self._add(self.state(state), None, (), weight)

    def _add(
        self, source: str, target: str | None, reads: tuple[SymbolSet, ...], weight: float
    ) -> None:
        if weight > 0:
            self.arcs.append(
                Arc(source, target, reads, rounded(weight) if self.stochastic else None)
            )
            if not len(self.arcs) % 1024:
                check_limit("expansion", 2 * len(self.arcs), "the learnt automaton")

    def definition(self, name: str, kept: Iterable[bool] | None = None) -> ClassDefinition:
        """The class with all the arcs, or some of them."""
        arcs = tuple(self.arcs if kept is None else compress(self.arcs, kept))
        weighting: Weighting = "stochastic" if self.stochastic else "plain"
        start = next(iter(self._states.values()))
        body = AutomatonBlock(arcs, start, self.alphabet, weighting, self.stochastic)
        return ClassDefinition(name, body)


def with_priors(classes: Sequence[ClassDefinition], counts: Sequence[int]) -> tuple[Any, ...]:
    """The classes with their shares of the training strings, unless those are all equal."""
    shares = [None if len(set(counts)) == 1 else Fraction(n, sum(counts)) for n in counts]
    return tuple(replace(each, prior=share) for each, share in zip(classes, shares, strict=True))


def specification(
    sample: Sample, machines: Sequence[Machine], noise: Costs | None = None
) -> Specification:
    """Bayes's rule for stochastic machines, and otherwise the nearest class."""
    classes = tuple(m.definition(name) for m, name in zip(machines, sample.names, strict=True))
    if not machines[0].stochastic:
        return Specification(classes, sample.alphabet, decide="nearest")
    classes = with_priors(classes, list(map(len, sample.members)))
    noise = noise or noise_for_unseen(sample.alphabet)
    return Specification(classes, sample.alphabet, noise=noise, decide="bayes")
