"""The faults of attributed rules that show only once all classes are known."""

import math
from collections.abc import Iterator, Mapping, Sequence

from structpr.classes.definitions import ClassDefinition
from structpr.core.costs import Number
from structpr.core.diagnostics import Diagnostic, suggest
from structpr.grammar.expressions import (
    Anchor,
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Symbol,
    field_of,
    guard_of,
    least_length,
    leaves,
)
from structpr.grammar.formulas import Call, Formula, Variable, boxes, inputs, variables
from structpr.grammar.rules import Grammar, Rule


def _fault(message: str, about: Variable | Call, mend: str | None = None) -> Diagnostic:
    return Diagnostic("attribute", message, about.span, mend)


def _most(expression: Expression, label: str) -> float:
    """How often a label may occur in one use of a rule."""
    match expression:
        case Concatenation(items):
            return sum(_most(item, label) for item in items)
        case Choice(items):
            return max(_most(item, label) for item in items)
        case Repeat(item, _, most):
            return _most(item, label) and _most(item, label) * (math.inf if most is None else most)
    return field_of(expression) == label


class AttributeChecker:
    """Every attribute that a formula reads must be there, whichever rules were used below."""

    def __init__(
        self,
        grammar: Grammar,
        declared: Sequence[str],
        costs: Mapping[str, Number],
        classes: Mapping[str, ClassDefinition],
    ) -> None:
        self.grammar = grammar
        self.declared = declared
        self.costs = costs
        self.classes = classes

    def faults(self) -> Iterator[Diagnostic]:
        for rule in self.grammar.rules:
            for leaf in leaves(rule.right):
                if (guard := guard_of(leaf)) is not None:
                    yield from self._guard(leaf, guard)
            known: list[str] = []
            for name, formula in rule.action:
                for each in inputs(formula):
                    yield from self._input(rule, each, known)
                if name in known:
                    yield Diagnostic("attribute", f"`{name}` is computed twice", rule.span)
                if name:
                    known.append(name)

    def _guard(self, leaf: Symbol | Anchor, guard: Formula) -> Iterator[Diagnostic]:
        for each in inputs(guard):
            if isinstance(each, Call) or each.label:
                mend = "to compare parts, write `{ if ... }` at the end of the alternative"
                yield _fault("a guard sees only the attributes of its own symbol", each, mend)
                return
            yield from self._attribute(leaf, each)
        costs = self.costs
        used = list(variables(guard))
        priced = [each for each in used if each.name in costs]
        if (
            priced
            and not isinstance(leaf, Nonterminal)
            and (priced != used or boxes(guard) is None)
        ):
            message = (
                f"`{priced[0].name}` has a cost, so its guard may only compare "
                "attributes that have costs with numbers"
            )
            yield _fault(
                message, priced[0], "the cost is that of the way to the nearest such value"
            )

    def _input(self, rule: Rule, each: Variable | Call, known: list[str]) -> Iterator[Diagnostic]:
        if isinstance(each, Variable) and not each.label:
            if each.name not in known:
                mend = f"label a symbol, as in x:Side, and write x.{each.name}"
                message = f"`{each.name}` is not computed earlier in this rule"
                yield _fault(message, each, suggest(each.name, known) or mend)
            return
        for inner in inputs(each.arguments[0]) if isinstance(each, Call) else ():
            if isinstance(inner, Call):
                yield _fault(f"`{inner.name}` cannot gather within `{each.name}`", inner)
                return
        for variable in variables(each):
            label = variable.label
            bearers = [leaf for leaf in leaves(rule.right) if field_of(leaf) == label]
            if not bearers:
                labels = list(filter(None, map(field_of, leaves(rule.right))))
                mend = suggest(label, labels) or f"write `{label}:` before the symbol"
                yield _fault(f"nothing in this alternative has the label `{label}`", variable, mend)
            elif isinstance(each, Variable) and not _occurs_once(rule.right, label):
                mend = (
                    f"gather it, as in sum({label}.{each.name}); also mean, min, max, first, last"
                )
                yield _fault(f"`{label}` does not stand for exactly one symbol", variable, mend)
            for leaf in bearers if variable.name else ():
                yield from self._attribute(leaf, variable)

    def _attribute(self, leaf: Symbol | Anchor, variable: Variable) -> Iterator[Diagnostic]:
        name = variable.name
        if not isinstance(leaf, Nonterminal):
            if name not in (declared := self.declared):
                mend = (
                    suggest(name, declared) or f"write `attributes {' '.join([*declared, name])}`"
                )
                yield _fault(f"the attribute `{name}` is not declared", variable, mend)
            return
        rules = self.grammar.by_head.get(leaf.name, [])
        if not rules and leaf.name in self.classes:
            named = self.classes[leaf.name].rules
            rules = named.by_head.get(named.start, [])
        for rule in rules:
            if name not in (computed := [each for each, _ in rule.action]):
                message = f"the rule of `{leaf.name}` at {rule.span} does not compute `{name}`"
                mend = suggest(name, computed) or f"add {{ {name} = ... }} to it"
                yield _fault(message, variable, mend)
                return


def _occurs_once(row: Expression, label: str) -> bool:
    return least_length(row, lambda leaf: field_of(leaf) == label) == 1 == _most(row, label)
