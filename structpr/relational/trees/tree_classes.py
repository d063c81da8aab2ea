"""The domain of trees, and the bodies of its classes.

>>> import structpr
>>> lists = structpr.loads('objects trees; List -> "list"<("item" | List)*>')["main"]
>>> "{list{item}{list}}" in lists, str(lists.align("{list{itme}}").ideal)
(True, '{list{item}}')
"""

from __future__ import annotations

from abc import ABC
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from structpr.bodies.etalons import Etalons
from structpr.bodies.grammar_body import GrammarBody
from structpr.bodies.rules import Rules
from structpr.classes.definitions import ClassDefinition
from structpr.classes.domain import Value
from structpr.core.alphabet import Alphabet, String
from structpr.core.record_errors import each_record
from structpr.core.symbols import SymbolSet
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine
from structpr.formats.headers import STRING_HEADERS
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Repeat,
    Terminal,
    concatenate,
)
from structpr.grammar.generation import generate
from structpr.grammar.notation import block
from structpr.grammar.rules import Grammar
from structpr.grammar.sampling import sample
from structpr.relational.structures import Items, Structures, counted, explanation_diagram
from structpr.relational.trees import brackets
from structpr.relational.trees.labelled_tree import LabelledTree
from structpr.relational.trees.tree_automaton import TreeAutomaton
from structpr.relational.trees.tree_engines import (
    BracketEngine,
    TreeBatch,
    TreeEtalonEngine,
    TreeGrammarEngine,
    automaton_of,
    canonical_tree,
)

if TYPE_CHECKING:
    from structpr.draw.diagram import Diagram
    from structpr.model.explanation import Explanation

_OPEN = Terminal(SymbolSet.of("⟨"))
_CLOSE = Terminal(SymbolSet.of("⟩"))


@dataclass(frozen=True)
class Trees(Structures):
    noun = "trees"
    headers = ("tree", *STRING_HEADERS)
    implies_words = True

    def packer(self, classes: Sequence[Compiled]) -> Callable[[Sequence[Value]], TreeBatch]:
        alphabet = classes[0].alphabet
        return lambda values: Items(each_record(lambda x: canonical_tree(x, alphabet), values))

    def symbols(self, value: Value, alphabet: Alphabet) -> list[str]:
        return [label for label in LabelledTree.of(value).labels if label]

    def key(self, value: Value, alphabet: Alphabet) -> Hashable:
        tree = canonical_tree(value, alphabet)
        return tree.labels, tree.depths

    def lines(self) -> Iterator[str]:
        yield "objects trees"


class _TreeBody(GrammarBody, ABC):
    beyond = "is one of trees"

    def details(self, compiled: Compiled) -> Iterator[str]:
        yield from ()

    def drawn_rules(self, compiled: Compiled, alone: bool) -> Grammar:
        grammar = compiled.skeleton if alone else compiled.definition.rules
        rules = (replace(rule, right=_bracketed(rule.right)) for rule in grammar.rules)
        return replace(grammar, rules=tuple(rules))

    def tree_automaton(self, compiled: Compiled) -> TreeAutomaton:
        return compiled.derived(automaton_of)

    def generate(self, compiled: Compiled) -> Iterator[String]:
        return _as_trees(generate(compiled.skeleton), compiled.alphabet)

    def sample(self, compiled: Compiled, seed: int | None) -> Iterator[String]:
        return _as_trees(sample(compiled.skeleton, seed), compiled.alphabet)

    def diagram(self, explanation: Explanation, picture: str | None, font: str) -> Diagram:
        return explanation_diagram(explanation, explanation.matching, picture, font)


def _bracketed(expression: Expression) -> Expression:
    """With `⟨` and `⟩` round the children of each node that has any."""
    match expression:
        case Choice(items):
            return replace(expression, items=tuple(map(_bracketed, items)))
        case Repeat(item):
            return replace(expression, item=_bracketed(item))
        case Concatenation(items):
            row: list[Expression] = []
            for item in items:
                if isinstance(item, brackets.Opening):
                    # The closing symbol was taken out of the set, and no reader need see that.
                    hidden = brackets.CLOSING.symbols if item.symbols.other_words else SymbolSet()
                    row += Terminal(item.symbols | hidden), _OPEN
                elif item != brackets.CLOSING:
                    row.append(_bracketed(item))
                elif row[-1] is _OPEN:
                    row.pop()
                else:
                    row.append(_CLOSE)
            return concatenate(row)
    return expression


def _as_trees(strings: Iterator[String], alphabet: Alphabet) -> Iterator[String]:
    return (str(brackets.tree_of(alphabet.split(string))) for string in strings)


@dataclass(frozen=True)
class TreeGrammar(_TreeBody, Rules):
    """A regular tree grammar."""

    @property
    def engines(self) -> Sequence[type[Engine[Any]]]:
        return BracketEngine, TreeGrammarEngine

    def as_rules(self, definition: ClassDefinition) -> Grammar:
        return brackets.closed(self.grammar)

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        return block(head, [*brackets.tree_grammar_lines(self.writable(classes)), *settings])

    def title(self, compiled: Compiled) -> str:
        weighted = "" if compiled.weighting == "plain" else f", {compiled.weighting}"
        return f"regular tree grammar{weighted}"


@dataclass(frozen=True)
class TreeEtalons(_TreeBody, Etalons):
    @property
    def engines(self) -> Sequence[type[Engine[Any]]]:
        return BracketEngine, TreeEtalonEngine

    @property
    def width(self) -> int:
        return len(self.strings)

    def row(self, etalon: String) -> Expression:
        return brackets.tree_row(canonical_tree(etalon, self.alphabet))

    def title(self, compiled: Compiled) -> str:
        return counted(len(self.strings), "tree")
