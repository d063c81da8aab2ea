"""Labels, guards, actions and the nodes of trees, from their syntax trees."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from lark import Token, Tree

from structpr.core.alphabet import nfc
from structpr.dsl.formula_reader import read_formula
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader, subtrees
from structpr.grammar.expressions import (
    EMPTY,
    Anchor,
    Expression,
    Symbol,
    choose,
    labelled,
    leaves,
    replace_leaves,
)
from structpr.grammar.formulas import Formula, all_of, variables

MARKS = ("labelled", "braced", "node")


def _is_action(item: Node | Token) -> bool:
    clauses = item.children[1:] if isinstance(item, Tree) and item.data == "braced" else ()
    return any(isinstance(each, Tree) and each.data != "guard" for each in clauses)


def split_action(reader: Reader, row: Node) -> tuple[Node, tuple[tuple[str, Formula], ...]]:
    """An alternative's row without the action at its end, and that action's clauses."""
    *before, last = row.children
    if isinstance(last, Token):
        return row, ()
    label, item = last.children if last.data == "labelled" else (None, last)
    if isinstance(item, Token) or not _is_action(item) or not reader.dialect.has_fields:
        return row, ()
    reader.attributed = True
    for outer in row.find_data("labelled"):
        if len(list(outer.find_data("labelled"))) > 1:
            message = f"the label `{nfc(str(outer.children[0])[:-1])}` lies over another one"
            reader.fault("formula", message, outer.children[0])
    rest = item.children[0]
    rest = rest if label is None else Tree("labelled", [label, rest], last.meta)
    return Tree("row", [*before, rest], row.meta), tuple(_clauses(reader, item))


def _clauses(reader: Reader, braced: Node) -> Iterator[tuple[str, Formula]]:
    touching = reader.source.text.startswith("{", reader.span(braced.children[0]).end)
    for clause in (each for each in braced.children[1:] if isinstance(each, Tree)):
        name = nfc(str(clause.children[0])) if clause.data == "assignment" else ""
        formula = read_formula(reader, clause.children[-1], condition=not name)
        if clause.data == "guard":
            reader.fault("formula", "among attribute rules a condition needs `if`", clause)
        elif "." in name:
            message = "a rule computes attributes of its left side only"
            reader.fault("formula", message, clause, f"write `{name.rpartition('.')[2]} = ...`")
        elif touching and name in reader.attributes and not any(variables(formula)):
            mend = (
                f"write `==` for a guard, or a space before `{{` to give the left side its `{name}`"
            )
            reader.fault("formula", "this looks like a guard, but `=` computes", clause, mend)
        yield name, formula


def read_marked(
    reader: Reader, node: Node, expression: Callable[[Reader, Node | Token], Expression]
) -> Expression:
    """One of `MARKS`. `expression` reads what is within it."""
    inner = expression(reader, node.children[1 if node.data == "labelled" else 0])
    if node.data == "node":
        rows = [expression(reader, row) for row in node.children[1:]]
        return reader.dialect.node(reader, node, inner, choose(rows) if rows else EMPTY)
    if not reader.dialect.has_fields:
        reader.fault("misplaced", "tree grammars have no labels, guards or attributes", node)
        return inner
    if node.data == "labelled":
        return labelled(inner, nfc(str(node.children[0])[:-1]))
    reader.attributed = True
    if _is_action(node):
        mend = "move them there; a guard is a bare condition, with `==` for equality"
        reader.fault("formula", "attribute rules stand at the end of an alternative", node, mend)
        return inner
    guards = [read_formula(reader, each.children[0], True) for each in subtrees(node, "guard")]
    if not guards or not any(leaves(inner)):
        if not reader.lost:
            message = "ε has no attributes to guard" if guards else "these braces are empty"
            reader.fault("formula", message, node, "a repeat is {m}, {m,n} or {m,}")
        return inner
    return replace_leaves(inner, lambda leaf: _guarded(leaf, all_of(guards)))


def _guarded(leaf: Symbol | Anchor, guard: Formula) -> Expression:
    if isinstance(leaf, Anchor):
        return leaf
    return replace(leaf, guard=guard if leaf.guard is None else all_of([leaf.guard, guard]))
