"""Rules that set rectangular blocks beside and above each other."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from structpr.core.alphabet import Alphabet
from structpr.core.diagnostics import Span
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import REPEAT_SIGNS, Nonterminal, Terminal
from structpr.grammar.notation import expression_text

_SIGNS = {counts: sign for sign, counts in REPEAT_SIGNS.items()}


@dataclass(frozen=True)
class Joined:
    """Blocks of one height from left to right, or of one width from the top down."""

    items: tuple[Layout, ...]
    downward: bool


@dataclass(frozen=True)
class Either:
    items: tuple[Layout, ...]


@dataclass(frozen=True)
class Repeated:
    item: Layout
    least: int
    most: int | None
    downward: bool


Layout: TypeAlias = Terminal | Nonterminal | Joined | Either | Repeated


def symbols_of(layout: Layout) -> Iterator[Terminal | Nonterminal]:
    if isinstance(layout, Terminal | Nonterminal):
        yield layout
    else:
        for item in (layout.item,) if isinstance(layout, Repeated) else layout.items:
            yield from symbols_of(item)


def may_vanish(layout: Layout) -> bool:
    """Whether it can stand for no cell at all."""
    match layout:
        case Joined(items):
            return all(map(may_vanish, items))
        case Either(items):
            return any(map(may_vanish, items))
        case Repeated(item, least):
            return least == 0 or may_vanish(item)
    return False


def layout_text(layout: Layout, alphabet: Alphabet) -> str:
    """As an alternative of a rule."""

    def text(item: Layout, within: Layout) -> str:
        own = layout_text(item, alphabet)
        is_layer = isinstance(within, Joined) and within.downward
        is_bare = not isinstance(item, Joined) or (is_layer and not item.downward)
        return own if is_bare else f"({own})"

    match layout:
        case Joined(items, downward):
            return (" / " if downward else " ").join(text(item, layout) for item in items)
        case Either(items):
            return f"({' | '.join(layout_text(item, alphabet) for item in items)})"
        case Repeated(item, least, most, downward):
            counts = f"{least}" if least == most else f"{least},{'' if most is None else most}"
            sign = _SIGNS.get((least, most), f"{{{counts}}}")
            return f"{text(item, layout)}{'/' if downward else ''}{sign}"
    return expression_text(layout, alphabet)


@dataclass(frozen=True)
class ArrayRule:
    head: str
    right: Layout  # which cannot vanish
    span: Span | None = field(default=None, compare=False)


class Pair(NamedTuple):
    head: int
    first: int
    second: int
    downward: bool


class BinaryRules:
    """The same blocks by rules of one cell, of one other symbol, or of two side by side.

    Symbols are numbers. The user's nonterminals come first, and of those the start.
    """

    def __init__(self, rules: tuple[ArrayRule, ...], start: str) -> None:
        self.names = list(dict.fromkeys([start, *(rule.head for rule in rules)]))
        self.n_symbols = len(self.names)
        self.cells: dict[int, SymbolSet] = {}
        self.units: dict[int, list[int]] = {}
        self.pairs: list[Pair] = []
        self._made: dict[object, int | None] = {
            Nonterminal(name): number for number, name in enumerate(self.names)
        }
        self._budget = Budget("expansion", "with its repeats written out, the array grammar")
        for rule in rules:
            head = self._made[Nonterminal(rule.head)]
            right = self._symbol(rule.right)
            if head is not None and right is not None:
                self.units.setdefault(head, []).append(right)

    def _new(self) -> int:
        self._budget.spend(1)
        self.n_symbols += 1
        return self.n_symbols - 1

    def _symbol(self, layout: Layout) -> int | None:
        """The symbol of a layout's blocks of one cell or more. None if it has none."""
        if layout not in self._made:
            self._made[layout] = self._lowered(layout)
        return self._made[layout]

    def _lowered(self, layout: Layout) -> int | None:
        match layout:
            case Joined(items, downward):
                parts = [(self._symbol(item), may_vanish(item)) for item in items]
                return self._row(parts, downward)
            case Either(items):
                return self._any_of([self._symbol(item) for item in items])
            case Repeated(item, least, most, downward):
                once = self._symbol(item)
                if once is None:
                    return None
                least = 0 if may_vanish(item) else least
                self._budget.spend(least if most is None else most)
                if most is not None:
                    return self._row([(once, copy >= least) for copy in range(most)], downward)
                several = self._new()
                self.units[several] = [once]
                self.pairs.append(Pair(several, several, once, downward))
                return self._row([*[(once, False)] * (least - 1), (several, False)], downward)
            case Terminal(symbols):
                cell = self._new()
                self.cells[cell] = symbols
                return cell
        return None

    def _any_of(self, options: list[int | None]) -> int | None:
        symbols = list(dict.fromkeys(each for each in options if each is not None))
        if len(symbols) < 2:
            return next(iter(symbols), None)
        head = self._new()
        self.units[head] = symbols
        return head

    def _row(self, parts: list[tuple[int | None, bool]], downward: bool) -> int | None:
        """Each part is a symbol, and whether it may be left out."""
        so_far = None
        all_may_vanish = True
        for symbol, is_optional in parts:
            options: list[int | None] = []
            if so_far is not None and symbol is not None:
                options.append(self._pair(so_far, symbol, downward))
            so_far = self._any_of(
                [*options, so_far if is_optional else None, symbol if all_may_vanish else None]
            )
            all_may_vanish = all_may_vanish and is_optional
        return so_far

    def _pair(self, first: int, second: int, downward: bool) -> int | None:
        if (first, second, downward) not in self._made:
            head = self._made[first, second, downward] = self._new()
            self.pairs.append(Pair(head, first, second, downward))
        return self._made[first, second, downward]

    def unit_paths(self, head: int) -> dict[int, int]:
        """Each symbol that a head derives by rules of one symbol, with the one before it."""
        before = {head: head}
        queue = [head]
        for symbol in queue:  # The list grows while it is read.
            for other in self.units.get(symbol, ()):
                if other not in before:
                    before[other] = symbol
                    queue.append(other)
        return before
