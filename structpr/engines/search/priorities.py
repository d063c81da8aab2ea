"""A class's network as the moves of a search, in the order in which Python's `re` would try them.

At a terminal the moves are: read a symbol, take the terminal as missing, take a symbol as extra.
"""

from typing import NamedTuple

from structpr.classes.definitions import ClassDefinition
from structpr.core.limits import Budget
from structpr.core.symbols import EVERYTHING, SymbolSet
from structpr.engines.channel import POSITION_ROWS
from structpr.engines.edits.model import FREE, Mode, Step
from structpr.engines.fields.naming import Head, Names
from structpr.engines.fields.network import Kind, Link, Network, Style
from structpr.engines.search.sought import Sought
from structpr.grammar.analysis import useful
from structpr.grammar.positions import Position
from structpr.kernels.search.preferred import CALL, END, GO, MISS, READ, TEST

_EXTRA_ROW = POSITION_ROWS - 1
_NODES_A_SYMBOL = 4


class Move(NamedTuple):
    kind: int
    argument: int
    target: int
    if_empty: int = END  # where a call goes on if it has read nothing


class _Linked(Names):
    """For the grammar of a search, which holds the rules of all that its class names."""

    def __init__(self, sought: Sought) -> None:
        super().__init__(sought.compiled)
        self.grammar = useful(sought.grammar)

    def start(self, definition: ClassDefinition) -> Head:
        return definition.name, self.grammar.start

    def used(self, owner: ClassDefinition, name: str) -> None:
        return None


class Priorities:
    """With `calls` a nonterminal is called. Otherwise it is laid out wherever it is used."""

    def __init__(self, sought: Sought, calls: bool) -> None:
        names = _Linked(sought)
        rules = names.grammar.by_head
        style = Style(lambda head: rules.get(head[1], ()), calls, missing_is_empty=True)
        budget = Budget("expansion", "the class with its lazy repeats", _NODES_A_SYMBOL)
        network = Network(names, style, budget)
        self.anchors = sought.anchors
        self.positions: dict[Position, int] = {}
        self._writing = sought.writing
        self._budget = budget
        # With long edits there are more nodes after the network's: copies of them for each mode.
        self._nodes = [(node, FREE) for node in range(len(network.links))]
        self._numbers = {place: number for number, place in enumerate(self._nodes)}
        self.start = network.start
        self.moves: list[list[Move]] = []
        for node, mode in self._nodes:  # The list grows while it is read.
            if owed := mode.owed:
                self.moves.append([self._move(EVERYTHING, owed, node, node)])
            else:
                self.moves.append(
                    [x for link in network.links[node] for x in self._moves(link, mode)]
                )

    def _number(self, node: int, mode: Mode) -> int:
        place = node, mode
        if self._numbers.setdefault(place, len(self._nodes)) == len(self._nodes):
            self._budget.spend(1)
            self._nodes.append(place)
        return self._numbers[place]

    def _label(self, position: Position) -> int:
        return self.positions.setdefault(position, len(self.positions))

    def _moves(self, link: Link, mode: Mode) -> list[Move]:
        if self._writing and link.kind is Kind.READ:
            steps = self._writing.model.passing(link.symbols, mode, False)
            return [self._move(link.symbols, x, link.target, link.if_empty) for x in steps]
        if self._writing and link.kind is Kind.EXTRA:
            steps = self._writing.model.extras(mode)
            return [self._move(EVERYTHING, x, link.target, link.target) for x in steps]
        if link.terminal is not None:
            label = self._label(link.terminal)
            return [
                Move(READ, POSITION_ROWS + label, link.target),
                Move(MISS, label, link.if_empty),
            ]
        if link.anchor is not None:
            return [Move(TEST, self.anchors.index(link.anchor), self._number(link.target, mode))]
        if link.kind is Kind.EXTRA:
            return [Move(READ, _EXTRA_ROW, link.target)]
        if link.kind is Kind.CALL:
            return [Move(CALL, link.callee, link.target, link.if_empty)]
        after = None if link.kind is Kind.STOP else link.mode_after(mode)
        return [] if after is None else [Move(GO, 0, self._number(link.target, after))]

    def _move(self, symbols: SymbolSet, step: Step, target: int, if_empty: int) -> Move:
        """A piece of a long edit counts as having read, since its edit will."""
        assert self._writing is not None
        way, mode = step
        label = self._label(self._writing.terminal(symbols, [way]))
        if way.kind != "missing":
            return Move(READ, POSITION_ROWS + label, self._number(target, mode))
        return Move(MISS, label, self._number(target if way.piece else if_empty, mode))
