"""The names in rules that no rule rewrites, and what was probably meant by them."""

import re
from collections.abc import Iterator, Mapping

from structpr.classes.definitions import ClassDefinition
from structpr.classes.linking import class_type
from structpr.core.diagnostics import Diagnostic, suggest
from structpr.core.symbols import quote
from structpr.grammar.expressions import Nonterminal
from structpr.grammar.rules import Grammar

_FOR_EMPTY = {"e", "eps", "epsilon", "lambda", "empty", "nil", "null"}
_MOST_MENDS = 50


def undefined_name_faults(
    definition: ClassDefinition,
    classes: Mapping[str, ClassDefinition],
    excused: set[str],
    textbook: bool,
) -> Iterator[Diagnostic]:
    """Each such name must be that of a regular or context-free class."""
    grammar = definition.rules
    reported: set[str] = set()
    start = [Nonterminal(grammar.start, definition.span)] if grammar.rules else []
    for symbol in (*start, *(used for rule in grammar.rules for used in rule.uses())):
        name = symbol.name
        if name in grammar.defined or name in excused or name in reported:
            continue
        reported.add(name)
        if name not in classes:
            mend = None
            if len(reported) <= _MOST_MENDS:
                mend = _mend(name, grammar, [*grammar.defined, *classes], textbook)
            what = f"the start symbol `{name}`" if symbol in start else f"`{name}`"
            yield Diagnostic("undefined", f"{what} has no rule", symbol.span, mend)
        elif reason := _why_unusable(classes[name], classes):
            message = f"the class `{name}` {reason}, so no rule can name it"
            mend = "only regular and context-free classes can be named"
            yield Diagnostic("type", message, symbol.span, mend)


def _why_unusable(named: ClassDefinition, classes: Mapping[str, ClassDefinition]) -> str | None:
    if not named.body.has_rules:
        return named.body.beyond
    return f"is {class_type(named, classes)}" if named.body.chomsky_type.number < 2 else None


def _mend(name: str, grammar: Grammar, known: list[str], textbook: bool) -> str:
    if textbook:
        return suggest(name, known) or "give it a rule; a capital or a <name> is a nonterminal"
    if name.casefold() in _FOR_EMPTY:
        return f'write ε or "" for the empty string, or {quote(name)} for a terminal'
    own = sorted(grammar.defined, key=len, reverse=True)[:200]
    pieces = [piece for piece in re.split(f"({'|'.join(map(re.escape, own))})", name) if piece]
    # Textbooks run symbols together, with capitals for the nonterminals.
    run_together = len(pieces) > 1 and all(len(p) <= 2 for p in pieces if p in own)
    if (close := suggest(name, known)) and not (run_together or len(name) == 1):
        return close
    if run_together and not grammar.alphabet.words:
        return (
            f"write `{' '.join(p if p in own else quote(p) for p in pieces)}`: "
            "quotes round terminals, spaces between symbols; or say `notation textbook`"
        )
    return f"write {quote(name)} if it is a terminal, or give it a rule"
