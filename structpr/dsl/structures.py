"""What a file says about attributes, trees and graphs: its settings, their faults, their text."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

from lark import Token, Tree

from structpr.core.alphabet import String
from structpr.core.attributes import AttributedString
from structpr.core.costs import Number
from structpr.core.diagnostics import Diagnostic
from structpr.core.errors import InputError
from structpr.core.labelled_graphs import LabelledGraph
from structpr.core.labelled_trees import LabelledTree
from structpr.core.symbols import quote
from structpr.dsl.attribute_checks import AttributeChecker
from structpr.dsl.rules import read_arcs, read_rule
from structpr.dsl.settings import Statements, suggest
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader, subtrees, tokens
from structpr.formats.graphml import labelled_graphs
from structpr.grammar.definitions import ClassDefinition, Etalons, Objects, Specification
from structpr.grammar.expressions import Choice, Concatenation, Expression, Nonterminal, Repeat
from structpr.grammar.linking import named_classes
from structpr.grammar.marks import CLOSING, Opening, is_marked
from structpr.grammar.notation import number_text
from structpr.grammar.rules import Grammar, Rule, Weighting, claim_name

_PATTERNS = ("prosite", "iupac", "arc")
# The statements that a file of these objects has no use for, by their names in spr.lark.
_FOREIGN = {
    "strings": ("edge_costs", "matching"),
    "trees": (
        *_PATTERNS,
        "edge_costs",
        "matching",
        "attributes",
        "attribute_costs",
        "noise",
        "encode",
    ),
    "graphs": (*_PATTERNS, "rule", "automaton", "attributes", "noise", "prior", "loss", "encode"),
}


def read_declarations(statements: Statements) -> None:
    """Tell the file's reader what its objects and its attributes are."""
    reader, chosen = statements.reader, statements.choice("objects", tuple(_FOREIGN))
    reader.objects = cast(Objects, chosen or "strings")
    names = (reader.text(token) for node in statements.all("attributes") for token in tokens(node))
    reader.attributes = tuple(dict.fromkeys(names))
    tops = [node for nodes in statements.by_keyword.values() for node in nodes]
    deep = reader.objects != "strings" or reader.attributes
    for node in (n for top in tops for n in (top.iter_subtrees_topdown() if deep else [top])):
        if node.data in _FOREIGN[reader.objects]:
            mend = {"strings": "say `objects graphs`", "graphs": "a class of graphs lists etalons"}
            what = str(node.data).replace("_", "-")
            message = f"a file of {reader.objects} has no use for this `{what}`"
            reader.fault("misplaced", message, node, mend.get(reader.objects))
        elif node.data == "class_" and deep and subtrees(node, "etalons"):
            for kind in tokens(subtrees(node)[0]):
                if kind.lower() in ("stochastic", "fuzzy"):
                    reader.fault("choice", f"etalons with structure cannot be `{kind}`", kind)


def etalon_symbols(reader: Reader, etalon: String, item: Node | Token) -> list[str]:
    """The symbols of an etalon, or the labels of its nodes."""
    try:
        if reader.objects != "strings" and not isinstance(etalon, str):
            raise InputError(f"etalons of {reader.objects} are written as text, not as lists")
        if reader.objects == "trees":
            return list(filter(None, LabelledTree.of(etalon).labels))
        if reader.objects == "graphs":
            return [part.label for part in LabelledGraph.of(etalon).nodes.values() if part.label]
        if reader.attributes:
            string = AttributedString.of(etalon, reader.alphabet.words)
            for name in string.attributes.keys() - {*reader.attributes}:
                raise InputError(f"the attribute `{name}` is not declared")
            etalon = string.symbols
    except InputError as error:
        reader.fault("etalon", str(error), item)
        return []
    return reader.alphabet.split(etalon) if reader.alphabet.symbols else []


def read_tree_automaton(reader: Reader, node: Node, weighting: Weighting) -> Grammar:
    """A bottom-up automaton as rules: `"a"<p q> -> r` turned round, and the finals as the start."""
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
        Rule((Nonterminal(start),), Nonterminal(rule.head, rule.span), rule.weight, rule.span)
        for rule in read_arcs(reader, Tree("automaton", [*subtrees(node, "final")]))
    ]
    if not finals:
        reader.fault("undefined", "the automaton has no final state", node, "add `final NAME`")
        start = rules[0].head if rules else start
    if weighting == "plain" and any(rule.weight is not None for rule in (*finals, *rules)):
        weighting = "stochastic"
    normalize = bool(subtrees(node, "normalize"))
    return Grammar((*finals, *rules), start, reader.alphabet, weighting, normalize)


