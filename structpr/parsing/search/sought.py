"""A class as a search sees it: with its anchors and its lazy repeats."""

from dataclasses import replace
from functools import cached_property

from structpr.automata.construct import from_grammar
from structpr.automata.finite import Automaton
from structpr.core.alphabet import nfc
from structpr.grammar.anchors import anchors_of
from structpr.grammar.expressions import Anchor, has_lazy_repeat
from structpr.grammar.regex import parse_search_regex
from structpr.grammar.rules import Grammar
from structpr.parsing.compiled import Compiled


class Sought:
    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled
        self.form = compiled.definition.form

    @cached_property
    def grammar(self) -> Grammar:
        """A pattern's own rule gives what matches as a whole text, which `\\b` makes less."""
        grammar = self.compiled.grammar
        pattern = self.compiled.definition.pattern
        if self.form != "regex" or "\\b" not in pattern:
            return grammar
        right = parse_search_regex(nfc(pattern), grammar.alphabet)
        return replace(grammar, rules=(replace(grammar.rules[0], right=right),))

    @cached_property
    def anchors(self) -> list[Anchor]:
        return anchors_of(self.grammar.rules[0].right) if self.form in ("regex", "prosite") else []

    @cached_property
    def is_lazy(self) -> bool:
        if self.form == "etalons":
            return False
        return any(has_lazy_repeat(rule.right) for rule in self.grammar.rules)

    def automaton(self) -> Automaton:
        """Of the class where all its anchors hold."""
        if any(anchor.word for anchor in self.anchors):
            return from_grammar(self.grammar, "plain")
        return self.compiled.automaton("plain")
