"""Mealy machines: finite automata whose moves give an output."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from structpr.automata.machine_runs import SHOWN, MachineRun, Step
from structpr.automata.move_machines import MoveMachine, one_label, reading_verdict
from structpr.automata.views import symbol_text
from structpr.core.alphabet import Alphabet, String
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet

_KEY = "read / output"


class OutputMove(NamedTuple):
    source: str
    reads: tuple[SymbolSet, ...]  # one symbol or more, in a row
    output: str
    target: str


class Path(NamedTuple):
    moves: list[int]
    read: int  # how many symbols they read
    accepted: bool


@dataclass(frozen=True)
class MealyMachine(MoveMachine):
    """It accepts a string if it can read all of it, and is then in a final state if it has any.

    Where it has a choice, the run is the accepting one that takes the earliest moves.
    """

    moves: tuple[OutputMove, ...]
    start: str
    finals: frozenset[str] = frozenset()
    alphabet: Alphabet = field(default_factory=Alphabet)

    form = "mealy"

    @property
    def noun(self) -> str:
        return "Mealy machine"

    @property
    def caption(self) -> str:
        return _KEY

    def may_end(self, state: str) -> bool:
        return not self.finals or state in self.finals

    @property
    def choice(self) -> tuple[int, int] | None:
        def clash(first: int, second: int) -> bool:
            pairs = zip(self.moves[first].reads, self.moves[second].reads, strict=False)
            return all(one & other for one, other in pairs)

        return self._first_pair(clash)

    def path(self, string: String) -> Path:
        """Depth first, with each pair of a position and a state visited once."""
        symbols = list(map(self.alphabet.canonical, self.alphabet.split(string)))
        matching = self.alphabet.matching
        came: dict[tuple[int, str], int] = {}
        pending = [(0, self.start, -1)]
        end = 0, self.start
        accepted = False
        while pending and not accepted:
            position, state, number = pending.pop()
            if (position, state) in came:
                continue
            came[position, state] = number
            accepted = position == len(symbols) and self.may_end(state)
            if accepted or position > end[0]:
                end = position, state
            for number in reversed(self.leaving[state]):
                move = self.moves[number]
                ahead = symbols[position : position + len(move.reads)]
                fits = (x in matching(read) for x, read in zip(ahead, move.reads, strict=True))
                if len(ahead) == len(move.reads) and all(fits):
                    pending.append((position + len(ahead), move.target, number))
        moves = []
        place = end
        while came[place] >= 0:
            moves.append(came[place])
            move = self.moves[came[place]]
            place = place[0] - len(move.reads), move.source
        return Path(moves[::-1], end[0], accepted)

    def _output(self, path: Path) -> str | None:
        outputs = filter(None, (self.moves[number].output for number in path.moves))
        return (" " if self.alphabet.words else "").join(outputs) if path.accepted else None

    def translate(self, string: String) -> str | None:
        """The outputs of the moves in a row, or None if the string is rejected."""
        return self._output(self.path(string))

    def label(self, number: int) -> str:
        move = self.moves[number]
        read = "".join(one_label(each, self.alphabet) for each in move.reads)
        return f"{read} / {symbol_text(move.output) if move.output else 'ε'}"

    def trace(self, string: String) -> MachineRun:
        symbols = self.alphabet.split(string)
        path = self.path(string)
        budget = Budget("search", "the steps of the run")
        position = 0
        steps = [Step(self.start, "", position, output="")]
        for number in path.moves:
            move = self.moves[number]
            position += len(move.reads)
            budget.spend((len(symbols) - position) * SHOWN)
            steps.append(Step(move.target, self.label(number), position, output=move.output))
        return MachineRun(
            tuple(symbols),
            tuple(steps),
            "accepted" if path.accepted else "rejected",
            reading_verdict(symbols, path.read, path.accepted, self.alphabet),
            _KEY,
            self.alphabet,
            tuple(path.moves),
            self._output(path),
        )
