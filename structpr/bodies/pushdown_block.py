"""Classes that are given as a pushdown automaton."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from structpr.automata.pushdown import Move, PushdownAutomaton
from structpr.automata.stack_summaries import Stack
from structpr.bodies.grammar_body import GrammarBody, no_strings
from structpr.bodies.machine_body import MachineBody, bare_names, machine_lint
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition
from structpr.core.alphabet import Alphabet
from structpr.core.diagnostics import Diagnostic, warning
from structpr.core.symbols import quote
from structpr.engines.compiled import Compiled
from structpr.grammar.analysis import productive
from structpr.grammar.chomsky import ChomskyType, chomsky_type
from structpr.grammar.expressions import Terminal, concatenate
from structpr.grammar.notation import expression_text
from structpr.grammar.rules import Grammar, claim_name, is_free_name

USUAL_BOTTOM = "Z"


@dataclass(frozen=True)
class PushdownBlock(MachineBody[PushdownAutomaton], GrammarBody):
    """The engines run the grammar of its strings."""

    names_its_parts = True
    usual_form = "pda"

    @cached_property
    def grammar(self) -> Grammar:
        return self.machine.to_grammar()

    def as_rules(self, definition: ClassDefinition) -> Grammar:
        return self.grammar

    @cached_property
    def chomsky_type(self) -> ChomskyType:
        return ChomskyType(chomsky_type(self.grammar).number, None, "it uses its stack")

    def title(self, compiled: Compiled) -> str:
        return f"pushdown automaton, {compiled.type}"

    def details(self, compiled: Compiled) -> Iterator[str]:
        yield f"accepts by {'an empty stack' if self.machine.by_empty_stack else 'a final state'}"
        yield from super().details(compiled)

    def has_symbol(self, symbol: str) -> bool:
        return any(move.read is not None and symbol in move.read for move in self.machine.moves)

    def under(self, alphabet: Alphabet) -> Body:
        spelt = alphabet.terminal
        moves = (move._replace(read=move.read and spelt(move.read)) for move in self.machine.moves)
        return PushdownBlock(replace(self.machine, moves=tuple(moves), alphabet=alphabet))

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        machine = self.machine
        span = compiled.definition.span
        yield from machine_lint(machine, span)
        pushed = {machine.bottom}.union(*(move.push for move in machine.moves))
        for symbol in dict.fromkeys(each for move in machine.moves for each in move.pop):
            if symbol not in pushed:
                mend = "put blanks between the symbols of a stack, as in `A Z`"
                yield warning("unused", f"`{symbol}` is popped but never pushed", span, mend)
        popped = {machine.bottom}.union(*(move.pop for move in machine.moves))
        for symbol in sorted(pushed - popped):
            if len(symbol) > 1 and popped.issuperset(symbol):
                mend = f"write `{' '.join(symbol)}` if those are several symbols"
                yield warning("unused", f"`{symbol}` is pushed but never popped", span, mend)
        if self.grammar.start not in productive(self.grammar):
            yield no_strings(compiled)

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        machine = self.machine
        names = bare_names(machine.states)
        inside = []
        if machine.by_empty_stack and machine.finals:
            return PushdownBlock(replace(machine, finals=frozenset())).lines(
                head, settings, classes
            )
        if not machine.by_empty_stack and not machine.finals:  # which would mean the empty stack
            inside.append(f"final {claim_name('accept', set(names.values()))}")
        if machine.bottom != USUAL_BOTTOM:
            inside.append(f"bottom {_stack_text((machine.bottom,))}")
        for chain in _whole_moves(machine):
            reads = (Terminal(move.read) for move in chain if move.read is not None)
            read = expression_text(concatenate(reads), machine.alphabet)
            action = f"{_stack_text(chain[0].pop)} -> {_stack_text(chain[0].push)}"
            inside.append(
                f"{names[chain[0].source]} -> {names[chain[-1].target]}: {read}, {action}"
            )
        return self._machine_lines(f"{head} = pushdown", inside, names, settings)


def _stack_text(stack: Stack) -> str:
    return " ".join(x if is_free_name(x, Alphabet()) else quote(x) for x in stack) or "ε"


def _whole_moves(machine: PushdownAutomaton) -> Iterator[list[Move]]:
    """The moves, with those together that spell out one label."""
    inner = set(machine.inner)
    leaving: dict[str, list[Move]] = {}
    for move in machine.moves:
        leaving.setdefault(move.source, []).append(move)
    # A foreign file may call any state an inner one.
    onward = {
        state: moves[0]
        for state, moves in leaving.items()
        if state in inner and state != machine.start and len(moves) == 1 and _only_reads(moves[0])
    }
    for move in machine.moves:
        if move.source not in onward:
            chain = [move]
            while chain[-1].target in onward and len(chain) <= len(onward):
                chain.append(onward[chain[-1].target])
            yield chain


def _only_reads(move: Move) -> bool:
    return move.read is not None and move.read.size == 1 and not move.pop and not move.push
