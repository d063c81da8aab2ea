"""The canonical layout of `.spr` text.

The author chooses where lines break; spaces, indentation and alignment follow from that. The work
is done on the parser's tokens, so a construct that is not listed here keeps its own spacing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from lark import Token, Tree

from structpr.core.diagnostics import Source
from structpr.core.errors import GrammarError, StructprError
from structpr.dsl.columns import Line, Word, render
from structpr.dsl.notations import is_set_apart, warn
from structpr.dsl.syntax import (
    BARS,
    LINE_BREAKS,
    Node,
    Syntax,
    make_source,
    parse,
    parser,
    respelt,
    token_end,
)
from structpr.exchange.foreign_formats import refuse_known_format

# Spaces are set in these rules of spr.lark, and in whatever stands directly in a block.
_SPACED = {
    *("symbol_list", "kinds", "etalons", "prosite", "iupac", "registered", "arguments"),
    *("alternative", "weight", "row", "repeat", "group"),
    *("condition", "assignment", "either", "both", "negation", "comparison", "sum", "product"),
    *("call", "bracket", "stack", "tape_action", "rule", "success", "failure", "permit", "forbid"),
    *("layers", "layer", "tiling", "patch"),
}
_NO_SPACE_BEFORE = {"COMMA", "COLON", "SEMICOLON", "RPAR", "REPEAT", "REPEAT_DOWN", "INDICES"}
_ALIGNED = {("ARROW", "rule"), ("ARROW", "arc"), ("EQUAL", "class_"), ("EQUAL", "part")}
_ALIGNED |= {("ARROW", move) for move in ("stack_move", "tape_move", "output_move")}
_STEP = 2


@dataclass
class _Piece:
    """A token that shows, with the white space and the comments before it."""

    kind: str
    text: str
    owner: str  # the rule of spr.lark that has the token
    respaced: bool  # the layout decides whether a space comes before it, not the author
    gap: str
    after_break: bool = False  # a line end that the parser saw lies in the gap
    set_apart: bool = False  # it is a repeat sign with a blank on both sides


@dataclass
class _Level:
    """The file, or what lies within a pair of braces or brackets."""

    indent: int  # of its lines, counted from the anchor if it has one
    anchor: Word | None = None
    bracket: bool = False
    arrow: Word | None = None  # of the statement that is being written


def format_text(text: str, name: str = "<string>") -> str:
    """The text in the canonical layout. Raises `GrammarError` if it does not parse.

    >>> print(format_text('class a{S->"a"Tail|ε # none\\nTail->( "b"|"c" ) *;}'), end="")
    class a {
      S    -> "a" Tail | ε  # none
      Tail -> ("b" | "c")*
    }
    """
    source = make_source(name, text)
    syntax = parse(source)
    if syntax.faults:
        refuse_known_format(name)
        raise GrammarError(syntax.faults)
    warn(syntax.warnings)
    formatted = render(_lines(_tidied(list(_pieces(source, syntax)))))
    if formatted != source.text:
        again = Source(name, formatted)
        if _content(again, parse(again)) != _content(source, syntax):
            raise StructprError(f"{name}: another layout would change what this file says")
    return respelt(formatted, text)


@cache
def _blocks() -> set[str]:
    """The rules of spr.lark that hold lines."""
    uses = ((rule.origin.name, part.name) for rule in parser().rules for part in rule.expansion)
    return {str(name) for name, part in uses if part.startswith("_lines")}


def _spelling(token: Token) -> str:
    if token.type in ("NUMBER", "REPEAT", "REPEAT_DOWN"):
        return "".join(token.split())
    return BARS.get(token.type, str(token))


def _content(source: Source, syntax: Syntax) -> object:
    """All that a layout must keep."""
    if syntax.faults:
        return None
    shape = [
        (node.data, [c.data if isinstance(c, Tree) else _spelling(c) for c in node.children])
        for statement in syntax.statements
        for node in statement.iter_subtrees_topdown()
    ]
    gaps = "\n".join(piece.gap for piece in _pieces(source, syntax))
    return shape, [comment.rstrip() for comment in re.findall("#.*", gaps)]


def _pieces(source: Source, syntax: Syntax) -> Iterator[_Piece]:
    """Each token that shows, and an empty piece for the end of the text."""
    waiting = [node for each in syntax.statements for node in each.iter_subtrees_topdown()]
    waiting = [node for node in reversed(waiting) if not node.meta.empty]
    inside: list[Node] = []
    end = 0
    after_break = False
    blocks = _blocks()
    for token in syntax.tokens:
        start = token.start_pos or 0
        if token.type in LINE_BREAKS:
            after_break |= token.type == "_NEWLINE"
            continue
        while inside and inside[-1].meta.end_pos <= start:
            inside.pop()
        parent, joint = ["start", "start", *(node.data for node in inside[-2:])][-2:]
        respaced = joint in _SPACED or joint in blocks or parent in blocks
        while waiting and waiting[-1].meta.start_pos <= start:
            inside.append(waiting.pop())
        owner = inside[-1].data if inside else "start"
        gap = source.text[end:start]
        set_apart = is_set_apart(source.text, token)
        yield _Piece(token.type, _spelling(token), owner, respaced, gap, after_break, set_apart)
        end, after_break = token_end(token), False
    yield _Piece("$END", "", "start", True, source.text[end:] + "\n", True)


def _tidied(pieces: list[_Piece]) -> list[_Piece]:
    """Without needless semicolons, and with the line ends round bars and braces in their places."""
    kept: list[_Piece] = []
    braces: list[int] = []
    last_break = -1  # the latest of the kept pieces that begins a line
    for piece, following in zip(pieces, [*pieces[1:], pieces[-1]], strict=True):
        in_block = piece.owner in _blocks()
        if piece.kind == "SEMICOLON" and in_block:
            first = not kept or kept[-1].kind == "LBRACE" or "\n" in piece.gap
            if first or following.kind in ("SEMICOLON", "RBRACE") or "\n" in following.gap:
                following.gap = piece.gap + following.gap
                following.after_break |= piece.after_break
                continue
        elif piece.kind in BARS:
            both = piece.gap + following.gap
            piece.gap, following.gap = re.sub(r"\n\s*\n", "\n", both), ""
        elif piece.kind == "LBRACE" and in_block:
            if "#" in piece.gap:
                following.gap = piece.gap.rstrip() + "\n" + following.gap.lstrip()
            piece.gap = ""
            braces.append(len(kept))
        elif piece.kind == "RBRACE" and in_block:
            first_inside = braces.pop() + 1
            if first_inside == len(kept) and "#" not in piece.gap:
                piece.gap = ""
            elif last_break >= first_inside or "\n" in piece.gap:
                for each in (*kept[first_inside : first_inside + 1], piece):
                    if "\n" not in each.gap:
                        each.gap += "\n"
        if "\n" in piece.gap:
            last_break = len(kept)
        kept.append(piece)
    return kept


def _is_spaced(before: _Piece, piece: _Piece, following: _Piece) -> bool:
    # To close up `E + T` would hide that the sign may be meant as a terminal.
    if piece.set_apart and "\n" not in following.gap and following.kind not in _NO_SPACE_BEFORE:
        return True
    if not piece.respaced:
        return bool(piece.gap)
    empty_block = (before.kind, piece.kind) == ("LBRACE", "RBRACE")
    joined = before.kind == "LPAR" or (piece.kind, piece.owner) == ("LPAR", "call")
    return not (piece.kind in _NO_SPACE_BEFORE or joined or empty_block)


def _lines(pieces: list[_Piece]) -> list[Line]:
    lines: list[Line] = []
    levels = [_Level(0)]
    before = _Piece("LBRACE", "", "start", True, "")
    pieces[0] = replace(pieces[0], gap="\n" + pieces[0].gap)
    for piece, following in zip(pieces, [*pieces[1:], pieces[-1]], strict=True):
        level = levels[-1]
        closes = piece.kind in ("RBRACE", "RPAR", "$END")
        begins = not level.bracket and (piece.after_break or before.kind in ("LBRACE", "SEMICOLON"))
        if begins:
            level.arrow = None
        if "\n" in piece.gap:
            line = _next_line(piece, level, begins or closes)
            lines += _between(piece.gap, lines, line, before.kind in ("LBRACE", "LPAR"), closes)
            if closes:
                line.indent = max(line.indent - _STEP, -1 if line.anchor else 0)
            line.begins = begins and not closes
            lines.append(line)
        line = lines[-1]
        word = Word(piece.text, 1 if line.words and _is_spaced(before, piece, following) else 0)
        line.words.append(word)
        if (piece.kind, piece.owner) in _ALIGNED and line.begins and line.sign is None:
            line.sign, line.shape = word, piece.owner
        if piece.kind in ("SEMICOLON", "LBRACE") and line.sign is None:
            line.begins = False  # a sign that comes later belongs to another statement
        if piece.kind == "ARROW":
            level.arrow = word
        elif piece.owner == "weight" and "\n" in following.gap and len(line.words) > 2:
            alone = all(each.text not in ("|", "@") for each in line.words[1:-2])
            line.weight = len(line.words) - 2 if alone else 0
        elif piece.kind == "LBRACE":
            levels.append(_Level(level.indent + _STEP, level.anchor))
        elif piece.kind == "LPAR":
            hangs = "\n" in following.gap
            levels.append(
                _Level(line.indent + _STEP, line.anchor, True) if hangs else _Level(1, word, True)
            )
        elif closes:
            levels.pop()
        before = piece
    return lines[:-1]


def _next_line(piece: _Piece, level: _Level, begins: bool) -> Line:
    """An empty line, indented for a piece. Bars stand so that the alternatives line up."""
    if level.bracket:
        under_bracket = piece.kind in BARS and level.indent == 1
        return Line(0 if under_bracket else level.indent, level.anchor, continues=True)
    if piece.kind in BARS and level.arrow:
        return Line(len(level.arrow.text) - len(piece.text), level.arrow, continues=True)
    return Line(level.indent + (0 if begins else _STEP), level.anchor, continues=not begins)


def _between(gap: str, lines: list[Line], like: Line, opens: bool, closes: bool) -> list[Line]:
    """The comments and single blank lines of a gap. Its first comment ends the line before."""
    trailing, *rest, _ = (part.strip() for part in gap.split("\n"))
    if lines:
        lines[-1].comment = trailing
    text = re.sub("\n{3,}", "\n\n", "\n" + "".join(part + "\n" for part in rest))[1:]
    text = text.lstrip("\n") if opens else text
    parts = text.split("\n")[:-1]
    if closes and parts[-1:] == [""]:
        parts.pop()
    return [Line(like.indent, like.anchor, comment=part, continues=bool(part)) for part in parts]
