"""What differs in reading a file about other objects than plain strings."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from structpr.core.diagnostics import Diagnostic
from structpr.core.errors import InputError
from structpr.core.symbols import quote

if TYPE_CHECKING:
    from structpr.classes.body import Body
    from structpr.classes.definitions import ClassDefinition, Specification
    from structpr.core.alphabet import String
    from structpr.dsl.settings import Statements
    from structpr.dsl.syntax import Node
    from structpr.dsl.tokens import Reader
    from structpr.grammar.expressions import Expression
    from structpr.grammar.rules import Weighting

# The module whose `DIALECT` reads each kind of `objects`. It is loaded when a file asks for it.
_MODULES = {
    "trees": "structpr.relational.trees.tree_dialect",
    "graphs": "structpr.relational.graphs.graph_dialect",
    "arrays": "structpr.relational.arrays.array_dialect",
}
_ATTRIBUTES = "structpr.relational.attributes.attribute_dialect"
OBJECTS = ("strings", *_MODULES)


class Dialect:
    """How a file about plain strings is read. Each other kind of object has a subclass."""

    objects = "strings"
    has_words = False  # whether its symbols are words, without `symbols words`
    # The statements that it has no use for, by their names in spr.lark.
    unused: tuple[str, ...] = ("edge_costs", "matching")
    mend_for_unused: str | None = "say `objects graphs`"
    has_fields = True  # whether its rules may have labels, guards and attribute rules

    def etalon_symbols(self, reader: Reader, etalon: String) -> list[str]:
        """The symbols of an etalon that the alphabet must hold. Raises `InputError`."""
        return reader.alphabet.split(etalon) if reader.alphabet.symbols else []

    def node(self, reader: Reader, node: Node, label: Expression, row: Expression) -> Expression:
        """What `label<row>` stands for."""
        mend = "say `objects trees`, or put `<` in quotes; a nonterminal has no angle brackets"
        reader.fault("misplaced", "only the nodes of trees have children in `<...>`", node, mend)
        return label

    def machine(self, reader: Reader, node: Node, weighting: Weighting) -> Body | None:
        """The body of an `automaton` block, if that is no finite automaton."""
        return None

    def array(self, reader: Reader, node: Node) -> Body | None:
        """The body of an `array` block."""
        mend = "say `objects arrays`"
        reader.fault("misplaced", f"a file of {self.objects} has no array grammars", node, mend)
        return None

    def imported_graphs(
        self, reader: Reader, node: Node, text: str, name: str
    ) -> list[ClassDefinition]:
        """The classes of an imported GraphML file."""
        raise InputError("only a file that says `objects graphs` can import GraphML")

    def finish(
        self, file: Specification, statements: Statements, readers: list[Reader]
    ) -> Specification:
        """The file with its domain, and with the bodies that its classes have there."""
        if any(each.attributed for each in readers):
            return dialect_of("strings", attributed=True).finish(file, statements, readers)
        return file


def dialect_of(objects: str, attributed: bool = False) -> Dialect:
    module = _MODULES.get(objects, _ATTRIBUTES if attributed else None)
    dialect: Dialect = import_module(module).DIALECT if module else Dialect()
    return dialect


def text_of(etalon: String, objects: str) -> str:
    if not isinstance(etalon, str):
        raise InputError(f"etalons of {objects} are written as text, not as lists")
    return etalon


def left_side_faults(definition: ClassDefinition) -> Iterator[Diagnostic]:
    """For a class that goes beyond plain strings, the rules that are not context-free."""
    message = f"the class {quote(definition.name)} is not one of plain strings"
    for rule in definition.rules.rules:
        if len(rule.left) > 1:
            yield Diagnostic("left-side", f"{message}, so a left side is one name", rule.span)
