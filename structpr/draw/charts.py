"""The two tables of dynamic programming that a course shows: the edit lattice and CYK's triangle.

The engines keep no such tables, so they are filled in here.
"""

import cmath
import math
from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from structpr.automata.views import symbol_text
from structpr.core.alphabet import Alphabet
from structpr.core.costs import Costs
from structpr.core.edits import Edit
from structpr.core.limits import check_limit
from structpr.draw.diagram import (
    FAINT,
    FONT,
    PAPER,
    PATH,
    PATH_FILL,
    REPAIR,
    RULE,
    TERMINAL_FILL,
    Diagram,
    Edge,
    Node,
    straight,
    text_size,
    wrapped,
)
from structpr.engines.etalons.edit_distance import cdist
from structpr.grammar.expressions import EMPTY, Nonterminal, Terminal, leaves
from structpr.grammar.notation import expression_text
from structpr.grammar.rules import Grammar

_MOST_RULES = 40  # that are listed beside the triangle
_MOST_NAMES = 12  # in one of its cells
_BEND = 0.5  # radians

Cell = tuple[int, int]
Entry = tuple[int, int, str]  # a start, a length and a nonterminal


def edit_lattice(ideal: list[str], observed: list[str], costs: Costs) -> dict[Cell, float]:
    """The least cost of turning each prefix of the ideal string into each of the observed one."""
    rows, columns = ([each[:end] for end in range(len(each) + 1)] for each in (ideal, observed))
    least = cdist(rows, columns, costs, n_jobs=1)
    return {(row, column): float(cost) for (row, column), cost in np.ndenumerate(least)}


def lattice_diagram(
    alignment: Sequence[Edit], costs: Costs, alphabet: Alphabet, font: str = FONT
) -> Diagram:
    """The input runs across, and the corrected string down."""
    ideal = [symbol for edit in alignment for symbol in edit.ideal_symbols]
    observed = [symbol for edit in alignment for symbol in edit.observed_symbols]
    check_limit("drawn_boxes", (len(ideal) + 1) * (len(observed) + 1), "the picture of the lattice")
    rows, columns = ([alphabet.canonical(symbol) for symbol in each] for each in (ideal, observed))
    texts = {
        cell: f"{cost:.3g}" if cost < math.inf else "∞"
        for cell, cost in edit_lattice(rows, columns, costs).items()
    }
    path = [(0, 0)]
    for edit in alignment:
        row, column = path[-1]
        path.append((row + len(edit.ideal_symbols), column + len(edit.observed_symbols)))
    across = max(26, round(text_size(texts.values(), font, small=True).real) + 8)
    widest = text_size(map(symbol_text, observed), font).real
    step = complex(max(across + 24, widest + 14), across + 24)
    diagram = Diagram(font=font, is_graph=False)

    def centre(cell: Cell) -> complex:
        return complex(cell[1] * step.real, cell[0] * step.imag)

    for cell, text in texts.items():
        node = Node(f"cell-{cell[0]}-{cell[1]}", [text], "round", PAPER, RULE, small=True)
        node.at = centre(cell)
        node.size = complex(across, across)
        if cell in path:
            node.fill = PATH_FILL
            node.colour = PATH
            node.bold = True
        diagram.nodes.append(node)
    for row in range(len(ideal) + 1) if observed else ():
        line = straight(centre((row, 0)), centre((row, len(observed))))
        diagram.edges.append(Edge(colour=RULE, arrow=False, curve=line))
    for column in range(len(observed) + 1) if ideal else ():
        line = straight(centre((0, column)), centre((len(ideal), column)))
        diagram.edges.append(Edge(colour=RULE, arrow=False, curve=line))
    for edit, (first, last) in zip(alignment, pairwise(map(centre, path)), strict=True):
        heading = (last - first) / abs(last - first)
        tip = last - heading * across / 2
        edge = Edge(colour=PATH if edit.kind == "match" else REPAIR, bold=True, tip=tip)
        edge.curve = straight(first + heading * across / 2, tip - heading * 11)
        if math.gcd(len(edit.ideal_symbols), len(edit.observed_symbols)) > 1:
            _bend(edge, first, last, across)
        edge.stroke = "solid" if edit.kind == "match" else "dashed"
        diagram.edges.append(edge)
    for column, symbol in enumerate(observed, 1):
        diagram.put(symbol_text(symbol), centre((0, column)) - (across / 2 + 15) * 1j)
    names = text_size(map(symbol_text, ideal), font).real
    for row, symbol in enumerate(ideal, 1):
        diagram.put(symbol_text(symbol), centre((row, 0)) - (across + names) / 2 - 10)
    diagram.captions.append("across: the input; down: the corrected string")
    diagram.captions += [
        f"{edit}, cost {edit.cost:.3g}" for edit in alignment if edit.kind != "match"
    ]
    return diagram


