"""Warnings about things that a grammar may say but hardly means."""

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
from structpr.core.diagnostics import Diagnostic, Span
from structpr.core.errors import LimitError
from structpr.core.limits import limit, limits
from structpr.core.symbols import quote
from structpr.grammar.analysis import productive, reachable
from structpr.grammar.expressions import Terminal, leaves
from structpr.grammar.generation import by_examples, generate
from structpr.model.language import Language
from structpr.parsing.acceptors import affordable, small_dfa

_MOST_OVERLAPS = 50
_SAMPLE_SIZE, _SAMPLE_LENGTH, _SAMPLE_FORMS = 200, 40, 10_000


def _warning(code: str, message: str, span: Span | None, mend: str | None = None) -> Diagnostic:
    return Diagnostic(code, message, span, mend, "warning")


def rule_lint(language: Language) -> Iterator[Diagnostic]:
    """Unreachable, unproductive and empty things."""
    definition = language.compiled.definition
    empty = _warning("empty", f"the class {quote(language.name)} has no strings", definition.span)
    if language.compiled.etalons is not None:
        yield from [] if len(language.compiled.etalons) else [empty]
        return
    grammar, states = language.grammar, definition.form == "automaton"
    reached = reachable(grammar)
    fertile = productive(grammar) if grammar.is_context_free else set(grammar.nonterminals)
    if grammar.start not in fertile:
        yield empty
    for name, rules in definition.grammar.by_head.items():
        if name not in reached:
            what = f"the state `{name}`" if states else f"`{name}`"
            message = f"{what} cannot be reached from the start, `{grammar.start}`"
            yield _warning("unreachable", message, rules[0].span)
        elif name not in fertile and definition.form == "rules":
            mend = "it needs an alternative that ends the recursion"
            yield _warning("unproductive", f"`{name}` derives no string", rules[0].span, mend)
        for rule in rules:
            if any(isinstance(leaf, Terminal) and not leaf.symbols for leaf in leaves(rule.right)):
                yield _warning("empty", "a set here holds no symbol", rule.span)
    # A trap state that loops is meant; one without any arc out is probably misspelt.
    for rule in definition.grammar.rules if states else ():
        for used in rule.uses():
            if used.name not in grammar.by_head:
                message = f"the state `{used.name}` is not final and has no arc out"
                yield _warning("unproductive", message, used.span)


def lost_mass(language: Language) -> Iterator[Diagnostic]:
    """A warning if some derivations never end, so that the probabilities sum to less than 1."""
    compiled = language.compiled
    if compiled.etalons is not None or language.chomsky_type < 2:
        return
    # A finite automaton loses mass only to states from which nothing is accepted.
    if compiled.is_finite_state and productive(language.grammar) >= {
        *language.grammar.nonterminals
    }:
        return
    if not (found := language.consistency()).consistent:
        message = (
            f"the class {quote(language.name)} is inconsistent: "
            f"its strings' probabilities sum to {found.mass:.6g}"
        )
        yield _warning(
            "inconsistent",
            message,
            compiled.definition.span,
            "the rest goes to derivations that never end",
        )


def short_strings(language: Language, others: Sequence[Language] = ()) -> list[String]:
    """Some hundred of the shortest strings, with one symbol for all that no grammar tells apart."""
    strings: list[String] = []
    grammar = by_examples([language.grammar, *(each.grammar for each in others)])[0]
    with suppress(LimitError), limits(search=min(limit("search"), _SAMPLE_FORMS)):
        for string in islice(generate(grammar, _SAMPLE_LENGTH), _SAMPLE_SIZE):
            strings.append(string)
    return strings


def _sampled_overlaps(languages: Sequence[Language]) -> Iterator[tuple[Language, Language, String]]:
    """Overlaps are undecidable beyond regular classes, so only short strings are tried."""
    seen: set[Language] = set()
    for language in (each for each in languages if not each.compiled.is_finite_state):
        seen.add(language)
        others = [each for each in languages if each not in seen]
        strings = short_strings(language, others) if others else []
        for other in others:
            with (
                warnings.catch_warnings(action="ignore"),
                limits(search=min(limit("search"), _SAMPLE_FORMS // 10)),
            ):
                accepted = (
                    other.scorer.accepts(Batch.pack(strings, other.alphabet.words), 1)[:, 0] == 1
                )
            if accepted.any():
                first, second = sorted((language, other), key=languages.index)
                yield first, second, strings[accepted.argmax()]


def overlaps(languages: Sequence[Language], rule: str) -> Iterator[Diagnostic]:
    """Classes that share a string. A regular one is paired only with the first such regular one."""
    regular = [each for each in languages if each.compiled.is_finite_state]
    dfas = (
        {each: small_dfa(each.compiled.automaton("plain")) for each in regular}
        if regular[1:]
        else {}
    )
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
        yield _warning("overlap", message, second.compiled.definition.span, outcome)
    for language in (each for each, dfa in dfas.items() if dfa is None):
        message = f"the class {quote(language.name)} has too many states to be checked for overlaps"
        yield _warning("overlap", message, language.compiled.definition.span)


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
    machine, outputs = subsets.automaton, union.output[subsets.members]
    owners = np.repeat(np.arange(machine.n_states), np.diff(subsets.first_member))
    losing = outputs > machine.output[owners]
    losing &= outputs >= 0
    for later in np.unique(outputs[losing]).tolist():
        states = owners[losing & (outputs == later)]
        earlier = int(machine.output[states].min())
        output = np.full(machine.n_states, -1)
        output[states[machine.output[states] == earlier]] = 0
        yield earlier, later, replace(machine, output=output).shortest_string() or ""
