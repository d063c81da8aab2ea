"""The run of a pushdown automaton on one string, with the stack after each move."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import replace
from typing import TYPE_CHECKING

from structpr.automata.machine_runs import SHOWN, MachineRun, Step
from structpr.automata.move_machines import reading_verdict
from structpr.automata.stack_summaries import Stack
from structpr.automata.views import label_text
from structpr.core.alphabet import String
from structpr.core.limits import Budget

if TYPE_CHECKING:
    from structpr.automata.pushdown import Move, PushdownAutomaton

KEY = "read, pop → push"


def _text(stack: Stack) -> str:
    return " ".join(stack) or "ε"


def _furthest(machine: PushdownAutomaton, symbols: list[str]) -> list[Move]:
    """The moves of a run that reads as much as any."""
    # With every state final, the machine accepts just what it can read.
    reader = replace(machine, finals=frozenset(machine.states), by_empty_stack=False, inner=())
    lengths = range(1, len(symbols) + 1)
    most = bisect_left(lengths, True, key=lambda length: not reader.accepts(symbols[:length]))
    moves = reader.run(symbols[:most]) or []
    while moves and moves[-1].read is None:
        moves.pop()
    return moves


def stack_run(machine: PushdownAutomaton, string: String) -> MachineRun:
    alphabet = machine.alphabet
    symbols = alphabet.split(string)
    moves = machine.run(string)
    accepted = moves is not None
    if moves is None:
        moves = _furthest(machine, symbols)
    budget = Budget("search", "the steps of the run")
    position = 0
    stack: Stack = (machine.bottom,)
    steps = [Step(machine.start, "", position, stack)]
    for move in moves:
        if move.read is not None:
            position += 1
        stack = move.push + stack[len(move.pop) :]
        budget.spend((len(stack) + len(symbols) - position) * SHOWN)
        label = f"{label_text(move.read, alphabet)}, {_text(move.pop)} → {_text(move.push)}"
        steps.append(Step(move.target, label, position, stack, len(move.push)))
    numbers = {move: number for number, move in enumerate(machine.moves)}
    return MachineRun(
        tuple(symbols),
        tuple(steps),
        "accepted" if accepted else "rejected",
        reading_verdict(symbols, position, accepted, alphabet),
        KEY,
        alphabet,
        tuple(numbers[move] for move in moves),
    )
