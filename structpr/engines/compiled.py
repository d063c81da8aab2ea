"""One class of a file, with the forms that engines need, each made when it is first wanted."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from structpr.automata.finite import Automaton
from structpr.automata.forks import Forking, multiplied_out
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.classes.linking import class_type, class_weighting, link, parts_of
from structpr.core.costs import Costs
from structpr.core.errors import InputError, LimitError
from structpr.core.limits import limit, limits
from structpr.core.symbols import quote
from structpr.engines.engine import Engine, Task
from structpr.engines.plan import choice, lacking, plan
from structpr.engines.reading import Reading
from structpr.engines.setup import THRESHOLDS, Setup, Thresholds
from structpr.grammar.chomsky import ChomskyType
from structpr.grammar.fixed_points import mass_and_length
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.rules import Grammar, Weighting
from structpr.grammar.weights import SUM_TOLERANCE

Kind = TypeVar("Kind", bound=Engine[Any])
Made = TypeVar("Made")


class Consistency(NamedTuple):
    mass: float  # the sum of the probabilities of all strings
    expected_length: float  # of the derivations that end; `inf` at the critical point

    @property
    def consistent(self) -> bool:
        return self.mass > 1 - 10 * SUM_TOLERANCE


class Compiled:
    def __init__(
        self, definition: ClassDefinition, file: Specification, thresholds: Thresholds = THRESHOLDS
    ) -> None:
        self.definition = definition
        self.file = file
        self.name = definition.name
        self.body = definition.body
        self.alphabet = file.alphabet
        costs = file.costs or Costs()
        if definition.costs:
            costs = definition.costs.over(costs)
        reading = Reading(file.alphabet)
        self.setup = Setup(costs.observed_in(file.alphabet), reading, file.noise, thresholds)
        self._automata: dict[Weighting, Automaton] = {}
        self._plain: dict[Weighting, PlainGrammar] = {}
        self._engines: dict[type[Engine[Any]], Engine[Any]] = {}
        self._chosen: dict[Task, Engine[Any]] = {}
        self._derived: dict[object, object] = {}

    def with_body(self, body: Body) -> Compiled:
        """A class of the same name and settings, given in another way."""
        return self.sibling(replace(self.definition, body=body))

    def sibling(self, definition: ClassDefinition) -> Compiled:
        """Another class or part, under the settings of the same file."""
        return Compiled(definition, self.file, self.setup.thresholds)

    def read_by(self, reading: Reading) -> Compiled:
        """The same class and forms, for input whose symbols meet its positions in another way."""
        other = copy(self)
        costs = self.setup.costs
        if reading.dearest is not None:
            costs = costs.beside_prices(reading.dearest)
        other.setup = replace(self.setup, costs=costs, reading=reading)
        other._forget_engines()
        return other

    def with_edits(self, grammar: Grammar, costs: Costs, is_linear: bool) -> Compiled:
        """The same class as a grammar whose positions list their ways, parts' edits included."""
        other = self.with_skeleton(grammar)
        other.setup = replace(self.setup, costs=costs)
        other.weighting = "plain"
        other.pricing_parts = []
        other.long_edit = ""
        other.is_finite_state = is_linear
        return other

    def with_skeleton(self, grammar: Grammar) -> Compiled:
        """The same class with other rules, which name no class."""
        other = copy(self)
        other.skeleton = grammar
        other.interleaves = self.interleaves and grammar.interleaves
        other._automata = {}
        other._plain = {}
        other._forget_engines()
        return other

    def take_over(self, earlier: Compiled) -> None:
        """Keep the automata of this class in an earlier version of its file, if it is unchanged.

        A class without any is made anew, since its forms hold rules that may have moved.
        """
        if earlier._automata and self._version() == earlier._version() and not self.names_classes:
            self._automata = earlier._automata
            self._engines = earlier._engines
            self._derived = earlier._derived

    def _version(self) -> tuple[object, ...]:
        """All that the forms of a class depend on, if it names no other."""
        return self.setup.costs, self.setup.noise, self.alphabet, self.file.domain, self.definition

    def _forget_engines(self) -> None:
        self._engines = {}
        self._chosen = {}
        self._derived = {}

    def engine(self, kind: type[Kind]) -> Kind:
        """An engine for this class alone, which all tasks share."""
        if kind not in self._engines:
            self._engines[kind] = kind([self])
        return cast(Kind, self._engines[kind])

    def derived(self, make: Callable[[Compiled], Made]) -> Made:
        """`make(self)`, which is kept. It is for the forms that only some engines know of."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return cast(Made, self._derived[make])

    def engine_for(self, task: Task) -> Engine[Any]:
        if task not in self._chosen:
            self._chosen[task] = plan([self], task)[0].engine
        return self._chosen[task]

    def offers(self, task: Task) -> bool:
        return choice(self, task) is not None

    @property
    def names_classes(self) -> bool:
        return len(parts_of(self.definition, self.file.by_name)) > 1

    @cached_property
    def pricing_parts(self) -> list[ClassDefinition]:
        """The parts and classes that it uses which have costs or a limit of their own."""
        used = parts_of(self.definition, self.file.by_name)[1:]
        return [each for each in used if each.is_priced]

    @cached_property
    def long_edit(self) -> str:
        """How a message names a long edit that it or a part of it allows, if there is one."""
        tables = self.setup.costs, *(each.costs for each in self.pricing_parts)
        return next((table.long_edit for table in tables if table and table.long_edit), "")

    def one_table(self, wanted: str) -> Costs:
        """Its costs, for something that cannot show other costs or limits in its parts."""
        if self.pricing_parts:
            raise InputError(
                f"the class {quote(self.name)} uses {quote(self.pricing_parts[0].name)}, which "
                f"has costs or a limit; {wanted} is made for one table of costs"
            )
        return self.setup.costs

    def parts_bear_on(self, task: Task) -> bool:
        """Whether the answer to a task depends on the costs and limits of its parts."""
        return self._is_edited_in(task) and bool(self.pricing_parts)

    def long_edits_bear_on(self, task: Task) -> bool:
        return (self._is_edited_in(task) or task is Task.CLOSEST) and bool(self.long_edit)

    def _is_edited_in(self, task: Task) -> bool:
        if task in (Task.SEARCH, Task.WINDOWED_SEARCH):  # A stochastic class is found by its odds.
            return self.weighting != "stochastic"
        return task in (Task.DISTANCE, Task.ALIGN)

    @property
    def has_fields(self) -> bool:
        return any(part.body.has_fields for part in parts_of(self.definition, self.file.by_name))

    @cached_property
    def skeleton(self) -> Grammar:
        """Its rules with those of the classes that it names, whatever else its body says."""
        linked = link(self.definition, self.file.by_name)
        return replace(linked, alphabet=self.alphabet) if self.alphabet.match_n else linked

    @property
    def grammar(self) -> Grammar:
        """The skeleton, if that is the whole class. So no user of it can overlook a guard.

        Nor can any overlook a `||`, since those are multiplied out.
        """
        self.require_grammar()
        return self.derived(_multiplied_out) if self.interleaves else self.skeleton

    @cached_property
    def interleaves(self) -> bool:
        return any(part.body.interleaves for part in parts_of(self.definition, self.file.by_name))

    @property
    def forking(self) -> Forking | None:
        """Its automaton with the branches kept apart, if it has a `||` and no self-embedding."""
        return self.derived(_forking) if self.interleaves else None

    def require_grammar(self) -> None:
        if self.body.beyond:
            raise lacking(self, "a grammar")

    def context_free(self, wanted: str) -> Grammar:
        """The grammar, for something that only types 2 and 3 have."""
        if self.type.number < 2:
            raise lacking(self, wanted)
        return self.grammar

    @cached_property
    def type(self) -> ChomskyType:
        return class_type(self.definition, self.file.by_name)

    @cached_property
    def weighting(self) -> Weighting:
        return class_weighting(self.definition, self.file.by_name)

    @cached_property
    def is_finite_state(self) -> bool:
        """Whether it has a finite automaton that is small enough to run."""
        thresholds = self.setup.thresholds
        if self.body.beyond or not thresholds.automata:
            return False
        if self.interleaves:
            most = thresholds.most_automaton_symbols
            return self.forking is not None and self.forking.size.arcs <= most
        if self.type.number != 2 or len(self.grammar.rules) > thresholds.most_automaton_rules:
            return self.type.number == 3
        try:
            with limits(expansion=min(limit("expansion"), thresholds.most_automaton_symbols)):
                self.automaton("plain")
        except (InputError, LimitError):
            return False
        return True

    def automaton(self, weighting: Weighting) -> Automaton:
        if weighting not in self._automata:
            self._require_weights(weighting)
            automaton = self.body.automaton(self, weighting)
            self._automata[weighting] = replace(automaton, alphabet=self.alphabet)
        return self._automata[weighting]

    def plain(self, weighting: Weighting) -> PlainGrammar:
        """The skeleton as productions over numbered symbols."""
        if weighting not in self._plain:
            self._require_weights(weighting)
            grammar = self.grammar if self.interleaves else self.skeleton
            self._plain[weighting] = PlainGrammar.of(grammar, weighting)
        return self._plain[weighting]

    def _require_weights(self, weighting: Weighting) -> None:
        if weighting == "stochastic" and self.interleaves:
            raise InputError(
                f"the class {quote(self.name)} has a `||`, which gives its orders no probabilities"
            )

    @cached_property
    def consistency(self) -> Consistency:
        if self.type.number < 2:
            raise lacking(self, "a total probability")
        return Consistency(*mass_and_length(self.plain("stochastic").binarized(1.0)))


def _multiplied_out(compiled: Compiled) -> Grammar:
    return multiplied_out(compiled.skeleton)


def _forking(compiled: Compiled) -> Forking | None:
    try:
        return Forking.of(compiled.skeleton)
    except InputError:
        return None
