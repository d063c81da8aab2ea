"""The run of a machine on one string, as a plain value."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from structpr.automata.steps import Table
from structpr.automata.views import symbol_text
from structpr.core.alphabet import Alphabet

# A run is `unknown` if it was given up at a limit.
Status: TypeAlias = Literal["accepted", "rejected", "unknown"]
# The price of one symbol of a step, in the limit `search`.
SHOWN = 1 / 8


class Tape(NamedTuple):
    """The stretch of a tape that holds the head and all that is not blank."""

    cells: tuple[str, ...]
    head: int  # an index into `cells`
    first: int = 0  # the place of `cells[0]`, counted from where the input began

    def __str__(self) -> str:
        texts = list(map(symbol_text, self.cells))
        texts[self.head] = f"[{texts[self.head]}]"
        return " ".join(texts)


class Step(NamedTuple):
    """A configuration, and the move that led to it. What a machine lacks is None or empty."""

    state: str
    move: str = ""  # as its arc is labelled; empty at the start
    position: int | None = None  # how many symbols have been read, if the input is on no tape
    stack: tuple[str, ...] | None = None  # from the top down
    pushed: int = 0  # how many symbols of the stack the move put there
    tapes: tuple[Tape, ...] = ()
    output: str | None = None  # of the move in a Mealy machine, or of the state in a Moore machine


@dataclass(frozen=True)
class MachineRun:
    """An accepting run if there is one, and otherwise one that gets as far as any."""

    symbols: tuple[str, ...]  # of the input
    steps: tuple[Step, ...]  # the start, and then one for each move
    status: Status
    verdict: str  # the status as a sentence, with its cause
    key: str  # how to read a move, as in "read, pop → push"
    alphabet: Alphabet
    moves: tuple[int, ...] = ()  # the place of each move among those of the machine
    output: str | None = None  # of the whole of an accepting run, if the machine has outputs

    def table(self, most: int | None = None) -> Table:
        """A row for each step. Of more than `most` steps, those in the middle are left out."""
        first = self.steps[0]
        header = ["step", *self._cells(first)]
        numbers = list(range(len(self.steps)))
        gap = 0
        if most is not None and len(numbers) > most:
            gap = (most + 1) // 2
            del numbers[gap : len(numbers) - most // 2]
        rows = [[str(number), *self._cells(self.steps[number]).values()] for number in numbers]
        if gap:
            rows.insert(gap, ["…"] * len(header))
        if first.tapes:
            shown = "each tape, with the head in brackets,"
        elif first.stack is None:
            shown = "the input left"
        else:
            shown = "the input left and the stack, top first,"
        return Table(header, rows, f"{shown} after each move: {self.key}", [self.verdict])

    def _cells(self, step: Step) -> dict[str, str]:
        """The cells of a row, by their columns."""
        cells = {"state": step.state}
        if step.position is not None:
            left = map(symbol_text, self.symbols[step.position :])
            cells["input"] = (" " if self.alphabet.words else "").join(left) or "ε"
        if step.stack is not None:
            cells["stack"] = " ".join(step.stack) or "ε"
        for number, tape in enumerate(step.tapes, 1):
            cells[f"tape {number}" if len(step.tapes) > 1 else "tape"] = str(tape)
        cells["move"] = step.move
        if step.output is not None:
            cells["output"] = step.output and symbol_text(step.output)
        return cells
