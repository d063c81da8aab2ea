"""One class, with the forms that the engines need, each made when it is first wanted."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from structpr.automata.construct import from_grammar, from_strings
from structpr.automata.finite import Automaton
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.errors import InputError, LimitError
from structpr.core.limits import limit, limits
from structpr.grammar.chomsky import ChomskyType
from structpr.grammar.definitions import ClassDefinition, Etalons, Specification
from structpr.grammar.linking import class_type, link
from structpr.grammar.rules import Grammar, Weighting
from structpr.parsing.alignment import Edit
from structpr.parsing.deriving import ContextFree
from structpr.parsing.general import General
from structpr.parsing.layout import Layout
from structpr.parsing.pairs import EtalonDistances
from structpr.parsing.tracing import Tracer

# A type 2 grammar without self-embedding can have an exponentially large automaton. Past these
# sizes it is parsed instead.
MOST_RULES, _MOST_EXPANSION = 2000, 25_000


class Compiled:
    def __init__(
        self,
        definition: ClassDefinition,
        file: Specification,
        classes: Mapping[str, ClassDefinition],
    ) -> None:
        self.definition, self._classes = definition, classes
        self.alphabet, self.noise = file.alphabet, file.noise
        shared = file.costs or Costs()
        costs = definition.costs.over(shared) if definition.costs else shared
        self.costs = costs.observed_in(self.alphabet)
        self._automata: dict[Weighting, Automaton] = {}

    @cached_property
    def grammar(self) -> Grammar:
        """With the rules of the classes that it names."""
        linked = link(self.definition, self._classes)
        return replace(linked, alphabet=self.alphabet) if self.alphabet.match_n else linked

    @cached_property
    def type(self) -> ChomskyType:
        return class_type(self.definition, self._classes)

    @cached_property
    def weighting(self) -> Weighting:
        return "plain" if self.definition.form == "etalons" else self.grammar.weighting

    @cached_property
    def etalons(self) -> Batch | None:
        body = self.definition.body
        if not isinstance(body, Etalons) or self.definition.beyond:
            return None
        return Batch.pack(body.strings, self.alphabet.words).canonical(self.alphabet)

    @cached_property
    def is_finite_state(self) -> bool:
        """Whether it is scored as a finite automaton."""
        if self.type.number != 2 or len(self.grammar.rules) > MOST_RULES:
            return self.type.number == 3
        try:
            with limits(expansion=min(limit("expansion"), _MOST_EXPANSION)):
                self.automaton("plain")
        except (InputError, LimitError):
            return False
        return True

    def automaton(self, weighting: Weighting) -> Automaton:
        if weighting not in self._automata:
            if self.etalons is not None and weighting == "plain":
                self._automata[weighting] = from_strings(self.etalons, self.alphabet)
            else:
                self._automata[weighting] = from_grammar(self.grammar, weighting)
        return self._automata[weighting]

    @cached_property
    def parser(self) -> ContextFree | General:
        """What scores it if it is not finite-state, and what finds its derivations in any case."""
        if self.type.number < 2:
            return General(self.definition.name, self.grammar, self.costs)
        return ContextFree(self.grammar, self.costs, self.noise)

    def alignment(self, batch: Batch, distance: float) -> list[Edit]:
        """The cheapest alignment of a batch of one string, whose finite distance is known."""
        if self.etalons is not None:
            nearest = self.etalons.take(
                self._each_etalon.distances(batch, distance, 1).argmin(axis=0)
            )
            layout = Layout.of_strings(nearest.canonical(self.alphabet), np.arange(1), 1)
            return Tracer(layout, self.costs, self.alphabet).alignment(batch, distance)
        return (self._tracer if self.is_finite_state else self.parser).alignment(batch, distance)

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(Layout.of_automata([self.automaton("plain")]), self.costs, self.alphabet)

    @cached_property
    def _each_etalon(self) -> EtalonDistances:
        etalons = self.etalons or Batch.pack([])
        return EtalonDistances(
            etalons, np.arange(len(etalons)), len(etalons), self.costs, self.alphabet
        )
