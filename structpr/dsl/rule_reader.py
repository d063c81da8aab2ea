"""Rules and automaton blocks, from their syntax trees."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby

from lark import Token, Tree

from structpr.bodies.automaton_block import Arc
from structpr.core.alphabet import nfc
from structpr.dsl.item_reader import MARKS, read_marked, split_action
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader, subtrees, tokens
from structpr.grammar.expressions import (
    EMPTY,
    Anchor,
    Expression,
    Nonterminal,
    Repeat,
    Terminal,
    choose,
    concatenate,
    interleave,
    replace_leaves,
    row_of,
    with_labels_on_leaves,
)
from structpr.grammar.regex import parse_regex, repeat_counts
from structpr.grammar.rules import Rule


def read_rule(reader: Reader, node: Node) -> Iterator[Rule]:
    """A rule for each alternative."""
    row, *alternatives = subtrees(node)
    parts = row_of(_expression(reader, row))
    left = tuple(part for part in parts if isinstance(part, Nonterminal) or _is_single(part))
    if len(left) < len(parts) or subtrees(row):
        mend: str | None = "write each case as a rule of its own"
        reader.fault("left-side", "a left side holds plain symbols only", row, mend)
    elif not any(isinstance(symbol, Nonterminal) for symbol in left):
        listed = any(reader.alphabet.lists(token) for token in tokens(row))
        mend = "a name that the alphabet lists is a terminal; choose another" if listed else None
        if reader.textbook and not listed:
            mend = "write a capital, or a name in <...>"
        reader.fault("left-side", "a left side needs a nonterminal", row, mend)
    else:
        for alternative in alternatives:
            right, action = split_action(reader, subtrees(alternative)[0])
            weight = _weight(reader, alternative)
            span = reader.span(alternative)
            expression = _expression(reader, right)
            if action:
                expression = with_labels_on_leaves(expression)
            yield Rule(left, expression, weight, span, action)  # type: ignore[arg-type]


def _is_single(part: Expression) -> bool:
    return isinstance(part, Terminal) and part.symbols.size == 1


def _weight(reader: Reader, node: Node) -> Fraction | float | None:
    weights = subtrees(node, "weight")
    n_faults = len(reader.faults)
    weight = reader.number(tokens(weights[0])[0], "a weight") if weights else None
    return weight if len(reader.faults) == n_faults else None


def _expression(reader: Reader, item: Node | Token) -> Expression:
    if isinstance(item, Tree):
        if item.data == "repeat":
            return _repeat(reader, item)
        if item.data in MARKS:
            return read_marked(reader, item, _expression)
        if any(map(_is_bars, item.children)):
            return _interleaving(reader, item)
        join = choose if item.data == "group" else concatenate
        return join([_expression(reader, child) for child in item.children])
    if item.type == "REGEX":
        pattern = read_regex(reader, item, in_rule=True)
        return replace_leaves(pattern, lambda leaf: EMPTY if isinstance(leaf, Anchor) else leaf)
    if item.type == "NAME" and not reader.is_empty(item) and not reader.alphabet.lists(nfc(item)):
        return Nonterminal(reader.text(item), reader.span(item))
    return concatenate(map(Terminal, reader.row(item)))


def _is_bars(item: Node | Token) -> bool:
    return isinstance(item, Token) and item.type == "INTERLEAVE"


def _interleaving(reader: Reader, row: Node) -> Expression:
    if reader.dialect.objects != "strings":
        reader.fault("misplaced", f"rules about {reader.dialect.objects} have no `||`", row)
        return EMPTY
    branches = (items for is_bars, items in groupby(row.children, _is_bars) if not is_bars)
    return interleave(concatenate(_expression(reader, x) for x in items) for items in branches)


def read_regex(reader: Reader, token: Token, in_rule: bool = False) -> Expression:
    with reader.inside(token, exact=True):
        return parse_regex(nfc(token[1:-1]), reader.alphabet, in_rule)
    return EMPTY


def _repeat(reader: Reader, node: Node) -> Expression:
    sign, *stacked = (token for token in tokens(node) if token.type == "REPEAT")
    least, most = repeat_counts(sign)
    lazy = stacked == ["?"] and stacked[0].start_pos == sign.end_pos
    if stacked and not lazy:
        mend = f"group the inner one if you mean it: (...{sign}){stacked[0]}"
        message = f"`{stacked[0]}` cannot follow the repeat `{sign}`"
        reader.fault("repeat", message, stacked[0], mend)
    elif most is not None and most < least:
        mend = f"write {{{most},{least}}}"
        reader.fault("repeat", f"the repeat {sign} runs backwards", sign, mend)
    return Repeat(_expression(reader, node.children[0]), least, most, lazy)


def read_arcs(reader: Reader, nodes: list[Node]) -> Iterator[Arc]:
    """The arcs and the final states among the statements of an automaton block."""
    finals: set[str] = set()
    for node in nodes:
        weight = _weight(reader, node)
        if node.data == "final":
            for token in tokens(node):
                if (name := reader.text(token)) not in finals:
                    finals.add(name)
                    yield Arc(name, weight=weight, span=reader.span(token))
        elif node.data == "arc":
            source, _, target, label = tokens(node)
            ends = reader.text(source), reader.text(target)
            spans = reader.span(node), reader.span(target)
            yield Arc(*ends, tuple(reader.row(label)), weight, *spans)
