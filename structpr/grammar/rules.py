"""Grammars, as they were written."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, count
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from structpr.core.alphabet import Alphabet
from structpr.core.diagnostics import Span
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import (
    BARE_NAME,
    EMPTY,
    EMPTY_NAMES,
    Anchor,
    Expression,
    Nonterminal,
    Symbol,
    Terminal,
    interleavings,
    leaves,
    replace_leaves,
    widest_choice,
)

if TYPE_CHECKING:
    from structpr.grammar.formulas import Formula

# What the weights of the rules mean. Without weights, alternatives are equally likely.
Weighting: TypeAlias = Literal["plain", "stochastic", "fuzzy", "cost"]

# The nonterminals that stand for states of a `||` begin with this, which no written name can.
HELPER_MARK = "‖"


def neutral_weight(weighting: Weighting | None) -> float:
    """The weight that changes nothing: a cost of 0, or a probability or a grade of 1."""
    return 0.0 if weighting == "cost" else 1.0


@dataclass(frozen=True, slots=True)
class Rule:
    """One alternative."""

    left: tuple[Symbol, ...]
    right: Expression
    weight: Fraction | float | None = None
    span: Span | None = field(default=None, compare=False, repr=False)
    # The attributes that it computes, in order. One without a name is a condition.
    action: tuple[tuple[str, Formula], ...] = field(default=(), repr=False)

    @property
    def head(self) -> str:
        """The name of the first nonterminal on the left."""
        if isinstance(first := self.left[0], Nonterminal):
            return first.name
        return next(symbol.name for symbol in self.left if isinstance(symbol, Nonterminal))

    def uses(self) -> list[Nonterminal]:
        """The nonterminals on the right."""
        return [leaf for leaf in leaves(self.right) if isinstance(leaf, Nonterminal)]


@dataclass(frozen=True)
class Grammar:
    """Rules of any Chomsky type, and a start symbol. `str` gives them in the grammar language."""

    rules: tuple[Rule, ...]
    start: str
    alphabet: Alphabet = field(default_factory=Alphabet)
    weighting: Weighting = "plain"
    normalize: bool = False  # scale the weights of each left side to sum to 1

    @cached_property
    def by_head(self) -> dict[str, list[Rule]]:
        """The rules of each nonterminal that has any, in the order of their first rules."""
        groups: dict[str, list[Rule]] = {}
        for rule in self.rules:
            groups.setdefault(rule.head, []).append(rule)
        return groups

    @cached_property
    def widest(self) -> int:
        """The most alternatives of any nonterminal or choice."""
        choices = (widest_choice(rule.right) for rule in self.rules)
        return max(chain(map(len, self.by_head.values()), choices), default=0)

    @cached_property
    def defined(self) -> dict[str, None]:
        """The nonterminals that stand on some left side, in order."""
        lefts = (symbol for rule in self.rules for symbol in rule.left)
        return {symbol.name: None for symbol in lefts if isinstance(symbol, Nonterminal)}

    @cached_property
    def is_context_free(self) -> bool:
        return all(len(rule.left) == 1 for rule in self.rules)

    @cached_property
    def interleaves(self) -> bool:
        """Whether some rule has a `||`."""
        return any(interleavings(rule.right) for rule in self.rules)

    @cached_property
    def nonterminals(self) -> list[str]:
        """Every name, the start first."""
        symbols = (s for rule in self.rules for s in (*rule.left, *rule.uses()))
        names = (symbol.name for symbol in symbols if isinstance(symbol, Nonterminal))
        return list(dict.fromkeys([self.start, *names]))

    @property
    def start_recurs(self) -> bool:
        """Whether the start stands on some right side."""
        return any(used.name == self.start for rule in self.rules for used in rule.uses())

    def terminal_sets(self) -> Iterator[SymbolSet]:
        """The symbols of each terminal, on either side of a rule."""
        used = (x for rule in self.rules for x in (*rule.left, *leaves(rule.right)))
        return (leaf.symbols for leaf in used if isinstance(leaf, Terminal))

    def map_symbols(self, change: Callable[[Symbol], Symbol]) -> Grammar:
        """A copy with `change(symbol)` for each symbol on either side, and without anchors."""

        def leaf(item: Symbol | Anchor) -> Expression:
            return EMPTY if isinstance(item, Anchor) else change(item)

        rules = (
            Rule(
                tuple(map(change, rule.left)),
                replace_leaves(rule.right, leaf),
                rule.weight,
                rule.span,
                rule.action,
            )
            for rule in self.rules
        )
        return replace(self, rules=tuple(rules))

    def renamed(self, names: Mapping[str, str]) -> Grammar:
        """A copy with other names for some nonterminals."""

        def rename(symbol: Symbol) -> Symbol:
            if isinstance(symbol, Nonterminal) and symbol.name in names:
                return replace(symbol, name=names[symbol.name])
            return symbol

        return replace(self.map_symbols(rename), start=names.get(self.start, self.start))

    def __str__(self) -> str:
        from structpr.grammar.notation import grammar_lines

        return "\n".join(grammar_lines(self))

    def draw(self, path: str | PathLike[str], **options: Any) -> None:
        """Write its railroad diagram, in the format that the file's extension names."""
        from structpr.draw.railroad import railroad_diagram
        from structpr.draw.render import write_picture

        write_picture(railroad_diagram({"": self}, **options), path)

    def _repr_svg_(self) -> str | None:
        from structpr.draw.railroad import railroad_diagram
        from structpr.draw.render import svg_or_none

        return svg_or_none(lambda: railroad_diagram({"": self}))


def claim_name(wanted: str, taken: set[str]) -> str:
    """The wanted name, primed or numbered if it is taken. The answer is added to `taken`."""
    primed = (wanted + "'" * primes for primes in range(3))
    numbered = (f"{wanted.rstrip(chr(39))}_{number}" for number in count(len(taken)))
    name = next(name for name in chain(primed, numbered) if name not in taken)
    taken.add(name)
    return name


def is_free_name(name: str, alphabet: Alphabet) -> bool:
    """Whether a file would read this as the name of a nonterminal."""
    return bool(BARE_NAME.fullmatch(name)) and name not in EMPTY_NAMES and not alphabet.lists(name)


def start_name(class_name: str, alphabet: Alphabet) -> str:
    """The start symbol of a class that names none itself."""
    return next(name for name in (class_name, "S", "S'") if is_free_name(name, alphabet))
