"""Whether the paths of a forest differ in the text that they give a field.

Each item gets the fingerprint of the text that leads to it, or is marked if its edges disagree. A
fingerprint is a polynomial of the symbols modulo two primes, so that two texts of n symbols share
one by chance about once in 2**62 / n**2.
"""

from typing import NamedTuple

from structpr.kernels.fields.forest import Forest, key_by
from structpr.kernels.fields.graph import (
    CLOSE,
    MATCH,
    MISSING,
    OBSERVED,
    OPEN,
    SUBSTITUTE,
    TEST,
    Graph,
)
from structpr.kernels.jit import Array, borrowing, helper, signed
from structpr.kernels.lists.tables import FLAG_BITS, UNSURE, UNSURE_BY_GAPS

_FIRST_PRIME = 2_147_483_647
_SECOND_PRIME = 2_147_483_629
_FIRST_BASE = 1_103_515_245
_SECOND_BASE = 1_664_525_117

# The two polynomials, and then the two bases to the power of the length.
Print = tuple[int, int, int, int]
_EMPTY = (0, 0, 1, 1)

_UNSEEN, _LISTED, _ONE_TEXT, _SEVERAL = range(4)
_STAGE = 4
_ENTRY = CLOSE + 1
_FIRST_SYMBOL = _ENTRY + 1


class Symbols(NamedTuple):
    """Numbers that are equal for the spellings of one symbol."""

    of_codes: Array
    of_ideals: Array
    # Those of all entries of the lists, by their own numbers, and where each entry begins.
    of_listed: Array
    listed: Array
    offsets: Array


class Question(NamedTuple):
    """Which paths to compare, from the item `begin` to the item `end`."""

    field: int
    # With a `begin` of -1: all paths with as few gaps, by the field's occurrences. Otherwise the
    # paths within one occurrence, whatever their gaps.
    begin: int
    end: int


@borrowing
def _joined(one: Print, other: Print) -> Print:
    return (
        (one[0] * other[2] + other[0]) % _FIRST_PRIME,
        (one[1] * other[3] + other[1]) % _SECOND_PRIME,
        one[2] * other[2] % _FIRST_PRIME,
        one[3] * other[3] % _SECOND_PRIME,
    )


@borrowing
def _print(marks: Array, vertex: int) -> Print:
    return marks[vertex, 0], marks[vertex, 1], marks[vertex, 2], marks[vertex, 3]


@borrowing
def _counts(graph: Graph, forest: Forest, question: Question, index: int, outermost: int) -> bool:
    """Whether an edge lies on the paths in question."""
    edge = forest.edges[index]
    if question.begin < 0:
        tie = key_by(graph, forest, index)[1]
        return bool(tie >> 32 == forest.items[edge.item].tie >> 32)
    move = graph.moves[edge.move]
    opens = move.kind == OPEN and move.field == question.field
    return not (outermost and opens)


@borrowing
def _written(
    graph: Graph, forest: Forest, symbols: Symbols, codes: Array, question: Question, index: int
) -> int:
    """The number of what an edge adds to the text: 0 for nothing, `_ENTRY`, or -1 if unsure."""
    edge = forest.edges[index]
    move = graph.moves[edge.move]
    if move.kind == OPEN or move.kind == CLOSE:
        return signed(move.kind) if question.begin < 0 and move.field == question.field else 0
    if not graph.inside[move.place, question.field]:
        return 0
    if move.kind == MATCH or move.ideal == OBSERVED:
        at = forest.items[edge.left].position + move.shift
        return signed(symbols.of_codes[codes[at]] + _FIRST_SYMBOL)
    if move.kind == TEST:
        return -1 if edge.answer & (UNSURE_BY_GAPS if question.begin < 0 else UNSURE) else _ENTRY
    if move.kind == MISSING or move.kind == SUBSTITUTE:
        return -1 if move.unsure else signed(symbols.of_ideals[move.ideal] + _FIRST_SYMBOL)
    return 0


@helper
def _inputs_first(graph: Graph, forest: Forest, marks: Array, question: Question) -> list[int]:
    """The vertices on the paths. A vertex is twice an item, plus 1 if no call lies around it."""
    order = [0][:0]
    pending = [2 * question.end + 1]
    while pending:
        vertex = pending.pop()
        if vertex < 0:
            order.append(~vertex)
        elif marks[vertex, _STAGE] == _UNSEEN:
            pending.append(~vertex)
            item = forest.items[vertex >> 1]
            is_first = item.chosen < 0 and (question.begin < 0 or not vertex & 1)
            is_begin = vertex == 2 * question.begin + 1
            marks[vertex, _STAGE] = _ONE_TEXT if is_first or is_begin else _LISTED
            for part in range(4):
                marks[vertex, part] = _EMPTY[part]
            index = signed(item.edge)
            while index >= 0:
                edge = forest.edges[index]
                if _counts(graph, forest, question, index, vertex & 1):
                    pending.append(2 * edge.left + (vertex & 1))
                    if edge.right >= 0:
                        pending.append(2 * edge.right)
                index = signed(edge.next)
    return order


@helper
def varies(
    graph: Graph, forest: Forest, marks: Array, symbols: Symbols, codes: Array, question: Question
) -> bool:
    """`marks` has a row of five zeros for each vertex, and is left so. `codes` is the string."""
    order = _inputs_first(graph, forest, marks, question)
    changed = True
    while changed:  # Only a cycle of free moves takes more than two rounds.
        changed = False
        for vertex in order:
            following = signed(forest.items[vertex >> 1].edge)
            while following >= 0 and marks[vertex, _STAGE] != _SEVERAL:
                index = following
                edge = forest.edges[index]
                following = signed(edge.next)
                if not _counts(graph, forest, question, index, vertex & 1):
                    continue
                left = 2 * edge.left + (vertex & 1)
                right = 2 * edge.right if edge.right >= 0 else left
                if min(marks[left, _STAGE], marks[right, _STAGE]) < _ONE_TEXT:
                    continue
                text = _print(marks, left)
                symbol = _written(graph, forest, symbols, codes, question, index)
                if edge.right >= 0:
                    text = _joined(text, _print(marks, right))
                elif symbol == _ENTRY:
                    entry = edge.answer >> FLAG_BITS
                    for at in range(symbols.offsets[entry], symbols.offsets[entry + 1]):
                        symbol = symbols.of_listed[symbols.listed[at]] + _FIRST_SYMBOL
                        text = _joined(text, (symbol, symbol, _FIRST_BASE, _SECOND_BASE))
                elif symbol > 0:
                    text = _joined(text, (symbol, symbol, _FIRST_BASE, _SECOND_BASE))
                stage = _SEVERAL if symbol < 0 else max(marks[left, _STAGE], marks[right, _STAGE])
                if marks[vertex, _STAGE] == _ONE_TEXT and text != _print(marks, vertex):
                    stage = _SEVERAL
                if stage > marks[vertex, _STAGE]:
                    changed = True
                    marks[vertex, _STAGE] = stage
                    for part in range(4):
                        marks[vertex, part] = text[part]
    several = marks[2 * question.end + 1, _STAGE] == _SEVERAL
    for vertex in order:
        marks[vertex, _STAGE] = _UNSEEN
    return bool(several)
