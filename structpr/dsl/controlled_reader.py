"""Programmed, indexed and conditional grammars, from their syntax trees."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from lark import Token, Tree

from structpr.automata.conditional import ANY_SYMBOL, Condition, ConditionalGrammar
from structpr.bodies.controlled_rules import ControlledRules
from structpr.classes.body import Body
from structpr.core.alphabet import nfc
from structpr.core.diagnostics import suggest
from structpr.core.limits import check_limit
from structpr.core.symbols import quote
from structpr.dsl.machine_reader import require_plain_strings
from structpr.dsl.rule_reader import read_rule
from structpr.dsl.settings import Statements
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader, subtrees, tokens
from structpr.grammar.expressions import (
    BARE_NAME,
    Expression,
    Nonterminal,
    expanded_size,
    leaves,
)
from structpr.grammar.indexed import IndexedGrammar, Indices, Stacking
from structpr.grammar.programmed import Fields, ProgrammedGrammar
from structpr.grammar.rules import Grammar, Rule


def own_start(reader: Reader, node: Node, heads: list[str], used: Sequence[Expression]) -> str:
    """The start of a block of rules that cannot name other classes, so each name needs a rule."""
    if len(subtrees(node)) == len(subtrees(node, "start_")) and not reader.lost:
        reader.fault("empty", "the grammar has no rules", node)
    start = Nonterminal(heads[0] if heads else "S")
    if given := Statements(reader, subtrees(node, "start_")).one("start"):
        start = Nonterminal(reader.text(tokens(given)[0]), reader.span(given))
        used = [start, *used]
    known = {ANY_SYMBOL.name, *heads, *BARE_NAME.findall(reader.lost)}
    for symbol in used:
        if isinstance(symbol, Nonterminal) and symbol.name not in known:
            mend = suggest(symbol.name, heads) if len(symbol.name) > 1 else None
            mend = mend or f"write {quote(symbol.name)} if it is a terminal, or give it a rule"
            reader.fault("undefined", f"`{symbol.name}` has no rule", symbol.span or node, mend)
            known.add(symbol.name)
    return start.name


def _core(
    reader: Reader, node: Node, rules: list[Rule], tested: Iterable[Expression] = ()
) -> Grammar:
    require_plain_strings(reader, node)
    used = [leaf for each in (*(rule.right for rule in rules), *tested) for leaf in leaves(each)]
    start = own_start(reader, node, [rule.head for rule in rules], used)
    return Grammar(tuple(rules), start, reader.alphabet)


def _programmed(reader: Reader, node: Node) -> Body:
    rules: list[Rule] = []
    fields: list[Fields] = []
    labels: set[str] = set()
    for statement in subtrees(node, "programmed_rule"):
        (token,) = tokens(statement)
        label = reader.text(token)
        if label in labels:
            mend = "put `|` between the alternatives of one rule"
            reader.fault("duplicate", f"another rule has the label `{label}`", token, mend)
        labels.add(label)
        success, failure = (
            tuple(reader.text(x) for field in subtrees(statement, kind) for x in tokens(field))
            for kind in ("success", "failure")
        )
        for rule in read_rule(reader, subtrees(statement)[0]):
            rules.append(rule)
            fields.append(Fields(label, success, failure))
    labels.update(BARE_NAME.findall(reader.lost))
    for field in node.find_pred(lambda each: each.data in ("success", "failure")):
        for token in tokens(field):
            if reader.text(token) not in labels:
                reader.fault("undefined", f"no rule has the label `{token}`", token)
    return ControlledRules(ProgrammedGrammar(_core(reader, node, rules), tuple(fields)))


def _stacks(reader: Reader, row: Node) -> Iterator[Indices]:
    """The indices after each nonterminal of a row."""
    own = tokens(row)
    for token, following in zip(own, [*own[1:], None], strict=True):
        is_nonterminal = token.type == "NAME" and not (
            reader.is_empty(token) or reader.alphabet.lists(nfc(token))
        )
        if following is None or following.type != "INDICES":
            if is_nonterminal:
                yield ()
            continue
        indices = tuple(nfc(following[1:-1]).replace(",", " ").split())
        if not is_nonterminal:
            reader.fault("index", "only a nonterminal has indices", following)
        elif not indices:
            mend = "to tell the bottom of a stack, push an index of your own first"
            reader.fault("index", "these brackets are empty", following, mend)
        yield indices


def _without_indices(node: Node) -> Node:
    kept = (x for x in node.children if isinstance(x, Tree) or x.type != "INDICES")
    children = [_without_indices(x) if isinstance(x, Tree) else x for x in kept]
    return Tree(node.data, children, node.meta)


def _indexed(reader: Reader, node: Node) -> Body:
    rules: list[Rule] = []
    stackings = []
    for statement in subtrees(node, "rule"):
        left, *alternatives = subtrees(statement)
        popped = next(_stacks(reader, left), ())
        if len(popped) > 1:
            reader.fault("index", "a rule pops one index at most", left)
        own = read_rule(reader, _without_indices(statement))
        for rule, alternative in zip(own, alternatives, strict=False):
            rules.append(rule)
            pushes = tuple(_stacks(reader, subtrees(alternative)[0]))
            stackings.append(Stacking(popped[0] if popped else None, pushes))
    return ControlledRules(IndexedGrammar(_core(reader, node, rules), tuple(stackings)))


def _with_named_dots(item: Node | Token) -> Node | Token:
    if isinstance(item, Tree):
        return Tree(item.data, list(map(_with_named_dots, item.children)), item.meta)
    return item.update("NAME") if item.type == "ANY" else item


def _condition(reader: Reader, node: Node) -> Condition:
    (row,) = subtrees(node)
    odd: list[Node | Token] = [*row.find_pred(lambda x: x.data in ("labelled", "braced", "node"))]
    odd += row.scan_values(lambda x: isinstance(x, Token) and x.type in ("REGEX", "INTERLEAVE"))
    if odd:
        reader.fault("condition", "a condition has only symbols, sets, groups and repeats", odd[0])
        return Condition(ANY_SYMBOL, True)
    left = Tree("row", [Token("NAME", ANY_SYMBOL.name)], node.meta)
    right = Tree("alternative", [_with_named_dots(row)], node.meta)
    pattern = next(read_rule(reader, Tree("rule", [left, right], node.meta))).right
    check_limit("expansion", expanded_size(pattern), f"{reader.span(node)}: the condition")
    return Condition(pattern, node.data == "permit")


def _conditional(reader: Reader, node: Node) -> Body:
    rules: list[Rule] = []
    conditions = []
    for statement in subtrees(node, "conditional_rule"):
        core, *clauses = subtrees(statement)
        own = tuple(_condition(reader, clause) for clause in clauses)
        for rule in read_rule(reader, core):
            rules.append(rule)
            conditions.append(own)
    tested = (each.pattern for own in conditions for each in own)
    return ControlledRules(
        ConditionalGrammar(_core(reader, node, rules, tested), tuple(conditions))
    )


# By the names of their rules in spr.lark.
CONTROLLED: dict[str, Callable[[Reader, Node], Body]] = {
    "programmed": _programmed,
    "indexed": _indexed,
    "conditional": _conditional,
}
