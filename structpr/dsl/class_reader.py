"""One class, from its syntax tree."""

from collections.abc import Sequence
from dataclasses import replace

from structpr.classes.definitions import ClassDefinition, Example
from structpr.core.diagnostics import Span
from structpr.dsl.kinds import read_body
from structpr.dsl.machine_reader import read_moore
from structpr.dsl.settings import Statements, keyword_of, read_choice
from structpr.dsl.syntax import DEFINITIONS, Node
from structpr.dsl.tokens import Reader, subtrees, tokens
from structpr.grammar.chomsky import TYPE_NAMES
from structpr.grammar.rules import Weighting

_RULE_KEYWORDS = ("rule", "start", "normalize")
# At the top of a file, these statements belong to the class of the loose rules.
OWN_KEYWORDS = (*_RULE_KEYWORDS, "prior", "accepts", "rejects")
_CLASS_KEYWORDS = (*OWN_KEYWORDS, "costs", "max-distance")
KINDS = (*TYPE_NAMES, "stochastic", "fuzzy")

# The statements that `read_definitions` takes.
DEFINING = (*DEFINITIONS, "moore")


def read_definitions(reader: Reader, node: Node) -> list[ClassDefinition]:
    """The classes or the part that one statement defines."""
    return read_moore(reader, node) if node.data == "moore" else [read_class(reader, node)]


def read_class(reader: Reader, node: Node) -> ClassDefinition:
    """A `class` or a `part` statement."""
    token = tokens(node)[0]
    kinds_node, *parts = subtrees(node)
    if not reader.text(token).strip():
        reader.fault("name", "a class needs a name", token)
    kinds = [read_choice(reader, kind, KINDS, "a class's kind") for kind in tokens(kinds_node)]
    types = [TYPE_NAMES.index(kind) for kind in kinds if kind in TYPE_NAMES]
    weightings: list[Weighting] = [kind for kind in ("stochastic", "fuzzy") if kind in kinds]
    if len(set(types)) > 1 or len(weightings) > 1:
        reader.fault("choice", "these kinds exclude each other", kinds_node)
    pattern = next((part for part in parts if part.data != "block"), None)
    nodes = [each for part in parts if part.data == "block" for each in subtrees(part)]
    for each in nodes:
        keyword = keyword_of(each)
        if keyword not in _CLASS_KEYWORDS:
            mend = "move it to the top of the file, or close the class before it"
            reader.fault("misplaced", f"`{keyword}` cannot stand inside a class", each, mend)
        elif keyword == "prior" and node.data == "part":
            reader.fault("misplaced", "a part is never an answer, so it has no prior", each)
        elif pattern and keyword in _RULE_KEYWORDS:
            reader.fault("misplaced", "a class with `=` has no rules of its own", each)
    weighting = weightings[0] if weightings else "plain"
    definition = define_class(
        reader, reader.text(token), reader.span(token), nodes, pattern, weighting
    )
    return replace(definition, declared_type=types[0] if types else None)


def define_class(
    reader: Reader,
    name: str,
    span: Span,
    nodes: Sequence[Node],
    pattern: Node | None = None,
    weighting: Weighting = "plain",
) -> ClassDefinition:
    """A class from the statements of its block, and what follows its `=`."""
    statements = Statements(reader, nodes)
    body = read_body(statements, name, span, pattern, weighting)
    examples = (
        Example(string, node.data == "accepts", reader.span(item))
        for node in nodes
        if node.data in ("accepts", "rejects")
        for string, item in reader.strings(node)
    )
    return ClassDefinition(
        name,
        body,
        prior=statements.number("prior", most=1),
        costs=statements.edits("costs"),
        max_distance=statements.number("max-distance"),
        examples=tuple(examples),
        span=span,
    )