def _bend(edge: Edge, first: complex, last: complex, across: float) -> None:
    """Lead an arrow round the cells that lie on the straight line between two others."""
    line = last - first
    leaving, arriving = (line / abs(line) * cmath.rect(1, turn) for turn in (-_BEND, _BEND))
    edge.tip = last - arriving * across / 2
    start, end = first + leaving * across / 2, edge.tip - arriving * 11
    edge.curve = [start, start + leaving * across, end - arriving * across, end]


def cyk_table(grammar: Grammar, symbols: list[str]) -> dict[Entry, tuple[Entry, ...]]:
    """The entries for a grammar in Chomsky normal form, each with the first pair that gives it."""
    found: dict[Entry, tuple[Entry, ...]] = {}
    names: dict[Cell, dict[str, None]] = {}
    pairs: dict[str, list[tuple[str, str]]] = {}
    for rule in grammar.rules:
        match list(leaves(rule.right)):
            case [Nonterminal(first), Nonterminal(second)]:
                pairs.setdefault(first, []).append((second, rule.head))
            case [Terminal(terminal)]:
                allowed = grammar.alphabet.matching(terminal)
                for start in (at for at, symbol in enumerate(symbols) if symbol in allowed):
                    found[start, 1, rule.head] = ()
                    names.setdefault((start, 1), {})[rule.head] = None
    for length in range(2, len(symbols) + 1):
        for start, split in product(range(len(symbols) - length + 1), range(1, length)):
            left, right = (start, split), (start + split, length - split)
            for first in names.get(left, ()) if right in names else ():
                for second, head in pairs.get(first, ()):
                    if second in names[right]:
                        found.setdefault((start, length, head), ((*left, first), (*right, second)))
                        names.setdefault((start, length), {})[head] = None
    return found


def cyk_diagram(grammar: Grammar, observed: list[str], font: str = FONT) -> Diagram:
    """The triangle over the string, with the cells of one parse marked, beside the rules."""
    size = len(observed)
    alphabet = grammar.alphabet
    check_limit("drawn_boxes", size * (size + 3) // 2, "the picture of the CYK table")
    found = cyk_table(grammar, list(map(alphabet.canonical, observed)))
    used = [entry for entry in [(0, size, grammar.start)] if entry in found]
    for entry in used:
        used += found[entry]
    names: dict[Cell, list[str]] = {}
    for start, length, name in sorted(found, key=lambda entry: entry not in used):
        names.setdefault((start, length), []).append(name)
    texts = {
        cell: wrapped([*own[:_MOST_NAMES], "…"] if len(own) > _MOST_NAMES else own, 10)
        for cell, own in names.items()
    }
    sizes = [text_size(each, font, small=True) for each in texts.values()]
    sizes += (text_size([symbol_text(symbol)], font) for symbol in observed)
    width = max([44, *(each.real + 14 for each in sizes)])
    height = max([30, *(each.imag + 12 for each in sizes)])
    diagram = Diagram(font=font, is_graph=False)
    marked = {entry[:2] for entry in used}
    for length in range(size + 1):
        if length:
            diagram.put(str(length), complex(-width / 2 - 14, -length * height), FAINT, small=True)
        for start in range(size - max(0, length - 1)):
            lines = texts.get((start, length), []) if length else [symbol_text(observed[start])]
            node = Node(f"cell-{start}-{length}", lines, "box", PAPER, RULE, small=length > 0)
            node.at, node.size = complex(start * width, -length * height), complex(width, height)
            if (start, length) in marked:
                node.fill = PATH_FILL
            elif not length:
                node.fill = TERMINAL_FILL
            diagram.nodes.append(node)
    rules = [
        f"{head} → {' | '.join(expression_text(rule.right, alphabet) for rule in own)}"
        for head, own in grammar.by_head.items()
    ]
    for line, text in enumerate(rules if len(grammar.rules) <= _MOST_RULES else ()):
        diagram.write(text, complex(size * width, -size * height + 17 * line), small=True)
    empty = not size and any(rule.right == EMPTY for rule in grammar.rules)
    verdict = "accepted; the first names in the shaded cells are a parse" if used else "rejected"
    diagram.captions.append(
        f"row n: what derives the n symbols from there on; start: {grammar.start}"
    )
    diagram.captions.append("accepted" if empty else verdict)
    return diagram
