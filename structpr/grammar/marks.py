"""What rules say beyond strings: labels, guards and actions, and the nodes of trees.

Each is held in a kind of terminal or nonterminal, so that a marked grammar is also an ordinary
one, its *skeleton*, which the checks and the engines for strings understand.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from structpr.core.attributes import AttributedString
from structpr.core.labelled_trees import LabelledTree
from structpr.core.symbols import SymbolSet
from structpr.grammar.definitions import ClassDefinition, Etalons, Specification, start_name
from structpr.grammar.expressions import (
    EMPTY,
    Anchor,
    Expression,
    Nonterminal,
    Symbol,
    Terminal,
    concatenate,
    leaves,
    replace_leaves,
)
from structpr.grammar.formulas import Call, Formula, Variable, all_of, formula_text
from structpr.grammar.notation import expression_text, grammar_lines
from structpr.grammar.rules import Grammar, Rule


@dataclass(frozen=True, slots=True)
class MarkedTerminal(Terminal):
    label: str = ""
    guard: Formula | None = None


@dataclass(frozen=True, slots=True)
class MarkedNonterminal(Nonterminal):
    label: str = ""
    guard: Formula | None = None


@dataclass(frozen=True, slots=True)
class Opening(Terminal):
    """The label of a tree's node, whose children follow up to the matching `CLOSING`."""


# A lone surrogate keeps these words apart from all labels that text can hold.
END_OF_NODE, NO_LABEL = "\ud800end", "\ud800none"
CLOSING = Terminal(SymbolSet.of(END_OF_NODE))


def label_of(leaf: Symbol | Anchor) -> str:
    return leaf.label if isinstance(leaf, MarkedTerminal | MarkedNonterminal) else ""


def guard_of(leaf: Symbol | Anchor) -> Formula | None:
    return leaf.guard if isinstance(leaf, MarkedTerminal | MarkedNonterminal) else None


def marked(leaf: Symbol | Anchor, label: str = "", guard: Formula | None = None) -> Expression:
    """The leaf with a label, or with one more guard."""
    guards = [each for each in (guard_of(leaf), guard) if each is not None]
    marks = label or label_of(leaf), all_of(guards) if guards else None
    if isinstance(leaf, Terminal):
        return MarkedTerminal(leaf.symbols, *marks)
    return (
        MarkedNonterminal(leaf.name, leaf.span, *marks) if isinstance(leaf, Nonterminal) else leaf
    )


def is_marked(rule: Rule) -> bool:
    return bool(rule.action) or any(label_of(x) or guard_of(x) for x in leaves(rule.right))


def has_conditions(grammar: Grammar) -> bool:
    """Whether some rule applies only if computed attributes allow it."""
    return any(
        any(not name for name, _ in rule.action) or any(map(guard_of, rule.uses()))
        for rule in grammar.rules
    )


def skeleton(definition: ClassDefinition, file: Specification) -> ClassDefinition:
    """The class as one of strings. Etalons with more than symbols become rules.

    A tree is then the string of its labels in preorder, with `END_OF_NODE` after each subtree.
    """
    body, alphabet = definition.body, file.alphabet
    if isinstance(body, Etalons) and definition.beyond and file.objects != "graphs":
        left = (Nonterminal(start_name(definition.name, alphabet)),)
        row = _tree_row if file.objects == "trees" else _attributed_row
        rules = (Rule(left, concatenate(row(x, file)), span=definition.span) for x in body.strings)
        definition = replace(definition, body=Grammar(tuple(rules), left[0].name, alphabet))
        return replace(definition, form="rules", beyond="")
    if isinstance(body, Grammar) and file.objects == "trees":
        body = replace(body, rules=tuple(replace(r, right=_closed(r.right)) for r in body.rules))
    return replace(definition, body=body, beyond="")


def _closed(expression: Expression) -> Expression:
    """With each terminal that stands alone as a node without children."""

    def close(leaf: Symbol | Anchor) -> Expression:
        if not isinstance(leaf, Terminal) or leaf == CLOSING:
            return leaf
        opening = Opening(leaf.symbols - CLOSING.symbols)
        return opening if isinstance(leaf, Opening) else concatenate([opening, CLOSING])

    return replace_leaves(expression, close)


def _tree_row(text: object, file: Specification) -> Iterator[Expression]:
    for label, closed in LabelledTree.of(text).closings():
        yield Opening(SymbolSet.of(file.alphabet.canonical(label or NO_LABEL)))
        yield from [CLOSING] * closed


def _attributed_row(text: object, file: Specification) -> Iterator[Expression]:
    string = AttributedString.of(text, file.alphabet.words)
    for at, symbol in enumerate(string.listed(file.alphabet.words)):
        values = ((name, float(column[at])) for name, column in string.attributes.items())
        equal: list[Formula] = [Call("==", (Variable(n), x)) for n, x in values if x == x]
        leaf = Terminal(SymbolSet.of(file.alphabet.canonical(symbol)))
        yield marked(leaf, guard=all_of(equal)) if equal else leaf


def marked_lines(grammar: Grammar) -> Iterator[str]:
    """`grammar_lines`, with the marks. Each marked leaf is given its text as a name."""

    def spelt(leaf: Symbol | Anchor) -> Expression:
        text, label, guard = expression_text(leaf, grammar.alphabet), label_of(leaf), guard_of(leaf)
        if leaf == CLOSING or isinstance(leaf, Opening):
            return Nonterminal("\0>" if leaf == CLOSING else f"{text}<\0")
        if guard is not None:
            text += f"{{{formula_text(guard)}}}"
        return Nonterminal(f"{label}:" * bool(label) + text) if label or guard else leaf

    def written(rule: Rule) -> Rule:
        right = replace_leaves(rule.right, spelt)
        clauses = "; ".join(
            f"{n} = " * bool(n) + "if " * (not n) + formula_text(x) for n, x in rule.action
        )
        if clauses:
            first = Nonterminal("ε") if right == EMPTY else right
            right = concatenate([first, Nonterminal(f"{{ {clauses} }}")])
        return replace(rule, right=right)

    for line in grammar_lines(replace(grammar, rules=tuple(map(written, grammar.rules)))):
        yield line.replace("<\0 \0>", "<ε>").replace("\0 ", "").replace(" \0", "")
