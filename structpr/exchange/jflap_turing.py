"""Turing machines in JFLAP's files.

An empty field is the blank. `~` reads any symbol, or writes none. With one tape, `!a` reads any
symbol but `a` for which the state has no other transition. A building block is a machine in the
place of a state: once it halts, the transitions out of that state are tried.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple
from xml.etree.ElementTree import Element

from structpr.automata.turing import (
    BLANK,
    MOST_LISTED,
    SHIFT_NAMES,
    SHIFTS,
    Action,
    TapeMove,
    TuringMachine,
    tape_alphabet,
)
from structpr.automata.views import label_text
from structpr.core.alphabet import Alphabet, nfc
from structpr.core.errors import InputError
from structpr.core.limits import Budget, check_limit
from structpr.core.symbols import CHARACTERS, SymbolSet, quote
from structpr.exchange.jflap_states import States, fault, text_of
from structpr.exchange.machines import Positions

_MOST_TAPES = 5
_ANY = "~"
_NOT = "!"


class _Level(NamedTuple):
    """A machine or one of its building blocks, with the blocks inside it written out."""

    states: States
    entry: str
    leaves: list[str]  # the states in which it can halt


def _state_elements(machine: Element) -> list[Element]:
    """JFLAP 7.0 saves every state as a block, with an empty machine in it."""
    return [each for each in machine if each.tag in ("state", "block")]


class _Reader:
    def __init__(self, root: Element) -> None:
        self.root = root
        tapes = text_of(root, "tapes").strip() or "1"
        if tapes not in map(str, range(1, _MOST_TAPES + 1)):
            raise InputError(f"JFLAP has from 1 to {_MOST_TAPES} tapes, not {quote(tapes):.30}")
        self.n_tapes = int(tapes)
        self.taken: set[str] = set()
        self.moves: list[TapeMove] = []
        self.handled: dict[str, SymbolSet] = {}  # what each state has a move on
        self.budget = Budget("expansion", "with its building blocks written out, the machine")

    def level(self, machine: Element, prefix: str, depth: int) -> _Level:
        check_limit("nesting", depth, "a building block within others")
        states = States(_state_elements(machine), self.taken, prefix)
        entries = {}
        leaves = {}
        children = {each.tag: each for each in (*self.root, *machine)}
        for name, element in states.elements.items():
            self.budget.spend(len(name) + len(children) / len(states.elements))
            inner = children.get(text_of(element, "tag").strip())
            # A run is accepted as soon as it comes to a final block.
            if inner is None or not _state_elements(inner) or (name in states.finals and not depth):
                entries[name] = name
                leaves[name] = [name]
            elif self.n_tapes > 1:
                raise fault(element, "building blocks are read in machines of one tape only")
            else:
                _, entries[name], leaves[name] = self.level(inner, f"{name}_", depth + 1)
        leaving: dict[str, list[Element]] = {}
        for transition in machine.findall("transition"):
            leaving.setdefault(states.ends(transition)[0], []).append(transition)
        for name, transitions in leaving.items():
            targets = [entries[states.ends(each)[1]] for each in transitions]
            self._add_moves(leaves[name], transitions, targets)
        return _Level(states, entries[states.start], [x for own in leaves.values() for x in own])

    def _add_moves(self, sources: list[str], transitions: list[Element], ends: list[str]) -> None:
        actions = [tuple(self._actions(each)) for each in transitions]
        reads = [own[0].read for own in actions]
        is_last_resort = [self.n_tapes == 1 and 1 < x.size < CHARACTERS.size for x in reads]
        named = SymbolSet.union(
            x for x, last in zip(reads, is_last_resort, strict=True) if not last
        )
        for source in sources:
            handled = self.handled.get(source, SymbolSet())
            for (first, *rest), last, target in zip(actions, is_last_resort, ends, strict=True):
                self.budget.spend(_MOST_TAPES)
                if read := first.read - handled - (named if last else SymbolSet()):
                    self.moves.append(TapeMove(source, (first._replace(read=read), *rest), target))
            self.handled[source] = SymbolSet.union([handled, *reads])

    def _fields(self, transition: Element, tag: str, default: str) -> list[str]:
        texts = [default] * self.n_tapes
        for element in transition.findall(tag):
            tape = element.get("tape") or "1"
            if tape not in map(str, range(1, self.n_tapes + 1)):
                raise fault(element, f"the machine has no tape {quote(tape):.30}")
            texts[int(tape) - 1] = nfc(element.text or "")
        return texts

    def _actions(self, transition: Element) -> Iterator[Action]:
        only_reads = transition.get("block") == "true"
        fields = (
            self._fields(transition, "read", ""),
            self._fields(transition, "write", _ANY if only_reads else ""),
            self._fields(transition, "move", "S" if only_reads else "R"),
        )
        for read, write, direction in zip(*fields, strict=True):
            if direction.strip() not in SHIFTS:
                raise fault(transition, f"a head moves L, R or S; not {quote(direction):.30}")
            if len(write) > 1:
                raise fault(transition, f"a move writes one symbol, not {quote(write):.30}")
            written = None if write == _ANY else write or BLANK
            yield Action(self._read(transition, read), written, SHIFTS[direction.strip()])

    def _read(self, transition: Element, text: str) -> SymbolSet:
        if text == _ANY:
            return CHARACTERS
        if text.startswith(_NOT) and len(text) <= 2 and self.n_tapes == 1:
            return CHARACTERS - SymbolSet.of(text[1:] or BLANK)
        if len(text) <= 1:
            return SymbolSet.of(text or BLANK)
        if "}" in text:
            why = "stores a symbol in a variable, which structpr does not read"
            raise fault(transition, f"{quote(text):.30} {why}; use a state for each symbol")
        raise fault(transition, f"a move reads one symbol, not {quote(text):.30}")


def read_turing(root: Element) -> tuple[TuringMachine, Positions]:
    reader = _Reader(root)
    automaton = root.find("automaton")
    top = reader.level(root if automaton is None else automaton, "", 0)
    finals = frozenset(top.states.finals)
    machine = TuringMachine(tuple(reader.moves), top.entry, finals, Alphabet())
    return machine, top.states.positions()


class Fields(NamedTuple):
    """The texts of one tape in a transition."""

    read: str
    write: str
    move: str


def turing_fields(machine: TuringMachine) -> Iterator[tuple[TapeMove, tuple[Fields, ...]]]:
    """Each move with the fields of one of the transitions that stand for it."""
    if machine.n_tapes > _MOST_TAPES:
        raise InputError(f"JFLAP has at most {_MOST_TAPES} tapes")
    budget = Budget("expansion", "a transition for each symbol")
    reads = _Reads(machine)
    for move in machine.moves:
        tapes = []
        for read, write, shift in move.actions:
            options = []
            for text in reads.texts(move.source, read):
                kept = _ANY if text.startswith((_ANY, _NOT)) else text
                written = kept if write is None else _field(write)
                options.append(Fields(text, written, SHIFT_NAMES[shift]))
            tapes.append(options)
        for fields in product(*tapes):
            budget.spend(len(fields))
            yield move, fields


def _field(symbol: str) -> str:
    if len(symbol) > 1 or symbol in (_ANY, _NOT, "}"):
        raise InputError(f"a cell of JFLAP's tapes cannot hold the symbol {quote(symbol)}")
    return "" if symbol == BLANK else symbol


class _Reads:
    """How JFLAP is told to read a set."""

    def __init__(self, machine: TuringMachine) -> None:
        self.machine = machine
        self.alphabet = tape_alphabet(machine.alphabet)

    def texts(self, state: str, read: SymbolSet) -> list[str]:
        if read.size <= MOST_LISTED:
            return list(map(_field, read))
        machine = self.machine
        left_out = self.alphabet.universe - read
        if not left_out:
            return [_ANY]
        if machine.declared_inputs is not None:
            written = (x.write for move in machine.moves for x in move.actions if x.write)
            possible = [BLANK, *written, *map(machine.cell, machine.declared_inputs)]
            return list(map(_field, read & SymbolSet.listing(possible)))
        if machine.n_tapes == 1 and left_out.size <= MOST_LISTED:
            own = (machine.moves[number].actions[0].read for number in machine.leaving[state])
            universe = self.alphabet.universe
            first = SymbolSet.union(x for x in own if x.size <= MOST_LISTED or x == universe)
            unhandled = left_out - first
            if unhandled.size <= 1 and not first & read:
                return [_NOT + (_field(next(iter(unhandled or left_out))) or BLANK)]
        raise InputError(
            f"JFLAP cannot read `{label_text(read, self.alphabet)}` in the state {state}; "
            "declare the symbols, as in `input [ab]`, and they are listed"
        )
