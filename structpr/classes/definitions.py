"""Everything that a grammar file says, with its names and terminals resolved."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar, cast

from structpr.classes.body import Body
from structpr.classes.domain import Domain
from structpr.classes.encoding import Encoding
from structpr.core.alphabet import Alphabet, String
from structpr.core.costs import Costs, Number
from structpr.core.diagnostics import Diagnostic, Span
from structpr.grammar.rules import Grammar

Made = TypeVar("Made")
DecisionRule: TypeAlias = Literal["exact", "nearest", "bayes", "fuzzy"]
DECISION_RULES: tuple[DecisionRule, ...] = ("exact", "nearest", "bayes", "fuzzy")


@dataclass(frozen=True)
class Example:
    """A string of `accepts` or `rejects`."""

    string: String
    accepted: bool
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True)
class ClassDefinition:
    """One class or part: its body, and the settings that any class may have."""

    name: str
    body: Body
    declared_type: int | None = None
    prior: Number | None = None
    costs: Costs | None = None
    max_distance: Number | None = None
    examples: tuple[Example, ...] = ()
    span: Span | None = field(default=None, compare=False)

    @property
    def limit(self) -> Number:
        """The greatest distance of each use of it as a part."""
        return math.inf if self.max_distance is None else self.max_distance

    @property
    def is_priced(self) -> bool:
        """Whether it has costs or a limit of its own. No edit then reaches across its edges."""
        return self.costs is not None or self.limit < math.inf

    @cached_property
    def rules(self) -> Grammar:
        """The body as rules, in which other classes may stand as nonterminals."""
        return self.body.as_rules(self)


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
    domain: Domain = field(default_factory=Domain)
    parts: tuple[ClassDefinition, ...] = ()  # which rules can name, but which are never answers
    # Every file that was read for it: its own, its imports at any depth, and a symbol table.
    files: tuple[Path, ...] = field(default=(), compare=False)
    warnings: tuple[Diagnostic, ...] = field(default=(), compare=False)  # about how it is written

    @cached_property
    def by_name(self) -> dict[str, ClassDefinition]:
        """The classes, and then the parts."""
        return {each.name: each for each in (*self.classes, *self.parts)}

    def derived(self, make: Callable[[Specification], Made]) -> Made:
        """`make(self)`, which is kept. It is for what some engines know of all classes together."""
        known = vars(self).setdefault("_derived", {})
        if make not in known:
            known[make] = make(self)
        return cast(Made, known[make])

    def with_bodies(self, change: Callable[[Body], Body]) -> Specification:
        classes, parts = (
            tuple(x if (body := change(x.body)) is x.body else replace(x, body=body) for x in each)
            for each in (self.classes, self.parts)
        )
        return replace(self, classes=classes, parts=parts)

    def has_symbol(self, symbol: str) -> bool:
        """Whether the alphabet, a class or the price of an edit takes in a character."""
        tables = self.costs, self.noise, *(each.costs for each in self.by_name.values())
        entries = (entry for table in tables if table for entry in table.entries)
        if any(symbol in each for entry in entries for each in entry.sets):
            return True
        if self.alphabet.symbols is not None:
            return symbol in self.alphabet.symbols
        return any(each.body.has_symbol(symbol) for each in self.by_name.values())

    @cached_property
    def padding(self) -> str:
        """The blanks that are no symbols, and so mean nothing at the ends of a line."""
        if self.alphabet.words:
            return ""
        return "".join(blank for blank in " \t" if not self.has_symbol(blank))
