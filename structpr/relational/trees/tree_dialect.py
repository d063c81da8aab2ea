"""How a grammar file about trees is read."""

from collections.abc import Iterator
from dataclasses import replace

from lark import Tree

from structpr.bodies.etalons import Etalons
from structpr.bodies.rules import Rules
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.alphabet import String
from structpr.core.diagnostics import Diagnostic
from structpr.dsl.dialects import Dialect, left_side_faults, text_of
from structpr.dsl.kinds import checked_size, weighting_of
from structpr.dsl.rule_reader import read_arcs, read_rule
from structpr.dsl.settings import Statements
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader, subtrees
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Terminal,
    concatenate,
)
from structpr.grammar.rules import Grammar, Rule, Weighting, claim_name
from structpr.relational.trees.brackets import CLOSING, Opening
from structpr.relational.trees.tree_classes import TreeEtalons, TreeGrammar, Trees


class TreeDialect(Dialect):
    objects = "trees"
    has_words = True
    unused = (
        *Dialect.unused,
        "part",
        "prosite",
        "iupac",
        "arc",
        "noise",
        "encode",
        "attributes",
        "attribute_costs",
    )
    mend_for_unused = None
    has_fields = False

    def etalon_symbols(self, reader: Reader, etalon: String) -> list[str]:
        return Trees().symbols(text_of(etalon, self.objects), reader.alphabet)

    def node(self, reader: Reader, node: Node, label: Expression, row: Expression) -> Expression:
        if not isinstance(label, Terminal):
            mend = 'write a terminal or a set before `<`, as in "plus"<Left Right>'
            reader.fault("tree", "a node begins with its label", node.children[0], mend)
            return label
        return concatenate([Opening(label.symbols), row, CLOSING])

    def machine(self, reader: Reader, node: Node, weighting: Weighting) -> Body:
        """A bottom-up automaton as rules: each move turned round, and the finals as the start."""
        rules: list[Rule] = []
        for move in subtrees(node, "rule"):
            pattern, target = subtrees(move)
            state, *weight = target.children
            alternative = Tree("alternative", [pattern, *weight], move.meta)
            rules += read_rule(reader, Tree("rule", [state, alternative], move.meta))
        start = claim_name("Tree", {rule.head for rule in rules})
        for each in subtrees(node, "start_"):
            reader.fault("misplaced", "a tree automaton starts at the leaves; it has `final`", each)
        finals = [
            Rule((Nonterminal(start),), Nonterminal(arc.source, arc.span), arc.weight, arc.span)
            for arc in read_arcs(reader, subtrees(node, "final"))
        ]
        if not finals:
            reader.fault("undefined", "the automaton has no final state", node, "add `final NAME`")
            start = rules[0].head if rules else start
        rules[:0] = finals
        weights = weighting_of(weighting, rules), bool(subtrees(node, "normalize"))
        return Rules(checked_size(Grammar(tuple(rules), start, reader.alphabet, *weights)))

    def finish(
        self, file: Specification, statements: Statements, readers: list[Reader]
    ) -> Specification:
        faults = statements.reader.faults
        # Every tree grammar is regular, although the grammar of its brackets is not.
        faults[:] = (each for each in faults if each.code != "type")
        classes = []
        for definition in file.classes:
            body = definition.body
            if isinstance(body, Etalons):
                body = TreeEtalons(body.strings, body.alphabet)
            elif isinstance(body, Rules):
                faults += _shape_faults(definition)
                body = TreeGrammar(body.grammar)
            classes.append(replace(definition, body=body))
        return replace(file, classes=tuple(classes), domain=Trees())


def _shape_faults(definition: ClassDefinition) -> Iterator[Diagnostic]:
    yield from left_side_faults(definition)
    for rule in definition.rules.rules:
        if len(rule.left) == 1 and not _is_one_tree(rule.right):
            mend = 'put several under a node, as in "list"<Item*>'
            yield Diagnostic("tree", "an alternative must be exactly one tree", rule.span, mend)


def _is_one_tree(expression: Expression) -> bool:
    if isinstance(expression, Choice):
        return all(map(_is_one_tree, expression.items))
    if not isinstance(expression, Concatenation):
        return not isinstance(expression, Repeat)
    depth = trees = 0
    for item in expression.items:
        if isinstance(item, Opening):
            depth += 1
        elif item == CLOSING:
            depth -= 1
        if not depth:
            trees += 1
    return trees == 1


DIALECT = TreeDialect()
