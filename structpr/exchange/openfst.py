"""OpenFst's text acceptors (`.att`) and their symbol tables. A weight is -ln of a probability."""

import math
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import chain, count

import numpy as np

from structpr.automata.finite import ArcList, Automaton
from structpr.core.alphabet import Alphabet, nfc
from structpr.core.errors import InputError, StructprWarning
from structpr.core.symbols import SymbolSet, quote
from structpr.exchange.machines import single_arcs
from structpr.grammar.rules import claim_name

_EMPTY_NAMES = ("<eps>", "<epsilon>", "@0@", "@_epsilon_symbol_@")
_FIELD = re.compile(r"[^ \t]+")
_NUMBER = re.compile(r"[0-9]{1,18}")
_WEIGHT = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?", re.I)
# White space would split a field, so it is spelt out, and so is a `<` that looks like that.
_SPELLING = r"(?i:space)>|0x(?:10|0?[0-9a-f]?)[0-9a-f]{1,4}>"
_SPELT = re.compile(f"<(?:{_SPELLING})")
_TO_SPELL = re.compile(rf"[\s\x00-\x1f\ud800-\udfff]|<(?={_SPELLING})")
_SUM_TOLERANCE = 1e-3  # OpenFst prints six digits of a 32-bit float

Row = tuple[int, list[str]]


def _rows(text: str) -> list[Row]:
    lines = enumerate(text.split("\n"), 1)
    return [(number, fields) for number, line in lines if (fields := _FIELD.findall(line))]


def read_symbols(text: str) -> dict[str, int]:
    """The number of each symbol of a table."""
    rows = _rows(text)
    for line, fields in rows:
        if len(fields) != 2 or not _NUMBER.fullmatch(fields[1]):
            raise InputError(f"line {line}: expected a symbol and its number")
    return {symbol: int(number) for _, (symbol, number) in rows}


def read_openfst(text: str, table: dict[str, int] | None, file: str) -> Automaton:
    """The symbols are characters if each is one, and otherwise words."""
    rows = _rows(text)
    if not rows:
        raise InputError("the file is empty")
    paired = _has_two_labels([row for row in rows if len(row[1]) > 2], table)
    symbol_of = cache(_namer({fields[2] for _, fields in rows if len(fields) > 2}, table))
    states: dict[int, int] = {}
    arcs = ArcList()
    finals: dict[int, float] = {}
    weighted = False
    for line, fields in rows:
        is_arc = len(fields) > 2
        ends = fields[:2] if is_arc else fields[:1]
        width = (4 if paired else 3) if is_arc else 1
        rest = fields[width:]
        numbers = all(map(_NUMBER.fullmatch, ends)) and all(map(_WEIGHT.fullmatch, rest))
        if len(fields) not in (width, width + 1) or not numbers:
            wanted = f"SOURCE TARGET {'LABEL LABEL' if paired else 'LABEL'} [WEIGHT]"
            raise InputError(f"line {line}: expected `{wanted}`, or `STATE [WEIGHT]`")
        if is_arc and paired and fields[2] != fields[3]:
            raise InputError(
                f"line {line}: it is a transducer, which turns {quote(fields[2])} into "
                f"{quote(fields[3])}; keep one side of it with fstproject"
            )
        numbered = [states.setdefault(int(end), len(states)) for end in ends]
        weight = float(rest[0]) if rest else 0.0
        if not is_arc:
            finals[numbered[0]] = weight  # as in OpenFst, a state's last line holds
        elif weight < math.inf:
            weighted |= weight != 0
            arcs.add(numbered[0], numbered[1], symbol_of(fields[2]), _probability(weight))
    weighted |= any(weight not in (0, math.inf) for weight in finals.values())
    ending = {state: _probability(weight) for state, weight in finals.items() if weight < math.inf}
    made = arcs.automaton(ending, (f"q{state}" for state in states), Alphabet(), "stochastic")
    made = replace(made, alphabet=Alphabet(words=any(label.words for label in made.labels)))
    scaled = as_probabilities(made) if weighted else None
    if weighted and scaled is None:
        message = f"{file}: the weights are left out, as they are not -ln of probabilities"
        warnings.warn(message, StructprWarning, stacklevel=2)
    return scaled or made.unweighted()


def _probability(weight: float) -> float:
    return math.exp(-min(max(weight, -700), 700))


def as_probabilities(automaton: Automaton) -> Automaton | None:
    """The automaton with each state's weights scaled to sum to 1. None unless they nearly do."""
    weight, final = automaton.weight, automaton.final_weight
    assert weight is not None and final is not None  # noqa: PT018
    sums = np.bincount(automaton.source, weight, automaton.n_states) + final
    if not ((abs(sums - 1) <= _SUM_TOLERANCE) | (sums == 0)).all() or (weight < 0).any():
        return None
    sums[(sums == 0) | (abs(sums - 1) < 1e-12)] = 1
    return replace(automaton, weight=weight / sums[automaton.source], final_weight=final / sums)


