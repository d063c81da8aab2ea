"""Text to a syntax tree. A statement that does not parse is reported and left out."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TypeAlias
from weakref import WeakValueDictionary

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from structpr.core.diagnostics import Diagnostic, Source, Span
from structpr.core.limits import check_limit
from structpr.dsl.notations import quote_warnings, repeat_warnings, textbook_scopes
from structpr.dsl.syntax_errors import Stop, describe
from structpr.dsl.textbook import ParsedRule, parse_rules
from structpr.dsl.textbook_layout import STRING, Scope

Node: TypeAlias = Tree[Token]

_MOST_ERRORS = 30
STATEMENT_ENDS = {"_NEWLINE", "SEMICOLON", "LBRACE", "RBRACE"}
# The statements that define a name for rules to use.
DEFINITIONS = ("class_", "part")
BARS = {"_BAR": "|", "INTERLEAVE": "||"}
LINE_BREAKS = {"_NEWLINE", "_LIST_BREAK"}
# The words that may follow the `=` of a class. `register_kind` adds to them.
BODY_KEYWORDS = ["etalons", "prosite", "iupac", "automaton"]
BODY_KEYWORDS += ["pushdown", "turing", "linear-bounded", "mealy"]
BODY_KEYWORDS += ["programmed", "indexed", "conditional", "array", "weights", "usual"]
_PIECE = re.compile(STRING + r"|#.*|\{[\d, ]+\}|\n(?:\s|#.*)*+|.")
_STARTS_STATEMENT = re.compile(r"\}|class\b|.*(?:->|→|::=)")


@dataclass
class Syntax:
    """The statements of a source, with what went wrong."""

    statements: list[Node] = field(default_factory=list)
    faults: list[Diagnostic] = field(default_factory=list)
    lost: str = ""  # the text of the statements left out, which may define names
    complete: bool = True  # false if parsing was given up
    tokens: list[Token] = field(default_factory=list)  # with those that the tree leaves out
    left_out: list[Span] = field(default_factory=list)  # where the lost statements stand
    warnings: list[Diagnostic] = field(default_factory=list)
    printed: list[Span] = field(default_factory=list)  # the rules that are in textbook notation


_held: WeakValueDictionary[Source, Syntax] = WeakValueDictionary()


@cache
def parser() -> Lark:
    """The parser. Its tables take half a second to build, so they are kept beside the bytecode."""
    grammar = Path(__file__).with_name("spr.lark")
    tables = grammar.with_name("__pycache__") / f"spr.{sys.implementation.cache_tag}.tables"
    with suppress(OSError):
        tables.parent.mkdir(exist_ok=True)
    options = {"parser": "lalr", "propagate_positions": True, "maybe_placeholders": False}
    return Lark(grammar.read_text("utf-8"), cache=str(tables), **options)


@cache
def keywords() -> dict[str, list[str]]:
    """The words of each terminal of spr.lark that stands for fixed words."""
    starts = (
        (t.name, re.match(r"\(?([a-z][a-z|-]+)", t.pattern.value)) for t in parser().terminals
    )
    return {name: start[1].split("|") for name, start in starts if start}


def make_source(name: str, text: str) -> Source:
    """A source without a byte-order mark, whatever line ends the text has."""
    return Source(name, re.sub("\r\n?", "\n", text.removeprefix("\ufeff")))


def respelt(text: str, like: str) -> str:
    """The text of a source, with the byte-order mark and the line ends of the text it came from."""
    line_end = re.search("\r\n?|\n", like)
    mark = "\ufeff" if like.startswith("\ufeff") else ""
    return mark + text.replace("\n", line_end[0] if line_end else "\n")


def hold(source: Source, read: Callable[[Source], Syntax] | None = None) -> Syntax:
    """Parse a source. While the caller keeps the answer, `parse` reuses it for that source."""
    _held[source] = syntax = _held.get(source) or (read or parse)(source)
    return syntax


def parse(source: Source) -> Syntax:
    """The statements of a source in either notation."""
    if _held and (held := _held.get(source)):
        return replace(held)
    scopes = textbook_scopes(source, _statement_keywords())
    if scopes is not None:
        return _parse_textbook(source, scopes)
    syntax = parse_usual(source, source.text)
    syntax.warnings += repeat_warnings(source, syntax.tokens)
    return syntax


def is_textbook(source: Source) -> bool:
    return textbook_scopes(source, _statement_keywords()) is not None


def _statement_keywords() -> Iterator[str]:
    """The words with which a statement can begin. Nothing is built until they are needed."""
    for kind in parser().parse_interactive("").accepts():
        yield from keywords().get(kind, ())


def token_end(token: Token) -> int:
    """Where a token's own text ends. A bar's token also holds the white space after it."""
    return (token.start_pos or 0) + len(BARS.get(token.type, token))


def replaced(text: str, changes: Iterable[tuple[Span, str]]) -> str:
    """The text with another in the place of each span. The spans do not overlap."""
    parts: list[str] = []
    done = 0
    for span, new in sorted(changes, key=lambda change: change[0].start):
        parts += text[done : span.start], new
        done = span.end
    return "".join(parts) + text[done:]


def masked(text: str, rules: Iterable[Span]) -> str:
    """The text with a usual rule of the same length in the place of each of these."""
    sizes = ((rule, rule.end - rule.start) for rule in rules)
    return replaced(text, ((rule, ("S→S" if size > 2 else "").ljust(size)) for rule, size in sizes))


def _parse_textbook(source: Source, scopes: list[Scope]) -> Syntax:
    """The parser reads all but the rules, whose own trees and tokens then replace their masks."""
    rules = {each.printed.span.start: each for scope in scopes for each in parse_rules(scope)}
    spans = [each.printed.span for each in rules.values()]
    syntax = parse_usual(source, masked(source.text, spans))
    syntax.printed = spans
    syntax.warnings += quote_warnings(scopes)
    for rule in (each.printed for each in rules.values() if each.printed.faults):
        syntax.faults += rule.faults
        syntax.lost += rule.span.text + "\n"
    syntax.statements = list(_unmasked(syntax.statements, rules))
    tokens: list[Token] = []
    done = 0
    for token in syntax.tokens:
        start = token.start_pos or 0
        if start in rules:
            tokens += rules[start].tokens
            done = rules[start].printed.span.end
        elif start >= done:
            tokens.append(token)
    syntax.tokens = tokens
    return syntax


def _unmasked(statements: list[Node], rules: dict[int, ParsedRule]) -> Iterator[Node]:
    """The statements with the true rules, except those that have faults."""
    for node in statements:
        if node.data == "rule" and (rule := rules.get(node.meta.start_pos)):
            if not rule.printed.faults:
                yield rule.node
            continue
        for block in node.find_data("block"):
            inside = [child for child in block.children if isinstance(child, Tree)]
            block.children = list(_unmasked(inside, rules))
        yield node


def parse_usual(source: Source, text: str) -> Syntax:
    """Parse, and after each error blank out its statement and parse again."""
    syntax = Syntax()
    while isinstance(outcome := _attempt(source, text, syntax.tokens), Stop):
        fault = describe(outcome, source, list(chain(*keywords().values())), BODY_KEYWORDS)
        if fault not in syntax.faults:
            syntax.faults.append(fault)
        begin, end = outcome.statement, _statement_end(text, outcome)
        if outcome.at >= len(text.rstrip()) and not text[begin:].strip() and outcome.open:
            text += "\n}"
        elif (
            len(syntax.faults) == _MOST_ERRORS
            or not text[begin:end].strip()
            or begin > len(source.text)
        ):
            syntax.complete = False
            return syntax
        else:
            syntax.lost += text[begin:end] + "\n"
            syntax.left_out.append(Span(source, begin, end))
            text = text[:begin] + " " * (end - begin) + text[end:]
    syntax.statements = [child for child in outcome.children if isinstance(child, Tree)]
    return syntax


def _attempt(source: Source, text: str, taken: list[Token]) -> Node | Stop:
    taken.clear()
    run = parser().parse_interactive(text)
    opened: list[Token] = []
    statement = 0
    previous = None
    token = None
    try:
        for upcoming in run.iter_parse():  # a token is given out before the parser takes it
            previous, token = token, upcoming
            taken.append(token)
            statement = _note(previous, opened, statement)
            start = token.start_pos or 0
            if previous and previous.type == "EQUAL" and _is_unknown_kind(token):
                return Stop(text, start, statement, opened, frozenset(run.accepts()))
            if token.type == "LPAR":
                check_limit("nesting", len(opened), f"{Span(source, start, start)}: this bracket")
        previous, token = token, None
        statement = _note(previous, opened, statement)
        tree: Node = run.feed_eof(previous)
    except UnexpectedInput as error:
        at = error.pos_in_stream or 0
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            at = len(text)
        elif token is not None and token.start_pos != at:  # the lexer stopped, after this token
            statement = _note(token, opened, statement)
        return Stop(text, at, statement, opened, frozenset(run.accepts()))
    return tree


def _is_unknown_kind(token: Token) -> bool:
    """spr.lark takes any name after the `=` of a class, since kinds are registered later."""
    return token.type == "NAME" and token not in BODY_KEYWORDS


def _note(token: Token | None, opened: list[Token], statement: int) -> int:
    """Keep track of a token that was taken; return where the current statement begins."""
    if token is None:
        return statement
    if token.type in ("LPAR", "LBRACE"):
        opened.append(token)
    elif token.type in ("RPAR", "RBRACE"):
        opened.pop()
    begins = token.type in STATEMENT_ENDS and not (opened and opened[-1].type == "LPAR")
    return (token.end_pos or 0) if begins else statement


def _statement_end(text: str, stop: Stop) -> int:
    """Where the faulty statement ends, with any block that it opens."""
    brackets, braces = sum(token.type == "LPAR" for token in stop.open), 0
    for piece in _PIECE.finditer(text, stop.at):
        brackets += {"(": 1, ")": -1}.get(piece[0], 0)
        braces += {"{": 1, "}": -1}.get(piece[0], 0)
        if braces < 0:
            in_block = any(token.type == "LBRACE" for token in stop.open)
            return piece.start() if in_block else piece.end()
        if not braces and piece[0][0] in ";\n":
            goes_on = brackets > 0 and not _STARTS_STATEMENT.match(text, piece.end())
            if piece[0] == ";" or not (goes_on or text.startswith(("|", "{"), piece.end())):
                return piece.start()
    return len(text)
