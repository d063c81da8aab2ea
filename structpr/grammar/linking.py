"""Classes that name other classes, made into grammars that stand alone."""

from collections.abc import Mapping
from dataclasses import replace

from structpr.grammar.chomsky import ChomskyType, chomsky_type
from structpr.grammar.definitions import ClassDefinition
from structpr.grammar.expressions import Nonterminal
from structpr.grammar.rules import Grammar, Rule, Weighting, claim_name
from structpr.grammar.weights import weigh


def named_classes(definition: ClassDefinition, classes: Mapping[str, ClassDefinition]) -> list[str]:
    """The classes that a class's rules name, directly or not. Its own nonterminals hide classes."""
    found: dict[str, None] = {}
    pending = [definition]
    while pending:
        for name in _foreign(pending.pop()):
            if name in classes and name not in found:
                found[name] = None
                pending.append(classes[name])
    return list(found)


def _foreign(definition: ClassDefinition) -> list[str]:
    if definition.form != "rules":
        return []
    own = defined_names(definition.grammar)
    return [name for name in definition.grammar.nonterminals if name not in own]


def defined_names(grammar: Grammar) -> dict[str, None]:
    """The nonterminals that stand on some left side, in order."""
    return {s.name: None for rule in grammar.rules for s in rule.left if isinstance(s, Nonterminal)}


def class_type(definition: ClassDefinition, classes: Mapping[str, ClassDefinition]) -> ChomskyType:
    """The type of the class's own rules, or of a class that they name if that is less strict."""
    parts = [definition, *(classes[name] for name in named_classes(definition, classes))]
    types = (chomsky_type(part.grammar) for part in parts if part.form == "rules")
    return min(types, key=lambda each: each.number, default=ChomskyType(3))


def link(definition: ClassDefinition, classes: Mapping[str, ClassDefinition]) -> Grammar:
    """The class's grammar with the rules of each class that it names, under that class's name."""
    names = named_classes(definition, classes)
    if not names:
        return definition.grammar
    parts = [definition, *(classes[name] for name in names)]
    kinds = (part.grammar.weighting for part in parts)
    weighting: Weighting = next((kind for kind in kinds if kind != "plain"), "plain")
    foreign = _foreign(definition)
    taken = set(definition.grammar.nonterminals)
    starts = {name: name if name in foreign else claim_name(name, taken) for name in names}
    rules: list[Rule] = []
    for position, part in enumerate(parts):
        grammar = part.grammar if weighting == "plain" else weigh(part.grammar, weighting)
        renamed = {name: starts[name] for name in _foreign(part) if name in starts}
        if position:
            renamed[grammar.start] = starts[part.name]
            renamed |= {n: claim_name(n, taken) for n in grammar.nonterminals if n not in renamed}
        rules += grammar.renamed(renamed).rules
    return replace(definition.grammar, rules=tuple(rules), weighting=weighting, normalize=False)
