"""Classes that are given as a Mealy machine."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from structpr.automata.finite import Automaton
from structpr.automata.mealy import MealyMachine
from structpr.bodies.automaton_block import Arc, AutomatonBlock
from structpr.bodies.grammar_body import GrammarBody, no_strings
from structpr.bodies.machine_body import MachineBody, bare_names, machine_lint
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition
from structpr.core.alphabet import Alphabet, String
from structpr.core.diagnostics import Diagnostic
from structpr.core.symbols import quote
from structpr.engines.compiled import Compiled
from structpr.grammar.expressions import Terminal, concatenate
from structpr.grammar.notation import expression_text
from structpr.grammar.rules import Grammar, Weighting


@dataclass(frozen=True)
class MealyBlock(MachineBody[MealyMachine], GrammarBody):
    """Its strings are those that the machine accepts, whatever it outputs."""

    names_its_parts = True

    @cached_property
    def acceptor(self) -> AutomatonBlock:
        """The same machine without its outputs."""
        machine = self.machine
        names = bare_names(machine.states)
        arcs = [Arc(names[x.source], names[x.target], x.reads) for x in machine.moves]
        arcs += (Arc(names[state]) for state in machine.states if machine.may_end(state))
        return AutomatonBlock(tuple(arcs), names[machine.start], machine.alphabet)

    def as_rules(self, definition: ClassDefinition) -> Grammar:
        return self.acceptor.as_rules(definition)

    def automaton(self, compiled: Compiled, weighting: Weighting) -> Automaton:
        return self.acceptor.automaton(compiled, weighting)

    def is_productive(self, compiled: Compiled) -> bool:
        return self.acceptor.is_productive(compiled)

    def has_symbol(self, symbol: str) -> bool:
        return self.acceptor.has_symbol(symbol)

    def translate(self, compiled: Compiled, string: String) -> str | None:
        return self.machine.translate(string)

    def title(self, compiled: Compiled) -> str:
        return f"Mealy machine, {compiled.type}"

    def under(self, alphabet: Alphabet) -> Body:
        spelt = alphabet.terminal
        moves = (x._replace(reads=tuple(map(spelt, x.reads))) for x in self.machine.moves)
        return MealyBlock(replace(self.machine, moves=tuple(moves), alphabet=alphabet))

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        yield from machine_lint(self.machine, compiled.definition.span)
        if not compiled.automaton("plain").n_states:
            yield no_strings(compiled)

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        machine = self.machine
        names = bare_names(machine.states)
        inside = []
        for source, reads, output, target in machine.moves:
            read = expression_text(concatenate(map(Terminal, reads)), machine.alphabet)
            said = quote(output) if output else "ε"
            inside.append(f"{names[source]} -> {names[target]}: {read} / {said}")
        return self._machine_lines(f"{head} = mealy", inside, names, settings)
