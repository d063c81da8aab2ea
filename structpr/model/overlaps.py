"""Classes that share a string."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from structpr.automata.determinize import find_subsets
from structpr.automata.finite import Automaton
from structpr.automata.operations import disjoint_union
from structpr.core.alphabet import String, show
from structpr.core.batch import Batch
from structpr.core.diagnostics import Diagnostic, warning
from structpr.core.errors import LimitError
from structpr.core.limits import limit, limits
from structpr.core.symbols import quote
from structpr.engines.compiled import Compiled
from structpr.engines.finite.acceptors import affordable, small_dfa
from structpr.grammar.generation import SAMPLE_STEPS, short_strings
from structpr.model.language import Language

_MOST_OVERLAPS = 50
_MOST_INTERLEAVINGS = 50


def _short_strings(language: Language, others: Sequence[Language]) -> list[String]:
    if not language.compiled.forking:
        return short_strings(language.grammar, (x.compiled.skeleton for x in others))
    strings: list[String] = []
    with suppress(LimitError), limits(search=min(limit("search"), SAMPLE_STEPS)):
        strings.extend(islice(language.generate(), _MOST_INTERLEAVINGS))
    return strings


def _sampled_overlaps(languages: Sequence[Language]) -> Iterator[tuple[Language, Language, String]]:
    """Overlaps are undecidable beyond regular classes, so only short strings are tried."""
    seen: set[Language] = set()
    for language in (each for each in languages if not each.compiled.is_finite_state):
        seen.add(language)
        others = [each for each in languages if each not in seen]
        strings = _short_strings(language, others) if others else []
        for other in others:
            steps = min(limit("search"), SAMPLE_STEPS // 10)
            with warnings.catch_warnings(action="ignore"), limits(search=steps):
                accepted = other.scorer.accepts(Batch.read(strings, other.alphabet), 1)[:, 0] == 1
            if accepted.any():
                first, second = sorted((language, other), key=languages.index)
                yield first, second, strings[accepted.argmax()]


def _dfa(compiled: Compiled) -> Automaton | None:
    return small_dfa(compiled.automaton("plain"))


def overlaps(languages: Sequence[Language], rule: str) -> Iterator[Diagnostic]:
    """Classes that share a string. A regular one is paired only with the first such regular one."""
    regular = [each for each in languages if each.compiled.is_finite_state]
    dfas = {each: each.compiled.derived(_dfa) for each in regular if regular[1:]}
    known = [(language, dfa) for language, dfa in dfas.items() if dfa is not None]
    found = _shared_strings([dfa for _, dfa in known]) if known[1:] else iter(())
    exact = ((known[earlier][0], known[later][0], string) for earlier, later, string in found)
    for first, second, string in islice(chain(exact, _sampled_overlaps(languages)), _MOST_OVERLAPS):
        message = (
            f"the classes {quote(first.name)} and {quote(second.name)} "
            f"both accept {show(string):.200}"
        )
        outcome = (
            f"such strings go to {quote(first.name)}, which comes first"
            if rule == "exact"
            else "such strings are ties"
        )
        yield warning("overlap", message, second.compiled.definition.span, outcome)
    for language in (each for each, dfa in dfas.items() if dfa is None):
        message = f"the class {quote(language.name)} has too many states to be checked for overlaps"
        yield warning("overlap", message, language.compiled.definition.span)


def _shared_strings(dfas: list[Automaton]) -> Iterator[tuple[int, int, String]]:
    """Triples: an earlier automaton, a later one, and a shortest string that both accept."""
    union = disjoint_union(dfas)
    try:
        with affordable(dfas, 20_000):
            subsets = find_subsets(union)
    except LimitError:
        for later, dfa in enumerate(dfas):
            strings = (
                ((dfas[earlier] & dfa).shortest_string(), earlier) for earlier in range(later)
            )
            yield from next(([(e, later, s)] for s, e in strings if s is not None), ())
        return
    machine = subsets.automaton
    outputs = union.output[subsets.members]
    owners = np.repeat(np.arange(machine.n_states), np.diff(subsets.first_member))
    losing = outputs > machine.output[owners]
    losing &= outputs >= 0
    for later in np.unique(outputs[losing]).tolist():
        states = owners[losing & (outputs == later)]
        earlier = int(machine.output[states].min())
        output = np.full(machine.n_states, -1)
        output[states[machine.output[states] == earlier]] = 0
        yield earlier, later, replace(machine, output=output).shortest_string() or ""
