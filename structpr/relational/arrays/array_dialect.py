"""How a grammar file about arrays is read."""

import math
from dataclasses import replace

from lark import Token

from structpr.classes.body import Body
from structpr.classes.definitions import Specification
from structpr.core.alphabet import nfc
from structpr.core.limits import check_limit
from structpr.dsl.controlled_reader import own_start
from structpr.dsl.dialects import Dialect
from structpr.dsl.settings import Statements
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader, subtrees, tokens
from structpr.grammar.expressions import Nonterminal, Terminal
from structpr.grammar.regex import repeat_counts
from structpr.relational.arrays.array_classes import ArrayGrammar, Arrays
from structpr.relational.arrays.array_grammar import (
    ArrayRule,
    Either,
    Joined,
    Layout,
    Repeated,
    may_vanish,
    symbols_of,
)


def _joined(items: list[Layout], downward: bool) -> Layout:
    flat: list[Layout] = []
    for item in items:
        flat += item.items if isinstance(item, Joined) and item.downward == downward else [item]
    return flat[0] if len(flat) == 1 else Joined(tuple(flat), downward)


def _layout(reader: Reader, item: Node | Token) -> Layout:
    if isinstance(item, Token):
        is_name = item.type == "NAME" and not reader.is_empty(item)
        if is_name and not reader.alphabet.lists(nfc(item)):
            return Nonterminal(reader.text(item), reader.span(item))
        cells: list[Layout] = [Terminal(symbols) for symbols in reader.row(item)]
        if not cells:
            mend = "make the block optional where it is used, with `?`"
            reader.fault("array", "a block has at least one cell", item, mend)
        return _joined(cells or [Terminal(reader.alphabet.universe)], downward=False)
    if item.data == "tiling":
        return _repeated(reader, item)
    items = [_layout(reader, child) for child in item.children]
    if item.data == "patch":
        return items[0] if len(items) == 1 else Either(tuple(items))
    return _joined(items, downward=item.data == "layers")


def _repeated(reader: Reader, node: Node) -> Layout:
    item, *signs = node.children
    layout = _layout(reader, item)
    check_limit("nesting", len(signs), f"{reader.span(node)}: this repeat")
    for sign in (each for each in signs if isinstance(each, Token)):
        least, most = repeat_counts(sign.removeprefix("/"))
        if most is not None and most < least:
            reader.fault("repeat", f"the repeat {sign} runs backwards", sign)
        layout = Repeated(layout, least, most, sign.startswith("/"))
    return layout


class ArrayDialect(Dialect):
    objects = "arrays"
    unused = (
        *Dialect.unused,
        *("part", "attributes", "attribute_costs", "noise", "encode", "prior", "loss"),
    )
    mend_for_unused = None
    has_fields = False

    def array(self, reader: Reader, node: Node) -> Body:
        rules = []
        for statement in subtrees(node, "rule"):
            left, *alternatives = subtrees(statement)
            head = _layout(reader, tokens(left)[0])
            if not isinstance(head, Nonterminal):
                reader.fault("left-side", "a left side needs a nonterminal", left)
                continue
            for alternative in alternatives:
                right = _layout(reader, alternative)
                if may_vanish(right):
                    mend = "repeat with `+`, and make the block optional where it is used"
                    reader.fault("array", "a block has at least one cell", alternative, mend)
                rules.append(ArrayRule(head.name, right, reader.span(alternative)))
        used = [symbol for rule in rules for symbol in symbols_of(rule.right)]
        start = own_start(reader, node, [rule.head for rule in rules], used)
        return ArrayGrammar(tuple(rules), start, reader.alphabet)

    def finish(
        self, file: Specification, statements: Statements, readers: list[Reader]
    ) -> Specification:
        reader = statements.reader
        if file.alphabet.words:
            reader.fault("misplaced", "a cell is one character", file.spans["symbols"])
        for each in file.classes:
            if not isinstance(each.body, ArrayGrammar) and each.span:
                mend = 'write `class x = array { S -> "ab" / "cd" }`'
                reader.fault(
                    "misplaced", "a class of arrays needs an array grammar", each.span, mend
                )
        tables = [(file.costs, file.spans.get("costs")), *((x.costs, x.span) for x in file.classes)]
        for costs, span in tables:
            entries = costs.entries if costs else ()
            if span and any(x.kind != "substitute" and x.value < math.inf for x in entries):
                message = "an array keeps its shape, so only `substitute` has a cost"
                reader.fault("misplaced", message, span)
        return replace(file, domain=Arrays())


DIALECT = ArrayDialect()
