"""The runs of a Turing machine on one string, found breadth first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from structpr.automata.machine_runs import SHOWN, MachineRun, Status, Step, Tape
from structpr.automata.turing import BLANK, LEFT_END, RIGHT_END, Action, TuringMachine
from structpr.automata.views import symbol_text
from structpr.core.alphabet import String, show
from structpr.core.errors import LimitError
from structpr.core.limits import Budget

Configuration: TypeAlias = tuple[str, tuple[Tape, ...]]
# Prices in steps of the limit `search`: of copying one cell, and of trying one move.
_CELL = 1 / 60
_TRY = 1 / 16


class Outcome(NamedTuple):
    status: Status
    moves: list[int]  # to a final state, or else as many as any run makes
    saw_end: bool = False  # whether some run has looked beyond the input


def _first_tapes(machine: TuringMachine, symbols: Sequence[str]) -> tuple[Tape, ...]:
    cells = tuple(map(machine.cell, symbols))
    if machine.bounded:
        return (Tape((LEFT_END, *cells, RIGHT_END), 1, -1),)
    blank = Tape((BLANK,), 0)
    return Tape(cells or blank.cells, 0), *[blank] * (machine.n_tapes - 1)


def _after(tape: Tape, action: Action) -> Tape:
    cells, head, first = tape
    if action.write is not None:
        cells = (*cells[:head], action.write, *cells[head + 1 :])
    head += action.shift
    if head < 0:
        cells = (BLANK, *cells)
        head = 0
        first -= 1
    elif head == len(cells):
        cells = (*cells, BLANK)
    begin = 0
    end = len(cells)
    while begin < head and cells[begin] == BLANK:
        begin += 1
    while end > head + 1 and cells[end - 1] == BLANK:
        end -= 1
    return Tape(cells[begin:end], head - begin, first + begin)


def _applicable(machine: TuringMachine, state: str, scanned: Sequence[str]) -> list[int]:
    def applies(number: int) -> bool:
        pairs = zip(scanned, machine.moves[number].actions, strict=True)
        return all(symbol in action.read for symbol, action in pairs)

    return list(filter(applies, machine.leaving[state]))


def search_tapes(machine: TuringMachine, symbols: Sequence[str], budget: Budget) -> Outcome:
    """No configuration is visited twice, so a run that repeats itself ends as rejected."""
    if not all(map(machine.admits, symbols)):
        return Outcome("rejected", [])
    latest: Configuration = machine.start, _first_tapes(machine, symbols)
    parents: dict[Configuration, tuple[Configuration, int] | None] = {latest: None}
    queue = [latest]
    applicable: dict[tuple[str, tuple[str, ...]], list[int]] = {}
    status: Status = "rejected"
    saw_end = False
    try:
        for latest in queue:  # The list grows while it is read.
            state, tapes = latest
            if state in machine.finals:
                status = "accepted"
                break
            saw_end |= tapes[0].first + tapes[0].head >= len(symbols)
            sight = state, tuple(tape.cells[tape.head] for tape in tapes)
            if sight not in applicable:
                budget.spend(len(machine.leaving[state]) * _TRY)
                applicable[sight] = _applicable(machine, *sight)
            for number in applicable[sight]:
                move = machine.moves[number]
                budget.spend(sum(1 + len(tape.cells) * _CELL for tape in tapes))
                reached = move.target, tuple(map(_after, tapes, move.actions))
                if reached not in parents:
                    parents[reached] = latest, number
                    queue.append(reached)
    except LimitError:
        status = "unknown"
    moves = []
    while (parent := parents[latest]) is not None:
        latest, number = parent
        moves.append(number)
    return Outcome(status, moves[::-1], saw_end)


def tape_run(machine: TuringMachine, string: String) -> MachineRun:
    """A shortest accepting run, or else one of the longest."""
    symbols = machine.alphabet.split(string)
    status, moves, _ = search_tapes(machine, symbols, Budget("search", "the run"))
    labels = {number: machine.label(number) for number in set(moves)}
    steps = [Step(machine.start, tapes=_first_tapes(machine, symbols))]
    room = Budget("search", "the run").left
    for number in moves:
        move = machine.moves[number]
        tapes = tuple(map(_after, steps[-1].tapes, move.actions))
        room -= sum(len(tape.cells) for tape in tapes) * SHOWN
        if room < 0 and status == "unknown":
            break
        steps.append(Step(move.target, labels[number], tapes=tapes))
    verdict = f"{show(machine.alphabet.join(symbols)):.80} {_end(machine, symbols, status, steps)}"
    used = tuple(moves[: len(steps) - 1])
    return MachineRun(
        tuple(symbols), tuple(steps), status, verdict, machine.key, machine.alphabet, used
    )


def _end(machine: TuringMachine, symbols: list[str], status: Status, steps: list[Step]) -> str:
    if status == "accepted":
        return "is accepted"
    if status == "unknown":
        return f"is followed for {len(steps) - 1:,} steps; `--limit search=N` goes on"
    if strangers := [symbol for symbol in symbols if not machine.admits(symbol)]:
        return f"is rejected: {show(strangers[0])} is no symbol of the input"
    if machine.choice is not None:
        return "is rejected: no run reaches a final state"
    last = steps[-1]
    scanned = [tape.cells[tape.head] for tape in last.tapes]
    if _applicable(machine, last.state, scanned):
        return "is rejected: from here the machine repeats itself for ever"
    return f"is rejected: {last.state} has no move on {' | '.join(map(symbol_text, scanned))}"
