"""Parsing after an edit, which takes the rules that are still the same from the earlier syntax.

In each run of such rules, all but the first and the last are blanked out before the text is parsed.
If those two then come out as before and side by side, the parser was in the same state between
them, and the earlier trees are put in. If not, the whole text is parsed.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import NamedTuple

from lark import Token, Tree

from structpr.core.diagnostics import Source, Span
from structpr.dsl.notations import repeat_warnings
from structpr.dsl.syntax import (
    DEFINITIONS,
    Node,
    Syntax,
    is_textbook,
    parse,
    parse_usual,
    replaced,
)

_REUSED = ("rule", "arc", "final")


class _Run(NamedTuple):
    """Neighbouring statements of the earlier syntax, on lines that have not changed."""

    holder: str  # the rule of spr.lark that they stand in
    nodes: list[Node]
    shift: int  # how far they have moved

    def start(self, index: int) -> int:
        return int(self.nodes[index].meta.start_pos) + self.shift


def reparse(source: Source, old_text: str, old: Syntax) -> Syntax:
    """The same as `parse(source)`, given the syntax of another text."""
    if old.printed or is_textbook(source):
        return parse(source)
    runs = sorted(_runs(old, old_text, source.text), key=lambda run: run.start(0))
    gaps = (Span(source, run.start(1), run.start(-1)) for run in runs)
    masked = replaced(source.text, ((gap, " " * (gap.end - gap.start)) for gap in gaps))
    syntax = parse_usual(source, masked)
    root: Node = Tree("start", list(syntax.statements))
    places = {
        child.meta.start_pos: (holder, index)
        for holder in _holders(root)
        for index, child in enumerate(holder.children)
        if isinstance(child, Tree) and child.data in _REUSED
    }
    for run in reversed(runs):  # so that the places before each stay right
        if run.start(0) not in places or not _splice(run, *places[run.start(0)], old, syntax):
            return parse(source)
    syntax.statements = [child for child in root.children if isinstance(child, Tree)]
    syntax.warnings += repeat_warnings(source, syntax.tokens)
    return syntax


def _holders(root: Node) -> Iterator[Node]:
    """The nodes whose children may be rules or arcs."""
    yield root
    for statement in root.children:
        if isinstance(statement, Tree) and statement.data in DEFINITIONS:
            parts = (part for part in statement.children if isinstance(part, Tree))
            yield from (part for part in parts if part.data in ("block", "automaton"))


def _shared_length(first: list[str], second: list[str]) -> int:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return sum(len(line) + 1 for line, _ in pairs)


def _runs(old: Syntax, old_text: str, text: str) -> Iterator[_Run]:
    old_lines = old_text.split("\n")
    lines = text.split("\n")
    head = _shared_length(old_lines, lines)
    tail = min(_shared_length(old_lines[::-1], lines[::-1]) - 1, len(text) - head)
    shifts = {"head": 0, "tail": len(text) - len(old_text)}
    lost = sorted(span.start for span in old.left_out)

    def stretch(child: Node | Token) -> tuple[str, int] | None:
        """Its side of the edit, and how many faulty statements precede it. A run holds none."""
        if not isinstance(child, Tree) or child.data not in _REUSED:
            return None
        start = child.meta.start_pos
        if child.meta.end_pos < head:
            return "head", bisect_left(lost, start)
        is_in_tail = start >= max(head, len(old_text) - tail)
        return ("tail", bisect_left(lost, start)) if is_in_tail else None

    for holder in _holders(Tree("start", list(old.statements))):
        for kept, group in groupby(holder.children, stretch):
            nodes = [child for child in group if isinstance(child, Tree)]
            if kept and len(nodes) > 2:
                yield _Run(holder.data, nodes, shifts[kept[0]])


def _splice(run: _Run, holder: Node, index: int, old: Syntax, syntax: Syntax) -> bool:
    """Put a run's inner statements and its tokens in, if its outer ones are as they were."""
    first, *inner, last = run.nodes
    found = holder.children[index : index + 2]
    if holder.data != run.holder or found != [first, last]:
        return False
    if not isinstance(found[1], Tree) or found[1].meta.start_pos != run.start(-1):
        return False
    tokens = old.tokens[_between(old.tokens, first.meta.start_pos, last.meta.start_pos)]
    if run.shift:
        moved = {token.start_pos: _moved_token(token, run.shift) for token in tokens}
        tokens = list(moved.values())
        inner = [_moved_tree(node, run.shift, moved) for node in inner]
    holder.children[index + 1 : index + 1] = inner
    syntax.tokens[_between(syntax.tokens, run.start(0), run.start(-1))] = tokens
    return True


def _between(tokens: list[Token], start: int, end: int) -> slice:
    return slice(*(bisect_left(tokens, at, key=lambda x: x.start_pos or 0) for at in (start, end)))


def _moved_token(token: Token, shift: int) -> Token:
    """It has offsets only. Lines and columns are always worked out from those."""
    start = (token.start_pos or 0) + shift
    return Token(token.type, token.value, start, None, None, None, None, start + len(token))


def _moved_tree(node: Node, shift: int, tokens: dict[int | None, Token]) -> Node:
    children = [
        _moved_tree(child, shift, tokens) if isinstance(child, Tree) else tokens[child.start_pos]
        for child in node.children
    ]
    made = Tree(node.data, children)
    if not node.meta.empty:
        meta = made.meta
        meta.empty = False
        meta.start_pos = node.meta.start_pos + shift
        meta.end_pos = node.meta.end_pos + shift
    return made
