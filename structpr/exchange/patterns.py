"""Regular expressions as text: Python's syntax in `.regex` files, and JFLAP's."""

import re

from structpr.bodies.rules import Pattern
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.alphabet import Alphabet, nfc
from structpr.core.errors import InputError
from structpr.core.limits import check_limit
from structpr.core.symbols import CHARACTERS, SymbolSet, code_point, is_fragile, quote
from structpr.exchange.machines import listed
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Terminal,
    expanded_size,
)
from structpr.grammar.regex import parse_regex
from structpr.grammar.rules import Grammar, Rule, start_name
from structpr.grammar.terminals import PatternError

_NO_STRING = r"[^\s\S]"
_FROM_JFLAP = {
    "+": "|",
    "(": "(",
    ")": ")",
    "*": "*",
    **dict.fromkeys("!λε", "()"),
    **dict.fromkeys("∅ø", _NO_STRING),
}


def read_pattern(text: str, name: str) -> Specification:
    """One class, from one line in Python's syntax. A space at either end is written `[ ]`."""
    lines = [line.strip(" \t") for line in text.split("\n") if line.strip(" \t")]
    if len(lines) != 1:
        raise InputError(f"expected one line with a regular expression, not {len(lines)}")
    pattern = nfc(lines[0])
    alphabet = Alphabet()
    try:
        expression = parse_regex(pattern, alphabet)
    except PatternError as error:
        raise InputError(f"{error}, in the regular expression {pattern:.60}") from None
    check_limit("expansion", expanded_size(expression), "the regular expression")
    start = start_name(name, alphabet)
    grammar = Grammar((Rule((Nonterminal(start),), expression),), start, alphabet)
    return Specification((ClassDefinition(name, Pattern(grammar, "regex", pattern)),), alphabet)


def from_jflap(expression: str) -> str:
    """JFLAP's `+` is a choice, and its `!` the empty string.

    >>> from_jflap("(a+!)b*.")
    '(a|())b*\\\\.'
    """
    once = re.sub(r"\*+", "*", expression)
    return "".join(_FROM_JFLAP.get(char) or _escaped(char) for char in once) or "()"


def python_pattern(expression: Expression | None, alphabet: Alphabet) -> str:
    """A pattern for `re.fullmatch`. The expression None stands for the empty language."""
    if alphabet.words:
        raise InputError("a regular expression describes characters, but these symbols are words")
    universe = CHARACTERS if alphabet.symbols else alphabet.universe

    def text(item: Expression, level: int) -> str:
        """At level 1 the text is one of a row, and at level 2 it takes a repeat sign."""
        match item:
            case Terminal(symbols):
                return _python_set(symbols, universe)
            case Choice(items):
                return _grouped("|".join(text(each, 0) for each in items), level > 0)
            case Concatenation(items) if items:
                return _grouped("".join(text(each, 1) for each in items), level > 1)
            case Repeat(inner, least, most):
                sign = "?" if most else "+" if least else "*"
                return _grouped(text(inner, 2) + sign, level > 1)
        return "()"

    return _NO_STRING if expression is None else text(expression, 0)


def jflap_pattern(expression: Expression | None, alphabet: Alphabet) -> str:
    def text(item: Expression, level: int) -> str:
        match item:
            case Terminal(symbols):
                options = listed(symbols, alphabet)
                if odd := [each for each in options if not _fits_jflap(each)]:
                    raise InputError(
                        f"JFLAP's regular expressions cannot hold the symbol {quote(odd[0])}; "
                        "its automata can, with --as nfa"
                    )
                # Java holds a character beyond U+FFFF as two, of which `*` would repeat one.
                several = len(options) > 1 or any(each > "\uffff" for each in options)
                made = _grouped("+".join(options), level > 0 and several)
            case Choice(items):
                made = _grouped("+".join(text(each, 0) for each in items), level > 0)
            case Concatenation(items) if items:
                made = _grouped("".join(text(each, 1) for each in items), level > 1)
            case Repeat(inner, _, 1):
                made = _grouped(f"{text(inner, 0)}+!", level > 0)
            case Repeat(inner, least, _):
                once = text(inner, 2)
                made = _grouped(f"{once}{once}*" if least else f"{once}*", level > 1)
            case _:
                made = "!"
        check_limit("expansion", len(made), "the regular expression")
        return made

    return "∅" if expression is None else text(expression, 0)


def _fits_jflap(symbol: str) -> bool:
    if len(symbol) > 1 or symbol in _FROM_JFLAP:
        return False
    return not (symbol.isspace() or is_fragile(symbol))


def _grouped(text: str, wanted: bool) -> str:
    return f"({text})" if wanted else text


def _escaped(char: str, special: str = r".^$*+?{}[]\|()") -> str:
    if char == " " or not char.isprintable() or is_fragile(char):
        return f"\\x{ord(char):02x}" if ord(char) < 256 else code_point(char)
    return f"\\{char}" if char in special else char


def _python_set(symbols: SymbolSet, universe: SymbolSet) -> str:
    if not symbols:
        return _NO_STRING
    if symbols.size == 1:
        return _escaped(symbols.example())
    rest = universe - symbols
    if not rest:
        return r"[\s\S]"
    negated = rest.size < symbols.size
    body = "".join(
        "-".join(_escaped(chr(x), "[]^-\\&|~:") for x in (start, stop - 1))
        if stop - start > 3
        else "".join(_escaped(chr(x), "[]^-\\&|~:") for x in range(start, stop))
        for start, stop in (rest if negated else symbols).ranges()
    )
    return f"[^{body}]" if negated else f"[{body}]"