def graph_classes(reader: Reader, node: Node, text: str, name: str) -> list[ClassDefinition]:
    """The classes of an imported GraphML file: its graphs, grouped by their labels."""
    if reader.objects != "graphs":
        raise InputError("only a file that says `objects graphs` can import GraphML")
    groups: dict[str, list[String]] = {}
    for label, graph in labelled_graphs(text, name):
        groups.setdefault(label, []).append(str(graph))
    return [
        ClassDefinition(
            label, Etalons(tuple(texts), reader.alphabet), "etalons", span=reader.span(node)
        )
        for label, texts in groups.items()
    ]


def with_structures(
    file: Specification, statements: Statements, readers: list[Reader]
) -> Specification:
    """The specification with these settings, and with `beyond` set where a class needs it."""
    reader = statements.reader
    for other in (each for each in readers if each.objects != reader.objects):
        message = (
            f"{other.source.name} is about {other.objects}, but this file about {reader.objects}"
        )
        reader.fault(
            "import", message, statements.all("import")[0], "say the same `objects` in both"
        )
    file = replace(
        file,
        objects=reader.objects,
        attributes=tuple(dict.fromkeys(name for each in readers for name in each.attributes)),
        edge_costs=statements.edits("edge-costs"),
        matching=cast(Any, statements.choice("matching", ("exact", "bound"))),
    )
    file = replace(file, attribute_costs=_attribute_costs(statements, file))
    if file.objects == "strings" and not file.attributes and not any(r.marked for r in readers):
        return file
    classes = {each.name: each for each in file.classes}
    if file.objects == "trees":  # every tree grammar is regular, though its skeleton is not
        reader.faults[:] = (each for each in reader.faults if each.code != "type")
    for definition in file.classes:
        if isinstance(definition.body, Grammar) and definition.form == "rules":
            reader.faults += _grammar_faults(definition, definition.body, file, classes)

    def beyond(definition: ClassDefinition) -> str:
        if file.objects != "strings":
            return f"is one of {file.objects}"
        parts = [definition, *(classes[name] for name in named_classes(definition, classes))]
        attributed = any(_is_attributed(each, file) for each in parts)
        return "has guards or attributes" if attributed else ""

    return replace(file, classes=tuple(replace(c, beyond=beyond(c)) for c in file.classes))


def _is_attributed(definition: ClassDefinition, file: Specification) -> bool:
    if isinstance(definition.body, Etalons):
        return bool(file.attributes) and any("{" in each for each in definition.body.strings)
    return any(map(is_marked, definition.body.rules))


def _attribute_costs(statements: Statements, file: Specification) -> dict[str, Number] | None:
    reader, costs = statements.reader, {}
    for price in (each for block in statements.all("attribute-costs") for each in subtrees(block)):
        token, number = tokens(price)
        costs[name := reader.text(token)] = reader.number(number, "a cost")
        if file.objects == "strings" and name not in file.attributes:
            mend = suggest(name, file.attributes) or f"write `attributes {name}`"
            reader.fault("attribute", f"the attribute `{name}` is not declared", token, mend)
    return costs if statements.all("attribute-costs") else None


def _grammar_faults(
    definition: ClassDefinition,
    grammar: Grammar,
    file: Specification,
    classes: dict[str, ClassDefinition],
) -> Iterator[Diagnostic]:
    named = (classes[name] for name in named_classes(definition, classes))
    if file.objects == "trees" or any(_is_attributed(c, file) for c in (definition, *named)):
        for rule in grammar.rules:
            if len(rule.left) > 1:
                message = f"the class {quote(definition.name)} is not one of plain strings"
                yield Diagnostic("left-side", f"{message}, so a left side is one name", rule.span)
            elif file.objects == "trees" and not _is_one_tree(rule.right):
                mend = 'put several under a node, as in "list"<Item*>'
                yield Diagnostic("tree", "an alternative must be exactly one tree", rule.span, mend)
    if file.objects == "strings":
        yield from AttributeChecker(grammar, file, classes).faults()


def _is_one_tree(expression: Expression) -> bool:
    if isinstance(expression, Choice):
        return all(map(_is_one_tree, expression.items))
    if not isinstance(expression, Concatenation):
        return not isinstance(expression, Repeat)
    depth, ends = 0, []
    for item in expression.items:
        depth += isinstance(item, Opening) - (item == CLOSING)
        ends.append(depth == 0)
    return sum(ends) == 1


def setting_lines(file: Specification) -> Iterator[str]:
    """The statements of these settings, but for `edge-costs`, which is written as `costs` is."""
    if file.objects != "strings":
        yield f"objects {file.objects}"
    if file.attributes:
        yield f"attributes {' '.join(file.attributes)}"
    if file.matching:
        yield f"matching {file.matching}"
    if file.attribute_costs is not None:
        prices = (f"{name}: {number_text(cost)}" for name, cost in file.attribute_costs.items())
        yield f"attribute-costs {{ {'; '.join(prices)} }}"
