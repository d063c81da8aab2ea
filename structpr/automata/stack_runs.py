"""The run of a pushdown automaton on one string, with the stack after each move."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from structpr.automata.stack_summaries import Stack
from structpr.automata.steps import Table
from structpr.automata.views import label_text, symbol_text
from structpr.core.alphabet import String, show
from structpr.core.limits import Budget

if TYPE_CHECKING:
    from structpr.automata.pushdown import Move, PushdownAutomaton

_SHOWN = 1 / 8  # the price of one symbol of a row, in the limit `search`


class Configuration(NamedTuple):
    state: str
    position: int  # how many symbols have been read
    stack: Stack  # from the top down
    move: Move | None  # that led here


@dataclass(frozen=True)
class StackRun:
    machine: PushdownAutomaton
    symbols: list[str]
    configurations: list[Configuration]
    accepted: bool

    @property
    def verdict(self) -> str:
        shown = f"{show(self.machine.alphabet.join(self.symbols)):.80}"
        if self.accepted:
            return f"{shown} is accepted"
        read = self.configurations[-1].position
        if read == len(self.symbols):
            return f"{shown} is rejected: no run that reads all of it accepts"
        return f"{shown} is rejected: no run reads symbol {read + 1}, {show(self.symbols[read])}"

    def table(self) -> Table:
        alphabet = self.machine.alphabet
        texts = list(map(symbol_text, self.symbols))
        gap = " " if alphabet.words else ""
        rows = []
        for step, (state, position, stack, move) in enumerate(self.configurations):
            action = ""
            if move:
                read = label_text(move.read, alphabet)
                action = f"{read}, {_text(move.pop)} → {_text(move.push)}"
            rows.append([str(step), state, gap.join(texts[position:]) or "ε", _text(stack), action])
        caption = "the input left and the stack, top first, after each move: read, pop → push"
        return Table(["step", "state", "input", "stack", "move"], rows, caption, [self.verdict])


def _text(stack: Stack) -> str:
    return " ".join(stack) or "ε"


def stack_run(machine: PushdownAutomaton, string: String) -> StackRun:
    """An accepting run, or else one that reads as much as any."""
    symbols = machine.alphabet.split(string)
    moves = machine.run(string)
    accepted = moves is not None
    if moves is None:
        # With every state final, the machine accepts just what it can read.
        reader = replace(machine, finals=frozenset(machine.states), by_empty_stack=False, inner=())
        lengths = range(1, len(symbols) + 1)
        most = bisect_left(lengths, True, key=lambda length: not reader.accepts(symbols[:length]))
        moves = reader.run(symbols[:most]) or []
        while moves and moves[-1].read is None:
            moves.pop()
    budget = Budget("search", "the steps of the run")
    configurations = [Configuration(machine.start, 0, (machine.bottom,), None)]
    for move in moves:
        _, position, stack, _ = configurations[-1]
        if move.read is not None:
            position += 1
        stack = move.push + stack[len(move.pop) :]
        budget.spend((len(stack) + len(symbols) - position) * _SHOWN)
        configurations.append(Configuration(move.target, position, stack, move))
    return StackRun(machine, symbols, configurations, accepted)
