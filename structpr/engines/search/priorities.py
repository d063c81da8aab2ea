"""A grammar as a graph of moves, in the order in which Python's `re` would try them.

At a terminal the moves are: read a symbol, take the terminal as missing, take a symbol as extra.
As in `re`, a repeat ends after an optional copy that reads nothing. So each part of an expression
is laid out before two nodes: one for after it has read something, and one for if it has not.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from structpr.core.limits import check_limit
from structpr.engines.channel import POSITION_ROWS
from structpr.grammar.expressions import (
    Anchor,
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Terminal,
)
from structpr.grammar.positions import Position
from structpr.grammar.rules import Grammar
from structpr.kernels.search.preferred import CALL, END, GO, MISS, READ, TEST

_EXTRA_ROW = POSITION_ROWS - 1


class Move(NamedTuple):
    kind: int
    argument: int
    target: int
    if_empty: int = END  # where a call goes on if it has read nothing


class Priorities:
    """With `calls` a nonterminal is called. Otherwise it is laid out wherever it is used."""

    def __init__(self, grammar: Grammar, anchors: Sequence[Anchor], calls: bool) -> None:
        self.grammar = grammar
        self.anchors = anchors
        self.calls = calls
        self.positions: dict[Position, int] = {}
        self.moves: list[list[Move]] = [[]]
        self._nodes: dict[tuple[object, int, int], int] = {}
        self._pending: list[tuple[int, Callable[[], list[Move]]]] = []
        trailing = self._node(
            ("extras", END, END), lambda: [Move(GO, 0, END), Move(READ, _EXTRA_ROW, trailing)]
        )
        if calls:
            call = Move(CALL, self._rules(grammar.start, END, END), trailing, trailing)
            self.start = self._node(("start", END, END), lambda: [call])
        else:
            self.start = self._rules(grammar.start, trailing, trailing)
        while self._pending:
            node, moves = self._pending.pop()
            self.moves[node] = moves()

    def _node(self, key: tuple[object, int, int], moves: Callable[[], list[Move]]) -> int:
        """The one node for a key. Its moves are made later, so they can lead back to it."""
        if key not in self._nodes:
            check_limit("expansion", len(self.moves) // 4, "the class with its lazy repeats")
            self._nodes[key] = len(self.moves)
            self._pending.append((len(self.moves), moves))
            self.moves.append([])
        return self._nodes[key]

    def _rules(self, name: str, after: int, if_empty: int) -> int:
        rights = [rule.right for rule in self.grammar.by_head.get(name, ())]
        return self._node((name, after, if_empty), lambda: self._any(rights, after, if_empty))

    def _any(self, items: Sequence[Expression], after: int, if_empty: int) -> list[Move]:
        return [Move(GO, 0, self._before(item, after, if_empty)) for item in items]

    def _before(self, item: Expression, after: int, if_empty: int) -> int:
        """The node at which an expression begins."""
        match item:
            case Concatenation(items):
                return self._row(items, after, if_empty)
            case Repeat(inner, least, most):
                spare = None if most is None else most - least
                rest = self._optional(item, spare, after, after)
                return self._row(
                    [inner] * least, rest, self._optional(item, spare, after, if_empty)
                )
            case Nonterminal(name) if not self.calls:
                return self._rules(name, after, if_empty)
        return self._node((id(item), after, if_empty), lambda: self._moves(item, after, if_empty))

    def _row(self, items: Sequence[Expression], after: int, if_empty: int) -> int:
        for item in reversed(items):
            entry = self._before(item, after, if_empty)
            after = entry if after == if_empty else self._before(item, after, after)
            if_empty = entry
        return if_empty

    def _optional(self, repeat: Repeat, count: int | None, after: int, if_empty: int) -> int:
        """The node before the optional copies of a repeat, which are up to a count."""

        def moves() -> list[Move]:
            rest = self._optional(repeat, count and count - 1, after, after)
            more = Move(GO, 0, self._before(repeat.item, rest, if_empty))
            done = Move(GO, 0, if_empty)
            return [done, more] if repeat.lazy else [more, done]

        return if_empty if count == 0 else self._node(((id(repeat), count), after, if_empty), moves)

    def _moves(self, item: Expression, after: int, if_empty: int) -> list[Move]:
        match item:
            case Terminal(symbols) if symbols:
                label = self.positions.setdefault(item, len(self.positions))
                return [
                    Move(READ, POSITION_ROWS + label, after),
                    Move(MISS, label, if_empty),
                    Move(READ, _EXTRA_ROW, self._before(item, after, after)),
                ]
            case Choice(items):
                return self._any(items, after, if_empty)
            case Nonterminal(name):
                return [Move(CALL, self._rules(name, END, END), after, if_empty)]
            case Anchor():
                return [Move(TEST, self.anchors.index(item), if_empty)]
        return []
