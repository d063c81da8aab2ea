"""Classes that are given by listing their members."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from structpr.automata.construct import from_strings
from structpr.automata.finite import Automaton
from structpr.bodies.grammar_body import GrammarBody, no_strings
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition
from structpr.classes.listing import Listing
from structpr.core.alphabet import Alphabet, String, show
from structpr.core.batch import Batch
from structpr.core.diagnostics import Diagnostic
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet, quote
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine
from structpr.engines.etalons.etalon_engine import EtalonEngine
from structpr.engines.lists.list_engine import ListEngine
from structpr.grammar.expressions import Expression, Nonterminal, Terminal, concatenate
from structpr.grammar.notation import with_settings, wrapped
from structpr.grammar.rules import Grammar, Rule, Weighting, start_name


@dataclass(frozen=True)
class Etalons(GrammarBody):
    strings: Sequence[String]
    alphabet: Alphabet

    @property
    def engines(self) -> Sequence[type[Engine[Any]]]:
        return ListEngine, EtalonEngine, *super().engines

    @property
    def etalons(self) -> Sequence[String]:
        return self.strings

    @cached_property
    def listed(self) -> Listing | None:
        return None if self.beyond else Listing.of(self.strings, self.alphabet)

    def listing(self, etalons: Sequence[String]) -> Body:
        return replace(self, strings=tuple(etalons))

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        return with_settings(wrapped(f"{head} = etalons", map(show, self.strings)), settings)

    def as_rules(self, definition: ClassDefinition) -> Grammar:
        what = f"laid out as rules, the list {quote(definition.name)}"
        check_limit("expansion", len(self.strings) + self._n_symbols(), what)
        left = (Nonterminal(start_name(definition.name, self.alphabet)),)
        rules = (Rule(left, self.row(each), span=definition.span) for each in self.strings)
        return Grammar(tuple(rules), left[0].name, self.alphabet)

    def row(self, etalon: String) -> Expression:
        """The right side that derives one etalon."""
        sets = map(SymbolSet.of, self.alphabet.split(etalon))
        return concatenate(Terminal(self.alphabet.terminal(each)) for each in sets)

    def automaton(self, compiled: Compiled, weighting: Weighting) -> Automaton:
        if weighting != "plain" or self.beyond:
            return super().automaton(compiled, weighting)
        return from_strings(self._packed(), self.alphabet)

    def _n_symbols(self) -> int:
        return len(self.listed.spelt.codes) if self.listed else 0

    def _packed(self) -> Batch:
        return Batch.pack(self.strings, self.alphabet.words).canonical(self.alphabet)

    def has_symbol(self, symbol: str) -> bool:
        if self.listed and len(self.strings) > 1000:
            return symbol in self.listed.spelt.vocabulary
        return any(symbol in string for string in self.strings)

    def under(self, alphabet: Alphabet) -> Body:
        return replace(self, alphabet=alphabet)

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        if not self.strings:
            yield no_strings(compiled)

    def lost_mass(self, compiled: Compiled) -> Iterator[Diagnostic]:
        yield from ()

    def generate(self, compiled: Compiled) -> Iterator[String]:
        if self.beyond:
            return super().generate(compiled)
        packed = self._packed()
        distinct = {tuple(packed.symbols(index)) for index in range(len(packed))}
        return map(self.alphabet.join, sorted(distinct, key=lambda each: (len(each), each)))
