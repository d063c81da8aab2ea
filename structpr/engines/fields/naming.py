"""Which fields a class has, and how often each can occur in one string."""

from __future__ import annotations

import math
from collections import ChainMap
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from structpr.classes.definitions import ClassDefinition
from structpr.classes.listing import Listing
from structpr.core.diagnostics import Span
from structpr.grammar.analysis import reachable
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Interleaving,
    Nonterminal,
    Repeat,
    Terminal,
    interleavings,
    labels_of,
    leaves,
)
from structpr.grammar.rules import Rule

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled

# A nonterminal, by the name of its class or part and its own.
Head: TypeAlias = tuple[str, str]
# For each field, the fewest and the most occurrences. Two stands for any more.
_Counts: TypeAlias = dict[str, tuple[int, int]]


# Longer strings take too many edits for an index to help.
_LONGEST_ENTRY = 100


def literal_of(expression: Expression) -> tuple[str, ...] | None:
    """The symbols of a row of single symbols as they are spelt."""
    row = expression.items if isinstance(expression, Concatenation) else (expression,)
    sets = [each.symbols for each in row if isinstance(each, Terminal) and each.symbols.size == 1]
    return tuple(each.example() for each in sets) if len(sets) == len(row) else None


class Field(NamedTuple):
    span: Span | None  # of the rule in which it first stands
    repeats: bool
    constant: bool  # whether every string of the class gives it one and the same text


class Names:
    """What the names in the rules of a class, and of those that it uses, stand for."""

    def __init__(self, compiled: Compiled, least_listed: float = math.inf) -> None:
        """A list of at least so many entries is not taken apart, and nor is one with counts."""
        file = compiled.file
        self.least_listed = least_listed
        self.alphabet = compiled.alphabet
        self._alternations: dict[object, tuple[object, Listing | None]] = {}
        self.definition = compiled.definition
        self.by_name = ChainMap({compiled.name: compiled.definition}, file.by_name)
        self._use = cache(Nonterminal)  # A network knows items by their identity.
        self._parts = {each.name for each in file.parts}

    def listing(self, definition: ClassDefinition) -> Listing | None:
        """The entries of a class or a part that is to be looked up as a whole."""
        body = definition.body
        if self.least_listed == math.inf:
            return None
        if not body.etalons:
            rules = definition.rules.by_head.get(definition.rules.start, [])
            return self.alternation(definition.name, [rule.right for rule in rules])
        listed = body.listed
        if listed is None or listed.counts is not None:
            return listed
        is_long = len(listed) >= self.least_listed or self.alphabet.match_n
        return listed if is_long and listed.longest <= _LONGEST_ENTRY else None

    def alternation(self, key: object, items: Sequence[Expression]) -> Listing | None:
        """The strings of some alternatives, if they are many and all are literals."""
        if len(items) == 1 and isinstance(items[0], Choice):
            items = items[0].items
        if len(items) < self.least_listed:
            return None
        if key not in self._alternations:
            literals = [None if any(labels_of(each)) else literal_of(each) for each in items]
            rows = [each for each in literals if each is not None and len(each) <= _LONGEST_ENTRY]
            is_list = len(rows) == len(items)
            self._alternations[key] = items, Listing.of(rows, self.alphabet) if is_list else None
        return self._alternations[key][1]

    def start(self, definition: ClassDefinition) -> Head:
        """A list has no nonterminal, and so is known by the empty name."""
        return definition.name, "" if self.listing(definition) else definition.rules.start

    def used(self, owner: ClassDefinition, name: str) -> ClassDefinition | None:
        """The class or the part that a name stands for, unless it is one of the owner's own."""
        return None if name in owner.rules.defined else self.by_name.get(name)

    def field(self, used: ClassDefinition) -> str:
        """The name of the field that a use without a label makes, if it makes one."""
        return used.name if used.name in self._parts else ""

    def labelled_use(self, owner: ClassDefinition, row: Concatenation) -> ClassDefinition | None:
        """The class or the part on which the label of a row lies directly."""
        only = row.items[0] if len(row.items) == 1 else None
        return self.used(owner, only.name) if isinstance(only, Nonterminal) else None

    def rights(self, head: Head) -> list[Rule]:
        if not head[1]:
            return []
        return self.by_name[head[0]].rules.by_head.get(head[1]) or self.forwarding(head)

    def forwarding(self, head: Head) -> list[Rule]:
        """A `start` that names another class counts as a rule."""
        owner = self.by_name[head[0]]
        used = self.used(owner, head[1])
        return [Rule((), self._use(head[1]), 1.0, owner.span)] if used and used is not owner else []

    def head(self, owner: ClassDefinition, name: str) -> Head:
        used = self.used(owner, name)
        return self.start(used) if used else (owner.name, name)

    def reached(self) -> Iterator[Head]:
        """The nonterminals that a class needs, each before those that it is the first to name."""
        seen: set[Head] = set()
        pending = [self.start(self.definition)]
        while pending:
            head = pending.pop()
            if head not in seen:
                seen.add(head)
                yield head
                owner = self.by_name[head[0]]
                uses = (use for rule in self.rights(head) for use in rule.uses())
                pending += reversed([self.head(owner, use.name) for use in uses])


