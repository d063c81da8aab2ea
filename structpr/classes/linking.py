"""Classes that name other classes, made into grammars that stand alone."""

from collections.abc import Mapping
from dataclasses import replace

from structpr.classes.definitions import ClassDefinition
from structpr.grammar.chomsky import ChomskyType
from structpr.grammar.rules import Grammar, Rule, Weighting, claim_name
from structpr.grammar.weights import weigh


def parts_of(
    definition: ClassDefinition, classes: Mapping[str, ClassDefinition]
) -> list[ClassDefinition]:
    """A class, and then those that it names, directly or not. Its own nonterminals hide classes."""
    found: dict[str, ClassDefinition] = {}
    pending = [definition]
    while pending:
        for name in pending.pop().body.undefined_names:
            if name in classes and name not in found:
                found[name] = classes[name]
                pending.append(classes[name])
    return [definition, *found.values()]


def class_type(definition: ClassDefinition, classes: Mapping[str, ClassDefinition]) -> ChomskyType:
    """The type of the class's own rules, or of a class that they name if that is less strict."""
    types = (part.body.chomsky_type for part in parts_of(definition, classes))
    return min(types, key=lambda each: each.number)


def class_weighting(
    definition: ClassDefinition, classes: Mapping[str, ClassDefinition]
) -> Weighting:
    """What the weights mean of the first of its parts that has any."""
    kinds = (part.body.weighting for part in parts_of(definition, classes))
    return next((kind for kind in kinds if kind != "plain"), "plain")


def link(definition: ClassDefinition, classes: Mapping[str, ClassDefinition]) -> Grammar:
    """The class's rules with those of each class that it names, under that class's name."""
    parts = parts_of(definition, classes)
    if len(parts) == 1:
        return definition.rules
    weighting = class_weighting(definition, classes)
    taken = set(definition.rules.nonterminals)
    starts = {name: name for name in definition.body.undefined_names if name in classes}
    for part in parts[1:]:
        if part.name not in starts:
            starts[part.name] = claim_name(part.name, taken)
    rules: list[Rule] = []
    for position, part in enumerate(parts):
        grammar = part.rules if weighting == "plain" else weigh(part.rules, weighting)
        renamed = {name: starts[name] for name in part.body.undefined_names if name in starts}
        if position:
            renamed[grammar.start] = starts[part.name]
            renamed |= {n: claim_name(n, taken) for n in grammar.nonterminals if n not in renamed}
        rules += grammar.renamed(renamed).rules
    return replace(definition.rules, rules=tuple(rules), weighting=weighting, normalize=False)
