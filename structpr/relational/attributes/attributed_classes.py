"""The bodies of classes with guards or attribute rules, and the engine for those rules.

>>> import structpr
>>> model = structpr.loads('attributes ms; Run -> x:"a"+ { ms = sum(x.ms); if ms < 9 }')
>>> model["main"].parse("a{ms=2}a{ms=3.5}").attributes, "a{ms=10}" in model["main"]
({'ms': 5.5}, False)
"""

from __future__ import annotations

from abc import ABC
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from structpr.bodies.etalons import Etalons
from structpr.bodies.grammar_body import GrammarBody
from structpr.bodies.rules import Rules
from structpr.classes.body import Objection
from structpr.core.alphabet import String
from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.errors import InputError
from structpr.core.limits import limit_error
from structpr.core.symbols import SymbolSet, quote
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.grammar.expressions import Expression, Terminal, concatenate
from structpr.grammar.formulas import Call, Formula, Variable, all_of
from structpr.grammar.trees import Derivation
from structpr.relational.attributes.attribute_parser import (
    AttributeParser,
    Parse,
    parse_tree,
    unmet_conditions,
)
from structpr.relational.attributes.attribute_uses import AttributeUses
from structpr.relational.attributes.attributed_batch import AttributedBatch
from structpr.relational.attributes.attributed_string import AttributedString
from structpr.relational.attributes.guard_engine import GuardEngine
from structpr.relational.structures import explanation_diagram

if TYPE_CHECKING:
    from structpr.draw.diagram import Diagram
    from structpr.model.explanation import Explanation
    from structpr.model.language import Language


class AttributeEngine(Engine[Batch]):
    """Parses with attributes. Only strings whose terminals meet their guards are tried."""

    tasks = frozenset([Task.DERIVE, Task.PARSE])

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        if task in (Task.ACCEPT, Task.GRADE):
            return compiled.derived(AttributeUses).conditional
        return task in cls.tasks

    @cached_property
    def _parser(self) -> AttributeParser:
        return AttributeParser(self.classes[0].skeleton)

    @cached_property
    def _lenient_parser(self) -> AttributeParser:
        return AttributeParser(self.classes[0].skeleton, lenient=True)

    def unmet(self, one: Batch) -> list[str]:
        (parse,) = self._lenient_parser.parses(AttributedBatch.of(one))
        return unmet_conditions(parse) if isinstance(parse, Parse) else []

    def accepts(self, batch: Batch, n_jobs: int | None) -> Floats:
        return np.ceil(self.grades(batch, n_jobs))

    def grades(self, batch: Batch, n_jobs: int | None) -> Floats:
        (compiled,) = self.classes
        grades = compiled.engine(GuardEngine).accepts(batch, n_jobs).astype(float)
        rows = np.flatnonzero(grades[0])
        parses = self._parser.parses(AttributedBatch.of(batch.take(rows)))
        for row, parse in zip(rows, parses, strict=True):
            if isinstance(parse, Parse):
                grades[0, row] = -parse.cost if compiled.weighting == "fuzzy" else 1
            else:
                grades[0, row] = np.nan if parse else 0
        return grades

    def parses(self, batch: Batch) -> Iterator[Parse | None]:
        """Each string's best parse. Raises `LimitError`."""
        for parse in self._parser.parses(AttributedBatch.of(batch)):
            if parse is True:
                raise limit_error("search", "the search among parses with attributes")
            yield parse or None

    def derivations(self, one: Batch, count: int) -> list[Derivation]:
        (compiled,) = self.classes
        if count > 1:
            name = quote(compiled.name)
            beyond = compiled.body.beyond
            raise InputError(f"the class {name} {beyond}; it gives only its best parse")
        (parse,) = self.parses(one)
        if parse is None:
            return []
        score = None if compiled.weighting == "plain" else -parse.cost
        return [Derivation(compiled.alphabet, score, parse_tree(parse, one.symbols(0)))]


class Attributed(GrammarBody, ABC):
    beyond = "has guards or attributes"

    @property
    def engines(self) -> Sequence[type[Engine[Any]]]:
        return AttributeEngine, GuardEngine

    def objection(self, compiled: Compiled, task: Task) -> Objection | None:
        if task is Task.DISTANCE:
            why = "a missing symbol has no attributes to test; guards on terminals do allow one"
            return Objection("has conditions, so it has no distance", why)
        if task is Task.PROBABILITY:
            why = "attributes have no distribution; give them to a classifier of feature vectors"
            return Objection("tests attributes, so it has no probabilities", why)
        return None

    def unmet(self, compiled: Compiled, one: Batch) -> list[str]:
        if not compiled.derived(AttributeUses).conditional:
            return []
        return compiled.engine(AttributeEngine).unmet(one)

    def title(self, compiled: Compiled) -> str:
        uses = compiled.derived(AttributeUses)
        notes = [super().title(compiled)]
        if uses.guarded:
            notes.append("guards")
        if uses.conditional:
            notes.append("conditions")
        return ", ".join(notes)

    def details(self, compiled: Compiled) -> Iterator[str]:
        if names := compiled.derived(AttributeUses).computed:
            yield f"computes {', '.join(names)}"

    def diagram(self, explanation: Explanation, picture: str | None, font: str) -> Diagram:
        return explanation_diagram(explanation, explanation.tree, picture, font)


@dataclass(frozen=True)
class AttributedRules(Attributed, Rules):
    """Rules that have guards or compute attributes, or that name a class which does."""


@dataclass(frozen=True)
class AttributedEtalons(Attributed, Etalons):
    """Each attribute of an etalon is a guard with `==`."""

    def row(self, etalon: String) -> Expression:
        string = AttributedString.of(etalon, self.alphabet.words)
        terminals = []
        for at, symbol in enumerate(string.listed(self.alphabet.words)):
            values = ((name, float(column[at])) for name, column in string.attributes.items())
            equal: list[Formula] = [Call("==", (Variable(n), x)) for n, x in values if x == x]
            symbols = SymbolSet.of(self.alphabet.canonical(symbol))
            terminals.append(Terminal(symbols, guard=all_of(equal) if equal else None))
        return concatenate(terminals)


def attribute_table(language: Language, strings: Sequence[Any]) -> tuple[list[str], Floats]:
    """The attributes that every parse gives the start symbol, and a row of them for each string."""
    if not isinstance(language.body, Attributed):
        return [], np.zeros((len(strings), 0))
    names = language.compiled.derived(AttributeUses).computed
    batch = cast(Batch, language.scorer.pack(strings))
    parses = language.compiled.engine(AttributeEngine).parses(batch)
    rows = [[parse.attributes[name] if parse else np.nan for name in names] for parse in parses]
    return names, np.array(rows, float).reshape(len(strings), len(names))
