"""The Chomsky type of a grammar as it is written, and the rule that decides it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

from structpr.grammar.expressions import (
    Anchor,
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Symbol,
    Terminal,
    least_length,
    row_of,
)
from structpr.grammar.notation import rule_text
from structpr.grammar.rules import Grammar, Rule

TYPE_NAMES = ("unrestricted", "context-sensitive", "context-free", "regular")
TEXTBOOK_FORMS = {3: "A -> x B | x", 2: "no empty rule but the start's", 1: "αAβ -> αγβ"}

# The shape of a string of symbols: T is a run of terminals, N a nonterminal, ! anything longer.
_SHAPES = frozenset({"", "T", "N", "TN", "NT"})


@dataclass(frozen=True)
class ChomskyType:
    number: int
    rule: Rule | None = None  # the first that rules out the next stricter type
    reason: str = ""

    def __str__(self) -> str:
        return f"type {self.number} ({TYPE_NAMES[self.number]})"


def linearity(expression: Expression, counts: Callable[[str], bool]) -> tuple[bool, bool]:
    """Whether every way to multiply an expression out is right-linear, and left-linear.

    A nonterminal for which `counts` is false is taken for a terminal.
    """
    shapes = _shapes(expression, counts)
    return not shapes & {"NT", "!"}, not shapes & {"TN", "!"}


def _shapes(expression: Expression, counts: Callable[[str], bool]) -> set[str]:
    if isinstance(expression, Terminal):
        return {"T"}
    if isinstance(expression, Nonterminal):
        return {"N" if counts(expression.name) else "T"}
    match expression:
        case Concatenation(items):
            return reduce(_follow, (_shapes(item, counts) for item in items), {""})
        case Choice(items):
            return set().union(*(_shapes(item, counts) for item in items))
        case Repeat(item, least, most):
            once = _shapes(item, counts) if most != 0 else {""}
            shapes = once if most == 1 else once | _follow(once, once)
            return shapes if least else shapes | {""}
        case Anchor():
            return {""}
    return {"T"}


def _follow(firsts: set[str], seconds: set[str]) -> set[str]:
    joined = ((first + second).replace("TT", "T") for first in firsts for second in seconds)
    return {shape if shape in _SHAPES else "!" for shape in joined}


def chomsky_type(grammar: Grammar) -> ChomskyType:
    """The strictest type whose form every rule has."""

    def verdict(number: int, rule: Rule, fault: str) -> ChomskyType:
        return ChomskyType(number, rule, f"`{rule_text(rule, grammar.alphabet)}` {fault}")

    if not grammar.is_context_free:
        start_recurs = grammar.start_recurs
        for rule in grammar.rules:
            excused = rule.left == (Nonterminal(grammar.start),) and not start_recurs
            if _least_symbols(rule) < len(rule.left) and not excused:
                return verdict(0, rule, "shortens")
        wide = next(rule for rule in grammar.rules if len(rule.left) > 1)
        return verdict(1, wide, "has several symbols on its left")
    all_right = all_left = True
    for rule in grammar.rules:
        right, left = linearity(rule.right, lambda _: True)
        all_right, all_left = all_right and right, all_left and left
        if not (right or left):
            return verdict(2, rule, "is neither right-linear nor left-linear")
        if not (all_right or all_left):
            this, earlier = ("right", "left") if right else ("left", "right")
            return verdict(2, rule, f"is {this}-linear, but an earlier rule is {earlier}-linear")
    return ChomskyType(3)


def outside_textbook_form(grammar: Grammar, number: int) -> Rule | None:
    """The first rule that lacks the form which textbooks give for the type, if any does."""
    start_recurs = grammar.start_recurs

    def fits(rule: Rule) -> bool:
        of_start = rule.left == (Nonterminal(grammar.start),)
        if number == 2:
            return of_start or _least_symbols(rule) > 0
        right = row_of(rule.right)
        if not right:
            return of_start and not start_recurs
        if number == 3:
            return tuple(map(type, right)) in {(Terminal,), (Terminal, Nonterminal)}
        return any(_rewrites_in_context(rule.left, at, right) for at in range(len(rule.left)))

    return next((rule for rule in grammar.rules if number and not fits(rule)), None)


def _rewrites_in_context(left: tuple[Symbol, ...], at: int, right: tuple[Expression, ...]) -> bool:
    after = left[at + 1 :]
    kept = right[:at] == left[:at] and right[len(right) - len(after) :] == after
    return isinstance(left[at], Nonterminal) and len(right) >= len(left) and kept


def _least_symbols(rule: Rule) -> float:
    return least_length(rule.right, lambda _: 1)
