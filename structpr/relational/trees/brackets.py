"""Trees as strings: the labels in preorder, with a closing symbol after each subtree.

A regular tree grammar is then a context-free grammar of such strings, so that the engines for
strings give its members, grades and probabilities.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import (
    Anchor,
    Expression,
    Nonterminal,
    Symbol,
    Terminal,
    concatenate,
    replace_leaves,
)
from structpr.grammar.notation import expression_text, grammar_lines
from structpr.grammar.rules import Grammar
from structpr.relational.trees.labelled_tree import LabelledTree

# A lone surrogate keeps these words apart from all labels that text can hold.
END_OF_NODE = "\ud800end"
NO_LABEL = "\ud800none"
CLOSING = Terminal(SymbolSet.of(END_OF_NODE))


@dataclass(frozen=True, slots=True)
class Opening(Terminal):
    """The label of a node, whose children follow up to the matching `CLOSING`."""


def tree_symbols(tree: LabelledTree) -> list[str]:
    symbols = []
    for label, closed in tree.closings():
        symbols.append(label or NO_LABEL)
        symbols += [END_OF_NODE] * closed
    return symbols


def tree_of(symbols: list[str]) -> LabelledTree:
    labels = []
    depths = []
    depth = 0
    for symbol in symbols:
        if symbol == END_OF_NODE:
            depth -= 1
        else:
            labels.append("" if symbol == NO_LABEL else symbol)
            depths.append(depth)
            depth += 1
    return LabelledTree(tuple(labels), tuple(depths))


def tree_row(tree: LabelledTree) -> Expression:
    """The right side that derives just this tree."""
    symbols = tree_symbols(tree)
    return concatenate(CLOSING if x == END_OF_NODE else Opening(SymbolSet.of(x)) for x in symbols)


def closed(grammar: Grammar) -> Grammar:
    """With each terminal that stands alone as a node without children."""

    def close(leaf: Symbol | Anchor) -> Expression:
        if not isinstance(leaf, Terminal) or leaf == CLOSING:
            return leaf
        opening = Opening(leaf.symbols - CLOSING.symbols)
        return opening if isinstance(leaf, Opening) else concatenate([opening, CLOSING])

    rules = (replace(rule, right=replace_leaves(rule.right, close)) for rule in grammar.rules)
    return replace(grammar, rules=tuple(rules))


def tree_grammar_lines(grammar: Grammar) -> Iterator[str]:
    """The rules with `<` and `>` round children. A NUL marks the side of each that has no blank."""

    def spelt(leaf: Symbol | Anchor) -> Expression:
        if isinstance(leaf, Opening):
            return Nonterminal(f"{expression_text(leaf, grammar.alphabet)}<\0")
        return Nonterminal("\0>") if leaf == CLOSING else leaf

    rules = (replace(rule, right=replace_leaves(rule.right, spelt)) for rule in grammar.rules)
    for line in grammar_lines(replace(grammar, rules=tuple(rules))):
        yield line.replace("<\0 \0>", "<ε>").replace("\0 ", "").replace(" \0", "")
