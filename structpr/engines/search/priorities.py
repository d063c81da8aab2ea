"""A class's network as the moves of a search, in the order in which Python's `re` would try them.

At a terminal the moves are: read a symbol, take the terminal as missing, take a symbol as extra.
"""

from typing import NamedTuple

from structpr.classes.definitions import ClassDefinition
from structpr.core.limits import Budget
from structpr.engines.channel import POSITION_ROWS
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
        self.start = network.start
        self.moves = [[x for link in links for x in self._moves(link)] for links in network.links]

    def _moves(self, link: Link) -> list[Move]:
        if link.terminal is not None:
            label = self.positions.setdefault(link.terminal, len(self.positions))
            return [
                Move(READ, POSITION_ROWS + label, link.target),
                Move(MISS, label, link.if_empty),
            ]
        if link.anchor is not None:
            return [Move(TEST, self.anchors.index(link.anchor), link.target)]
        if link.kind is Kind.EXTRA:
            return [Move(READ, _EXTRA_ROW, link.target)]
        if link.kind is Kind.CALL:
            return [Move(CALL, link.callee, link.target, link.if_empty)]
        return [] if link.kind is Kind.STOP else [Move(GO, 0, link.target)]
