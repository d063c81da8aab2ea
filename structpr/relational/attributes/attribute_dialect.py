"""How a grammar file with attributes, guards or attribute rules is read."""

from dataclasses import replace

from structpr.bodies.etalons import Etalons
from structpr.bodies.rules import Rules
from structpr.classes.body import Body
from structpr.classes.definitions import Specification
from structpr.classes.linking import parts_of
from structpr.core.alphabet import String
from structpr.core.errors import InputError
from structpr.dsl.dialects import Dialect, left_side_faults
from structpr.dsl.settings import Statements
from structpr.dsl.tokens import Reader
from structpr.grammar.expressions import guard_of, leaves
from structpr.relational.attributes.attribute_checks import AttributeChecker
from structpr.relational.attributes.attribute_costs import read_attribute_costs
from structpr.relational.attributes.attributed_classes import AttributedEtalons, AttributedRules
from structpr.relational.attributes.attributed_domain import AttributedStrings
from structpr.relational.attributes.attributed_string import AttributedString


class AttributeDialect(Dialect):
    def etalon_symbols(self, reader: Reader, etalon: String) -> list[str]:
        string = AttributedString.of(etalon, reader.alphabet.words)
        for name in string.attributes.keys() - {*reader.attributes}:
            raise InputError(f"the attribute `{name}` is not declared")
        return reader.alphabet.split(string.symbols)

    def finish(
        self, file: Specification, statements: Statements, readers: list[Reader]
    ) -> Specification:
        """Only the classes that use attributes get other bodies."""
        names = tuple(dict.fromkeys(name for each in readers for name in each.attributes))
        costs = read_attribute_costs(statements, names)
        defined = file.by_name.values()
        users = {each.name for each in defined if _uses_attributes(each.body, bool(names))}
        faults = statements.reader.faults
        classes = []
        for definition in defined:
            body = definition.body
            if any(part.name in users for part in parts_of(definition, file.by_name)):
                if isinstance(body, Rules):
                    faults += left_side_faults(definition)
                    checker = AttributeChecker(body.grammar, names, costs or {}, file.by_name)
                    faults += checker.faults()
                    body = AttributedRules(body.grammar)
                else:
                    body = AttributedEtalons(tuple(body.etalons), file.alphabet)
            classes.append(replace(definition, body=body))
        domain = AttributedStrings(names, costs) if names else file.domain
        count = len(file.classes)
        parts = tuple(classes[count:])
        return replace(file, classes=tuple(classes[:count]), parts=parts, domain=domain)


def _uses_attributes(body: Body, declared: bool) -> bool:
    if isinstance(body, Etalons):
        return declared and any("{" in each for each in body.strings)
    rules = body.grammar.rules if isinstance(body, Rules) else ()
    return any(rule.action or any(map(guard_of, leaves(rule.right))) for rule in rules)


DIALECT = AttributeDialect()