def _has_two_labels(arcs: list[Row], table: dict[str, int] | None) -> bool:
    """Whether a fourth field is an output label, and not a weight."""
    widths = {len(fields) for _, fields in arcs}
    if widths != {4}:
        return 5 in widths
    fourth = {fields[3] for _, fields in arcs}
    if all(f[2] == f[3] for _, f in arcs) or not all(map(_WEIGHT.fullmatch, fourth)):
        return True
    if table and fourth <= table.keys():
        return True
    if all(_NUMBER.fullmatch(field) for _, fields in arcs for field in fields[2:]):
        raise InputError(
            "its fourth column may be a transducer's outputs, or weights; print it with symbol "
            "tables, or write one weight with a decimal point"
        )
    return False


def _namer(labels: set[str], table: dict[str, int] | None) -> Callable[[str], SymbolSet | None]:
    numeric = bool(labels) and all(map(_NUMBER.fullmatch, labels))
    if table is None:
        if numeric:
            raise InputError(
                "its labels are numbers, and no symbol table says what they stand for; "
                "put one beside the file, with the same name and the extension .syms"
            )
        return lambda label: None if label.lower() in _EMPTY_NAMES else _symbol(label)
    names = {label: label for label in table}
    numbered = {str(number): symbol for symbol, number in table.items()}
    if numeric and not labels <= table.keys():
        names = numbered
    elif numeric and labels <= numbered.keys():
        for label in sorted(label for label in labels if numbered[label] != label):
            raise InputError(
                f"by its symbol table, the label {label} may be the symbol {quote(label)} or the "
                f"number of {quote(numbered[label])}; if labels are symbols, give the table other "
                "numbers, and if they are numbers, first print the file with fstprint --isymbols"
            )
    if unknown := sorted(labels - names.keys()):
        raise InputError(f"the label {quote(unknown[0])} is not in the symbol table")
    return lambda label: _symbol(names[label]) if table[names[label]] else None


def _symbol(label: str) -> SymbolSet:
    spelt = _SPELT.sub(lambda x: chr(int(x[0][1:-1], 16)) if x[0][1] == "0" else " ", label)
    return SymbolSet.of(nfc(spelt))


def write_openfst(automaton: Automaton, notes: list[str]) -> tuple[str, str]:
    """The acceptor as `fstprint` writes it, with each label twice, and its symbol table."""
    stochastic = automaton.weighting == "stochastic"
    arcs = list(single_arcs(automaton))
    symbols = sorted({symbol for _, _, symbol, _ in arcs if symbol is not None})
    labels: dict[str | None, str] = {None: claim_name("<eps>", set(symbols))}
    for symbol in symbols:
        labels[symbol] = _TO_SPELL.sub(
            lambda found: "<space>" if found[0] == " " else f"<0x{ord(found[0]):02x}>", symbol
        )
    if spelt := next((symbol for symbol in symbols if labels[symbol] != symbol), None):
        notes.append(f"OpenFst's symbols have no white space, so {quote(spelt)} is {labels[spelt]}")
    if automaton.alphabet.words and all(len(symbol) == 1 for symbol in symbols):
        notes.append("its symbols are read back as characters, not words")

    def weight(probability: float | None) -> str:
        if not stochastic or probability == 1:
            return ""
        return f"\t{-math.log(probability)!r}" if probability else "\tInfinity"

    lines = [f"{a}\t{b}\t{labels[x]}\t{labels[x]}{weight(p)}" for a, b, x, p in arcs]
    ends = automaton.final_weight
    finals = np.flatnonzero(automaton.output >= 0).tolist()
    last = [f"{state}{weight(None if ends is None else float(ends[state]))}" for state in finals]
    if not arcs or arcs[0].source:  # the first line names the start
        lines.insert(0, last.pop(0) if finals[:1] == [0] else "0\tInfinity")
    # No label may also be the number of another, or a reader could take it for either.
    taken = set(labels.values())
    numbers = chain([0], (number for number in count(1) if str(number) not in taken))
    table = "".join(f"{x}\t{number}\n" for x, number in zip(labels.values(), numbers, strict=False))
    # The number 0 is always that of the empty label, so an arc that cannot be taken names it.
    if symbols == ["0"] and all(arc.symbol for arc in arcs):
        lines.append(f"0\t0\t{labels[None]}\t{labels[None]}\tInfinity")
    return "".join(f"{line}\n" for line in lines + last), table
