"""The tracks of a railroad diagram, which `railroad-diagrams` lays out, as parts of a `Diagram`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import railroad

from structpr.automata.views import label_items, symbol_text
from structpr.core.alphabet import Alphabet
from structpr.core.symbols import SymbolSet
from structpr.draw.diagram import (
    FAINT,
    PATH,
    PATH_FILL,
    SIZE,
    TERMINAL_FILL,
    Diagram,
    Edge,
    Mark,
    Node,
    straight,
    text_size,
)
from structpr.grammar.expressions import (
    EMPTY,
    Choice,
    Concatenation,
    Expression,
    Interleaving,
    Nonterminal,
    Repeat,
    Symbol,
    Terminal,
    concatenate,
    written_row,
)
from structpr.grammar.rules import Grammar, Rule

Item: TypeAlias = Any  # an item of `railroad`, which has no type annotations
_WIDEST_ROW = 760
_QUARTER = 0.5523  # how far along its tangents a quarter circle's control points lie
_STEP = re.compile(r"([Mmhva])([^Mmhva]*)")
_BAR_OVERHANG = 9
_HALF_A_BOX = 11
_MOST_MARKED = 20  # A set with a mark is drawn symbol by symbol, unless it is larger.


class _Branches(railroad.Choice):  # type: ignore[misc]
    """Tracks that are all taken. They are laid out as a choice, with a bar at each end."""

    def __init__(self, *items: Item) -> None:
        super().__init__(0, *items)
        self.needsSpace = True
        self.up = max(self.up, _BAR_OVERHANG)  # type: ignore[has-type]
        self.down = max(self.down, _BAR_OVERHANG)  # type: ignore[has-type]
        self.bars: list[tuple[complex, complex]] = []

    def format(self, x: float, y: float, width: float) -> Item:
        super().format(x, y, width)
        # The choice has made a path for each gap at its sides, and one to and one from each track.
        children: list[Item] = self.children
        curves = (_curves(each.attrs["d"], 0j) for each in children if "d" in each.attrs)
        left_gap, _, *joints = ([at for curve in each for at in curve] for each in curves)
        children[:] = self.items
        left = (left_gap or [complex(x, y)])[-1].real + railroad.AR / 2
        right = left + self.width - railroad.AR
        starts = [points[-1] for points in joints[::2]]
        ends = [points[0] for points in joints[1::2]]
        paths = [(complex(x, y), left), (complex(x + width, y + self.height), right)]
        paths += [*((at, left) for at in starts), *((at, right) for at in ends)]
        for at, bar in paths:
            railroad.Path(at.real, at.imag).h(bar - at.real).addTo(self)
        low = y - _BAR_OVERHANG
        high = ends[-1].imag + _BAR_OVERHANG
        self.bars = [(complex(bar, low), complex(bar, high)) for bar in (left, right)]
        return self


def add_track(rules: list[Rule], builder: Builder, y: float, diagram: Diagram) -> float:
    """Draw the rules of one left side from a height down, and give the height that they take."""
    laid = railroad.Diagram(builder.track(rules), type="complex").format(6, 0, 6, 0)
    _copy(laid, complex(0, y), diagram)
    return float(laid.attrs["height"])


class Builder:
    def __init__(self, grammar: Grammar, font: str, marks: Mapping[str, Mark]) -> None:
        self.marks = marks
        self.alphabet: Alphabet = grammar.alphabet
        self.weighted = grammar.weighting != "plain"
        self.font = font

    def box(self, kind: Item, text: str) -> Item:
        item = kind(text)
        item.width = round(text_size([text], self.font, kind is railroad.Comment).real) + 18
        return item

    def track(self, rules: list[Rule]) -> Item:
        options = []
        for rule in rules:
            items = list(self.items(rule.right))
            if self.weighted and (len(rules) > 1 or rule.weight != 1):
                items.insert(0, self.box(railroad.Comment, f"{float(rule.weight or 0):.3g}"))
            options.append(_row(items))
        return options[0] if len(options) == 1 else railroad.Choice(0, *options)

    def items(self, expression: Expression) -> Iterator[Item]:
        run = ""
        for part in (*written_row(expression), EMPTY):  # neighbouring letters share a box
            if letter := self.letter(part):
                run += letter
                continue
            if run:
                yield self.box(railroad.Terminal, symbol_text(run))
            run = ""
            yield from self.item(part)

    def letter(self, part: Expression) -> str:
        if not isinstance(part, Terminal) or part.symbols.size != 1 or self.alphabet.words:
            return ""
        text = part.symbols.example()
        if text in self.marks:
            return ""
        return text if text.isalnum() and self.alphabet.symbols is None else ""

    def symbol(self, symbol: Symbol) -> Item:
        if isinstance(symbol, Nonterminal):
            return self.box(railroad.NonTerminal, symbol.name)
        if 1 < symbol.symbols.size <= _MOST_MARKED and any(x in self.marks for x in symbol.symbols):
            members = (Terminal(SymbolSet.of(each)) for each in symbol.symbols)
            return railroad.Choice(0, *map(self.symbol, members))
        texts = label_items(symbol.symbols, self.alphabet)
        if 1 < len(texts) <= 4 and symbol.symbols.size < 1000:
            return railroad.Choice(0, *(self.box(railroad.Terminal, text) for text in texts))
        box = self.box(railroad.Terminal, ", ".join(texts))
        if symbol.symbols.size == 1 and (mark := self.marks.get(symbol.symbols.example())):
            box.mark = mark
            box.width = max(box.width, self.box(railroad.Terminal, mark.note).width) + 8
            box.up = box.down = SIZE * 1.2 + 4
        return box

    def item(self, expression: Expression) -> Iterator[Item]:
        match expression:
            case Terminal() | Nonterminal():
                yield self.symbol(expression)
            case Concatenation(items, label) if label:
                inner = _row(list(self.items(concatenate(items))))
                yield railroad.Group(inner, self.box(railroad.Comment, label))
            case Concatenation(items) if items:
                yield from self.items(expression)
            case Choice(items):
                yield railroad.Choice(0, *(_row(list(self.items(each))) for each in items))
            case Interleaving(items):
                yield _Branches(*(_row(list(self.items(each))) for each in items))
            case Repeat(item, least, most) if most != 0:
                made = _row(list(self.items(item)))
                if most != 1:
                    counts = f"{least} or more" if most is None else f"{max(1, least)} to {most}"
                    text = f"{least} times" if least == most else counts
                    plain = most is None and least < 2
                    made = railroad.OneOrMore(
                        made, None if plain else self.box(railroad.Comment, text)
                    )
                yield made if least else railroad.Optional(made)


def _row(items: list[Item]) -> Item:
    rows: list[list[Item]] = [[]]
    for item in items:
        if rows[-1] and sum(each.width + 20 for each in rows[-1]) + item.width > _WIDEST_ROW:
            rows.append([])
        rows[-1].append(item)
    made = [row[0] if len(row) == 1 else railroad.Sequence(*row) for row in rows if row]
    if len(made) > 1:
        return railroad.Stack(*made)
    return made[0] if made else railroad.Skip()


def _copy(laid: Item, origin: complex, diagram: Diagram) -> None:
    """Add the paths and the boxes of the library's SVG elements."""
    pending = [laid]
    while pending:
        item = pending.pop()
        if "d" in item.attrs:
            curves = _curves(item.attrs["d"], origin)
            diagram.edges += (Edge(arrow=False, curve=curve) for curve in curves)
            continue
        pending += (each for each in reversed(item.children) if not isinstance(each, str))
        inner = {each.name: each.attrs for each in item.children if hasattr(each, "name")}
        if isinstance(item, railroad.Comment):
            at = complex(inner["text"]["x"], inner["text"]["y"] - 5)
            diagram.put(item.text, origin + at, FAINT, small=True)
        elif isinstance(item, _Branches):
            bars = (straight(origin + top, origin + bottom) for top, bottom in item.bars)
            diagram.edges += (Edge(colour=PATH, bold=True, arrow=False, curve=x) for x in bars)
        elif isinstance(item, railroad.Group):
            diagram.edges.append(_frame(inner["rect"], origin))
        elif "rect" in inner:
            rect = inner["rect"]
            terminal = isinstance(item, railroad.Terminal)
            size = complex(rect["width"], rect["height"])
            node = Node(f"box-{len(diagram.nodes)}", [item.text], "pill" if terminal else "box")
            node.at, node.size = origin + complex(rect["x"], rect["y"]) + size / 2, size
            node.fill = TERMINAL_FILL if terminal else PATH_FILL
            if mark := getattr(item, "mark", None):
                node.lines.append(mark.note)
                node.fill = mark.fill
                # The library puts the top of every box where that of a one-line box belongs.
                node.at -= (size.imag / 2 - _HALF_A_BOX) * 1j
            diagram.nodes.append(node)


