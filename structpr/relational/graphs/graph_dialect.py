"""How a grammar file about graphs is read."""

from dataclasses import replace
from typing import cast

from structpr.bodies.etalons import Etalons
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.alphabet import String
from structpr.dsl.dialects import Dialect, text_of
from structpr.dsl.settings import Statements
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader
from structpr.relational.attributes.attribute_costs import read_attribute_costs
from structpr.relational.graphs.graph_classes import GraphEtalons, Graphs
from structpr.relational.graphs.graph_pairs import Method
from structpr.relational.graphs.graphml_graphs import labelled_graphs


class GraphDialect(Dialect):
    objects = "graphs"
    has_words = True
    unused = (
        "part",
        "prosite",
        "iupac",
        "arc",
        "rule",
        "automaton",
        "attributes",
        "noise",
        "encode",
        "prior",
        "loss",
    )
    mend_for_unused = "a class of graphs lists etalons"

    def etalon_symbols(self, reader: Reader, etalon: String) -> list[str]:
        return Graphs().symbols(text_of(etalon, self.objects), reader.alphabet)

    def imported_graphs(
        self, reader: Reader, node: Node, text: str, name: str
    ) -> list[ClassDefinition]:
        """The graphs of the file, in a class for each of their labels."""
        groups: dict[str, list[String]] = {}
        for label, graph in labelled_graphs(text, name):
            groups.setdefault(label, []).append(str(graph))
        return [
            ClassDefinition(label, Etalons(tuple(texts), reader.alphabet), span=reader.span(node))
            for label, texts in groups.items()
        ]

    def finish(
        self, file: Specification, statements: Statements, readers: list[Reader]
    ) -> Specification:
        matching = cast(Method | None, statements.choice("matching", ("exact", "bound")))
        domain = Graphs(statements.edits("edge-costs"), read_attribute_costs(statements), matching)
        classes = (
            replace(each, body=GraphEtalons(tuple(each.body.etalons), file.alphabet))
            for each in file.classes
        )
        return replace(file, classes=tuple(classes), domain=domain)


DIALECT = GraphDialect()
