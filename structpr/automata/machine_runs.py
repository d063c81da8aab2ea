"""The run of a machine on one string, as a plain value."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from structpr.automata.steps import Table
from structpr.automata.views import symbol_text
from structpr.core.alphabet import Alphabet

# A run is `unknown` if it was given up at a limit.
Status: TypeAlias = Literal["accepted", "rejected", "unknown"]
# The price of one symbol of a step, in the limit `search`.
SHOWN = 1 / 8
_REACH = 30  # symbols of the input, the stack or either side of a tape, in a shortened table


class Tape(NamedTuple):
    """The stretch of a tape that holds the head and all that is not blank."""

    cells: tuple[str, ...]
    head: int  # an index into `cells`
    first: int = 0  # the place of `cells[0]`, counted from where the input began

    def __str__(self) -> str:
        return self.text(len(self.cells))

    def text(self, reach: int) -> str:
        """With the head in brackets, and at most `reach` cells on either side of it."""
        before = _shown(self.cells[: self.head][::-1], reach)[::-1]
        after = _shown(self.cells[self.head + 1 :], reach)
        return " ".join([*before, f"[{symbol_text(self.cells[self.head])}]", *after])


def _shown(
    symbols: tuple[str, ...], reach: int, spell: Callable[[str], str] = symbol_text
) -> list[str]:
    """The first few symbols, and a sign for any others."""
    texts = list(map(spell, symbols[:reach]))
    return [*texts, "…"] if len(symbols) > reach else texts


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
        """A row a step. With `most`, far symbols and the middle of a longer run are left out."""
        reach = sys.maxsize if most is None else _REACH
        first = self.steps[0]
        header = ["step", *self._cells(first, 0)]
        numbers = list(range(len(self.steps)))
        gap = 0
        if most is not None and len(numbers) > most:
            gap = (most + 1) // 2
            del numbers[gap : len(numbers) - most // 2]
        rows = [
            [str(number), *self._cells(self.steps[number], reach).values()] for number in numbers
        ]
        if gap:
            rows.insert(gap, ["…"] * len(header))
        if first.tapes:
            shown = "each tape, with the head in brackets,"
        elif first.stack is None:
            shown = "the input left"
        else:
            shown = "the input left and the stack, top first,"
        return Table(header, rows, f"{shown} after each move: {self.key}", [self.verdict])

    def _cells(self, step: Step, reach: int) -> dict[str, str]:
        """The cells of a row, by their columns."""
        cells = {"state": step.state}
        if step.position is not None:
            left = _shown(self.symbols[step.position :], reach)
            cells["input"] = (" " if self.alphabet.words else "").join(left) or "ε"
        if step.stack is not None:
            cells["stack"] = " ".join(_shown(step.stack, reach, str)) or "ε"
        for number, tape in enumerate(step.tapes, 1):
            cells[f"tape {number}" if len(step.tapes) > 1 else "tape"] = tape.text(reach)
        cells["move"] = step.move
        if step.output is not None:
            cells["output"] = step.output and symbol_text(step.output)
        return cells
