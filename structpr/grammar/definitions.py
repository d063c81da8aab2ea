"""Everything that a grammar file says, with its names and terminals resolved."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias

from structpr.core.alphabet import Alphabet, String
from structpr.core.costs import Costs, Number
from structpr.core.diagnostics import Diagnostic, Span
from structpr.core.encoding import Encoding
from structpr.core.errors import InputError
from structpr.core.symbols import quote
from structpr.grammar.expressions import Nonterminal, Terminal, leaves, literal
from structpr.grammar.rules import Grammar, Rule, is_free_name

DecisionRule: TypeAlias = Literal["exact", "nearest", "bayes", "fuzzy"]
DECISION_RULES: tuple[DecisionRule, ...] = ("exact", "nearest", "bayes", "fuzzy")

Objects: TypeAlias = Literal["strings", "trees", "graphs"]
OBJECTS: tuple[Objects, ...] = ("strings", "trees", "graphs")

# The notation that a class was given in, and is written back in.
Form: TypeAlias = Literal["rules", "automaton", "regex", "prosite", "iupac", "etalons"]


@dataclass(frozen=True)
class Etalons:
    """A class given by listing its strings."""

    strings: tuple[String, ...]
    alphabet: Alphabet


@dataclass(frozen=True)
class Example:
    """A string of `accepts` or `rejects`."""

    string: String
    accepted: bool
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True)
class ClassDefinition:
    """One class. An automaton is held as its right-linear rules, and a pattern as one rule."""

    name: str
    body: Grammar | Etalons
    form: Form = "rules"
    pattern: str = ""  # the text of a regex, prosite or iupac class
    declared_type: int | None = None
    prior: Number | None = None
    costs: Costs | None = None
    max_distance: Number | None = None
    examples: tuple[Example, ...] = ()
    span: Span | None = field(default=None, compare=False)
    beyond: str = ""  # how it goes beyond plain strings, as in "is one of trees"
    textbook: bool = field(default=False, compare=False)  # whether its rules are in that notation

    def require_strings(self, so: str = "this works for classes of plain strings only") -> None:
        if self.beyond:
            raise InputError(f"the class {quote(self.name)} {self.beyond}; {so}")

    @cached_property
    def grammar(self) -> Grammar:
        """The class's own rules, in which other classes may stand as nonterminals.

        Whatever knows only strings comes through here, and so cannot overlook a guard.
        """
        self.require_strings()
        if isinstance(self.body, Grammar):
            return self.body
        alphabet = self.body.alphabet
        left = (Nonterminal(start_name(self.name, alphabet)),)
        strings = (map(alphabet.canonical, alphabet.split(each)) for each in self.body.strings)
        rules = tuple(Rule(left, literal(symbols), span=self.span) for symbols in strings)
        return Grammar(rules, left[0].name, alphabet)


@dataclass(frozen=True)
class Specification:
    """The classes of a file and its settings. None is a setting that the file leaves out."""

    classes: tuple[ClassDefinition, ...]
    alphabet: Alphabet = field(default_factory=Alphabet)
    costs: Costs | None = None
    max_distance: Number | None = None
    noise: Costs | None = None
    loss: Mapping[tuple[str, str], Number] | None = None  # by (truth, decided)
    min_posterior: Number | None = None
    decide: DecisionRule | None = None
    # Where each setting first stands, by its keyword.
    spans: Mapping[str, Span] = field(default_factory=dict, compare=False)
    neighbours: int | None = None  # how many of the nearest etalons vote
    linkage: str | None = None
    encode: Encoding | None = None  # how raw samples become strings
    objects: Objects = "strings"
    attributes: tuple[str, ...] = ()  # the numbers that symbols carry
    attribute_costs: Mapping[str, Number] | None = None  # of a difference of 1
    edge_costs: Costs | None = None
    matching: Literal["exact", "bound"] | None = None  # of graphs
    # Every file that was read for it: its own, its imports at any depth, and a symbol table.
    files: tuple[Path, ...] = field(default=(), compare=False)
    warnings: tuple[Diagnostic, ...] = field(default=(), compare=False)  # about how it is written

    @property
    def reads_structures(self) -> bool:
        """Whether its inputs are more than symbols."""
        return self.objects != "strings" or bool(self.attributes)

    def has_symbol(self, symbol: str) -> bool:
        """Whether the alphabet, a terminal or the price of an edit takes in a character."""
        tables = self.costs, self.noise, *(each.costs for each in self.classes)
        entries = (entry for table in tables if table for entry in table.entries)
        sides = (side for entry in entries for side in (entry.ideal, entry.observed))
        if any(side is not None and symbol in side for side in sides):
            return True
        if self.alphabet.symbols is not None:
            return symbol in self.alphabet.symbols
        for each in self.classes:
            if isinstance(each.body, Etalons):
                if any(symbol in string for string in each.body.strings):
                    return True
                continue
            used = (leaf for rule in each.body.rules for leaf in leaves(rule.right))
            if any(isinstance(leaf, Terminal) and symbol in leaf.symbols for leaf in used):
                return True
        return False

    @cached_property
    def padding(self) -> str:
        """The blanks that are no symbols, and so mean nothing at the ends of a line."""
        if self.alphabet.words or self.reads_structures or not self.is_plain:
            return ""
        return "".join(blank for blank in " \t" if not self.has_symbol(blank))

    @property
    def is_plain(self) -> bool:
        """Whether its inputs and its rules are all of bare symbols."""
        return not (self.attributes or any(each.beyond for each in self.classes))


def start_name(class_name: str, alphabet: Alphabet) -> str:
    """The start symbol of a class that names none itself."""
    return next(name for name in (class_name, "S", "S'") if is_free_name(name, alphabet))
