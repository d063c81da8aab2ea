"""Process trees, which are kept in a simple form as they are built, and their rules."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Literal, TypeAlias

from structpr.core.alphabet import Alphabet
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import (
    EMPTY,
    Choice,
    Expression,
    Interleaving,
    Nonterminal,
    Repeat,
    Terminal,
    concatenate,
    literal,
)
from structpr.grammar.notation import expression_text
from structpr.grammar.rules import Grammar, Rule, is_free_name

Operator: TypeAlias = Literal["activity", "silent", "sequence", "xor", "and", "loop"]

_WHAT = "the process tree"
_RULE_NAMES = {"sequence": "Steps", "xor": "Choice", "and": "AnyOrder", "loop": "Loop"}
_WIDEST_ITEM = 72  # A part whose text is longer gets a rule of its own.


@dataclass(frozen=True)
class ProcessTree:
    """A loop has two children: its body, and what leads back to the body's beginning."""

    operator: Operator
    children: tuple[ProcessTree, ...] = ()
    activity: str = ""
    size: int = field(default=1, compare=False)  # of its leaves
    depth: int = field(default=0, compare=False)
    may_be_empty: bool = field(default=False, compare=False)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.operator, self.children, self.activity))


SILENT = ProcessTree("silent", may_be_empty=True)


def activity(name: str) -> ProcessTree:
    return ProcessTree("activity", activity=name)


def _node(operator: Operator, parts: Sequence[ProcessTree], may_be_empty: bool) -> ProcessTree:
    """A part with the same operator gives its children, except in a loop."""
    if len(parts) < 2:
        return parts[0] if parts else SILENT
    children: list[ProcessTree] = []
    depth = 0
    for part in parts:
        merges = part.operator == operator and operator != "loop"
        children += part.children if merges else [part]
        depth = max(depth, part.depth if merges else part.depth + 1)
    size = sum(part.size for part in parts)
    check_limit("nesting", depth, _WHAT)
    check_limit("expansion", size, _WHAT)
    return ProcessTree(operator, tuple(children), "", size, depth, may_be_empty)


def sequence(parts: Iterable[ProcessTree]) -> ProcessTree:
    kept = [part for part in parts if part.operator != "silent"]
    return _node("sequence", kept, all(part.may_be_empty for part in kept))


def together(parts: Iterable[ProcessTree]) -> ProcessTree:
    kept = [part for part in parts if part.operator != "silent"]
    return _node("and", kept, all(part.may_be_empty for part in kept))


def either(parts: Iterable[ProcessTree]) -> ProcessTree:
    """One of at least one part. The silent one comes last, and only if it adds something."""
    options = dict.fromkeys(
        option for x in parts for option in (x.children if x.operator == "xor" else [x])
    )
    kept = [option for option in options if option.operator != "silent"]
    if len(kept) < len(options) and not any(option.may_be_empty for option in kept):
        kept.append(SILENT)
    return _node("xor", kept, any(option.may_be_empty for option in kept))


def optional(part: ProcessTree) -> ProcessTree:
    return either([part, SILENT])


def loop(body: ProcessTree, back: ProcessTree = SILENT) -> ProcessTree:
    if body.operator == "silent":
        return body if back.operator == "silent" else optional(loop(back))
    if back.operator == "silent" and _is_repeat(body):
        return body
    return _node("loop", [body, back], body.may_be_empty)


def _is_repeat(tree: ProcessTree) -> bool:
    return tree.operator == "loop" and tree.children[1].operator == "silent"


def _is_optional(tree: ProcessTree) -> bool:
    return tree.operator == "xor" and tree.children[-1].operator == "silent"


def rules_of(tree: ProcessTree, alphabet: Alphabet) -> Grammar:
    """Rules that are short enough to read, from the whole process down."""
    return _RuleWriter(alphabet).grammar(tree)


class _RuleWriter:
    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self.names: dict[ProcessTree, Nonterminal] = {}
        self.pending: list[ProcessTree] = []
        self.numbers = {stem: count(1) for stem in _RULE_NAMES.values()}

    def grammar(self, tree: ProcessTree) -> Grammar:
        start = self.name(tree, "Process").name
        rules = []
        for each in self.pending:  # The list grows while it is read.
            is_choice = each.operator == "xor" and len(each.children) > 1 + _is_optional(each)
            rights = map(self.item, each.children) if is_choice else [self.expression(each)]
            rules += [Rule((self.names[each],), right) for right in rights]
        return Grammar(tuple(rules), start, self.alphabet)

    def name(self, tree: ProcessTree, wanted: str | None = None) -> Nonterminal:
        if tree not in self.names:
            if wanted is None:
                stem = _RULE_NAMES[tree.operator]
                wanted = f"{stem}{next(self.numbers[stem])}"
            while not is_free_name(wanted, self.alphabet):
                wanted += "'"
            self.names[tree] = Nonterminal(wanted)
            self.pending.append(tree)
        return self.names[tree]

    def width(self, tree: ProcessTree) -> int:
        """About that of its text, if nothing in it has a rule."""
        if tree.size > _WIDEST_ITEM:
            return tree.size
        if tree.operator == "activity":
            return len(expression_text(literal([tree.activity]), self.alphabet))
        return sum(2 + self.width(child) for child in tree.children)

    def item(self, tree: ProcessTree) -> Expression:
        """For a part of a rule."""
        is_marked = _is_repeat(tree) or (_is_optional(tree) and len(tree.children) == 2)
        if tree.children and not is_marked and self.width(tree) > _WIDEST_ITEM:
            return self.name(tree)
        return self.expression(tree)

    def expression(self, tree: ProcessTree) -> Expression:
        children = tree.children
        if not children:
            return Terminal(SymbolSet.of(tree.activity)) if tree.activity else EMPTY
        if _is_optional(tree):
            rest = either(children[:-1])
            if _is_repeat(rest):
                return Repeat(self.item(rest.children[0]), 0, None)
            return Repeat(self.item(rest), 0, 1)
        if _is_repeat(tree):
            return Repeat(self.item(children[0]), 1, None)
        if tree.operator == "loop":  # The body is written twice, so it gets a name.
            body = self.name(children[0]) if children[0].children else self.item(children[0])
            return concatenate([body, Repeat(concatenate([self.item(children[1]), body]), 0, None)])
        items = tuple(map(self.item, children))
        if tree.operator == "sequence":
            return concatenate(items)
        return Choice(items) if tree.operator == "xor" else Interleaving(items)
