"""One class, with the forms that the engines need, each made when it is first wanted."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from structpr.automata.construct import from_grammar, from_strings
from structpr.automata.finite import Automaton
from structpr.core.batch import Batch
from structpr.core.errors import InputError, LimitError
from structpr.core.limits import limit, limits
from structpr.grammar.chomsky import ChomskyType
from structpr.grammar.definitions import ClassDefinition, Etalons
from structpr.grammar.linking import class_type, link
from structpr.grammar.rules import Grammar, Weighting

# A type 2 grammar without self-embedding can have an exponentially large automaton. Past these
# sizes it is parsed instead.
_MOST_RULES, _MOST_EXPANSION = 2000, 25_000


class Compiled:
    def __init__(self, definition: ClassDefinition, classes: Mapping[str, ClassDefinition]) -> None:
        self.definition, self._classes = definition, classes
        self.alphabet = definition.body.alphabet
        self._automata: dict[Weighting, Automaton] = {}

    @cached_property
    def grammar(self) -> Grammar:
        """With the rules of the classes that it names."""
        return link(self.definition, self._classes)

    @cached_property
    def type(self) -> ChomskyType:
        return class_type(self.definition, self._classes)

    @cached_property
    def weighting(self) -> Weighting:
        return "plain" if self.etalons is not None else self.grammar.weighting

    @cached_property
    def etalons(self) -> Batch | None:
        body = self.definition.body
        if not isinstance(body, Etalons):
            return None
        return Batch.pack(body.strings, self.alphabet.words).canonical(self.alphabet)

    @cached_property
    def engine(self) -> Literal["finite", "context-free", "general"]:
        if self.type.number < 2:
            return "general"
        if self.type.number == 3:
            return "finite"
        if len(self.grammar.rules) <= _MOST_RULES:
            try:
                with limits(expansion=min(limit("expansion"), _MOST_EXPANSION)):
                    self.automaton("plain")
                return "finite"
            except (InputError, LimitError):
                pass
        return "context-free"

    def automaton(self, weighting: Weighting) -> Automaton:
        if weighting not in self._automata:
            if self.etalons is not None and weighting == "plain":
                self._automata[weighting] = from_strings(self.etalons, self.alphabet)
            else:
                self._automata[weighting] = from_grammar(self.grammar, weighting)
        return self._automata[weighting]
