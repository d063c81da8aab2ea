"""Classes that are given by rules, or by a pattern."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from structpr.automata.finite import Automaton
from structpr.automata.forks import COUNTLESS
from structpr.bodies.grammar_body import GrammarBody
from structpr.bodies.undefined_names import undefined_name_faults
from structpr.classes.body import Body, Objection
from structpr.classes.definitions import ClassDefinition
from structpr.classes.linking import link, parts_of
from structpr.core.alphabet import Alphabet, String, nfc, show
from structpr.core.batch import Batch
from structpr.core.diagnostics import Diagnostic, warning
from structpr.core.symbols import SymbolSet, quote
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.fields.field_engine import FieldEngine
from structpr.engines.interleaving.interleaving_engine import InterleavingEngine
from structpr.engines.lists.list_engine import ListEngine
from structpr.grammar.chomsky import (
    TEXTBOOK_FORMS,
    ChomskyType,
    chomsky_type,
    outside_textbook_form,
)
from structpr.grammar.expressions import BARE_NAME, Terminal, has_lazy_repeat, labels_of, leaves
from structpr.grammar.generation import short_strings
from structpr.grammar.interleaving import interleaving_faults
from structpr.grammar.notation import block, grammar_lines, regex_text, rule_text, with_settings
from structpr.grammar.regex import parse_search_regex
from structpr.grammar.rules import Grammar, Weighting, claim_name, is_free_name
from structpr.grammar.weights import weight_faults


@dataclass(frozen=True)
class _Written(GrammarBody):
    """A body that holds its grammar."""

    grammar: Grammar

    @property
    def weighting(self) -> Weighting:
        return self.grammar.weighting

    def as_rules(self, definition: ClassDefinition) -> Grammar:
        return self.grammar

    @property
    def is_lazy(self) -> bool:
        return any(has_lazy_repeat(rule.right) for rule in self.grammar.rules)

    @property
    def has_fields(self) -> bool:
        return any(any(labels_of(x.right)) for x in (self.anchored or self.grammar).rules)

    def has_symbol(self, symbol: str) -> bool:
        used = (leaf for rule in self.grammar.rules for leaf in leaves(rule.right))
        return any(isinstance(leaf, Terminal) and symbol in leaf.symbols for leaf in used)

    def faults(
        self, definition: ClassDefinition, classes: Mapping[str, ClassDefinition], lost: str
    ) -> Iterator[Diagnostic]:
        if not set(BARE_NAME.findall(lost)) & self.grammar.by_head.keys():
            yield from weight_faults(self.grammar)

    def respelt(self, alphabet: Alphabet) -> Grammar:
        spelt = alphabet.terminal
        grammar = self.grammar.map_symbols(
            lambda x: replace(x, symbols=spelt(x.symbols)) if isinstance(x, Terminal) else x
        )
        return replace(grammar, alphabet=alphabet)


@dataclass(frozen=True)
class Pattern(_Written):
    """A regular expression or a motif, which is held as one rule."""

    notation: str  # "regex", "prosite" or "iupac"
    text: str

    @property
    def engines(self) -> Sequence[type[Engine[Any]]]:
        return (ListEngine, *super().engines) if "|" in self.text else super().engines

    @property
    def anchored(self) -> Grammar:
        """Its own rule gives what matches as a whole text, which `\\b` makes less."""
        grammar = self.grammar
        if self.notation != "regex" or "\\b" not in self.text:
            return grammar
        right = parse_search_regex(nfc(self.text), grammar.alphabet)
        return replace(grammar, rules=(replace(grammar.rules[0], right=right),))

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        is_regex = self.notation == "regex"
        written = regex_text(self.text) if is_regex else f"{self.notation} {quote(self.text)}"
        return with_settings([f"{head} = {written}"], settings)

    def under(self, alphabet: Alphabet) -> Body:
        """Its text would mean more under a wider alphabet, so it becomes rules."""
        return Rules(self.respelt(alphabet))


@dataclass(frozen=True)
class Rules(_Written):
    in_textbook_notation: bool = field(default=False, compare=False)

    names_its_parts = True
    usual_form = "grammar"

    @property
    def engines(self) -> Sequence[type[Engine[Any]]]:
        return ListEngine, InterleavingEngine, *super().engines

    @property
    def interleaves(self) -> bool:
        return self.grammar.interleaves

    def automaton(self, compiled: Compiled, weighting: Weighting) -> Automaton:
        if compiled.forking is None or weighting != "plain":
            return super().automaton(compiled, weighting)
        return compiled.forking.product

    def objection(self, compiled: Compiled, task: Task) -> Objection | None:
        if compiled.interleaves and task in FieldEngine.tasks:
            if compiled.forking and not compiled.is_finite_state:
                return Objection(f"has too many interleavings for {task.value}")
            mend = "write the branches as rules of the class itself"
            why = f"names a class or a part within `||`, which rules out {task.value}"
            return Objection(why, mend)
        return super().objection(compiled, task)

    def drawn_rules(self, compiled: Compiled, alone: bool) -> Grammar:
        if alone and compiled.interleaves:
            return compiled.skeleton
        return super().drawn_rules(compiled, alone)

    def generate(self, compiled: Compiled) -> Iterator[String]:
        from structpr.automata.fork_strings import generate

        return generate(compiled.forking) if compiled.forking else super().generate(compiled)

    def sample(self, compiled: Compiled, seed: int | None) -> Iterator[String]:
        from structpr.grammar.sampling import sample

        return sample(compiled.skeleton if compiled.forking else compiled.grammar, seed)

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        return block(head, [*grammar_lines(self.writable(classes)), *settings])

    def writable(self, classes: set[str]) -> Grammar:
        """With names that the language allows, which those of a foreign grammar may not be."""
        grammar = self.grammar
        taken = {*grammar.nonterminals, *classes}
        names = {
            name: claim_name("_" + re.sub(r"\W+", "_", nfc(name)), taken)
            for name in grammar.nonterminals
            if not is_free_name(name, grammar.alphabet)
            and (name in grammar.by_head or name not in classes)
        }
        return grammar.renamed(names) if names else grammar

    def under(self, alphabet: Alphabet) -> Body:
        return replace(self, grammar=self.respelt(alphabet))

    @cached_property
    def chomsky_type(self) -> ChomskyType:
        return chomsky_type(self.grammar)

    @cached_property
    def undefined_names(self) -> list[str]:
        return [name for name in self.grammar.nonterminals if name not in self.grammar.defined]

    def faults(
        self, definition: ClassDefinition, classes: Mapping[str, ClassDefinition], lost: str
    ) -> Iterator[Diagnostic]:
        if self.undefined_names:
            excused = set(BARE_NAME.findall(lost))
            yield from undefined_name_faults(
                definition, classes, excused, self.in_textbook_notation
            )
        yield from super().faults(definition, classes, lost)
        parts = parts_of(definition, classes)
        if any(x.body.interleaves for x in parts) and all(x.body.has_rules for x in parts):
            yield from interleaving_faults(link(definition, classes))

    def barren(self, name: str, compiled: Compiled) -> Iterator[Diagnostic]:
        span = self.grammar.by_head[name][0].span
        mend = "it needs an alternative that ends the recursion"
        yield warning("unproductive", f"`{name}` derives no string", span, mend)

    def details(self, compiled: Compiled) -> Iterator[str]:
        kind = compiled.type
        if self.in_textbook_notation:
            yield from self._symbol_lines()
        if kind.rule:
            span = kind.rule.span
            line = f" (line {span.source.position(span.start)[0]})" if span else ""
            yield f"not type {kind.number + 1}: {kind.reason}{line}"
        if compiled.interleaves:
            yield from _concurrency(compiled)
            return
        if kind.number == 2 and compiled.is_finite_state:
            yield "not self-embedding, so its language is regular"
        if kind.number:
            rule = outside_textbook_form(self.grammar, kind.number)
            shown = rule and rule_text(rule, compiled.alphabet)
            verdict = f"no, because of `{shown:.200}`" if shown else "yes"
            yield f"textbook form ({TEXTBOOK_FORMS[kind.number]}): {verdict}"
        yield from super().details(compiled)
        if compiled.offers(Task.COUNT):
            yield from _ambiguity(compiled)

    def _symbol_lines(self) -> Iterator[str]:
        """How the signs of rules in textbook notation were taken."""
        rules = self.grammar.rules
        names = self.grammar.nonterminals
        used = (leaf for rule in rules for leaf in (*rule.left, *leaves(rule.right)))
        terminals = SymbolSet.union(leaf.symbols for leaf in used if isinstance(leaf, Terminal))
        spelt = (name if BARE_NAME.fullmatch(name) else f"<{name}>" for name in names)
        yield f"nonterminals: {' '.join(spelt)}"
        yield f"terminals: {' '.join(map(quote, terminals)) or 'none'}"


def _concurrency(compiled: Compiled) -> Iterator[str]:
    if compiled.forking is None:
        yield "self-embedding, so the branches of `||` are multiplied out"
    else:
        states = compiled.forking.size.states
        about = "about" if states < COUNTLESS else "over"
        yield f"regular, with `||`: {about} {states:,} states if its branches are multiplied out"


def _ambiguity(compiled: Compiled) -> Iterator[str]:
    """A line on the first short string that has several parses, if one has."""
    strings = short_strings(compiled.grammar)
    counts = compiled.engine_for(Task.COUNT).counts(Batch.read(strings, compiled.alphabet))
    for string, count in zip(strings, counts, strict=True):
        if count > 1:
            many = "infinitely many" if count == math.inf else count
            yield f"ambiguous: {show(string)} has {many} parses"
            return