def _frame(rect: Mapping[str, float], origin: complex) -> Edge:
    """The dashed outline of a field."""
    steps = complex(rect["width"]), rect["height"] * 1j
    curve = [origin + complex(rect["x"], rect["y"])]
    for step in (*steps, *(-each for each in steps)):
        curve += straight(curve[-1], curve[-1] + step)[1:]
    return Edge(arrow=False, curve=curve, colour=FAINT, stroke="dashed")


def _curves(path: str, origin: complex) -> Iterator[list[complex]]:
    """The library's paths have moves, level and upright lines, and quarter circles."""
    curve = [origin]
    for command, text in [*_STEP.findall(path), ("m", "0 0")]:
        numbers = list(map(float, text.split()))
        at = curve[-1]
        if command in "Mm":
            if len(curve) > 1:
                yield curve
            curve = [(origin if command == "M" else at) + complex(*numbers)]
        elif command == "a":
            step = complex(*numbers[-2:])
            across, down = complex(step.real), step - step.real
            level_first = (step.real * step.imag > 0) == bool(numbers[4])
            first, last = (across, down) if level_first else (down, across)
            curve += at + first * _QUARTER, at + step - last * _QUARTER, at + step
        elif numbers[0]:
            curve += straight(at, at + numbers[0] * (1 if command == "h" else 1j))[1:]
