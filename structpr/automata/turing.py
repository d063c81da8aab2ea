"""Turing machines with any number of tapes, and linear bounded automata."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, combinations, product
from typing import NamedTuple

from structpr.automata.machine_runs import MachineRun
from structpr.automata.move_machines import MoveMachine, one_label
from structpr.automata.views import symbol_text
from structpr.core.alphabet import Alphabet, String, fold_case
from structpr.core.symbols import SymbolSet
from structpr.grammar.rules import claim_name

BLANK = "□"
LEFT_END = "⊢"
RIGHT_END = "⊣"
SHIFTS = {"L": -1, "S": 0, "R": 1}
SHIFT_NAMES = {shift: name for name, shift in SHIFTS.items()}
_RESERVED = SymbolSet.listing([BLANK, LEFT_END, RIGHT_END])
# Beyond this many symbols, a set is taken for "all but a few".
MOST_LISTED = 1000


class Action(NamedTuple):
    """What a move does on one tape."""

    read: SymbolSet
    write: str | None  # None leaves the cell as it is
    shift: int


class TapeMove(NamedTuple):
    source: str
    actions: tuple[Action, ...]  # one for each tape
    target: str


def barred_marks(action: Action) -> SymbolSet:
    """The end marks that an action would pass or write over."""
    outward = {LEFT_END: -1, RIGHT_END: 1}
    return SymbolSet.listing(
        mark
        for mark, shift in outward.items()
        if action.shift == shift or action.write not in (None, mark)
    )


def tape_alphabet(alphabet: Alphabet) -> Alphabet:
    """A tape may hold any symbol, whatever the alphabet of the input is."""
    return Alphabet(words=alphabet.words, ignore_case=alphabet.ignore_case)


@dataclass(frozen=True)
class TuringMachine(MoveMachine):
    """It accepts a string if some run reaches a final state.

    The string is on the first tape, under whose head it begins. The tapes are endless both ways,
    unless the machine is `bounded`: then its one tape is the string between two end marks.
    """

    moves: tuple[TapeMove, ...]
    start: str
    finals: frozenset[str]
    alphabet: Alphabet = field(default_factory=Alphabet)
    bounded: bool = False
    inputs: SymbolSet | None = None  # the symbols that a string may hold, if it names them itself

    form = "turing"

    @property
    def n_tapes(self) -> int:
        return len(self.moves[0].actions) if self.moves else 1

    @property
    def noun(self) -> str:
        return "linear bounded automaton" if self.bounded else "Turing machine"

    @property
    def key(self) -> str:
        one = "read → write, direction"
        return one if self.n_tapes == 1 else f"{one}, for each tape"

    @property
    def caption(self) -> str:
        if self.bounded:
            return f"{self.key}; the input lies between {LEFT_END} and {RIGHT_END}"
        return f"{self.key}; {BLANK} is the blank"

    @cached_property
    def choice(self) -> tuple[int, int] | None:
        """A run ends at a final state, so the moves out of one do not count."""
        reads = [tuple(action.read for action in move.actions) for move in self.moves]
        for state, numbers in self.leaving.items():
            # Moves that read one symbol on each tape can clash only if they read the same.
            exact: dict[tuple[SymbolSet, ...], int] = {}
            wide = []
            for number in numbers if state not in self.finals else ():
                if any(read.size != 1 for read in reads[number]):
                    wide.append(number)
                elif exact.setdefault(reads[number], number) != number:
                    return exact[reads[number]], number
            for first, second in chain(combinations(wide, 2), product(wide, exact.values())):
                if all(a & b for a, b in zip(reads[first], reads[second], strict=True)):
                    return first, second
        return None

    @property
    def declared_inputs(self) -> SymbolSet | None:
        """The symbols that a string may hold, if the machine or its file says which."""
        return self.alphabet.symbols if self.inputs is None else self.inputs

    def admits(self, symbol: str) -> bool:
        """Whether a string that holds a symbol is run at all."""
        if self.declared_inputs is not None:
            return self.alphabet.canonical(symbol) in self.input_symbols
        return not (self.bounded and symbol in (LEFT_END, RIGHT_END))

    def cell(self, symbol: str) -> str:
        """A symbol of the input as the moves spell it."""
        return fold_case(self.alphabet.canonical(symbol)) if self.alphabet.ignore_case else symbol

    @cached_property
    def input_symbols(self) -> SymbolSet:
        """Those that are declared, or else those that its moves name, without its own markers.

        A marker is a capital, a sign, `x`, `y` or `z` that some move writes on the first tape.
        """
        if self.declared_inputs is not None:
            return self.declared_inputs - _RESERVED
        universe = tape_alphabet(self.alphabet).universe
        actions = [move.actions[0] for move in self.moves]
        named = (x.read if x.read.size <= MOST_LISTED else universe - x.read for x in actions)
        read = SymbolSet.union(each for each in named if each.size <= MOST_LISTED) - _RESERVED
        written = {x.write for x in actions if x.write and x.read != SymbolSet.of(x.write)}
        markers = (x for x in written if x.isupper() or not x.isalnum() or x in ("x", "y", "z"))
        return (read - SymbolSet.listing(markers)) or read

    def label(self, number: int) -> str:
        return " | ".join(map(self._action_text, self.moves[number].actions))

    def shown_read(self, action: Action) -> SymbolSet:
        """What an action reads, with the end marks that go without saying put back."""
        if self.bounded and action.read.size > MOST_LISTED:
            return action.read | barred_marks(action)
        return action.read

    def _action_text(self, action: Action) -> str:
        text = one_label(self.shown_read(action), tape_alphabet(self.alphabet))
        if action.write is not None:
            text += f" → {symbol_text(action.write)}"
        return f"{text}, {SHIFT_NAMES[action.shift]}"

    def trace(self, string: String) -> MachineRun:
        from structpr.automata.tape_runs import tape_run

        return tape_run(self, string)

    def unbounded(self) -> TuringMachine:
        """A Turing machine that writes the end marks of this bounded one, and then does as it."""
        taken = set(self.states)
        begin, mark, seek, rewind = (
            claim_name(name, taken) for name in ("begin", "mark", "seek", "rewind")
        )
        anything = tape_alphabet(self.alphabet).universe
        blank = SymbolSet.of(BLANK)
        left_end = SymbolSet.of(LEFT_END)
        prelude = (
            TapeMove(begin, (Action(anything, None, -1),), mark),
            TapeMove(mark, (Action(blank, LEFT_END, 1),), seek),
            TapeMove(seek, (Action(anything - blank, None, 1),), seek),
            TapeMove(seek, (Action(blank, RIGHT_END, -1),), rewind),
            TapeMove(rewind, (Action(anything - left_end, None, -1),), rewind),
            TapeMove(rewind, (Action(left_end, None, 1),), self.start),
        )
        return replace(self, moves=prelude + self.moves, start=begin, bounded=False)
