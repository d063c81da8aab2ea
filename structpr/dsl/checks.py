"""The errors that show only once all classes of a file are known."""

import re
from collections.abc import Iterator, Mapping

from structpr.core.diagnostics import Diagnostic
from structpr.core.symbols import quote
from structpr.dsl.settings import suggest
from structpr.grammar.chomsky import ChomskyType
from structpr.grammar.definitions import ClassDefinition, Specification
from structpr.grammar.expressions import Nonterminal
from structpr.grammar.linking import class_type, defined_names
from structpr.grammar.weights import SUM_TOLERANCE, share, weight_faults
from structpr.parsing.channels import NoiseTable

_FOR_EMPTY = {"e", "eps", "epsilon", "lambda", "empty", "nil", "null"}
_MOST_MENDS = 50


def class_faults(
    definition: ClassDefinition, classes: Mapping[str, ClassDefinition], lost: str
) -> Iterator[Diagnostic]:
    """`lost` is the text of statements that did not parse, whose names get the benefit of doubt."""
    if definition.form == "etalons":
        return
    grammar, excused = definition.grammar, set(re.findall(r"\w+'*", lost))
    if definition.form == "rules":
        yield from _undefined(definition, classes, excused)
    elif definition.form == "automaton" and grammar.rules and not lost:
        mentioned = {symbol.name for rule in grammar.rules for symbol in rule.uses()}
        if grammar.start not in {*mentioned, *grammar.by_head}:
            message = f"the start state `{grammar.start}` is in no arc, and is not final"
            yield Diagnostic(
                "undefined", message, definition.span, suggest(grammar.start, list(grammar.by_head))
            )
    if not excused & grammar.by_head.keys():
        yield from weight_faults(grammar)
    declared = definition.declared_type
    if declared is not None and (actual := class_type(definition, classes)).number < declared:
        message = (
            f"the class {quote(definition.name)} is declared {ChomskyType(declared)}, "
            f"but is {actual}: {actual.reason}"
        )
        span = actual.rule.span if actual.rule else definition.span
        yield Diagnostic("type", message, span, "change the rule, or the declared type")


def _undefined(
    definition: ClassDefinition, classes: Mapping[str, ClassDefinition], excused: set[str]
) -> Iterator[Diagnostic]:
    grammar = definition.grammar
    own, reported = defined_names(grammar), set[str]()
    start = [Nonterminal(grammar.start, definition.span)] if grammar.rules else []
    for symbol in (*start, *(used for rule in grammar.rules for used in rule.uses())):
        name = symbol.name
        if name in own or name in excused or name in reported:
            continue
        reported.add(name)
        if name not in classes:
            mend = (
                _mend(name, definition, [*own, *classes]) if len(reported) <= _MOST_MENDS else None
            )
            what = f"the start symbol `{name}`" if symbol in start else f"`{name}`"
            yield Diagnostic("undefined", f"{what} has no rule", symbol.span, mend)
        elif classes[name].form == "rules" and not classes[name].grammar.is_context_free:
            message = (
                f"the class `{name}` is {class_type(classes[name], classes)}, "
                "so no rule can name it"
            )
            yield Diagnostic(
                "type", message, symbol.span, "only regular and context-free classes can be named"
            )


def _mend(name: str, definition: ClassDefinition, known: list[str]) -> str:
    alphabet = definition.grammar.alphabet
    if definition.textbook:
        return suggest(name, known) or "give it a rule; a capital or a <name> is a nonterminal"
    if name.casefold() in _FOR_EMPTY:
        return f'write ε or "" for the empty string, or {quote(name)} for a terminal'
    own = sorted(defined_names(definition.grammar), key=len, reverse=True)[:200]
    pieces = [piece for piece in re.split(f"({'|'.join(map(re.escape, own))})", name) if piece]
    # Textbooks run symbols together, with capitals for the nonterminals.
    run_together = len(pieces) > 1 and all(len(p) <= 2 for p in pieces if p in own)
    if (close := suggest(name, known)) and not (run_together or len(name) == 1):
        return close
    if run_together and not alphabet.words:
        return (
            f"write `{' '.join(p if p in own else quote(p) for p in pieces)}`: "
            "quotes round terminals, spaces between symbols; or say `notation textbook`"
        )
    return f"write {quote(name)} if it is a terminal, or give it a rule"


def file_faults(specification: Specification) -> Iterator[Diagnostic]:
    """Faults of the priors and of the noise."""
    given = [each for each in specification.classes if each.prior is not None]
    priors = share([each.prior for each in specification.classes])
    if given and abs(sum(priors) - 1) > SUM_TOLERANCE:
        yield Diagnostic("weight", f"the priors sum to {sum(priors):.9g}, not 1", given[-1].span)
    elif any(
        not p for each, p in zip(specification.classes, priors, strict=True) if each.prior is None
    ):
        yield Diagnostic(
            "weight", "the priors leave nothing for the classes without one", given[-1].span
        )
    span, alphabet = specification.spans.get("noise"), specification.alphabet
    if specification.noise is None:
        return
    if alphabet.symbols is None:
        yield Diagnostic(
            "noise", "`noise` needs an alphabet", span, "declare one, as in `alphabet dna`"
        )
        return
    table = NoiseTable(specification.noise, [], alphabet)
    if table.no_extra <= SUM_TOLERANCE:
        yield Diagnostic(
            "noise",
            f"the rates of extra symbols sum to {1 - table.no_extra:.9g}; they must stay below 1",
            span,
        )
    for atom, kept in zip(table.partition.atoms, table.kept * (table.sizes > 0), strict=True):
        if kept < -SUM_TOLERANCE:
            yield Diagnostic(
                "noise",
                f"the rates of missing and substituting {atom} sum to {1 - kept:.9g}, over 1",
                span,
            )
