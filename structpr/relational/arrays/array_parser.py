"""The cheapest parse of an array, and the blocks that it is made of."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.limits import Budget, check_limit
from structpr.core.symbols import SymbolSet
from structpr.grammar.trees import Derivation, Tree
from structpr.relational.arrays.array_grammar import BinaryRules, Pair
from structpr.relational.arrays.symbol_array import SymbolArray

_BYTES = 8  # of an entry of the chart, or of its places


class Area(NamedTuple):
    """A rectangle of an array. Rows and columns are counted from 0."""

    top: int
    left: int
    height: int
    width: int

    def halves(self, cut: int, downward: bool) -> tuple[Area, Area]:
        top, left, height, width = self
        if downward:
            return Area(top, left, cut, width), Area(top + cut, left, height - cut, width)
        return Area(top, left, height, cut), Area(top, left + cut, height, width - cut)

    def __str__(self) -> str:
        return f"{self.height}×{self.width} at row {self.top}, column {self.left}"


class Block(Tree):
    """A nonterminal of a parse with its `area`. Its children are the named blocks within it."""

    __slots__ = ("area",)

    def __init__(self, name: str, children: list[Tree | str], area: Area) -> None:
        super().__init__(name, children)
        self.area = area

    def blocks(self) -> Iterator[tuple[int, Block]]:
        """Each block with its depth, parents first."""
        return ((depth, node) for depth, node in self.walk() if isinstance(node, Block))

    def pretty(self) -> str:
        return "\n".join(f"{'  ' * min(depth, 40)}{x.name} {x.area}" for depth, x in self.blocks())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Block) and self._listing() == other._listing()

    def __hash__(self) -> int:
        return hash(self._listing())

    def _listing(self) -> tuple[tuple[int, str, Area], ...]:
        return tuple((depth, each.name, each.area) for depth, each in self.blocks())

    def __reduce__(self) -> tuple[object, ...]:
        return Block, (self.name, self.children, self.area)


@dataclass(frozen=True)
class BlockDerivation(Derivation):
    """An array has no sentential forms, so its lines are those of its blocks."""

    def lines(self) -> Iterator[str]:
        yield from self.tree.pretty().splitlines() if self.tree else ()


class Parse(NamedTuple):
    root: Block
    terminals: dict[tuple[int, int], SymbolSet]  # that stands at each row and column


class ArrayParser:
    def __init__(self, rules: BinaryRules) -> None:
        self.rules = rules
        self.cells = np.array(list(rules.cells), np.int64)
        self.pairs = np.array(rules.pairs, np.int64).reshape(-1, 4)
        self.pairs_of: dict[int, list[Pair]] = {}
        for pair in rules.pairs:
            self.pairs_of.setdefault(pair.head, []).append(pair)
        budget = Budget("expansion", "with its chains of single symbols, the array grammar")
        units = []
        for head in rules.units:
            reached = rules.unit_paths(head)
            budget.spend(len(reached))
            own = (x for x in reached if x != head and (x in self.pairs_of or x in rules.cells))
            units += [(head, other) for other in own]
        self.units = np.array(units, np.int64).reshape(-1, 2)
        self._recent: tuple[tuple[int, int], Array, int] | None = None

    def _layout(self, shape: tuple[int, int]) -> tuple[Array, int]:
        """The kernel's `places`, and the size of the chart."""
        from structpr.kernels.relational.array_chart import lay_out

        what = f"the memory to parse an array of {shape[0]:,} by {shape[1]:,} cells"
        dimensions = self.rules.n_symbols, shape[0] + 1, shape[1] + 1
        n_places = int(np.prod(dimensions))
        # Whatever the rules are, laying out takes this many steps.
        check_limit("chart", max(n_places * _BYTES, n_places * sum(shape) / 2), what)
        recent = self._recent
        if recent is None or recent[0] != shape:
            places = np.full(dimensions, -1, np.int64)
            self._recent = recent = (
                shape,
                places,
                lay_out(self.cells, self.pairs, self.units, places),
            )
        _, places, size = recent
        if places[0, shape[0], shape[1]] >= 0:
            check_limit("chart", (n_places + size) * _BYTES, what)
        return places, size

    def chart(self, array: SymbolArray, price: Callable[[SymbolSet, str], float]) -> Chart | None:
        """None if the class has no array of this shape. Raises `LimitError`."""
        from structpr.kernels.relational.array_chart import fill

        places, size = self._layout(array.shape)
        if places[(0, *array.shape)] < 0:
            return None
        text = "".join(array.rows)
        numbers = {symbol: number for number, symbol in enumerate(set(text))}
        table = np.array([[price(own, x) for x in numbers] for own in self.rules.cells.values()])
        prices = np.ascontiguousarray(table[:, list(map(numbers.__getitem__, text))], np.float64)
        costs = np.full(size, np.inf)
        fill(self.cells, prices, self.pairs, self.units, places, costs)
        return Chart(self, Area(0, 0, *array.shape), places, costs)


class Chart(NamedTuple):
    parser: ArrayParser
    whole: Area
    places: Array
    costs: Floats

    def cost(self, symbol: int, area: Area) -> float:
        first = self.places[symbol, area.height, area.width]
        across = self.whole.width - area.width + 1
        return np.inf if first < 0 else float(self.costs[first + area.top * across + area.left])

    def _split(self, symbol: int, area: Area, cost: float) -> list[tuple[int, Area]] | None:
        """The two parts of a rule of the symbol itself that has this cost."""
        for _, first, second, downward in self.parser.pairs_of.get(symbol, ()):
            for cut in range(1, area.height if downward else area.width):
                one, other = area.halves(cut, downward)
                if self.cost(first, one) + self.cost(second, other) == cost:
                    return [(first, one), (second, other)]
        return None

    def _step(self, symbol: int, area: Area) -> tuple[list[int], list[tuple[int, Area]]]:
        """The chain of single symbols on a cheapest way down, and the parts of the last."""
        rules = self.parser.rules
        cost = self.cost(symbol, area)
        before = rules.unit_paths(symbol)
        for last in (each for each in before if self.cost(each, area) == cost):
            parts = [] if last in rules.cells else self._split(last, area, cost)
            if parts is not None:
                chain = [last]
                while chain[-1] != symbol:
                    chain.append(before[chain[-1]])
                return chain[::-1], parts
        raise AssertionError("a finite cost has a derivation")

    def parse(self) -> Parse:
        """A cheapest one. The cost must be finite."""
        rules = self.parser.rules
        terminals = {}
        holder = Block("", [], self.whole)
        pending = [(holder, 0, self.whole)]
        while pending:
            parent, symbol, area = pending.pop()
            chain, parts = self._step(symbol, area)
            for each in (each for each in chain if each < len(rules.names)):
                block = Block(rules.names[each], [], area)
                parent.children.append(block)
                parent = block
            if not parts:
                terminals[area.top, area.left] = rules.cells[chain[-1]]
            pending += ((parent, *part) for part in reversed(parts))
        (root,) = holder.children
        assert isinstance(root, Block)
        return Parse(root, terminals)