def names_parts_in_branches(compiled: Compiled) -> bool:
    """Whether a branch of some `||` leads to another class or a part."""
    if not compiled.interleaves or not compiled.names_classes:
        return False
    names = Names(compiled)
    for owner, name in names.reached():
        definition = compiled.file.by_name[owner]
        found = (each for rule in names.rights((owner, name)) for each in interleavings(rule.right))
        for start in {x.name for each in found for x in leaves(each) if isinstance(x, Nonterminal)}:
            if any(names.used(definition, each) for each in reachable(definition.rules, start)):
                return True
    return False


def fields_of(compiled: Compiled) -> dict[str, Field]:
    """In the order in which they are written."""
    if not compiled.body.has_rules or not (compiled.has_fields or compiled.names_classes):
        return {}
    survey = _Survey(Names(compiled, least_listed=2))
    heads = list(survey.names.reached())
    for head in heads:
        survey.counted(head)
    if not survey.spans:
        return {}
    changed = True
    while changed:
        changed = False
        for head in reversed(heads):
            counts = survey.counted(head)
            changed |= counts != survey.counts.get(head)
            survey.counts[head] = counts
    whole = survey.counts[heads[0]] or {}
    fields = {}
    for name, span in survey.spans.items():
        fewest, most = whole.get(name, (0, 0))
        texts = survey.texts[name]
        constant = fewest == most == len(texts) == 1 and None not in texts
        fields[name] = Field(span, most > 1, constant and not compiled.alphabet.match_n)
    return fields


class _Survey:
    """Counts are None for what is not yet known to derive a string."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.counts: dict[Head, _Counts | None] = {}
        self.spans: dict[str, Span | None] = {}
        self.texts: dict[str, set[tuple[str, ...] | None]] = {}

    def counted(self, head: Head) -> _Counts | None:
        owner = self.names.by_name[head[0]]
        if not head[1]:
            return {}
        # A search may find a field in a pattern that has it in no whole text.
        anchored = owner.body.anchored
        rules = anchored.rules if anchored else self.names.rights(head)
        counts = [self._within(rule.right, owner, rule.span) for rule in rules]
        return _either(counts)

    def _within(
        self, item: Expression, owner: ClassDefinition, span: Span | None, label: str = ""
    ) -> _Counts | None:
        match item:
            case Nonterminal(name):
                used = self.names.used(owner, name)
                inner = self.counts.get(self.names.head(owner, name))
                field = label or (self.names.field(used) if used else "")
                if not used or not field:
                    return inner
                rules = self.names.rights(self.names.start(used))
                only = rules[0].right if len(rules) == 1 else None
                return _both([self._noted(field, only, span), inner])
            case Concatenation(items, own) if own and self.names.labelled_use(owner, item):
                return self._within(items[0], owner, span, own)
            case Concatenation(items, own):
                noted = self._noted(own, item, span) if own else {}
                inner_items = (each for each in items if not isinstance(each, Terminal))
                return _both([noted, *(self._within(each, owner, span) for each in inner_items)])
            case Interleaving(items):
                return _both([self._within(each, owner, span) for each in items])
            case Choice(items):
                return _either([self._within(each, owner, span) for each in items])
            case Repeat(repeated, least, most):
                once = self._within(repeated, owner, span)
                amounts = {min(least, 2), 2 if most is None else min(most, 2)}
                return _either([_both([once] * amount) for amount in amounts])
        return {}

    def _noted(self, name: str, content: Expression | None, span: Span | None) -> _Counts:
        self.spans.setdefault(name, span)
        self.texts.setdefault(name, set()).add(None if content is None else literal_of(content))
        return {name: (1, 1)}


def _both(parts: list[_Counts | None]) -> _Counts | None:
    total: _Counts = {}
    for part in parts:
        if part is None:
            return None
        for name, (fewest, most) in part.items():
            before = total.get(name, (0, 0))
            total[name] = min(2, before[0] + fewest), min(2, before[1] + most)
    return total


def _either(parts: list[_Counts | None]) -> _Counts | None:
    known = [part for part in parts if part is not None]
    if not known:
        return None
    either: _Counts = {}
    for name in {name for part in known for name in part}:
        fewest, most = zip(*(part.get(name, (0, 0)) for part in known), strict=True)
        either[name] = min(fewest), max(most)
    return either
