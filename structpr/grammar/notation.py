"""Rules as text of the grammar language, for messages and for saved files."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import groupby

from structpr.core.alphabet import Alphabet, nfc
from structpr.core.symbols import quote
from structpr.grammar.expressions import (
    BARE_NAME,
    REPEAT_SIGNS,
    Choice,
    Concatenation,
    Expression,
    Interleaving,
    Nonterminal,
    Repeat,
    Symbol,
    Terminal,
    concatenate,
    written_row,
)
from structpr.grammar.formulas import formula_text
from structpr.grammar.rules import Grammar, Rule

_WIDTH = 88
_LIST_WIDTH = 96
_REPEATS = {counts: sign for sign, counts in REPEAT_SIGNS.items()}


def number_text(number: Fraction | float) -> str:
    """A number in a form that reads back as the same one.

    >>> [number_text(n) for n in (Fraction(3, 10), Fraction(1, 3), 2.0, float("inf"))]
    ['0.3', '1/3', '2', 'inf']
    """
    if not isinstance(number, Fraction):
        return repr(float(number)).removesuffix(".0")
    decimal = Decimal(number.numerator) / number.denominator
    return str(decimal).lower() if decimal == number else str(number)


def name_text(name: str) -> str:
    """The name of a class, in quotes unless it is one word."""
    return name if BARE_NAME.fullmatch(name) else quote(name)


def expression_text(expression: Expression, alphabet: Alphabet, *, grouped: bool = False) -> str:
    """With `grouped`, the text can take a repeat sign."""
    match expression:
        case Terminal(symbols):
            return _marked(symbols.notation(alphabet.universe), expression)
        case Nonterminal(name):
            return _marked(name, expression)
        case Choice(items):
            return f"({' | '.join(_bare_text(item, alphabet) for item in items)})"
        case Interleaving():
            return f"({_bare_text(expression, alphabet)})"
        case Repeat(item, least, most):
            counts = f"{least}" if least == most else f"{least},{'' if most is None else most}"
            sign = _REPEATS.get((least, most), f"{{{counts}}}")
            if expression.lazy:
                sign += "?"
            text = expression_text(item, alphabet, grouped=True) + sign
            return f"({text})" if grouped else text
        case Concatenation(items, label) if label:
            inner = concatenate(items)
            text = expression_text(inner, alphabet, grouped=isinstance(inner, Concatenation))
            text = f"{label}:{text}"
            return f"({text})" if grouped else text
        case Concatenation(items) if items:
            parts = list(_row(items, alphabet))
            return f"({' '.join(parts)})" if grouped and len(parts) > 1 else " ".join(parts)
    return "ε"


def _bare_text(expression: Expression, alphabet: Alphabet) -> str:
    """For a whole alternative, in which `||` needs no brackets."""
    branches = expression.items if isinstance(expression, Interleaving) else [expression]
    return " || ".join(expression_text(each, alphabet) for each in branches)


def _marked(text: str, symbol: Symbol) -> str:
    if symbol.guard is not None:
        text += f"{{{formula_text(symbol.guard)}}}"
    return f"{symbol.field}:{text}" if symbol.field else text


def _row(items: tuple[Expression, ...], alphabet: Alphabet) -> Iterator[str]:
    """The items' texts, with neighbouring characters in one pair of quotes."""

    def character(item: Expression) -> str:
        if not isinstance(item, Terminal) or item.field or item.guard is not None:
            return ""
        return item.symbols.example() if item.symbols.size == 1 and not alphabet.words else ""

    for _, group in groupby(items, key=lambda item: bool(character(item))):
        run = list(group)
        text = "".join(map(character, run))
        if text and nfc(text) == text:
            yield quote(text)
        else:
            yield from (expression_text(item, alphabet) for item in run)


def weight_text(weight: Fraction | float | None) -> str:
    return "" if weight is None else f" @ {number_text(weight)}"


def left_text(rule: Rule, alphabet: Alphabet) -> str:
    return " ".join(_row(rule.left, alphabet))


def rule_text(rule: Rule, alphabet: Alphabet) -> str:
    """One alternative with its left side, without its weight."""
    return f"{left_text(rule, alphabet)} -> {_bare_text(rule.right, alphabet)}"


def _alternative_text(rule: Rule, alphabet: Alphabet) -> str:
    text = _bare_text(rule.right, alphabet)
    if rule.action:
        clauses = (
            f"{name} = {formula_text(formula)}" if name else f"if {formula_text(formula)}"
            for name, formula in rule.action
        )
        text += f" {{ {'; '.join(clauses)} }}"
    return text + weight_text(rule.weight)


def _is_row_of_words(rule: Rule, alphabet: Alphabet) -> bool:
    is_bare = rule.weight is None and not rule.action
    return alphabet.words and is_bare and len(written_row(rule.right)) > 1


def grammar_lines(grammar: Grammar) -> Iterator[str]:
    """The statements that give this grammar."""
    if not grammar.rules or grammar.rules[0].left != (Nonterminal(grammar.start),):
        yield f"start {grammar.start}"
    if grammar.normalize:
        yield "normalize"
    for _, group in groupby(grammar.rules, key=lambda rule: rule.left):
        rules = list(group)
        left = left_text(rules[0], grammar.alphabet)
        options = [_alternative_text(rule, grammar.alphabet) for rule in rules]
        line = f"{left} -> {' | '.join(options)}"
        if len(line) <= _WIDTH:
            yield line
        elif len(rules) == 1 and isinstance(rules[0].right, Interleaving):
            first, *others = (expression_text(x, grammar.alphabet) for x in rules[0].right.items)
            yield f"{left} -> {first}"
            yield from (f"{' ' * len(left)} || {branch}" for branch in others)
        elif len(rules) == 1 and _is_row_of_words(rules[0], grammar.alphabet):
            # Only within brackets can a row run over several lines.
            first, *others = (
                expression_text(item, grammar.alphabet) for item in written_row(rules[0].right)
            )
            others[-1] += ")"
            yield f"{left} -> ({first}"
            yield from (f"{' ' * len(left)}     {item}" for item in others)
        else:
            yield f"{left} -> {options[0]}"
            yield from (f"{' ' * len(left)}  | {option}" for option in options[1:])


def regex_text(pattern: str) -> str:
    """A regular expression between slashes, on one line."""
    escapes = {"/": r"\/", "\n": r"\n"}
    return "/" + re.sub(r"\\.|[/\n]", lambda found: escapes.get(found[0], found[0]), pattern) + "/"


def block(head: str, lines: Iterable[str]) -> list[str]:
    return [f"{head} {{", *(f"  {line}" for line in lines), "}"]


def with_settings(lines: list[str], settings: list[str]) -> list[str]:
    """The lines of a class that is written with `=`, and then its settings in braces."""
    return lines[:-1] + block(lines[-1], settings) if settings else lines


def wrapped(head: str, items: Iterable[str]) -> list[str]:
    """A statement with a list that may run over several lines."""
    lines = [head]
    for item in items:
        if len(lines[-1]) + len(item) < _LIST_WIDTH:
            lines[-1] += f" {item}"
        else:
            lines.append(f"  {item}")
    return lines
