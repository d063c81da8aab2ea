"""The right sides of rules: regular expressions over terminals and nonterminals."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from structpr.core.diagnostics import Span
from structpr.core.symbols import SymbolSet
from structpr.grammar.positions import Position

if TYPE_CHECKING:
    from structpr.grammar.formulas import Formula

BARE_NAME = re.compile(r"\w+'*")
EMPTY_NAMES = ("ε", "λ")
# These are the empty string too, unless the grammar gives them a meaning of its own.
OTHER_EMPTY_NAMES = frozenset(("ϵ", "Λ"))
ALL_EMPTY_NAMES = OTHER_EMPTY_NAMES.union(EMPTY_NAMES)
# The least and the most copies that each sign allows.
REPEAT_SIGNS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


@dataclass(frozen=True, slots=True)
class Terminal(Position):
    """A position in a rule: any one symbol of a set."""


@dataclass(frozen=True, slots=True)
class Nonterminal:
    name: str
    span: Span | None = dataclasses.field(default=None, compare=False, repr=False)
    field: str = ""
    guard: Formula | None = None


@dataclass(frozen=True, slots=True)
class Concatenation:
    """A row. One with a `label` is a field, which changes nothing about what it derives."""

    items: tuple[Expression, ...]
    label: str = ""


@dataclass(frozen=True, slots=True)
class Choice:
    """Where alternatives fit equally well, an earlier one is preferred."""

    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Interleaving:
    """Every way to shuffle a string of each item into one, keeping the order within each."""

    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    """Where counts fit equally well, more copies are preferred, or if it is `lazy` fewer."""

    item: Expression
    least: int
    most: int | None  # None: no bound
    lazy: bool = False


@dataclass(frozen=True, slots=True)
class Anchor:
    """A condition on where a match starts or ends. Only a search tells it from the empty string.

    It asks for the edge of the text, or with `word` for a word character on just one side.
    """

    at_end: bool
    word: SymbolSet | None = None


Symbol: TypeAlias = Terminal | Nonterminal
Expression: TypeAlias = Symbol | Concatenation | Choice | Interleaving | Repeat | Anchor

EMPTY = Concatenation(())
_LEAVES = (Terminal, Nonterminal, Anchor)


def concatenate(items: Iterable[Expression]) -> Expression:
    """The items in a row, with nested rows flattened unless they have labels."""
    flat = [part for item in items for part in written_row(item)]
    return flat[0] if len(flat) == 1 else Concatenation(tuple(flat))


def labelled(expression: Expression, label: str) -> Expression:
    """The expression as a field. With an empty label it stays as it is."""
    return Concatenation(written_row(expression), label) if label else expression


def written_row(expression: Expression) -> tuple[Expression, ...]:
    """The items of a row without a label. Any other expression is a row of one item."""
    is_plain_row = isinstance(expression, Concatenation) and not expression.label
    return expression.items if is_plain_row else (expression,)  # type: ignore[union-attr]


def row_of(expression: Expression) -> tuple[Expression, ...]:
    """As `written_row`, with no regard for labels."""
    if not isinstance(expression, Concatenation):
        return (expression,)
    if Concatenation not in map(type, expression.items):
        return expression.items
    return tuple(part for item in expression.items for part in row_of(item))


def labels_of(expression: Expression) -> Iterator[str]:
    """The labels of its fields, in the order in which they begin."""
    pending = [expression]
    while pending:
        item = pending.pop()
        if isinstance(item, Concatenation) and item.label:
            yield item.label
        if isinstance(item, Concatenation | Choice | Interleaving):
            pending += reversed(item.items)
        elif isinstance(item, Repeat):
            pending.append(item.item)


def with_labels_on_leaves(expression: Expression, label: str = "") -> Expression:
    """For attribute rules, in which a label names each symbol below it."""
    match expression:
        case Concatenation(items, own):
            return concatenate(with_labels_on_leaves(item, own or label) for item in items)
        case Choice(items) | Interleaving(items):
            return type(expression)(tuple(with_labels_on_leaves(item, label) for item in items))
        case Repeat(item):
            return dataclasses.replace(expression, item=with_labels_on_leaves(item, label))
        case Terminal() | Nonterminal():
            return dataclasses.replace(expression, field=label)
    return expression


def choose(items: Iterable[Expression]) -> Expression:
    """Any one of the items."""
    items = tuple(items)
    return items[0] if len(items) == 1 else Choice(items)


def interleave(items: Iterable[Expression]) -> Expression:
    """All the items in any order, with nested interleavings flattened."""
    flat = [part for x in items for part in (x.items if isinstance(x, Interleaving) else [x])]
    return flat[0] if len(flat) == 1 else Interleaving(tuple(flat))


def interleavings(expression: Expression) -> list[Interleaving]:
    """Those that lie within no other."""
    match expression:
        case Concatenation(items) | Choice(items):
            return [found for item in items for found in interleavings(item)]
        case Repeat(item):
            return interleavings(item)
        case Interleaving():
            return [expression]
    return []


def replace_interleavings(
    expression: Expression, replace: Callable[[Interleaving], Expression]
) -> Expression:
    """A copy with `replace(interleaving)` for each of its `interleavings`."""
    match expression:
        case Concatenation(items, label):
            return labelled(concatenate(replace_interleavings(x, replace) for x in items), label)
        case Choice(items):
            return Choice(tuple(replace_interleavings(item, replace) for item in items))
        case Repeat(item, least, most, lazy):
            return Repeat(replace_interleavings(item, replace), least, most, lazy)
        case Interleaving():
            return replace(expression)
    return expression


def literal(symbols: Iterable[str]) -> Expression:
    """Exactly these symbols."""
    return concatenate(Terminal(SymbolSet.of(symbol)) for symbol in symbols)


def leaves(expression: Expression) -> Iterator[Symbol | Anchor]:
    """The terminals, nonterminals and anchors, from left to right."""
    pending = [expression]
    while pending:
        item = pending.pop()
        if isinstance(item, _LEAVES):
            yield item
        elif isinstance(item, Repeat):
            pending.append(item.item)
        else:
            pending += item.items[::-1]


def field_of(leaf: Expression) -> str:
    return leaf.field if isinstance(leaf, Terminal | Nonterminal) else ""


def guard_of(leaf: Expression) -> Formula | None:
    return leaf.guard if isinstance(leaf, Terminal | Nonterminal) else None


def has_lazy_repeat(expression: Expression) -> bool:
    match expression:
        case Concatenation(items) | Choice(items) | Interleaving(items):
            return any(map(has_lazy_repeat, items))
        case Repeat(item, _, _, lazy):
            return lazy or has_lazy_repeat(item)
    return False


def replace_leaves(
    expression: Expression, replace: Callable[[Symbol | Anchor], Expression]
) -> Expression:
    """A copy with `replace(leaf)` for each leaf."""
    match expression:
        case Concatenation(items, label):
            return labelled(concatenate(replace_leaves(item, replace) for item in items), label)
        case Choice(items) | Interleaving(items):
            return type(expression)(tuple(replace_leaves(item, replace) for item in items))
        case Repeat(item, least, most, lazy):
            return Repeat(replace_leaves(item, replace), least, most, lazy)
    return replace(expression)


def expanded_size(expression: Expression) -> int:
    """How many leaves there are once the counted repeats are written out."""
    match expression:
        case Concatenation(items) | Choice(items) | Interleaving(items):
            return max(1, sum(map(expanded_size, items)))
        case Repeat(item, least, most):
            return expanded_size(item) * max(1, least if most is None else most)
    return 1


def widest_choice(expression: Expression) -> int:
    """The most alternatives of any choice in it."""
    if isinstance(expression, Repeat):
        return widest_choice(expression.item)
    if not isinstance(expression, Choice | Concatenation):
        return 0
    own = len(expression.items) if isinstance(expression, Choice) else 0
    return max([own, *map(widest_choice, expression.items)])


def least_length(expression: Expression, length: Callable[[Symbol], float]) -> float:
    """The length of the shortest string, given that of each symbol."""
    if isinstance(expression, _LEAVES):
        return 0 if isinstance(expression, Anchor) else length(expression)
    if isinstance(expression, Repeat):
        return expression.least and expression.least * least_length(expression.item, length)
    lengths = [least_length(item, length) for item in expression.items]
    return min(lengths) if isinstance(expression, Choice) else sum(lengths)
